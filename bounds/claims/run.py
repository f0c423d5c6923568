"""What a claim reads of a run. An ordinary pool is a counted one whose counts are all 1.

Arrays of margins have an entry for each atom, and `Points` says how many copies of each are meant.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from typing import Any, Self, TypeVar

import numpy as np

from bounds.claims import widths
from bounds.claims.diversities import scores_after, scores_of_picks
from reference.base.arrays import Floats, Indices, Mask, Signs, sign
from reference.base.inputs import as_indices, as_number
from reference.base.limits import refuse_above
from reference.classes.built_in import is_inherited, name_in_traces
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.counted.problems import CountedProblem, dimension_bracket
from reference.counted.trace import CountedStage, CountedTrace, require_run_of
from reference.diversity.dimension import diversity_dimension_bracket
from reference.files.cases import Case
from reference.files.traces import trace_from_json
from reference.judge.rules import RECORDED_THRESHOLD, as_tolerance
from reference.problems.problem import Truth, as_problem, class_of_run, require_same_size
from reference.running.trace import Classifier, Stage, Trace

AnyTrace = Trace | CountedTrace
Value = TypeVar("Value")

DELTA_PRIME = 0.05
REPEATS_A_POINT = "a point is used twice; validate the trace"
UNFINISHED = "the trace ends before the stopping rule"

_MOST_LISTED = 20_000  # copies of a counted pool, for the exact search


@dataclass(frozen=True, eq=False)
class Points:
    """`copies[i]` copies of `atoms[i]`, in order. An atom may come more than once."""

    atoms: Indices
    copies: Indices

    @classmethod
    def listed(cls, atoms: Indices) -> Self:
        return cls(atoms, np.broadcast_to(np.int64(1), atoms.shape))

    @classmethod
    def of_counts(cls, counts: Indices) -> Self:
        return cls(np.flatnonzero(counts), counts[counts != 0])

    @cached_property
    def size(self) -> int:
        return int(self.copies.sum())

    def count(self, chosen: Mask) -> int:
        """How many points the chosen entries hold, exactly."""
        return int(self.copies[chosen].sum())

    def total(self, values: Floats) -> Any:
        """The sum over these points of values whose last axis runs over all atoms."""
        return (values[..., self.atoms] * self.copies).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class StageView:
    """Stage l, with its width K and its threshold eps."""

    l: int
    K: float
    eps: float
    record: Stage | CountedStage  # as the trace has it
    queried: Points  # Q_l, in pick order
    confident: Points  # C_l
    pseudo_labels: Signs  # for each entry of `confident`
    unqueried: Indices  # the atoms of P_(l-1) without Q_l
    available: int  # |P_(l-1)|
    survivors: Points  # P_l

    @property
    def labels(self) -> int:
        """T_l, the number of labels that it asked for."""
        return self.queried.size


def once(work: Callable[..., Value]) -> Callable[..., Value]:
    """Cache a function's answers in the run that it takes first. The rest must be hashable."""

    @wraps(work)
    def recall(run: "Run", *arguments: Any) -> Any:
        if (key := (work, *arguments)) not in run.known:
            run.known[key] = work(run, *arguments)
        return run.known[key]

    return recall


class Run:
    """A run of L stages and N labels on T points. K is the last stage's width.

    Widths and thresholds come from the settings, never from the thresholds in the trace.
    """

    point_noun = "point"
    searched = False  # true for each of the many runs that a search tries
    tolerance = as_tolerance("float64")  # how far the program's arithmetic may stray

    def __init__(
        self,
        trace: AnyTrace,
        function_class: FunctionClass,
        truth: Truth | None,
        counts: Indices,
        delta_prime: float,
    ) -> None:
        if not trace.stages:
            raise ValueError("the trace has no finished stage, so there is nothing to check")
        self.trace, self.function_class, self.truth = trace, function_class, truth
        self.class_name = name_in_traces(function_class)
        self.delta_prime = as_number(delta_prime, "delta_prime", "(0, 1)")
        self.known: dict[Any, Any] = {}
        self.counts, self.pool = counts, Points.of_counts(counts)
        self.T, self.N, self.L = trace.size, trace.label_count, len(trace.stages)
        self.stages: list[StageView] = []
        left = counts
        records: Sequence[Stage | CountedStage] = trace.stages
        for l, record in enumerate(records, start=1):
            queried, confident, pseudo_labels = self._read(record, f"stage {l}")
            available = int(left.sum())
            left = _without(left, queried)
            unqueried = np.flatnonzero(left)
            left = _without(left, confident)
            sets = queried, confident, pseudo_labels, unqueried, available, Points.of_counts(left)
            self.stages.append(StageView(l, self.width(l), self.threshold(l), record, *sets))
        self.K = self.stages[-1].K
        if trace.predictions is not None:
            if trace.predictions.shape != counts.shape:
                raise ValueError(f"the trace must have {len(counts)} predictions")
            _check_signs(trace.predictions, "the predictions")

    def _read(self, stage: Any, name: str) -> tuple[Points, Points, Signs]:
        for atoms, labels in [
            (stage.queried, stage.labels),
            (stage.confident, stage.pseudo_labels),
        ]:
            as_indices(atoms, name, self.trace.size, repeats=True)
            if atoms.shape != labels.shape:
                raise ValueError(f"{name} has {len(labels)} labels for {len(atoms)} points")
            _check_signs(labels, f"the labels of {name}")
        return Points.listed(stage.queried), Points.listed(stage.confident), stage.pseudo_labels

    @property
    def features(self) -> Floats:
        assert isinstance(self.function_class, RidgeClass)
        return self.function_class.features

    @property
    def values(self) -> Floats:
        """A finite class's table, with a row for each function."""
        assert isinstance(self.function_class, FiniteClass)
        return self.function_class.values

    @property
    def d(self) -> int:
        return int(self.features.shape[1])

    @property
    def V(self) -> float:
        """The bound on the pseudo-dimension that the run used, or would have."""
        capped = max(1, min(self.T, self.function_class.pseudo_dimension_bound))
        return self.trace.pseudo_dimension or capped

    @property
    def true_weights(self) -> Floats:
        """w*, for a claim whose conditions have seen that the truth gives it."""
        assert self.truth is not None
        assert self.truth.weights is not None
        if (count := len(self.truth.weights)) != self.d:
            raise ValueError(f"the truth has {count} weights for {self.d} features")
        return self.truth.weights

    @property
    def omega(self) -> float:
        return self.d if self.trace.algorithm == "linear" else float(self.trace.omega or 0)

    @property
    def margin_unit(self) -> float:
        """Algorithm 1's claims measure in the margin w'x; Algorithm 2's in f, which is half."""
        return 1.0 if self.trace.algorithm == "linear" else 0.5

    @cached_property
    def repeats_a_point(self) -> bool:
        listed = sum(stage.labels + stage.confident.size for stage in self.stages)
        return listed + self.stages[-1].survivors.size > self.T

    @cached_property
    def is_finished(self) -> bool:
        return not self.omega or self.stages[-1].survivors.size / 4 ** (self.L - 1) < self.omega

    @once
    def width(self, l: float) -> float:
        """K_l. A list of widths keeps its last value past the run's end."""
        rule, T, delta = self.trace.width, self.T, self.trace.delta
        assert not callable(rule)
        if isinstance(rule, tuple):
            if len(rule) != self.L:
                raise ValueError(f"the trace must have {self.L} widths, one to a stage")
            return rule[min(int(l), self.L) - 1]
        if not isinstance(rule, str):
            return rule
        if rule == "finite":
            if self.class_name != "finite":
                raise ValueError("the trace has width 'finite', which needs a finite class")
            return widths.finite_width(l, len(self.values), delta)
        if rule != "narrow":
            return self.paper_width(l)
        if self.trace.algorithm == "linear":
            return widths.narrow_width(l, T, self.d, delta)
        if self.class_name != "kernel":
            raise ValueError("the trace has width 'narrow', which needs Algorithm 1 or a kernel")
        return widths.narrow_kernel_width(l, T, delta)

    def paper_width(self, l: float) -> float:
        if self.trace.algorithm == "linear" or self.class_name == "kernel":
            return widths.linear_width(l, self.T, self.trace.delta)
        return widths.covering_width(l, self.T, self.V, self.trace.delta)

    def threshold(self, l: int) -> float:
        """eps_l, kept clear of 0 and infinity at absurd widths."""
        return min(max(2.0**-l / self.width(l), 1e-300), 1e300)

    def other_threshold(self) -> str:
        """Says so if the trace records a threshold that is not its width's; empty if not."""
        allowance = max(RECORDED_THRESHOLD, self.tolerance.diversity)
        for stage in self.stages:
            recorded, derived = stage.record.threshold, 2.0**-stage.l / stage.K
            if recorded is not None and not math.isclose(recorded, derived, rel_tol=allowance):
                return (
                    f"stage {stage.l} records the threshold {recorded:.6g}, but the trace's width "
                    f"{stage.K:.6g} gives 2^-l/K_l = {derived:.6g}; to state a schedule of your "
                    "own, give the width as a list, with K_l = 2^-l/eps_l for each stage (in "
                    "JSON, such a trace has version 2)"
                )
        return ""

    def label_counts(self, stage: StageView) -> tuple[Indices, Indices]:
        """For each atom: the labels that this stage asked for, and how many of them were +1."""
        record = stage.record
        if isinstance(record, CountedStage):
            return record.queried, record.positive
        count = partial(np.bincount, minlength=len(self.counts))
        return count(record.queried), count(record.queried[record.labels > 0])

    def weighted_rows(self, *picks: Points) -> Floats:
        """Rows whose sum of z z' is that of all the copies of these picks."""
        return np.vstack([np.sqrt(one.copies)[:, None] * self.features[one.atoms] for one in picks])

    @once
    def scores_when_picked(self, picks: Points) -> Floats:
        return scores_of_picks(self.function_class, picks.atoms, picks.copies)

    @once
    def diversities_left(self, stage: StageView) -> Floats:
        """D(x, Q_l) of the atoms that this stage left unqueried."""
        asked, _ = self.label_counts(stage)
        return np.sqrt(scores_after(self.function_class, asked, stage.unqueried))

    @once
    def fits(self, stage: StageView) -> Floats:
        """A row of margins for every fit that the trace allows in this stage."""
        record, is_known = stage.record, is_inherited(self.function_class, "fit")
        if is_known and (given := self._margins_of(record)) is not None:
            return given[None]
        if not stage.labels and self.trace.empty_stage != "repaired":
            return np.zeros((1, self.function_class.size))
        if isinstance(record, CountedStage):
            raise ValueError(f"stage {stage.l} of this counted run does not name its fit")
        if not is_known or self.class_name != "finite":
            fitted = self.function_class.fit(record.queried.copy(), record.labels.copy())
            return fitted.margins[None]
        margins = 2 * self.values - 1
        losses = ((record.labels - margins[:, record.queried]) ** 2).sum(axis=1)
        best = margins[losses <= losses.min() + self.tolerance.loss * stage.labels]
        given_labels = np.zeros(self.T)
        given_labels[record.confident] = record.pseudo_labels
        implied = sign(best) * (np.abs(best) / 2 > 2.0**-stage.l)
        explains = (implied == given_labels)[:, stage.unqueried].all(axis=1)
        return np.asarray(best[explains] if explains.any() else best)

    def _margins_of(self, model: Stage | CountedStage | AnyTrace) -> Floats | None:
        if model.weights is not None and isinstance(self.function_class, RidgeClass):
            if model.weights.shape != (self.d,):
                raise ValueError(
                    f"the trace has {model.weights.size} weights for {self.d} features"
                )
            return self.features @ model.weights
        if model.function is not None and self.class_name == "finite":
            if not 0 <= model.function < len(self.values):
                raise ValueError(f"the trace names function {model.function}, not in the class")
            return np.asarray(2 * self.values[model.function] - 1)
        return None

    @cached_property
    def final_margins(self) -> Floats | None:
        """The final model on the atoms, if the trace names it."""
        return self._margins_of(self.trace)

    @cached_property
    def pseudo_labelled(self) -> tuple[Points, Signs]:
        """C_1 to C_L together, and their pseudo-labels."""
        parts = [
            (stage.confident.atoms, stage.confident.copies, stage.pseudo_labels)
            for stage in self.stages
        ]
        atoms, copies, labels = map(np.concatenate, zip(*parts, strict=True))
        return Points(atoms, copies), labels

    @cached_property
    def labelling(self) -> tuple[Points, Signs]:
        """The whole pool, and the run's label for each entry; 0 where the trace does not say."""
        if self.trace.predictions is not None:
            return self.pool, self.trace.predictions
        final = self.final_margins
        labels = np.zeros(self.trace.size, dtype=np.int64) if final is None else sign(final)
        if self.trace.final_rule != "ridge":
            confident, pseudo_labels = self.pseudo_labelled
            labels[confident.atoms] = pseudo_labels
        return self.pool, labels

    def output_on(self, stage: StageView) -> Signs:
        """The run's label for each entry of the stage's C_l."""
        return self.labelling[1][stage.confident.atoms]

    @cached_property
    def classifier(self) -> Classifier | None:
        """The final classifier, if it can be applied to the problem's distribution."""
        classifier = self.trace.classifier
        self._margins_of(self.trace)  # refuses a model that does not fit the class
        return classifier if classifier is not None and classifier.names_a_model else None

    def class_on(self, points: Points) -> FunctionClass:
        whole = points is self.pool
        return self.function_class if whole else self.function_class.restrict(points.atoms)

    @once
    def dimension_bracket(self, points: Points) -> tuple[float, float]:
        return diversity_dimension_bracket(self.class_on(points))


class _CountedRun(Run):
    point_noun = "atom"

    def _read(self, stage: Any, name: str) -> tuple[Points, Points, Signs]:
        picks, confident = Points(*stage.rounds.reshape(-1, 2).T), Points.of_counts(stage.confident)
        _check_signs(stage.pseudo_labels, f"the labels of {name}")
        if _without(stage.queried, picks).any() or picks.size != stage.queried.sum():
            picks = Points.of_counts(stage.queried)  # the counts decide; rounds only give an order
        return picks, confident, stage.pseudo_labels[confident.atoms]

    @cached_property
    def labelling(self) -> tuple[Points, Signs]:
        assert self.trace.predictions is not None
        if self.trace.final_rule == "ridge":
            return self.pool, self.trace.predictions[self.pool.atoms]
        confident, pseudo_labels = self.pseudo_labelled
        others = Points.of_counts(_without(self.counts, confident))
        atoms = np.append(confident.atoms, others.atoms)
        labels = np.append(pseudo_labels, self.trace.predictions[others.atoms])
        return Points(atoms, np.append(confident.copies, others.copies)), labels

    def output_on(self, stage: StageView) -> Signs:
        assert self.trace.predictions is not None
        afresh = self.trace.final_rule == "ridge"
        return self.trace.predictions[stage.confident.atoms] if afresh else stage.pseudo_labels

    def class_on(self, points: Points) -> FunctionClass:
        refuse_above(points.size, _MOST_LISTED, of="points", instead="use the bracket")
        return self.function_class.restrict(points.atoms.repeat(points.copies))

    @once
    def dimension_bracket(self, points: Points) -> tuple[float, float]:
        return dimension_bracket(self.function_class, points.atoms, points.copies)


def as_run(trace: Any, problem: Any) -> tuple[AnyTrace, Any]:
    """An ordinary or a counted run and its problem, of one size. Either may come as a dict."""
    if isinstance(trace, CountedTrace) or isinstance(problem, CountedProblem):
        require_run_of(trace, problem)
        return trace, problem
    if isinstance(trace, Mapping):
        trace = trace_from_json(trace)
    if not isinstance(trace, Trace):
        raise ValueError(
            f"trace must be a Trace or its JSON form as a dict, not {type(trace).__name__}; "
            "see load_trace"
        )
    problem = as_problem(Case.from_json(problem) if isinstance(problem, dict) else problem)
    require_same_size(trace, problem)
    return trace, problem


def view(
    trace: Any, problem: Any, delta_prime: float = DELTA_PRIME, tolerance: str | float = "float64"
) -> Run:
    """Returns the view of an ordinary or a counted run. Claims that share it share their work."""
    trace, problem = as_run(trace, problem)
    if isinstance(trace, CountedTrace):
        function_class = class_of_run(replace(trace, size=problem.atoms.size), problem.atoms)
        return _CountedRun(trace, function_class, problem.truth, problem.counts, delta_prime)
    function_class, counts = class_of_run(trace, problem), np.ones(problem.size, dtype=np.int64)
    run = Run(trace, function_class, problem.truth, counts, delta_prime)
    allowance = as_tolerance(tolerance)
    run.tolerance = allowance.most or allowance
    return run


def consistent_view(trace: Any, problem: Any, delta_prime: float) -> Run:
    """The view of a run whose recorded thresholds are those that the claims will assume."""
    run = view(trace, problem, delta_prime)
    if disagreement := run.other_threshold():
        raise ValueError(disagreement)
    return run


def _without(counts: Indices, points: Points) -> Indices:
    left = counts.copy()
    np.subtract.at(left, points.atoms, points.copies)
    return np.maximum(left, 0)


def _check_signs(labels: Signs, name: str) -> None:
    if (wrong := labels[np.abs(labels) != 1]).size:
        raise ValueError(f"{name} hold {wrong[0]}; a trace's labels are -1 or 1")

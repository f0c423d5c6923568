"""What a claim reads of a run. An ordinary pool is a counted one whose counts are all 1.

Arrays of margins have an entry for each atom, and `Points` says how many copies of each are meant.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from typing import Any, Self, TypeVar

import numpy as np

from bounds.claims.diversities import scores_after, scores_of_picks
from bounds.claims.symbols import (
    COVERING_WIDTH,
    FINITE_WIDTH,
    LINEAR_WIDTH,
    NARROW_KERNEL_WIDTH,
    NARROW_WIDTH,
    THRESHOLD,
)
from reference.base.arrays import Floats, Indices, Mask, Signs, sign
from reference.base.inputs import as_indices, as_number
from reference.base.limits import refuse_above
from reference.classes.built_in import is_inherited, name_in_traces
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.counted.dimension import dimension_bracket
from reference.counted.problems import CountedProblem
from reference.counted.trace import CountedStage, CountedTrace, require_run_of
from reference.diversity.dimension import diversity_dimension_bracket
from reference.files.cases import Case
from reference.files.traces import trace_from_json
from reference.problems.problem import Truth, as_problem, class_of_run, require_same_size
from reference.running.trace import Classifier, Stage, Trace

AnyTrace = Trace | CountedTrace
Value = TypeVar("Value")

_LOSS_ROUNDING = 1e-9  # for each queried point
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
    queried: Points  # Q_l, in pick order
    confident: Points  # C_l
    pseudo_labels: Signs  # for each entry of `confident`
    unqueried: Indices  # the atoms of P_(l-1) without Q_l
    available: int  # |P_(l-1)|
    survivors: Points  # P_l

    @property
    def left(self) -> int:
        """|P_l|."""
        return self.survivors.size


def once(work: Callable[..., Value]) -> Callable[..., Value]:
    """Cache a function's answers in the run that it takes first. The rest must be hashable."""

    @wraps(work)
    def recall(run: "Run", *arguments: Any) -> Any:
        if (key := (work, *arguments)) not in run.known:
            run.known[key] = work(run, *arguments)
        return run.known[key]

    return recall


class Run:
    """Stages count from 1. Thresholds come from the settings, never from those in the trace."""

    point_noun = "point"
    searched = False  # true for each of the many runs that a search tries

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
        self.stages: dict[int, StageView] = {}
        left = counts
        for number, stage in enumerate(trace.stages, start=1):
            queried, confident, pseudo_labels = self._read(stage, f"stage {number}")
            available = int(left.sum())
            left = _without(left, queried)
            unqueried = np.flatnonzero(left)
            left = _without(left, confident)
            self.stages[number] = StageView(
                queried, confident, pseudo_labels, unqueried, available, Points.of_counts(left)
            )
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
    def dimension(self) -> int:
        return int(self.features.shape[1])

    @property
    def true_weights(self) -> Floats:
        """w*, for a claim whose conditions have seen that the truth gives it."""
        assert self.truth is not None
        assert self.truth.weights is not None
        if (count := len(self.truth.weights)) != self.dimension:
            raise ValueError(f"the truth has {count} weights for {self.dimension} features")
        return self.truth.weights

    @property
    def omega(self) -> float:
        return self.dimension if self.trace.algorithm == "linear" else float(self.trace.omega or 0)

    @property
    def margin_unit(self) -> float:
        """Algorithm 1's claims measure in the margin w'x; Algorithm 2's in f, which is half."""
        return 1.0 if self.trace.algorithm == "linear" else 0.5

    @property
    def last_stage(self) -> StageView:
        return self.stages[len(self.stages)]

    @cached_property
    def repeats_a_point(self) -> bool:
        listed = sum(stage.queried.size + stage.confident.size for stage in self.stages.values())
        return listed + self.last_stage.left > self.trace.size

    @cached_property
    def is_finished(self) -> bool:
        return not self.omega or self.last_stage.left * 0.25 ** (len(self.stages) - 1) < self.omega

    @once
    def width(self, number: float) -> float:
        """K_l."""
        trace = self.trace
        assert not callable(trace.width)
        if isinstance(trace.width, tuple):
            if len(trace.width) != len(self.stages):
                raise ValueError(f"the trace must have {len(self.stages)} widths, one to a stage")
            return trace.width[int(number) - 1]
        if not isinstance(trace.width, str):
            return trace.width
        shared = {"stage": number, "delta": trace.delta}
        if trace.width == "finite":
            if self.class_name != "finite":
                raise ValueError("the trace has width 'finite', which needs a finite class")
            return FINITE_WIDTH(functions=len(self.values), **shared)
        if trace.width == "narrow":
            if trace.algorithm == "linear":
                return NARROW_WIDTH(size=trace.size, dimension=self.dimension, **shared)
            if self.class_name != "kernel":
                raise ValueError(
                    "the trace has width 'narrow', which needs Algorithm 1 or a kernel"
                )
            return NARROW_KERNEL_WIDTH(size=trace.size, **shared)
        if trace.algorithm == "linear" or self.class_name == "kernel":
            return LINEAR_WIDTH(size=trace.size, **shared)
        return COVERING_WIDTH(size=trace.size, pseudo_dimension=trace.pseudo_dimension, **shared)

    @once
    def threshold(self, number: int) -> float:
        """eps_l, kept clear of 0 and infinity at absurd widths."""
        return min(max(THRESHOLD(stage=number, width=self.width(number)), 1e-300), 1e300)

    @once
    def label_counts(self, number: int) -> tuple[Indices, Indices]:
        """For each atom: the labels that this stage asked for, and how many of them were +1."""
        stage = self.trace.stages[number - 1]
        if isinstance(stage, CountedStage):
            return stage.queried, stage.positive
        count = partial(np.bincount, minlength=len(self.counts))
        return count(stage.queried), count(stage.queried[stage.labels > 0])

    def weighted_rows(self, *picks: Points) -> Floats:
        """Rows whose sum of z z' is that of all the copies of these picks."""
        return np.vstack([np.sqrt(one.copies)[:, None] * self.features[one.atoms] for one in picks])

    @once
    def scores_when_picked(self, picks: Points) -> Floats:
        return scores_of_picks(self.function_class, picks.atoms, picks.copies)

    @once
    def diversities_left(self, number: int) -> Floats:
        """D(x, Q_l) of the atoms that this stage left unqueried."""
        asked, _ = self.label_counts(number)
        return np.sqrt(scores_after(self.function_class, asked, self.stages[number].unqueried))

    @cached_property
    def fits(self) -> dict[int, Floats]:
        """For each stage, a row of margins for every fit that the trace allows."""
        return {number: self._possible_fits(number) for number in self.stages}

    def _possible_fits(self, number: int) -> Floats:
        stage = self.trace.stages[number - 1]
        is_known = is_inherited(self.function_class, "fit")
        if is_known and (given := self._margins_of(stage)) is not None:
            return given[None]
        if not self.stages[number].queried.size and self.trace.empty_stage != "repaired":
            return np.zeros((1, self.function_class.size))
        if isinstance(stage, CountedStage):
            raise ValueError(f"stage {number} of this counted run does not name its fit")
        if not is_known or self.class_name != "finite":
            return self.function_class.fit(stage.queried.copy(), stage.labels.copy()).margins[None]
        margins = 2 * self.values - 1
        losses = ((stage.labels - margins[:, stage.queried]) ** 2).sum(axis=1)
        best = margins[losses <= losses.min() + _LOSS_ROUNDING * len(stage.queried)]
        given_labels = np.zeros(self.trace.size)
        given_labels[stage.confident] = stage.pseudo_labels
        implied = sign(best) * (np.abs(best) / 2 > 2.0**-number)
        explains = (implied == given_labels)[:, self.stages[number].unqueried].all(axis=1)
        return np.asarray(best[explains] if explains.any() else best)

    def _margins_of(self, model: Stage | CountedStage | AnyTrace) -> Floats | None:
        if model.weights is not None and isinstance(self.function_class, RidgeClass):
            if model.weights.shape != (self.dimension,):
                raise ValueError(
                    f"the trace has {model.weights.size} weights for {self.dimension} features"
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
            for stage in self.stages.values()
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


def view(trace: Any, problem: Any, delta_prime: float) -> Run:
    """Returns the view of an ordinary or a counted run. Claims that share it share their work."""
    trace, problem = as_run(trace, problem)
    if isinstance(trace, CountedTrace):
        function_class = class_of_run(replace(trace, size=problem.atoms.size), problem.atoms)
        return _CountedRun(trace, function_class, problem.truth, problem.counts, delta_prime)
    function_class, counts = class_of_run(trace, problem), np.ones(problem.size, dtype=np.int64)
    return Run(trace, function_class, problem.truth, counts, delta_prime)


def _without(counts: Indices, points: Points) -> Indices:
    left = counts.copy()
    np.subtract.at(left, points.atoms, points.copies)
    return np.maximum(left, 0)


def _check_signs(labels: Signs, name: str) -> None:
    if (wrong := labels[np.abs(labels) != 1]).size:
        raise ValueError(f"{name} hold {wrong[0]}; a trace's labels are -1 or 1")

"""Claims about a run: they take a trace and a problem, and `bounds.check` evaluates them all."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from bounds.framework.claims import Claim, Skipped, define
from bounds.framework.report import OTHER_ALGORITHM, Report, Row
from bounds.framework.symbols import COVERING_WIDTH, FINITE_WIDTH, LINEAR_WIDTH, THRESHOLD
from reference.active.algorithms import without
from reference.active.dimension import diversity_dimension_bracket
from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.active.linear import RidgeClass
from reference.active.trace import Classifier, Stage, Trace
from reference.problems.problem import as_problem, class_of_run
from reference.support.arrays import Floats, Indices, Signs, sign
from reference.support.inputs import as_indices, as_number

_LOSS_ROUNDING = 1e-9  # for each queried point


class Run:
    """Stages count from 1. Thresholds come from the settings, never from the trace's word."""

    def __init__(self, trace: Trace, problem: Any, delta_prime: float) -> None:
        if not isinstance(trace, Trace):
            raise ValueError(f"trace must be a Trace, not {type(trace).__name__}; see load_trace")
        if not trace.stages:
            raise ValueError("the trace has no finished stage, so there is nothing to check")
        problem = as_problem(problem)
        self.trace, self.truth = trace, problem.truth
        self.function_class = class_of_run(trace, problem)
        self.delta_prime = as_number(delta_prime, "delta_prime", "(0, 1)")
        self.stages = dict(enumerate(trace.stages, start=1))
        for number, stage in self.stages.items():
            _check_shape(stage, f"stage {number}", trace.size)
        if trace.predictions is not None:
            if trace.predictions.shape != (trace.size,):
                raise ValueError(f"the trace must have {trace.size} predictions")
            _check_signs(trace.predictions, "the predictions")

    @property
    def features(self) -> Floats:
        assert isinstance(self.function_class, RidgeClass)
        return self.function_class.features

    @property
    def dimension(self) -> int:
        return int(self.features.shape[1])

    @property
    def omega(self) -> float:
        return self.dimension if self.trace.algorithm == "linear" else float(self.trace.omega or 0)

    @property
    def margin_unit(self) -> float:
        """Algorithm 1's claims measure in the margin w'x; Algorithm 2's in f, which is half."""
        return 1.0 if self.trace.algorithm == "linear" else 0.5

    @cached_property
    def repeats_a_point(self) -> bool:
        listed = sum(len(stage.queried) + len(stage.confident) for stage in self.trace.stages)
        return listed + len(self.pool_before(len(self.stages) + 1)) > self.trace.size

    @cached_property
    def is_finished(self) -> bool:
        last = len(self.stages)
        return not self.omega or len(self.pool_before(last + 1)) * 0.25 ** (last - 1) < self.omega

    def width(self, number: float) -> float:
        """K_l."""
        trace = self.trace
        if not isinstance(trace.width, str):
            return trace.width
        shared = {"stage": number, "delta": trace.delta}
        if trace.width == "finite":
            if not isinstance(self.function_class, FiniteClass):
                raise ValueError("the trace has width 'finite', which needs a finite class")
            return FINITE_WIDTH(functions=len(self.function_class.values), **shared)
        if trace.algorithm == "linear" or isinstance(self.function_class, KernelClass):
            return LINEAR_WIDTH(size=trace.size, **shared)
        return COVERING_WIDTH(size=trace.size, pseudo_dimension=trace.pseudo_dimension, **shared)

    def threshold(self, number: int) -> float:
        """eps_l, kept clear of 0 and infinity at absurd widths."""
        return min(max(THRESHOLD(stage=number, width=self.width(number)), 1e-300), 1e300)

    def pool_before(self, number: int) -> Indices:
        """P_(l-1)."""
        return without(np.arange(self.trace.size), *self.trace.stages[: number - 1])

    def unqueried(self, number: int) -> Indices:
        """P_(l-1) without Q_l."""
        pool = self.pool_before(number)
        return pool[~np.isin(pool, self.stages[number].queried, kind="table")]

    @cached_property
    def fits(self) -> dict[int, Floats]:
        """For each stage, a row of margins for every fit that the trace allows."""
        return {number: self._possible_fits(number) for number in self.stages}

    def _possible_fits(self, number: int) -> Floats:
        stage = self.stages[number]
        if (given := self._margins_of(stage)) is not None:
            return given[None]
        if not len(stage.queried) and self.trace.empty_stage != "repaired":
            return np.zeros((1, self.trace.size))
        if not isinstance(self.function_class, FiniteClass):
            return self.function_class.fit(stage.queried, stage.labels).margins[None]
        margins = 2 * self.function_class.values - 1
        losses = ((stage.labels - margins[:, stage.queried]) ** 2).sum(axis=1)
        best = margins[losses <= losses.min() + _LOSS_ROUNDING * len(stage.queried)]
        unqueried = self.unqueried(number)
        given_labels = np.zeros(self.trace.size)
        given_labels[stage.confident] = stage.pseudo_labels
        implied = sign(best) * (np.abs(best) / 2 > 2.0**-number)
        explains = (implied == given_labels)[:, unqueried].all(axis=1)
        return np.asarray(best[explains] if explains.any() else best)

    def _margins_of(self, model: Stage | Trace) -> Floats | None:
        function_class = self.function_class
        if model.weights is not None and isinstance(function_class, RidgeClass):
            if model.weights.shape != (self.dimension,):
                raise ValueError(
                    f"the trace has {model.weights.size} weights for {self.dimension} features"
                )
            return self.features @ model.weights
        if model.function is not None and isinstance(function_class, FiniteClass):
            if not 0 <= model.function < len(function_class.values):
                raise ValueError(f"the trace names function {model.function}, not in the class")
            return np.asarray(2 * function_class.values[model.function] - 1)
        return None

    @cached_property
    def labelling(self) -> Indices:
        """The run's label for every point, or 0 where the trace does not say."""
        if self.trace.predictions is not None:
            return self.trace.predictions
        final = self._margins_of(self.trace)
        labels = np.zeros(self.trace.size, dtype=np.int64) if final is None else sign(final)
        for stage in self.trace.stages:
            labels[stage.confident] = stage.pseudo_labels
        return labels

    @property
    def classifier(self) -> Classifier | None:
        """The final classifier, if it can be applied to the problem's distribution."""
        classifier = self.trace.classifier
        usable = classifier is not None and any(
            part is not None
            for part in (classifier.weights, classifier.function, classifier._margins_at)
        )
        self._margins_of(self.trace)  # refuses a model that does not fit the class
        return classifier if usable else None

    @cached_property
    def dimension_bracket(self) -> tuple[float, float]:
        return diversity_dimension_bracket(self.function_class)


def _check_shape(stage: Stage, name: str, size: int) -> None:
    for points, labels in [(stage.queried, stage.labels), (stage.confident, stage.pseudo_labels)]:
        as_indices(points, name, size, repeats=True)
        if points.shape != labels.shape:
            raise ValueError(f"{name} has {len(labels)} labels for {len(points)} points")
        _check_signs(labels, f"the labels of {name}")


def _check_signs(labels: Signs, name: str) -> None:
    if (wrong := labels[np.abs(labels) != 1]).size:
        raise ValueError(f"{name} hold {wrong[0]}; a trace's labels are -1 or 1")


DELTA_PRIME = 0.05


class RunClaim(Claim):
    algorithm: ClassVar[str | None] = None  # either

    def _takes(self) -> Callable[..., Any]:
        return self._report

    def _report(self, trace: Trace, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
        run = Run(trace, problem, delta_prime)
        return Report(self.rows(run), trace.delta, run.delta_prime)

    def rows(self, run: Run) -> tuple[Row, ...]:
        if self.algorithm not in {None, run.trace.algorithm}:
            return (self._unmeasured(Skipped("", OTHER_ALGORITHM), "not-applicable"),)
        return tuple(_doubted(row, run) for row in super().rows(run))


def _doubted(row: Row, run: Run) -> Row:
    """A trace that is not of a whole run can still break a bound, but is no witness for it."""
    if row.status == "holds" and run.repeats_a_point:
        return replace(row, status="undecided", reason="a point is used twice; validate the trace")
    if row.status == "holds" and row.stage is None and not run.is_finished:
        return replace(row, status="undecided", reason="the trace ends before the stopping rule")
    return row


class _LinearClaim(RunClaim):
    algorithm = "linear"


class _NonlinearClaim(RunClaim):
    algorithm = "nonlinear"


about_any_run = partial(define, claim_type=RunClaim)
about_algorithm_1 = partial(define, claim_type=_LinearClaim)
about_algorithm_2 = partial(define, claim_type=_NonlinearClaim)

"""All that a claim leaves free, as one record, and the run that it leads to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls

from bounds.claims.claim import CLEARANCE
from reference import fast
from reference.base.arrays import Floats, Indices, Signs, sign
from reference.classes import selection
from reference.classes.finite import FiniteClass
from reference.classes.linear import LinearClass, RidgeClass
from reference.classes.protocol import FunctionClass, Model
from reference.classes.selection import Selector
from reference.problems.problem import Problem, Truth
from reference.running import runs
from reference.running.setup import Setup
from reference.running.trace import Stage, Trace

ALL_WRONG = 2.0  # a lean

_HALVINGS = 5
_FEW_POINTS = 8
_NOISE = ("alpha", "epsilon0")


@dataclass(frozen=True, eq=False)
class Instance:
    """The pool is `copies[i]` copies of `points[i]`, in order, each with the label `labels[i]`.

    about: "linear" or "nonlinear" for a run; "class" or "pool" for a claim that needs none.
    points: a row holds a point's features, or else each function's value at the point.
    truth: w* for features, or else the number of the function that is f*.
    settings: keywords of the run, of its truth, or of a claim that needs no run.
    labels: +1 or -1, or else 0 to have the label chosen when the run asks for it.
    leans: for each stage, how far the chosen labels mislead. With a lean of 0 their mean is the
        true margin, and a positive lean moves that mean so far towards the wrong sign. A lean of
        None is the largest that still leaves the stage's fit accurate.
    """

    about: str
    points: Floats
    copies: Indices
    labels: Signs
    truth: Floats | int
    settings: Mapping[str, Any]
    leans: tuple[float | None, ...] = ()

    @property
    def is_run(self) -> bool:
        return self.about in {"linear", "nonlinear"}

    @property
    def is_finite(self) -> bool:
        return isinstance(self.truth, int)

    @cached_property
    def rows(self) -> Indices:
        """For each point of the pool, its row."""
        return np.arange(len(self.copies)).repeat(self.copies)

    @cached_property
    def function_class(self) -> FunctionClass:
        table = self.points[self.rows]
        return FiniteClass(table.T) if self.is_finite else LinearClass(table)

    @cached_property
    def margins(self) -> Floats:
        """2 f* - 1 on the pool."""
        if isinstance(self.truth, int):
            return np.asarray(2 * self.points[self.rows, self.truth] - 1)
        return np.asarray((self.points @ self.truth).clip(-1, 1)[self.rows])

    def selector(self, *, real: bool = False) -> Selector:
        in_order = self.settings.get("picks") == "in order"
        if real:
            return select_in_order if in_order else selection.select

        def remembered(_: FunctionClass, candidates: Indices, threshold: float) -> Indices:
            table = self.points[self.rows[candidates]]
            key = table.tobytes(), table.shape, self.is_finite, in_order, threshold
            return candidates[_picks(*key)]

        # A trace takes its level from this attribute of its selector.
        remembered.selection = "admissible" if in_order else "greedy"  # type: ignore[attr-defined]
        return remembered

    def with_settings(self, **changes: Any) -> Self:
        """A setting of None is left to its default."""
        settings = {**self.settings, **changes}
        return replace(self, settings={k: v for k, v in settings.items() if v is not None})

    def with_rows(self, kept: Any) -> Self:
        return replace(
            self, points=self.points[kept], copies=self.copies[kept], labels=self.labels[kept]
        )

    def without_column(self, column: int) -> Self:
        """With one feature or one function less."""
        points = np.delete(self.points, column, axis=1)
        if isinstance(self.truth, int):
            return replace(self, points=points, truth=max(0, self.truth - (self.truth >= column)))
        return replace(self, points=points, truth=np.delete(self.truth, column))

    def with_labels(self, labels: Signs) -> Self:
        """With a label written down for each point, in as few rows as will hold them."""
        table = np.column_stack([self.points[self.rows], labels])
        starts = np.flatnonzero(np.append(True, np.diff(table, axis=0).any(axis=1)))
        copies = np.diff(starts, append=len(table))
        return replace(
            self, points=table[starts, :-1], copies=copies, labels=labels[starts], leans=()
        )

    def problem(self, labels: Signs | None = None) -> Problem:
        pool = None if self.is_finite else self.points[self.rows]
        function_class = None if self.about in {"linear", "pool"} else self.function_class
        if not self.is_run:
            return Problem(pool=pool, function_class=function_class)
        noise = {name: self.settings.get(name) for name in _NOISE}
        weights = None if isinstance(self.truth, int) else self.truth
        truth = Truth((1 + self.margins) / 2, weights=weights, **noise)
        return Problem(pool=pool, function_class=function_class, labels=labels, truth=truth)

    def setup(self, select: Selector) -> Setup:
        given: dict[str, Any] = {"delta": 0.05, "width": "paper", "select": select}
        given |= {k: v for k, v in self.settings.items() if k not in {*_NOISE, "picks"}}
        if self.about == "linear":
            return runs.linear_setup(self.points[self.rows], **given)
        given = {"omega": "bound", "empty_stage": "paper"} | given
        return runs.nonlinear_setup(self.function_class, **given)

    def run(self, *, real: bool = False) -> tuple[Trace, Signs]:
        """The trace, and every point's label. Only a `real` run is the reference's throughout."""
        setup = self.setup(self.selector(real=real))
        oracle = _Oracle(self, setup.function_class)
        stages = list(setup.stages(oracle))
        output = None
        if self.about == "linear" and setup.settings.final_rule == "svm" and not real:
            output = _quick_hard_margin(setup.function_class.features, stages)
        return setup.trace(stages, *(output or setup.output(stages))), oracle.labels


class _Oracle:
    """Answers each stage in turn, and keeps the labels that it gave."""

    def __init__(self, instance: Instance, function_class: FunctionClass) -> None:
        self.fit, self.rows, self.margins = function_class.fit, instance.rows, instance.margins
        self.margin_unit = 1.0 if instance.about == "linear" else 0.5
        self.given = instance.labels[self.rows]
        self.labels = np.where(self.given, self.given, sign(self.margins))
        self.unasked = np.ones(len(self.rows), dtype=bool)
        self.leans = enumerate(chain(instance.leans, repeat(0)), start=1)

    def __call__(self, queried: Indices) -> Signs:
        number, lean = next(self.leans)
        self.unasked[queried] = False
        if (free := np.sort(queried[self.given[queried] == 0])).size:
            self._label(free, self._largest_lean(number, queried, free) if lean is None else lean)
        return self.labels[queried]

    def _label(self, points: Indices, lean: float) -> None:
        """Each label makes up for the rounding of those before it. Among copies, +1 comes first."""
        means = (self.margins[points] - lean * sign(self.margins[points])).clip(-1, 1)
        steps = np.floor(np.cumsum((1 + means) / 2) + 0.5)
        steps[1:] -= steps[:-1].copy()
        self.labels[points] = (2 * steps - 1)[np.lexsort((-steps, self.rows[points]))]

    def _largest_lean(self, number: int, queried: Indices, free: Indices) -> float:
        if not self.unasked.any():
            return ALL_WRONG
        allowed = 2.0**-number / self.margin_unit
        low, high = -allowed, 3 * allowed
        for _ in range(_HALVINGS):
            self._label(free, middle := (low + high) / 2)
            fitted = self.fit(queried, self.labels[queried]).margins
            accurate = np.abs(fitted - self.margins)[self.unasked].max() <= allowed
            low, high = (middle, high) if accurate else (low, middle)
        return low


def select_in_order(
    function_class: FunctionClass, candidates: Indices, threshold: float
) -> Indices:
    """Take the first point above the threshold. Any admissible run does, on a reordered pool."""
    picks = candidates[:0]
    while True:
        scores = function_class.squared_diversity(picks)[candidates]
        candidates = candidates[scores > threshold * threshold]
        if not len(candidates):
            return picks
        picks, candidates = np.concatenate([picks, candidates[:1]]), candidates[1:]


@lru_cache(maxsize=256)
def _picks(
    cells: bytes, shape: tuple[int, ...], finite: bool, in_order: bool, threshold: float
) -> Indices:
    """Many changes, such as those to labels, leave a stage's picks as they were."""
    table, everything = np.frombuffer(cells).reshape(shape), np.arange(shape[0])
    function_class = FiniteClass(table.T) if finite else RidgeClass(table)
    if in_order:
        return select_in_order(function_class, everything, threshold)
    quickest = selection.select if len(table) < _FEW_POINTS else fast.select
    return quickest(function_class, everything, threshold)


def _quick_hard_margin(points: Floats, stages: list[Stage]) -> tuple[str, Model] | None:
    """The solver would be most of a try, so the hard margin comes from a least-distance problem."""
    signed = np.vstack([stage.pseudo_labels[:, None] * points[stage.confident] for stage in stages])
    if not len(signed):
        return None
    system = np.vstack([signed.T, np.ones(len(signed))])
    weights = nnls(system, np.eye(len(system))[-1])[0] @ signed
    if (signed @ weights).min() <= CLEARANCE:
        return None
    weights /= np.linalg.norm(weights)
    return "pseudo-labels", Model(points @ weights, weights)

"""What a trace is checked against: a pool or a class, its labels, and the truth if it is known."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from reference.base.arrays import Brief, Floats
from reference.base.frames import RowKeys, refuse_other_keys, refuse_other_order, row_keys
from reference.base.inputs import as_number, as_numbers, as_probabilities
from reference.base.labels import as_label_array
from reference.classes.built_in import keys_of, name_in_traces
from reference.classes.checked import as_function_class
from reference.classes.kernel import KernelClass
from reference.classes.linear import LinearClass, RidgeClass
from reference.classes.protocol import FunctionClass
from reference.running.trace import Classifier, Settings


@dataclass(frozen=True, eq=False)
class Truth(Brief):
    """How the labels were drawn. If you leave out a field, claims that need it do not apply.

    probabilities: f*(x) = Pr[y = +1 | x] for each pool point.
    weights: w*, if f*(x) = (1 + w*'x)/2.
    alpha, epsilon0: the constants of low noise, which says that Pr[|2 f*(x) - 1| < e] <= e^alpha
        for all e <= epsilon0. A hard margin is alpha = inf.
    excess_risk: gives a classifier's excess risk under the distribution of the pool.
    """

    probabilities: Floats
    _: KW_ONLY
    weights: Floats | None = None
    alpha: float | None = None
    epsilon0: float | None = None
    excess_risk: Callable[[Classifier], float] | None = None

    _shown = ("probabilities", "weights", "alpha", "epsilon0")
    _row_keys: ClassVar[RowKeys] = None

    def __post_init__(self) -> None:
        _set(self, "_row_keys", row_keys(self.probabilities))
        _set(self, "probabilities", as_probabilities(self.probabilities, "probabilities", axes=1))
        if self.weights is not None:
            _set(self, "weights", as_numbers(self.weights, "weights", axes=1))
        if self.alpha is not None:
            _set(self, "alpha", as_number(self.alpha, "alpha", "[0, inf]"))
        if self.epsilon0 is not None:
            _set(self, "epsilon0", as_number(self.epsilon0, "epsilon0", "(0, 1]"))
        if self.excess_risk is not None and not callable(self.excess_risk):
            raise ValueError("excess_risk must be a function of a classifier")


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(Brief):
    """A pool (for Algorithm 1), a function class (for Algorithm 2) or both, on the same points."""

    pool: Any = None
    function_class: FunctionClass | None = None
    labels: Any = None
    truth: Truth | None = None

    def __post_init__(self) -> None:
        if self.pool is None and self.function_class is None:
            raise ValueError("a Problem needs a pool or a function_class")
        keys = row_keys(self.pool) or keys_of(self.function_class)
        refuse_other_order(self.labels, "labels", keys, "the pool")
        if self.pool is not None:
            refuse_other_order(self.pool, "pool", keys_of(self.function_class), "the class")
            _set(self, "pool", as_numbers(self.pool, "pool", axes=2))
        if self.function_class is not None:
            self._same_size("function_class", as_function_class(self.function_class).size)
        if self.labels is not None:
            _set(self, "labels", as_label_array(self.labels, self.size))
        if self.truth is not None:
            if not isinstance(self.truth, Truth):
                raise ValueError("truth must be a Truth(probabilities)")
            self._same_size("truth.probabilities", len(self.truth.probabilities))
            refuse_other_keys(self.truth._row_keys, "probabilities", keys, "the pool")

    @property
    def size(self) -> int:
        if self.pool is not None:
            return len(self.pool)
        return as_function_class(self.function_class).size

    def _same_size(self, name: str, size: int) -> None:
        if size != self.size:
            raise ValueError(f"{name} has {size} points, but the problem has {self.size}")


def as_problem(value: Any) -> Problem:
    """A Problem, from a bare pool, a function class or a conformance case too."""
    if callable(getattr(value, "problem", None)):
        value = value.problem()
    if isinstance(value, Problem):
        return value
    if isinstance(value, FunctionClass):
        return Problem(function_class=value)
    return Problem(pool=value)


def require_same_size(settings: Settings, problem: Problem) -> None:
    if settings.size != problem.size:
        raise ValueError(
            f"the trace is of {settings.size} points, but the problem has {problem.size}"
        )


def class_of_run(settings: Settings, problem: Problem) -> FunctionClass:
    """The class that a run with these settings worked on; for Algorithm 1, a `RidgeClass`."""
    require_same_size(settings, problem)
    given, name = problem.function_class, name_in_traces(problem.function_class)
    if settings.algorithm == "linear":
        if problem.pool is not None:
            return RidgeClass(problem.pool)
        if isinstance(given, RidgeClass) and name == "linear":
            return RidgeClass(given.features)
        raise ValueError("a trace of Algorithm 1 needs the pool, not a function class")
    if given is not None and settings.function_class in {None, name}:
        return _as_recorded(given, settings) if isinstance(given, KernelClass) else given
    if problem.pool is not None and settings.function_class == "linear":
        return LinearClass(problem.pool)
    raise ValueError(
        f"this trace of Algorithm 2 needs the {settings.function_class or 'function'} class that "
        "it ran on, as Problem(function_class=...)"
    )


def _as_recorded(kernel: KernelClass, settings: Settings) -> KernelClass:
    """The class with the features that a trace's weights refer to."""
    rank, recorded, own = kernel.features.shape[1], [], []
    for stage in getattr(settings, "stages", ()):
        in_pool = ((stage.queried >= 0) & (stage.queried < kernel.size)).all()
        if stage.weights is not None and in_pool and len(stage.labels) == len(stage.queried):
            weights = np.asarray(kernel.fit(stage.queried.copy(), stage.labels.copy()).weights)
            if weights.shape == (rank,):  # a subclass's weights may mean something else
                recorded.append(np.append(stage.weights, np.zeros(rank))[:rank])
                own.append(weights)
    return kernel.in_basis_of(np.array(recorded), np.array(own))


def _set(record: object, name: str, value: object) -> None:
    object.__setattr__(record, name, value)

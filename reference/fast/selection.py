"""Sends each class to the selector that knows its diversity, and runs both algorithms with that.

Pickled learners name `reference.fast.selection.select`, so it has to stay in this module.
"""

from collections.abc import Hashable
from typing import Any

from numpy.typing import ArrayLike

from reference.active import runs, selection
from reference.active.kinds import kind_of
from reference.active.protocol import FunctionClass
from reference.active.selection import Selector
from reference.active.trace import Trace, Width
from reference.fast.finite import finite_picks
from reference.fast.linear import linear_picks
from reference.support.arrays import Indices


def select(function_class: FunctionClass, candidates: ArrayLike, threshold: float) -> Indices:
    """Returns the picks of `reference.select`: pool positions, in the order picked.

    A class with a diversity of its own is passed on to `reference.select`, and gains no speed.

    >>> from reference import LinearClass
    >>> select(LinearClass([[0.6, 0.0], [1.0, 0.0], [0.0, 0.8]]), [0, 1, 2], 0.5).tolist()
    [1, 2]
    """
    positions, floor = selection.selection_inputs(function_class, candidates, threshold)
    if not len(positions):
        return positions
    kind = kind_of(function_class, "picks")
    if kind.ridge is not None:
        return positions[linear_picks(kind.ridge, positions, floor)]
    if kind.finite is not None:
        return positions[finite_picks(kind.finite.restrict(positions).values, floor)]
    return selection.select(function_class, positions, threshold)


select.selection = "greedy"  # type: ignore[attr-defined]


def run_linear(
    pool: Any,
    labels: Any,
    *,
    delta: float = 0.05,
    width: Width = "paper",
    classifier: str = "svm",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 1, with the arguments of `reference.run_linear`. Returns the same `Trace`.

    >>> trace = run_linear([[0.6, 0.0], [1.0, 0.0], [0.0, 0.8]], [1, 1, -1], width=1)
    >>> trace.stages[0].queried.tolist(), trace.predictions.tolist()
    ([1, 2], [1, 1, -1])
    """
    return runs.run_linear(
        pool,
        labels,
        delta=delta,
        width=width,
        classifier=classifier,
        batch_size=batch_size,
        positive=positive,
        select=_fast_by_default(select),
    )


def run_nonlinear(
    function_class: FunctionClass,
    labels: Any,
    *,
    omega: str | float = "bound",
    empty_stage: str = "paper",
    delta: float = 0.05,
    width: Width = "paper",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 2, with the arguments of `reference.run_nonlinear`. Returns the same `Trace`."""
    return runs.run_nonlinear(
        function_class,
        labels,
        omega=omega,
        empty_stage=empty_stage,
        delta=delta,
        width=width,
        batch_size=batch_size,
        positive=positive,
        select=_fast_by_default(select),
    )


def _fast_by_default(given: Selector | None) -> Selector:
    return select if given is None else given

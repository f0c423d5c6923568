"""Sends each class to the selector that knows its diversity, and runs both algorithms with that."""

from functools import wraps
from typing import Any

from numpy.typing import ArrayLike

from reference.base.arrays import Indices, ignoring_underflow
from reference.classes import selection
from reference.classes.built_in import is_inherited
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.fast.finite import MOST_FUNCTIONS, finite_picks
from reference.fast.linear import linear_picks
from reference.running import runs
from reference.running.trace import Trace


@selection.greedy_selector("fast")
@ignoring_underflow
def select(function_class: FunctionClass, candidates: ArrayLike, threshold: float) -> Indices:
    """Returns the picks of `reference.select`: pool positions, in the order picked.

    A class with a diversity of its own, or with over 5,000 functions, is passed on to
    `reference.select`, and gains no speed.

    >>> from reference import LinearClass
    >>> select(LinearClass([[0.6, 0.0], [1.0, 0.0], [0.0, 0.8]]), [0, 1, 2], 0.5).tolist()
    [1, 2]
    """
    positions, threshold = selection.selection_inputs(function_class, candidates, threshold)
    if len(positions) and is_inherited(function_class, "squared_diversity", "restrict"):
        floor = threshold * threshold
        if isinstance(function_class, RidgeClass):
            return positions[linear_picks(function_class, positions, floor)]
        if isinstance(function_class, FiniteClass) and len(function_class.values) <= MOST_FUNCTIONS:
            return positions[finite_picks(function_class.restrict(positions).values, floor)]
    return selection.select(function_class, positions, threshold)


# `wraps` shows the plain function's arguments to `help` and `inspect.signature`.
@wraps(runs.run_linear, assigned=["__annotations__"])
def run_linear(*arguments: Any, **settings: Any) -> Trace:
    """Algorithm 1, with the arguments of `reference.run_linear`. Returns the same `Trace`.

    >>> trace = run_linear([[0.6, 0.0], [1.0, 0.0], [0.0, 0.8]], [1, 1, -1], width=1)
    >>> trace.stages[0].queried.tolist(), trace.predictions.tolist()
    ([1, 2], [1, 1, -1])
    """
    return runs.run_linear(*arguments, **_fast_by_default(settings))


@wraps(runs.run_nonlinear, assigned=["__annotations__"])
def run_nonlinear(*arguments: Any, **settings: Any) -> Trace:
    """Algorithm 2, with the arguments of `reference.run_nonlinear`. Returns the same `Trace`."""
    return runs.run_nonlinear(*arguments, **_fast_by_default(settings))


def _fast_by_default(settings: dict[str, Any]) -> dict[str, Any]:
    return settings | {"select": select} if settings.get("select") is None else settings

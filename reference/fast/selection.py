"""Sends each function class to the selector that knows its diversity."""

from numpy.typing import ArrayLike

from reference.active import selection
from reference.active.finite import FiniteClass
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.fast.finite import finite_picks, fits_in_memory
from reference.fast.linear import linear_picks
from reference.support.arrays import Indices


def select(function_class: FunctionClass, candidates: ArrayLike, threshold: float) -> Indices:
    """The picks of `reference.select`, which is itself used for a diversity of your own."""
    positions, floor = selection.selection_inputs(function_class, candidates, threshold)
    if not len(positions):
        return positions
    # A subclass may change the fit and still be served here, but not the diversity.
    diversity = getattr(function_class.squared_diversity, "__func__", None)
    if isinstance(function_class, RidgeClass) and diversity is RidgeClass.squared_diversity:
        return positions[linear_picks(function_class, positions, floor)]
    if (
        isinstance(function_class, FiniteClass)
        and diversity is FiniteClass.squared_diversity
        and fits_in_memory(len(function_class.values), len(positions))
    ):
        return positions[finite_picks(function_class.restrict(positions).values, floor)]
    return selection.select(function_class, positions, threshold)


select.selection = "greedy"  # type: ignore[attr-defined]

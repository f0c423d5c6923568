"""How varied a class is on a pool: its shattered sets, its covers, and its labellings.

Pollard's pseudo-dimension is the most points on which f(x) >= level(x) takes every pattern.
Covers are in the sup norm, and the labellings are those that halfspaces give.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from operator import le
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from reference.base.arrays import Floats
from reference.base.convex import SolverError
from reference.base.inputs import as_number
from reference.base.limits import TooLargeError, refuse_above
from reference.base.progress import reported
from reference.base.rational import as_fraction
from reference.classes.finite import FiniteClass

MAX_CELLS = 100_000
MAX_SPLITS = 3_000_000
MAX_FUNCTIONS = 128
_INFEASIBLE = 2  # linprog's status
MAX_LINEAR_PROGRAMS = 10_000

_NO_SEARCH = "floor(log2 |F|) is an upper bound that needs no search"
_NO_COVER = "the class itself is a cover"


@dataclass(frozen=True)
class ShatteredSet:
    points: tuple[int, ...]
    levels: tuple[Fraction, ...]


def pseudo_dimension(function_class: FiniteClass) -> int:
    """Return the pseudo-dimension of the class on its pool.

    >>> thresholds = FiniteClass([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]])
    >>> pseudo_dimension(thresholds)
    1
    """
    return len(shattered_set(function_class).points)


def shattered_set(function_class: FiniteClass) -> ShatteredSet:
    """Return a largest shattered set, with the level at each of its points."""
    values = exact_table(function_class, instead=_NO_SEARCH)
    # A point and a level cut the functions in two. A set of functions is an integer's bits.
    cuts: dict[int, tuple[int, Fraction]] = {}
    for point, column in enumerate(values.T):
        at_level: dict[Fraction, int] = {}
        for row, value in enumerate(column):
            at_level[value] = at_level.get(value, 0) | 1 << row
        above = 0
        for level in sorted(at_level, reverse=True)[:-1]:
            above |= at_level[level]
            cuts.setdefault(above, (point, level))

    best: list[int] = []
    splits = 0

    def extend(chosen: list[int], cells: list[int], candidates: list[int]) -> None:
        """`cells` are the functions of each pattern so far; a further cut must split them all."""
        nonlocal best, splits
        best = max(best, chosen, key=len)
        room = min(cell.bit_count() for cell in cells).bit_length() - 1
        if len(chosen) + room <= len(best):
            return
        splits += len(cells) * len(candidates)
        if splits > MAX_SPLITS:
            raise TooLargeError(
                f"the pseudo-dimension of {len(values):,} functions on {values.shape[1]:,} points "
                f"needs more than the limit of {MAX_SPLITS:,} steps; it is at least {len(best)}, "
                f"and {_NO_SEARCH}"
            )
        for cell in cells:
            # A cut splits a cell if it takes some of the cell's functions, but not all.
            candidates = [cut for cut in candidates if (cut & cell) not in (0, cell)]
        to_try = candidates if chosen else reported(candidates, "first cuts tried")
        for place, cut in enumerate(to_try):
            if len(chosen) + room > len(best):
                halves = [half for cell in cells for half in (cell & cut, cell & ~cut)]
                extend([*chosen, cut], halves, candidates[place + 1 :])

    extend([], [(1 << len(values)) - 1], list(cuts))
    return ShatteredSet(tuple(cuts[cut][0] for cut in best), tuple(cuts[cut][1] for cut in best))


def smallest_cover(function_class: FiniteClass, radius: float | Fraction) -> tuple[int, ...]:
    """Return the fewest rows such that each function is within `radius` of one, at every point.

    >>> smallest_cover(FiniteClass([[0], [0.5], [1]]), 0.5)
    (1,)
    """
    values = exact_table(function_class, instead=_NO_COVER)
    refuse_above(len(values), MAX_FUNCTIONS, of="functions to be covered", instead=_NO_COVER)
    reach = exact_length(radius, "radius")
    near = [
        [all(map(le, low, g)) and all(map(le, g, high)) for g in values]
        for low, high in ((f - reach, f + reach) for f in reported(values, "functions compared"))
    ]
    ones = np.ones(len(values))
    covered = scipy.optimize.LinearConstraint(np.array(near, dtype=float), lb=1)
    chosen = scipy.optimize.milp(ones, integrality=ones, bounds=(0, 1), constraints=covered)
    if not chosen.success:
        raise SolverError(f"the solver found no cover: {chosen.message}")
    return tuple(np.flatnonzero(chosen.x > 0.5).tolist())


def count_labellings(points: Floats) -> int:
    """How many labellings sgn(w'x) gives. Each is grown a point at a time while some w fits it."""
    size, dimension = points.shape
    refuse_above(
        2 * sum(math.comb(size, j + 1) for j in range(min(size, dimension + 1))),
        MAX_LINEAR_PROGRAMS,
        of="linear programs",
        instead="use fewer points or dimensions",
    )
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    directions = points / np.where(lengths > 0, lengths, 1)

    def possible(signs: tuple[int, ...]) -> bool:
        # sgn(0) = +1, so +1 needs w'x >= 0, and -1 needs w'x <= -1 after scaling w.
        labels = np.array(signs)
        rows = -labels[:, None] * directions[: len(signs)]
        found = scipy.optimize.linprog(
            np.zeros(dimension), rows, np.minimum(labels, 0), bounds=(None, None)
        )
        if not found.success and found.status != _INFEASIBLE:
            raise SolverError(f"the solver could not tell if a labelling exists: {found.message}")
        return bool(found.success)

    labellings: list[tuple[int, ...]] = [()]
    for _ in reported(range(size), "points labelled in every way"):
        labellings = [(*old, new) for old in labellings for new in (-1, 1) if possible((*old, new))]
    return len(labellings)


def exact_table(function_class: Any, *, instead: str) -> NDArray[Any]:
    """The values of a finite class as fractions, if it is small enough for an exact search."""
    if not isinstance(function_class, FiniteClass):
        raise ValueError(
            f"function_class must be a FiniteClass(values), not {type(function_class).__name__}"
        )
    refuse_above(function_class.values.size, MAX_CELLS, of="values in the search", instead=instead)
    return function_class.exact_values()


def exact_length(value: Any, name: str) -> Fraction:
    """A scale or a radius, as a fraction."""
    as_number(float(value) if isinstance(value, Decimal) else value, name, "[0, inf)")
    return as_fraction(value)

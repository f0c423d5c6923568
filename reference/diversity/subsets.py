"""Sizes up a search over the subsets of a pool, refuses one that is too large, and narrows it."""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Floats, Mask
from reference.base.limits import refuse_above
from reference.base.progress import reported

MAX_POINTS = 2_000
MAX_SUBSETS = 2**17
MAX_PAIR_VISITS = 2**27
MAX_TABLE_BITS = 2**29
_VISITS_TO_SET_UP_A_PAIR = 100
_CELLS_IN_CACHE = 2**15

refuse_search = partial(refuse_above, instead="use diversity_dimension_bracket, or omega='bound'")


def distinct_points(size: int, points: Iterable[Hashable]) -> list[list[int]]:
    """For each distinct point, the positions of its copies."""
    refuse_search(size, MAX_POINTS, of="points for the exact Dim")
    groups: dict[Hashable, list[int]] = {}
    for position, point in enumerate(points):
        groups.setdefault(point, []).append(position)
    refuse_search(
        _subsets(groups.values()), MAX_SUBSETS, of="subsets of the pool for the exact Dim"
    )
    return list(groups.values())


def distinct_columns(rounded: Floats, exact: Callable[[], NDArray[Any]]) -> list[list[int]]:
    """The same for a finite class. Its floats are sized up first, since fractions are slow."""
    functions, size = rounded.shape
    groups = distinct_points(size, map(bytes, rounded.T))
    visits = (_subsets(groups) + _VISITS_TO_SET_UP_A_PAIR) * math.comb(functions, 2)
    refuse_search(visits, MAX_PAIR_VISITS, of="visits to a pair of functions")
    values = exact()
    groups = distinct_points(size, map(tuple, values.T))
    bits = 2 * math.lcm(*{value.denominator for value in values.flat}).bit_length()
    refuse_search(_subsets(groups) * size * bits, MAX_TABLE_BITS, of="bits of fractions")
    return groups


def promising_steps(gaps: Floats, copies: list[int]) -> Mask:
    """Entry [*counts, x]: whether x, taken next, may give the best sum of D^2 over what is left.

    `gaps[pair, x]` is (f - g)(x)^2. Whatever rounding could have decided is kept.
    """
    shape = [most + 1 for most in copies]
    counts = np.indices(shape).reshape(len(shape), -1).T
    sums = np.empty(counts.shape)  # D^2 of x at first, and then with the best sum after x
    step = math.ceil(_CELLS_IN_CACHE / len(gaps))
    for start in reported(range(0, len(counts), step), "blocks of subsets scored"):
        shares = 1 / (1 + counts[start : start + step] @ gaps.T)
        for point, column in enumerate(gaps.T):
            sums[start : start + step, point] = (shares * column).max(axis=1)
    sums[counts == copies] = -np.inf
    strides = np.array([math.prod(shape[point + 1 :]) for point in range(len(shape))])
    sizes, best = counts.sum(axis=1), np.zeros(len(counts))
    for size in reversed(range(sum(copies))):
        rows = np.flatnonzero(sizes == size)
        sums[rows] += best.take(rows[:, None] + strides, mode="clip")
        best[rows] = sums[rows].max(axis=1)
    return np.asarray(sums >= best[:, None] * (1 - 1e-9) - 1e-300).reshape(*shape, -1)


def _subsets(groups: Iterable[list[int]]) -> int:
    return math.prod(len(group) + 1 for group in groups)

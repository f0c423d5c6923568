"""The faster twin of `dim.squared_diversity`, for tables on which `Fraction`s are too slow.

Floats rule out whatever is clearly not the largest, and whole numbers decide the rest.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Floats, Mask
from reference.base.progress import reported

_FITS_MACHINE_SUMS = 2**40
_CELLS_IN_CACHE = 2**15


def common_denominator(values: NDArray[Any]) -> int:
    return math.lcm(*{value.denominator for value in values.flat})


def whole_numbers(values: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """A table of `Fraction`s as Python's integers, and their common denominator."""
    denominator = common_denominator(values)
    return np.frompyfunc(int, 1, 1)(values * denominator), denominator


def distinct_gaps(whole: NDArray[Any]) -> NDArray[Any]:
    """Each distinct row of (f - g)(x)^2. A class of one function gets a row of zeros."""
    pairs = reported(combinations(whole, 2), "pairs of functions", math.comb(len(whole), 2))
    distinct = {tuple((f - g) ** 2) for f, g in pairs}
    return np.array(sorted(distinct) or [(0,) * whole.shape[1]], dtype=object)


class LargeTable:
    """A finite class, given as a table of `Fraction`s."""

    def __init__(self, values: NDArray[Any]) -> None:
        whole, denominator = whole_numbers(values)
        gaps, self._unit = distinct_gaps(whole), denominator**2
        self._gaps = gaps.astype(np.int64) if self._unit < _FITS_MACHINE_SUMS else gaps
        self._rounded = (gaps / self._unit).astype(float)

    def squared_diversity(self, counts: Sequence[int], points: Sequence[int]) -> list[Fraction]:
        """The exact D^2 of these points, when each point x has been queried `counts[x]` times."""
        times, columns = np.array(counts), np.array(points)
        ratios = self._rounded.T[columns] / (1 + self._rounded @ times)
        places, pairs = np.nonzero(_may_be_largest(ratios))
        tops = self._gaps[pairs, columns[places]].tolist()
        bottoms = (self._unit + self._gaps[pairs] @ times).tolist()
        best = [(0, 1)] * len(points)
        for place, top, bottom in zip(places.tolist(), tops, bottoms, strict=True):
            if top * best[place][1] > best[place][0] * bottom:
                best[place] = top, bottom
        return [Fraction(top, bottom) for top, bottom in best]

    def promising_steps(self, copies: list[int]) -> Mask:
        """Entry [*counts, x]: whether x, taken next, may give the best sum over what is left."""
        shape = [most + 1 for most in copies]
        counts = np.indices(shape).reshape(len(shape), -1).T
        sums = np.empty(counts.shape)  # D^2 of x at first, and then with the best sum after x
        step = math.ceil(_CELLS_IN_CACHE / len(self._rounded))
        for start in reported(range(0, len(counts), step), "blocks of subsets scored"):
            shares = 1 / (1 + counts[start : start + step] @ self._rounded.T)
            for point, column in enumerate(self._rounded.T):
                sums[start : start + step, point] = (shares * column).max(axis=1)
        sums[counts == copies] = -np.inf
        strides = np.array([math.prod(shape[point + 1 :]) for point in range(len(shape))])
        sizes, best = counts.sum(axis=1), np.zeros(len(counts))
        for size in reversed(range(sum(copies))):
            rows = np.flatnonzero(sizes == size)
            sums[rows] += best.take(rows[:, None] + strides, mode="clip")
            best[rows] = sums[rows].max(axis=1)
        return _may_be_largest(sums).reshape(*shape, -1)


def _may_be_largest(rounded: Floats) -> Mask:
    """The entries that could be the largest of their row, had nothing been rounded."""
    return np.asarray(rounded >= rounded.max(axis=1, keepdims=True) * (1 - 1e-9) - 1e-300)

"""Greedy selection for a finite class, on a tree of each pair's widest gaps.

D(x, Q)^2 is the largest, over pairs f, g, of the gap (f - g)(x)^2 over 1 + the pair's sum of gaps
on Q. A pick changes the sums, never the gaps. So the best score in any range of points follows from
each pair's widest gap in that range, and a tree of ranges leads to the first point that ties with
the best, however many do. With many functions a tree costs too much to keep up, and one bound for
each pair takes its place.
"""

import math

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.base.progress import report_progress, reported
from reference.classes.selection import TIE, best_pick

MOST_FUNCTIONS = 5_000  # a few numbers are kept for each pair of them

_FAN = 16
_SMALLEST_LEAF = 8
_MAX_CELLS = 2**25  # in the tree's lowest level, and in the gaps of one leaf
_CELLS_IN_CACHE = 2**14
_REPORT_EVERY = 256
_MOST_PAIRS_IN_A_TREE = 2**15


def finite_picks(values: Floats, floor: float) -> Indices:
    """One stage's picks from all the columns of `values`, while a score is above `floor`."""
    if len(values) < 2:
        return np.arange(0)
    count = math.comb(len(values), 2)
    if count > _MOST_PAIRS_IN_A_TREE or count * _leaf_size(count, values.shape[1]) > _MAX_CELLS:
        return _picks_by_bounds(values, floor)
    tree = GapTree(values)
    sums = np.zeros(len(tree.widest))
    above_floor = math.nextafter(floor, math.inf)
    picks: list[int] = []
    while True:
        divisors = 1 + sums
        scores = tree.widest / divisors
        best = scores.item(scores.argmax())
        if best <= floor:
            return np.array(picks, dtype=np.int64)
        tied = max(best * (1 - TIE), above_floor)
        pairs = (scores >= tied).nonzero()[0]
        pick, gaps = tree.pop_first(pairs, divisors[pairs], tied)
        sums += gaps
        picks.append(pick)
        if len(picks) % _REPORT_EVERY == 1:
            report_progress("points picked in this stage", len(picks))


def _picks_by_bounds(values: Floats, floor: float) -> Indices:
    """A pair's widest gap, when last seen, bounds its scores. Most pairs then need no look."""
    values = values.copy()  # a picked point becomes a column of zeros, which has no gap
    left, right = np.triu_indices(len(values), 1)
    rows = reported(range(len(values) - 1), "functions compared")
    widest = np.concatenate([np.abs(values[f + 1 :] - values[f]).max(axis=1) ** 2 for f in rows])
    sums = np.zeros(len(widest))
    above_floor = math.nextafter(floor, math.inf)
    step = math.ceil(_CELLS_IN_CACHE / values.shape[1])
    picks: list[int] = []
    while True:
        bounds, scores = widest / (1 + sums), np.zeros(values.shape[1])
        highest = np.array([bounds.argmax()])
        while len(highest):  # the highest bounds first, in ever larger rounds
            for start in reported(range(0, len(highest), step), "blocks of pairs compared"):
                pairs = highest[start : start + step]
                gaps = (values[left[pairs]] - values[right[pairs]]) ** 2
                widest[pairs] = gaps.max(axis=1)
                scores = np.maximum(scores, (gaps / (1 + sums[pairs, None])).max(axis=0))
            bounds[highest], count = 0, 8 * len(highest)
            highest = np.flatnonzero(bounds >= max(scores.max() * (1 - TIE), above_floor))
            if len(highest) > count:
                highest = highest[np.argpartition(bounds[highest], -count)[-count:]]
        if scores.max() <= floor:
            return np.array(picks, dtype=np.int64)
        picks.append(best_pick(scores, floor))
        column = values[:, picks[-1]].copy()
        sums += (column[left] - column[right]) ** 2
        values[:, picks[-1]] = 0
        report_progress("points picked in this stage", len(picks))


def _leaf_size(pairs: int, size: int) -> int:
    return max(_SMALLEST_LEAF, math.ceil(pairs * size / _MAX_CELLS))


class GapTree:
    """For each pair f, g of the class, the widest gap (f - g)(x)^2 in each range of points.

    A leaf is a run of neighbouring points. Each level has a row for a node, a column for a pair.
    Gaps at single points are computed when needed: a table of them all would not fit in memory.
    """

    def __init__(self, values: Floats) -> None:
        functions, size = values.shape
        self._left, self._right = np.triu_indices(functions, 1)
        pairs = len(self._left)
        leaf_size = _leaf_size(pairs, size)
        # Leaves by points by functions. A point of zeros has no gap, so it is as good as absent.
        self._leaves = np.zeros((math.ceil(size / leaf_size), leaf_size, functions))
        self._leaves.reshape(-1, functions)[:size] = values.T
        level = np.empty((len(self._leaves), pairs))
        step = math.ceil(_CELLS_IN_CACHE / (pairs * leaf_size))
        for start in range(0, len(level), step):
            level[start : start + step] = self._gaps(self._leaves[start : start + step]).max(axis=1)
        self._levels = [level]
        while len(level) > 1:
            parents = range(math.ceil(len(level) / _FAN))
            level = np.array([_children(level, parent).max(axis=0) for parent in parents])
            self._levels.append(level)

    @property
    def widest(self) -> Floats:
        """Each pair's widest gap at a point that is still in the tree."""
        return np.asarray(self._levels[-1][0])

    def pop_first(self, pairs: Indices, divisors: Floats, least: float) -> tuple[int, Floats]:
        """Remove the first point where one of `pairs` has gap / divisor >= `least`; there is one.

        Returns that point, and the gaps of all pairs there.
        """

        def first_row(gaps: Floats) -> int:
            return int((gaps.take(pairs, axis=1) / divisors >= least).argmax()) // len(pairs)

        leaf = 0
        for level in self._levels[-2::-1]:
            leaf = leaf * _FAN + first_row(_children(level, leaf))
        gaps = self._gaps(self._leaves[leaf])
        row = first_row(gaps)
        removed = gaps[row].copy()
        gaps[row] = self._leaves[leaf, row] = 0
        self._update(leaf, gaps)
        return leaf * len(gaps) + row, removed

    def _update(self, node: int, below: Floats) -> None:
        for level in self._levels:
            np.maximum.reduce(below, out=level[node])
            node //= _FAN
            below = _children(level, node)

    def _gaps(self, values: Floats) -> Floats:
        gaps = values.take(self._left, axis=-1)
        gaps -= values.take(self._right, axis=-1)
        gaps *= gaps
        return gaps


def _children(level: Floats, parent: int) -> Floats:
    return level[parent * _FAN : (parent + 1) * _FAN]

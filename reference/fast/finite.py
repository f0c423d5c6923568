"""Greedy selection for a finite class, on a tree of each pair's widest gaps.

D(x, Q)^2 is the largest, over pairs f, g, of the gap (f - g)(x)^2 over 1 + the pair's sum of gaps
on Q. A pick changes the sums, never the gaps. So the best score in any range of points follows from
each pair's widest gap in that range, and a tree of ranges leads to the first point that ties with
the best, however many do.
"""

import math

import numpy as np

from reference.active.selection import TIE
from reference.support.arrays import Floats, Indices
from reference.support.progress import report_progress

_FAN = 16
_MAX_CELLS = 2**25
_REPORT_EVERY = 256


def fits_in_memory(functions: int, size: int) -> bool:
    pairs = math.comb(functions, 2)
    return pairs * _leaf_size(pairs, size) <= _MAX_CELLS


def _leaf_size(pairs: int, size: int) -> int:
    return max(_FAN, math.ceil(pairs * size / _MAX_CELLS))


def finite_picks(values: Floats, floor: float) -> Indices:
    """One stage's picks from all the columns of `values`, while a score is above `floor`."""
    if len(values) < 2:
        return np.arange(0)
    tree = _GapTree(values)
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
        pick = tree.first_point(pairs, divisors[pairs], tied)
        sums += tree.remove(pick)
        picks.append(pick)
        if len(picks) % _REPORT_EVERY == 1:
            report_progress("points picked in this stage", len(picks))


class _GapTree:
    def __init__(self, values: Floats) -> None:
        functions, size = values.shape
        self.left, self.right = np.triu_indices(functions, 1)
        self.leaf = _leaf_size(len(self.left), size)
        self.points = np.array(values.T, order="C")
        level = np.array([self._gaps(n).max(axis=0) for n in range(math.ceil(size / self.leaf))])
        self.levels = [level]
        while len(level) > 1:
            level = np.maximum.reduceat(level, np.arange(0, len(level), _FAN))
            self.levels.append(level)
        self.widest = level[0]

    def _gaps(self, node: int) -> Floats:
        block = self.points[node * self.leaf : (node + 1) * self.leaf]
        gaps = block.take(self.left, axis=1)
        gaps -= block.take(self.right, axis=1)
        gaps *= gaps
        return gaps

    def first_point(self, pairs: Indices, divisors: Floats, least: float) -> int:
        node = 0
        for level in self.levels[-2::-1]:
            gaps = level[node * _FAN : (node + 1) * _FAN].take(pairs, axis=1)
            node = node * _FAN + int((gaps / divisors >= least).argmax()) // len(pairs)
        self.last = self._gaps(node)
        gaps = self.last.take(pairs, axis=1)
        return node * self.leaf + int((gaps / divisors >= least).argmax()) // len(pairs)

    def remove(self, point: int) -> Floats:
        node, row = divmod(point, self.leaf)
        children = self.last
        removed: Floats = children[row].copy()
        children[row] = self.points[point] = 0
        for level in self.levels:
            np.maximum.reduce(children, axis=0, out=level[node])
            node //= _FAN
            children = level[node * _FAN : (node + 1) * _FAN]
        return removed

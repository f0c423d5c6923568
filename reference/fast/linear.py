"""Greedy selection for x' A^-1 x, on nested short lists of the best points.

Scores only fall. So while the best point of a short list beats a bound on the old scores of all
points left off it, that point is the best of the pool, and the others need no update.
"""

import numpy as np

from reference.active.linear import RidgeClass
from reference.active.selection import best_pick
from reference.fast.design import Design
from reference.fast.rank_one import burst
from reference.support.arrays import Floats, Indices

_MARGIN = 1e-8  # a lead smaller than this share could be a tie, or rounding error
_SHORTEST = 256
_GROWTH = 1.5
_OVERHEAD = 20_000


def linear_picks(function_class: RidgeClass, floor: float) -> Indices:
    """One stage's picks from all the points of the class, while a score is above `floor`."""
    design = Design(function_class.features.T)
    lists = _ShortLists(design, floor)
    everything = np.arange(function_class.size)
    while True:
        lists.drain(everything, design.columns, outside=0.0, depth=0)
        picks = np.array(design.picks, dtype=np.int64)
        # Whether a score that is all but on the floor counts is left to the reference's arithmetic.
        scores = function_class.squared_diversity(picks)
        scores[picks] = 0
        if scores.max() <= floor:
            return picks
        design.add(np.array([best_pick(scores, floor)]))


class _ShortLists:
    def __init__(self, design: Design, floor: float) -> None:
        self.design = design
        self.floor = floor
        self.lengths: dict[int, float] = {}

    def drain(self, points: Indices, columns: Floats, outside: float, depth: int) -> float:
        design, size, dimension = self.design, len(points), len(columns)
        root = np.asarray(np.linalg.cholesky(design.inverse)) if depth else None
        rescoring = size * (3 + dimension / 8) + _OVERHEAD + 3 * dimension**2
        work, first, bound = 0.0, len(design.picks), outside
        while True:
            scores = design.scores(points, columns)
            if root is not None and len(design.picks) > first:
                bound = outside * design.share_left(root)
            bar = max(bound, self.floor) * (1 + _MARGIN)
            if scores.max() <= bar:
                return work
            length = self.lengths.setdefault(depth, max(_SHORTEST, size / 8))
            if length > size / 2 or size < 2048:
                picks = burst(columns, scores, design.inverse, bar)
                design.add(points[picks])
                work += len(picks) * size + rescoring
                self.lengths[depth] = max(_SHORTEST, min(length, size) / _GROWTH)
                continue
            cut = max(bound, np.partition(scores, -int(length))[-int(length)])
            best = np.flatnonzero(scores > cut)
            inner = 0.0
            if len(best):
                inner = self.drain(points[best], columns.take(best, axis=1), cut, depth + 1)
            work += inner + rescoring
            if inner < 2 * rescoring:
                self.lengths[depth] = length * _GROWTH
            else:
                self.lengths[depth] = max(_SHORTEST, length / _GROWTH)

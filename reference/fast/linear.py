"""Greedy selection for x' A^-1 x, on nested short lists of the best points.

Scores only fall. So while the best point of a short list beats a bound on all the points left off
it, that point is the best of the pool, and the others need no update. The lengths of the lists
decide how long a stage takes, never what it picks.
"""

import numpy as np

from reference.active.linear import RidgeClass
from reference.active.selection import best_pick
from reference.fast.bar import MARGIN, Bar
from reference.fast.design import Design
from reference.fast.rank_one import burst
from reference.support.arrays import Floats, Indices

_SHORTEST = 1024  # a shorter list would save less than it costs to make
_SHRINKAGE = 32  # a list keeps at least one in so many points of the list around it
_LEAST_REACH = 1.25
_FEWEST_PICKS = 16
_UNDERFLOW = 1e-280  # smaller scores may have lost the digits that MARGIN relies on


def linear_picks(function_class: RidgeClass, floor: float) -> Indices:
    """One stage's picks from all the points of the class, while a score is above `floor`."""
    design = Design(function_class.features.T)
    points = np.arange(function_class.size)
    scores = design.scores(points, design.columns)
    _drain(design, points, design.columns, scores, Bar(max(floor, _UNDERFLOW)))
    picks = np.array(design.picks, dtype=np.int64)
    # Whether a score that is all but on the floor counts is left to the reference's arithmetic.
    while True:
        scores = function_class.squared_diversity(picks)
        scores[picks] = 0
        if scores.max() <= floor:
            return picks
        picks = np.append(picks, best_pick(scores, floor))


def _drain(design: Design, points: Indices, columns: Floats, scores: Floats, bar: Bar) -> None:
    """Pick from a list of points, in pool order, until none of them is above its bar."""
    reach = _LEAST_REACH
    while (best := float(scores.max())) > bar.height(design.inverse, best):
        cut = max(_cut(scores, best, reach), bar.floor)
        kept = np.flatnonzero(scores > cut)
        wasted = False
        if len(kept) > len(points) / 2 or len(points) <= 2 * _SHORTEST:
            design.add(points[burst(columns, scores, design.inverse, bar)])
        else:
            before, inner_bar = len(design.picks), bar.with_cut(cut, design.matrix)
            _drain(design, points[kept], columns.take(kept, axis=1), scores[kept], inner_bar)
            # Those picks should have taken a few times the work of one pass over this list.
            wasted = len(design.picks) - before < max(_FEWEST_PICKS, 3 * len(points) / len(kept))
        reach = 2 * reach if wasted else max(_LEAST_REACH, reach / 1.5)
        scores = design.scores(points, columns)


def _cut(scores: Floats, best: float, reach: float) -> float:
    """The score that a point must exceed to be on the next list.

    One pick lowers a score by a share of at most `best`, and so shuffles the points that are that
    close to the top. A list lasts only if it reaches further down than that.
    """
    length = min(len(scores), max(_SHORTEST, len(scores) // _SHRINKAGE))
    within_reach = best * (1 - max(reach * best, 2 * MARGIN))
    return min(within_reach, float(np.partition(scores, -length)[-length]))

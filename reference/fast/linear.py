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
# A list pays off if it gives this many picks, whose updates come to this many passes over the list
# around it. If it does not, the next one reaches further.
_FEWEST_PICKS = 48
_LEAST_PASSES = 3
_UNDERFLOW = 1e-280  # smaller scores may have lost the digits that MARGIN relies on


def linear_picks(function_class: RidgeClass, floor: float) -> Indices:
    """One stage's picks from all the points of the class, while a score is above `floor`."""
    columns = function_class.features.T
    design, points = Design(columns), np.arange(function_class.size)
    squared_lengths = np.einsum("ij,ij->j", columns, columns)
    _drain(design, points, columns, squared_lengths, Bar(max(floor, _UNDERFLOW)))
    picks = np.array(design.picks, dtype=np.int64)
    # Whether a score that is all but on the floor counts is left to the reference's arithmetic.
    while len(picks) < len(points):
        scores = function_class.squared_diversity(picks)
        scores[picks] = 0
        if scores.max() <= floor:
            break
        picks = np.append(picks, best_pick(scores, floor))
    return picks


def _drain(design: Design, points: Indices, columns: Floats, scores: Floats, bar: Bar) -> None:
    """Pick from a list of points, in pool order, until none of them is above its bar."""
    reach = _LEAST_REACH
    while (best := float(scores.max())) > bar.height(design.inverse, best):
        before = len(design.picks)
        cut = _cut(scores, best, reach, bar.floor)
        if cut is None:
            scores = design.scores(points, columns)
            design.add(points[burst(columns, scores, design.inverse, bar)])
        else:
            kept, inner_bar = np.flatnonzero(scores > cut), bar.with_cut(cut, design.matrix)
            _drain(design, points[kept], columns.take(kept, axis=1), scores[kept], inner_bar)
        if not (count := len(design.picks) - before):
            return  # `best` was above the bar by rounding error alone
        paid_off = True
        if cut is not None:
            scores = design.updated_scores(points, columns, scores, count)
            paid_off = count >= _FEWEST_PICKS and count * len(kept) >= _LEAST_PASSES * len(points)
        reach = max(_LEAST_REACH, reach / 1.5) if paid_off else 2 * reach


def _cut(scores: Floats, best: float, reach: float, floor: float) -> float | None:
    """The score to exceed for a place on a shorter list, or None if it would not be much shorter.

    One pick lowers a score by a share of at most `best`, and so shuffles the points that are that
    close to the top. A list lasts only if it reaches further down: `reach` times as far.
    """
    if len(scores) <= 2 * _SHORTEST:
        return None
    length = max(_SHORTEST, len(scores) // _SHRINKAGE)
    within_reach = best * (1 - max(reach * best, 2 * MARGIN))
    cut = max(floor, min(within_reach, float(np.partition(scores, -length)[-length])))
    return cut if np.count_nonzero(scores > cut) <= len(scores) / 2 else None

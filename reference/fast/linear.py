"""Greedy selection for x' A^-1 x, on nested short lists of the best points.

Scores only fall. So while the best point of a short list beats a bound on all the points left off
it, that point is the best of the pool, and the others need no update.
"""

import numpy as np

from reference.active.linear import RidgeClass
from reference.active.selection import best_pick
from reference.fast.bar import MARGIN, Bar
from reference.fast.design import Design
from reference.fast.rank_one import burst
from reference.fast.short_list import LEAST_REACH, next_reach, short_list
from reference.support.arrays import Floats, Indices

_UNDERFLOW = 1e-280  # smaller scores may have lost the digits that MARGIN relies on


def linear_picks(function_class: RidgeClass, candidates: Indices, floor: float) -> Indices:
    """One stage's picks, as positions in `candidates`, while a score is above `floor`."""
    columns = function_class.features.T.take(candidates, axis=1)
    design, points = Design(columns), np.arange(len(candidates))
    squared_lengths = np.einsum("ij,ij->j", columns, columns)
    best_left = _drain(design, points, columns, squared_lengths, Bar(max(floor, _UNDERFLOW)))
    picks = np.array(design.picks, dtype=np.int64)
    if best_left < floor * (1 - MARGIN) - _UNDERFLOW:
        return picks
    return _finish(function_class.restrict(candidates), picks, floor)


def _finish(on_candidates: RidgeClass, picks: Indices, floor: float) -> Indices:
    """Whether a score that is all but on the floor counts is left to the reference's arithmetic."""
    while True:
        scores = on_candidates.squared_diversity(picks)
        scores[picks] = 0
        if scores.max() <= floor:
            return picks
        picks = np.append(picks, best_pick(scores, floor))


def _drain(design: Design, points: Indices, columns: Floats, scores: Floats, bar: Bar) -> float:
    """Pick from a list of points, in pool order, until none is above its bar.

    Returns the best score that is left.
    """
    reach = LEAST_REACH
    while (best := float(scores.max())) > bar.height(design.inverse, best):
        before, length = len(design.picks), len(points)
        if shorter := short_list(design, points, columns, scores, bar, reach):
            kept, inner_bar = shorter
            length = len(kept)
            _drain(design, points[kept], columns.take(kept, axis=1), scores[kept], inner_bar)
            scores = design.updated_scores(points, columns, scores, len(design.picks) - before)
        else:
            scores = design.scores(points, columns, design.inverse)
            design.add(points[burst(columns, scores, design.inverse, bar)])
        if len(design.picks) == before:
            break  # `best` was above the bar by rounding error alone
        reach = next_reach(reach, len(design.picks) - before, length, len(points))
    return best

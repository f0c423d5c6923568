"""Draws up a short list. Its length decides how long a stage takes, never what it picks.

One pick lowers a score by a share of at most the best score, and so shuffles the points that are
that close to the top. A list lasts only if it goes further down: `reach` times as far.
"""

import numpy as np

from reference.fast.bar import MARGIN, Bar, largest_share
from reference.fast.design import Design
from reference.support.arrays import Floats, Indices

LEAST_REACH = 1.25
_STEADY_REACH = 0.2
_SHORTEST = 1024  # a shorter list would save less than it costs to make
_SHRINKAGE = 32  # a list keeps at least one in so many points of the list around it
_LONG = 16_384
# A list pays off if it gives this many picks, whose updates come to this many passes over the list
# around it.
_FEWEST_PICKS = 48
_LEAST_PASSES = 3


def short_list(
    design: Design, points: Indices, columns: Floats, scores: Floats, bar: Bar, reach: float
) -> tuple[Indices, Bar] | None:
    """Positions among `points`, and their bar; None if over half of them would be needed."""
    if len(points) <= 2 * _SHORTEST:
        return None
    best, matrix = float(scores.max()), design.matrix
    kept, cut = _best_of(scores, best, reach, bar.floor)
    if len(kept) > _LONG and reach == LEAST_REACH and len(design.picks) > len(columns):
        # Scores favour whichever direction is due for a pick. A mean of recent A's does not, so a
        # list by its scores need not go as far down. That is worth a pass over a long list.
        steady = design.recent_mean()
        ranks = design.scores(points, columns, np.asarray(np.linalg.inv(steady)))
        share = largest_share(np.asarray(np.linalg.cholesky(steady)), design.inverse)
        others, other_cut = _best_of(ranks, best / share, _STEADY_REACH, bar.floor)
        if len(others) < len(kept):
            kept, cut, matrix = others, other_cut, steady
    return (kept, bar.with_cut(cut, matrix)) if 0 < len(kept) <= len(points) / 2 else None


def _best_of(scores: Floats, best: float, reach: float, floor: float) -> tuple[Indices, float]:
    length = max(_SHORTEST, len(scores) // _SHRINKAGE)
    within_reach = best * (1 - max(reach * best, 2 * MARGIN))
    cut = max(floor, min(within_reach, float(np.partition(scores, -length)[-length])))
    return np.flatnonzero(scores > cut), cut


def next_reach(reach: float, picks: int, length: int, around: int) -> float:
    """After a list of `length` points out of `around` gave so many picks."""
    if length < around and (picks < _FEWEST_PICKS or picks * length < _LEAST_PASSES * around):
        return 2 * reach
    return max(LEAST_REACH, reach / 1.5)

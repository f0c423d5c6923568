"""Greedy selection for x' A^-1 x, on nested short lists of the best points.

Scores only fall. So while the best point of a short list beats a ceiling on all the points left off
it, that point is the best of the pool, and the others need no update. `_drain` draws up ever
shorter lists with `short_list`, and `burst` picks from the shortest.
"""

from __future__ import annotations

import math
from typing import Self

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.base.progress import report_progress
from reference.classes.linear import RidgeClass
from reference.classes.selection import TIE, best_pick

MARGIN = 1e-7  # a lead smaller than this share could be a tie, or rounding error
_UNDERFLOW = 1e-280  # smaller scores may have lost the digits that MARGIN relies on


def linear_picks(function_class: RidgeClass, candidates: Indices, floor: float) -> Indices:
    """One stage's picks, as positions in `candidates`, while a score is above `floor`."""
    columns = function_class.features.T.take(candidates, axis=1)
    if len(columns) > 2 * len(candidates):  # a basis of their span gives the same scores
        columns = np.asarray(np.linalg.qr(columns, mode="r"))
    so_far, points = StagePicks(columns), np.arange(len(candidates))
    squared_lengths = np.einsum("ij,ij->j", columns, columns)
    best_left = _drain(so_far, points, columns, squared_lengths, Ceiling(max(floor, _UNDERFLOW)))
    picks = np.array(so_far.picks, dtype=np.int64)
    if best_left < floor * (1 - MARGIN) - _UNDERFLOW:
        return picks
    return _finish(function_class.restrict(candidates).in_span(), picks, floor)


def _drain(
    so_far: StagePicks, points: Indices, columns: Floats, scores: Floats, ceiling: Ceiling
) -> float:
    """Pick from a list of points, in pool order, until none is above its ceiling.

    Returns the best score that is left.
    """
    reach = LEAST_REACH
    while (best := float(scores.max())) > ceiling.height(so_far.inverse, best):
        before, length = len(so_far.picks), len(points)
        if shorter := short_list(so_far, points, columns, scores, ceiling, reach):
            kept, inner_ceiling = shorter
            length = len(kept)
            _drain(so_far, points[kept], columns.take(kept, axis=1), scores[kept], inner_ceiling)
            scores = so_far.updated_scores(points, columns, scores, len(so_far.picks) - before)
        else:
            scores = so_far.scores(points, columns, so_far.inverse)
            so_far.add(points[burst(columns, scores, so_far.inverse, ceiling)])
        if len(so_far.picks) == before:
            break  # `best` was above the ceiling by rounding error alone
        reach = next_reach(reach, len(so_far.picks) - before, length, len(points))
    return best


def _finish(on_candidates: RidgeClass, picks: Indices, floor: float) -> Indices:
    """Whether a score that is all but on the floor counts is left to the reference's arithmetic."""
    while True:
        scores = on_candidates.squared_diversity(picks)
        scores[picks] = 0
        if scores.max() <= floor:
            return picks
        picks = np.append(picks, best_pick(scores, floor))
        report_progress("points picked in this stage", len(picks))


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
    so_far: StagePicks,
    points: Indices,
    columns: Floats,
    scores: Floats,
    ceiling: Ceiling,
    reach: float,
) -> tuple[Indices, Ceiling] | None:
    """Draws up a short list. Its length decides how long a stage takes, never what it picks.

    One pick lowers a score by a share of at most the best score, and so shuffles the points that
    are that close to the top. A list lasts only if it goes further down: `reach` times as far.

    Returns positions among `points`, and their ceiling; None if over half would be needed.
    """
    if len(points) <= 2 * _SHORTEST:
        return None
    best, matrix = float(scores.max()), so_far.matrix
    kept, cut = _best_of(scores, best, reach, ceiling.floor)
    if len(kept) > _LONG and reach == LEAST_REACH and len(so_far.picks) > len(columns):
        # Scores favour whichever direction is due for a pick. A mean of recent A's does not, so a
        # list by its scores need not go as far down. That is worth a pass over a long list.
        steady = so_far.recent_mean()
        ranks = so_far.scores(points, columns, np.asarray(np.linalg.inv(steady)))
        share = largest_share(np.asarray(np.linalg.cholesky(steady)), so_far.inverse)
        others, other_cut = _best_of(ranks, best / share, _STEADY_REACH, ceiling.floor)
        if len(others) < len(kept):
            kept, cut, matrix = others, other_cut, steady
    return (kept, ceiling.with_cut(cut, matrix)) if 0 < len(kept) <= len(points) / 2 else None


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


# An update subtracts, so its error is relative to the burst's first scores, and errors add up.
# These two limits keep the sum far below the width of a tie.
_LONGEST_BURST = 256
_LEAST_SHARE = 0.6


def burst(columns: Floats, scores: Floats, inverse: Floats, ceiling: Ceiling) -> list[int]:
    """The innermost loop: a few greedy picks among `columns`, by Sherman-Morrison updates.

    Returns the picks, all of which beat `ceiling`. Updates `scores` in place.
    """
    inverse = inverse.copy()
    least = float(scores.max()) * _LEAST_SHARE
    height = math.inf
    direction, falls = np.empty(len(inverse)), np.empty(len(scores))
    upright, flat = direction[:, None], direction[None, :]
    picks = []
    # On a short list a call to numpy costs more than its arithmetic: hence the spelling below.
    for _ in range(_LONGEST_BURST):
        pick = int(scores.argmax())
        score = scores.item(pick)
        if score <= height:
            # The ceiling is costly to measure, so its old height serves until a score meets it.
            height = max(least, ceiling.height(inverse, score))
            if score <= height:
                break
        tied = score * (1 - TIE)  # an earlier point with such a score wins the tie
        if pick and scores.item(scores[:pick].argmax()) >= tied:
            pick = int((scores[:pick] >= tied).argmax())
            score = scores.item(pick)
        picks.append(pick)
        scores[pick] = -math.inf
        # With v = A^-1 z / sqrt(1 + z' A^-1 z), A^-1 falls by v v' and a score by (v'x)^2.
        inverse.dot(columns[:, pick], direction)
        direction /= math.sqrt(1 + score)
        inverse -= upright.dot(flat)
        direction.dot(columns, falls)
        falls *= falls
        scores -= falls
    return picks


class Ceiling:
    """What a point of a short list must beat to be the best of the whole pool.

    It is at least the floor, and at least the score of every point left off the list.

    A list leaves off points with x' B^-1 x <= cut, for some B <= A. Their x' A^-1 x is at most
    cut times the largest eigenvalue of A^-1 B. Greedy spreads its picks over all directions, so
    this bound falls nearly as fast as the best score, and a list lasts for hundreds of picks.
    """

    def __init__(self, floor: float) -> None:
        self.floor = floor
        self._cuts: list[_Cut] = []  # one for each of the nested lists

    def with_cut(self, cut: float, matrix: Floats) -> Self:
        """The ceiling of a shorter list, with this `cut` and B = `matrix`."""
        inner = type(self)(self.floor)
        inner._cuts = [_Cut(cut, matrix), *self._cuts] if cut > self.floor else self._cuts
        return inner

    def height(self, inverse: Floats, score: float) -> float:
        """The bound, given A^-1. Only the parts of it that `score` does not beat are redone."""
        height = self.floor * (1 + MARGIN)
        for cut in self._cuts:
            if height < score <= cut.bound:
                cut.lower(inverse)
            height = max(height, cut.bound)
        return height


class _Cut:
    def __init__(self, cut: float, matrix: Floats) -> None:
        self.bound = self._first_bound = cut * (1 + MARGIN)
        self._root = np.asarray(np.linalg.cholesky(matrix))

    def lower(self, inverse: Floats) -> None:
        self.bound = self._first_bound * largest_share(self._root, inverse)


def largest_share(root: Floats, inverse: Floats) -> float:
    """The largest x' A^-1 x / x' B^-1 x over all x, where B = root root'."""
    return float(np.linalg.eigvalsh(root.T.dot(inverse).dot(root))[-1])


_CELLS_IN_CACHE = 2**16
_RECENT = 20


class StagePicks:
    """A stage's picks so far, their matrix A, and the scores x' A^-1 x computed from it.

    A = I + the sum of z z' over the picks. Points are columns of `columns`.
    """

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self.picks: list[int] = []
        self.is_picked = np.zeros(columns.shape[1], dtype=bool)
        self.matrix: Floats = np.eye(len(columns))
        self.inverse: Floats = np.eye(len(columns))

    def add(self, picks: Indices) -> None:
        """Inverts A afresh, so that no rounding error of a rank-one update outlives its burst."""
        self.picks += picks.tolist()
        self.is_picked[picks] = True
        picked = self.columns.take(picks, axis=1)
        self.matrix = self.matrix + picked @ picked.T
        self.inverse = np.asarray(np.linalg.inv(self.matrix))
        report_progress("points picked in this stage", len(self.picks))

    def recent_mean(self) -> Floats:
        """The mean of A over the last few picks for each dimension."""
        recent = self.columns.take(self.picks[-_RECENT * len(self.columns) :], axis=1)
        share_without = np.linspace(0, 1, recent.shape[1])
        return np.asarray(self.matrix - (recent * share_without) @ recent.T)

    def scores(self, points: Indices, columns: Floats, inverse: Floats) -> Floats:
        """x' inverse x for these points, whose columns are given; -inf for those already picked."""
        scores = np.empty(len(points))
        for part in _parts(columns):
            block = columns[:, part]
            np.einsum("ij,ij->j", block, inverse @ block, out=scores[part])
        scores[self.is_picked.take(points)] = -np.inf
        return scores

    def updated_scores(self, points: Indices, columns: Floats, old: Floats, count: int) -> Floats:
        """x' A^-1 x, from the scores before the last `count` picks if that is less work.

        These are good for drawing up a list, but carry too much rounding error to settle a tie.
        """
        if count >= len(columns):
            return self.scores(points, columns, self.inverse)
        # By Woodbury's identity, those picks Z took V V' from A^-1, for these directions V'.
        picked = self.columns.take(self.picks[len(self.picks) - count :], axis=1)
        solved = picked.T @ self.inverse
        directions = np.linalg.solve(np.linalg.cholesky(np.eye(count) - solved @ picked), solved)
        scores = np.where(self.is_picked.take(points), -np.inf, old)
        for part in _parts(columns):
            along = directions @ columns[:, part]
            scores[part] -= np.einsum("ij,ij->j", along, along)
        return scores


def _parts(columns: Floats) -> list[slice]:
    """Runs of points so short that what is computed from one stays in the processor's cache."""
    step = max(256, _CELLS_IN_CACHE // (1 + len(columns)))
    return [slice(start, start + step) for start in range(0, columns.shape[1], step)]

"""x' A^-1 x of each pick and of its best rival, for whole ranges of steps at once.

All picks are known in advance. So a range of steps first drops the points that are provably the
best at none of them, and is then halved. In a short range, every point left is scored at every
step. Nothing is skipped without a proof, so the answer is that of scoring the whole pool each time.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from reference.base.arrays import Floats, Indices

_STEPS_AT_ONCE = 64  # or the number of features, if that is more
_POINTS_AT_ONCE = 1024  # so that a table of steps by points stays in the cache
_REFLECTIONS_AT_ONCE = 16
_PIECES = 16
_SAMPLE = 128
_SCORES_WORTH_A_BOUND = 4000  # times 100 + d^2: fewer scores are sooner computed than ruled out
# A bound loses as much precision as A grows within it. A table of scores loses only the square root
# of the factor by which a score falls within it.
_MOST_GROWTH = 1000.0
_MOST_FALL = _MOST_GROWTH**2
_SAFETY = 1e-9  # relative: a point this near a bound is kept


class Sweep:
    """Follows a stage whose picks are the first `rows`, in order: row t is free until step t."""

    def __init__(self, rows: Floats) -> None:
        if rows.shape[1] > len(rows):  # the same scores from fewer features, in a basis of the span
            rows = np.asarray(np.linalg.qr(rows.T, mode="r")).T
        self._rows = np.ascontiguousarray(rows) if rows.size else np.zeros((len(rows), 1))
        self._dimension = self._rows.shape[1]
        self._whitener: Floats = np.eye(self._dimension)  # W, so that a score is |x'W|^2

    def move_to(self, step: int) -> None:
        """Factors A afresh from the rows before `step`. Forming A would round its ridge away."""
        stacked = np.vstack([self._rows[:step], np.eye(self._dimension)])
        longest_first = np.argsort(-np.abs(stacked).max(axis=1))  # or short rows lose their digits
        self._whitener = np.asarray(np.linalg.inv(np.linalg.qr(stacked[longest_first], mode="r")))

    def scores(self, start: int) -> Floats:
        """The present scores of the rows from `start` on."""
        return _squared_lengths(self._rows[start:], self._whitener)

    def steps(self, start: int, stop: int, rivals: Indices) -> Iterator[tuple[Floats, Floats]]:
        """The picks' scores and the best scores, in runs of steps. Adds the picks as it goes.

        `rivals` is sorted, and holds the best row of each of these steps.
        """
        rivals = rivals[np.searchsorted(rivals, start) :]
        if self._is_worth_a_bound(stop - start, len(rivals)):
            rivals = self._possibly_best(start, stop, rivals)
        if self._is_worth_a_bound((stop - start) // 2, len(rivals)):
            middle = (start + stop) // 2
            yield from self.steps(start, middle, rivals)
            yield from self.steps(middle, stop, rivals)
            return
        while start < stop:
            scores, best = self._score_all(start, stop, rivals)
            yield scores, best
            start += len(scores)

    def _is_worth_a_bound(self, steps: int, points: int) -> bool:
        least = _SCORES_WORTH_A_BOUND * (100 + self._dimension**2)
        return steps >= max(_PIECES, self._dimension) and steps * points > least

    def _possibly_best(self, start: int, stop: int, rivals: Indices) -> Indices:
        """Those of `rivals` that may be the best at some step of the range.

        Cut the range into pieces. Scores only fall, so within a piece x scores at most x' A^-1 x
        with the piece's first A, and the best scores at least c, the score at its end of any point
        that is still free then. With G = A^-1 / c, the best x has x'Gx >= 1. For any M, x'Gx is at
        most x'Mx times the largest eigenvalue of M^-1 G, and the mean of the G's is a good M.
        """
        picks = self._rows[start:stop] @ self._whitener  # in these coordinates, A starts as I
        if np.square(picks).sum() > _MOST_GROWTH:
            return rivals
        ends = np.arange(1, _PIECES + 1) * len(picks) // _PIECES
        growth = [np.eye(self._dimension), *(z.T @ z for z in np.split(picks, ends[:-1]))]
        inverses = np.linalg.inv(np.cumsum(growth, axis=0))
        # A piece's last pick is free throughout it. If the picks are poor, others give a higher c.
        sample = np.append(start + ends - 1, rivals[:: 1 + len(rivals) // _SAMPLE])
        whitened = self._rows[sample] @ self._whitener
        at_ends = np.einsum("pij,ij->pi", whitened @ inverses[1:], whitened)
        least_best = (at_ends * (sample >= start + ends[:, None] - 1)).max(axis=1)
        if not least_best.min() > least_best.max() / _MOST_GROWTH:
            return rivals
        forms = inverses[:-1] * (least_best.max() / least_best)[:, None, None]
        root = np.linalg.cholesky(forms.mean(axis=0))
        inverse_root = np.linalg.inv(root)
        stretch = np.linalg.eigvalsh(inverse_root @ forms @ inverse_root.T).max()
        transform, needed = self._whitener @ root, least_best.max() * (1 - _SAFETY) / stretch
        kept = [
            some[_squared_lengths(self._rows.take(some, axis=0), transform) >= needed]
            for some in _in_parts(rivals, 4 * _POINTS_AT_ONCE)
        ]
        return np.concatenate(kept)

    def _score_all(self, start: int, stop: int, rivals: Indices) -> tuple[Floats, Floats]:
        """The pick's score and the best, at as many steps from `start` as one table can hold.

        It then moves on past those steps. The table is cut short where a score has fallen so far
        that it would lose too many digits, and A is factored afresh there.
        """
        count = min(stop - start, max(_STEPS_AT_ONCE, self._dimension))
        picks = self._rows[start : start + count] @ self._whitener
        transform = _rotated(self._whitener, picks)

        def table_of(points: Indices) -> Floats:
            """The scores of these points, with a row for each step."""
            squares = transform @ self._rows.take(points, axis=0).T
            np.square(squares, out=squares)
            table = squares[count - 1 :: -1]  # from the last step back to the first
            table[0] += squares[count:].sum(axis=0)
            if len(points) <= _POINTS_AT_ONCE // 4:
                return np.add.accumulate(table)[::-1]
            for later, row in pairwise(table):  # quicker, on long rows
                np.add(later, row, out=row)
            return table[::-1]

        own = np.triu(table_of(np.arange(start, start + count)))
        scores, best = own.diagonal(), own.max(axis=1)
        for some in _in_parts(rivals[np.searchsorted(rivals, start + count) :], _POINTS_AT_ONCE):
            np.maximum(best, table_of(some).max(axis=1), out=best)
        # No score falls by a larger factor than 1 plus the sum of the picks' first scores.
        if own[0].sum() <= _MOST_FALL:
            self._whitener = transform[count:].T
            return scores, best
        fallen = (scores < own[0] / _MOST_FALL) | (best < best[0] / _MOST_FALL)
        count = int(fallen.argmax()) if fallen.any() else count
        self.move_to(start + count)
        return scores[:count], best[:count]


def _rotated(whitener: Floats, picks: Floats) -> Floats:
    """The matrix that takes x to Q'[0; W'x], where QR = [I; Z'] and Z holds the whitened picks.

    The score of x after j picks is the squared distance of [0; W'x] from the first j columns of
    [I; Z']. So it is the sum of the squares of all but the first j entries, and nothing cancels.
    """
    from scipy.linalg.lapack import dtpmqrt, dtpqrt

    at_once = min(len(picks), _REFLECTIONS_AT_ONCE)
    _, reflections, factors, _ = dtpqrt(0, at_once, np.eye(len(picks)), picks.T)
    top, bottom, _ = dtpmqrt(0, reflections, factors, np.zeros_like(picks), whitener.T, trans="T")
    return np.vstack([top, bottom])


def _squared_lengths(rows: Floats, transform: Floats) -> Floats:
    columns = transform.T @ rows.T  # numpy sums long rows sooner than short ones
    return np.asarray(np.einsum("ij,ij->j", columns, columns))


def _in_parts(points: Indices, size: int) -> Iterator[Indices]:
    return (points[start : start + size] for start in range(0, len(points), size))

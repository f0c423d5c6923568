"""A stage's picks so far with their matrix A, and the scores x' A^-1 x computed from it."""

import numpy as np

from reference.support.arrays import Floats, Indices
from reference.support.progress import report_progress

_CELLS_IN_CACHE = 2**16
_RECENT = 20


class Design:
    """A = I + the sum of z z' over the picks. Points are columns of `columns`."""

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

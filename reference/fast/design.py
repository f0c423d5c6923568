"""A stage's picks so far with their matrix A, and the scores x' A^-1 x computed from it."""

import numpy as np

from reference.support.arrays import Floats, Indices
from reference.support.progress import report_progress

_CELLS_IN_CACHE = 2**16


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

    def scores(self, points: Indices, columns: Floats) -> Floats:
        """x' A^-1 x for these points, whose columns are given; -inf for those already picked."""
        scores = np.empty(len(points))
        step = max(256, _CELLS_IN_CACHE // (1 + len(columns)))
        for start in range(0, len(points), step):
            block = columns[:, start : start + step]
            np.einsum("ij,ij->j", block, self.inverse @ block, out=scores[start : start + step])
        scores[self.is_picked.take(points)] = -np.inf
        return scores

"""A stage's picks, many copies of one atom at a time.

i more copies take an atom's score D^2 from s to s / (1 + i s), and no score ever rises. So a round
can take at once all the copies that stay above eps_l^2 and within 1 - eta of the best score.
"""

import math

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.base.progress import report_progress
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.selection import TIE, best_pick


def select_rounds(
    function_class: FiniteClass | RidgeClass, counts: Indices, threshold: float, eta: float
) -> Indices:
    """A row for each round: an atom, and how many of its copies are picked."""
    atoms = np.flatnonzero(counts)
    left, floor = counts[atoms].tolist(), threshold * threshold
    diversity: _LinearScores | _FiniteScores
    if isinstance(function_class, FiniteClass):
        diversity = _FiniteScores(function_class.values[:, atoms])
    else:
        diversity = _LinearScores(function_class.features[atoms])
    rounds = []
    while (scores := diversity.scores()).max() > floor:
        atom = best_pick(scores, floor)
        score = float(scores[atom])
        near_best = 1 + eta / (1 - eta) / score
        above_floor = (score - floor) / score / floor if floor else math.inf
        last = math.ceil(min(left[atom], above_floor))
        copies = math.floor(min(last, near_best))
        diversity.add(atom, copies)
        left[atom] -= copies
        if copies == last:  # by the rule, since one more copy may not move a float score
            diversity.close(atom)
        rounds.append((atoms[atom], copies))
        report_progress("rounds of picks in this stage", len(rounds))
    return np.array(rounds, dtype=np.int64).reshape(-1, 2)


class _LinearScores:
    """x' A^-1 x, from R with A = R'R. A itself would lose the digits that a long stage needs."""

    def __init__(self, points: Floats) -> None:
        self.columns = points.T.copy()
        self.root = np.eye(points.shape[1])

    def scores(self) -> Floats:
        whitened = np.linalg.inv(self.root).T @ self.columns
        return np.asarray(np.einsum("ij,ij->j", whitened, whitened))

    def add(self, atom: int, copies: int) -> None:
        rows = np.vstack([self.root, math.sqrt(copies) * self.columns[:, atom]])
        self.root = np.asarray(np.linalg.qr(rows, mode="r"))

    def close(self, atom: int) -> None:
        self.columns[:, atom] = 0


class _FiniteScores:
    """For each pair f, g: its squared gaps, 1 + their sum over the picks, and the widest open."""

    def __init__(self, values: Floats) -> None:
        first, second = np.triu_indices(len(values), k=len(values) > 1)
        self.gaps = (values[first] - values[second]) ** 2
        self.sums = np.ones(len(self.gaps))
        self.widest = self.gaps.max(axis=1)

    def scores(self) -> Floats:
        """Exact for the atoms that tie for the best, which is all that a pick needs."""
        best = self.widest / self.sums
        pairs = np.flatnonzero(best >= best.max() * (1 - TIE))
        return np.asarray((self.gaps[pairs] / self.sums[pairs, None]).max(axis=0))

    def add(self, atom: int, copies: int) -> None:
        self.sums += copies * self.gaps[:, atom]

    def close(self, atom: int) -> None:
        stale = np.flatnonzero(self.gaps[:, atom] == self.widest)
        self.gaps[:, atom] = 0
        self.widest[stale] = self.gaps[stale].max(axis=1)

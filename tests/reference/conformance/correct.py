"""Correct programs that differ from the reference in every way that the definition allows."""

import heapq
from operator import mul

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular

from tests.reference.conformance.plain import Plain


class HighestIndex(Plain):
    """The last of tied points and of tied functions; the confident set backwards."""

    def among(self, tied):
        return int(tied[-1])

    def unqueried(self, queried):
        return super().unqueried(queried)[::-1]


class RandomTies(Plain):
    """Ties and the confident set's order are drawn from the case's seed."""

    def among(self, tied):
        return int(self.random.choice(tied))

    def unqueried(self, queried):
        return self.random.permutation(super().unqueried(queried))


class ShermanMorrison(Plain):
    """Updates the inverse and all scores by rank one, and fits with that inverse."""

    def start(self):
        self.inverse = np.eye(self.columns, dtype=self.dtype)
        self.kept = (self.points**2).sum(axis=1)

    def add(self, point):
        direction = self.inverse @ self.points[point]
        scale = 1 + self.points[point] @ direction
        self.inverse -= np.outer(direction, direction) / scale
        self.kept -= (self.points @ direction) ** 2 / scale

    def scores(self, left):
        return self.kept[left]

    def stage_model(self, queried, labels):
        return self.inverse @ (labels.astype(self.dtype) @ self.points[queried])


class NormalisedUpdates(ShermanMorrison):
    """The same through a square root, which rounds differently."""

    def add(self, point):
        direction = self.inverse @ self.points[point]
        direction /= np.sqrt(1 + self.points[point] @ direction)
        self.inverse -= np.outer(direction, direction)
        self.kept -= (self.points @ direction) ** 2


class Cholesky(Plain):
    """Updates a Cholesky factor by rotations."""

    def start(self):
        self.factor = np.eye(self.columns, dtype=self.dtype)

    def add(self, point):
        row = self.points[point].copy()
        for k in range(self.columns):
            column = self.factor[:, k].copy()
            cosine, sine = np.array([column[k], row[k]]) / np.hypot(column[k], row[k])
            self.factor[:, k], row = cosine * column + sine * row, cosine * row - sine * column

    def scores(self, left):
        return (solve_triangular(self.factor, self.points[left].T, lower=True) ** 2).sum(axis=0)

    def stage_model(self, queried, labels):
        return cho_solve((self.factor, True), labels.astype(self.dtype) @ self.points[queried])


def pivoted_cholesky(pool, threshold):
    """LAPACK's pivoted Cholesky as a selector. It always takes a first pivot."""
    if (pool**2).sum(axis=1).max(initial=0) <= threshold**2:
        return []
    gram = pool @ pool.T + np.eye(len(pool))
    _, pivots, rank, _ = lapack.dpstrf(gram, tol=1 + threshold**2, lower=1)
    return pivots[:rank] - 1


def downdated_diagonal(pool, threshold):
    """The same factorisation as it is usually written by hand, in the precision of the pool.

    It lowers the diagonal of XX' + I after each pick, so rounding next to 1 loses a small update.
    """
    inverse, diagonal, picks = np.eye(pool.shape[1], dtype=pool.dtype), 1 + (pool**2).sum(1), []
    while diagonal.max(initial=0) > 1 + threshold**2:
        picks.append(best := int(diagonal.argmax()))
        direction = inverse @ pool[best] / np.sqrt(diagonal[best])
        inverse -= np.outer(direction, direction)
        diagonal -= (pool @ direction) ** 2
        diagonal[best] = 0
    return picks


class Lapack(Plain):
    def select(self, floor):
        return self.pool[pivoted_cholesky(self.points[self.pool], np.sqrt(floor))]


def lazy_heap(pool, threshold):
    """A selector in plain Python. Scores only fall, so it rescores just the top of a heap."""
    rows = pool.tolist()
    columns = range(pool.shape[1])
    inverse = [[float(i == j) for j in columns] for i in columns]
    heap = [(-sum(map(mul, row, row)), point) for point, row in enumerate(rows)]
    heapq.heapify(heap)
    picks = []
    while heap and -heap[0][0] > threshold**2:
        point = heapq.heappop(heap)[1]
        direction = [sum(map(mul, line, rows[point])) for line in inverse]
        score = sum(map(mul, direction, rows[point]))
        if score <= threshold**2 or (heap and score < -heap[0][0]):
            heapq.heappush(heap, (-score, point))
            continue
        picks.append(point)
        for line, entry in zip(inverse, direction, strict=True):
            share = entry / (1 + score)
            line[:] = [old - share * other for old, other in zip(line, direction, strict=True)]
    return picks


class LazyHeap(Plain):
    def select(self, floor):
        return self.pool[lazy_heap(self.points[self.pool], np.sqrt(floor))]


class Rescaled(Plain):
    """The final weights at another length."""

    def final_model(self, confident, pseudo_labels):
        weights = super().final_model(confident, pseudo_labels)
        return weights / max(1, np.linalg.norm(weights)) * (37 if len(confident) else 1)


class PredictionsOnly(Plain):
    """Predictions without the model behind them."""

    def named(self, model):
        return {}

    def among(self, tied):
        return int(tied[len(tied) // 2])


class OneLabelAtATime(Plain):
    def ask(self, queried):
        return np.array([self.oracle(point) for point in queried.tolist()], dtype=int)


class SmallestFirst(Plain):
    """Correct at the admissible level only."""

    def choose(self, left, scores, floor):
        return left[np.where(scores > floor, scores, np.inf).argmin()]


def in_float32(program):
    return type(f"{program.__name__}32", (program,), {"dtype": np.float32})


FOR_BOTH = [Plain, HighestIndex, RandomTies, PredictionsOnly, OneLabelAtATime]
FOR_LINEAR = [ShermanMorrison, NormalisedUpdates, Cholesky, Lapack, LazyHeap, Rescaled]

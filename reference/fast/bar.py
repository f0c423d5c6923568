"""What a point of a short list must beat to be the best of the whole pool."""

from typing import Self

import numpy as np

from reference.support.arrays import Floats

MARGIN = 1e-7  # a lead smaller than this share could be a tie, or rounding error


class Bar:
    """A bound on the floor, and on the score of every point left off a short list.

    A list leaves off points with x' B^-1 x <= cut, for some B <= A. Their x' A^-1 x is at most
    cut times the largest eigenvalue of A^-1 B. Greedy spreads its picks over all directions, so
    this bound falls nearly as fast as the best score, and a list lasts for hundreds of picks.
    """

    def __init__(self, floor: float) -> None:
        self.floor = floor
        self._cuts: list[_Cut] = []  # one for each of the nested lists

    def with_cut(self, cut: float, matrix: Floats) -> Self:
        """The bar of a shorter list, with this `cut` and B = `matrix`."""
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

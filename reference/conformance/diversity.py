"""D(x, Q)^2 as the judge computes it, for a set Q that grows one pick at a time."""

from typing import Protocol

import numpy as np

from reference.active.finite import FiniteClass
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.support.arrays import Floats, Indices

_CELLS_AT_ONCE = 2**16


class Diversity(Protocol):
    def add(self, point: int) -> None:
        """Put a point into Q."""

    def at(self, points: Indices | None) -> Floats:
        """D(x, Q)^2 of these points, or with None of the whole pool."""


def empty_diversity(function_class: FunctionClass) -> Diversity:
    """The diversity at the start of a stage, when Q is empty."""
    if isinstance(function_class, FiniteClass):
        return _OfPairs(function_class.values)
    if isinstance(function_class, RidgeClass):
        return _OfFeatures(function_class.features)
    return _OfOwnClass(function_class)


class _OfFeatures:
    """x' A^-1 x = |L^-1 x|^2, where L L' = A = I + the sum over Q of z z'."""

    def __init__(self, features: Floats) -> None:
        self._columns = np.ascontiguousarray(features.T)
        self._matrix = np.eye(features.shape[1])
        self._whitener: Floats = np.eye(features.shape[1])

    def add(self, point: int) -> None:
        column = self._columns[:, point]
        self._matrix += column[:, None] * column
        self._whitener = np.asarray(np.linalg.inv(np.linalg.cholesky(self._matrix)))

    def at(self, points: Indices | None) -> Floats:
        whitened = self._whitener @ _chosen(self._columns, points)
        return np.asarray(np.einsum("ij,ij->j", whitened, whitened))


class _OfPairs:
    """The largest (f - g)(x)^2 / (1 + the sum over Q of (f - g)^2), over all pairs of rows."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self._first, self._second = np.triu_indices(len(values), 1)
        self._denominators = np.ones((len(self._first), 1))

    def _squared_gaps(self, values: Floats) -> Floats:
        gaps = values.take(self._first, axis=0)
        gaps -= values.take(self._second, axis=0)
        return np.square(gaps, out=gaps)

    def add(self, point: int) -> None:
        self._denominators += self._squared_gaps(self._values[:, [point]])

    def at(self, points: Indices | None) -> Floats:
        values = _chosen(self._values, points)
        scores = np.empty(values.shape[1])
        count = 1 + _CELLS_AT_ONCE // (1 + len(self._first))
        for start in range(0, len(scores), count):
            ratios = self._squared_gaps(values[:, start : start + count])
            ratios /= self._denominators
            scores[start : start + count] = ratios.max(axis=0, initial=0)
        return scores


class _OfOwnClass:
    """A user's class is its own definition."""

    def __init__(self, function_class: FunctionClass) -> None:
        self._function_class = function_class
        self._queried = np.arange(0)
        self._scores = np.array(function_class.squared_diversity(self._queried), dtype=float)

    def add(self, point: int) -> None:
        self._queried = np.append(self._queried, point)
        self._scores = np.array(self._function_class.squared_diversity(self._queried), dtype=float)

    def at(self, points: Indices | None) -> Floats:
        return _chosen(self._scores, points)


def _chosen(table: Floats, points: Indices | None) -> Floats:
    return table if points is None else table.take(points, axis=-1)

"""Features whose inner products are a kernel's values, without a T x T matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from reference.support.arrays import Floats
from reference.support.inputs import MAX_CELLS, as_number, as_numbers, dense, precision
from reference.support.limits import TooLargeError
from reference.support.progress import reported

Kernel = Callable[[Floats, Floats], Floats]

MAX_RANK = 2_000
_ROUNDING = 1e-13
_PAST_ROUNDING = 1e-6
_BLOCK = 128


@dataclass(frozen=True)
class GaussianKernel:
    """k(x, z) = exp(-|x - z|^2 / (2 bandwidth^2)). Unlike a lambda, it can be pickled."""

    bandwidth: float

    def __post_init__(self) -> None:
        as_number(self.bandwidth, "bandwidth", "(0, inf)")

    def __call__(self, left: Floats, right: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        return np.asarray(np.exp(-((cdist(left, right) / self.bandwidth) ** 2) / 2))


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """Extends the pool's features to any point, through its kernel values at the pivots."""

    kernel: Kernel
    pivots: Floats
    pivot_features: Floats

    def margins(self, weights: Floats, points: Floats) -> Floats:
        if points.shape[1] != self.pivots.shape[1]:
            raise ValueError(f"points must have {self.pivots.shape[1]} columns, as the pool has")
        if not len(weights):
            return np.zeros(len(points))
        coefficients = np.linalg.solve(self.pivot_features.T, weights)
        return _gram(self.kernel, points, self.pivots)[0] @ coefficients


def kernel_features(pool: Floats, kernel: Kernel) -> tuple[Floats, FeatureMap]:
    """A pivoted Cholesky factor of the Gram matrix, taken until only rounding error is left."""
    residual, epsilon = _diagonal(kernel, pool)
    largest = residual.max()
    most = min(len(pool), MAX_RANK, MAX_CELLS // len(pool))
    columns = np.zeros((most, len(pool)))
    pivots: list[int] = []
    for rank in reported(count(), "features of the kernel"):
        pivot = int(residual.argmax())
        # No residual is truly negative, so the lowest shows how far the kernel's rounding reaches.
        if residual[pivot] <= max(_ROUNDING * largest, -2 * residual.min()):
            break
        if rank == most:
            raise TooLargeError(
                f"the kernel's rank on these {len(pool):,} points is above the limit of {most:,}; "
                "use a smoother kernel (a larger bandwidth) or a smaller pool"
            )
        values, _ = _gram(kernel, pool, pool[[pivot]])
        column = values[:, 0] - columns[:rank, pivot] @ columns[:rank]
        columns[rank] = column / np.sqrt(residual[pivot])
        residual -= columns[rank] ** 2
        residual[pivot] = 0
        pivots.append(pivot)
        if residual.min() < -max(_PAST_ROUNDING, math.sqrt(epsilon)) * largest:
            raise ValueError(
                f"kernel is not positive semidefinite at pool row {residual.argmin()}; "
                "if it should be, compute it in float64"
            )
    features = columns[: len(pivots)].copy().T
    return features, FeatureMap(kernel, pool[pivots], features[pivots])


def _diagonal(kernel: Kernel, pool: Floats) -> tuple[Floats, float]:
    """k(x, x) for every row, and the kernel's precision. The blocks on the way are checked too."""
    diagonal, epsilon = np.empty(len(pool)), 1.0
    for start in reported(range(0, len(pool), _BLOCK), "blocks of the kernel checked"):
        rows = pool[start : start + _BLOCK]
        block, given = _gram(kernel, rows, rows)
        epsilon = min(epsilon, precision(block, given))
        slack = max(_PAST_ROUNDING, 8 * epsilon)
        diagonal[start : start + _BLOCK] = block.diagonal()
        if np.abs(block - block.T).max() > slack:
            raise ValueError("kernel is not symmetric")
        if np.linalg.eigvalsh(block)[0] < -slack * len(block) * np.abs(block).max():
            raise ValueError("kernel is not positive semidefinite on the pool")
    if diagonal[row := diagonal.argmax()] > 1 + slack:
        raise ValueError(
            f"kernel gives k(x, x) = {diagonal[row]:.9g} at pool row {row}, and it must be at "
            "most 1; divide the kernel by that value"
        )
    return diagonal, epsilon


def _gram(kernel: Kernel, left: Floats, right: Floats) -> tuple[Floats, np.dtype[Any]]:
    """The kernel's values, and the type they came in. It gets copies, which it may write to."""
    values = dense(kernel(left.copy(), right.copy()), "the kernel's result")
    if values.shape != (len(left), len(right)):
        raise ValueError(
            "kernel(left, right) takes two arrays of rows and must return their Gram matrix, "
            f"of shape {(len(left), len(right))} here, not {values.shape}"
        )
    return as_numbers(values, "the kernel's result", axes=2), values.dtype

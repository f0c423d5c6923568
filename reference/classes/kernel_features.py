"""Features whose inner products are a kernel's values, without a T x T matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from reference.base.arrays import Floats, ignoring_underflow
from reference.base.inputs import MAX_CELLS, as_number, as_numbers, dense, precision
from reference.base.limits import TooLargeError
from reference.base.pickles import Stored
from reference.base.progress import reported

Kernel = Callable[[Floats, Floats], Floats]

MAX_RANK = 2_000
_ROUNDING = 1e-13
_PAST_ROUNDING = 1e-6
_BLOCK = 128
_NUDGES = 32
# More noise can move a squared diversity by a percent. It matters less between equal points.
_MOST_NOISE, _MOST_NOISE_AT_ZERO = 2e-4, 1e-3
_MOST_CHANGE = 0.08  # in k(x, x), from one call to the next
_REMEDY = "centre the points, compute it in float64, or find distances by subtracting the points"
_IF_IT_SHOULD_BE = f"if it should be, {_REMEDY}"


@dataclass(frozen=True)
class GaussianKernel(Stored):
    """k(x, z) = exp(-|x - z|^2 / (2 bandwidth^2)). Unlike a lambda, it can be pickled."""

    bandwidth: float

    def __post_init__(self) -> None:
        as_number(self.bandwidth, "bandwidth", "(0, inf)")

    @ignoring_underflow
    def __call__(self, left: Floats, right: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        return np.asarray(np.exp(-((cdist(left, right) / self.bandwidth) ** 2) / 2))


@dataclass(frozen=True, eq=False)
class FeatureMap(Stored):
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


@ignoring_underflow
def kernel_features(pool: Floats, kernel: Kernel) -> tuple[Floats, FeatureMap]:
    """A pivoted Cholesky factor of the Gram matrix, taken until only rounding error is left."""
    residual, epsilon, excused = _diagonal(kernel, pool)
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
        if abs(residual[pivot]) > _MOST_CHANGE * largest:
            raise ValueError(
                f"kernel gives different values of k(x, x) at pool row {pivot} from one call to "
                f"the next; {_REMEDY}"
            )
        residual[pivot] = 0
        pivots.append(pivot)
        row, slack = residual.argmin(), max(_PAST_ROUNDING, math.sqrt(epsilon)) * largest
        if -residual[row] > max(slack, excused):
            raise ValueError(
                f"kernel is not positive semidefinite at pool row {row}; {_IF_IT_SHOULD_BE}"
            )
    features = columns[: len(pivots)].copy().T
    return features, FeatureMap(kernel, pool[pivots], features[pivots])


def _diagonal(kernel: Kernel, pool: Floats) -> tuple[Floats, float, float]:
    """k(x, x) for every row, the kernel's precision, and the fault that its noise can explain.

    The blocks on the way are checked too.
    """
    diagonal, epsilon = np.empty(len(pool)), 1.0
    excused = _excused_fault(kernel, pool)
    for start in reported(range(0, len(pool), _BLOCK), "blocks of the kernel checked"):
        rows = pool[start : start + _BLOCK]
        block, given = _gram(kernel, rows, rows)
        epsilon = min(epsilon, precision(block, given))
        slack = max(_PAST_ROUNDING, 8 * epsilon)
        diagonal[start : start + _BLOCK] = block.diagonal()
        if np.abs(block - block.T).max() > max(slack, excused):
            raise ValueError(f"kernel is not symmetric; {_IF_IT_SHOULD_BE}")
        if -np.linalg.eigvalsh(block)[0] / len(block) > max(slack * np.abs(block).max(), excused):
            raise ValueError(f"kernel is not positive semidefinite on the pool; {_IF_IT_SHOULD_BE}")
    if diagonal[row := diagonal.argmax()] - 1 > max(slack, excused):
        raise ValueError(
            f"kernel gives k(x, x) = {diagonal[row]:.9g} at pool row {row}, and it must be at "
            "most 1; divide the kernel by that value"
        )
    return diagonal, epsilon, excused


def _excused_fault(kernel: Kernel, pool: Floats) -> float:
    """The fault that the kernel's own rounding can explain. A kernel with too much is refused.

    A distance from |x|^2 + |z|^2 - 2 x'z keeps half its digits at best, and fewer far from 0. That
    shows as a negative eigenvalue on copies of the longest row that differ a little.
    """
    longest = pool[np.abs(pool).max(axis=1).argmax()]
    nudges = np.random.default_rng(0).random((_NUDGES, len(longest))).argsort(axis=0)
    unequal = ~np.eye(_NUDGES, dtype=bool)  # a kernel may truly jump where two points are equal
    excused = 0.0
    for shares, most in [
        (_ROUNDING * nudges, _MOST_NOISE_AT_ZERO),
        (2 * float(np.finfo(np.float32).eps) * nudges, _MOST_NOISE_AT_ZERO),
        (np.linspace(0, 0.01, _NUDGES)[:, None], _MOST_NOISE),
    ]:
        copies = longest * (1 - shares)
        try:
            with np.errstate(all="ignore"):
                block, given = _gram(kernel, copies, copies)
        except Exception:  # the kernel knows only the pool's own rows
            break
        noise = -float(np.linalg.eigvalsh(block + block.T)[0]) / 16
        if noise > max(most, 2 * precision(block, given)):
            raise ValueError(
                f"kernel is not positive semidefinite on points that lie close; {_IF_IT_SHOULD_BE}"
            )
        if most == _MOST_NOISE_AT_ZERO:
            excused = max(excused, 8 * min(4 * noise, float(np.ptp(block[unequal]))))
    return excused


def _gram(kernel: Kernel, left: Floats, right: Floats) -> tuple[Floats, np.dtype[Any]]:
    """The kernel's values, and the type they came in. It gets copies, which it may write to."""
    values = dense(kernel(left.copy(), right.copy()), "the kernel's result")
    if values.shape != (len(left), len(right)):
        raise ValueError(
            "kernel(left, right) takes two arrays of rows and must return their Gram matrix, "
            f"of shape {(len(left), len(right))} here, not {values.shape}"
        )
    return as_numbers(values, "the kernel's result", axes=2), values.dtype

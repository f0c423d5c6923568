"""A pool's rank and span, found so that the units of its columns do not matter."""

import warnings
from typing import Any

import numpy as np

from reference.base.arrays import Floats
from reference.base.inputs import dense

# Singular values, as shares of the largest, once all the columns have one size.
_ROUNDING, _COUNTED, _CLEAR = 2e-15, 1e-13, 1e-10


def least_rank(points: Any, most: int) -> int:
    """A quick lower bound on the rank of an array or a sparse matrix, counted up to `most`.

    It is the rank of a few random mixtures of the rows and of the columns.
    """
    largest = abs(points).max(axis=0)
    units = _sizes(dense(largest, "pool").reshape(1, -1).astype(float), axis=0)
    rng = np.random.default_rng(0)
    left, right = (rng.standard_normal((length, 2 * most)) for length in points.shape)
    with np.errstate(all="ignore"):
        mixed = left.T @ (points @ (right / units.T))
    if not np.isfinite(mixed).all():
        return 0
    singular = np.linalg.svd(mixed, compute_uv=False)
    return min(most, int(np.sum(singular > _CLEAR * singular[0])))


def in_span(points: Floats, precisions: Floats) -> Floats:
    """The points in an orthonormal basis of their span. Warns if rounding may decide the rank.

    precisions: the machine epsilon to which each column was rounded.
    """
    from scipy.linalg import qr, solve_triangular

    units = _sizes(points, axis=0)
    scaled = points / units
    triangle, order = qr(scaled, mode="r", pivoting=True)
    rank = _rank(scaled, clear=np.maximum(_CLEAR, 8 * precisions))
    if rank in {0, points.shape[1]}:
        return points[:, :rank]
    # Every column is a mixture of the first `rank`. A large unit would magnify their noise.
    shares = solve_triangular(triangle[:rank, :rank], triangle[:rank])
    shares[np.abs(shares) < _COUNTED] = 0
    mixtures = (shares * units[0, order]).T
    # Taken from the largest down, no direction is lost in the rounding of a larger one.
    largest_first = np.argsort(-np.abs(mixtures).max(axis=1))
    lengths, axes = qr(mixtures[largest_first], mode="r", pivoting=True)
    return np.asarray(scaled[:, order[axes]] @ lengths[:rank].T)


def _rank(scaled: Floats, clear: Floats) -> int:
    singular = np.linalg.svd(scaled, compute_uv=False)
    rank = int(np.sum(singular > _COUNTED * singular[0]))
    least = int(np.sum(np.linalg.svd(scaled / clear, compute_uv=False) > singular[0]))
    # A direction can also hide in rows that are far shorter than the others.
    by_rows = np.linalg.svd(scaled / _sizes(scaled, axis=1), compute_uv=False)
    most = max(rank, int(np.sum(by_rows > _ROUNDING * by_rows[0])))
    if least < most:
        warnings.warn(
            f"the pool's rank is in doubt and is taken to be {rank}, because some columns are "
            "mixtures of the others almost to rounding error; centre them, or drop the redundant "
            "ones",
            stacklevel=5,
        )
    return rank


def _sizes(points: Floats, axis: int) -> Floats:
    """Powers of two, since dividing by one rounds nothing."""
    return np.asarray(np.ldexp(0.5, np.frexp(np.abs(points).max(axis=axis, keepdims=True))[1]))

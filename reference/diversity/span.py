"""A pool's rank and span, found so that the units of its columns do not matter."""

from typing import Any

import numpy as np

from reference.base.arrays import Floats
from reference.base.inputs import as_numbers, column_precisions, dense, table_shape
from reference.base.limits import refuse_above

MAX_POINTS = 20_000
MAX_RANK = 40

# Singular values, as shares of the largest, once all the columns have one size.
_ROUNDING, _COUNTED, _CLEAR = 2e-15, 1e-13, 1e-10


def in_span(pool: Any) -> Floats:
    """A design's pool, checked, in an orthonormal basis of its span."""
    instead = "find the design of a sample, or of fewer features"
    size, features = table_shape(pool, "pool")
    refuse_above(size, MAX_POINTS, of="points in a design", instead=instead)
    if hasattr(pool, "tocoo") and features > 1:
        pool = _without_empty_columns(pool.tocoo())
    if min(size, features) > 2 * MAX_RANK:  # the exact rank would be slow to find
        matrix = pool if hasattr(pool, "tocoo") else as_numbers(pool, "pool", axes=2)
        rank = _least_rank(matrix, MAX_RANK + 1)
        refuse_above(rank, MAX_RANK, of="dimensions or more", instead=instead)
    given = dense(pool, "pool")
    points = as_numbers(given, "pool", axes=2)
    points = _projected(points, column_precisions(points, given.dtype))
    refuse_above(points.shape[1], MAX_RANK, of="dimensions", instead=instead)
    return points


def _without_empty_columns(matrix: Any) -> Any:
    """They change no design, and a sparse matrix may have millions."""
    from scipy.sparse import csr_array

    used, columns = np.unique(matrix.col, return_inverse=True)
    shape = matrix.shape[0], max(1, len(used))
    return csr_array((matrix.data, (matrix.row, columns)), shape=shape)


def _least_rank(points: Any, most: int) -> int:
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


def _projected(points: Floats, precisions: Floats) -> Floats:
    """The points in an orthonormal basis of their span. A rank in doubt is refused.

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
    rows = scaled / _sizes(scaled, axis=1)
    # Turned to their own axes first, many rows do not add up their rounding to a false direction.
    axes = np.linalg.svd(rows, full_matrices=False).Vh
    by_rows = np.linalg.svd(rows @ axes.T, compute_uv=False)
    most = max(rank, int(np.sum(by_rows > _ROUNDING * by_rows[0])))
    if least < most:
        raise ValueError(
            f"the pool's rank is in doubt, between {least} and {most}, because some columns are "
            "mixtures of the others almost to rounding error; drop the redundant columns, or "
            "centre the features in float64 before you take their powers or products"
        )
    return rank


def _sizes(points: Floats, axis: int) -> Floats:
    """Powers of two, since dividing by one rounds nothing."""
    return np.asarray(np.ldexp(0.5, np.frexp(np.abs(points).max(axis=axis, keepdims=True))[1]))

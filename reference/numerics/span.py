"""A pool's rank and span, found so that the units of its columns do not matter."""

import warnings

import numpy as np

from reference.support.arrays import Floats

# Singular values, as shares of the largest, once all the columns have one size.
_ROUNDING, _COUNTED, _CLEAR = 2e-15, 1e-13, 1e-10


def in_span(points: Floats, *, single_precision: bool = False) -> Floats:
    """The points in an orthonormal basis of their span. Warns if rounding may decide the rank."""
    from scipy.linalg import qr, solve_triangular

    units = _sizes(points, axis=0)
    scaled = points / units
    triangle, order = qr(scaled, mode="r", pivoting=True)
    rank = _rank(scaled, clear=1e-6 if single_precision else _CLEAR)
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


def _rank(scaled: Floats, clear: float) -> int:
    singular = np.linalg.svd(scaled, compute_uv=False)
    rank, least = (int(np.sum(singular > share * singular[0])) for share in (_COUNTED, clear))
    # A direction can also hide in rows that are far shorter than the others.
    by_rows = np.linalg.svd(scaled / _sizes(scaled, axis=1), compute_uv=False)
    most = max(rank, int(np.sum(by_rows > _ROUNDING * by_rows[0])))
    if least < most:
        warnings.warn(
            f"the pool's rank is in doubt and is taken to be {rank}, because some columns are "
            "mixtures of the others almost to rounding error; centre them, or drop the redundant",
            stacklevel=5,
        )
    return rank


def _sizes(points: Floats, axis: int) -> Floats:
    """Powers of two, since dividing by one rounds nothing."""
    return np.asarray(np.ldexp(0.5, np.frexp(np.abs(points).max(axis=axis, keepdims=True))[1]))

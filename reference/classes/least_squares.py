"""Least squares inside the unit ball, and inside half-spaces."""

import numpy as np

from reference.base.arrays import Floats, Signs

_ROWS_PER_ROUND = 200
_CLEAR_OF_ZERO = 1e-12  # a margin that rounding cannot turn into the other sign


def least_squares_in_ball(points: Floats, targets: Signs | Floats) -> Floats:
    """The shortest w with |w| <= 1 that minimises |points @ w - targets|.

    That is the plain solution if it fits in the ball, and otherwise the ridge solution of length 1.
    """
    from scipy.optimize import brentq

    left, singular, right = np.linalg.svd(points, full_matrices=False)
    spans = singular > singular.max(initial=0) * max(points.shape) * np.finfo(float).eps
    singular, right, projected = singular[spans], right[spans], left[:, spans].T @ targets

    def solution(ridge: float) -> Floats:
        return np.asarray(right.T @ (projected / (singular + ridge / singular)))

    if np.linalg.norm(solution(0)) <= 1:
        return solution(0)
    enough = 2 * np.linalg.norm(singular * projected)
    ridge = brentq(lambda r: np.linalg.norm(solution(r)) - 1, 0, enough, xtol=1e-300, maxiter=2000)
    return solution(ridge)


def nearest_consistent(
    centre: Floats, points: Floats, signed: Floats, least: Floats
) -> Floats | None:
    """The w nearest to `centre` with signed @ w >= least > 0, or None if there is none.

    Distance is measured by A = I + points' points = R'R, and A itself is never formed. Solves on a
    working set, and adds the worst rows outside it until none is left.
    """
    gaps = np.maximum(least, _CLEAR_OF_ZERO) - signed @ centre
    if gaps.max() <= 0:
        return centre
    inverse = np.linalg.inv(np.linalg.qr(np.vstack([points, np.eye(len(centre))]), mode="r"))
    working, shortfalls = np.zeros(len(signed), dtype=bool), gaps
    while (short := np.flatnonzero((shortfalls > 0) & ~working)).size:
        working[short[np.argsort(-shortfalls[short])[:_ROWS_PER_ROUND]]] = True
        step = inverse @ _least_distance(signed[working] @ inverse, gaps[working])
        if (signed[working] @ (centre + step)).min() <= 0:
            return None
        shortfalls = gaps - signed @ step
    return np.asarray(centre + step)


def _least_distance(rows: Floats, gaps: Floats) -> Floats:
    """The shortest u with rows @ u >= gaps, if there is one.

    Lawson and Hanson's non-negative least squares finds the rows that bind. Solving those again as
    equations keeps the digits that its own formula for u would lose.
    """
    from scipy.optimize import nnls

    lengths = np.linalg.norm(rows, axis=1)
    rows, gaps = rows / lengths[:, None], gaps / lengths
    matrix, target = np.vstack([rows.T, gaps / gaps.max()]), np.append(np.zeros(rows.shape[1]), 1)
    binding = nnls(matrix, target, maxiter=100 * len(rows))[0] > 0
    return np.asarray(np.linalg.lstsq(rows[binding], gaps[binding], rcond=None)[0])

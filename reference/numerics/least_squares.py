"""Least squares inside the unit ball."""

import numpy as np

from reference.support.arrays import Floats, Signs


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

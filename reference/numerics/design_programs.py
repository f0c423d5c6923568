"""The convex programs of optimal design, in the forms that a solver takes in seconds."""

from typing import Any

import numpy as np

from reference.numerics.convex import solve
from reference.support.arrays import Floats

MAX_POINTS = 20_000
MAX_RANK = 40


def largest_logdet(points: Floats, budget: int, ridge: int) -> Floats:
    """Weights in [0, 1] that sum to `budget` and maximise logdet(ridge I + sum weight x x')."""
    import cvxpy as cp

    if _nothing_to_choose(points, budget):
        return np.full(len(points), budget / len(points))
    weights, information, _, constraints = _weights(points, budget, ridge)
    solve(cp.Problem(cp.Maximize(cp.log_det(information)), constraints))
    return _feasible(weights.value, budget)


def least_g_value(points: Floats, budget: int) -> tuple[Floats, Floats]:
    """The weights of least G-value with ridge 1, and the duals of the points, which sum to 1."""
    import cvxpy as cp

    size, rank = points.shape
    if _nothing_to_choose(points, budget):
        variances = points @ np.linalg.inv(np.eye(rank) + points.T @ points) * points
        return np.full(size, budget / size), np.eye(1, size, variances.sum(axis=1).argmax())[0]
    weights, information, scales, constraints = _weights(points, budget, ridge=1)
    # One matrix inequality makes `inverse` dominate A^-1 for all the points at once.
    inverse, value = cp.Variable((rank, rank), symmetric=True), cp.Variable()
    identity = np.eye(rank)
    products = _outer_products(points / scales)
    products /= np.abs(products).max()
    each_point = products @ cp.vec(inverse, order="C") <= value
    dominates = cp.bmat([[information, identity], [identity, inverse]]) >> 0
    solve(cp.Problem(cp.Minimize(value), [each_point, dominates, *constraints]))
    duals = np.maximum(each_point.dual_value, 0)
    return _feasible(weights.value, budget), duals / duals.sum()


def _nothing_to_choose(points: Floats, budget: int) -> bool:
    return points.shape[1] == 0 or budget == len(points)


def _weights(points: Floats, budget: int, ridge: int) -> tuple[Any, Any, Floats, list[Any]]:
    """The weights, and A with each axis divided by `scales`, so that its diagonal is near 1."""
    import cvxpy as cp

    size, rank = points.shape
    scales = np.sqrt(ridge + budget * np.mean(points**2, axis=0))
    weights = cp.Variable(size, nonneg=True)
    weighted = cp.reshape(_outer_products(points / scales).T @ weights, (rank, rank), order="C")
    constraints = [cp.sum(weights) == budget] + ([weights <= 1] if budget > 1 else [])
    return weights, np.diag(ridge / scales**2) + weighted, scales, constraints


def _outer_products(points: Floats) -> Floats:
    return (points[:, :, None] * points[:, None, :]).reshape(len(points), -1)


def _feasible(solved: Floats, budget: int) -> Floats:
    """Solvers miss their constraints slightly; the certificates need them met."""
    weights = np.clip(solved, 0, 1)
    if (total := weights.sum()) >= budget:
        return np.asarray(weights * budget / total)
    return np.asarray(weights + (1 - weights) * (budget - total) / (len(weights) - total))

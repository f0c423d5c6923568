"""The judge's own solutions of the convex programs, by other methods than the reference's.

A trace is compared with what these solutions achieve. So a poor solution can make the judge
lenient, but cannot make it reject a better one. `signed` holds the rows y x.
"""

import numpy as np

from reference.numerics.convex import solve
from reference.support.arrays import Floats, Signs

_HALVINGS = 100
_ROWS_PER_ROUND = 200
_NO_GAIN = 1e-15
_FLAT = 1e-13  # an eigenvalue this share of the largest is rounding error


def ridge(points: Floats, labels: Signs) -> Floats:
    """The w with (I + the sum of z z') w = the sum of y z."""
    matrix = np.eye(points.shape[1]) + points.T @ points
    return np.asarray(np.linalg.solve(matrix, points.T @ labels))


def in_ball(points: Floats, labels: Signs) -> tuple[Floats, Floats]:
    """The shortest least-squares w with |w| <= 1, and as columns the directions left open."""
    curvatures, directions = np.linalg.eigh(points.T @ points)
    seen = curvatures > _FLAT * curvatures.max(initial=0)
    curvatures, pulls = curvatures[seen], labels @ points @ directions[:, seen]
    low, high = 0.0, float(np.linalg.norm(pulls))  # around the multiplier of |w| <= 1
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        too_long = np.linalg.norm(pulls / (curvatures + middle)) > 1
        low, high = (middle, high) if too_long else (low, middle)
    return directions[:, seen] @ (pulls / (curvatures + high)), directions[:, ~seen]


def shortest_direction(rows: Floats, least: Floats) -> Floats:
    """The direction of the shortest w with rows @ w >= least; if there is no such w, any.

    Lawson and Hanson's reduction of this problem to non-negative least squares. That takes
    quadratic time on many equal rows, so it gets a working set, which the worst rows join.
    """
    from scipy.optimize import nnls

    matrix, target = np.vstack([rows.T, least]), np.append(np.zeros(rows.shape[1]), 1)
    working = np.arange(0, len(rows), 1 + len(rows) // _ROWS_PER_ROUND)
    while True:
        multipliers, _ = nnls(matrix[:, working], target, maxiter=100 * len(working))
        gains = (target - matrix[:, working] @ multipliers) @ matrix
        wanted = np.flatnonzero(gains > max(gains[working].max(), _NO_GAIN))
        if not len(wanted):
            return unit(multipliers @ rows[working])
        working = np.append(working, wanted[np.argsort(-gains[wanted])[:_ROWS_PER_ROUND]])


def projection(centre: Floats, root: Floats, signed: Floats, least: Floats) -> Floats:
    """The w with signed @ w >= least and the least |root (w - centre)|. `centre` is not one.

    As a cone program: the step of length 1 that closes the largest share of every gap.
    """
    import cvxpy as cp

    rows = np.linalg.solve(root.T, signed.T).T
    lengths = np.linalg.norm(rows, axis=1)
    rows, gaps = rows / lengths[:, None], (least - signed @ centre) / lengths
    working, step = np.zeros(len(rows), dtype=bool), np.zeros(len(centre))
    while (wanted := np.flatnonzero((rows @ step < gaps) & ~working)).size:
        working[wanted[np.argsort((rows @ step - gaps)[wanted])[:_ROWS_PER_ROUND]]] = True
        direction, share = cp.Variable(len(centre)), cp.Variable()
        closes = rows[working] @ direction >= share * gaps[working] / gaps.max()
        solve(cp.Problem(cp.Maximize(share), [closes, cp.norm(direction) <= 1]))
        step = np.asarray(direction.value) * gaps.max() / max(float(share.value or 0), _NO_GAIN)
    return np.asarray(centre + np.linalg.solve(root, step))


def unit(weights: Floats) -> Floats:
    """The vector at length 1, unless it is 0."""
    if not weights.any():
        return weights
    weights = weights / np.abs(weights).max()  # or the squares could overflow
    return np.asarray(weights / np.linalg.norm(weights))


def hinge_objective(signed: Floats, weights: Floats) -> float:
    return float(weights @ weights / 2 + np.maximum(1 - signed @ weights, 0).sum())


def least_hinge(signed: Floats) -> Floats:
    """The minimiser of `hinge_objective`, by rounding the hinge's corner less and less."""
    from scipy.optimize import minimize

    def smoothed(weights: Floats, corner: float) -> tuple[float, Floats]:
        shortfalls = 1 - signed @ weights
        slopes = np.clip(shortfalls / corner, 0, 1)
        value = weights @ weights / 2 + slopes @ (shortfalls - corner * slopes / 2)
        return float(value), weights - slopes @ signed

    weights = np.zeros(signed.shape[1])
    for corner in (1e-1, 1e-3, 1e-5):
        weights = minimize(smoothed, weights, (corner,), "L-BFGS-B", jac=True, tol=1e-10).x
    return weights


def at_best_scale(signed: Floats, weights: Floats) -> Floats:
    """The multiple c w, c >= 0, with the least `hinge_objective`."""
    direction = unit(weights)
    margins = signed @ direction
    low, high = 0.0, float(np.sqrt(2 * len(signed)))  # any longer is worse than w = 0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        falling = middle < margins @ (middle * margins < 1)
        low, high = (middle, high) if falling else (low, middle)
    return high * direction

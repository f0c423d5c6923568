"""The judge's own solutions of the convex programs, by other methods than the reference's.

No solver's answer is taken for the optimum. A trace is compared with what a point that meets the
constraints really achieves, or with a bound from the dual problem, which holds for any multipliers.
So a poor solution can make the judge lenient, but cannot make it reject a better one.
`signed` holds the rows y x.
"""

from typing import Any, NamedTuple

import numpy as np

from reference.base.arrays import Floats, Signs
from reference.base.convex import solve

_HALVINGS = 100
_ROWS_PER_ROUND = 200
_NO_GAIN = 1e-15
_ALL_DIGITS: dict[str, Any] = {"tol_feas": 1e-14, "tol_gap_abs": 1e-14, "tol_gap_rel": 1e-14}
_FLAT = 1e-13  # an eigenvalue this share of the largest is rounding error
_NO_MARGIN = 1e-14  # and so is a margin this narrow, on rows of the unit ball


def ridge(points: Floats, labels: Signs) -> Floats:
    """The w with (I + the sum of z z') w = the sum of y z."""
    matrix = np.eye(points.shape[1]) + points.T @ points
    return np.asarray(np.linalg.solve(matrix, points.T @ labels))


def in_ball(points: Floats, labels: Signs) -> tuple[Floats, Floats]:
    """A least-squares w with |w| <= 1, and an S such that any other is w + S u for a |u| <= 1.

    Let w minimise the loss plus m |w|^2. Then a v in the ball that fits as well has
    (v - w)' (points' points + m I) (v - w) <= m (1 - |w|^2), whatever the multiplier m is.
    """
    curvatures, directions = np.linalg.eigh(points.T @ points)
    pulls = labels @ points @ directions
    low = _FLAT * (curvatures.max(initial=0) or 1.0)  # so that rounding error decides no weight
    high = 2 * low + float(np.linalg.norm(pulls))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        too_long = np.linalg.norm(pulls / (curvatures + middle)) > 1
        low, high = (middle, high) if too_long else (low, middle)
    weights = directions @ (pulls / (curvatures + high))
    room = high * max(1 - float(weights @ weights), 0)
    return weights, directions * np.sqrt(room / (curvatures + high))


class Separator(NamedTuple):
    """A unit vector, and its least margin on the rows. No unit vector has more than `most`."""

    direction: Floats
    margin: float
    most: float

    @property
    def may_exist(self) -> bool:
        return self.margin > 0 or self.most > _NO_MARGIN


def widest_separator(signed: Floats) -> Separator:
    """If the margin is too narrow for the solver, looks again with every column in its own unit."""
    ones = np.ones(len(signed))
    direction, most = _shortest(signed, ones)
    if (signed @ direction).min() <= 0:
        units = np.abs(signed).max(axis=0).clip(min=np.finfo(float).tiny)
        direction = unit(_shortest(signed / units, ones)[0] / units)
    return Separator(direction, float((signed @ direction).min()), most)


def may_separate(signed: Floats, margin: float, others: Floats, least: Floats) -> bool:
    """False only if every w with signed @ w >= 1 and others @ w >= least is over 1/margin long."""
    _, most = _shortest(np.vstack([signed, others]), np.append(np.ones(len(signed)), least))
    return most > max(margin, _NO_MARGIN)


def _shortest(rows: Floats, least: Floats) -> tuple[Floats, float]:
    """The direction of the shortest w with rows @ w >= least, and a bound that 1/|w| cannot pass.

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
            return unit(multipliers @ rows[working]), _dual_bound(
                multipliers, rows[working], least[working]
            )
        working = np.append(working, wanted[np.argsort(-gains[wanted])[:_ROWS_PER_ROUND]])


def _dual_bound(multipliers: Floats, rows: Floats, least: Floats) -> float:
    """The most that 1/|w| can be if rows @ w >= least, since then m' least <= |m' rows| |w|."""
    needed = multipliers @ least
    return float(np.linalg.norm(multipliers @ rows) / needed) if needed > 0 else np.inf


def projection(centre: Floats, root: Floats, signed: Floats, least: Floats) -> tuple[Floats, float]:
    """About the w with signed @ w >= least and the least |root (w - centre)|; `centre` is not one.

    It may miss the constraints a little. With it comes a distance that no such w is under.
    As a cone program: the step of length 1 that closes the largest share of every gap.
    """
    import cvxpy as cp

    rows = np.linalg.solve(root.T, signed.T).T
    lengths = np.linalg.norm(rows, axis=1)
    rows, gaps = rows / lengths[:, None], (least - signed @ centre) / lengths
    working, step, nearest = np.zeros(len(rows), dtype=bool), np.zeros(len(centre)), 0.0
    while (wanted := np.flatnonzero((rows @ step < gaps) & ~working)).size:
        working[wanted[np.argsort((rows @ step - gaps)[wanted])[:_ROWS_PER_ROUND]]] = True
        direction, share = cp.Variable(len(centre)), cp.Variable()
        closes = rows[working] @ direction >= share * gaps[working] / gaps.max()
        solve(cp.Problem(cp.Maximize(share), [closes, cp.norm(direction) <= 1]), **_ALL_DIGITS)
        step = np.asarray(direction.value) * gaps.max() / max(float(share.value or 0), _NO_GAIN)
        multipliers = np.maximum(closes.dual_value, 0)
        nearest = 1 / max(_dual_bound(multipliers, rows[working], gaps[working]), _NO_GAIN)
    return np.asarray(centre + np.linalg.solve(root, step)), nearest


def unit(weights: Floats) -> Floats:
    """The vector at length 1, unless it is 0."""
    if not weights.any():
        return weights
    weights = weights / np.abs(weights).max()  # or the squares could overflow
    return np.asarray(weights / np.linalg.norm(weights))


def hinge_objective(signed: Floats, weights: Floats) -> float:
    return float(weights @ weights / 2 + np.maximum(1 - signed @ weights, 0).sum())


def least_hinge(signed: Floats) -> tuple[Floats, Floats]:
    """About the minimiser of `hinge_objective`, by rounding the hinge's corner less and less.

    With it come multipliers for `hinge_bound`.
    """
    from scipy.optimize import minimize

    def slopes_at(weights: Floats, corner: float) -> Floats:
        return np.asarray(np.clip((1 - signed @ weights) / corner, 0, 1))

    def smoothed(weights: Floats, corner: float) -> tuple[float, Floats]:
        slopes = slopes_at(weights, corner)
        value = weights @ weights / 2 + slopes @ (1 - signed @ weights - corner * slopes / 2)
        return float(value), weights - slopes @ signed

    weights, multipliers = np.zeros(signed.shape[1]), []
    for corner in (1e-1, 1e-3, 1e-5):
        weights = minimize(smoothed, weights, (corner,), "L-BFGS-B", jac=True, tol=1e-10).x
        multipliers.append(slopes_at(weights, corner))
    return weights, max(multipliers, key=lambda some: hinge_bound(signed, some))


def hinge_bound(signed: Floats, multipliers: Floats) -> float:
    """For any m in [0, 1], the objective at w is at least this plus |w - m' signed|^2 / 2."""
    return float(multipliers.sum() - np.square(multipliers @ signed).sum() / 2)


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

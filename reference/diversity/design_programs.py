"""Fractional designs for any pool: by `reference.g_optimal`, or by its twin, Newton's method.

The plain file solves an ordinary pool. The twin runs only while the gap to the optimum is open: on
a pool too large for the plain file, or where the solver left that file short of seven digits.

In the basis where the present A is I, let a change of the weights add D to it. To second order,
logdet gains tr D - tr D^2 / 2, and a point's variance becomes z' (I - D + D^2) z. Each of Newton's
rounds hands that quadratic program to the solver, for the few weights that look worth changing.
"""

from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from reference import g_optimal
from reference.base.arrays import Floats, Indices
from reference.base.convex import SolverError, solve
from reference.base.progress import report_progress
from reference.diversity.span import MAX_POINTS, MAX_RANK

_CLOSED, _ACCEPTABLE = 1e-7, 1e-4  # relative gaps: the aim, and the most if the rounds run out
_MOST_ROUNDS = 100
_MOST_ENTRIES = 500_000  # of the matrices z z' by which a large budget widens a working set
_NEGLIGIBLE = 1e-7  # of a weight or a dual
_MAGNIFIED = 1e3  # the solver's tolerance is absolute, and objectives are changes near 0


def largest_logdet(points: Floats, budget: int, ridge: int) -> Floats:
    """Weights in [0, 1] that sum to `budget` and maximise logdet(ridge I + sum weight x x')."""
    points, prior = _rescaled(points, budget, ridge)
    weights = _greedy_start(points, budget, prior)
    if _is_ordinary(points):
        with suppress(ArithmeticError):  # the twin starts from greedy's weights instead
            if ridge:
                weights = _feasible(g_optimal.relaxed_logdet(points, budget, prior), budget)
            else:
                weights = _feasible(g_optimal.classical(points), budget)
    for done in range(_MOST_ROUNDS + 1):
        report_progress("rounds of the design of largest logdet", done)
        whitened = whiten(points, weights, prior)
        slopes = np.sum(whitened**2, axis=1)
        unit = weights @ slopes
        if _finished(gain(slopes, weights, budget), unit, done):
            break
        breadth = _breadth(points, budget, done)
        free, change, constraints = _working_set(slopes, weights, breadth)
        curvature = np.full(points.shape[1], 1 / unit)
        _, square, ties = _terms(whitened[free], change, curvature, watched=whitened[:0])
        _minimise(square / 2 - slopes[free] / unit @ change, ties + constraints)
        weights[free] += _safe_share(whitened[free], change.value) * change.value
        weights = _feasible(weights, budget)
    return weights


def least_g_value(points: Floats, budget: int) -> tuple[Floats, Floats]:
    """The weights of least G-value with ridge 1, and the duals of the points, which sum to 1."""
    points, prior = _rescaled(points, budget, ridge=1)
    weights = _greedy_start(points, budget, prior)
    size, rank = points.shape
    duals = np.eye(1, size, np.sum(whiten(points, weights, prior) ** 2, axis=1).argmax())[0]
    if _is_ordinary(points):
        with suppress(ArithmeticError):
            weights, duals = g_optimal.relaxed(points, budget, prior)
            weights, duals = _feasible(weights, budget), _feasible(duals, 1)
    for done in range(_MOST_ROUNDS + 1):
        report_progress("rounds of the design of least G-value", done)
        whitened = whiten(points, weights, prior)
        variances = np.sum(whitened**2, axis=1)
        if not (value := variances.max()):
            break
        pulls, axes = np.linalg.eigh((whitened.T * duals) @ whitened / value)
        whitened = whitened @ axes
        slopes = whitened**2 @ pulls
        gap = 1 - duals @ variances / value + gain(slopes, weights, budget)
        if _finished(gap, 1, done):
            break
        breadth = _breadth(points, budget, done)
        free, change, constraints = _working_set(slopes, weights, breadth)
        watched = np.union1d(np.flatnonzero(duals > _NEGLIGIBLE), _leading(variances, breadth))
        # The duals give the curvature. While they are poor, every direction gets some besides.
        curvature = np.maximum(pulls, 0) + min(gap, 1) / rank
        falls, square, ties = _terms(whitened[free], change, curvature, whitened[watched])
        rise = cp.Variable()
        each_point = (variances[watched] - falls) / value <= 1 + rise
        _minimise(rise + square, [each_point, *ties, *constraints])
        share = _safe_share(whitened[free], change.value)
        weights[free] += share * change.value
        weights = _feasible(weights, budget)
        duals *= 1 - share
        duals[watched] += share * np.maximum(each_point.dual_value, 0) / _MAGNIFIED
        duals /= duals.sum()
    return weights, duals


def _is_ordinary(points: Floats) -> bool:
    """Past these sizes, the plain file is several times slower than the twin."""
    size, rank = points.shape
    return bool(0 < rank <= 10 and size <= 2_000 and size * rank**2 <= 25_000)


def _rescaled(points: Floats, budget: int, ridge: int) -> tuple[Floats, Floats]:
    """The points and the plain file's R, in a basis where equal weights give A = I."""
    size, rank = points.shape
    prior = ridge * np.eye(rank)
    inverse = np.linalg.inv(g_optimal.root(points, np.full(size, budget / size), prior))
    return points @ inverse, prior @ inverse


def _greedy_start(points: Floats, budget: int, prior: Floats) -> Floats:
    """Equal weights on points that are picked greedily, in batches."""
    size, rank = points.shape
    prior = np.vstack([prior, 1e-3 * np.eye(rank)])  # so that A always has an inverse
    count = min(size, max(budget, 2 * rank))
    weights = np.zeros(size)
    for batch in np.array_split(range(count), min(count, 2 * MAX_RANK)):
        variances = np.sum(whiten(points, weights, prior) ** 2, axis=1)
        weights[np.argsort(np.where(weights, 1, -variances))[: len(batch)]] = budget / count
    return weights


def whiten(points: Floats, weights: Floats, prior: Floats) -> Floats:
    """The points in a basis where A is I: rows z with z_i' z_j = x_i' A^-1 x_j."""
    return np.asarray(points @ np.linalg.inv(g_optimal.root(points, weights, prior)))


def gain(slopes: Floats, weights: Floats, budget: int) -> float:
    """The most that any other weights gain along the tangent."""
    return float(np.sort(slopes)[-budget:].sum() - weights @ slopes)


def _finished(gap: float, unit: float, rounds: int) -> bool:
    if rounds == _MOST_ROUNDS and not gap <= _ACCEPTABLE * unit:
        raise SolverError(f"the solver left a relative gap of {gap / unit:.2g} in a design")
    return rounds == _MOST_ROUNDS or gap <= _CLOSED * unit


def _working_set(slopes: Floats, weights: Floats, count: int) -> tuple[Indices, Any, list[Any]]:
    """The weights inside (0, 1), the best at 0 and the worst at 1; their change, and its limits."""
    empty, full = np.flatnonzero(weights < _NEGLIGIBLE), np.flatnonzero(weights > 1 - _NEGLIGIBLE)
    inside = np.setdiff1d(range(len(weights)), np.append(empty, full))
    best, worst = empty[_leading(slopes[empty], count)], full[_leading(-slopes[full], count)]
    free = np.r_[inside, best, worst]
    change = cp.Variable(len(free))
    limits = [cp.sum(change) == 0, change >= -weights[free], change <= 1 - weights[free]]
    return free, change, limits


def _breadth(points: Floats, budget: int, rounds: int) -> int:
    """A design rests on up to rank^2 / 2 points, and a large budget calls for many swaps."""
    size, rank = points.shape
    swaps = min(rounds * min(budget, size - budget) // 32, _MOST_ENTRIES // rank**2)
    return int(30 + rank**2 // 8 + swaps)


def _terms(
    moved: Floats, change: Any, diagonal: Floats, watched: Floats
) -> tuple[Any, Any, list[Any]]:
    """z' D z at the watched points, tr(diag(diagonal) D^2), and any constraint that they need."""
    if len(moved) <= len(diagonal) ** 2:
        square = (moved @ moved.T) * ((moved * diagonal) @ moved.T)
        return (watched @ moved.T) ** 2 @ change, cp.quad_form(change, square, assume_PSD=True), []
    # With more weights than D has entries, D is the cheaper variable.
    products, (rows, columns) = _products(moved), np.triu_indices(len(diagonal))
    size, entries = np.abs(products).max(), cp.Variable(len(rows))
    factors = size * np.sqrt((diagonal[rows] + diagonal[columns]) / 2)
    square = cp.sum_squares(cp.multiply(factors, entries))
    return size * _products(watched) @ entries, square, [entries == products.T / size @ change]


def _products(points: Floats) -> Floats:
    """Each z z' as a vector: its upper triangle, weighted so as to keep inner products."""
    rows, columns = np.triu_indices(points.shape[1])
    return np.asarray(points[:, rows] * points[:, columns] * np.where(rows == columns, 1, 2**0.5))


def _leading(scores: Floats, count: int) -> Indices:
    """The highest scores, and ever fewer of the lower, since the highest may all be one point's."""
    places = np.union1d(range(count), np.geomspace(count, MAX_POINTS, count).astype(int))
    return np.asarray(np.argsort(-scores)[places[places < len(scores)]])


def _minimise(loss: Any, constraints: list[Any]) -> None:
    program = cp.Problem(cp.Minimize(_MAGNIFIED * loss), constraints)
    # Repeated points make the solver's equations singular, beyond what its default can mend.
    solve(program, static_regularization_constant=1e-6)


def _safe_share(whitened: Floats, change: Floats) -> float:
    """As much of the change as leaves A at least half of what it is, in every direction."""
    return 0.5 / max(0.5, -float(np.linalg.eigvalsh((whitened.T * change) @ whitened)[0]))


def _feasible(solved: Floats, budget: int) -> Floats:
    """Solvers miss their constraints slightly; the certificates need them met."""
    weights = np.clip(solved, 0, 1)
    if (total := weights.sum()) >= budget:
        return np.asarray(weights * budget / total)
    return np.asarray(weights + (1 - weights) * (budget - total) / (len(weights) - total))

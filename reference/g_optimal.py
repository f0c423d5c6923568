"""Optimal designs: which points of a pool to measure, so that a linear fit is sure of them all.

The pool X has T rows x, each of d features. A design gives each row a weight, which says how much
of it is measured. What the design learns is the d by d matrix

    A = R'R + the sum over the rows of weight * x x',

where ' transposes. The ridge R is what is known beforehand. It is the identity matrix I in
Algorithm 1 of Gentile, Wang and Zhang, and 0 in the classical design of statistics.

The variance of a row, x' A^-1 x, says how unsure the fit is there. A design's G-value is the
largest variance in the pool, and a G-optimal design makes it least. Algorithm 1 goes about this
greedily: it picks the row of largest variance, and gives it the weight 1. The designs here are the
best that can be had with a `budget` of picks, for comparison.

A straight line is best measured at its two ends:

>>> X = np.array([[1.0, -1], [1, 0], [1, 1]])
>>> classical(X).round(3).tolist()
[0.5, 0.0, 0.5]
>>> weights = exact(X, subsets(T=3, budget=2), R=np.eye(2))
>>> weights.tolist(), round(g_value(X, weights, R=np.eye(2)), 3)
([1.0, 0.0, 1.0], 0.667)
"""

import warnings
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def root(X: Floats, weights: Floats, R: Floats) -> Floats:
    """The triangular matrix U with U'U = A. Forming A itself would lose half the digits."""
    used = weights > 0
    rows = np.vstack([np.sqrt(weights[used, None]) * X[used], R])
    return np.asarray(np.linalg.qr(rows, mode="r"))


def g_value(X: Floats, weights: Floats, R: Floats) -> float:
    """The largest variance x' A^-1 x, which is the squared length of x' U^-1."""
    variances = np.sum((X @ np.linalg.inv(root(X, weights, R))) ** 2, axis=1)
    return float(variances.max())


def logdet(X: Floats, weights: Floats, R: Floats) -> float:
    """log det A, the other measure of a design. It grows with all that the design learns."""
    return 2 * float(np.log(np.abs(np.diag(root(X, weights, R)))).sum())


def subsets(T: int, budget: int) -> Iterator[Floats]:
    """Every design that gives `budget` rows the weight 1, and the other rows 0."""
    for picks in combinations(range(T), budget):
        yield np.bincount(picks, minlength=T).astype(float)


def exact(X: Floats, designs: Iterable[Floats], R: Floats) -> Floats:
    """The design of least G-value, found by trying each."""
    return min(designs, key=lambda weights: g_value(X, weights, R))


def exact_logdet(X: Floats, designs: Iterable[Floats], R: Floats) -> Floats:
    """The design of largest log det A, found by trying each."""
    return max(designs, key=lambda weights: logdet(X, weights, R))


# There are soon too many subsets to try. If a weight may be any fraction from 0 to 1, the search
# is a convex program, and no subset can do better than its answer.


def relaxed(X: Floats, budget: int, R: Floats) -> tuple[Floats, Floats]:
    """The fractional design of least G-value, and the program's duals.

    The duals sum to 1, and say how much each row's variance holds the G-value up.
    """
    weights, A, allowed = fractional_design(X, budget, R)
    I = np.eye(X.shape[1])
    B, largest = cp.Variable(I.shape, symmetric=True), cp.Variable()
    above_inverse = cp.bmat([[A, I], [I, B]]) >> 0  # so x' B x >= x' A^-1 x for every x
    each_row = cp.sum(cp.multiply(X @ B, X), axis=1) <= largest
    solve(cp.Problem(cp.Minimize(largest), [*allowed, above_inverse, each_row]))
    return np.asarray(weights.value), np.asarray(each_row.dual_value)


def relaxed_logdet(X: Floats, budget: int, R: Floats) -> Floats:
    """The fractional design of largest log det A."""
    weights, A, allowed = fractional_design(X, budget, R)
    solve(cp.Problem(cp.Maximize(cp.log_det(A)), allowed))
    return np.asarray(weights.value)


def classical(X: Floats) -> Floats:
    """The design of least G-value with no ridge, whose weights sum to 1. X must have rank d.

    Kiefer and Wolfowitz showed that its G-value is d, and that it has the largest log det A too.
    """
    d = X.shape[1]
    weights, _ = relaxed(X, budget=1, R=np.zeros((d, d)))
    return weights


def fractional_design(X: Floats, budget: int, R: Floats) -> tuple[Any, Any, list[Any]]:
    """The weights as unknowns, A in terms of them, and the constraints on them."""
    T, d = X.shape
    weights = cp.Variable(T, nonneg=True)
    products = np.einsum("ti,tj->ijt", X, X).reshape(d * d, T)  # column t is x x' for row t
    A = R.T @ R + cp.reshape(products @ weights, (d, d), order="C")
    return weights, A, [weights <= 1, cp.sum(weights) == budget]


def solve(program: Any) -> None:
    """Solve a convex program to as many digits as the solver can give, in short, safe steps."""
    digits = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-13, "tol_feas": 1e-13}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # short of 13 digits
        try:
            program.solve(solver="CLARABEL", max_step_fraction=0.7, **digits)
        except cp.SolverError as error:
            raise ArithmeticError("the solver failed to find a design") from error
    if program.status not in {"optimal", "optimal_inaccurate"}:
        raise ArithmeticError(f"the solver found no design, and its status is {program.status!r}")

"""Algorithm 1's support vector machines, for up to millions of points or of their copies.

Both take `signed`, the rows y x, so that a positive `signed @ w` means a correct sign.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reference import algorithm_1
from reference.base.arrays import Floats, Indices
from reference.base.convex import solve

_MOST_PLAIN_ROWS = 2_000  # one program takes seconds on a hundred thousand rows
_RELATIVE_GAP = 1e-7
_MOST_WEIGHT = 1e7


def classifier(points: Floats, stages: Sequence[Any]) -> tuple[str, Floats]:
    """Algorithm 1's output, from solvers that try again when they stall."""
    return algorithm_1.classifier(points, stages, hard_margin, soft_margin)


def hard_margin(signed: Floats) -> Floats | None:
    return algorithm_1.hard_margin(signed, solve)


def soft_margin(signed: Floats) -> Floats:
    if len(signed) <= _MOST_PLAIN_ROWS:
        return algorithm_1.soft_margin(signed, solve)
    return grouped_soft_margin(signed, np.ones(len(signed), dtype=np.int64))


def grouped_soft_margin(signed: Floats, copies: Indices) -> Floats:
    """The minimiser of |w|^2/2 plus the sum of hinge losses, each row taken `copies` times.

    Replacing a group of points by copies of its mean can only lower the loss, and changes nothing
    if the group lies on one side of the hinge. So solve on groups, split those that straddle the
    hinge, and stop when the two losses meet.
    """
    groups = np.zeros(len(signed), dtype=np.int64)
    times = copies.astype(float)
    while True:
        counts = np.bincount(groups, times).astype(float)
        means = np.column_stack(
            [np.bincount(groups, times * column) / counts for column in signed.T]
        )
        weights = _weighted_soft_margin(means, counts)
        shortfall = 1 - signed @ weights
        loss = times @ np.maximum(shortfall, 0)
        grouped_loss = counts @ np.maximum(1 - means @ weights, 0)
        groups = np.unique(2 * groups + (shortfall > 0), return_inverse=True)[1]
        if groups.max() + 1 == len(counts) or loss - grouped_loss <= _RELATIVE_GAP * loss:
            return weights


def _weighted_soft_margin(signed: Floats, counts: Floats) -> Floats:
    """The soft-margin SVM in which row i stands for `counts[i]` points.

    The solver fails on huge counts. So we divide the objective by a `unit`, and cap each count at
    `_MOST_WEIGHT` units. We start with a large unit, and lower it until the least objective is
    at least one unit, where the solver's answer is accurate.

    A count is only an upper limit on its row's dual variable, and those variables sum to at most
    twice the least objective. That is far below the cap, so the cap does not change the answer.
    """
    import cvxpy as cp

    weights = cp.Variable(signed.shape[1])
    unit = max(1.0, counts.sum() / _MOST_WEIGHT)
    while True:
        hinges = np.minimum(counts / unit, _MOST_WEIGHT) @ cp.pos(1 - signed @ weights)
        program = cp.Problem(cp.Minimize(cp.sum_squares(weights) / (2 * unit) + hinges))
        # It always has a solution, but under such weights the solver would call it unbounded.
        solve(program, tol_infeas_abs=0, tol_infeas_rel=0)
        if unit == 1 or program.value >= 1:
            return np.asarray(weights.value)
        unit = max(1.0, unit / 1e4)

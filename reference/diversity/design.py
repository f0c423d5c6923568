"""The G-optimal designs that greedy selection approximates.

A design gives each point a weight. Its G-value is the largest x' A^-1 x over the whole pool,
picked or not, where A = I + the weighted sum of x x' (without the I in the classical design).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Record
from reference.base.inputs import (
    as_numbers,
    as_whole_number,
    column_precisions,
    dense,
    table_shape,
)
from reference.base.limits import refuse_above
from reference.base.progress import report_progress
from reference.classes.selection import best_pick
from reference.diversity import design_programs
from reference.diversity.span import in_span, least_rank

MAX_SUBSETS = 100_000


@dataclass(frozen=True, eq=False)
class Design(Record):
    """A design, which gives each pool point one of its `weights`.

    With A as in `g_optimal_design`, `value` is the G-value and `logdet` is log det A. Both are
    recomputed from the weights, and not taken from a solver.

    `gap` is a certified bound on how far the design is from the optimum of its own objective.
    """

    weights: Floats
    value: float
    logdet: float
    gap: float | None

    def __post_init__(self) -> None:
        self._freeze(np.float64, "weights")


def g_optimal_design(pool: Any, budget: int | None = None) -> Design:
    """Returns the `Design` of least G-value, found in the pool's span.

    A design gives each point a weight. Its G-value is the largest x' A^-1 x over the pool, where A
    is the weighted sum of x x'.

    Without a `budget`, the weights sum to 1, and the least G-value is the pool's rank (Kiefer and
    Wolfowitz). With a budget, I is added to A, and the weights lie in [0, 1] and sum to the budget.
    No set of that many picks can then have a smaller G-value.

    >>> g_optimal_design([[1, -1], [1, 0], [1, 1]]).weights.round(3).tolist()
    [0.5, 0.0, 0.5]
    """
    points = _in_span(pool)
    return _classical(points) if budget is None else _relaxed(points, _checked(budget, points))


def compare_designs(pool: Any, budget: int) -> dict[str, Design]:
    """Returns designs by name: the first `budget` greedy picks, and the best ones to compare with.

    The best sets of exactly `budget` points are included if there are few enough sets to try.
    """
    points = _in_span(pool)
    budget = _checked(budget, points)
    designs = {
        "classical": _classical(points),
        "relaxed": _relaxed(points, budget),
        "relaxed-logdet": _relaxed_logdet(points, budget),
        "greedy": _greedy(points, budget),
    }
    if math.comb(len(points), budget) <= MAX_SUBSETS:
        designs["exact"], designs["exact-logdet"] = _exhaustive(points, budget)
    return designs


def _classical(points: Floats) -> Design:
    weights = design_programs.largest_logdet(points, budget=1, ridge=0)  # the same problem
    design = _design(points, weights, gap=None, ridge=0)
    return replace(design, gap=max(0.0, design.value - points.shape[1]))


def _relaxed(points: Floats, budget: int) -> Design:
    weights, duals = design_programs.least_g_value(points, budget)
    whitened, _ = _whitened(points, weights)
    variances = np.sum(whitened**2, axis=1)
    # duals @ variances is convex in the weights and below the G-value, so its tangent is below
    # the G-value too.
    slopes = np.sum(whitened @ ((whitened.T * duals) @ whitened) * whitened, axis=1)
    least = duals @ variances - _top(slopes, budget) + weights @ slopes
    return _design(points, weights, gap=variances.max() - least)


def _relaxed_logdet(points: Floats, budget: int) -> Design:
    weights = design_programs.largest_logdet(points, budget, ridge=1)
    slopes = _variances(points, weights)  # logdet is concave, so it lies below its tangent
    return _design(points, weights, gap=_top(slopes, budget) - float(weights @ slopes))


def _greedy(points: Floats, budget: int) -> Design:
    weights = np.zeros(len(points))
    for done in range(budget):
        report_progress("points picked for the greedy design", done, budget)
        whitened, _ = _whitened(points, weights)
        whitened /= np.abs(whitened).max(initial=0)  # or squares could overflow or vanish
        weights[best_pick(np.where(weights, -1, np.sum(whitened**2, axis=1)), floor=-1)] = 1
    return _design(points, weights, gap=None)


def _exhaustive(points: Floats, budget: int) -> tuple[Design, Design]:
    def design(picks: tuple[int, ...]) -> Design:
        return _design(points, np.bincount(picks, minlength=len(points)).astype(float), gap=0.0)

    subsets = math.comb(len(points), budget)
    designs = map(design, combinations(range(len(points)), budget))
    by_value = by_logdet = next(designs)
    for done, other in enumerate(designs, start=2):
        report_progress("subsets tried for the exact designs", done, subsets)
        by_value = min(by_value, other, key=lambda one: one.value)
        by_logdet = max(by_logdet, other, key=lambda one: one.logdet)
    return by_value, by_logdet


def _design(points: Floats, weights: Floats, gap: float | None, ridge: int = 1) -> Design:
    whitened, logdet = _whitened(points, weights, ridge)
    value = np.sum(whitened**2, axis=1).max()
    return Design(weights, float(value), logdet, gap and max(0.0, float(gap)))


def _variances(points: Floats, weights: Floats) -> Floats:
    return np.asarray(np.sum(_whitened(points, weights)[0] ** 2, axis=1))


def _whitened(points: Floats, weights: Floats, ridge: int = 1) -> tuple[Floats, float]:
    """Rows z with z_i' z_j = x_i' A^-1 x_j, and logdet A. Forming A would lose half the digits."""
    used = weights > 0
    rows = np.vstack([np.sqrt(weights[used, None]) * points[used], ridge * np.eye(points.shape[1])])
    root = np.linalg.qr(rows, mode="r")  # A = root' root
    return points @ np.linalg.inv(root), 2 * float(np.log(np.abs(np.diag(root))).sum())


def _top(values: Floats, count: int) -> float:
    return float(np.sort(values)[-count:].sum())


def _in_span(pool: Any) -> Floats:
    instead, most = "find the design of a sample, or of fewer features", design_programs.MAX_RANK
    size, features = table_shape(pool, "pool")
    refuse_above(size, design_programs.MAX_POINTS, of="points in a design", instead=instead)
    if min(size, features) > 2 * most:  # the exact rank would be slow to find
        matrix = pool.tocsr() if hasattr(pool, "tocsr") else as_numbers(pool, "pool", axes=2)
        refuse_above(least_rank(matrix, most + 1), most, of="dimensions or more", instead=instead)
    given = dense(pool, "pool")
    points = as_numbers(given, "pool", axes=2)
    points = in_span(points, column_precisions(points, given.dtype))
    refuse_above(points.shape[1], most, of="dimensions", instead=instead)
    return points


def _checked(budget: int, points: Floats) -> int:
    if as_whole_number(budget, "budget") > len(points):
        raise ValueError(f"budget is {budget}, but the pool has only {len(points)} points to pick")
    return int(budget)

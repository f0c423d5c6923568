"""The G-optimal designs that greedy selection approximates.

A design gives each point a weight. Its G-value is the largest x' A^-1 x over the whole pool,
picked or not, where A = I + the weighted sum of x x' (without the I in the classical design).

This is the shell around `reference.g_optimal`: it checks the input and certifies each answer.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reference import g_optimal
from reference.base.arrays import Floats, Record
from reference.base.inputs import as_whole_number
from reference.base.progress import report_progress
from reference.classes.selection import best_pick
from reference.diversity import design_programs as programs
from reference.diversity.span import in_span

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


@np.errstate(all="warn", under="ignore")  # numpy's defaults, whatever the caller has set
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
    points = in_span(pool)
    return _classical(points) if budget is None else _relaxed(points, _checked(budget, points))


@np.errstate(all="warn", under="ignore")
def compare_designs(pool: Any, budget: int) -> dict[str, Design]:
    """Returns designs by name: the first `budget` greedy picks, and the best ones to compare with.

    The best sets of exactly `budget` points are included if there are few enough sets to try.
    """
    points = in_span(pool)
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
    weights = programs.largest_logdet(points, budget=1, ridge=0)  # the same problem
    design = _design(points, weights, gap=None, ridge=0)
    return replace(design, gap=max(0.0, design.value - points.shape[1]))


def _relaxed(points: Floats, budget: int) -> Design:
    weights, duals = programs.least_g_value(points, budget)
    whitened = programs.whiten(points, weights, np.eye(points.shape[1]))
    variances = np.sum(whitened**2, axis=1)
    # duals @ variances is convex in the weights and below the G-value, so its tangent is below
    # the G-value too.
    slopes = np.sum(whitened @ ((whitened.T * duals) @ whitened) * whitened, axis=1)
    least = duals @ variances - programs.gain(slopes, weights, budget)
    return _design(points, weights, gap=variances.max() - least)


def _relaxed_logdet(points: Floats, budget: int) -> Design:
    weights = programs.largest_logdet(points, budget, ridge=1)
    # logdet is concave, so it lies below its tangent, whose slopes are the variances.
    slopes = np.sum(programs.whiten(points, weights, np.eye(points.shape[1])) ** 2, axis=1)
    return _design(points, weights, gap=programs.gain(slopes, weights, budget))


def _greedy(points: Floats, budget: int) -> Design:
    weights = np.zeros(len(points))
    for done in range(budget):
        report_progress("points picked for the greedy design", done, budget)
        whitened = programs.whiten(points, weights, np.eye(points.shape[1]))
        whitened /= np.abs(whitened).max(initial=0)  # or squares could overflow or vanish
        weights[best_pick(np.where(weights, -1, np.sum(whitened**2, axis=1)), floor=-1)] = 1
    return _design(points, weights, gap=None)


def _exhaustive(points: Floats, budget: int) -> tuple[Design, Design]:
    def subsets(activity: str) -> Iterator[Floats]:
        total = math.comb(len(points), budget)
        for done, weights in enumerate(g_optimal.subsets(len(points), budget), start=1):
            report_progress(activity, done, total)
            yield weights

    prior = np.eye(points.shape[1])
    by_logdet = g_optimal.exact_logdet(points, subsets("subsets tried for their logdet"), prior)
    by_value = g_optimal.exact(points, subsets("subsets tried for the exact designs"), prior)
    return _design(points, by_value, gap=0.0), _design(points, by_logdet, gap=0.0)


def _design(points: Floats, weights: Floats, gap: float | None, ridge: int = 1) -> Design:
    prior = ridge * np.eye(points.shape[1])
    gap = None if gap is None else max(0.0, float(gap))
    value = g_optimal.g_value(points, weights, prior)
    return Design(weights, value, g_optimal.logdet(points, weights, prior), gap)


def _checked(budget: int, points: Floats) -> int:
    if as_whole_number(budget, "budget") > len(points):
        raise ValueError(f"budget is {budget}, but the pool has only {len(points)} points to pick")
    return int(budget)

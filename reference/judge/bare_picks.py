"""`validate_picks`: is this list of picks greedy? It needs no labels, stages or threshold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from reference.base.arrays import Floats, ignoring_underflow
from reference.base.inputs import (
    MAX_FEATURES,
    as_indices,
    as_number,
    as_numbers,
    table_shape,
)
from reference.base.limits import refuse_above
from reference.classes.built_in import is_inherited
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.judge.picks import PickJudge
from reference.judge.replay import as_level_and_eta, with_float32_note, with_noun
from reference.judge.rules import Tolerance, as_tolerance
from reference.judge.verdict import BrokenRuleError, Verdict

_WIDEST_SCALE = 1e50  # of the largest entry to the ridge's root, either way; scores stay finite
_WIDEST_AT_LOW_RANK = 1e10  # past this, rounding error outside the pool's span moves a score


@ignoring_underflow
def validate_picks(
    pool: Any,
    picks: Any,
    *,
    ridge: float = 1.0,
    threshold: float | None = None,
    level: str = "greedy",
    eta: float = 0,
    tolerance: str | float = "float64",
) -> Verdict:
    """Does each pick have the largest score x' (ridge I + the sum of z z' over earlier picks)^-1 x?

    Returns a `Verdict`, which is true if so. `level`, `eta` and `tolerance` are as for `validate`.

    pool: a table with one point to a row, of any scale; or a function class, where `ridge` replaces
        the 1 in the denominator of D^2.
    picks: positions in the pool, from 0, in the order picked.
    threshold: if given, the picks must go on until no score is above threshold^2, and then stop.

    >>> pool = [[30.0, 0.0], [20.0, 0.0], [0.0, 2.0]]
    >>> validate_picks(pool, [0, 2])
    <Verdict: conforms>
    >>> validate_picks(pool, [0, 2], ridge=100)
    <Verdict: does not conform (rule pick-not-greedy, step 2)>
    """
    level, eta = as_level_and_eta(level, eta)
    allowance = as_tolerance(tolerance)
    threshold = None if threshold is None else as_number(threshold, "threshold", "(0, inf)")
    function_class = _with_ridge_one(pool, as_number(ridge, "ridge", "(0, inf)"))
    points = as_indices(picks, "picks", function_class.size, repeats=True)

    def judge_at(tolerance: Tolerance) -> Verdict:
        judge = PickJudge(level, eta, tolerance)
        try:
            judge.judge(function_class, np.ones(function_class.size, dtype=bool), points, threshold)
        except BrokenRuleError as broken:
            return judge.with_shortfall(broken.verdict)
        idle = threshold is None and (level == "admissible" or not len(points))
        notes = ("Not exercised: with no threshold, no score could have failed.",) * idle
        return judge.passed(with_noun(len(points), "pick"), {"diversity": judge.deviation}, notes)

    return with_float32_note(judge_at, allowance)


def _with_ridge_one(pool: Any, ridge: float) -> FunctionClass:
    """A class with the same scores at ridge 1: every value is divided by the ridge's root."""
    if isinstance(pool, FunctionClass) and not is_inherited(pool, "squared_diversity"):
        if ridge != 1:
            raise ValueError("a class of your own computes its own diversities; leave out ridge")
        return pool
    if isinstance(pool, FiniteClass):
        finite = FiniteClass(pool.values)
        finite.values = _divided(finite.values, ridge)
        return finite
    shape = pool.features.shape if isinstance(pool, RidgeClass) else table_shape(pool, "pool")
    instead = "project the pool to fewer columns"
    refuse_above(min(shape), MAX_FEATURES, of="features", instead=instead)
    points = pool.features if isinstance(pool, RidgeClass) else as_numbers(pool, "pool", axes=2)
    points = _divided(points, ridge)
    if (largest := np.abs(points).max(initial=0)) > _WIDEST_AT_LOW_RANK and _has_low_rank(points):
        least = ridge * (largest / _WIDEST_AT_LOW_RANK) ** 2
        raise ValueError(
            f"the pool does not have full rank, so at ridge {ridge:.3g} rounding error would "
            f"decide between picks; the ridge must be at least {least:.3g}"
        )
    return RidgeClass.of_any_scale(points)


def _has_low_rank(points: Floats) -> bool:
    columns = points[:, points.any(axis=0)]
    values = np.linalg.svd(columns / np.abs(columns).max(axis=0), compute_uv=False)
    return bool(values[0] > values[-1] * _WIDEST_AT_LOW_RANK)


def _divided(values: Floats, ridge: float) -> Floats:
    largest, root = float(np.abs(values).max(initial=0)), math.sqrt(ridge)
    if largest and not root / _WIDEST_SCALE <= largest <= root * _WIDEST_SCALE:
        raise ValueError(
            f"the pool's largest entry is {largest:.3g} and the ridge is {ridge:.3g}; the entry "
            f"must be within a factor of {_WIDEST_SCALE:g} of the ridge's square root"
        )
    return values / root

"""Greedy stages are shorter than Lemma 10 allows: two bounds that have no logarithm."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Function, Min
from sympy.utilities.lambdify import implemented_function

from bounds.claims.claim import CLEARANCE, Check, Checks, claim, of_algorithm_1
from bounds.claims.formula import PRECISE, Real, formula
from bounds.claims.run import Run, StageView

_TIE = 1 + CLEARANCE  # tau: a greedy pick may fall short of the best score by this factor
_MORE_THAN_ANY_POOL = 2**62
_MOST_SINGLE_STEPS = 100_000
_STRIDES = 5_000


def greedy(run: Run) -> bool:
    """the picks count as exactly greedy, which depends on --level and --eta in 'poolproof check',
    and on the trace's selection in Python"""
    return run.trace.selection == "greedy"


def _longest(run: Run) -> float:
    """The largest squared length of a row, if rounding left that a little above 1."""
    return max(1.0, float(np.einsum("ij,ij->i", run.features, run.features).max()))


def _length_within(stage: StageView, bound: float) -> Check:
    failure = (
        "the picks cannot have been greedy; a trace is taken to be greedy unless it says "
        "otherwise, so set its selection to 'admissible' if they need not be"
    )
    return Check("stage length", stage.labels, bound, stage.l, stage.available, failure=failure)


@formula("greedy-step", "greedy's score k picks after one of at most b")
def greedy_step(b: Real, k: Real, d: Real) -> Real:
    return Min(b, (1 + k * b / d) ** (d / k) - 1)


@lru_cache(maxsize=100_000)
def greedy_score(step: int, dimension: float) -> float:
    """b(n), the most that the n-th greedy pick's squared diversity can be. Each call halves n."""
    if step <= 2:
        return 1.0
    half = step // 2
    earlier = greedy_score(half + 1, dimension)
    return greedy_step(earlier, step - half, dimension)


class LongestGreedyStage(Function):  # type: ignore[misc]
    """A function of (d, eps_l), which gives n - 1 for the first n with b(n) <= eps_l^2."""

    @staticmethod
    def _imp_(dimension: Any, threshold: Any) -> Any:
        def ended(step: int) -> bool:
            return bool(greedy_score(step, float(dimension)) * _TIE <= threshold**2)

        allowed, too_many = 0, 1
        while not ended(too_many):
            if too_many > _MORE_THAN_ANY_POOL:
                return PRECISE.inf
            allowed, too_many = too_many, 2 * too_many
        while too_many - allowed > 1:
            middle = (allowed + too_many) // 2
            allowed, too_many = (allowed, middle) if ended(middle) else (middle, too_many)
        return allowed

    def _sympystr(self, _: Any) -> str:
        return "min{n: b(n) <= eps_l^2} - 1"

    def _latex(self, _: Any) -> str:
        return r"\min\lbrace n : b(n) \le \epsilon_\ell^2 \rbrace - 1"


@formula("stage-greedy", "T_l")
def stage_greedy_bound(d: Real, eps_l: Real) -> Real:
    return LongestGreedyStage(d, eps_l)


@claim("stage-greedy", "sure", stage_greedy_bound, greedy_step, needs=[of_algorithm_1, greedy])
def stage_greedy(run: Run) -> Checks:
    """A greedy stage asks for at most about 2.5 d/eps_l^2 labels, with no logarithm. The squared
    diversity of its n-th pick is at most b(n), where b(1) = b(2) = 1. Each later b(n) is the
    formula greedy-step at b = b(j + 1), with j = floor(n/2) and k = n - j.
    """
    length = math.sqrt(_longest(run))  # longer rows raise each b(n) by at most length^2 times
    for stage in run.stages:
        yield _length_within(stage, stage_greedy_bound(run.d, stage.eps / length))


@lru_cache(maxsize=10_000)
def longest_stage(dimension: float, threshold: float, longest: float = 1.0) -> float:
    """g(d, eps), for rows of squared length up to `longest`. It counts picks from the last.

    `score` is the least that the best score can have been, and `growth` the least that the picks
    since then added to logdet A. A long stage is counted in strides, with the score held for each:
    that can only overstate g, and does so by under 1%.
    """
    score, growth, picks = threshold * threshold, 0.0, 0
    if dimension > score * _MORE_THAN_ANY_POOL:
        return math.inf
    stride = 1 if dimension <= score * _MOST_SINGLE_STEPS else int(dimension / score / _STRIDES)
    while score < _TIE * longest:
        picks += stride
        growth += stride * math.log1p(score / _TIE)
        mean = growth / dimension
        least = dimension * math.expm1(mean) / picks if mean < 100 else math.inf
        score = max(score, least)
    return picks


_g = implemented_function("g", lambda *values: longest_stage(*map(float, values)))


@formula("stage-greedy-2", "T_l")
def stage_greedy_2_bound(d: Real, eps_l: Real) -> Real:
    return _g(d, eps_l)


@claim("stage-greedy-2", "sure", stage_greedy_2_bound, needs=[of_algorithm_1, greedy])
def stage_greedy_2(run: Run) -> Checks:
    """A greedy stage asks for at most g(d, eps_l) labels, which is little more than d/eps_l^2. To
    compute g, start from r = eps_l^2 and Y = 0, and count the steps until r >= 1. Step k adds
    log(1 + r) to Y, and raises r to d (exp(Y/d) - 1)/k. Ties get an allowance of 1e-9.
    """
    longest = _longest(run)
    for stage in run.stages:
        yield _length_within(stage, longest_stage(run.d, stage.eps, longest))

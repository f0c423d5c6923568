"""Algorithm 2's mistakes are cheap, under any noise: Theorem 20.

The weight in the stopping rule is omega.
"""

from dataclasses import replace

from bounds.claims.claim import Check, Checks, claim, of_algorithm_2, why_unmet
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.paper.conditions import GOOD_EVENT, admissible, distance_from_class, rising_width
from bounds.paper.dim_ranges import at_dim, dimension_ranges
from bounds.paper.observed import regret_within


def right_if_stopped_at_once(run: Run) -> bool:
    """either omega is positive, or f* is in the class

    With F = {0} and f* = 1, the good event holds and the bound is 0, but every point is wrong.
    """
    return run.omega > 0 or distance_from_class(run) == 0


def small_omega(run: Run) -> bool:
    """omega <= 16 K^2 Dim for certain, as the paper's own form of the bound needs"""
    least_dimension, _ = next(dimension_ranges(run, run.pool))
    return run.omega / run.K / run.K <= 16 * least_dimension


@formula("theorem-20", "R")
def theorem_20_bound(Dim: Real, K: Real, L: Real, omega: Real) -> Real:
    return 2 ** (L + 3) * K**2 * Dim + 2 ** (L - 1) * omega


@formula("theorem-20-printed", "R", "legible")
def theorem_20_printed(Dim: Real, K: Real, L: Real) -> Real:
    return 2 ** (L + 4) * K**2 * Dim


@claim(
    "theorem-20",
    "on-E",
    theorem_20_bound,
    theorem_20_printed,
    needs=[of_algorithm_2, *GOOD_EVENT, right_if_stopped_at_once, admissible, rising_width],
    some_checks_need=[small_omega],
)
def theorem_20(run: Run) -> Checks:
    """The regret is at most 2^(L+3) K^2 Dim + 2^(L-1) omega, where K is the last stage's width. The
    regret is the sum of |f* - 1/2| over the wrongly labelled points. The paper's printed form,
    2^(L+4) K^2 Dim, follows for omega = Dim and K >= 1/4, and is checked too.

    As printed: On E, the regret is at most 2^(L+4) K^2 Dim, with Dim itself in the stopping rule.

    Its proof uses lemma-17, lemma-18 and final-model.
    """

    def regret(Dim: float) -> Check:
        return regret_within(run, theorem_20_bound(Dim, run.K, run.L, run.omega))

    def as_printed(Dim: float) -> Check:
        check = regret_within(run, theorem_20_printed(Dim, run.K, run.L))
        return replace(check, quantity="regret, as printed", unmet=why_unmet(small_omega, run))

    yield at_dim(run, regret)
    yield at_dim(run, as_printed)

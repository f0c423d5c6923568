"""The quantities that are solved for, where a closed form exists."""

import math

import pytest
from scipy.optimize import brentq

from bounds.claims.formula import Formula
from bounds.claims.letters import symbols
from bounds.ours.greedy import greedy_score, stage_greedy_2_bound, stage_greedy_bound
from bounds.paper.linear_rates import CriticalMargin

ROOT = Formula("root", "eps*", CriticalMargin(*symbols("d T alpha delta_prime")), "derived")


@pytest.mark.parametrize("root", [1e-9, 1 / 4, 1, 5])
def test_the_critical_margin_at_alpha_zero(root):
    # With T = 1 and lam = 2, Eq. 7 is d = 9 eps^2.
    found = ROOT(dimension=9 * root**2, size=1, alpha=0, delta_prime=math.exp(-2))
    assert found == pytest.approx(min(root, 1), rel=1e-14, abs=0)


@pytest.mark.parametrize(("dimension", "root"), [(3 / 64, 1 / 2), (3 / 4, 1), (30, 1)])
def test_the_critical_margin_under_a_hard_margin(dimension, root):
    # With lam = 1/16, Eq. 7's right side is 3 eps^2/16 below 1, and infinite above.
    found = ROOT(dimension=dimension, size=100, alpha=math.inf, delta_prime=math.exp(-1 / 16))
    assert found == pytest.approx(root, rel=1e-14)


def test_the_first_greedy_scores_on_a_line():
    # b(3) and b(4) are (1 + 2 b)^(1/2) - 1, for b = b(2) and b = b(3).
    third = math.sqrt(3) - 1
    expected = [1, 1, third, math.sqrt(1 + 2 * third) - 1]
    assert [greedy_score(step, 1) for step in (1, 2, 3, 4)] == pytest.approx(expected)


@pytest.mark.parametrize(  # the second is more than 64-bit indices can count
    ("length", "longest"), [(0.9 * 2**63, 0.9 * 2**63), (1.1 * 2**63, math.inf)]
)
def test_a_long_greedy_stage_has_about_two_and_a_half_d_over_eps_squared_picks(length, longest):
    # b(n) = c d/n is a fixed point of the halving when c = 2 log(1 + c).
    constant = brentq(lambda c: c - 2 * math.log1p(c), 1, 4)
    found = stage_greedy_bound(dimension=3, threshold=math.sqrt(constant * 3 / length))
    assert found == pytest.approx(longest, rel=1e-6)


@pytest.mark.parametrize(("excess", "longest"), [(0.9e-9, 2), (1.1e-9, 0)])
def test_a_score_within_rounding_of_the_threshold_may_still_be_picked(excess, longest):
    assert stage_greedy_bound(dimension=1, threshold=math.sqrt(1 + excess)) == longest


def test_a_critical_margin_that_is_a_float_is_found_exactly():
    assert ROOT(dimension=3 * 1025 / 16, size=1024, alpha=0, delta_prime=1 / math.e) == 1 / 4


@pytest.mark.parametrize(("share", "longest"), [(1 + 2e-10, 2), (1 - 2e-10, 3)])
def test_the_sharper_stage_bound_allows_for_picks_that_nearly_tie(share, longest):
    # On a line, two picks of s/tau need a first score of ((1 + s/tau)^2 - 1)/2, which is tau here.
    tau = 1 + 1e-9
    score = tau * (math.sqrt(1 + 2 * tau) - 1)
    assert stage_greedy_2_bound(dimension=1, threshold=math.sqrt(share * score)) == longest


def test_the_sharper_stage_bound_is_d_over_eps_squared_until_it_passes_2_to_the_62():
    assert stage_greedy_2_bound(dimension=3, threshold=2**-30) == pytest.approx(3 * 2**60, rel=0.01)
    assert stage_greedy_2_bound(dimension=5, threshold=2**-30) == math.inf

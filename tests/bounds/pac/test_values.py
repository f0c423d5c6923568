"""Exact failure probabilities against known values, and against other derivations."""

import math
from fractions import Fraction
from functools import partial

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import beta

from bounds.pac.conjunctions import conjunction_chain_failure, conjunction_failure
from bounds.pac.exact import learner_failure
from bounds.pac.finite import (
    consistent_failure,
    deviation_failure,
    hoeffding_failure,
    minimiser_failure,
    uniform_width_bound,
)
from bounds.pac.measuring import least_sample_size
from bounds.pac.rectangles import rectangle_failure, small_box_chance
from bounds.pac.universal import universal_failure
from reference.base.limits import TooLargeError
from reference.pac import Conjunction, learn_conjunction

sixteenths = st.integers(1, 15).map(lambda count: Fraction(count, 16))
tenths = st.integers(0, 10).map(lambda count: Fraction(count, 10))


def mass(count, trials, chance):
    return math.comb(trials, count) * chance**count * (1 - chance) ** (trials - count)


def test_rectangles():
    failure = partial(rectangle_failure, 0.25, epsilon=0.1)
    assert round(failure(50), 9) == 0.189699677
    assert round(failure(100), 9) == 0.005325876
    assert f"{failure(212):.6e}" == "3.079317e-07"
    assert least_sample_size(failure, 0.02) == 83
    assert least_sample_size(partial(rectangle_failure, 1, epsilon=0.1), 0.02) == 87


def test_a_target_no_heavier_than_epsilon_is_never_missed():
    assert rectangle_failure(0.1, 0, 0.1) == 0
    assert rectangle_failure(0.11, 1, 0.1) == pytest.approx(1, abs=1e-15)
    assert conjunction_failure(5, 3, 0, 0.125) == 0


@pytest.mark.parametrize(("positives", "share"), [(2, 0.3), (7, 0.6), (40, 0.9), (10**5, 0.99995)])
def test_the_small_box_formula_is_the_law_of_a_product_of_two_ranges(positives, share):
    side = beta(positives - 1, 2)
    rest, _ = quad(lambda x: side.pdf(x) * side.cdf(share / x), share, 1)
    expected = side.cdf(share) + rest
    assert small_box_chance(positives=positives, share=share) == pytest.approx(expected, rel=1e-8)


def test_conjunctions_on_three_variables():
    expected = list(map(Fraction, ["169/512", "735/1024", "1753/2048", "2401/4096"]))
    assert [conjunction_failure(3, length, 4, 0.1) for length in range(4)] == expected
    targets = [Conjunction(3, [1, -2, 3][:length]) for length in range(4)]
    assert [conjunction_chain_failure(target, 4, 0.1) for target in targets] == expected


def test_conjunctions_on_ten_variables():
    def failures(samples):
        return [conjunction_failure(10, length, samples, 0.1) for length in range(11)]

    assert max(failures(149)) == failures(149)[3]
    assert f"{float(failures(149)[3]):.6e}" == "3.147851e-06"
    assert least_sample_size(lambda samples: max(failures(samples)), 0.02) == 63


@given(st.integers(0, 3), st.integers(1, 8), st.integers(0, 15), sixteenths)
def test_conjunctions_by_summing_over_positives_and_surplus(length, free, samples, share):
    target = Fraction(1, 2**length)
    epsilon = share * target
    expected = (1 - target) ** samples + sum(
        mass(positives, samples, target) * mass(surplus, free, Fraction(2, 2**positives))
        for positives in range(1, samples + 1)
        for surplus in range(free + 1)
        if target * (1 - Fraction(1, 2**surplus)) > epsilon
    )
    assert conjunction_failure(length + free, length, samples, epsilon) == expected


def test_hoeffding_counts_the_boundary_that_floats_would_lose():
    assert not abs(60 / 100 - 0.5) >= 0.1
    failure = hoeffding_failure(0.5, 100, 0.1)
    assert round(float(failure), 9) == 0.056887934
    assert failure == Fraction(2 * sum(math.comb(100, j) for j in range(60, 101)), 2**100)


@given(tenths, st.sampled_from([1, 7, 10, 20]), st.sampled_from(["0.1", "0.15", "0.3"]))
def test_tails_by_summing_masses(error, samples, decimal):
    gap, given_as = Fraction(decimal), float(decimal)
    law = {Fraction(j, samples) - error: mass(j, samples, error) for j in range(samples + 1)}
    assert sum(shift * chance for shift, chance in law.items()) == 0  # E[R_S] = R
    for side, size in [("both", abs), ("below", lambda x: -x), ("above", lambda x: x)]:
        reached = sum(chance for shift, chance in law.items() if size(shift) >= gap)
        passed = sum(chance for shift, chance in law.items() if size(shift) > gap)
        assert hoeffding_failure(float(error), samples, given_as, side=side) == reached
        some = deviation_failure(3, float(error), samples, given_as, side=side)
        assert some == pytest.approx(float(1 - (1 - passed) ** 3), rel=1e-12, abs=0)


def test_independent_hypotheses_show_that_142_cannot_be_lowered():
    failures = [consistent_failure(3**10 - 1, 0.1001, samples) for samples in (141, 142, 149)]
    assert [round(one, 6) for one in failures] == [0.020330, 0.018314, 0.008795]


def test_independent_deviations():
    width = uniform_width_bound(log_size=math.log(100), samples=200, delta=0.05)
    assert round(width, 6) == 0.143997
    assert round(deviation_failure(100, 0.5, 200, width), 6) == 0.004961


def test_a_tiny_chance_survives_rounding():
    with mpmath.workdps(200):
        expected = float(1 - (1 - mpmath.mpf("0.9") ** 2000) ** 10**50)
    assert consistent_failure(10**50, 0.1, 2000) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(("variables", "least"), [(3, 45), (4, 65), (6, 194)])
def test_the_universal_class(variables, least):
    failure = partial(universal_failure, variables, epsilon=0.1)
    assert least_sample_size(failure, 0.02) == least


@given(st.integers(1, 4), st.integers(0, 30), sixteenths)
def test_the_universal_class_by_the_chain_of_points_seen(variables, samples, epsilon):
    shares = [Fraction(seen, 2**variables) for seen in range(2**variables + 1)]
    law = [share == 0 for share in shares]
    for _ in range(samples):
        law = [
            law[at] * share + (law[at - 1] * (1 - shares[at - 1]) if at else 0)
            for at, share in enumerate(shares)
        ]
    expected = sum(one for one, share in zip(law, shares, strict=True) if 1 - share > epsilon)
    assert universal_failure(variables, samples, epsilon) == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda: rectangle_failure(0.5, 10**6, 0.1),
        lambda: conjunction_failure(10**6, 0, 5, 0.1),
        lambda: conjunction_failure(100, 0, 10**6, 0.1),
        lambda: conjunction_chain_failure(Conjunction(10, []), 100, 0.1),
        lambda: conjunction_chain_failure(Conjunction(40, []), 1, 0.1),
        lambda: hoeffding_failure(0.5, 10**6, 0.1),
        lambda: minimiser_failure(2, 0.5, 0.1, 10**8),
        lambda: consistent_failure(2, 0.5, 10**30),
        lambda: universal_failure(40, 5, 0.1),
        lambda: universal_failure(11, 50_000, 0.1),
        lambda: learner_failure(learn_conjunction, Conjunction(4, []), 0.1),
    ],
)
def test_work_that_would_not_finish_is_refused(call):
    with pytest.raises(TooLargeError, match="the limit is"):
        call()


def chain(distribution):
    return conjunction_chain_failure(Conjunction(2, [1]), 3, 0.1, distribution)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rectangle_failure(1.5, 5, 0.1), "mass must be"),
        (lambda: universal_failure(3, 2.5, 0.1), "samples must be"),
        (lambda: conjunction_failure(3, 4, 5, 0.1), "at most variables"),
        (lambda: hoeffding_failure(0.5, 0, 0.1), "samples must be"),
        (lambda: hoeffding_failure(0.5, 5, 0.1, side="left"), "side must be"),
        (lambda: consistent_failure(2**2000, 0.5, 5), "at most 10"),
        (lambda: conjunction_chain_failure([1], 3, 0.1), "target must be"),
        (lambda: learner_failure(learn_conjunction, [1], 0.1), "target must be"),
        (lambda: chain([0.5, 0.5]), "map points to weights"),
        (lambda: chain({(0, 1): 0}), "positive weight"),
        (lambda: chain({(0, 1): -1}), "a weight must be"),
        (lambda: chain({(0, 1, 1): 1}), "3 columns"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

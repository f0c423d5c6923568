import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bounds.pac import (
    conjunctions,
    consistent_sample_size,
    finite,
    normal_forms,
    rectangle_sample_size,
    uniform_sample_size,
    universal,
)
from bounds.pac.exact import as_printed
from bounds.pac.measuring import least_sample_size, sample_size

percents = st.integers(1, 99).map(lambda count: Fraction(count, 100))


@pytest.mark.parametrize(("hypotheses", "value"), [(3**10, 148.9815), (3**10 + 1, 148.9816)])
def test_the_149_of_the_slides(hypotheses, value):
    log_size = math.log(hypotheses)
    assert (
        round(finite.consistent_size_bound(log_size=log_size, epsilon=0.1, delta=0.02), 4) == value
    )
    size = consistent_sample_size(log_size, 0.1, 0.02)
    assert (size, type(size)) == (149, int)
    assert consistent_sample_size(log_size, 0.1, 0.02, sharp=True) == 142


def test_rectangles_and_hoeffding():
    assert rectangle_sample_size(0.1, 0.02) == 212
    assert rectangle_sample_size(0.1, 0.02, sharp=True) == 210
    assert uniform_sample_size(0, 0.1, 0.02) == 231
    assert uniform_sample_size(10 * math.log(3), 0.1, 0.02) == 780


@pytest.mark.parametrize(
    ("formula", "values", "size"),
    [
        (conjunctions.conjunctions_size_bound, {"variables": 10}, 149),
        (universal.universal_size_bound, {"variables": 3}, 95),
        (universal.universal_size_bound, {"variables": 4}, 151),
        (universal.universal_size_bound, {"variables": 6}, 483),
        (universal.universal_size_bound, {"variables": 10}, 7137),
        (normal_forms.dnf_size_bound, {"variables": 10, "terms": 3}, 369),
        (normal_forms.cnf_size_bound, {"clauses": 1160}, 8080),
        (finite.hoeffding_size_bound, {}, 231),
    ],
)
def test_the_size_for_each_class(formula, values, size):
    assert sample_size(formula, 0.1, 0.02, **values) == size


@given(st.integers(1, 10**9), percents, percents)
def test_each_size_is_the_first_at_which_its_bound_is_at_most_delta(hypotheses, epsilon, delta):
    log_size = math.log(hypotheses)
    for size, bound in [
        (consistent_sample_size(log_size, epsilon, delta), lambda m: math.exp(-m * epsilon)),
        (uniform_sample_size(log_size, epsilon, delta), lambda m: 2 / math.exp(2 * m * epsilon**2)),
    ]:
        assert hypotheses * bound(size) <= delta < hypotheses * bound(size - 1)
    size = rectangle_sample_size(epsilon, delta, sharp=True)
    assert 4 * (1 - epsilon / 4) ** size <= delta < 4 * (1 - epsilon / 4) ** (size - 1)


@pytest.mark.parametrize("power", range(1, 13))
def test_a_whole_number_is_not_rounded_up(power):
    assert consistent_sample_size(0, 0.1, Fraction(9, 10) ** power, sharp=True) == power


def test_a_huge_size_is_right_to_the_last_digit():
    with localcontext(prec=200):
        expected = math.ceil((2**300 + Decimal(50).ln()) * 10)
        tiny = math.ceil(Decimal(50).ln() / -(1 - Decimal("1e-80")).ln())
    assert consistent_sample_size(2**300, 0.1, 0.02) == expected
    assert consistent_sample_size(0, 1e-80, 0.02, sharp=True) == tiny


@pytest.mark.parametrize("tenth", [0.1, np.float64(0.1), np.float32(0.1), Fraction(1, 10)])
def test_a_float_is_read_as_it_prints(tenth):
    assert as_printed(tenth, "epsilon") == Fraction(1, 10)


@pytest.mark.parametrize("bad", [-1, math.nan, math.inf, "0.1", None, True, 10**400])
@pytest.mark.parametrize("name", ["log_size", "epsilon", "delta"])
def test_bad_input_is_named(name, bad):
    with pytest.raises(ValueError, match=name):
        consistent_sample_size(**{"log_size": 1, "epsilon": 0.1, "delta": 0.1, name: bad})


@pytest.mark.parametrize(("epsilon", "delta"), [(0, 0.1), (1, 0.1), (0.1, 0), (0.1, 1)])
def test_the_ends_of_the_interval_are_refused(epsilon, delta):
    with pytest.raises(ValueError, match=r"in \(0, 1\)"):
        consistent_sample_size(1, epsilon, delta)


def test_the_least_size_is_found_wherever_it_is():
    for first in range(70):
        assert least_sample_size(lambda m, first=first: 0.1 if m >= first else 1, 0.1) == first
    with pytest.raises(ValueError, match="limit"):
        least_sample_size(lambda _: 1, 0.1)

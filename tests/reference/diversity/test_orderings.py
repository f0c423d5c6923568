from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.linalg import hadamard

from reference import FiniteClass, LinearClass, greedy_ordering, ordering_sum, widest_ordering
from tests import oracles
from tests.examples import tables


@settings(max_examples=25)
@given(tables(functions=4, points=4, steps=2))
def test_the_orderings_against_the_definition(table):
    function_class, size, exact = FiniteClass(table), len(table[0]), oracles.rational(table)
    widest, greedy = widest_ordering(function_class), greedy_ordering(function_class).tolist()
    assert sorted(widest) == sorted(greedy) == list(range(size))
    assert ordering_sum(function_class, widest) == oracles.dimension(
        oracles.finite_scores, table, size
    )
    picks = oracles.greedy(oracles.finite_scores, exact, range(size), 0)
    assert greedy[: len(picks)] == picks
    scores = (oracles.finite_scores(exact, greedy[:t], [x])[0] for t, x in enumerate(greedy))
    assert ordering_sum(function_class, greedy) == sum(scores)


def test_a_linear_class_and_part_of_a_pool():
    line = LinearClass([[1.0], [0.5], [1.0], [0.0]])
    assert greedy_ordering(line).tolist() == [0, 2, 1, 3]
    assert ordering_sum(line, [1, 0]) == pytest.approx(1 / 4 + 1 / 1.25)
    assert ordering_sum(line, widest_ordering(line)) == pytest.approx(1 + 1 / 2 + 1 / 12)
    assert ordering_sum(line, []) == 0


@pytest.mark.parametrize(
    ("order", "ratio"), [(16, 2.13), (32, 2.98), pytest.param(64, 4.31, marks=pytest.mark.thorough)]
)
def test_greedy_falls_ever_further_below_dim(order, ratio):
    values = FiniteClass(np.hstack([0.99 * np.eye(order), (hadamard(order)[:, 1:] + 1) / 2]))
    greedy = ordering_sum(values, greedy_ordering(values))
    one_singleton_last = [*range(order - 1), *range(order, values.size), order - 1]
    assert ratio <= ordering_sum(values, one_singleton_last) / greedy < ratio + 0.01


@pytest.mark.parametrize(
    ("ordering", "cause"), [([0, 0], "twice"), ([6000], "outside"), (range(6000), "the limit")]
)
def test_bad_orderings(ordering, cause):
    with pytest.raises(ValueError, match=cause):
        ordering_sum(LinearClass(np.ones((6000, 1))), ordering)


# On a line, a point adds x^2/(1 + the sum of the earlier squares).
CLASSES = [FiniteClass([[0, 0, 0, 0], [0.5, 1, 0, 0.25]]), LinearClass([[0.5], [1], [0], [0.25]])]


@pytest.mark.parametrize("line", CLASSES)
@pytest.mark.parametrize(
    ("ordering", "expected"),
    [
        ([], 0),
        ([0], Fraction(1, 4)),
        ([0, 1], Fraction(1, 4) + Fraction(4, 5)),
        ([1, 0, 3], 1 + Fraction(1, 8) + Fraction(1, 36)),
    ],
)
def test_the_sum_along_an_ordering(line, ordering, expected):
    assert ordering_sum(line, ordering) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize("line", CLASSES)
def test_greedy_takes_the_longest_first_and_the_origin_last(line):
    assert greedy_ordering(line).tolist() == [1, 0, 3, 2]


def test_the_widest_ordering_holds_each_copy_once():
    # The long point first gives 1 + 1/8 + 1/9; second, 1/4 + 4/5 + 1/9; last, 1/4 + 1/5 + 2/3.
    assert widest_ordering(FiniteClass([[0, 0, 0], [0.5, 1, 0.5]])).tolist() == [1, 0, 2]


def test_a_sum_past_the_limits_is_refused():
    with pytest.raises(ValueError, match=r"5,001 points in the ordering.* is 5,000;"):
        ordering_sum(LinearClass(np.ones((5001, 1))), range(5001))
    with pytest.raises(ValueError, match=r"9,990,000 pairs of functions.* is 8,388,608;"):
        ordering_sum(FiniteClass(np.zeros((1000, 20))), range(20))

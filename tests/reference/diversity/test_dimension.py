import cProfile
from decimal import Decimal
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reference import (
    FiniteClass,
    LinearClass,
    dim,
    diversity_dimension,
    diversity_dimension_bracket,
    widest_ordering,
)
from reference.diversity.large_tables import LargeTable
from tests import oracles
from tests.examples import known_classes, parities, seeds, tables

KNOWN = [row for n in (2, 5) for a in (Fraction(1), Fraction(2, 3)) for row in known_classes(n, a)]


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known[0])
def test_known_answers(known):
    _, table, dimension, _, _ = known
    assert diversity_dimension(FiniteClass(table)) == dimension


@pytest.mark.parametrize(("k", "dimension"), [(1, 1), (2, Fraction(5, 2)), (3, Fraction(55, 12))])
def test_parities(k, dimension):
    assert diversity_dimension(FiniteClass(parities(k))) == dimension


def test_greedy_is_not_the_best_order():
    table = oracles.rational([[0, 0], [0, 1], [0.5, 0.5]])
    picks = oracles.greedy(oracles.finite_scores, table, [0, 1], 0)
    greedy = sum(oracles.finite_scores(table, picks[:t], [x])[0] for t, x in enumerate(picks))
    assert (greedy, diversity_dimension(FiniteClass(table))) == (Fraction(6, 5), Fraction(5, 4))


@given(
    tables(functions=4, points=5) | tables(functions=3, points=5, steps=1) | tables(4, 4, steps=7)
)
@example([[0, 0, 0], [1 / 9, 7 / 9, 1 / 9 + 2**-55], [7 / 9, 1 / 9, 2**-565]])
def test_the_recursion_equals_the_orderings_and_the_bracket_holds_it(table):
    function_class = FiniteClass(table)
    dimension = diversity_dimension(function_class)
    assert isinstance(dimension, Fraction)
    assert dimension == oracles.dimension(oracles.finite_scores, table, len(table[0]))
    low, high = diversity_dimension_bracket(function_class)
    assert low <= dimension <= high


def nearly_tied(seed):
    """A table whose ties are broken by less than a float can hold."""
    sevenths, nudges = np.random.default_rng(seed).integers(0, 4, (2, 4, 5))
    return sevenths * Fraction(1, 7) + nudges * Fraction(1, 10**30)


@given(tables(functions=5, points=6) | tables(4, 7, steps=1) | seeds.map(nearly_tied))
@example([[0, 0, 0], [1 / 9, 7 / 9, 1 / 9 + 2**-55], [7 / 9, 1 / 9, 2**-565]])
@example(nearly_tied(24))  # floats alone prefer the wrong ordering
def test_the_twin_for_large_tables_equals_the_plain_file(table):
    function_class, found = FiniteClass(table), []
    for most in (0, np.inf):
        with patch("reference.diversity.dimension.MAX_PLAIN_TERMS", most):
            found += [(diversity_dimension(function_class), *widest_ordering(function_class))]
    assert found[0] == found[1]
    points = range(function_class.size)
    counts = tuple(x % 3 for x in points)
    twin = LargeTable(function_class.exact_values()).squared_diversity(counts, points)
    assert dict(enumerate(twin)) == dim.squared_diversity(dim.squared_gaps(table), counts)


@pytest.mark.parametrize("public", [diversity_dimension, widest_ordering])
@pytest.mark.parametrize(
    ("function_class", "plain"),
    [
        (FiniteClass(np.tri(5, 4, -1)), [dim.dim, dim.squared_gaps, dim.squared_diversity]),
        (FiniteClass(np.random.default_rng(0).random((9, 12))), [dim.dim]),
        (LinearClass(np.eye(3)), [dim.dim]),
    ],
)
def test_the_plain_file_is_the_code_that_runs(public, function_class, plain):
    with cProfile.Profile() as profile:
        public(function_class)
    assert {function.__code__ for function in plain} <= {call.code for call in profile.getstats()}


def test_a_subclass_is_searched_with_its_own_diversity():
    class Cautious(FiniteClass):
        def squared_diversity(self, queried):
            return 2 * super().squared_diversity(queried)

    assert diversity_dimension(Cautious([[0, 0], [0, 1], [0.5, 0.5]])) == pytest.approx(2 * 5 / 4)


@given(seeds, st.integers(1, 4), st.integers(1, 3))
def test_the_linear_class_likewise(seed, size, columns):
    pool = np.random.default_rng(seed).integers(-2, 3, (size, columns)) / 4
    exact = oracles.dimension(oracles.linear_scores, pool, size)
    assert diversity_dimension(LinearClass(pool)) == pytest.approx(exact, rel=1e-13)
    low, high = diversity_dimension_bracket(LinearClass(pool))
    assert low <= exact <= high


def test_the_bracket_is_tight_where_it_can_be():
    one_point = diversity_dimension_bracket(FiniteClass([[0.25], [0.75]]))
    assert one_point == pytest.approx((0.25, 0.25), rel=1e-11)
    assert diversity_dimension_bracket(LinearClass(np.eye(3))) == pytest.approx((3 * np.log(2), 3))
    for table in ([[0, 0], [0, 1], [0.5, 0.5]], [[0, 0], [1, 0], [0.5, 0.5]]):
        assert diversity_dimension_bracket(FiniteClass(table))[0] == pytest.approx(1.25)


def test_a_short_float_is_its_decimal_and_a_long_one_is_itself():
    assert diversity_dimension(FiniteClass([[0], [0.1]])) == Fraction(1, 100)
    assert diversity_dimension(FiniteClass([[0], [1 / 3]])) == Fraction(1 / 3) ** 2
    assert diversity_dimension(FiniteClass([[0], [Decimal("0.1")]])) == Fraction(1, 100)
    close = FiniteClass([[Fraction(1, 3)], [Fraction(1, 3) + Fraction(1, 10**30)]])
    low, high = diversity_dimension_bracket(close)
    assert low <= diversity_dimension(close) == Fraction(1, 10**60) <= high


def test_repeated_points_are_only_counted():
    harmonic = sum(Fraction(1, k) for k in range(1, 501))
    assert diversity_dimension(FiniteClass([[0] * 500, [1] * 500])) == harmonic
    assert diversity_dimension(LinearClass(np.ones((500, 1)))) == pytest.approx(harmonic)


@pytest.mark.parametrize(
    ("values", "size"),
    [
        (np.random.default_rng(0).random((3, 18)), "262,144 subsets.*limit is 131,072"),
        (np.zeros((2, 2001)), "2,001 points.*limit is 2,000"),
        (np.random.default_rng(0).random((100, 16)), "visits to a pair"),
        (np.repeat([[0, 0], [1 / 9, 1 / 3]], 300, axis=1), "bits of fractions"),
    ],
)
def test_a_search_that_is_too_large_is_refused(values, size):
    with pytest.raises(ValueError, match=f"{size}.*diversity_dimension_bracket"):
        diversity_dimension(FiniteClass(values))


def test_the_linear_bracket_of_one_short_point_is_widened_for_rounding():
    low, high = diversity_dimension_bracket(LinearClass([[0.5]]))
    logdet, dimension = np.log(1.25), 0.25
    assert logdet * (1 - 1e-11) < low < logdet * (1 - 1e-13)
    assert dimension * (1 + 1e-13) < high < dimension * (1 + 1e-11)


def test_the_bracket_survives_scores_that_underflow():
    # Each |x|^2 = 1e-326 rounds to 0, but their sum does not.
    bracket = diversity_dimension_bracket(LinearClass(np.full((100_000, 1), 1e-163)))
    assert bracket == pytest.approx((1e-321, 1e-321), rel=0.02, abs=0)

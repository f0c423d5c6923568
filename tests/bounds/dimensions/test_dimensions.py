import cProfile
from fractions import Fraction
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st

import bounds
from bounds import eluder as plain
from bounds.dimensions.covers import count_labellings
from reference import FiniteClass, LinearClass
from tests import oracles
from tests.examples import known_classes, parities, seeds, tables

KNOWN = [row for n in (2, 6) for row in known_classes(n, Fraction(2, 3))]
KNOWN += [(f"parities {k}", parities(k), None, k, k) for k in (1, 2, 3)]


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known[0])
def test_known_answers(known):
    _, table, _, eluder, pseudo = known
    function_class = FiniteClass(table)
    assert bounds.eluder_dimension(function_class, 0.6) == eluder
    assert bounds.eluder_dimension(function_class, max(map(max, table))) == 0
    assert bounds.pseudo_dimension(function_class) == pseudo


def test_scales_above_the_given_one_count():
    assert bounds.eluder_dimension(FiniteClass([[0, 0], [1, 0.5], [0.5, 1]]), 0.25) == 2


def test_a_sum_that_equals_the_gap_is_decided_exactly():
    # 0.3^2 + 0.4^2 = 0.5^2, so no scale separates the first two points from the third.
    table = [[0, 0, 0], [3, 0, 0], [0, 4, 0], [3, 4, 5]]
    exact = [[Fraction(value, 10) for value in row] for row in table]
    for scale in (0, Fraction(3, 10), Fraction(4, 10)):
        assert bounds.eluder_dimension(FiniteClass(exact), scale) == oracles.eluder_dimension(
            exact, scale
        )


@given(
    tables(functions=5, points=4, steps=4) | tables(functions=4, points=4, steps=10),
    st.integers(0, 4),
)
def test_the_eluder_search_equals_the_definition(table, eighths):
    scale = Fraction(eighths, 8)
    found = bounds.eluder_sequence(FiniteClass(table), scale)
    assert len(found.points) == oracles.eluder_dimension(table, scale)
    assert found.squared_scale >= scale**2
    for step, (point, (f, g)) in enumerate(zip(found.points, found.pairs, strict=True)):
        assert oracles.is_independent(
            table[f], table[g], found.points[:step], point, found.squared_scale
        )


@given(seeds, st.integers(1, 7), st.integers(1, 7), st.sampled_from([1, 2, 5]), st.integers(0, 4))
def test_the_twin_finds_the_plain_files_sequence(seed, functions, points, steps, eighths):
    whole = np.random.default_rng(seed).integers(steps + 1, size=(functions, points))
    table, scale, found = whole * Fraction(1, steps), Fraction(eighths, 8), []
    for most in (-1, np.inf):
        with patch("bounds.dimensions.eluder.MAX_PLAIN_COMPARISONS", most):
            found.append(bounds.eluder_sequence(FiniteClass(table), scale))
    assert found[0] == found[1]
    assert len(found[0].points) == plain.eluder_dimension(table, scale)


@pytest.mark.parametrize("public", [bounds.eluder_dimension, bounds.eluder_sequence])
def test_the_plain_file_is_the_code_that_runs(public):
    with cProfile.Profile() as profile:
        public(FiniteClass(np.tri(9, 8, -1)), 0.5)
    assert plain.eluder_sequence.__code__ in {call.code for call in profile.getstats()}


@pytest.mark.parametrize("seed", range(12))
def test_the_searches_on_classes_with_room_for_long_witnesses(seed):
    table = np.random.default_rng(seed).integers(0, 4, (5 + seed, 4)) / 4
    function_class = FiniteClass(table)
    assert bounds.eluder_dimension(FiniteClass(table[:5]), 0) == oracles.eluder_dimension(
        table[:5], 0
    )
    assert bounds.pseudo_dimension(function_class) == oracles.pseudo_dimension(table.tolist())


@given(tables(functions=10, points=4, steps=3))
def test_the_shattered_set_is_shattered_and_largest(table):
    found = bounds.shattered_set(FiniteClass(table))
    assert len(found.points) == oracles.pseudo_dimension(table)
    levels = list(zip(found.points, found.levels, strict=True))
    assert len({tuple(f[x] >= level for x, level in levels) for f in table}) == 2 ** len(levels)


@given(tables(functions=7, points=3), st.integers(0, 8))
def test_the_cover_is_the_smallest(table, eighths):
    radius, values = Fraction(eighths, 8), np.array(table)

    def covers(rows):
        return all(any(abs(f - values[row]).max() <= radius for row in rows) for f in values)

    cover = bounds.smallest_cover(FiniteClass(table), radius)
    assert covers(cover)
    assert not any(map(covers, combinations(range(len(table)), len(cover) - 1)))


@pytest.mark.parametrize(("size", "dimension", "count"), [(4, 1, 2), (6, 2, 12), (6, 3, 32)])
def test_labellings_in_general_position_follow_covers_count(size, dimension, count):
    points = np.random.default_rng(0).standard_normal((size, dimension))
    # With sgn(0) = +1, w = 0 labels every point +1, which no other w may do.
    assert count_labellings(points) - count in {0, 1}
    assert count_labellings(np.abs(points)) == count


@pytest.mark.parametrize(
    ("search", "cause"),
    [
        (
            lambda wide: bounds.eluder_dimension(wide, 0),
            "50 distinct points.*limit is 20; use eluder_dimension_bracket",
        ),
        (bounds.pseudo_dimension, "limit of 3,000,000 steps.*upper bound"),
        (lambda wide: bounds.smallest_cover(wide, 0.1), "200 functions.*limit is 128"),
        (lambda wide: bounds.eluder_dimension(wide, -1), "scale"),
        (lambda _: bounds.pseudo_dimension(LinearClass([[1]])), "FiniteClass"),
    ],
)
def test_refusals(search, cause):
    with pytest.raises(ValueError, match=cause):
        search(FiniteClass(np.random.default_rng(0).random((200, 50))))


def test_lemma_23_does_not_count_a_gap_that_equals_its_scale():
    """At T = 9 the scale is 1/3, so dim_E is 0 and only the bound's constant 2 is left."""
    function_class = FiniteClass([[Fraction(0)] * 9, [Fraction(1, 3)] * 9])
    (row,) = bounds.claim("lemma-23").evaluate(function_class)
    assert row.bound == 2


def test_a_failed_solver_is_not_taken_for_an_answer(monkeypatch):
    failed = scipy.optimize.OptimizeResult(success=False, status=4, message="stalled", x=None)
    for solver in ("milp", "linprog"):
        monkeypatch.setattr(scipy.optimize, solver, lambda *_, **__: failed)
    with pytest.raises(ValueError, match="stalled"):
        bounds.smallest_cover(FiniteClass([[0], [1]]), 0.5)
    with pytest.raises(ValueError, match="stalled"):
        count_labellings(np.eye(2))

from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import FiniteClass
from reference.fast import finite
from tests.reference.fast.pools import TABLES, random_table, same_picks


@pytest.mark.parametrize("make", TABLES)
@given(
    seed=st.integers(0, 2**32),
    functions=st.integers(1, 7),
    size=st.integers(1, 80),
    threshold=st.sampled_from([0, 0.1, 0.25, 0.5, 1]),
)
def test_same_picks_on_small_tables(make, seed, functions, size, threshold):
    rng = np.random.default_rng(seed)
    function_class = FiniteClass(make(rng, functions, size))
    candidates = rng.permutation(size)[: size - size // 5]
    with patch.multiple(finite, _FAN=3, _SMALLEST_LEAF=2):  # a deep tree on few points
        same_picks(function_class, threshold, candidates)
    with patch.multiple(finite, _MOST_PAIRS_IN_A_TREE=0, _CELLS_IN_CACHE=200):
        same_picks(function_class, threshold, candidates)


@pytest.mark.parametrize("make", TABLES)
def test_same_picks_in_a_tree_of_the_usual_shape(make):
    table = make(np.random.default_rng(0), 5, 2_500)  # four levels, each with a last node not full
    assert 200 < len(same_picks(FiniteClass(table), 0.05)) < 2_500


def test_a_score_on_the_floor_is_not_picked():
    # After n picks every score is 1/(n + 1).
    assert same_picks(FiniteClass([[0] * 40, [1] * 40]), 0.25) == list(range(15))


def test_a_tie_below_the_floor_is_passed_over():
    assert same_picks(FiniteClass([[0, 0], [0.5, 0.5 * (1 + 1e-13)]]), 0.5) == [1]


def test_fractions_are_selected_as_floats():
    table = [[Fraction(row * point % 7, 7) for point in range(30)] for row in range(4)]
    assert same_picks(FiniteClass(table), 0.3)


def test_leaves_grow_to_keep_the_tree_in_its_memory(monkeypatch):
    monkeypatch.setattr(finite, "_MAX_CELLS", 1_000)
    table = random_table(np.random.default_rng(1), 6, 2_000)
    assert sum(level.size for level in finite.GapTree(table)._levels) < 1_200
    assert same_picks(FiniteClass(table), 0.1)


@pytest.mark.parametrize(
    ("functions", "size", "cells"), [(10, 50, 100), (300, 12, finite._MAX_CELLS)]
)
def test_too_many_pairs_get_no_tree(monkeypatch, functions, size, cells):
    monkeypatch.setattr(finite, "_MAX_CELLS", cells)
    monkeypatch.delattr(finite, "GapTree")
    assert same_picks(FiniteClass(random_table(np.random.default_rng(2), functions, size)), 0.3)

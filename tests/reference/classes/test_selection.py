from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg.lapack import dpstrf

import reference
from reference import FiniteClass, LinearClass, problems, select, squared_diversity
from reference.classes.selection import best_pick
from tests import oracles
from tests.examples import admissible_selector, is_lively, tables


def lapack_picks(pool, threshold):
    if not (np.linalg.norm(pool, axis=1) > threshold).any():
        return []
    _, pivots, rank, _ = dpstrf(pool @ pool.T + np.eye(len(pool)), tol=1 + threshold**2, lower=1)
    return (pivots[:rank] - 1).tolist()


@pytest.mark.parametrize(
    ("size", "dimension", "width"), [(1500, 2, "paper"), (800, 1, 2.0), (900, 6, 1.5)]
)
def test_every_stage_equals_lapacks_pivoted_cholesky(size, dimension, width):
    problem = problems.linear(size, dimension, seed=dimension)
    trace = reference.run_linear(problem.pool, problem.labels, width=width)
    assert is_lively(trace)
    left = np.arange(size)
    for stage in trace.stages:
        assert (
            stage.queried.tolist()
            == left[lapack_picks(problem.pool[left], stage.threshold)].tolist()
        )
        left = np.setdiff1d(left, [*stage.queried, *stage.confident])


@given(tables(functions=5, points=10), st.integers(0, 16))
def test_finite_picks_equal_the_rational_oracle(table, sixteenths):
    points, threshold = range(len(table[0])), Fraction(sixteenths, 16)
    expected = oracles.greedy(oracles.finite_scores, table, points, threshold)
    assert select(FiniteClass(table), points, float(threshold)).tolist() == expected


@given(tables(functions=5, points=6), st.lists(st.integers(0, 5), max_size=6))
def test_finite_diversity_equals_the_supremum(table, queried):
    size = len(table[0])
    queried = [point % size for point in queried]
    expected = oracles.finite_scores(table, queried, range(size))
    assert squared_diversity(FiniteClass(table), queried) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(("size", "length"), [(110, 110), (111, 110), (200, 116)])
def test_first_stage_on_copies_of_one_point(size, length):
    trace = reference.run_linear(np.ones((size, 1)), np.ones(size))
    assert trace.stages[0].queried.tolist() == list(range(length))


def test_a_score_equal_to_the_threshold_is_not_picked():
    assert select(LinearClass(np.ones((9, 1))), range(9), 0.5).tolist() == [0, 1, 2]


@pytest.mark.parametrize(("shortfall", "first"), [(4e-13, 0), (6e-13, 1)])
def test_scores_within_a_relative_1e_12_tie(shortfall, first):
    pool = [[0.5 * (1 - shortfall)], [0.5]]
    assert select(LinearClass(pool), [1, 0], 0.1)[0] == first


def test_a_tied_point_must_still_be_above_the_threshold():
    assert select(LinearClass([[0.5], [0.5 + 1e-14]]), [0, 1], 0.5).tolist() == [1]


def test_only_candidates_are_picked():
    function_class = LinearClass([[1], [0.2], [0.9], [0.5], [0]])
    assert select(function_class, {1, 3, 4}, 0).tolist() == [3, 1]
    assert select(function_class, [], 0.1).tolist() == []


@pytest.mark.parametrize(
    ("candidates", "threshold", "cause"),
    [
        ([0, 0], 0.1, "twice"),
        ([2], 0.1, "outside"),
        ([-1], 0.1, "outside"),
        ([0.5], 0.1, "whole"),
        ([True], 0.1, "whole"),
        ([0], -1, "threshold"),
        ([0], np.nan, "threshold"),
    ],
)
def test_bad_arguments_are_named(candidates, threshold, cause):
    with pytest.raises(ValueError, match=cause):
        select(LinearClass([[1], [1]]), candidates, threshold)


def test_another_selector_is_used_and_counts_as_admissible():
    pool, labels = [[1], [0.5], [0.9]], [1, 1, 1]
    smallest_first = admissible_selector(np.argmin)
    trace = reference.run_linear(pool, labels, select=smallest_first)
    assert (trace.stages[0].queried.tolist(), trace.selection) == ([1, 2, 0], "admissible")
    assert reference.run_linear(pool, labels, select=select).selection == "greedy"
    other = reference.run_nonlinear(LinearClass(pool), labels, select=smallest_first)
    assert other.stages[0].queried.tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        (lambda *_: [0, 0], "twice"),
        (lambda *_: [0], "point 0, which is not a candidate"),
        (3, "select"),
    ],
)
def test_a_selector_cannot_ask_for_a_label_twice(selector, cause):
    with pytest.raises(ValueError, match=cause):
        reference.run_linear([[1], [0], [0]], [1, 1, 1], select=selector)


def test_a_score_exactly_at_the_edge_of_a_tie_is_tied():
    assert best_pick(np.array([1 - 1e-12, 1]), floor=0) == 0


def test_the_first_stray_pick_is_named():
    with pytest.raises(ValueError, match="picked point 1,"):
        reference.run_linear(np.zeros((9, 1)), np.ones(9), select=lambda *_: [1, 2])

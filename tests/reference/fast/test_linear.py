from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg.lapack import dpstrf

from reference import KernelClass, LinearClass, fast
from reference.classes.kernel_features import GaussianKernel
from reference.fast import linear
from reference.fast.linear import Ceiling, StagePicks, burst
from reference.problems.synthetic import uniform_in_ball
from tests.reference.fast.pools import POOLS, same_picks, unit_rows


def tiny_lists():
    """Lists a few points long, so that a small pool nests them as a huge one does."""
    return patch.multiple(
        linear, _LONG=8, _SHORTEST=2, _SHRINKAGE=4, _FEWEST_PICKS=1, _LEAST_PASSES=0
    )


@pytest.fixture
def lists_alone(monkeypatch):
    """Takes away the last resort, which would hide lists that give up early."""
    monkeypatch.delattr(linear, "best_pick")


@pytest.fixture
def depths(monkeypatch, lists_alone):
    """How many lists lie around each list that is drained."""
    drain, open_lists, seen = linear._drain, [], []

    def counting(*arguments):
        seen.append(len(open_lists))
        open_lists.append(arguments)
        best = drain(*arguments)
        open_lists.pop()
        return best

    monkeypatch.setattr(linear, "_drain", counting)
    return seen


@pytest.mark.parametrize("make", POOLS)
@given(
    seed=st.integers(0, 2**32),
    size=st.integers(1, 150),
    dimension=st.integers(1, 8),
    threshold=st.sampled_from([0, 0.01, 0.1, 0.25, 0.5, 1]),
)
def test_same_picks_on_small_pools(make, seed, size, dimension, threshold):
    rng = np.random.default_rng(seed)
    function_class = LinearClass(make(rng, size, dimension))
    candidates = rng.permutation(size)[: size - size // 5]
    with tiny_lists():
        same_picks(function_class, threshold, candidates)


@pytest.mark.parametrize("make", POOLS)
def test_same_picks_with_lists_of_the_usual_length(lists_alone, make):
    pool = make(np.random.default_rng(0), 6_000, 4)
    assert 100 < len(same_picks(LinearClass(pool), 0.051)) < 3_000


@pytest.mark.parametrize(("dimension", "threshold"), [(1, 0.04), (2, 0.05), (5, 0.06), (12, 0.08)])
def test_same_picks_through_deeply_nested_lists(depths, dimension, threshold):
    with tiny_lists():
        same_picks(
            LinearClass(uniform_in_ball(np.random.default_rng(1), 2_500, dimension)), threshold
        )
    assert max(depths) >= 3


def test_same_picks_through_nested_lists_of_the_usual_length(depths):
    same_picks(LinearClass(uniform_in_ball(np.random.default_rng(2), 80_000, 2)), 0.04)
    assert max(depths) >= 2


def test_same_picks_for_a_kernel(depths):
    kernel_class = KernelClass(
        uniform_in_ball(np.random.default_rng(3), 700, 2), GaussianKernel(1.5)
    )
    with tiny_lists():
        same_picks(kernel_class, 0.13)
    assert max(depths) >= 2


def test_same_picks_with_more_columns_than_points():
    assert (
        len(same_picks(LinearClass(uniform_in_ball(np.random.default_rng(4), 60, 200)), 0.1)) == 60
    )


def test_the_picks_are_lapacks_pivots():
    pool, threshold = uniform_in_ball(np.random.default_rng(5), 2_500, 3), 0.06
    _, pivots, count, _ = dpstrf(pool @ pool.T + np.eye(2_500), tol=1 + threshold**2, lower=1)
    picks = fast.select(LinearClass(pool), np.arange(2_500), threshold)
    assert picks.tolist() == (pivots[:count] - 1).tolist()


@pytest.mark.parametrize("power", range(1, 6))
def test_a_score_on_the_floor_is_not_picked_and_one_just_above_is(power):
    # After n copies of x = 1, every score is 1/(n + 1).
    ones, threshold = LinearClass(np.ones((1_100, 1))), 2.0**-power
    assert same_picks(ones, threshold) == list(range(4**power - 1))
    assert same_picks(ones, threshold * (1 - 1e-15)) == list(range(4**power))


def test_a_tie_below_the_floor_is_passed_over():
    pool = [[0.5 * (1 - 1e-13), 0], [0, 0.5 * (1 + 1e-13)]]
    assert same_picks(LinearClass(pool), 0.5) == [1]


def test_a_tie_is_not_cut_off_a_list(lists_alone):
    # Scores this small barely move, and each list would end inside a group of ties.
    rng = np.random.default_rng(6)
    lengths = 1e-8 * (1 - 0.35e-12 * rng.integers(40, size=(300, 1)))
    with tiny_lists():
        same_picks(LinearClass(lengths), 0)


@pytest.mark.parametrize("scale", [0, 1e-100, 1e-155, 3e-162])
def test_scores_that_underflow(scale):
    with tiny_lists():
        same_picks(LinearClass(scale * uniform_in_ball(np.random.default_rng(7), 50, 2)), 0)


def test_a_kernel_with_no_features():
    nothing = KernelClass(np.ones((5, 1)), lambda left, right: 0 * left @ right.T)
    assert same_picks(nothing, 0) == []


def test_bursts_stay_far_more_accurate_than_a_tie_is_wide(monkeypatch):
    errors = []

    def checked(columns, scores, inverse, ceiling):
        picks = burst(columns, scores, inverse, ceiling)
        picked, free = columns[:, picks], np.isfinite(scores)
        matrix = np.linalg.inv(inverse) + picked @ picked.T
        fresh = (columns * np.linalg.solve(matrix, columns)).sum(axis=0)
        errors.append(np.abs(scores - fresh)[free].max() / fresh.max())
        return picks

    monkeypatch.setattr(linear, "burst", checked)
    fast.select(LinearClass(unit_rows(np.random.default_rng(8), 5_000, 2)), np.arange(5_000), 0.025)
    assert 0 < max(errors) < 2e-14


def test_updated_scores_are_the_references():
    linear_class, points = (
        LinearClass(uniform_in_ball(np.random.default_rng(9), 50, 6)),
        np.arange(50),
    )
    so_far = StagePicks(linear_class.features.T)
    so_far.add(points[:10])
    old = so_far.scores(points, so_far.columns, so_far.inverse)
    so_far.add(points[10:14])
    expected = np.where(points < 14, -np.inf, linear_class.squared_diversity(points[:14]))
    np.testing.assert_allclose(so_far.updated_scores(points, so_far.columns, old, 4), expected)


def test_a_ceiling_falls_to_the_best_score_that_a_point_left_off_could_have():
    before, after = np.array([[3.0, 1], [1, 2]]), np.array([[9.0, 0], [0, 4]])
    angles = np.linspace(0, np.pi, 10_000)
    on_the_cut = np.linalg.cholesky(before) @ [np.cos(angles), np.sin(angles)] * np.sqrt(0.1)
    best = (on_the_cut * np.linalg.solve(after, on_the_cut)).sum(axis=0).max()
    height = Ceiling(0.001).with_cut(0.1, before).height(np.linalg.inv(after), 0.09)
    assert best < height < best * (1 + 1e-6)

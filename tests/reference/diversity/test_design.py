import math
import tracemalloc
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from reference import LinearClass, compare_designs, g_optimal_design, problems, select
from reference.base.progress import listening
from reference.diversity import design as design_module
from reference.diversity import design_programs as programs


def measured(pool, weights):
    information = np.eye(pool.shape[1]) + pool.T @ np.diag(weights) @ pool
    value = max(x @ np.linalg.solve(information, x) for x in pool)
    return value, np.log(np.linalg.det(information))


def test_quadratic_regression_gets_its_textbook_design():
    grid = np.linspace(-1, 1, 21)
    design = g_optimal_design(np.vander(grid, 3))
    assert design.weights[[0, 10, 20]] == pytest.approx([1 / 3] * 3, abs=1e-3)
    assert design.logdet == pytest.approx(math.log(4 / 27), abs=1e-5)
    assert design.value - design.gap == pytest.approx(3)
    assert design.gap < 1e-3


@pytest.mark.parametrize(
    ("pool", "rank"),
    [
        (problems.linear(60, 2).pool @ np.random.default_rng(0).standard_normal((2, 5)), 2),
        (problems.linear(80, 3).pool * [1, 1e-3, 1e-6], 3),
        (np.eye(9)[:4], 4),
        ([[0.3, 0.4]], 1),
        (np.zeros((3, 2)), 0),
    ],
)
def test_the_classical_value_is_the_rank_of_the_pool(pool, rank):
    design = g_optimal_design(pool)
    assert design.value == pytest.approx(rank, abs=1e-3)
    assert design.weights.sum() == pytest.approx(1)
    assert design.weights.min() >= 0


def test_the_relaxed_design_in_closed_form():
    design = g_optimal_design(np.repeat(np.eye(2), [5, 1], axis=0), budget=4)
    assert (design.value, design.weights[5]) == pytest.approx((1 / 2, 1), abs=1e-6)


@pytest.mark.parametrize(
    ("seed", "budget", "scale"), [(0, 1, 1), (1, 3, 1), (2, 4, 0.01), (3, 9, 1)]
)
def test_greedy_and_the_designs_are_ordered_as_the_theory_says(seed, budget, scale):
    pool = problems.linear(9, 3, seed=seed).pool * scale
    designs = compare_designs(pool, budget)
    assert designs.pop("classical").value == pytest.approx(3, abs=1e-3)
    for design in designs.values():
        assert (design.value, design.logdet) == pytest.approx(measured(pool, design.weights))
        assert design.weights.sum() == pytest.approx(budget)
        assert 0 <= design.weights.min() <= design.weights.max() <= 1
    subsets = [
        measured(pool, np.isin(range(9), picks) * 1.0) for picks in combinations(range(9), budget)
    ]
    least_value, largest_logdet = min(v for v, _ in subsets), max(d for _, d in subsets)
    assert designs["exact"].value == pytest.approx(least_value)
    assert designs["exact-logdet"].logdet == pytest.approx(largest_logdet)
    relaxed, by_logdet, greedy = designs["relaxed"], designs["relaxed-logdet"], designs["greedy"]
    assert relaxed.gap < 1e-4 * relaxed.value
    assert by_logdet.gap < 1e-4
    assert relaxed.value - relaxed.gap <= least_value * (1 + 1e-12)
    assert by_logdet.logdet + by_logdet.gap >= largest_logdet * (1 - 1e-9)
    assert greedy.logdet >= (1 - 1 / math.e) * largest_logdet
    assert set(np.flatnonzero(greedy.weights)) == set(
        select(LinearClass(pool), range(9), 0)[:budget]
    )


def test_the_gaps_expose_a_solver_that_is_wrong(monkeypatch):
    pool, uniform = problems.linear(40, 3).pool, np.full(40, 1 / 40)
    best = compare_designs(pool, 6)
    monkeypatch.setattr(programs, "largest_logdet", lambda _, budget, ridge: budget * uniform)
    monkeypatch.setattr(programs, "least_g_value", lambda _, budget: (budget * uniform, uniform))
    poor = compare_designs(pool, 6)
    assert "exact" not in poor
    for name in ("classical", "relaxed"):
        assert poor[name].gap >= poor[name].value - best[name].value > 0.05
    shortfall = best["relaxed-logdet"].logdet - poor["relaxed-logdet"].logdet
    assert poor["relaxed-logdet"].gap >= shortfall > 0.05


@pytest.mark.parametrize(
    ("pool", "budget", "cause"),
    [
        (np.eye(2), 3, "only 2 points"),
        (np.eye(2), 0, "budget"),
        (np.eye(41), None, "41 dimensions, and the limit is 40"),
        (np.ones((20_001, 1)), None, "limit is 20,000"),
        ([[np.nan]], None, "row 0"),
        (problems.linear(5, 2), None, "pool has type Problem; it must be a table of rows"),
    ],
)
def test_bad_input_is_named(pool, budget, cause):
    with pytest.raises(ValueError, match=cause):
        g_optimal_design(pool, budget)


def test_the_gaps_of_a_poor_design_in_closed_form(monkeypatch):
    weights, duals = np.array([1, 1 / 2, 1 / 2, 0]), np.array([0, 1 / 4, 0, 3 / 4])
    monkeypatch.setattr(
        programs, "largest_logdet", lambda _, budget, ridge: budget * weights / weights.sum()
    )
    monkeypatch.setattr(programs, "least_g_value", lambda *_: (weights, duals))
    designs = compare_designs([[1, 0], [1, 0], [0, 1], [0, 2]], 2)
    # Without the ridge A = diag(3/4, 1/4), and the last point has the variance 16.
    classical = designs["classical"]
    assert (classical.value, classical.gap) == pytest.approx((16, 16 - 2))
    assert classical.logdet == pytest.approx(math.log(3 / 16))
    # With it A = diag(5/2, 3/2), and the variances are g = (2/5, 2/5, 2/3, 8/3).
    assert designs["relaxed-logdet"].gap == pytest.approx(8 / 3 + 2 / 3 - (3 / 5 + 1 / 3))
    # The slopes, sum_j duals_j (x_i' A^-1 x_j)^2, are (1/25, 1/25, 4/3, 16/3).
    least = (1 / 10 + 2) - (16 / 3 + 4 / 3) + (3 / 50 + 2 / 3)
    assert designs["relaxed"].gap == pytest.approx(8 / 3 - least)
    assert [designs[name].gap for name in ("greedy", "exact", "exact-logdet")] == [None, 0, 0]


def test_greedy_spends_its_budget_even_on_zero_rows():
    assert compare_designs([[1], [0], [0]], 2)["greedy"].weights.tolist() == [1, 1, 0]


@pytest.mark.parametrize(("limit", "searched"), [(6, True), (5, False)])
def test_subsets_are_searched_up_to_the_limit(monkeypatch, limit, searched):
    monkeypatch.setattr(design_module, "MAX_SUBSETS", limit)
    assert ("exact" in compare_designs(np.eye(4), 2)) == searched


def test_rounding_never_makes_a_gap_negative(monkeypatch):
    # With as many points as dimensions and picks, equal weights are optimal and every gap is 0.
    monkeypatch.setattr(programs, "largest_logdet", lambda _, budget, ridge: np.full(2, budget / 2))
    for seed in range(100):
        designs = compare_designs(np.random.default_rng(seed).random((2, 2)), 2)
        for name in ("classical", "relaxed", "relaxed-logdet"):
            assert 0 <= designs[name].gap < 1e-9


def test_weights_a_hair_over_the_budget_have_no_gap(monkeypatch):
    monkeypatch.setattr(programs, "largest_logdet", lambda *_, **__: np.array([1 + 1e-12]))
    assert compare_designs([[1]], 1)["relaxed-logdet"].gap == 0


def test_the_classical_logdet_is_taken_in_the_span():
    assert g_optimal_design([[0.3, 0.4]]).logdet == pytest.approx(math.log(0.25))


@pytest.mark.parametrize("degree", range(1, 7))
def test_a_polynomial_is_measured_at_the_ends_and_where_legendres_is_flat(degree):
    support = np.r_[-1, np.polynomial.Legendre.basis(degree).deriv().roots().real, 1]
    # A point a hair from a root would be as good as the root, and take a part of its weight.
    others = [x for x in np.linspace(-1, 1, 200) if np.abs(x - support).min() > 0.005]
    design = g_optimal_design(np.vander(np.r_[support, others], degree + 1))
    assert design.weights[: degree + 1] == pytest.approx(1 / (degree + 1), abs=1e-4)
    assert design.value == pytest.approx(degree + 1, rel=1e-6)


def test_the_quadratic_on_the_three_by_three_grid_gets_its_textbook_weights():
    grid = list(product([-1, 0, 1], repeat=2))
    design = g_optimal_design([[1, x, y, x * y, x * x, y * y] for x, y in grid])
    centre_edge_corner = [0.0962, 0.0802, 0.1458]
    expected = [centre_edge_corner[abs(x) + abs(y)] for x, y in grid]
    assert design.weights == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("size", [1000, 20_000])
def test_a_straight_line_is_measured_at_its_ends(size):
    design = g_optimal_design(np.vander(np.linspace(-1, 1, size), 2))
    assert (design.value, *design.weights[[0, -1]]) == pytest.approx((2, 0.5, 0.5), abs=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("first", "step", "columns"), [(2000, 1, 4), (1.7e9, 86_400, 3), (5e-7, 1e-8, 5)]
)
def test_years_seconds_and_metres_get_the_design_of_the_unit_interval(first, step, columns):
    design = g_optimal_design(np.vander(first + step * np.arange(21), columns))
    plain = g_optimal_design(np.vander(np.linspace(-1, 1, 21), columns))
    assert design.value == pytest.approx(columns, abs=1e-5)
    assert design.weights == pytest.approx(plain.weights, abs=1e-4)
    stretch = columns * (columns - 1) * math.log(10 * step)
    assert design.logdet == pytest.approx(plain.logdet + stretch, abs=1e-5)


@pytest.mark.filterwarnings("error")
@given(st.data(), st.booleans(), st.integers(1, 5), st.integers(0, 2), st.integers(0, 2**32))
def test_the_classical_value_is_the_rank_in_any_units(data, on_grid, rank, redundant, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2 * rank, 200)
    pool = np.vander(np.linspace(0, 1, size), rank) if on_grid else rng.normal(size=(size, rank))
    pool = np.hstack([pool, pool @ rng.integers(-2, 3, (rank, redundant))])
    powers = [data.draw(st.sampled_from([-8, 8]) | st.floats(-8, 8)) for _ in pool.T]
    assert g_optimal_design(pool * 10.0 ** np.array(powers)).value == pytest.approx(rank, rel=1e-6)


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_a_thin_column_counts_at_any_scale(scale):
    assert g_optimal_design(scale * np.eye(20, 2) * [1, 1e-15]).value == pytest.approx(2)


@pytest.mark.parametrize("scale", [1e-20, 1e-100])
def test_a_pool_far_below_the_ridge_spends_its_budget_on_the_longest_rows(scale):
    pool = np.random.default_rng(0).normal(size=(40, 5))  # logdet is then the sum of their squares
    longest = np.isin(range(40), np.argsort(np.linalg.norm(pool, axis=1))[-7:])
    weights = compare_designs(scale * pool, 7)["relaxed-logdet"].weights
    assert weights == pytest.approx(longest.astype(float), abs=1e-4)


@pytest.mark.filterwarnings("ignore:overflow")  # two parallel rows have a G-value of 1e400
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_greedy_picks_rightly_where_a_rows_square_is_past_the_range_of_floats(scale):
    pool = scale * np.array([[1, 0], [0, 1], [0, 2], [3, 0]])
    assert compare_designs(pool, 2)["greedy"].weights.tolist() == [0, 0, 1, 1]


def test_the_classical_logdet_keeps_a_small_column_beside_two_large_equal_ones():
    pool = np.random.default_rng(0).normal(size=(30, 2))
    design = g_optimal_design(pool[:, [1, 0, 0]] * [1e-10, 3e10, 4e10])
    assert design.logdet == pytest.approx(g_optimal_design(pool).logdet + math.log(25), abs=1e-6)


@pytest.mark.parametrize(
    "pool",
    [
        np.vander(np.arange(2000.0, 2021, 2), 4),
        problems.linear(11, 3).pool * [1e-8, 1, 1e8],
        problems.linear(11, 2).pool[:, [0, 1, 0]] * [2**30, 1, 2**31],
    ],
    ids=["years", "scaled", "redundant"],
)
def test_designs_with_a_budget_have_the_values_that_rationals_give(pool):
    exact = sympy.Matrix([list(map(Fraction, row)) for row in pool])
    designs = compare_designs(pool, 2)
    for name in ("relaxed", "relaxed-logdet", "greedy"):
        design = designs[name]
        weights = sympy.diag(*map(Fraction, design.weights))
        information = sympy.eye(exact.cols) + exact.T * weights * exact
        value = max((exact * information.inv() * exact.T).diagonal())
        assert design.value == pytest.approx(float(value), rel=1e-6)
        assert design.logdet == pytest.approx(math.log(information.det()), abs=1e-6)
        assert name == "greedy" or design.gap < 1e-5


U, V = np.random.default_rng(0).normal(size=(2, 50))
COUNTS = np.random.default_rng(0).integers(0, 5, (20_000, 2))


@pytest.mark.parametrize(
    "pool",
    [
        np.vander(np.arange(2000, 2021), 5),
        np.vander(np.arange(2000.0, 2021), 6),
        [[1, 1], [1e-20, -1e-20]],
        np.float32([[x, 3 * x] for x in (0.1, 0.7, 0.9)]),
        np.c_[U, U + 1e-13 * V],
    ],
    ids=["quartic", "quintic", "short row", "single precision", "nearly repeated"],
)
def test_a_rank_in_doubt_is_refused(pool):
    with pytest.raises(ValueError, match=r"rank is in doubt.*drop the redundant columns"):
        g_optimal_design(pool)


@pytest.mark.parametrize(
    ("pool", "rank"),
    [
        (np.c_[U, U], 1),
        (np.c_[U, V, U + V, 3 * U], 2),
        (np.float32(np.c_[U, V, U]), 2),
        (np.c_[COUNTS, COUNTS.sum(axis=1), COUNTS[:, 0]], 2),
        (np.vander(np.arange(2000, 2021) - 2010, 6), 6),
    ],
)
def test_dependent_columns_and_centred_years_leave_no_doubt(pool, rank):
    assert g_optimal_design(pool).value == pytest.approx(rank)


def test_the_empty_columns_of_a_sparse_pool_take_no_memory():
    assert g_optimal_design(sparse.csr_array((3, 5))).value == 0  # and all is now imported
    tracemalloc.start()
    try:
        design = g_optimal_design(sparse.eye(10, 10**6))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert design.weights == pytest.approx(np.full(10, 0.1))
    assert peak < 8 * 10**6  # one dense row


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1, 1e-6, 1e-200])
def test_designs_do_not_depend_on_numpys_error_settings(scale):
    pool = problems.linear(12, 3).pool * scale
    expected = compare_designs(pool, 3)
    with np.errstate(all="raise"):
        assert g_optimal_design(pool).value == pytest.approx(3)
        found = compare_designs(pool, 3)
    for name, design in expected.items():
        assert found[name].weights == pytest.approx(design.weights)


@pytest.mark.filterwarnings("error")
def test_dummy_columns_beside_an_intercept_leave_no_doubt():
    dummies = np.eye(3)[np.random.default_rng(0).integers(0, 3, 20_000)]
    assert g_optimal_design(np.c_[np.full(20_000, 0.1), dummies]).value == pytest.approx(3)


def test_every_long_part_reports_its_progress():
    activities = set()
    with listening(lambda activity, *_: activities.add(activity)):
        compare_designs(problems.linear(6, 2).pool, 2)
    for word in ("logdet", "G-value", "greedy", "exact"):
        assert any(word in activity for activity in activities)


def seeded_pool(seed, size, rank):
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(size, rank))
    return [
        problems.linear(size, rank, seed=seed).pool,
        normal / np.linalg.norm(normal, axis=1, keepdims=True),
        np.vander(np.linspace(-1, 1, size), rank),
        normal[rng.integers(0, 3 * rank, size)],
        normal / rng.normal(size=(size, 1)),
        normal * 10 ** rng.uniform(-8, 8, rank),
        np.eye(rank)[np.minimum(rng.geometric(0.5, size), rank) - 1],
    ][seed % 7]


@pytest.mark.parametrize(
    "seed",  # 38 repeats a few points, which makes the solver's equations singular
    [pytest.param(n, marks=() if n in {0, 38} else pytest.mark.thorough) for n in range(100)],
)
def test_large_pools_are_solved_with_small_gaps(seed):
    rng = np.random.default_rng(seed)
    size, rank = round(1000 * 20 ** (seed / 99)), 2 + seed % 5
    budget = round((size / 2) ** rng.random())
    pool = seeded_pool(seed, size, rank)
    assert g_optimal_design(pool).value == pytest.approx(rank, rel=1e-6)
    relaxed, by_logdet = g_optimal_design(pool, budget), design_module._relaxed_logdet(pool, budget)
    assert relaxed.gap < 1e-6 * relaxed.value
    assert by_logdet.gap < 1e-6 * rank
    assert relaxed.value - relaxed.gap <= by_logdet.value * (1 + 1e-9)
    assert by_logdet.logdet + by_logdet.gap >= relaxed.logdet - 1e-9
    for design in (relaxed, by_logdet):
        assert design.weights.sum() == pytest.approx(budget)
        assert 0 <= design.weights.min() <= design.weights.max() <= 1

import math
from itertools import combinations

import numpy as np
import pytest

from reference import LinearClass, compare_designs, g_optimal_design, problems, select
from reference.active import design as design_module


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
    programs = design_module.design_programs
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
    ],
)
def test_bad_input_is_named(pool, budget, cause):
    with pytest.raises(ValueError, match=cause):
        g_optimal_design(pool, budget)


def test_the_gaps_of_a_poor_design_in_closed_form(monkeypatch):
    weights, duals = np.array([1, 1 / 2, 1 / 2, 0]), np.array([0, 1 / 4, 0, 3 / 4])
    programs = design_module.design_programs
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


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
@pytest.mark.parametrize(("thickness", "rank"), [(1e-13, 2), (1e-15, 1)])
def test_the_rank_is_numpys_at_any_scale(scale, thickness, rank):
    pool = scale * np.eye(20, 2) * [1, thickness]
    assert np.linalg.matrix_rank(pool) == rank
    assert g_optimal_design(pool).value == pytest.approx(rank, abs=1e-3)


def test_rounding_never_makes_a_gap_negative(monkeypatch):
    # With as many points as dimensions and picks, equal weights are optimal and every gap is 0.
    programs = design_module.design_programs
    monkeypatch.setattr(programs, "largest_logdet", lambda _, budget, ridge: np.full(2, budget / 2))
    for seed in range(100):
        designs = compare_designs(np.random.default_rng(seed).random((2, 2)), 2)
        for name in ("classical", "relaxed", "relaxed-logdet"):
            assert 0 <= designs[name].gap < 1e-9


def test_weights_a_hair_over_the_budget_have_no_gap(monkeypatch):
    programs = design_module.design_programs
    monkeypatch.setattr(programs, "largest_logdet", lambda *_, **__: np.array([1 + 1e-12]))
    assert compare_designs([[1]], 1)["relaxed-logdet"].gap == 0


def test_the_classical_logdet_is_taken_in_the_span():
    assert g_optimal_design([[0.3, 0.4]]).logdet == pytest.approx(math.log(0.25))

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reference import compare_designs, g_optimal, g_optimal_design, problems
from reference.diversity import design_programs


def without_the_plain_file(monkeypatch):
    monkeypatch.setattr(design_programs, "_is_ordinary", lambda _: False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("size", "rank", "budget"), [(12, 3, 4), (200, 5, 20)])
def test_the_plain_file_gives_the_designs_of_an_ordinary_pool(monkeypatch, size, rank, budget):
    answers = {}

    def record(name):
        real = getattr(g_optimal, name)

        def recorded(*arguments, **keywords):
            answer = real(*arguments, **keywords)
            answers[name.replace("_", "-")] = answer[0] if name == "relaxed" else answer
            return answer

        monkeypatch.setattr(g_optimal, name, recorded)

    for name in ("classical", "relaxed", "relaxed_logdet", "exact", "exact_logdet"):
        record(name)
    monkeypatch.setattr(design_programs, "solve", lambda *_, **__: pytest.fail("the twin ran"))
    pool = problems.linear(size, rank).pool
    designs = compare_designs(pool, budget)
    assert set(answers) == set(designs) - {"greedy"}
    for name, weights in answers.items():
        assert designs[name].weights == pytest.approx(weights, abs=1e-8)
    answers.clear()
    assert g_optimal_design(pool).weights == pytest.approx(answers["classical"], abs=1e-8)
    assert g_optimal_design(pool, budget).weights == pytest.approx(answers["relaxed"], abs=1e-8)


@settings(max_examples=15, deadline=None)
@given(st.integers(10, 80), st.integers(1, 5), st.integers(1, 10), st.integers(0, 2**32))
def test_the_twin_agrees_with_the_plain_file(size, rank, budget, seed):
    pool, ridge = np.random.default_rng(seed).normal(size=(size, rank)), np.eye(rank)
    with pytest.MonkeyPatch.context() as monkeypatch:
        without_the_plain_file(monkeypatch)
        classical, relaxed = g_optimal_design(pool), g_optimal_design(pool, budget)
        by_logdet = design_programs.largest_logdet(pool, budget, ridge=1)
    plain = g_optimal.logdet(pool, g_optimal.classical(pool), 0 * ridge)
    assert classical.logdet == pytest.approx(plain, abs=1e-6)
    plain = g_optimal.g_value(pool, g_optimal.relaxed(pool, budget, ridge)[0], ridge)
    assert relaxed.value == pytest.approx(plain, rel=1e-6)
    plain = g_optimal.logdet(pool, g_optimal.relaxed_logdet(pool, budget, ridge), ridge)
    assert g_optimal.logdet(pool, by_logdet, ridge) == pytest.approx(plain, abs=1e-6)


def test_the_plain_file_checks_the_solvers_status():
    with pytest.raises(ArithmeticError, match="infeasible"):
        g_optimal.relaxed(np.eye(2), budget=3, R=np.eye(2))


def test_the_rounds_reach_the_optima_of_the_semidefinite_programs(monkeypatch):
    without_the_plain_file(monkeypatch)
    pool, budget = problems.linear(400, 3).pool * [1, 0.5, 3], 30
    weights, inverse = cp.Variable(400, bounds=[0, 1]), cp.Variable((3, 3), symmetric=True)
    outer = np.einsum("ij,ik->jki", pool, pool).reshape(9, -1)
    information = np.eye(3) + cp.reshape(outer @ weights, (3, 3), order="C")
    spent = cp.sum(weights) == budget
    dominates = cp.bmat([[information, np.eye(3)], [np.eye(3), inverse]]) >> 0
    value = cp.max(cp.vec(inverse, order="C") @ outer)
    least = cp.Problem(cp.Minimize(value), [spent, dominates]).solve(solver="CLARABEL")
    most = cp.Problem(cp.Maximize(cp.log_det(information)), [spent]).solve(solver="CLARABEL")
    designs = compare_designs(pool, budget)
    assert designs["relaxed"].value == pytest.approx(least, rel=1e-5)
    assert designs["relaxed-logdet"].logdet == pytest.approx(most, abs=1e-5)


@pytest.mark.parametrize("budget", [None, 10])
def test_the_solver_sees_only_a_working_set(monkeypatch, budget):
    sizes, solve = [], design_programs.solve

    def counted(program, **options):
        sizes.append(program.size_metrics.num_scalar_leq_constr)
        solve(program, **options)

    monkeypatch.setattr(design_programs, "solve", counted)
    assert g_optimal_design(problems.linear(5000, 2).pool, budget).gap < 1e-6
    assert 0 < max(sizes) < 1000


@pytest.mark.parametrize("budget", [None, 10])
def test_a_gap_that_stays_open_is_an_error(monkeypatch, budget):
    monkeypatch.setattr(design_programs, "_MOST_ROUNDS", 0)
    without_the_plain_file(monkeypatch)
    with pytest.raises(ArithmeticError, match="left a relative gap"):
        g_optimal_design(problems.linear(100, 3).pool, budget)

import cvxpy as cp
import numpy as np
import pytest

from reference import compare_designs, g_optimal_design, problems
from reference.diversity import design_programs


def test_the_rounds_reach_the_optima_of_the_semidefinite_programs():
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
    with pytest.raises(ArithmeticError, match="left a relative gap"):
        g_optimal_design(problems.linear(100, 3).pool, budget)

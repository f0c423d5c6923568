import gc
import warnings
import weakref

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solvers.solving_chain import SolvingChain

from bounds.commands.entry import main
from reference import g_optimal_design, problems
from reference.base.convex import solve
from reference.classes.svm import hard_margin, soft_margin

POOL = problems.linear(50, 2).pool


def stall(monkeypatch, unless=None):
    """The solver gets no iterations, unless it is given this setting."""
    real = SolvingChain.solve_via_data

    def stalling(chain, program, data, warm_start=False, verbose=False, solver_opts=None):
        settings = solver_opts if unless in solver_opts else solver_opts | {"max_iter": 0}
        return real(chain, program, data, warm_start, verbose, settings)

    monkeypatch.setattr(SolvingChain, "solve_via_data", stalling)


def test_a_failure_is_retried_with_shorter_steps(monkeypatch):
    stall(monkeypatch, unless="max_step_fraction")
    assert hard_margin(np.array([[1.0, 1], [-1, 1]])) == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("caller", [hard_margin, soft_margin, g_optimal_design])
def test_a_lasting_failure_is_both_an_arithmetic_and_a_value_error(monkeypatch, caller):
    stall(monkeypatch)
    with pytest.raises(ArithmeticError, match="the solver failed 3 times") as raised:
        caller(POOL)
    assert isinstance(raised.value, ValueError)


def test_a_program_without_an_answer_is_named():
    x = cp.Variable()
    with pytest.raises(ArithmeticError, match="infeasible"):
        solve(cp.Problem(cp.Minimize(x), [x >= 1, x <= 0]))


def test_an_inexact_answer_leaves_no_warning_and_no_filter_behind(recwarn):
    x = cp.Variable(2)
    program = cp.Problem(cp.Maximize(cp.sum(x)), [cp.norm(x) <= 1])
    before = list(warnings.filters)
    solve(program, tol_gap_abs=0, tol_gap_rel=0, max_iter=5)
    assert (program.status, program.value) == ("optimal_inaccurate", pytest.approx(2**0.5))
    assert (warnings.filters, recwarn.list) == (before, [])


def test_the_warning_filters_that_all_threads_share_stand_during_a_solve(monkeypatch):
    real, seen = SolvingChain.solve_via_data, []

    def watched(*arguments, **settings):
        seen.append(list(warnings.filters))
        return real(*arguments, **settings)

    monkeypatch.setattr(SolvingChain, "solve_via_data", watched)
    solve(cp.Problem(cp.Minimize(cp.square(cp.Variable() - 1))))
    assert seen == [warnings.filters]


def test_a_command_reports_a_failure_in_one_line(monkeypatch, tmp_path, capsys):
    problem = problems.linear(3000, 1)
    table = tmp_path / "pool.csv"
    np.savetxt(table, np.c_[problem.pool, problem.labels], "%g", ",", header="x,y", comments="")
    stall(monkeypatch)
    assert main(["run", str(table), "--label", "y"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "the solver failed" in line


def test_a_solved_program_is_freed_without_the_garbage_collector():
    """A design solves many programs, and each holds the solver's memory."""
    x = cp.Variable()
    program = cp.Problem(cp.Minimize(cp.square(x - 1)))
    alive = weakref.ref(program)
    gc.disable()
    try:
        solve(program)
        del program
        assert alive() is None
    finally:
        gc.enable()

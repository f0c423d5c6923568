"""Runs whose pseudo-labels only a tiny column separates, so that every solver is inexact."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import scipy.optimize

import reference
from reference.classes.least_squares import least_squares_in_ball
from reference.conformance import validate
from reference.judge import optima
from tests.reference.conformance.harness import solved
from tests.reference.conformance.test_models import without_models

# fmt: off
ROWS = np.array([
    [1, -4, -2], [2, -5, -6], [-1, 3, 6], [5, -3, -2], [2, -4, 0], [5, -3, 1], [2, -4, 0],
    [4, 2, 3], [-7, 7, -3], [-7, -5, 7], [-7, 1, 2], [0, 5, -7], [-2, -1, 1], [4, 0, 4],
    [-7, -3, -4], [-4, 7, -7],
]) / 16
# fmt: on
LABELS = [1 if sign == "+" else -1 for sign in "++++++-++----+-+"]


def thin_pool(seed, scale):
    """The first two columns decide the stages, and contradict themselves on the pseudo-labels."""
    random = np.random.default_rng(seed)
    last = random.integers(-8, 9, (len(ROWS), 1 + seed % 2)) / 16
    pool = np.column_stack([ROWS[:, :2], last * scale])
    turn = np.linalg.qr(random.normal(size=(pool.shape[1],) * 2))[0]
    return pool @ turn if seed % 3 == 0 else pool


def test_a_solvers_infeasible_point_is_no_rival():
    pool = ROWS * [1, 1, 1e-5]
    trace = reference.run_linear(pool, LABELS, width=0.6, classifier="ridge")
    assert validate(trace, pool)
    # Less of the last weight contradicts a pseudo-label, and more lies further from the plain fit.
    for share in (0.99, 1.01):
        wrong = replace(trace, weights=trace.weights * [1, 1, share], predictions=None)
        assert validate(wrong, pool).allowed == pytest.approx(20978.6852, abs=1e-3)


def runs_on(pool):
    for classifier in ("ridge", "svm"):
        yield reference.run_linear(pool, LABELS, width=0.6, classifier=classifier)


@pytest.mark.parametrize("scale", [1e-5, 1e-7, 1e-9])
def test_the_references_runs_conform_with_or_without_their_weights(scale):
    kinds = set()
    for seed in range(10):
        for trace in runs_on(pool := thin_pool(seed, scale)):
            assert validate(trace, pool), (seed, trace.final)
            assert validate(without_models(trace), pool), (seed, trace.final)
            kinds.add(trace.final)
    assert "consistent-ridge" in kinds


@pytest.mark.parametrize("name", ["linear-ball", "linear-not-separable"])
def test_solvers_that_are_far_off_reject_nothing(name, monkeypatch):
    def spoiling(solver):
        def spoiled(*arguments, **settings):
            first, *rest = solver(*arguments, **settings)
            return first * np.resize([0.7, 1.2, 0.1], len(first)), *rest

        return spoiled

    minimize = scipy.optimize.minimize
    case, svm = solved(name)
    ridge = reference.run_linear(case.pool, case.labels, width=case.width, classifier="ridge")
    monkeypatch.setattr(scipy.optimize, "nnls", spoiling(scipy.optimize.nnls))
    monkeypatch.setattr(scipy.optimize, "minimize", partial(minimize, options={"maxiter": 0}))
    monkeypatch.setattr(optima, "projection", spoiling(optima.projection))
    for trace in (svm, ridge):
        assert validate(trace, case.pool)
        assert validate(without_models(trace), case.pool)


def test_a_column_of_any_scale_can_separate():
    signed = np.array([[0.5, 1e-20], [-0.5, 1e-20]])
    assert optima.widest_separator(signed).margin > 0
    assert not optima.widest_separator(np.array([[0.5, 0.1], [-0.25, -0.05]])).may_exist


def test_a_fit_in_the_ball_may_use_a_direction_that_is_nearly_flat():
    # The second weight takes what room there is, and that pulls the first one in.
    pool = np.array([[0.01, 0], [0.01, 0], [0.01, 0], [0.01, 0], [0, 3e-9], [1, 0]])
    pool[0, 0] += 3e-4
    labels = np.array([1, -1, 1, -1, 1])
    fit = least_squares_in_ball(pool[:5], labels)
    weights, spread = optima.in_ball(pool[:5], labels)
    assert abs(fit[0] - 3e-4 / (pool[:4, 0] ** 2).sum()) > 5e-6
    assert abs(fit[0] - weights[0]) <= np.linalg.norm(spread[0]) + 1e-12 < 1e-7


def test_the_ridge_run_that_older_versions_of_scipy_got_wrong_conforms():
    problem = reference.problems.linear(1500, 3, alpha=1.0, seed=11)
    trace = reference.run_linear(problem.pool, problem.labels, width=1.0, classifier="ridge")
    assert reference.conformance.validate(trace, problem)

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from reference import algorithm_1, problems
from reference.classes.svm import grouped_soft_margin, hard_margin, soft_margin


def separable(size, dimension):
    problem = problems.linear(size, dimension, alpha=2)
    return problem.pool * np.sign(problem.pool @ problem.truth.weights)[:, None]


def widest_margin(signed):
    """Lawson and Hanson's least-distance program, which needs neither cvxpy nor a working set."""
    system = np.vstack([signed.T, np.ones(len(signed))])
    target = np.eye(len(system))[-1]
    residual = system @ nnls(system, target)[0] - target
    return 1 / np.linalg.norm(residual[:-1] / residual[-1])


@pytest.mark.parametrize(("size", "dimension"), [(5, 2), (20_000, 6)])
def test_the_working_set_finds_the_widest_margin(size, dimension):
    signed = separable(size, dimension)
    assert (signed @ hard_margin(signed)).min() == pytest.approx(widest_margin(signed), rel=1e-5)


def test_a_million_pseudo_labels():
    signed = separable(1_000_000, 4)
    assert (signed @ hard_margin(signed)).min() > 0


def test_a_tiny_margin_is_still_found():
    assert hard_margin(np.array([[1, 1e-7], [-1, 1e-7]])) == pytest.approx([0, 1], abs=1e-7)


def test_one_wrong_point_among_many_makes_it_inseparable():
    signed = separable(5000, 3)
    signed[4321] = -signed[:50].mean(axis=0)
    assert hard_margin(signed) is None


def test_grouping_reaches_the_soft_margin_of_all_the_points():
    problem = problems.linear(3000, 4)
    signed = problem.pool * problem.labels[:, None]
    weights = cp.Variable(4)
    objective = cp.sum_squares(weights) / 2 + cp.sum(cp.pos(1 - signed @ weights))
    best = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    weights.value = soft_margin(signed)
    assert objective.value == pytest.approx(best, rel=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_the_grouped_soft_margin_equals_the_plain_one(seed, dimension):
    problem = problems.linear(60, dimension, seed=seed)
    signed = problem.pool * problem.labels[:, None]
    copies = np.random.default_rng(seed).integers(1, 4, 60)
    plain = algorithm_1.soft_margin(signed.repeat(copies, axis=0))
    assert grouped_soft_margin(signed, copies) == pytest.approx(plain, abs=2e-3)

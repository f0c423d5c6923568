"""The stated truth of each problem, against large samples of it."""

import numpy as np
import pytest
from scipy.stats import kstest

import reference
from reference import FiniteClass, Problem, Truth, problems
from reference.running.trace import Classifier

SIZE = 200_000


def margins_of(problem):
    return 2 * problem.truth.probabilities - 1


def assert_risk_matches_sample(problem, classifier, predictions):
    margins = margins_of(problem)
    losses = np.abs(margins) * ((predictions >= 0) != (margins >= 0))
    error = losses.std() / np.sqrt(len(losses))
    assert problem.truth.excess_risk(classifier) == pytest.approx(
        losses.mean(), abs=4 * error + 1e-12
    )


@pytest.mark.parametrize(("alpha", "dimension"), [(0.3, 1), (1, 2), (4, 9)])
def test_equation_2_holds_with_equality(alpha, dimension):
    problem = problems.linear(20_000, dimension, alpha=alpha)
    margins = problem.pool @ problem.truth.weights
    assert margins == pytest.approx(margins_of(problem), abs=1e-14)
    assert kstest(np.abs(margins) ** alpha, "uniform").pvalue > 0.001
    assert np.linalg.norm(problem.pool, axis=1).max() <= 1
    assert np.linalg.norm(problem.truth.weights) == pytest.approx(1)


def test_a_hard_margin():
    problem = problems.linear(5000, 3, margin=0.3)
    assert 0.3 <= np.abs(problem.pool @ problem.truth.weights).min() < 0.301
    assert (problem.truth.alpha, problem.truth.epsilon0) == (np.inf, 0.3)


def test_the_true_direction_is_uniform():
    weights = np.array([problems.linear(1, 2, seed=seed).truth.weights for seed in range(300)])
    assert kstest(np.arctan2(*weights.T), "uniform", args=(-np.pi, 2 * np.pi)).pvalue > 0.001


@pytest.mark.parametrize("noise", [{"alpha": 0.5}, {"alpha": 2}, {"margin": 0.2}], ids=str)
@pytest.mark.parametrize("dimension", [1, 2, 6])
def test_linear_excess_risk(noise, dimension):
    problem = problems.linear(SIZE, dimension, **noise)
    truth, tilt = problem.truth.weights, np.random.default_rng(1).standard_normal(dimension)
    for weights in [truth, truth + 0.2 * tilt, tilt, -tilt, -truth, 0 * truth]:
        assert_risk_matches_sample(problem, Classifier(None, weights), problem.pool @ weights)


@pytest.mark.parametrize("make", [problems.ramps, problems.logistic_grid])
def test_finite_problems(make):
    problem = make(SIZE)
    for row, values in enumerate(problem.function_class.values):
        assert_risk_matches_sample(problem, Classifier(None, function=row), values - 0.5)
    for level in np.linspace(0.05, problem.truth.epsilon0, 10):
        assert np.mean(np.abs(margins_of(problem)) < level) <= level**problem.truth.alpha


def test_the_kernel_class_solves_what_no_line_does():
    problem = problems.bumps(4000)
    line = reference.run_linear(
        np.column_stack([problem.pool, np.ones(4000)]) / 2**0.5, problem.labels, width=2
    )
    kernel = reference.run_nonlinear(problem.function_class, problem.labels, width=2)
    bayes = np.where(margins_of(problem) >= 0, 1, -1)
    assert np.mean(line.predictions != bayes) > 0.2
    assert np.mean(kernel.predictions != bayes) < 0.1
    fresh = problems.bumps(SIZE // 4, seed=1)
    assert_risk_matches_sample(fresh, kernel.classifier, kernel.classifier.predict(fresh.pool))


@pytest.mark.parametrize(
    "make",
    [
        lambda size, seed: problems.linear(size, 2, seed=seed),
        problems.ramps,
        problems.logistic_grid,
        problems.bumps,
    ],
)
def test_labels_follow_the_truth_and_the_seed(make):
    problem = make(20_000, seed=3)
    margins = margins_of(problem)
    assert np.mean((problem.labels - margins) * margins) == pytest.approx(0, abs=0.01)
    assert (make(50, seed=1).labels == make(50, seed=1).labels).all()
    assert (make(50, seed=1).pool != make(50, seed=2).pool).all()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: problems.linear(0, 2), "size"),
        (lambda: problems.linear(10**12, 2), "limit"),
        (lambda: problems.linear(5, 2, alpha=0), "alpha"),
        (lambda: problems.linear(5, 2, alpha=1, margin=0.1), "not both"),
        (lambda: problems.ramps(5, seed=None), "seed"),
        (lambda: Problem(), "needs a pool"),
        (lambda: Problem(pool=[[1]], labels=[1, 1]), "labels"),
        (lambda: Problem(pool=[[1]], function_class=FiniteClass([[0, 1]])), "has 2 points"),
        (lambda: Problem(pool=[[1]], truth=Truth([0.5, 0.5])), "has 2 points"),
        (lambda: Truth([1.5]), "probabilities"),
        (lambda: Truth([0.5], epsilon0=0), "epsilon0"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import logistic, norm

from reference.crowd import baselines
from reference.crowd.model import Observations
from tests.reference.crowd import tiny


def simplex_minimum(loss, size):
    return minimize(loss, np.full(size, 0.1), method="Nelder-Mead", tol=1e-9).x


def logistic_fit(tasks, labels):
    def loss(weights):
        margins = tiny.FEATURES[tasks] @ weights[:2] + weights[2]
        return weights[:2] @ weights[:2] / 2 - logistic.logcdf(margins * labels).sum()

    return simplex_minimum(loss, 3)


def probit_fit(labels, variance):
    def loss(weights):
        terms = norm.logcdf(labels * (tiny.FEATURES @ weights)[:, None])
        return weights @ weights / (2 * variance) - terms[labels != 0].sum()

    return simplex_minimum(loss, 2)


def test_gold_sees_only_the_target():
    expected = logistic_fit([0, 1, 2, 4], [-1, 1, -1, 1])
    assert baselines.gold_logistic(tiny.DATA, 2) == pytest.approx(expected, abs=1e-4)


def test_the_consensus_leaves_out_the_target_and_the_ties():
    expected = logistic_fit([3, 4, 5], [-1, 1, 1])
    weights = baselines.consensus_logistic(tiny.DATA, 0)
    assert weights == pytest.approx(expected, abs=1e-4)
    at_origin = baselines.logistic_probabilities(weights, np.zeros((1, 2)))
    assert at_origin == pytest.approx(logistic.cdf(expected[2]), abs=1e-4)


def test_the_probit_modes():
    pooled, second = probit_fit(tiny.LABELS, 4.0), probit_fit(tiny.LABELS[:, [1]], 4.0)
    assert baselines.pooled_probit(tiny.DATA, 4.0) == pytest.approx(pooled, abs=1e-4)
    assert baselines.separate_probits(tiny.DATA, 4.0)[1] == pytest.approx(second, abs=1e-4)


def test_the_gold_probit_of_one_label_is_skew_normal():
    data = Observations.from_matrix(np.array([[0.5], [3.0]]), np.array([[1, 0], [0, -1]]))
    samples = baselines.gold_probit(data, 0, 4.0, 6000, np.random.default_rng(0))
    assert samples.mean() == pytest.approx(2 / np.sqrt(np.pi), abs=0.1)
    assert (samples**2).mean() == pytest.approx(4, rel=0.1)


def test_the_measures():
    chances, labels = np.array([0.9, 0.2, 0.6, 0.5]), np.array([1, -1, -1, 1])
    assert baselines.error_rate(chances, labels) == 0.25
    expected = np.log(0.9 * 0.8 * 0.4 * 0.5) / 4
    assert baselines.mean_log_likelihood(chances, labels) == pytest.approx(expected)

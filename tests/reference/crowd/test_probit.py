import numpy as np
import pytest
from scipy.stats import kstest, truncnorm

from reference.crowd.gibbs import auxiliary_mean, auxiliary_variance, draw_auxiliaries

CASES = [(margin, label) for margin in (-40.0, -2.0, 0.0, 0.7, 40.0) for label in (-1, 1)]


def restricted_normal(margin, label):
    low, high = (-margin, np.inf) if label > 0 else (-np.inf, -margin)
    return truncnorm(low, high, loc=margin)


@pytest.mark.parametrize(("margin", "label"), CASES)
def test_draws_follow_the_truncated_normal(margin, label):
    draws = draw_auxiliaries(np.full(4000, margin), np.full(4000, label), np.random.default_rng(0))
    assert (label * draws > 0).all()
    assert kstest(draws, restricted_normal(margin, label).cdf).pvalue > 0.001


@pytest.mark.parametrize(("margin", "label"), CASES)
def test_moments_are_those_of_the_truncated_normal(margin, label):
    mean, variance = restricted_normal(margin, label).stats()
    assert auxiliary_mean(np.array(margin), label) == pytest.approx(mean, rel=1e-6)
    assert auxiliary_variance(np.array(margin), label) == pytest.approx(variance, rel=1e-5)

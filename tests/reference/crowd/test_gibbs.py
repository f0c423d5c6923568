import numpy as np
import pytest

from reference.crowd import gibbs
from reference.crowd.gibbs import draw_auxiliaries
from reference.crowd.model import Prior, State
from tests.reference.crowd import tiny
from tests.reference.crowd.exact import geweke_scores

GEWEKE_PRIOR = Prior(components=2, alpha=2.0, variance=1.5)
QUICK_AND_FULL = [4000, pytest.param(20_000, marks=pytest.mark.thorough)]


def worst_score(sweep, draws):
    scores = geweke_scores(sweep, tiny.DATA, GEWEKE_PRIOR, draws=draws, seed=0)
    assert len(scores) == 9
    return np.abs(list(scores.values())).max()


def sweep_with_stale_auxiliaries(state, data, prior, rng):
    auxiliaries = draw_auxiliaries(data.margins(state), data.labels, rng)
    memberships = gibbs.draw_memberships(state, data, prior, rng)
    return State(memberships, gibbs.draw_preferences(memberships, auxiliaries, data, prior, rng))


@pytest.mark.slow
def test_the_sampler_passes_gewekes_test():
    assert worst_score(gibbs.sweep, 20_000) < 4


@pytest.mark.parametrize("draws", QUICK_AND_FULL)
@pytest.mark.slow
def test_stale_auxiliaries_fail_gewekes_test(draws):
    assert worst_score(sweep_with_stale_auxiliaries, draws) > 4


@pytest.mark.parametrize("draws", QUICK_AND_FULL)
@pytest.mark.slow
def test_counting_tasks_for_labellers_fails_gewekes_test(draws, monkeypatch):
    correct = gibbs.prior_log_odds
    monkeypatch.setattr(
        gibbs, "prior_log_odds", lambda _, prior: correct(len(tiny.FEATURES), prior)
    )
    assert worst_score(gibbs.sweep, draws) > 4


def test_the_sampled_means_are_the_exact_ones():
    assert tiny.sampled().weights == pytest.approx(tiny.exact().means, abs=0.03)


def test_the_sampled_law_of_z_is_the_exact_one():
    codes = tiny.sampled().memberships.reshape(-1, 6) @ 2 ** np.arange(5, -1, -1)
    shares = np.bincount(codes, minlength=64) / len(codes)
    assert np.abs(shares - tiny.exact().memberships.ravel()).sum() / 2 < 0.04


def test_the_precision_is_the_sum_over_observations():
    memberships = np.array([[1, 0, 1], [1, 1, 0], [0, 0, 0]], dtype=bool)
    regressors = np.array(
        [np.kron(memberships[who], tiny.FEATURES[task]) for task, who in np.argwhere(tiny.LABELS)]
    )
    found = gibbs.precision(memberships, tiny.DATA, Prior(3, variance=4.0))
    assert found == pytest.approx(np.eye(6) / 4 + regressors.T @ regressors)

import numpy as np
import pytest
from scipy.stats import norm

from reference import crowd
from reference.crowd import queries
from reference.crowd.estimators import Naive, OneStep
from reference.crowd.model import State
from tests.reference.crowd import tiny
from tests.reference.crowd.exact import exact_posterior

STATES = [
    State(np.array(held, dtype=bool), np.array(preferences))
    for held, preferences in [
        ([[1, 0], [1, 1], [0, 1]], [[1.0, -0.5], [-0.8, 0.9]]),
        ([[1, 1], [0, 1], [1, 0]], [[-0.3, 1.2], [1.5, 0.1]]),
        ([[0, 0], [1, 0], [1, 1]], [[0.7, 0.2], [-1.0, 0.4]]),
    ]
]


def simulated_step(data, draws=100_000):
    """Labeller 0's weights after steps 1 and 2 from each state, with nothing in closed form."""
    rng, results = np.random.default_rng(0), []
    for memberships, preferences in STATES:
        pairs = zip(data.tasks, data.labellers, strict=True)
        regressors = np.array(
            [np.kron(memberships[who], data.features[task]) for task, who in pairs]
        )
        agreement = data.labels * (regressors @ preferences.ravel())
        noise = norm.isf(rng.random((draws, len(agreement))) * norm.cdf(agreement))
        auxiliaries = data.labels * (agreement + noise)
        covariance = np.linalg.inv(np.eye(4) + regressors.T @ regressors)
        stacked = auxiliaries @ regressors @ covariance
        stacked += rng.multivariate_normal(np.zeros(4), covariance, draws)
        results.append(memberships[0] @ stacked.reshape(draws, 2, 2))
    return np.concatenate(results)


def one_step():
    return OneStep(crowd.Posterior.of(STATES, tiny.DATA, tiny.PRIOR), target=0)


def test_the_unperturbed_step_matches_a_simulation():
    simulated = simulated_step(tiny.DATA)
    assert one_step().mean == pytest.approx(simulated.mean(axis=0), abs=0.005)
    assert one_step().covariance == pytest.approx(np.cov(simulated.T), abs=0.005)


@pytest.mark.parametrize(("task", "labeller", "label"), [(2, 0, -1), (4, 1, 1), (5, 2, 1)])
def test_the_perturbed_step_matches_a_simulation(task, labeller, label):
    simulated = simulated_step(tiny.DATA.with_label(task, labeller, label))
    query = np.array([0, task]), labeller, label
    assert one_step().means(*query)[1] == pytest.approx(simulated.mean(axis=0), abs=0.005)
    assert one_step().covariances(*query)[1] == pytest.approx(np.cov(simulated.T), abs=0.005)


@pytest.mark.parametrize("utility", queries.UTILITIES)
def test_importance_scores_are_the_exact_ones(utility):
    ranking = crowd.rank_queries(tiny.sampled(), 0, method="importance", utility=utility)
    assert tiny.scores_of(ranking) == pytest.approx(tiny.SCORES[utility], abs=0.02)


def test_importance_scores_have_a_closed_form():
    posterior = tiny.sampled().thinned(500)
    chances = norm.cdf(posterior.samples(1) @ tiny.FEATURES[4])
    length = np.linalg.norm(np.cov(chances, posterior.samples(0).T, bias=True)[0, 1:])
    expected = {
        "shift": 2 * length,
        "squared-shift": length**2 / (chances.mean() * (1 - chances.mean())),
    }
    for utility, score in expected.items():
        ranking = crowd.rank_queries(posterior, 0, method="importance", utility=utility)
        assert tiny.scores_of(ranking)[4, 1] == pytest.approx(score)


def test_one_step_scores_fall_short_but_tell_good_queries_from_poor_ones():
    exact, ranking = tiny.SCORES["shift"], crowd.rank_queries(tiny.sampled(), 0)
    assert all(0 < score < exact[pair] for pair, score in tiny.scores_of(ranking).items())
    pairs = list(tiny.scores_of(ranking))
    assert {labeller for _, labeller in pairs[:3]} == {0}
    assert set(pairs[-2:]) == {(3, 2), (5, 2)}


@pytest.mark.parametrize("utility", ["shift", "entropy"])
def test_a_naive_score_is_near_the_exact_one(utility):
    posterior = tiny.sampled().thinned(2500)
    ranking = crowd.rank_queries(posterior, 0, labellers=[1], method="naive", utility=utility)
    exact = tiny.SCORES[utility][4, 1]
    assert tiny.scores_of(ranking) == pytest.approx({(4, 1): exact}, abs=0.06)


@pytest.mark.parametrize("label", [-1, 1])
def test_the_naive_chain_reaches_the_new_posterior(label):
    naive = Naive(tiny.sampled().thinned(2500), 0, np.random.default_rng(0))
    exact = exact_posterior(tiny.DATA.with_label(2, 0, label), tiny.PRIOR, nodes=24)
    assert naive.means(np.array([2]), 0, label)[0] == pytest.approx(exact.means[0], abs=0.1)


@pytest.mark.thorough
def test_all_naive_scores_are_near_the_exact_ones():
    ranking = crowd.rank_queries(tiny.sampled().thinned(10_000), 0, method="naive")
    assert tiny.scores_of(ranking) == pytest.approx(tiny.SCORES["shift"], abs=0.05)


@pytest.mark.parametrize("method", ["one-step", "importance"])
def test_scoring_in_blocks_changes_nothing(method, monkeypatch):
    posterior = tiny.sampled().thinned(50)
    whole = crowd.rank_queries(posterior, 0, method=method, utility="entropy")
    monkeypatch.setattr(queries, "_NUMBERS_AT_ONCE", 1)
    in_blocks = crowd.rank_queries(posterior, 0, method=method, utility="entropy")
    assert tiny.scores_of(in_blocks) == pytest.approx(tiny.scores_of(whole))


@pytest.mark.parametrize("method", ["one-step", "importance"])
def test_a_singular_covariance_has_no_entropy(method):
    posterior = crowd.Posterior.of([STATES[2]] * 3, tiny.DATA, tiny.PRIOR)
    with pytest.raises(ValueError, match="singular"):
        crowd.rank_queries(posterior, 0, method=method, utility="entropy")

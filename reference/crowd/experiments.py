"""The slides' two experiments.

The first is synthetic: are known weights recovered? The second is a stand-in for their task, "is
the triangle left of or above the rectangle?". Their data for it are not available. The sizes here
are theirs; the features and biases are ours.
"""

from itertools import islice

import numpy as np
from scipy.stats import spearmanr

from reference.base.arrays import Floats, Signs, ignoring_underflow, sign
from reference.crowd import baselines
from reference.crowd.gibbs import chain
from reference.crowd.model import Observations, Prior, State, draw_labels
from reference.crowd.posterior import Posterior, fit, predictive, resume
from reference.crowd.queries import rank_queries, run_queries

# Recovering known weights.

_DIMENSION, _TRUE_COMPONENTS, _OBSERVED_SHARE = 4, 2, 0.1


def synthetic_crowd(
    seed: int, *, tasks: int = 2000, labellers: int = 30
) -> tuple[Floats, Signs, Floats]:
    """Features, labels and the true weights. Labeller 0 holds at least one preference."""
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((tasks, _DIMENSION))
    memberships = rng.random((labellers, _TRUE_COMPONENTS)) < 0.5
    while not memberships[0].any():
        memberships[0] = rng.random(_TRUE_COMPONENTS) < 0.5
    weights = memberships @ rng.standard_normal((_TRUE_COMPONENTS, _DIMENSION))
    observed = rng.random((tasks, labellers)) < _OBSERVED_SHARE
    return features, observed * draw_labels(features @ weights.T, rng), weights


@ignoring_underflow
def recovery_experiment(
    seed: int, *, tasks: int = 2000, labellers: int = 30, sweeps: int = 2000
) -> dict[str, float]:
    """Distances from the true weights: labeller 0's, and each method's mean over labellers."""
    features, labels, truth = synthetic_crowd(seed, tasks=tasks, labellers=labellers)
    posterior = fit(features, labels, components=10, sweeps=sweeps, seed=seed)
    fits = {
        "model_error": posterior.weights,
        "separate_probit_error": baselines.separate_probits(posterior.data, 1.0),
        "pooled_probit_error": baselines.pooled_probit(posterior.data, 1.0),
    }
    results = {"target_error": float(np.linalg.norm(posterior.weights - truth, axis=1)[0])}
    for name, weights in fits.items():
        results[name] = float(np.linalg.norm(weights - truth, axis=1).mean())
    return results


# The stand-in for the shapes.

GOLD = 0
PRIOR = Prior(components=6, alpha=1.0, variance=4.0)

# Columns: two centroid offsets, four sizes and a constant.
_PREFERENCES = np.array(
    [
        [1.5, -1.5, 0, 0, 0, 0, 0],
        [0, 0, -0.7, 0.7, -0.7, 0.7, 0],
        [0, 0, 0, 0, 0, 0, 1],
        [1, 1, 0, 0, 0, 0, 0],
    ]
)
_POPULARITY = np.array([0.9, 0.7, 0.4, 0.3])
_TASKS, _CROWD, _LABELS_PER_TASK, _GOLD_LABELS, _TEST_TASKS = 523, 76, 3, 60, 2000
_SWEEPS_BETWEEN, _FINAL_SWEEPS = 40, 300


def draw_tasks(count: int, rng: np.random.Generator) -> tuple[Floats, Signs]:
    """Features, and the gold labels, which compare the centroids without noise."""
    features = np.column_stack([rng.standard_normal((count, 6)), np.ones(count)])
    return features, sign(features[:, 0] - features[:, 1])


def shapes_crowd(rng: np.random.Generator) -> tuple[Floats, Signs, Signs]:
    """Features; the labels given, with the researcher's in column 0; every task's gold label."""
    features, gold = draw_tasks(_TASKS, rng)
    weights = (rng.random((_CROWD, len(_POPULARITY))) < _POPULARITY) @ _PREFERENCES
    activity = rng.lognormal(size=_CROWD)
    labels = np.zeros((_TASKS, 1 + _CROWD), dtype=np.int64)
    for task, point in enumerate(features):
        chosen = rng.choice(_CROWD, _LABELS_PER_TASK, replace=False, p=activity / activity.sum())
        labels[task, 1 + chosen] = draw_labels(weights[chosen] @ point, rng)
    checked = rng.choice(_TASKS, _GOLD_LABELS, replace=False)
    labels[checked, GOLD] = gold[checked]
    return features, labels, gold


@ignoring_underflow
def shapes_experiment(
    seed: int, *, sweeps: int = 1000, queries: int = 30, ranking_sweeps: int = 6000
) -> dict[str, float]:
    """Each method's test error and mean log-likelihood, and how alike two rankings are.

    "model" is the fit before any query; "one_step", "random" and "uncertainty" follow `queries`
    more gold labels, chosen in that way.
    """
    rng = np.random.default_rng(seed)
    features, labels, gold = shapes_crowd(rng)
    points, truth = draw_tasks(_TEST_TASKS, rng)
    data = Observations.from_matrix(features, labels)
    posterior = _fit_from_coin_flips(data, sweeps, rng)

    _, after_one_step = run_queries(
        posterior,
        lambda task, _: gold[task],
        GOLD,
        labellers=[GOLD],
        count=queries,
        sweeps=_FINAL_SWEEPS,
        seed=int(rng.integers(2**63)),
    )
    samples = {
        "model": posterior.samples(GOLD),
        "one_step": after_one_step.samples(GOLD),
        "random": _after_plain_queries(posterior, gold, queries, rng, by_uncertainty=False),
        "uncertainty": _after_plain_queries(posterior, gold, queries, rng, by_uncertainty=True),
        "gold_probit": baselines.gold_probit(data, GOLD, PRIOR.variance, 2 * sweeps, rng),
    }
    predictions = {name: predictive(weights, points) for name, weights in samples.items()} | {
        name: baselines.logistic_probabilities(method(data, GOLD), points)
        for name, method in (
            ("gold", baselines.gold_logistic),
            ("consensus", baselines.consensus_logistic),
        )
    }
    results = {}
    for name, probabilities in predictions.items():
        results[f"{name}_error"] = baselines.error_rate(probabilities, truth)
        results[f"{name}_log_likelihood"] = baselines.mean_log_likelihood(probabilities, truth)
    results["rank_correlation"] = _rank_correlation(resume(posterior, data, ranking_sweeps, rng))
    return results


def _fit_from_coin_flips(data: Observations, sweeps: int, rng: np.random.Generator) -> Posterior:
    start = State(
        memberships=rng.random((data.labeller_count, PRIOR.components)) < 0.5,
        preferences=np.zeros((PRIOR.components, data.features.shape[1])),
    )
    states = chain(start, data, PRIOR, sweeps, rng)
    return Posterior.of(islice(states, sweeps // 2, None), data, PRIOR)


def _after_plain_queries(
    posterior: Posterior, gold: Signs, count: int, rng: np.random.Generator, *, by_uncertainty: bool
) -> Floats:
    """Samples of the researcher's weights after queries that are random, or closest to even."""
    for _ in range(count):
        tasks = posterior.data.unlabelled_by(GOLD)
        if by_uncertainty:
            chances = posterior.predict(posterior.data.features[tasks], GOLD)
            task = tasks[np.argmin(np.abs(chances - 0.5))]
        else:
            task = rng.choice(tasks)
        data = posterior.data.with_label(task, GOLD, gold[task])
        posterior = resume(posterior, data, _SWEEPS_BETWEEN, rng)
    return resume(posterior, posterior.data, _FINAL_SWEEPS, rng).samples(GOLD)


def _rank_correlation(posterior: Posterior) -> float:
    """Spearman's correlation of one-step with importance scores, over the gold candidates."""

    def scores_by_task(method: str) -> list[float]:
        ranking = rank_queries(posterior, GOLD, labellers=[GOLD], method=method)
        return [query.score for query in sorted(ranking)]

    return float(spearmanr(scores_by_task("one-step"), scores_by_task("importance")).statistic)

from functools import cache

import numpy as np
import pytest

from reference.crowd.experiments import (
    recovery_experiment,
    shapes_crowd,
    shapes_experiment,
    synthetic_crowd,
)


@cache
def over_seeds(experiment, seeds):
    runs = [experiment(seed) for seed in range(seeds)]
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


def test_the_synthetic_crowd_has_the_slides_shape():
    features, labels, weights = synthetic_crowd(0)
    assert (features.shape, labels.shape) == ((2000, 4), (2000, 30))
    assert np.mean(labels != 0) == pytest.approx(0.1, abs=0.005)
    assert len(np.unique(weights, axis=0)) == 4
    assert all(synthetic_crowd(seed, tasks=1)[2][0].any() for seed in range(20))


def test_the_stand_in_has_the_slides_shape():
    features, labels, gold = shapes_crowd(np.random.default_rng(0))
    assert (features.shape, labels.shape) == ((523, 7), (523, 77))
    assert (np.count_nonzero(labels[:, 1:], axis=1) == 3).all()
    assert np.count_nonzero(labels[:, 0]) == labels[:, 0] @ gold == 60


def test_sharing_beats_both_probits_on_a_small_crowd():
    result = recovery_experiment(0, tasks=500, sweeps=200)
    assert result["model_error"] < result["separate_probit_error"]
    assert result["model_error"] < result["pooled_probit_error"]


@pytest.mark.slow
def test_the_model_beats_the_consensus_in_a_short_run():
    result = shapes_experiment(1, sweeps=300, queries=1, ranking_sweeps=400)
    assert result["model_error"] < result["consensus_error"] / 2
    assert result["model_log_likelihood"] > result["consensus_log_likelihood"]
    assert result["rank_correlation"] >= 0.8


@pytest.mark.thorough
def test_synthetic_weights_are_recovered():
    runs = over_seeds(recovery_experiment, 10)
    assert np.median(runs["target_error"]) <= 0.16
    assert runs["model_error"].mean() <= 0.11
    assert (runs["model_error"] < runs["separate_probit_error"]).all()
    assert (runs["model_error"] < runs["pooled_probit_error"]).all()


@pytest.mark.thorough
def test_the_model_halves_the_error_of_the_consensus():
    runs = over_seeds(shapes_experiment, 20)
    assert runs["model_error"].mean() <= 0.06
    assert runs["model_error"].mean() < runs["consensus_error"].mean() / 2


@pytest.mark.thorough
def test_one_step_queries_beat_random_ones():
    runs = over_seeds(shapes_experiment, 20)
    assert runs["one_step_error"].mean() <= 0.03
    assert runs["one_step_error"].mean() <= runs["random_error"].mean() - 0.01


@pytest.mark.thorough
def test_one_step_and_importance_scores_rank_alike():
    assert over_seeds(shapes_experiment, 20)["rank_correlation"].min() >= 0.8

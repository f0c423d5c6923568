"""How well Z is recovered in the synthetic experiment."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from reference.crowd import fit
from reference.crowd.experiments import synthetic_crowd


def true_memberships(weights):
    """The two preferences are the two labellers' weights that make all others by 0s and 1s."""
    for pair in combinations(np.unique(weights, axis=0), 2):
        held = (weights @ np.linalg.pinv(np.array(pair))).round() == 1
        if np.allclose(held @ np.array(pair), weights):
            return held
    raise AssertionError("no two preferences explain the weights")


def entries_right(sample, truth):
    """With each true column matched to the sample's column that suits it best."""
    agreement = (sample[:, :, None] == truth[:, None, :]).mean(axis=0)
    return agreement[linear_sum_assignment(agreement, maximize=True)].mean()


def pairs_right(sample, truth):
    first, second = np.triu_indices(len(truth), 1)
    found, true = ((held[first] == held[second]).all(axis=1) for held in (sample, truth))
    return np.mean(found == true)


@pytest.mark.thorough
def test_the_labellers_are_grouped_rightly_even_where_z_is_not_the_true_one():
    shares = []
    for seed in range(10):
        features, labels, weights = synthetic_crowd(seed)
        truth = true_memberships(weights)
        samples = fit(features, labels, components=10, sweeps=2000, seed=seed).memberships
        scores = [(entries_right(one, truth), pairs_right(one, truth)) for one in samples]
        shares.append(np.mean(scores, axis=0))
    assert np.mean(shares, axis=0) == pytest.approx([0.93, 0.99], abs=0.01)
    assert np.min(shares, axis=0) == pytest.approx([0.63, 0.96], abs=0.01)

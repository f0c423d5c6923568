"""The slides' synthetic experiment: are known weights recovered?"""

import numpy as np

from reference.crowd.baselines import pooled_probit, separate_probits
from reference.crowd.fitting import fit
from reference.crowd.model import draw_labels
from reference.support.arrays import Floats, Signs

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


def recovery_experiment(
    seed: int, *, tasks: int = 2000, labellers: int = 30, sweeps: int = 2000
) -> dict[str, float]:
    """Distances from the true weights: labeller 0's, and each method's mean over labellers."""
    features, labels, truth = synthetic_crowd(seed, tasks=tasks, labellers=labellers)
    posterior = fit(features, labels, components=10, sweeps=sweeps, seed=seed)

    def distances(weights: Floats) -> Floats:
        lengths: Floats = np.linalg.norm(weights - truth, axis=1)
        return lengths

    return {
        "target_error": float(distances(posterior.weights)[0]),
        "model_error": float(distances(posterior.weights).mean()),
        "separate_probit_error": float(distances(separate_probits(posterior.data, 1.0)).mean()),
        "pooled_probit_error": float(distances(pooled_probit(posterior.data, 1.0)).mean()),
    }

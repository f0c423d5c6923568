"""Six tasks and three labellers: small enough for an exact posterior."""

from functools import cache

import numpy as np

from reference import crowd
from reference.crowd.model import Observations, Prior
from tests.reference.crowd.exact import exact_posterior

FEATURES = np.array([[1, 0.5], [-0.5, 1], [1.5, -1], [-1, -0.5], [0.5, 1.5], [2, 0]])
LABELS = np.array([[1, 1, -1], [0, -1, 1], [0, 1, -1], [-1, -1, 0], [0, 0, 1], [0, 1, 0]])
DATA = Observations.from_matrix(FEATURES, LABELS)
PRIOR = Prior(components=2)
CANDIDATES = [(1, 0), (2, 0), (3, 2), (4, 0), (4, 1), (5, 0), (5, 2)]
# test_exact.py derives these by quadrature.
SCORES = {
    utility: dict(zip(CANDIDATES, scores, strict=True))
    for utility, scores in {
        "shift": [0.439, 0.489, 0.056, 0.353, 0.224, 0.405, 0.051],
        "squared-shift": [0.196, 0.277, 0.003, 0.137, 0.053, 0.225, 0.003],
        "entropy": [0.160, 0.250, 0.004, 0.204, 0.083, 0.278, 0.004],
    }.items()
}


@cache
def exact():
    return exact_posterior(DATA, PRIOR)


@cache
def sampled():
    return crowd.fit(FEATURES, LABELS, components=2, sweeps=40_000, seed=0)


def scores_of(queries):
    return {(query.task, query.labeller): query.score for query in queries}

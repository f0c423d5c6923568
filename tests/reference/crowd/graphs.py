"""Perturbed walks to test on."""

import numpy as np
from hypothesis import strategies as st

from reference.crowd.walk import PerturbedWalk

WEIGHTS = np.array([[4.0, 1, 1], [1, 2, 1], [1, 1, 1]])
DIRECTION = np.array([[-1.0, 1, 0], [0, 0, 0], [0, 0, 0]])
SYMMETRIC = np.array([[-1.0, 1, 0], [1, -1, 0], [0, 0, 0]])


def three_nodes(size):
    return PerturbedWalk(WEIGHTS, size * DIRECTION)


@st.composite
def walks(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    nodes = draw(st.integers(2, 8))
    half = rng.lognormal(0, draw(st.sampled_from([0.1, 1, 2])), (nodes, nodes))
    weights = half + half.T
    other = rng.dirichlet(np.ones(nodes), nodes) * weights.sum(axis=1, keepdims=True)
    return PerturbedWalk(weights, draw(st.sampled_from([1e-4, 0.01, 0.3, 1])) * (other - weights))

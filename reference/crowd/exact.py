"""The posterior of a very small problem, with no sampling: the sampler's oracle.

It sums over every Z, and integrates gamma by Gauss-Hermite quadrature.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

from reference.crowd.buffet import log_prior
from reference.crowd.model import Observations, Prior
from reference.support.arrays import Floats
from reference.support.limits import refuse_above

_MAX_TERMS = 400_000_000
# Over nine tenths of a grid in four dimensions lie in corners that together weigh under 1e-8.
_NEGLIGIBLE = 1e-13


class ExactPosterior(NamedTuple):
    """ln p(Y), the law of Z, and each labeller's mean and covariance of beta.

    `memberships` has an axis for each labeller, indexed by their row of Z read as a binary number.
    """

    log_evidence: float
    memberships: Floats
    means: Floats
    covariances: Floats


def exact_posterior(data: Observations, prior: Prior, nodes: int = 48) -> ExactPosterior:
    """The posterior, with `nodes` quadrature nodes on each of gamma's K d axes."""
    labellers, dimension = data.labeller_count, data.features.shape[1]
    refuse_above(
        2 ** (labellers * prior.components) * nodes ** (prior.components * dimension),
        _MAX_TERMS,
        of="terms of quadrature",
        instead="sample the posterior with fit",
    )
    grid, grid_mass = _gaussian_grid(prior.components * dimension, nodes)
    preferences = math.sqrt(prior.variance) * grid.reshape(-1, prior.components, dimension)
    rows = np.array(list(product((False, True), repeat=prior.components)))
    weights = np.einsum("rb,gbd->rgd", rows, preferences, order="C")
    own = (data.subset(data.labellers == each) for each in range(labellers))
    likelihoods = [ndtr(weights @ (mine.labels * mine.points.T)).prod(axis=2) for mine in own]

    law = np.zeros((len(rows),) * labellers)
    mass = np.zeros((labellers, len(rows), len(grid)))
    for choice in np.ndindex(law.shape):
        joint = math.exp(log_prior(rows[list(choice)], prior.alpha)) * grid_mass
        for likelihood, row in zip(likelihoods, choice, strict=True):
            joint *= likelihood[row]
        law[choice] = joint.sum()
        for labeller, row in enumerate(choice):
            mass[labeller, row] += joint

    evidence, values = law.sum(), weights.reshape(-1, dimension)
    shares = mass.reshape(labellers, -1) / evidence
    return ExactPosterior(
        log_evidence=math.log(evidence),
        memberships=law / evidence,
        means=shares @ values,
        covariances=np.array(
            [np.atleast_2d(np.cov(values.T, aweights=share, bias=True)) for share in shares]
        ),
    )


def _gaussian_grid(axes: int, nodes: int) -> tuple[Floats, Floats]:
    """Points, and masses that sum to 1, for integrals against N(0, I)."""
    abscissas, masses = hermegauss(nodes)
    points, mass = np.empty((1, 0)), np.ones(1)
    for _ in range(axes):
        extended = np.outer(mass, masses / masses.sum())
        point, node = np.nonzero(extended > _NEGLIGIBLE)
        points, mass = np.column_stack([points[point], abscissas[node]]), extended[point, node]
    return points, mass

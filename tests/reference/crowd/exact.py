"""What the sampler is tested against: the exact prior, a tiny posterior, and Geweke's test."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

from reference.base.arrays import Floats, Mask
from reference.base.limits import refuse_above
from reference.crowd.model import Observations, Prior, State, draw_labels, draw_state

_MAX_TERMS = 400_000_000
# Over nine tenths of a grid in four dimensions lie in corners that together weigh under 1e-8.
_NEGLIGIBLE = 1e-13
_BATCHES = 40

Sweep = Callable[[State, Observations, Prior, np.random.Generator], State]


# The prior on Z with pi integrated out, and its limit for large K, the Indian buffet process.


def log_prior(memberships: Mask, alpha: float) -> float:
    """ln p(Z), for the m x K matrix itself."""
    labellers, components = memberships.shape
    share = alpha / components
    return sum(
        math.log(share)
        + math.lgamma(holders + share)
        + math.lgamma(labellers - holders + 1)
        - math.lgamma(labellers + 1 + share)
        for holders in memberships.sum(axis=0)
    )


def log_class_prior(memberships: Mask, alpha: float) -> float:
    """ln p([Z]) at finite K: the probability of Z up to the order of its columns."""
    orders = _log_factorial(memberships.shape[1]) - _log_repeats(memberships)
    return orders + log_prior(memberships, alpha)


def log_buffet_prior(memberships: Mask, alpha: float) -> float:
    """ln p([Z]) in the limit of infinite K, where empty columns make no difference."""
    labellers = len(memberships)
    held = memberships[:, memberships.any(axis=0)]
    columns = sum(
        math.log(alpha)
        + _log_factorial(labellers - holders)
        + _log_factorial(holders - 1)
        - _log_factorial(labellers)
        for holders in held.sum(axis=0)
    )
    return columns - expected_components(labellers, alpha) - _log_repeats(held)


def expected_components(labellers: int, alpha: float) -> float:
    """E[K+] = alpha H_m: how many preferences somebody holds, in the limit."""
    return alpha * sum(1 / count for count in range(1, labellers + 1))


def _log_repeats(memberships: Mask) -> float:
    """ln prod_h K_h!, where K_h columns equal the pattern h."""
    patterns = Counter(column.tobytes() for column in memberships.T)
    return sum(_log_factorial(count) for count in patterns.values())


def _log_factorial(count: int) -> float:
    return math.lgamma(count + 1)


class ExactPosterior(NamedTuple):
    """ln p(Y), the law of Z, and each labeller's mean and covariance of beta.

    `memberships` has an axis for each labeller, indexed by their row of Z read as a binary number.
    """

    log_evidence: float
    memberships: Floats
    means: Floats
    covariances: Floats


def exact_posterior(data: Observations, prior: Prior, nodes: int = 48) -> ExactPosterior:
    """The posterior of a very small problem, with no sampling.

    It sums over every Z, and integrates gamma by Gauss-Hermite quadrature, with `nodes` nodes on
    each of its K d axes.
    """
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


def geweke_scores(
    sweep: Sweep, design: Observations, prior: Prior, *, draws: int, seed: int
) -> dict[str, float]:
    """Geweke's joint-distribution test: z-scores, about standard normal if `sweep` is correct.

    Alternating "redraw Y" with a correct sweep leaves the joint law of (Z, gamma, Y) unchanged. So
    each statistic must have the same mean along that chain as in independent draws from the model.

    `design` says who labels what, and its labels are ignored. It needs two labellers, and its
    first two observations should be theirs, of one task. The prior needs two components.
    """
    rng = np.random.default_rng(seed)

    def from_prior() -> State:
        return draw_state(prior, design.labeller_count, design.features.shape[1], rng)

    def relabelled(state: State) -> Observations:
        return replace(design, labels=draw_labels(design.margins(state), rng))

    independent, chained, state = [], [], from_prior()
    for _ in range(draws):
        fresh = from_prior()
        independent.append(_statistics(fresh, relabelled(fresh)))
        data = relabelled(state)
        state = sweep(state, data, prior, rng)
        chained.append(_statistics(state, data))

    scores = {}
    for name in independent[0]:
        direct, dependent = (np.array([row[name] for row in run]) for run in (independent, chained))
        batch_means = [batch.mean() for batch in np.array_split(dependent, _BATCHES)]
        variance = direct.var(ddof=1) / draws + np.var(batch_means, ddof=1) / _BATCHES
        scores[name] = float((dependent.mean() - direct.mean()) / np.sqrt(variance))
    return scores


def _statistics(state: State, data: Observations) -> dict[str, float]:
    held, weights = state.memberships, state.weights
    return {
        "sum of Z": held.sum(),
        "z_11 z_21": float(held[0, 0] & held[1, 0]),
        "z_11 z_12": float(held[0, 0] & held[0, 1]),
        "gamma_11": state.preferences[0, 0],
        "mean gamma^2": (state.preferences**2).mean(),
        "|beta_1|^2": weights[0] @ weights[0],
        "beta_1' beta_2": weights[0] @ weights[1],
        "mean y eta": (data.labels * data.margins(state)).mean(),
        "y_11 y_12": data.labels[0] * data.labels[1],
    }

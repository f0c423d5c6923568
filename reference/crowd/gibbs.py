"""The Gibbs sampler: one sweep, and then its three draws in turn.

Observation j = (i, l) has the regressor a_j = z_l (x) x_i. `margins` is eta throughout.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import erfcx, log_ndtr, ndtri_exp

from reference.base.arrays import Floats, Mask, Signs
from reference.crowd.model import Observations, Prior, State


def sweep(state: State, data: Observations, prior: Prior, rng: np.random.Generator) -> State:
    """The next state: draw t, then gamma, then Z.

    The order matters. Z is drawn with t integrated out, so t is stale afterwards, and drawing
    gamma from it would sample the wrong distribution.
    """
    auxiliaries = draw_auxiliaries(data.margins(state), data.labels, rng)
    preferences = draw_preferences(state.memberships, auxiliaries, data, prior, rng)
    memberships = draw_memberships(State(state.memberships, preferences), data, prior, rng)
    return State(memberships, preferences)


def chain(
    state: State, data: Observations, prior: Prior, sweeps: int, rng: np.random.Generator
) -> Iterator[State]:
    """The state after each of `sweeps` sweeps."""
    for _ in range(sweeps):
        state = sweep(state, data, prior, rng)
        yield state


# The probit link's auxiliary variable: t ~ N(eta, 1), restricted to the side that label y names.
# These four functions stay finite far into the tails.


def draw_auxiliaries(margins: Floats, labels: Signs, rng: np.random.Generator) -> Floats:
    """t = eta - y Phi^-1(U Phi(y eta)), with U uniform, evaluated in log space."""
    log_uniform = -rng.standard_exponential(margins.shape)
    return np.asarray(margins - labels * ndtri_exp(log_uniform + log_ndtr(labels * margins)))


def hazard(agreement: Floats) -> Floats:
    """h = phi(u) / Phi(u), at u = y eta."""
    return np.asarray(math.sqrt(2 / math.pi) / erfcx(-agreement / math.sqrt(2)))


def auxiliary_mean(margins: Floats, labels: Signs | int) -> Floats:
    """e(eta, y) = eta + y h."""
    return margins + labels * hazard(labels * margins)


def auxiliary_variance(margins: Floats, labels: Signs | int) -> Floats:
    """w(eta, y) = 1 - h (h + u)."""
    agreement = labels * margins
    ratio = hazard(agreement)
    # Far on the wrong side h + u cancels, and rounding could leave the interval.
    return np.clip(1 - ratio * (ratio + agreement), 0, 1)


# The preferences, gamma.


def draw_preferences(
    memberships: Mask,
    auxiliaries: Floats,
    data: Observations,
    prior: Prior,
    rng: np.random.Generator,
) -> Floats:
    """All of gamma at once, from N(mu, Sigma) with mu = Sigma sum_j a_j t_j."""
    evidence = (memberships.T @ data.weighted_sums(auxiliaries)).ravel()
    # With Sigma^-1 = U'U, the vector U^-1 (U'^-1 b + noise) has mean Sigma b and covariance Sigma.
    upper = cholesky(precision(memberships, data, prior), check_finite=False)
    whitened = solve_triangular(upper, evidence, trans="T", check_finite=False)
    noise = rng.standard_normal(len(evidence))
    stacked: Floats = solve_triangular(upper, whitened + noise, check_finite=False)
    return stacked.reshape(prior.components, -1)


def precision(memberships: Mask, data: Observations, prior: Prior) -> Floats:
    """Sigma^-1 = I / sigma^2 + sum_j a_j a_j'."""
    gram = kronecker_sum(memberships, data.scatter)
    return np.eye(len(gram)) / prior.variance + gram


def kronecker_sum(memberships: Mask, scatter: Floats) -> Floats:
    """sum_l (z_l z_l') (x) S_l."""
    pairs = memberships[:, :, None] & memberships[:, None, :]
    blocks = np.tensordot(pairs.astype(np.float64), scatter, axes=(0, 0))
    size = memberships.shape[1] * scatter.shape[1]
    return blocks.transpose(0, 2, 1, 3).reshape(size, size)


# The memberships, Z.


def draw_memberships(
    state: State, data: Observations, prior: Prior, rng: np.random.Generator
) -> Mask:
    """Each z_lb in turn, a column at a time, with pi and t integrated out.

    A labeller's likelihood involves only their own row of Z, so one pass over the observations
    gives the likelihood ratios of a whole column.
    """
    memberships = state.memberships.copy()
    log_odds = prior_log_odds(data.labeller_count, prior)
    agreement = data.labels * data.margins(state)
    log_likelihood = data.totals(log_ndtr(agreement))
    for component, preference in enumerate(state.preferences):
        before = memberships[:, component].copy()
        direction = np.where(before, -1.0, 1.0)
        change = direction[data.labellers] * data.labels * (data.points @ preference)
        if_flipped = data.totals(log_ndtr(agreement + change))
        after = _draw_column(before, direction * (if_flipped - log_likelihood), log_odds, rng)

        flipped = after != before
        memberships[:, component] = after
        agreement = agreement + flipped[data.labellers] * change
        log_likelihood = np.where(flipped, if_flipped, log_likelihood)
    return memberships


def prior_log_odds(labellers: int, prior: Prior) -> Floats:
    """ln((c + alpha/K) / (m - c)) for each c: the odds of a one, when c others hold a one."""
    others = np.arange(labellers)
    return np.log((others + prior.alpha / prior.components) / (labellers - others))


def _draw_column(
    column: Mask, log_ratios: Floats, log_odds: Floats, rng: np.random.Generator
) -> Mask:
    # A logit plus logistic noise is positive with the probability that the logit stands for.
    noisy_ratios = (log_ratios + rng.logistic(size=len(column))).tolist()
    held, odds = column.tolist(), log_odds.tolist()
    holders = sum(held)
    for labeller, noisy_ratio in enumerate(noisy_ratios):
        others = holders - held[labeller]
        held[labeller] = odds[others] + noisy_ratio > 0
        holders = others + held[labeller]
    return np.array(held)

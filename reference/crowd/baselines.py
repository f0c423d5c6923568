"""What the model is compared with. The slides name GOLD and CONS but do not define them."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_ndtr

from reference.base.arrays import Floats, Signs, sign
from reference.crowd.gibbs import draw_auxiliaries, draw_preferences, hazard
from reference.crowd.model import Observations, Prior


def gold_logistic(data: Observations, target: int) -> Floats:
    """GOLD: logistic regression on the target's labels alone. The intercept comes last."""
    own = data.subset(data.labellers == target)
    return _logistic(own.points, own.labels)


def consensus_logistic(data: Observations, target: int) -> Floats:
    """CONS: logistic regression on the majority label of the others, with ties dropped."""
    crowd = data.subset(data.labellers != target)
    votes = np.bincount(crowd.tasks, crowd.labels, len(data.features))
    return _logistic(data.features[votes != 0], sign(votes[votes != 0]))


def logistic_probabilities(weights: Floats, points: Floats) -> Floats:
    """Pr[y = +1] under either logistic fit."""
    return np.asarray(expit(points @ weights[:-1] + weights[-1]))


def pooled_probit(data: Observations, variance: float) -> Floats:
    """The posterior mode under N(0, sigma^2 I), as if one person had given every label."""
    penalties = np.full(data.features.shape[1], 1 / variance)
    return _mode(data.labels[:, None] * data.points, penalties, log_ndtr, hazard)


def separate_probits(data: Observations, variance: float) -> Floats:
    """Each labeller's posterior mode from their own labels, labellers x d."""
    own = (data.subset(data.labellers == each) for each in range(data.labeller_count))
    return np.array([pooled_probit(labels, variance) for labels in own])


def gold_probit(
    data: Observations, target: int, variance: float, sweeps: int, rng: np.random.Generator
) -> Floats:
    """Posterior samples of a probit model of the target alone: the second half of the sweeps."""
    own = data.subset(data.labellers == target)
    # One preference that is always held reduces the sampler to Albert and Chib's.
    held, prior = np.ones((data.labeller_count, 1), dtype=np.bool_), Prior(1, variance=variance)
    samples = [pooled_probit(own, variance)]
    for _ in range(sweeps):
        auxiliaries = draw_auxiliaries(own.points @ samples[-1], own.labels, rng)
        samples.append(draw_preferences(held, auxiliaries, own, prior, rng)[0])
    return np.array(samples[1 + sweeps // 2 :])


def error_rate(probabilities: Floats, labels: Signs) -> float:
    """The share of labels that the likelier prediction gets wrong."""
    return float(np.mean(sign(probabilities - 0.5) != labels))


def mean_log_likelihood(probabilities: Floats, labels: Signs) -> float:
    """The mean of ln Pr[label], where `probabilities` is Pr[+1]."""
    with np.errstate(divide="ignore"):
        return float(np.log(np.where(labels > 0, probabilities, 1 - probabilities)).mean())


def _logistic(points: Floats, labels: Signs) -> Floats:
    """The penalty is |weights|^2 / 2, and the intercept is free."""
    signed = labels[:, None] * np.column_stack([points, np.ones(len(points))])
    penalties = np.append(np.ones(points.shape[1]), 0.0)
    return _mode(signed, penalties, log_expit, lambda agreement: expit(-agreement))


def _mode(
    signed: Floats,
    penalties: Floats,
    log_link: Callable[[Floats], Floats],
    slope: Callable[[Floats], Floats],
) -> Floats:
    """Minimise sum_k penalty_k w_k^2 / 2 - sum_j log_link(y_j x_j' w), given the rows y_j x_j."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        agreement = signed @ weights
        value = penalties @ weights**2 / 2 - log_link(agreement).sum()
        return value, penalties * weights - slope(agreement) @ signed

    return np.asarray(minimize(loss, np.zeros(len(penalties)), jac=True, method="BFGS").x)

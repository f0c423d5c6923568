"""What one more label would do to the target's weights, beta_r.

Three estimators answer: by brute force, by weighting the states, and by one step of the chain.
"""

from typing import Protocol

import numpy as np
from scipy.special import log_ndtr, softmax

from reference.base.arrays import Floats, Indices
from reference.crowd.gibbs import auxiliary_mean, auxiliary_variance, kronecker_sum, precision
from reference.crowd.model import Observations, Prior, State
from reference.crowd.posterior import Posterior, resume


class Estimator(Protocol):
    """The moments of beta_r now, (m_0, C_0), and after a new label, (m_y, C_y)."""

    mean: Floats
    covariance: Floats

    def means(self, tasks: Indices, labeller: int, label: int) -> Floats:
        """m_y for each task, were `labeller` to give it `label`: tasks x d."""

    def covariances(self, tasks: Indices, labeller: int, label: int) -> Floats:
        """C_y for each task: tasks x d x d."""


def spread(samples: Floats) -> Floats:
    """The covariance of ... x samples x d, with the number of samples as divisor."""
    centred = samples - samples.mean(axis=-2, keepdims=True)
    return np.asarray(centred.swapaxes(-1, -2) @ centred / samples.shape[-2])


class Naive:
    """Add the label and run another chain, as long as the first, from the last state.

    Monte Carlo error inflates every mean shift and hides the small ones: for tiny problems only.
    """

    def __init__(self, posterior: Posterior, target: int, rng: np.random.Generator) -> None:
        self._posterior, self._target, self._rng = posterior, target, rng
        samples = posterior.samples(target)
        self.mean: Floats = samples.mean(axis=0)
        self.covariance = spread(samples)

    def means(self, tasks: Indices, labeller: int, label: int) -> Floats:
        return np.array([self._rerun(task, labeller, label).mean(axis=0) for task in tasks])

    def covariances(self, tasks: Indices, labeller: int, label: int) -> Floats:
        return np.array([spread(self._rerun(task, labeller, label)) for task in tasks])

    def _rerun(self, task: int, labeller: int, label: int) -> Floats:
        data = self._posterior.data.with_label(task, labeller, label)
        sweeps = len(self._posterior.preferences)
        return resume(self._posterior, data, sweeps, self._rng).samples(self._target)


class Importance:
    """Weight each state by the likelihood it gives the new label, Phi(y x' beta_l).

    This is consistent, and includes what the label says about Z.
    """

    def __init__(self, posterior: Posterior, target: int) -> None:
        self._posterior = posterior
        samples = posterior.samples(target)
        self.mean: Floats = samples.mean(axis=0)
        self.covariance = spread(samples)
        self._centred: Floats = samples - self.mean

    def means(self, tasks: Indices, labeller: int, label: int) -> Floats:
        return self.mean + self._shares(tasks, labeller, label) @ self._centred

    def covariances(self, tasks: Indices, labeller: int, label: int) -> Floats:
        shares = self._shares(tasks, labeller, label)
        shifts = shares @ self._centred
        second_moments = (shares[:, None, :] * self._centred.T) @ self._centred
        return second_moments - shifts[:, :, None] * shifts[:, None, :]

    def _shares(self, tasks: Indices, labeller: int, label: int) -> Floats:
        margins = self._posterior.data.features[tasks] @ self._posterior.samples(labeller).T
        return np.asarray(softmax(log_ndtr(label * margins), axis=1))


class OneStep:
    """Wauthier and Jordan's estimator: move each state by one step of the chain with the new label.

    The step draws t and then gamma, with Z held fixed, so its moments have a closed form, which is
    pooled over the states. It covers only part of the way to the new posterior: the result ranks
    queries, and understates their scores.

    R_l = z_l' (x) I maps gamma to beta_l, and a candidate's regressor is g = R_l' x. Below, arrays
    run over states first, then over tasks.
    """

    def __init__(self, posterior: Posterior, target: int) -> None:
        self._posterior, self._target = posterior, target
        states = map(posterior.state, range(len(posterior.preferences)))
        moments = [step_moments(state, posterior.data, posterior.prior) for state in states]
        self._conditionals, self._means, self._covariances = map(
            np.array, zip(*moments, strict=True)
        )
        # The step without the label is the baseline, not the raw samples, so shared noise cancels.
        self._target_means = self._mean_of(target)
        self._within: Floats = self._block(self._covariances, target, target).mean(axis=0)
        self.mean: Floats = self._target_means.mean(axis=0)
        self.covariance = self._within + spread(self._target_means)

    def means(self, tasks: Indices, labeller: int, label: int) -> Floats:
        """The mean over states of R (mubar + k (e - g' mubar))."""
        points = self._posterior.data.features[tasks]
        gains, surprises = self._gains(points, labeller), self._surprises(points, labeller, label)
        shifts: Floats = np.einsum("st,std->td", surprises, gains) / len(gains)
        return self.mean + shifts

    def covariances(self, tasks: Indices, labeller: int, label: int) -> Floats:
        """R [(I - k g') V (I - k g')' + (1 + w) k k'] R', multiplied out and pooled."""
        points = self._posterior.data.features[tasks]
        gains, surprises = self._gains(points, labeller), self._surprises(points, labeller, label)
        means = self._target_means[:, None, :] + surprises[:, :, None] * gains

        noise = 1 + auxiliary_variance(self._posterior.samples(labeller) @ points.T, label)
        noise += self._quadratic(self._covariances, points, labeller)
        coupling = points @ self._block(self._covariances, labeller, self._target)  # R V g
        cross = _mean_outer(gains, coupling)
        within = self._within - cross - cross.swapaxes(1, 2)
        within += _mean_outer(gains, noise[:, :, None] * gains)
        return within + spread(means.swapaxes(0, 1))

    def _gains(self, points: Floats, labeller: int) -> Floats:
        """R k, where k = Sigma g / (1 + g' Sigma g)."""
        pull = points @ self._block(self._conditionals, labeller, self._target)
        return pull / (1 + self._quadratic(self._conditionals, points, labeller))[:, :, None]

    def _surprises(self, points: Floats, labeller: int, label: int) -> Floats:
        """e(g' gamma, y) - g' mubar."""
        margins = self._posterior.samples(labeller) @ points.T
        return auxiliary_mean(margins, label) - self._mean_of(labeller) @ points.T

    def _quadratic(self, matrices: Floats, points: Floats, labeller: int) -> Floats:
        """g' M g."""
        block = self._block(matrices, labeller, labeller)
        return np.asarray(np.einsum("std,td->st", points @ block, points))

    def _mean_of(self, labeller: int) -> Floats:
        """R_l mubar."""
        return np.asarray(np.einsum("sdk,sk->sd", self._reader(labeller), self._means))

    def _block(self, matrices: Floats, left: int, right: int) -> Floats:
        """R_left M R_right'."""
        return self._reader(left) @ matrices @ self._reader(right).swapaxes(1, 2)

    def _reader(self, labeller: int) -> Floats:
        """R_l."""
        identity = np.eye(self._posterior.data.features.shape[1])
        return np.kron(self._posterior.memberships[:, labeller, None, :], identity).astype(float)


def step_moments(state: State, data: Observations, prior: Prior) -> tuple[Floats, Floats, Floats]:
    """Sigma, and the mean mubar and covariance V of gamma one step after `state`."""
    margins, memberships = data.margins(state), state.memberships
    conditional = np.linalg.inv(precision(memberships, data, prior)).astype(np.float64)
    evidence = memberships.T @ data.weighted_sums(auxiliary_mean(margins, data.labels))
    scatter = data.weighted_scatter(auxiliary_variance(margins, data.labels))
    covariance = conditional + conditional @ kronecker_sum(memberships, scatter) @ conditional
    return conditional, conditional @ evidence.ravel(), covariance


def _mean_outer(left: Floats, right: Floats) -> Floats:
    """For each task, the mean over states of left right'."""
    return left.transpose(1, 2, 0) @ right.swapaxes(0, 1) / len(left)

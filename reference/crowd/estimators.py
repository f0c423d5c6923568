"""What one more label would do to the target's weights, beta_r: by brute force or by weighting."""

from typing import Protocol

import numpy as np
from scipy.special import log_ndtr, softmax

from reference.crowd.fitting import resume
from reference.crowd.posterior import Posterior
from reference.support.arrays import Floats, Indices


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
    covariance: Floats = centred.swapaxes(-1, -2) @ centred / samples.shape[-2]
    return covariance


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
        shares: Floats = softmax(log_ndtr(label * margins), axis=1)
        return shares

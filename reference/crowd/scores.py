"""The score of a query (i, l): sum_y p_y U(the posterior of beta_r, given y_il = y)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reference.crowd.estimators import Estimator
from reference.crowd.posterior import Posterior, predictive
from reference.support.arrays import Floats, Indices

Utility = Callable[[Estimator, Indices, int, int], Floats]

_NUMBERS_AT_ONCE = 1_000_000


def mean_shift(
    estimator: Estimator, tasks: Indices, labeller: int, label: int, *, power: int
) -> Floats:
    """|m_y - m_0|^q."""
    shifts = estimator.means(tasks, labeller, label) - estimator.mean
    lengths: Floats = np.linalg.norm(shifts, axis=1)
    return lengths**power


def entropy_drop(estimator: Estimator, tasks: Indices, labeller: int, label: int) -> Floats:
    """(ln det C_0 - ln det C_y) / 2.

    beta_r has an atom at 0, so its own entropy is not finite; this is that of a Gaussian.
    """
    before = _log_determinant(estimator.covariance)
    return (before - _log_determinant(estimator.covariances(tasks, labeller, label))) / 2


UTILITIES: dict[str, Utility] = {
    "shift": partial(mean_shift, power=1),
    "squared-shift": partial(mean_shift, power=2),
    "entropy": entropy_drop,
}


def expected_utility(
    posterior: Posterior, estimator: Estimator, utility: Utility, tasks: Indices, labeller: int
) -> Floats:
    """The score of asking `labeller` about each of `tasks`."""
    samples = posterior.samples(labeller)
    size = max(1, _NUMBERS_AT_ONCE // (samples.size + samples.shape[1] ** 2))
    scores = np.zeros(len(tasks))
    for start in range(0, len(tasks), size):
        block = slice(start, start + size)
        positive = predictive(samples, posterior.data.features[tasks[block]])
        for label, chance in ((1, positive), (-1, 1 - positive)):
            scores[block] += chance * utility(estimator, tasks[block], labeller, label)
    return scores


def _log_determinant(covariances: Floats) -> Floats:
    eigenvalues = np.linalg.eigvalsh(covariances)
    if np.any(eigenvalues[..., 0] <= 1e-13 * eigenvalues[..., -1]):
        raise ValueError(
            "the covariance of the target's weights is singular, so it has no entropy; "
            "use more sweeps, or the utility 'shift'"
        )
    logarithms: Floats = np.log(eigenvalues).sum(axis=-1)
    return logarithms

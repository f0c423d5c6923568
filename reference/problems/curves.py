"""Problems for Algorithm 2: two finite classes and a kernel class."""

import math
from functools import partial

import numpy as np

from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.active.trace import Classifier
from reference.problems.known import Problem, Truth
from reference.problems.sampling import draw_labels, generator, uniform_in_ball
from reference.support.arrays import Floats, sign
from reference.support.inputs import as_whole_number
from reference.support.kernels import GaussianKernel

_RAMP_SLOPE = 1.5
_LOGISTIC_RADIUS = 4.0
_BUMP_KERNEL = GaussianKernel(bandwidth=0.6)
_BUMP_CENTRES = np.array([[-1.0], [0.0], [1.0]])
_BUMP_HEIGHTS = np.array([-1.0, 1.2, -1.0])
_QUADRATURE_POINTS = 100_000


def ramps(size: int, *, functions: int = 4, seed: int = 0) -> Problem:
    """clip(1/2 + 1.5 (x - c), 0, 1) for x uniform on [0, 1] and evenly spaced c from 0.4 to 0.6.

    The truth is row `functions // 2`.
    """
    rng = generator(size=size, columns=as_whole_number(functions, "functions"), seed=seed)
    points = rng.random(size)
    centres = np.linspace(0.4, 0.6, functions)
    values = np.clip(0.5 + _RAMP_SLOPE * (points - centres[:, None]), 0, 1)
    risks = _RAMP_SLOPE * (centres - centres[functions // 2]) ** 2
    # Pr[|m| < e] = 2e/3.
    truth = Truth(
        values[functions // 2], alpha=1.0, epsilon0=1.0, excess_risk=partial(_row_risk, risks)
    )
    return Problem(
        pool=points[:, None],
        function_class=FiniteClass(values, pseudo_dimension_bound=1),  # ramps never cross
        labels=draw_labels(rng, truth.probabilities),
        truth=truth,
    )


def logistic_grid(size: int, *, directions: int = 6, seed: int = 0) -> Problem:
    """Eq. 1's model sigma(w'x), for x uniform on the unit disc and w on a polar grid.

    The grid has lengths 4 and 2 in each direction. The truth is one of those of length 4.
    """
    rng = generator(size=size, columns=2 * as_whole_number(directions, "directions"), seed=seed)
    pool = uniform_in_ball(rng, size, 2)
    angles = 2 * np.pi * np.arange(directions) / directions
    longest = _LOGISTIC_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    values = 1 / (1 + np.exp(-np.vstack([longest, longest / 2]) @ pool.T))
    row = int(rng.integers(directions))
    risks = [_logistic_risk(abs(math.remainder(angle - angles[row], math.tau))) for angle in angles]
    # Pr[|m| < e] <= (2/pi) artanh(e), which is at most e up to 0.8.
    truth = Truth(
        values[row], alpha=1.0, epsilon0=0.8, excess_risk=partial(_row_risk, np.tile(risks, 2))
    )
    return Problem(
        pool=pool,
        function_class=FiniteClass(values, pseudo_dimension_bound=2),
        labels=draw_labels(rng, truth.probabilities),
        truth=truth,
    )


def _logistic_risk(angle: float) -> float:
    """The mean of |m| = tanh(|w*'x|/2) over the two wedges between the boundaries."""
    from scipy.integrate import dblquad

    def density(length: float, turn: float) -> float:
        return math.tanh(_LOGISTIC_RADIUS * length * math.sin(turn) / 2) * length / math.pi

    return 2 * float(dblquad(density, 0, angle, 0, 1)[0])


def _row_risk(risks: Floats, classifier: Classifier) -> float:
    if classifier.function is None:
        raise ValueError("this problem's excess risk needs a classifier from its function_class")
    return float(risks[classifier.function])


def bumps(size: int, *, seed: int = 0) -> Problem:
    """A Gaussian kernel class on [-1, 1]: +1 is likelier in the middle and -1 at both ends.

    No linear classifier solves it. The margin h* has norm 1 in the kernel's space.
    """
    rng = generator(size=size, columns=1, seed=seed)
    pool = rng.uniform(-1, 1, (size, 1))
    # Eq. 2 at alpha = 0 assumes nothing.
    truth = Truth((1 + _bump_margins(pool)) / 2, alpha=0.0, epsilon0=1.0, excess_risk=_bump_risk)
    return Problem(
        pool=pool,
        function_class=KernelClass(pool, _BUMP_KERNEL),
        labels=draw_labels(rng, truth.probabilities),
        truth=truth,
    )


def _bump_margins(points: Floats) -> Floats:
    norm = math.sqrt(_BUMP_HEIGHTS @ _BUMP_KERNEL(_BUMP_CENTRES, _BUMP_CENTRES) @ _BUMP_HEIGHTS)
    return np.asarray(_BUMP_KERNEL(points, _BUMP_CENTRES) @ _BUMP_HEIGHTS / norm)


def _bump_risk(classifier: Classifier) -> float:
    midpoints = (2 * np.arange(_QUADRATURE_POINTS)[:, None] + 1.0) / _QUADRATURE_POINTS - 1
    margins = _bump_margins(midpoints)
    return float(np.mean(np.abs(margins) * (classifier.predict(midpoints) != sign(margins))))

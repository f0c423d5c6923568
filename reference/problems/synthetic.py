"""Seeded problems with their full truth: a linear one, two finite classes and a kernel class."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from reference.base.arrays import Floats, Signs, ignoring_underflow, sign
from reference.base.inputs import MAX_CELLS, MAX_FEATURES, as_number, as_whole_number
from reference.base.limits import refuse_above
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.kernel_features import GaussianKernel
from reference.problems.problem import Problem, Truth
from reference.running.trace import Classifier


def generator(*, size: int, columns: int, seed: int) -> np.random.Generator:
    """The problem's only source of randomness, once its size is known to be sane."""
    cells = as_whole_number(size, "size") * columns
    refuse_above(cells, MAX_CELLS, of="cells", instead="choose a smaller size")
    return np.random.default_rng(as_whole_number(seed, "seed", least=0))


def uniform_in_ball(rng: np.random.Generator, size: int, dimension: int) -> Floats:
    points = rng.standard_normal((size, dimension))
    if dimension:
        lengths = rng.random(size) ** (1 / dimension)
        points *= (lengths / np.linalg.norm(points, axis=1))[:, None]
    return points


def draw_labels(rng: np.random.Generator, probabilities: Floats) -> Signs:
    return np.where(rng.random(len(probabilities)) < probabilities, 1, -1)


@dataclass(frozen=True)
class _MarginLaw:
    """|m| = least + (1 - least) U^(1/alpha), for U uniform on [0, 1]."""

    alpha: float
    least: float

    def quantile(self, share: Floats | float) -> Floats:
        return np.asarray(self.least + (1 - self.least) * share ** (1 / self.alpha))

    def share_below(self, margin: float) -> float:
        if margin <= self.least:
            return 0.0
        return float(((margin - self.least) / (1 - self.least)) ** self.alpha)

    @property
    def mean(self) -> float:
        return self.least + (1 - self.least) * self.alpha / (self.alpha + 1)


@ignoring_underflow
def linear(
    size: int,
    dimension: int,
    *,
    alpha: float | None = None,
    margin: float | None = None,
    seed: int = 0,
) -> Problem:
    """Returns a `Problem` with f*(x) = (1 + w*'x)/2, for a unit vector w* in a random direction.

    With `alpha` (1 by default), Pr[|w*'x| < e] = e^alpha exactly. With `margin` instead, |w*'x|
    is uniform on [margin, 1]. Given w*'x, a point is uniform on that slice of the unit ball.

    >>> problem = linear(size=500, dimension=3, alpha=2)
    >>> problem.pool.shape, problem.truth.alpha
    ((500, 3), 2.0)
    """
    dimension = as_whole_number(dimension, "dimension")
    refuse_above(dimension, MAX_FEATURES, of="features", instead="choose a smaller dimension")
    alpha, epsilon0 = noise_constants(alpha, margin)
    law = _MarginLaw(alpha, least=0.0) if margin is None else _MarginLaw(1.0, least=epsilon0)
    rng = generator(size=size, columns=dimension, seed=seed)
    margins = rng.choice([-1.0, 1.0], size) * law.quantile(rng.random(size))
    pool, weights = points_with_margins(rng, margins, dimension)
    probabilities = (1 + margins) / 2
    truth = Truth(
        probabilities,
        weights=weights,
        alpha=alpha,
        epsilon0=epsilon0,
        excess_risk=partial(_excess_risk, weights, law),
    )
    return Problem(pool=pool, labels=draw_labels(rng, probabilities), truth=truth)


def noise_constants(alpha: float | None, margin: float | None) -> tuple[float, float]:
    """Eq. 2's alpha and eps0."""
    if margin is None:
        return as_number(1.0 if alpha is None else alpha, "alpha", "(0, inf)"), 1.0
    if alpha is not None:
        raise ValueError("give alpha or margin, not both")
    return math.inf, as_number(margin, "margin", "(0, 1]")


def points_with_margins(
    rng: np.random.Generator, margins: Floats, dimension: int
) -> tuple[Floats, Floats]:
    """Points, and a random unit w*. Each is uniform where the ball has w*'x = its margin."""
    across = uniform_in_ball(rng, len(margins), dimension - 1) * np.sqrt(1 - margins**2)[:, None]
    axes = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0].T
    axes *= rng.choice([-1.0, 1.0])  # QR fixes the first axis's sign
    return np.column_stack([margins, across]) @ axes, axes[0]


def _excess_risk(truth: Floats, law: _MarginLaw, classifier: Classifier) -> float:
    """By symmetry it depends only on the angle to w*, and is an integral over |m|."""
    from scipy.integrate import quad
    from scipy.special import betainc

    weights = classifier.weights
    if weights is None or weights.shape != truth.shape:
        raise ValueError(f"this problem's excess risk needs a classifier with {len(truth)} weights")
    if not weights.any():
        return law.mean / 2
    along = float(weights @ truth)
    across = float(np.linalg.norm(weights - along * truth))

    def loss(share: float) -> float:
        # One coordinate u of a point uniform in the slice has (1 + u)/2 ~ Beta(d/2, d/2).
        margin = float(law.quantile(share))
        reach = across * math.sqrt(1 - margin**2)
        cut = min(1.0, abs(along) * margin / reach) if reach else 1.0
        return margin * float(betainc(len(truth) / 2, len(truth) / 2, (1 - cut) / 2))

    sine = min(1.0, across / math.hypot(along, across))  # no error at margins above this
    risk = float(quad(loss, 0, law.share_below(sine), epsabs=1e-15, epsrel=1e-8, limit=200)[0])
    return risk if along >= 0 else law.mean - risk


_RAMP_SLOPE = 1.5
_LOGISTIC_RADIUS = 4.0
_BUMP_KERNEL = GaussianKernel(bandwidth=0.6)
_BUMP_CENTRES = np.array([[-1.0], [0.0], [1.0]])
_BUMP_HEIGHTS = np.array([-1.0, 1.2, -1.0])
_QUADRATURE_POINTS = 100_000


def ramps(size: int, *, functions: int = 4, seed: int = 0) -> Problem:
    """Returns a `Problem` on the ramps clip(1/2 + 1.5 (x - c), 0, 1), for x uniform on [0, 1].

    The c are evenly spaced from 0.4 to 0.6. The truth is row `functions // 2`.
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
    """Returns a `Problem` with the logistic f(x) = 1/(1 + exp(-w'x)), for x uniform on a disc.

    The disc has radius 1. The class has two vectors w in each of its directions, of lengths 4 and
    2. The true w has length 4.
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
    """Returns a `Problem` on a Gaussian kernel class: +1 is likelier in the middle of [-1, 1].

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

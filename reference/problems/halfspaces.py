"""Linear problems with a chosen noise exponent or a hard margin."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from reference.active.trace import Classifier
from reference.problems.known import Problem, Truth
from reference.problems.sampling import draw_labels, generator, uniform_in_ball
from reference.support.arrays import Floats
from reference.support.inputs import MAX_FEATURES, as_number, as_whole_number
from reference.support.limits import refuse_above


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


def linear(
    size: int,
    dimension: int,
    *,
    alpha: float | None = None,
    margin: float | None = None,
    seed: int = 0,
) -> Problem:
    """f*(x) = (1 + w*'x)/2, for a unit vector w* in a random direction.

    With `alpha` (1 by default), Pr[|w*'x| < e] = e^alpha exactly. With `margin` instead, |w*'x|
    is uniform on [margin, 1]. Given w*'x, a point is uniform on that slice of the unit ball.
    """
    dimension = as_whole_number(dimension, "dimension")
    refuse_above(dimension, MAX_FEATURES, of="features", instead="choose a smaller dimension")
    if margin is None:
        alpha = as_number(1.0 if alpha is None else alpha, "alpha", "(0, inf)")
        law, epsilon0 = _MarginLaw(alpha, least=0.0), 1.0
    elif alpha is None:
        epsilon0 = as_number(margin, "margin", "(0, 1]")
        law, alpha = _MarginLaw(1.0, least=epsilon0), math.inf
    else:
        raise ValueError("give alpha or margin, not both")
    rng = generator(size=size, columns=dimension, seed=seed)
    margins = rng.choice([-1.0, 1.0], size) * law.quantile(rng.random(size))
    across = uniform_in_ball(rng, size, dimension - 1) * np.sqrt(1 - margins**2)[:, None]
    axes = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0].T
    axes *= rng.choice([-1.0, 1.0])  # QR fixes the first axis's sign
    probabilities = (1 + margins) / 2
    truth = Truth(
        probabilities,
        weights=axes[0],
        alpha=alpha,
        epsilon0=epsilon0,
        excess_risk=partial(_excess_risk, axes[0], law),
    )
    pool = np.column_stack([margins, across]) @ axes
    return Problem(pool=pool, labels=draw_labels(rng, probabilities), truth=truth)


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

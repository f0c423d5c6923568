"""The tightest rectangle: its exact failure probability, and the bounds on it.

It fails only if the sample misses one of four strips of mass eps/4. So the bounds are those of a
consistent learner with four hypotheses to rule out.
"""

import math
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
import scipy
from sympy import log

from bounds.claims.claim import Checks, claim
from bounds.claims.formula import Real, formula
from bounds.pac.exact import Number, as_epsilon, as_printed, as_samples
from bounds.pac.finite import (
    FAILURE,
    SIZE,
    consistent_bound,
    consistent_size_bound,
    sharp_consistent_bound,
    sharp_consistent_size_bound,
)
from bounds.pac.measuring import DELTA, EPSILON, probability, sample_size, sufficient
from reference.base.limits import refuse_above

MAX_RECTANGLE_SAMPLES = 100_000


@formula(
    "pac-small-box",
    "exactly, the chance that the box around N uniform points covers less than u of a square",
)
def small_box_chance(positives: Real, u: Real) -> Real:
    gaps, depth = positives - 1, -log(u)
    first = positives**2 * u**gaps * (1 + gaps * (depth - 2))
    second = gaps**2 * u**positives * (1 + positives * (depth + 2))
    return first + second


def rectangle_failure(mass: Number, samples: int, epsilon: Number) -> float:
    """Pr[error > epsilon] when the target has this mass (p) and D has independent coordinates.

    Their marginals must be continuous, as on a uniform square. The value is irrational, so a float.
    """
    target, allowed = as_printed(mass, "mass", "[0, 1]"), as_epsilon(epsilon)
    samples = as_samples(samples)
    refuse_above(samples, MAX_RECTANGLE_SAMPLES, of="samples", instead="use the bound alone")
    if target <= allowed:
        return 0.0
    chances = scipy.stats.binom.pmf(np.arange(samples + 1), samples, float(target))
    share = 1 - allowed / target
    counts = np.flatnonzero(chances).tolist()
    return min(1.0, math.fsum(chances[count] * _small_box(count, share) for count in counts))


@lru_cache(maxsize=100_000)
def _small_box(positives: int, share: Fraction) -> float:
    """G_N. Its two terms nearly cancel when epsilon is small, so floats would not do inside it."""
    return 1.0 if positives < 2 else small_box_chance(positives, share)


@formula("pac-rectangles", FAILURE, "reconstructed")
def rectangles_bound(m: Real, epsilon: Real) -> Real:
    return consistent_bound.of(log(4), m, epsilon / 4)


@formula("pac-rectangles-sharp", FAILURE, "reconstructed")
def sharp_rectangles_bound(m: Real, epsilon: Real) -> Real:
    return sharp_consistent_bound.of(log(4), m, epsilon / 4)


@claim("pac-rectangles", "sure", rectangles_bound, sharp_rectangles_bound)
def rectangles(mass: Number = 0.25, samples: int = 212, epsilon: Number = EPSILON) -> Checks:
    """The chance that the tightest rectangle has an error above eps after m examples is at most
    4 (1 - eps/4)^m, which is at most 4 exp(-m eps/4). Here D is uniform on a square, and the target
    has the given mass.
    """
    exact, eps = rectangle_failure(mass, samples, epsilon), as_epsilon(epsilon)
    yield probability("failure", exact, rectangles_bound(samples, eps))
    yield probability("failure, sharp", exact, sharp_rectangles_bound(samples, eps))


@formula("pac-rectangles-size", SIZE, "reconstructed")
def rectangles_size_bound(epsilon: Real, delta: Real) -> Real:
    return consistent_size_bound.of(log(4), epsilon / 4, delta)


@formula("pac-rectangles-size-sharp", SIZE)
def sharp_rectangles_size_bound(epsilon: Real, delta: Real) -> Real:
    return sharp_consistent_size_bound.of(log(4), epsilon / 4, delta)


@claim("pac-rectangles-size", "sure", rectangles_size_bound, sharp_rectangles_size_bound)
def rectangles_size(
    mass: Number = 0.25, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Checks:
    """With (4/eps) ln(4/delta) examples, the chance that the tightest rectangle has an error above
    eps is at most delta. The sharp form divides by -ln(1 - eps/4) in place of eps/4.
    """
    failure = partial(rectangle_failure, mass, epsilon=epsilon)
    return sufficient(failure, [rectangles_size_bound, sharp_rectangles_size_bound], epsilon, delta)


def rectangle_sample_size(epsilon: Number, delta: Number, *, sharp: bool = False) -> int:
    """Return a number of examples that is enough to learn a rectangle.

    Except with probability delta, the tightest rectangle around the positive examples then has an
    error of at most epsilon, whatever the distribution on the plane.

    >>> rectangle_sample_size(epsilon=0.1, delta=0.02)
    212
    """
    bound = sharp_rectangles_size_bound if sharp else rectangles_size_bound
    return sample_size(bound, epsilon, delta)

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

from bounds.claims.claims import Measurements, define
from bounds.claims.formulas import Formula, parameter
from bounds.pac.exact import Number, as_printed, as_samples
from bounds.pac.finite import CONSISTENT, CONSISTENT_SHARP, CONSISTENT_SIZE, CONSISTENT_SIZE_SHARP
from bounds.pac.measuring import (
    DELTA,
    EPSILON,
    epsilon,
    log_size,
    probability,
    sample_size,
    special_case,
    sufficient,
)
from reference.base.limits import refuse_above

MAX_RECTANGLE_SAMPLES = 100_000


positives = parameter("positives", "N", within="[2, inf)")
share = parameter("share", "u", within="(0, 1]")
_gaps, _depth = positives - 1, -log(share)
SMALL_BOX = Formula(
    "pac-small-box",
    "exactly, the chance that the box around N uniform points covers less than u of a square",
    positives**2 * share**_gaps * (1 + _gaps * (_depth - 2))
    + _gaps**2 * share**positives * (1 + positives * (_depth + 2)),
    "derived",
)


def rectangle_failure(mass: Number, samples: int, epsilon: Number) -> float:
    """Pr[error > epsilon] when the target has this mass (p) and D has independent coordinates.

    Their marginals must be continuous, as on a uniform square. The value is irrational, so a float.
    """
    target, allowed = as_printed(mass, "mass", "[0, 1]"), as_printed(epsilon, "epsilon")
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
    return 1.0 if positives < 2 else SMALL_BOX(positives=positives, share=share)


_strips = {log_size: log(4), epsilon: epsilon / 4}
RECTANGLES = special_case(CONSISTENT, _strips, "pac-rectangles", "reconstructed")
RECTANGLES_SHARP = special_case(CONSISTENT_SHARP, _strips, "pac-rectangles-sharp", "reconstructed")


@define(
    "pac-rectangles",
    "sure",
    "The chance that the tightest rectangle has an error above eps after m examples is at most 4 "
    "(1 - eps/4)^m, which is at most 4 exp(-m eps/4). Here D is uniform on a square, and the "
    "target has the given mass.",
    RECTANGLES,
    RECTANGLES_SHARP,
)
def rectangles(mass: Number = 0.25, samples: int = 212, epsilon: Number = EPSILON) -> Measurements:
    exact = rectangle_failure(mass, samples, epsilon)
    row = partial(probability, samples=samples, epsilon=epsilon)
    yield row("failure", exact, RECTANGLES)
    yield row("failure, sharp", exact, RECTANGLES_SHARP)


RECTANGLES_SIZE = special_case(CONSISTENT_SIZE, _strips, "pac-rectangles-size", "reconstructed")
RECTANGLES_SIZE_SHARP = special_case(CONSISTENT_SIZE_SHARP, _strips, "pac-rectangles-size-sharp")


@define(
    "pac-rectangles-size",
    "sure",
    "With (4/eps) ln(4/delta) examples, the chance that the tightest rectangle has an error above "
    "eps is at most delta. The sharp form divides by -ln(1 - eps/4) in place of eps/4.",
    RECTANGLES_SIZE,
    RECTANGLES_SIZE_SHARP,
)
def rectangles_size(
    mass: Number = 0.25, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    failure = partial(rectangle_failure, mass, epsilon=epsilon)
    return sufficient(failure, [RECTANGLES_SIZE, RECTANGLES_SIZE_SHARP], epsilon, delta)


def rectangle_sample_size(epsilon: Number, delta: Number, *, sharp: bool = False) -> int:
    """Return a number of examples that is enough to learn a rectangle.

    Except with probability delta, the tightest rectangle around the positive examples then has an
    error of at most epsilon, whatever the distribution on the plane.

    >>> rectangle_sample_size(epsilon=0.1, delta=0.02)
    212
    """
    return sample_size(RECTANGLES_SIZE_SHARP if sharp else RECTANGLES_SIZE, epsilon, delta)

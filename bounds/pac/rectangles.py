"""The failure probability of the tightest rectangle."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy.stats import binom

from bounds.pac.formulas import SMALL_BOX
from bounds.pac.rationals import Number, as_printed, as_samples
from reference.support.limits import refuse_above

MAX_RECTANGLE_SAMPLES = 100_000


def rectangle_failure(mass: Number, samples: int, epsilon: Number) -> float:
    """Pr[error > epsilon] when the target has this mass (p) and D has independent coordinates.

    Their marginals must be continuous, as on a uniform square. The value is irrational, so a float.
    """
    target, allowed = as_printed(mass, "mass", "[0, 1]"), as_printed(epsilon, "epsilon")
    samples = as_samples(samples)
    refuse_above(samples, MAX_RECTANGLE_SAMPLES, of="samples", instead="use the bound alone")
    if target <= allowed:
        return 0.0
    chances = binom.pmf(np.arange(samples + 1), samples, float(target))
    share = 1 - allowed / target
    counts = np.flatnonzero(chances).tolist()
    return min(1.0, math.fsum(chances[count] * _small_box(count, share) for count in counts))


@lru_cache(maxsize=100_000)
def _small_box(positives: int, share: Fraction) -> float:
    """G_N. Its two terms nearly cancel when epsilon is small, so floats would not do inside it."""
    return 1.0 if positives < 2 else SMALL_BOX(positives=positives, share=share)

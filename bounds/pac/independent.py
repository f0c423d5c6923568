"""Hypotheses that err independently, where a union bound is nearly tight.

A point has M independent Bernoulli coordinates, the target is 0, and h_j(x) = x_j. Which counts of
mistakes are in an event is decided in fractions. The probabilities are floats, since the fraction
for M = 3^10 has tens of millions of digits.
"""

import math
from typing import Any

import numpy as np
from scipy.stats import binom

from bounds.pac.rationals import Number, as_printed, as_samples
from reference.support.inputs import as_choice, as_whole_number
from reference.support.limits import refuse_above

MAX_LOG10_HYPOTHESES = 100  # so that a chance too small for a float cannot matter
MAX_MINIMISER_SAMPLES = 1_000_000


def consistent_failure(hypotheses: int, error: Number, samples: int) -> float:
    """The chance that some of M hypotheses, each with this true error, is consistent."""
    rate = as_printed(error, "error", "[0, 1]")
    return float(_some_of(hypotheses, binom.pmf(0, as_samples(samples), float(rate))))


def deviation_failure(
    hypotheses: int, error: Number, samples: int, width: Number, *, side: str = "both"
) -> float:
    """The chance that some of M hypotheses has |R_S - R| > width. The inequality is strict.

    `side` is "both", "below" for R_S < R - width, or "above" for R_S > R + width.
    """
    rate, gap = as_printed(error, "error", "[0, 1]"), as_printed(width, "width", "[0, inf)")
    samples = as_samples(samples, least=1)
    as_choice(side, "side", ("both", "below", "above"))
    fewest = max(0, math.ceil(samples * (rate - gap)))
    most = min(samples, math.floor(samples * (rate + gap)))
    below = 0.0 if side == "above" else binom.cdf(fewest - 1, samples, float(rate))
    above = 0.0 if side == "below" else binom.sf(most, samples, float(rate))
    return float(_some_of(hypotheses, below + above))


def minimiser_failure(hypotheses: int, error: Number, best_error: Number, samples: int) -> float:
    """The chance that minimising R_S picks one of M hypotheses that have this true error.

    H holds one more, with `best_error`, and ties go against it.
    """
    rate = as_printed(error, "error", "[0, 1]")
    best = as_printed(best_error, "best_error", "[0, 1]")
    samples = as_samples(samples)
    refuse_above(samples, MAX_MINIMISER_SAMPLES, of="samples", instead="use the bound alone")
    mistakes = np.arange(samples + 1)
    matched = _some_of(hypotheses, binom.cdf(mistakes, samples, float(rate)))
    return min(1.0, math.fsum(binom.pmf(mistakes, samples, float(best)) * matched))


def _some_of(hypotheses: int, chance: Any) -> Any:
    """1 - (1 - chance)^M, without losing a small chance to rounding."""
    count = as_whole_number(hypotheses, "hypotheses")
    if count > 10**MAX_LOG10_HYPOTHESES:
        raise ValueError(
            f"hypotheses can be at most 10^{MAX_LOG10_HYPOTHESES}; use the bound alone"
        )
    with np.errstate(divide="ignore"):
        return np.abs(np.expm1(float(count) * np.log1p(-np.minimum(chance, 1.0))))

"""Statistics over seeds, each with a 95% interval."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats

from bounds.studies.framework import Estimate
from reference.support.arrays import Floats

_RESAMPLES = 2000


def median(values: Sequence[float]) -> Estimate:
    """The interval is a pair of order statistics, so heavy tails do no harm. It needs 6 values."""
    low, high = stats.quantile_test(values).confidence_interval()
    return Estimate(float(np.median(values)), float(low), float(high))


def mean(values: Sequence[float]) -> Estimate:
    """With Student's interval."""
    centre = float(np.mean(values))
    reach = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Estimate(centre, centre - reach, centre + reach)


def slope(
    places: Sequence[float], samples: Sequence[Any], centre: Callable[..., Any], seed: int = 0
) -> Estimate:
    """The least-squares slope of each sample's centre against its place.

    The interval is a percentile bootstrap within each sample. It covers the luck of the seeds,
    and says nothing of whether the line is straight.
    """
    offsets = np.asarray(places) - np.mean(places)

    def fitted(centres: Sequence[Any]) -> Floats:
        # Taking off the first centre makes the slope of a constant exactly 0.
        return np.asarray(offsets @ (np.array(centres) - centres[0]) / (offsets @ offsets))

    rng = np.random.default_rng(seed)
    resampled = [centre(rng.choice(one, (_RESAMPLES, len(one))), axis=1) for one in samples]
    low, high = np.quantile(fitted(resampled), [0.025, 0.975])
    return Estimate(float(fitted([centre(one) for one in samples])), float(low), float(high))

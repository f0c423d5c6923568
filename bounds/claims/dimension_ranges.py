"""Bounds that grow with Dim, which on a large pool is known only to lie in a range."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bounds.claims.framework import Measurement
from bounds.claims.observation import Run
from reference.active.dimension import diversity_dimension, diversity_dimension_bracket
from reference.support.arrays import Indices
from reference.support.limits import TooLargeError

_MOST_PICKS_SUMMED = 20_000  # the sum takes quadratic time


def against_dimension(
    run: Run,
    measurement: Measurement,
    bound_at: Callable[..., float],
    points: Indices | None = None,
) -> Measurement:
    """Put in the bound at Dim(F, points), by default of the pool, narrowed until it decides."""
    for low, high in _ranges(run, points):
        bound = (bound_at(diversity_dimension=low), bound_at(diversity_dimension=high))
        doubt = measurement.doubt or f"Dim is known only to lie between {low:.6g} and {high:.6g}"
        narrowed = replace(measurement, bound=bound, doubt=doubt)
        if narrowed.holds() is not None:
            break
    return narrowed


def _ranges(run: Run, points: Indices | None) -> Iterator[tuple[float, float]]:
    """Ever narrower, and ever slower to find."""
    if points is None:
        on_points, (low, high) = run.function_class, run.dimension_bracket
    elif len(points):
        on_points = run.function_class.restrict(points)
        low, high = diversity_dimension_bracket(on_points)
    else:
        yield 0.0, 0.0
        return
    yield low, high
    # Any ordering of any subset is a lower end, and the order of the picks is a good one.
    orderings = [stage.queried for stage in run.trace.stages] if points is None else [points]
    yield max(low, *(_sum_in_order(run, picks[:_MOST_PICKS_SUMMED]) for picks in orderings)), high
    with suppress(TooLargeError):
        exact = float(diversity_dimension(on_points))
        yield exact, exact


def _sum_in_order(run: Run, picks: Indices) -> float:
    steps = np.arange(len(picks))
    on_picks = run.function_class.restrict(picks)
    return float(sum(on_picks.squared_diversity(steps[:step])[step] for step in steps))

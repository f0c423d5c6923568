"""The quantities that both algorithms' claims bound, each held against a given bound.

A bound that depends on Dim is left out at first, and `against_dimension` puts it in.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bounds.framework.claims import (
    Measurement,
    Measurements,
    NotApplicableError,
    Skipped,
    require,
)
from bounds.framework.runs import Run
from bounds.paper.conditions import require_good_event, true_margins, truth_field
from bounds.paper.linear import COROLLARY_2
from bounds.paper.nonlinear import STOPPING_RULE
from reference.active.dimension import diversity_dimension, diversity_dimension_bracket
from reference.support.arrays import Indices, sign
from reference.support.limits import TooLargeError


def stage_length(run: Run, number: int, bound: float = math.nan) -> Measurement:
    """T_l."""
    length, available = len(run.stages[number].queried), len(run.pool_before(number))
    return Measurement("stage length", length, bound, number, trivial=available)


def labels(run: Run, bound: float = math.nan) -> Measurement:
    """N."""
    return Measurement("labels", run.trace.label_count, bound, trivial=run.trace.size)


def stage_count(run: Run, bound: float) -> Measurement:
    """L. The bound is vacuous if the stopping rule alone gives as much."""
    most = STOPPING_RULE(size=run.trace.size, omega=run.omega) if run.omega else 1
    return Measurement("stages", len(run.stages), bound, trivial=math.floor(most))


def regret(run: Run, bound: float = math.nan) -> Measurement:
    """R: the sum, over the points labelled wrongly, of |w*'x| or |f* - 1/2|."""
    margins = true_margins(run)
    costs = run.margin_unit * np.abs(margins)
    certain = costs[run.labelling == -sign(margins)].sum()
    possible = costs[run.labelling != sign(margins)].sum()
    doubt = "the trace has no final classifier"
    return Measurement("regret", (certain, possible), bound, trivial=costs.sum(), doubt=doubt)


def excess_risk(run: Run, bound: float = math.nan) -> Measurement | Skipped:
    """Getting every point wrong costs the mean of |m|, which the pool estimates."""
    classifier = run.classifier
    try:
        risk_of = truth_field(run.truth, "excess_risk")
        require(classifier, "the trace has no final classifier that is defined off the pool")
        risk = float(risk_of(classifier))
    except (NotApplicableError, ValueError) as reason:  # the truth may not know this class
        return Skipped("excess risk", str(reason))
    worst = float(np.abs(true_margins(run)).mean())
    return Measurement("excess risk", risk, bound, trivial=worst)


def wrong_pseudo_labels(run: Run) -> Measurements:
    require_good_event(run)
    bayes = sign(true_margins(run))
    wrong = sum(np.sum(bayes[one.confident] != one.pseudo_labels) for one in run.trace.stages)
    given = sum(len(stage.confident) for stage in run.trace.stages)
    yield Measurement("wrong pseudo-labels", int(wrong), 0, trivial=given)


def billed_labels(run: Run) -> Measurements:
    batch = run.trace.batch_size
    if batch is None:
        raise NotApplicableError("the run had no batch_size")
    billed = batch * sum(-(-len(stage.queried) // batch) for stage in run.trace.stages)
    bound = COROLLARY_2(labels=run.trace.label_count, batch_size=batch, stages=len(run.stages))
    yield Measurement("billed labels", billed, bound, trivial=run.trace.size)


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

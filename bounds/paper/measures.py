"""What the claims of both algorithms read from a run: conditions first, then quantities.

A condition raises if it is not met, and says why. A quantity is held against a given bound; one
that depends on Dim is left out at first, and `against_dimension` puts it in.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Max, log

from bounds.framework.claims import (
    Measurement,
    Measurements,
    NotApplicableError,
    Skipped,
    UndecidedError,
    require,
)
from bounds.framework.formulas import Formula
from bounds.framework.symbols import (
    ACCURACY,
    omega,
    size,
)
from bounds.framework.views import Points, Run, once
from reference.active.finite import FiniteClass
from reference.active.runs import class_name
from reference.numerics.least_squares import least_squares_in_ball
from reference.problems.problem import Truth
from reference.support.arrays import Floats, sign

FIT_OPEN = "several functions fit a stage equally well, and the trace does not name one"
_TRUTH_ROUNDING = 1e-6  # a truth may come from a file of rounded numbers

# The conditions below in words, and two answers to what the paper prints.
GREEDY = ("every pick has the largest D",)
GUARANTEE = ("f* is in the class, and K_l is one of the widths that depend on delta",)
GOOD_EVENT = ("the good event E holds",)
LOW_NOISE = ("the pool is a sample from a distribution that meets Eq. 2",)
FEW_SMALL_MARGINS = ("the pool meets the bound of margin-count",)
FITS_IN_CLASS = ("every stage's fit is in F, so a stage that queries nothing is repaired",)
SAMPLED = ("the pool is a sample from the distribution",)
UNCHANGED, NOT_PRINTED = "The same.", "The paper has no such statement."


def truth_field(truth: Truth | None, name: str) -> Any:
    if truth is None:
        raise NotApplicableError("the problem has no truth, so f* is unknown")
    require(getattr(truth, name) is not None, f"the truth has no {name}")
    return getattr(truth, name)


@once
def true_margins(run: Run) -> Floats:
    """m = 2 f* - 1 on the atoms."""
    return np.asarray(2 * truth_field(run.truth, "probabilities") - 1)


def noise(run: Run) -> dict[str, float]:
    """What every bound under Eq. 2 is given."""
    constants = {name: truth_field(run.truth, name) for name in ("alpha", "epsilon0")}
    return {**constants, "size": run.trace.size, "delta_prime": run.delta_prime}


def require_truth_in_class(run: Run, within: float = _TRUTH_ROUNDING) -> None:
    require(_distance_from_class(run) <= within, "f* is not in the class")


@once
def _distance_from_class(run: Run) -> float:
    """A user's own class is taken at their word."""
    margins, name = true_margins(run), class_name(run.function_class)
    if isinstance(run.function_class, FiniteClass):
        return float(np.abs(2 * run.function_class.values - 1 - margins).max(axis=1).min())
    if name == "kernel":
        weights = least_squares_in_ball(run.features, margins)
    elif name == "linear":
        weights = truth_field(run.truth, "weights")
        if len(weights) != run.dimension:
            raise ValueError(f"the truth has {len(weights)} weights for {run.dimension} features")
        require(np.linalg.norm(weights) <= 1 + _TRUTH_ROUNDING, "the truth has |w*| > 1")
    else:
        return 0.0
    return float(np.abs(run.features @ weights - margins).max())


def require_guarantee(run: Run) -> None:
    """What a claim needs in order to spend delta."""
    require_truth_in_class(run)
    width = "a width of your own" if isinstance(run.trace.width, tuple) else "a constant width"
    require(isinstance(run.trace.width, str), f"{width} gives up the guarantee of delta")


def require_greedy(run: Run) -> None:
    require(run.trace.selection == "greedy", "the trace says that its selection is not greedy")


def last_width(run: Run) -> float:
    """K = K_L, which the sums over stages put for every K_l. Only a user's own width can fall."""
    widths = [run.width(number) for number in run.stages]
    require(widths == sorted(widths), "it needs a width that does not fall with l")
    return widths[-1]


def require_fits_in_class(run: Run) -> None:
    """Erratum 1. In a linear or kernel class the constant 1/2 is the first function anyway."""
    repaired = run.trace.empty_stage == "repaired"
    harmless = repaired or class_name(run.function_class) in {"linear", "kernel"}
    require(
        harmless or all(stage.queried.size for stage in run.stages.values()),
        "a stage queried nothing and used f = 1/2; see erratum-1 and empty_stage='repaired'",
    )


def require_good_event(run: Run) -> None:
    """With no allowance for rounding, which is safe in a conclusion but not in a premise."""
    verdicts = [measurement.holds(rounding=0) for measurement in fit_errors(run)]
    require(False not in verdicts, "the good event E did not hold in this run")
    if None in verdicts:
        raise UndecidedError(FIT_OPEN)


@once
def fit_errors(run: Run) -> list[Measurement]:
    """E_l for each stage: how far the fit is from the truth on the points left unqueried."""
    margins, measurements = true_margins(run), []
    for number in run.stages:
        unqueried = run.stages[number].unqueried
        gaps = run.margin_unit * np.abs(run.fits[number] - margins)[:, unqueried]
        errors = gaps.max(axis=1, initial=0)
        bound = ACCURACY(stage=number)
        trivial = None if len(unqueried) else 0.0
        span = (errors.min(), errors.max())
        measurements.append(Measurement("fit error", span, bound, number, trivial, doubt=FIT_OPEN))
    return measurements


def wrong_pseudo_labels(run: Run) -> Measurements:
    require_good_event(run)
    confident, pseudo_labels = run.pseudo_labelled
    wrong = confident.count(sign(true_margins(run)[confident.atoms]) != pseudo_labels)
    yield Measurement("wrong pseudo-labels", wrong, 0, trivial=confident.size)


def stage_length(run: Run, number: int, bound: float = math.nan) -> Measurement:
    """T_l."""
    stage = run.stages[number]
    return Measurement("stage length", stage.queried.size, bound, number, trivial=stage.available)


def labels(run: Run, bound: float = math.nan) -> Measurement:
    """N."""
    return Measurement("labels", run.trace.label_count, bound, trivial=run.trace.size)


STOPPING_RULE = Formula(
    "stopping-rule", "L, whatever the noise", Max(1, 2 + log(size / omega, 4)), "derived"
)


def stage_count(run: Run, bound: float) -> Measurement:
    """L. The bound is vacuous if the stopping rule alone gives as much."""
    most = STOPPING_RULE(size=run.trace.size, omega=run.omega) if run.omega else 1
    return Measurement("stages", len(run.stages), bound, trivial=math.floor(most))


def regret(run: Run, bound: float = math.nan) -> Measurement:
    """R: the sum, over the points labelled wrongly, of |w*'x| or |f* - 1/2|."""
    return replace(_regret(run), bound=bound)


@once
def _regret(run: Run) -> Measurement:
    points, given = run.labelling
    margins = true_margins(run)[points.atoms]
    costs = run.margin_unit * np.abs(margins) * points.copies
    span = costs[given == -sign(margins)].sum(), costs[given != sign(margins)].sum()
    doubt = "the trace has no final classifier"
    return Measurement("regret", span, math.nan, trivial=costs.sum(), doubt=doubt)


def excess_risk(run: Run, bound: float = math.nan) -> Measurement | Skipped:
    """Getting every point wrong costs the mean of |m|, which the pool estimates."""
    risk = _excess_risk(run)
    return risk if isinstance(risk, Skipped) else replace(risk, bound=bound)


@once
def _excess_risk(run: Run) -> Measurement | Skipped:
    classifier = run.classifier
    try:
        risk_of = truth_field(run.truth, "excess_risk")
        require(classifier, "the trace has no final classifier that is defined off the pool")
        risk = float(risk_of(classifier))
    except (NotApplicableError, ValueError) as reason:  # the truth may not know this class
        return Skipped("excess risk", str(reason))
    worst = float(run.pool.total(np.abs(true_margins(run)))) / run.trace.size
    return Measurement("excess risk", risk, math.nan, trivial=worst)


def final_regret(run: Run) -> float:
    """The sum of |m| where the final model itself is wrong, whatever the pseudo-labels were."""
    margins = true_margins(run)
    if run.classifier is None or run.final_margins is None:
        raise NotApplicableError("the trace has no final weights or function")
    return float(run.pool.total(np.abs(margins) * (sign(run.final_margins) != sign(margins))))


def batch_size(run: Run) -> int:
    """B."""
    if run.trace.batch_size is None:
        raise NotApplicableError("the run had no batch_size")
    return run.trace.batch_size


def billed_labels(run: Run, bound: float = math.nan) -> Measurement:
    """Each stage pays for whole batches."""
    batch = batch_size(run)
    billed = batch * sum(-(-stage.queried.size // batch) for stage in run.stages.values())
    return Measurement("billed labels", billed, bound, trivial=run.trace.size)


def against_dimension(
    run: Run, measurement: Measurement, bound_at: Callable[..., float], points: Points | None = None
) -> Measurement:
    """Put in the bound at Dim(F, points), by default of the pool, narrowed until it decides."""
    for low, high in run.dimension_ranges(points or run.pool):
        bound = (bound_at(diversity_dimension=low), bound_at(diversity_dimension=high))
        doubt = measurement.doubt or f"Dim is known only to lie between {low:.6g} and {high:.6g}"
        narrowed = replace(measurement, bound=bound, doubt=doubt)
        if narrowed.holds() is not None:
            break
    return narrowed

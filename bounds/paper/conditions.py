"""The conditions that claims about a run share. Each raises if it is not met, and says why."""

from typing import Any

import numpy as np

from bounds.framework.claims import Measurement, NotApplicableError, UndecidedError, require
from bounds.framework.runs import Run
from bounds.framework.widths import ACCURACY
from bounds.paper.linear import MARGIN_COUNT
from reference.active.finite import FiniteClass
from reference.active.runs import class_name
from reference.numerics.least_squares import least_squares_in_ball
from reference.problems.problem import Truth
from reference.support.arrays import Floats

FIT_OPEN = "several functions fit a stage equally well, and the trace does not name one"
_TRUTH_ROUNDING = 1e-6  # a truth may come from a file of rounded numbers
_MARGIN_ROUNDING = 1e-15  # 2 f* - 1 can come out that much too small: 2 * 0.6 - 1 < 0.2


def truth_field(truth: Truth | None, name: str) -> Any:
    if truth is None:
        raise NotApplicableError("the problem has no truth, so f* is unknown")
    require(getattr(truth, name) is not None, f"the truth has no {name}")
    return getattr(truth, name)


def true_margins(run: Run) -> Floats:
    """m = 2 f* - 1 on the pool."""
    return np.asarray(2 * truth_field(run.truth, "probabilities") - 1)


def noise(run: Run) -> dict[str, float]:
    """What every bound under Eq. 2 is given."""
    constants = {name: truth_field(run.truth, name) for name in ("alpha", "epsilon0")}
    return {**constants, "size": run.trace.size, "delta_prime": run.delta_prime}


def require_small_threshold(run: Run) -> None:
    require(run.threshold(1) <= 1 / 3, "it needs a threshold of at most 1/3, so K >= 1.5")


def require_truth_in_class(run: Run, within: float = _TRUTH_ROUNDING) -> None:
    """A user's own class is taken at their word."""
    margins, name = true_margins(run), class_name(run.function_class)
    if isinstance(run.function_class, FiniteClass):
        distance = np.abs(2 * run.function_class.values - 1 - margins).max(axis=1).min()
    elif name == "kernel":
        distance = np.abs(
            run.features @ least_squares_in_ball(run.features, margins) - margins
        ).max()
    elif name == "linear":
        weights = truth_field(run.truth, "weights")
        if len(weights) != run.dimension:
            raise ValueError(f"the truth has {len(weights)} weights for {run.dimension} features")
        require(np.linalg.norm(weights) <= 1 + _TRUTH_ROUNDING, "the truth has |w*| > 1")
        distance = np.abs(run.features @ weights - margins).max()
    else:
        return
    require(distance <= within, "f* is not in the class")


def require_guarantee(run: Run) -> None:
    """What a claim needs in order to spend delta."""
    require_truth_in_class(run)
    require(isinstance(run.trace.width, str), "a constant width gives up the guarantee of delta")


def require_fits_in_class(run: Run) -> None:
    """Erratum 1. In a linear or kernel class the constant 1/2 is the first function anyway."""
    repaired = run.trace.empty_stage == "repaired"
    harmless = repaired or class_name(run.function_class) in {"linear", "kernel"}
    require(
        harmless or all(len(stage.queried) for stage in run.trace.stages),
        "a stage queried nothing and used f = 1/2; see erratum-1 and empty_stage='repaired'",
    )


def fit_errors(run: Run) -> list[Measurement]:
    """E_l for each stage: how far the fit is from the truth on the points left unqueried."""
    margins, measurements = true_margins(run), []
    for number in run.stages:
        unqueried = run.unqueried(number)
        gaps = run.margin_unit * np.abs(run.fits[number] - margins)[:, unqueried]
        errors = gaps.max(axis=1, initial=0)
        bound = ACCURACY(stage=number)
        trivial = None if len(unqueried) else 0.0
        span = (errors.min(), errors.max())
        measurements.append(Measurement("fit error", span, bound, number, trivial, doubt=FIT_OPEN))
    return measurements


def require_good_event(run: Run) -> None:
    """With no allowance for rounding, which is safe in a conclusion but not in a premise."""
    verdicts = [measurement.holds(rounding=0) for measurement in fit_errors(run)]
    require(False not in verdicts, "the good event E did not hold in this run")
    if None in verdicts:
        raise UndecidedError(FIT_OPEN)


def tightest_margin_count(margins: Floats, *, epsilon0: float, **constants: float) -> Measurement:
    """The count jumps only at the margins themselves, so those are the values of eps to try."""
    ordered = np.sort(np.abs(margins)) + _MARGIN_ROUNDING
    levels = np.append(0.0, ordered[ordered < epsilon0])
    counts = np.searchsorted(ordered, levels, side="right")
    worst = np.argmax(counts / MARGIN_COUNT.on_arrays(margin=levels, **constants))
    bound = MARGIN_COUNT(margin=levels[worst], **constants)
    return Measurement(
        "points of small margin", int(counts[worst]), bound, trivial=len(margins) + 1, strict=True
    )


def require_few_small_margins(run: Run) -> None:
    holds = tightest_margin_count(true_margins(run), **noise(run)).holds()
    require(holds, "margin-count did not hold on this pool")

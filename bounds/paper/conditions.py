"""The conditions that several claims about runs share. The others stand beside their claims."""

from typing import Any

import numpy as np

from bounds.claims.claims import Measurement
from bounds.claims.conditions import (
    Condition,
    NotApplicableError,
    Skipped,
    UndecidedError,
    condition,
    require,
)
from bounds.claims.views import Run
from bounds.paper.measures import (
    FIT_OPEN,
    excess_risk,
    fit_errors,
    nearest_member,
    risk_of_run,
    true_margins,
)

_TRUTH_ROUNDING = 1e-6  # a truth may come from a file of rounded numbers

admissible = Condition("every pick has a diversity above the threshold")
sampled = Condition("the pool is a random sample")


@condition("the trace records that its picks are greedy")
def greedy(run: Run) -> None:
    require(run.trace.selection == "greedy", "the trace says that its selection is not greedy")


@condition("the width K_l does not fall with l")
def rising_width(run: Run) -> None:
    """The sums over stages put K_L for every K_l. Only a user's own width can fall."""
    widths = [run.width(number) for number in run.stages]
    require(widths == sorted(widths), "it needs a width that does not fall with l")


@condition("the width follows one of the named rules, such as the paper's")
def guaranteed_width(run: Run) -> None:
    width = "a width of your own" if isinstance(run.trace.width, tuple) else "a constant width"
    require(isinstance(run.trace.width, str), f"{width} gives up the guarantee of delta")


@condition("the problem has a truth, which gives f*")
def known_truth(run_or_problem: Any) -> None:
    require(run_or_problem.truth is not None, "the problem has no truth, so f* is unknown")


def require_in_truth(run: Run, name: str) -> None:
    require(getattr(run.truth, name) is not None, f"the truth has no {name}")


@condition("f* is in the class, with w* given if the model is linear")
def truth_in_class(run: Run) -> None:
    require(distance_from_class(run) <= _TRUTH_ROUNDING, "f* is not in the class")


def distance_from_class(run: Run) -> float:
    if run.class_name == "linear":
        require_in_truth(run, "weights")
        require(np.linalg.norm(run.true_weights) <= 1 + _TRUTH_ROUNDING, "the truth has |w*| > 1")
    return float(np.abs(nearest_member(run).margins - true_margins(run)).max())


@condition("the good event E holds")
def accurate_fits(run: Run) -> None:
    """With no allowance for rounding, which is safe in a conclusion but not in a premise."""
    verdicts = [measurement.holds(rounding=0) for measurement in fit_errors(run)]
    require(False not in verdicts, "the good event E did not hold in this run")
    if None in verdicts:
        raise UndecidedError(FIT_OPEN)


def unless_good_event(run: Run) -> str:
    """Why a step of a proof that rests on E says nothing about this run; empty if E holds."""
    try:
        accurate_fits(run)
    except (NotApplicableError, UndecidedError) as reason:
        return str(reason)
    return ""


@condition("the pool is a random sample with low noise, and alpha and eps0 are given")
def known_noise(run: Run) -> None:
    require_in_truth(run, "alpha")
    require_in_truth(run, "epsilon0")


@condition("every stage's fit is a member of F, even if the stage queried nothing")
def fits_in_class(run: Run) -> None:
    """In a linear or kernel class the constant 1/2 is the first function anyway."""
    repaired = run.trace.empty_stage == "repaired"
    harmless = repaired or run.class_name in {"linear", "kernel"}
    require(
        harmless or all(stage.queried.size for stage in run.stages.values()),
        "a stage queried nothing and used f = 1/2; see erratum-1 and empty_stage='repaired'",
    )


@condition("T >= d")
def enough_points(run: Run) -> None:
    require(run.trace.size >= run.dimension, "it needs T >= d")


@condition("the trace names its final model")
def named_model(run: Run) -> None:
    named = run.classifier is not None and run.final_margins is not None
    require(named, "the trace has no final weights or function")


@condition(
    "for the excess risk, you supply a function that computes it",
    late=True,
)
def known_risk(run: Run) -> None:
    usable = run.classifier is not None
    require_in_truth(run, "excess_risk")
    require(usable, "the trace has no final classifier that is defined off the pool")
    try:
        risk_of_run(run)
    except ValueError as reason:  # the truth may not know this class
        raise NotApplicableError(str(reason)) from None


def risk_row(run: Run, bound: float) -> Measurement | Skipped:
    return known_risk.skips("excess risk", run) or excess_risk(run, bound)


@condition("the run has a batch size B")
def batched(run: Run) -> None:
    require(run.trace.batch_size is not None, "the run had no batch_size")


GOOD_EVENT = (known_truth, accurate_fits)
GUARANTEE = (known_truth, truth_in_class, guaranteed_width)  # so that E is likely
LOW_NOISE = (known_truth, known_noise)

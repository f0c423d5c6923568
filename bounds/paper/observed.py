"""What the claims of both algorithms observe in a run. Each takes their conditions for granted."""

import math

import numpy as np
from sympy import Max, log

from bounds.claims.claim import Check, UnmetError, set_aside, why_unmet
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run, StageView, once
from reference.base.arrays import Floats, sign
from reference.classes.checked import Checked
from reference.classes.information import log_determinant
from reference.classes.least_squares import least_squares_in_ball
from reference.classes.protocol import Model
from reference.running.trace import Stage

FIT_OPEN = "several functions fit a stage equally well, and the trace does not name one"
NO_OUTPUT = "the trace has no final classifier"


@once
def true_margins(run: Run) -> Floats:
    """m = 2 f* - 1 on the atoms."""
    assert run.truth is not None
    return np.asarray(2 * run.truth.probabilities - 1)


@once
def nearest_member(run: Run) -> Model:
    """f* as a member of the class, since a file may have rounded the truth.

    A user's own class is taken at their word.
    """
    margins, name = true_margins(run), run.class_name
    if name == "finite":
        members = 2 * run.values - 1
        return Model(members[np.abs(members - margins).max(axis=1).argmin()])
    if name is None:
        return Model(margins)
    weights = least_squares_in_ball(run.features, margins) if name == "kernel" else run.true_weights
    return Model(run.features @ weights, weights)


def noise(run: Run) -> dict[str, float]:
    """What every bound under Eq. 2 is given."""
    constants = {name: getattr(run.truth, name) for name in ("alpha", "epsilon0")}
    return {**constants, "size": run.T, "delta_prime": run.delta_prime}


@once
def logdet(run: Run, stage: StageView) -> float:
    """logdet A, after the stage's picks."""
    return log_determinant(run.weighted_rows(stage.queried))


def squared_lengths(run: Run, stage: StageView) -> float:
    """T_l, or the sum of |x|^2 over the picks if rounding left them a little longer than 1."""
    return max(stage.labels, float(np.sum(run.weighted_rows(stage.queried) ** 2)))


@once
def fit_errors(run: Run, stage: StageView) -> Floats:
    """For each fit that the trace allows, its largest error on the points left unqueried."""
    gaps = run.margin_unit * np.abs(run.fits(stage) - true_margins(run))[:, stage.unqueried]
    return np.asarray(gaps.max(axis=1, initial=0))


def fit_error_within(run: Run, stage: StageView, bound: float) -> Check:
    errors, trivial = fit_errors(run, stage), None if len(stage.unqueried) else 0.0
    return Check("fit error", (errors.min(), errors.max()), bound, stage.l, trivial, doubt=FIT_OPEN)


def no_wrong_pseudo_labels(run: Run) -> Check:
    confident, pseudo_labels = run.pseudo_labelled
    wrong = confident.count(sign(true_margins(run)[confident.atoms]) != pseudo_labels)
    return Check("wrong pseudo-labels", wrong, 0, trivial=confident.size)


@formula("stopping-rule", "L, whatever the noise")
def stopping_rule(T: Real, omega: Real) -> Real:
    return Max(1, 2 + log(T / omega, 4))


def stages_within(run: Run, bound: float) -> Check:
    """A bound on L is vacuous if the stopping rule alone gives as much."""
    most = stopping_rule(run.T, run.omega) if run.omega else 1
    return Check("stages", run.L, bound, trivial=math.floor(most))


@once
def regret(run: Run) -> tuple[float, float, float]:
    """The least and the most that R can be, and what it would be if every point were wrong."""
    points, given = run.labelling
    margins = true_margins(run)[points.atoms]
    costs = run.margin_unit * np.abs(margins) * points.copies
    return costs[given == -sign(margins)].sum(), costs[given != sign(margins)].sum(), costs.sum()


def regret_within(run: Run, bound: float) -> Check:
    """R is the sum, over the points labelled wrongly, of |w*'x| or |f* - 1/2|."""
    least, most, worst = regret(run)
    remark = f"{NO_OUTPUT}, so each point without a label counts as wrong" if least < most else ""
    return Check("regret", (least, most), bound, trivial=worst, doubt=NO_OUTPUT, remark=remark)


def known_risk(run: Run) -> bool:
    """the truth has a function excess_risk, which only the check of the excess risk needs"""
    if run.truth is None or run.truth.excess_risk is None:
        return False
    if run.classifier is None:
        raise UnmetError("the trace has no final classifier that is defined off the pool")
    try:
        risk_of_run(run)
    except ValueError as reason:  # the truth may not know this class
        raise UnmetError(str(reason)) from None
    return True


def risk_within(run: Run, bound: float) -> Check:
    """Getting every point wrong costs the mean of |m|, which the pool estimates."""
    if unmet := why_unmet(known_risk, run):
        return set_aside("excess risk", unmet)
    worst = float(run.pool.total(np.abs(true_margins(run)))) / run.T
    return Check("excess risk", risk_of_run(run), bound, trivial=worst)


@once
def risk_of_run(run: Run) -> float:
    assert run.truth is not None
    assert run.truth.excess_risk is not None
    assert run.classifier is not None
    return float(run.truth.excess_risk(run.classifier))


@once
def final_margins(run: Run) -> Floats:
    """A trace cannot name the final model of a user's own class, so the class is asked again."""
    if run.final_margins is not None:
        return run.final_margins
    confident, pseudo_labels = run.pseudo_labelled
    queried = np.concatenate([stage.queried for stage in run.trace.stages])
    labels = np.concatenate(
        [stage.labels for stage in run.trace.stages if isinstance(stage, Stage)]
    )
    _, model = Checked(run.function_class).final_model(
        confident.atoms, pseudo_labels, queried, labels
    )
    return model.margins


def final_regret(run: Run) -> float:
    """The sum of |m| where the final model itself is wrong, whatever the pseudo-labels were."""
    margins = true_margins(run)
    return float(run.pool.total(np.abs(margins) * (sign(final_margins(run)) != sign(margins))))

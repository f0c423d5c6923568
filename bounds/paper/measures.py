"""The quantities that the claims of both algorithms read from a run.

Each takes the claim's `conditions` for granted. A quantity is held against a given bound; one that
depends on Dim is left out at first, and `dim_ranges.against_dimension` puts it in.
"""

import math
import sys
from dataclasses import replace

import numpy as np
from sympy import Max, log

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.formulas import Formula
from bounds.claims.links import ROUNDING
from bounds.claims.symbols import ACCURACY, omega, size
from bounds.claims.views import Run, once
from reference.base.arrays import Floats, sign
from reference.classes.built_in import is_inherited
from reference.classes.checked import Checked
from reference.classes.least_squares import least_squares_in_ball
from reference.classes.protocol import Model
from reference.running.trace import Stage

FIT_OPEN = "several functions fit a stage equally well, and the trace does not name one"
NO_OUTPUT = "the trace has no final classifier"

# Two stock texts for a claim's `printed`, which is the paper's own version of it.
UNCHANGED, NOT_PRINTED = "The same.", "The paper has no such statement."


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
    if run.class_name == "finite":
        members = 2 * run.values - 1
        return Model(members[np.abs(members - margins).max(axis=1).argmin()])
    if name is None:
        return Model(margins)
    weights = least_squares_in_ball(run.features, margins) if name == "kernel" else run.true_weights
    return Model(run.features @ weights, weights)


def noise(run: Run) -> dict[str, float]:
    """What every bound under Eq. 2 is given."""
    constants = {name: getattr(run.truth, name) for name in ("alpha", "epsilon0")}
    return {**constants, "size": run.trace.size, "delta_prime": run.delta_prime}


def totals(run: Run) -> dict[str, float]:
    """What every bound on a sum over the stages is given: L, and K = K_L."""
    return {"stages": len(run.stages), "width": run.width(len(run.stages))}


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


@once
def stage_fit(run: Run, number: int) -> Floats:
    """The margins of stage l's fit: of those that the trace allows, the least accurate."""
    fits, unqueried = run.fits[number], run.stages[number].unqueried
    errors = np.abs(fits - true_margins(run))[:, unqueried].max(axis=1, initial=0)
    return np.asarray(fits[errors.argmax()])


def margin_slack(number: int) -> float:
    """What rounding may do to a margin in stage l: a share of 2^-l, and the last bits of 1."""
    return ROUNDING.margin * ACCURACY(stage=number) + 16 * sys.float_info.epsilon


def drift(run: Run, number: int) -> float:
    """The share by which rounding may move a diversity, which matters only in a counted run.

    It grows with the square root of A's condition number, which is at most 1 + T_l.
    """
    return 64 * sys.float_info.epsilon * math.sqrt(1 + run.stages[number].queried.size)


def unless_fit_given(run: Run, number: int) -> str:
    """Why the stage's fit is our own and not the run's; empty if the trace gives it.

    No trace can give the fit of a user's own class, whose `fit` is its definition.
    """
    stage = run.trace.stages[number - 1]
    given = stage.weights is not None or stage.function is not None
    if given or not run.stages[number].queried.size or not is_inherited(run.function_class, "fit"):
        return ""
    return "the trace does not give its fits, so the prescribed ones take their place"


def wrong_pseudo_labels(run: Run) -> Measurements:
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
    remark = (
        f"{NO_OUTPUT}, so each point without a label counts as wrong" if span[0] < span[1] else ""
    )
    return Measurement(
        "regret", span, math.nan, trivial=costs.sum(), doubt=NO_OUTPUT, remark=remark
    )


def excess_risk(run: Run, bound: float = math.nan) -> Measurement:
    """Getting every point wrong costs the mean of |m|, which the pool estimates."""
    worst = float(run.pool.total(np.abs(true_margins(run)))) / run.trace.size
    return Measurement("excess risk", risk_of_run(run), bound, trivial=worst)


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


def batch_size(run: Run) -> int:
    """B."""
    assert run.trace.batch_size is not None
    return run.trace.batch_size


def billed_labels(run: Run, bound: float = math.nan) -> Measurement:
    """Each stage pays for whole batches."""
    batch = batch_size(run)
    billed = batch * sum(-(-stage.queried.size // batch) for stage in run.stages.values())
    return Measurement("billed labels", billed, bound, trivial=run.trace.size)

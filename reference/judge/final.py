"""Judges a run's output, as far as the trace gives it: its kind, its model and its predictions.

The final SVM is judged by its objective, at any positive scale, since solvers differ.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reference.base.arrays import NOTHING, Floats, Mask, Signs
from reference.classes.built_in import is_inherited
from reference.classes.finite import FiniteClass
from reference.classes.linear import LinearClass, RidgeClass
from reference.judge import optima
from reference.judge.fits import Fit, given_row, given_weights, linear_fits, own_fit
from reference.judge.ridge import ridge_fits
from reference.judge.rules import SVM_MARGIN, SVM_OBJECTIVE, SVM_RESOLUTION, Replay
from reference.judge.verdict import BrokenRuleError
from reference.running.trace import Stage, Trace


def judge_final(replay: Replay, trace: Trace) -> None:
    if trace.final is None and not gives_output(trace):
        return
    run, function_class = _as_one_stage(trace.stages), replay.function_class
    fitting = replay.fitting(len(run.queried))
    fits: Iterable[Fit]
    is_known = is_inherited(function_class, "final_model", "fit")
    if is_known and isinstance(function_class, FiniteClass):
        # With no pseudo-labels every function makes no error on them, so both names are true.
        kinds = ["pseudo-labels"] if len(run.confident) else ["queried-labels", "pseudo-labels"]
        fits = _fewest_errors(replay, function_class.values, run, trace.function)
    elif is_known and isinstance(function_class, RidgeClass):
        linear = function_class
        given = given_weights(linear, trace.weights, "final-model")
        if len(run.confident) and trace.final_rule == "ridge":
            kinds, fits = ridge_fits(fitting, linear.features, trace, run, given)
            run = replace(run, confident=NOTHING, pseudo_labels=NOTHING)  # none is kept
        elif len(run.confident):
            kinds, fits = svm_fits(replay, linear.features, run, given, trace.predictions)
        else:
            kinds, fits = ["queried-labels"], _refits(fitting, linear, run, given)
    else:
        kind, model = function_class.final_model(
            *(one.copy() for one in (run.confident, run.pseudo_labels, run.queried, run.labels))
        )
        fit = own_fit(fitting, model, trace, "final-model")
        kinds, fits = [kind], [replace(fit, slack=_rounding(fitting, fit.margins))]
    if trace.final is not None and trace.final not in kinds:
        message = f"the trace's final is {trace.final!r}, but this run calls for {kinds[0]!r}"
        raise BrokenRuleError("final-kind", message, found=trace.final, allowed=kinds[0])
    if trace.predictions is not None:
        _judge_predictions(replay, trace.predictions, run, fits)


def gives_output(trace: Trace) -> bool:
    return any(part is not None for part in (trace.weights, trace.function, trace.predictions))


def _as_one_stage(stages: tuple[Stage, ...]) -> Stage:
    orders = [(stage, np.argsort(stage.confident)) for stage in stages]
    return Stage(
        queried=np.concatenate([stage.queried for stage in stages]),
        labels=np.concatenate([stage.labels for stage in stages]),
        confident=np.concatenate([stage.confident[order] for stage, order in orders]),
        pseudo_labels=np.concatenate([stage.pseudo_labels[order] for stage, order in orders]),
    )


def _fewest_errors(replay: Replay, values: Floats, run: Stage, given: int | None) -> Iterable[Fit]:
    """Every row with the fewest errors on the pseudo-labels, since a tie may go any way."""
    margins = 2 * values[:, run.confident] - 1
    wrong = (margins >= 0) != (run.pseudo_labels > 0)
    unsure = np.abs(margins) < _rounding(replay, margins)
    at_least, at_most = (wrong & ~unsure).sum(axis=1), (wrong | unsure).sum(axis=1)
    rows = np.flatnonzero(at_least <= at_most.min()).tolist()
    if given is not None:
        if given_row(values, given, "final-model") not in rows:
            raise BrokenRuleError(
                "final-model",
                f"function {given} gets {at_least[given]} pseudo-labels wrong, but function "
                f"{at_most.argmin()} only {at_most.min()}",
                found=at_least[given],
                allowed=at_most.min(),
            )
        rows = [given]
    return (
        Fit(f"function {row}", 2 * values[row] - 1, _rounding(replay, values[row] - 0.5))
        for row in rows
    )


def _rounding(replay: Replay, margins: Floats) -> Floats:
    """No precision rounds a value of exactly 1/2, so its sign is +1 in all of them."""
    return np.where(margins == 0, 0, replay.tolerance.margin)


def svm_fits(
    replay: Replay, features: Floats, run: Stage, given: Floats | None, predictions: Signs | None
) -> tuple[list[str], list[Fit]]:
    """The kinds of classifier that the pseudo-labels allow, and the models behind `predictions`."""
    signed = run.pseudo_labels[:, None] * features[run.confident]
    lengths = np.linalg.norm(features, axis=1)
    widest = optima.widest_separator(signed)
    best = widest.margin
    separable = best > SVM_RESOLUTION
    allowance = max(SVM_OBJECTIVE * best, SVM_MARGIN, replay.tolerance.margin)

    if given is not None:
        direction = optima.unit(given)
        margin = float((signed @ direction).min())
        fit = Fit("the final model", features @ direction, replay.tolerance.margin * lengths)
        if separable and not margin > max(best - allowance, 0):
            raise BrokenRuleError(
                "final-model",
                f"the final weights, at length 1, have margin {margin:.6g} on the pseudo-labels, "
                f"and the hard-margin SVM through the origin has {best:.6g}",
                found=margin,
                allowed=best,
            )
        if separable:
            replay.excuse("svm", 1 - margin / best)
            return ["pseudo-labels"], [fit]
        if margin > 0:  # separable after all, but too narrowly for every solver to see it
            return ["pseudo-labels", "soft-margin"], [fit]
        _judge_soft_margin(replay, signed, given)
        return ["soft-margin"], [fit]

    rounding = max(replay.tolerance.margin, SVM_RESOLUTION) * lengths
    name = "the hard-margin SVM"
    fits = [Fit(name, features @ widest.direction, rounding)] if best > 0 else []
    if predictions is not None and widest.may_exist:
        # Any separator that is wide enough may be the one behind the predictions.
        agreeing = (
            predictions[:, None] * features,
            -rounding / (2 * (best if best > 0 else widest.most)),
        )
        if optima.may_separate(signed, best - allowance, *agreeing):
            fits.append(Fit(name, predictions.astype(float)))
    if separable:
        return ["pseudo-labels"], fits
    soft, multipliers = optima.least_hinge(signed)
    allowed = optima.hinge_objective(signed, soft) * (1 + SVM_OBJECTIVE)
    radius = np.sqrt(2 * (allowed - optima.hinge_bound(signed, multipliers)))
    margins = features @ (multipliers @ signed)
    fits.append(Fit("the soft-margin SVM", margins, radius * lengths, stands_for_many=True))
    return ["soft-margin", "pseudo-labels"] if widest.may_exist else ["soft-margin"], fits


def _judge_soft_margin(replay: Replay, signed: Floats, given: Floats) -> None:
    found = optima.hinge_objective(signed, optima.at_best_scale(signed, given))
    least = optima.hinge_objective(signed, optima.least_hinge(signed)[0])
    if not found <= least * (1 + max(SVM_OBJECTIVE, replay.tolerance.margin)):
        raise BrokenRuleError(
            "final-model",
            "the pseudo-labels are not separable, so the final weights minimise |w|^2/2 plus the "
            f"hinge losses; at their best scale they reach {found:.6g}, not {least:.6g}",
            found=found,
            allowed=least,
        )
    replay.excuse("svm", found / least - 1)


def _refits(replay: Replay, linear: RidgeClass, run: Stage, given: Floats | None) -> list[Fit]:
    """With no pseudo-labels, the stage model on all queried labels. Its scale changes no sign."""
    if given is not None and not isinstance(linear, LinearClass):
        length = np.linalg.norm(optima.ridge(linear.features[run.queried], run.labels))
        if length > replay.tolerance.margin:
            given = optima.unit(given) * length
    fits = linear_fits(replay, linear, run.queried, run.labels, given, "final-model")
    lengths = np.linalg.norm(linear.features, axis=1)
    rounding = replay.tolerance.margin * lengths if len(run.queried) else 0
    return [replace(fit, slack=fit.slack + rounding) for fit in fits]


def _judge_predictions(replay: Replay, predictions: Signs, run: Stage, fits: Iterable[Fit]) -> None:
    nearest: tuple[Fit, Signs, Mask] | None = None
    for fit in fits:
        expected = np.where(fit.margins >= 0, 1, -1)
        either = np.abs(fit.margins) < fit.slack
        expected[run.confident], either[run.confident] = run.pseudo_labels, False
        wrong = np.where(either, np.abs(predictions) != 1, predictions != expected)
        if not wrong.any():
            if fit.stands_for_many and either.any():
                replay.left_open.add("predictions")
            return
        if nearest is None or wrong.sum() < nearest[2].sum():
            nearest = fit, expected, wrong
    assert nearest is not None
    fit, expected, wrong = nearest
    point = int(wrong.argmax())
    reason = f"{fit.name} has margin {fit.margins[point]:.10g} there"
    if point in run.confident:
        reason = "a confident point keeps its pseudo-label"
    raise BrokenRuleError(
        "predictions",
        f"point {point} is predicted {predictions[point]}, not {expected[point]}: {reason}",
        point=point,
        found=predictions[point],
        allowed=expected[point],
    )

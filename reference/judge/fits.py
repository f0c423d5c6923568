"""Judges a stage's fit, and then its confident set and pseudo-labels.

`stage_fits` lists the models that the stage may have fitted; a model that the trace gives must be
one of them. `judge_confident` looks among them for one that explains the pseudo-labels.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reference.base.arrays import Floats, Indices, Mask, Signs
from reference.classes.built_in import is_inherited
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.linear import LinearClass, RidgeClass
from reference.classes.protocol import Model
from reference.judge import optima
from reference.judge.rules import BALL_FIT, Replay, confident_margin
from reference.judge.verdict import BrokenRuleError
from reference.running.trace import Stage, Trace


@dataclass(frozen=True, eq=False)
class Fit:
    """A model's margins 2 f - 1 on the pool, each known up to `slack` beyond rounding.

    If it `stands_for_many`, the slack spans several allowed models. Each point is then judged by
    itself, though no one of those models may agree with the trace at them all.
    """

    name: str
    margins: Floats
    slack: Floats | float = 0.0
    stands_for_many: bool = False


def stage_fits(replay: Replay, stage: Stage) -> Iterable[Fit]:
    """The models that this stage may have fitted. Raises if the trace gives another."""
    function_class = replay.function_class
    if replay.settings.empty_stage == "paper" and not len(stage.queried):
        return [_constant_half(replay, stage)]
    if isinstance(function_class, FiniteClass) and is_inherited(function_class, "fit"):
        return _best_rows(replay, function_class.values, stage)
    if isinstance(function_class, RidgeClass) and is_inherited(function_class, "fit"):
        given = given_weights(function_class, stage.weights, "fit")
        return linear_fits(replay, function_class, stage.queried, stage.labels, given, "fit")
    model = function_class.fit(stage.queried.copy(), stage.labels.copy())
    return [own_fit(replay, model, stage, "fit")]


def _constant_half(replay: Replay, stage: Stage) -> Fit:
    function_class, is_half = replay.function_class, True
    if isinstance(function_class, FiniteClass) and stage.function is not None:
        row = given_row(function_class.values, stage.function, "fit")
        is_half = bool((function_class.values[row] == 0.5).all())
    if isinstance(function_class, RidgeClass) and stage.weights is not None:
        is_half = bool((np.abs(stage.weights) <= replay.tolerance.margin).all())
    if not is_half:
        raise BrokenRuleError(
            "fit",
            "the stage gives a model, but it queries nothing, so with empty_stage 'paper' its fit "
            "is the constant 1/2",
        )
    return Fit("the constant 1/2 of an empty stage", np.zeros(replay.function_class.size))


def _best_rows(replay: Replay, values: Floats, stage: Stage) -> Iterable[Fit]:
    """Every least-squares row, since a tie may go any way. With no labels, all rows tie."""
    losses = np.square(values[:, stage.queried] - (stage.labels > 0)).sum(axis=1)
    excess = (losses - losses.min()) / max(1, len(stage.queried))
    rows = np.flatnonzero(excess <= replay.tolerance.loss).tolist()
    if stage.function is not None:
        row = given_row(values, stage.function, "fit")
        if row not in rows:
            raise BrokenRuleError(
                "fit",
                f"function {row} has squared loss {losses[row]:.10g} on this stage's labels, "
                f"but function {losses.argmin()} has {losses.min():.10g}",
                found=losses[row],
                allowed=losses.min(),
            )
        replay.excuse("loss", excess[row])
        rows = [row]
    return (Fit(f"function {row} (a least-squares fit)", 2 * values[row] - 1) for row in rows)


def linear_fits(
    replay: Replay,
    linear: RidgeClass,
    queried: Indices,
    labels: Signs,
    given: Floats | None,
    rule: str,
) -> list[Fit]:
    features = linear.features
    if isinstance(linear, LinearClass):
        return [_fit_in_ball(replay, features, queried, labels, given, rule)]
    weights = optima.ridge(features[queried], labels)
    fits = [Fit("the ridge fit", features @ weights)]
    if given is not None:
        fits.append(Fit("the ridge fit", features @ given))
        if isinstance(linear, KernelClass):  # its last features are rounding error
            judge_closeness(replay, fits[1].margins, fits[0].margins, "the margin of point", rule)
        else:
            judge_closeness(replay, given, weights, "weight", rule)
    return fits


def _fit_in_ball(
    replay: Replay,
    features: Floats,
    queried: Indices,
    labels: Signs,
    given: Floats | None,
    rule: str,
) -> Fit:
    best, spread = optima.in_ball(features[queried], labels)
    if given is None:
        # Where the queried points do not span the pool, any part of the ball's room may be used.
        slack = np.linalg.norm(features @ spread, axis=1)
        return Fit("the least-squares fit", features @ best, slack + BALL_FIT, stands_for_many=True)
    if (length := np.linalg.norm(given)) > 1 + max(replay.tolerance.margin, BALL_FIT):
        message = f"the weights have length {length:.10g}, and the class is the unit ball"
        raise BrokenRuleError(rule, message, found=length, allowed=1.0)
    found, least = (np.square(features[queried] @ w - labels).sum() / 4 for w in (given, best))
    excess = (found - least) / max(1, len(queried))
    if excess > max(replay.tolerance.loss, BALL_FIT):
        message = f"the weights have squared loss {found:.10g}, and the ball allows {least:.10g}"
        raise BrokenRuleError(rule, message, found=found, allowed=least)
    replay.excuse("loss", excess)
    return Fit("the least-squares fit", features @ given)


def own_fit(replay: Replay, model: Model, given: Stage | Trace, rule: str) -> Fit:
    """A user's class says what its fit is, ties included."""
    if None not in (given.function, model.function) and given.function != model.function:
        message = f"the trace gives function {given.function}, and the class {model.function}"
        raise BrokenRuleError(rule, message, found=given.function, allowed=model.function)
    if given.weights is not None and model.weights is not None:
        own, kernel = np.asarray(model.weights), replay.function_class
        if isinstance(kernel, KernelClass) and own.shape == kernel.features.shape[1:]:
            found = kernel.features @ np.asarray(given_weights(kernel, given.weights, rule))
            judge_closeness(replay, found, kernel.features @ own, "the margin of point", rule)
        else:
            _judge_count(given.weights, len(own), rule)
            judge_closeness(replay, given.weights, own, "weight", rule)
    return Fit("the class's own fit", np.asarray(model.margins))


def judge_closeness(replay: Replay, found: Floats, allowed: Floats, name: str, rule: str) -> None:
    errors = np.abs(found - allowed)
    if not errors.max(initial=0) <= replay.tolerance.margin:
        worst = errors.argmax()
        raise BrokenRuleError(
            rule,
            f"{name} {worst} is {found[worst]:.10g}, but the fit to "
            f"{'this stage' if rule == 'fit' else 'the whole run'} gives {allowed[worst]:.10g}",
            found=found[worst],
            allowed=allowed[worst],
        )
    replay.excuse("margin", errors.max(initial=0))


def given_row(values: Floats, row: int, rule: str) -> int:
    if not 0 <= row < len(values):
        message = f"there is no function {row}; the rows count from 0 to {len(values) - 1}"
        raise BrokenRuleError(rule, message, found=row, allowed=len(values) - 1)
    return row


def given_weights(linear: RidgeClass, weights: Floats | None, rule: str) -> Floats | None:
    count = linear.features.shape[1]
    if weights is None:
        return None
    if isinstance(linear, KernelClass):
        # Its rank can differ by rounding between machines.
        return np.append(weights, np.zeros(count))[:count]
    _judge_count(weights, count, rule)
    return weights


def _judge_count(weights: Floats, count: int, rule: str) -> None:
    if len(weights) != count:
        message = f"there are {len(weights)} weights for {count} features"
        raise BrokenRuleError(rule, message, found=len(weights), allowed=count)


_ON_THE_BOUNDARY = {
    "linear": "The test is >, not >=. If your w rounded up instead, give the stage's weights.",
    "nonlinear": "The test is >, not >=.",
}


def judge_confident(
    replay: Replay, number: int, stage: Stage, unqueried: Mask, fits: Iterable[Fit]
) -> None:
    """One of the fits must explain the whole set. Otherwise the nearest is reported."""
    _judge_listing(stage, unqueried)
    claimed = np.zeros(len(unqueried), dtype=np.int64)  # 0 where there is no pseudo-label
    claimed[stage.confident] = stage.pseudo_labels
    boundary = confident_margin(replay.settings, number)
    rounding = 0.0 if replay.exact else replay.tolerance.margin
    nearest: tuple[Fit, Mask] | None = None
    for fit in fits:
        # How far each point is on the wrong side of the boundary.
        errors = np.where(claimed, boundary - claimed * fit.margins, np.abs(fit.margins) - boundary)
        errors -= fit.slack
        wrong = unqueried & np.where(claimed, errors >= rounding, errors > rounding)
        if not wrong.any():
            replay.excuse("margin", errors[unqueried].max(initial=0))
            either = unqueried & (np.abs(np.abs(fit.margins) - boundary) < fit.slack)
            if fit.stands_for_many and either.any():
                replay.left_open.add("pseudo-labels")
            return
        if nearest is None or wrong.sum() < nearest[1].sum():
            nearest = fit, wrong
    assert nearest is not None
    broken = _explained(replay, number, claimed, *nearest)
    if replay.exact and broken.verdict.found == broken.verdict.allowed:
        broken.note(_ON_THE_BOUNDARY[replay.settings.algorithm])
    raise broken


def _judge_listing(stage: Stage, unqueried: Mask) -> None:
    listed = np.bincount(stage.confident, minlength=len(unqueried))
    if (wrong := np.flatnonzero(listed > unqueried)).size:
        point = wrong[0]
        cause = "is listed twice" if unqueried[point] else "was queried, or left the pool earlier"
        message = f"confident point {point} {cause}"
        raise BrokenRuleError("confident-unavailable", message, point=point)
    if (wrong := np.flatnonzero(np.abs(stage.pseudo_labels) != 1)).size:
        point, found = stage.confident[wrong[0]], stage.pseudo_labels[wrong[0]]
        message = f"point {point} has pseudo-label {found}; write -1 or 1"
        raise BrokenRuleError("pseudo-labels", message, point=point, found=found)


def _explained(
    replay: Replay, number: int, claimed: Signs, fit: Fit, wrong: Mask
) -> BrokenRuleError:
    point = int(wrong.argmax())
    name, scale = ("|w'x|", 1) if replay.settings.algorithm == "linear" else ("|f(x) - 1/2|", 2)
    found, boundary = abs(fit.margins[point]) / scale, 0.5**number
    count = f"; {wrong.sum()} of this stage's points disagree with that fit"
    if claimed[point] and found > boundary:
        return BrokenRuleError(
            "pseudo-labels",
            f"point {point} has pseudo-label {claimed[point]:+}, but {fit.name} has margin "
            f"{fit.margins[point]:+.10g} there{count}",
            point=point,
            found=claimed[point],
            allowed=-claimed[point],
        )
    rule, state, relation = ("confident-missing", "not confident", "above")
    if claimed[point]:
        rule, state, relation = ("confident-extra", "confident", "not above")
    return BrokenRuleError(
        rule,
        f"point {point} is {state} in the trace, but {fit.name} has {name} = {found:.10g}, "
        f"which is {relation} 2^-{number} = {boundary:.10g}{count}",
        point=point,
        found=found,
        allowed=boundary,
    )

"""Judges a stage's confident set and pseudo-labels against the fits that it may have used."""

from collections.abc import Iterable

import numpy as np

from reference.active.trace import Stage
from reference.conformance.definition import Replay, confident_margin
from reference.conformance.fits import Fit
from reference.conformance.verdict import BrokenRuleError
from reference.support.arrays import Mask, Signs

_ON_THE_BAR = {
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
    bar = confident_margin(replay.settings, number)
    rounding = 0.0 if replay.exact else replay.tolerance.margin
    nearest: tuple[Fit, Mask] | None = None
    for fit in fits:
        # How far each point is on the wrong side of the bar.
        errors = np.where(claimed, bar - claimed * fit.margins, np.abs(fit.margins) - bar)
        errors -= fit.slack
        wrong = unqueried & np.where(claimed, errors >= rounding, errors > rounding)
        if not wrong.any():
            replay.excuse("margin", errors[unqueried].max(initial=0))
            return
        if nearest is None or wrong.sum() < nearest[1].sum():
            nearest = fit, wrong
    assert nearest is not None
    broken = _explained(replay, number, claimed, *nearest)
    if replay.exact and broken.verdict.found == broken.verdict.allowed:
        broken.amend(notes=(_ON_THE_BAR[replay.settings.algorithm],))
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
    found, bar = abs(fit.margins[point]) / scale, 0.5**number
    count = f"; {wrong.sum()} of this stage's points disagree with that fit"
    if claimed[point] and found > bar:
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
        f"which is {relation} 2^-{number} = {bar:.10g}{count}",
        point=point,
        found=found,
        allowed=bar,
    )

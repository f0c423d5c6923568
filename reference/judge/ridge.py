"""The final model of `classifier="ridge"`, which is ours and not the paper's.

It is the w of least ridge loss on all labels, among those that give each point of C_l its
pseudo-label with a margin of |w_l'x| - 2^-l. That loss is |w - c|_A^2 plus a constant, for the
plain ridge fit c. Like the SVM, the weights are judged by their objective, at any positive scale.
"""

from typing import NamedTuple

import numpy as np

from reference.base.arrays import Floats
from reference.judge import optima
from reference.judge.fits import Fit
from reference.judge.rules import RIDGE_DISTANCE, SVM_RESOLUTION, Replay
from reference.judge.verdict import BrokenRuleError
from reference.running.trace import Stage, Trace


class _Optimum(NamedTuple):
    """What is known of the best weights of one kind of classifier."""

    weights: Floats
    margins: Floats  # the least that any weights of this kind must give on the rows p x
    distance: float  # of `weights` from c; infinite if we found none that give those margins
    nearest: float  # no weights of this kind are nearer to c


def ridge_fits(
    replay: Replay, features: Floats, trace: Trace, run: Stage, given: Floats | None
) -> tuple[list[str], list[Fit]]:
    """The kinds of classifier that the pseudo-labels allow, and the models behind `predictions`."""
    signed, least = _constraints(features, trace)
    picked, rounding = features[run.queried], replay.tolerance.margin
    centre = optima.ridge(picked, run.labels)
    root: Floats = np.asarray(np.linalg.cholesky(np.eye(len(centre)) + picked.T @ picked).T)
    unconstrained = np.full(len(least), -np.inf)
    if (signed @ centre > np.maximum(least - rounding, 0)).all():
        allowed = {"consistent-ridge": _Optimum(centre, least, 0, 0)}
    else:
        widest, allowed = optima.widest_separator(signed), {}
        if not widest.margin > SVM_RESOLUTION:
            allowed["plain-ridge"] = _Optimum(centre, unconstrained, 0, 0)
        if widest.may_exist or (given is not None and (signed @ given).min() > 0):
            allowed["consistent-ridge"] = _consistent(centre, root, signed, least, widest)
    kinds = [trace.final] if trace.final in allowed else list(allowed)

    lengths, fits, faults = np.linalg.norm(features, axis=1), [], []
    for kind in kinds:
        best = allowed[kind]
        if given is None:
            margins, room = features @ best.weights, _room(best)
            slack = (rounding + room) * lengths
            fits.append(Fit(f"the {kind} fit", margins, slack, stands_for_many=room > 0))
            continue
        found = _distance(given, centre, root, signed, best.margins - rounding)
        stray = max(rounding, RIDGE_DISTANCE) * best.distance + rounding * np.linalg.norm(root)
        if found < np.inf and found <= best.distance + stray:
            replay.excuse("ridge", max(found - best.distance, 0) / (1 + best.distance))
            fits.append(Fit("the final model", features @ optima.unit(given), rounding * lengths))
        else:
            faults.append(_fault(found, best.distance))
    if not fits:
        raise faults[0]
    return kinds, fits


def _consistent(
    centre: Floats, root: Floats, signed: Floats, least: Floats, widest: optima.Separator
) -> _Optimum:
    """The solver's point, moved until it meets every constraint. That takes a separator."""
    if widest.margin <= 0:
        return _Optimum(centre, least, np.inf, 0)
    rough, nearest = optima.projection(centre, root, signed, least)
    shortfalls = (least - signed @ rough) / (signed @ widest.direction)
    weights = rough + shortfalls.max(initial=0) * widest.direction
    return _Optimum(weights, least, float(np.linalg.norm(root @ (weights - centre))), nearest)


def _constraints(features: Floats, trace: Trace) -> tuple[Floats, Floats]:
    """The rows p x, and the least margin of each, from the judge's own fit of every stage."""
    signed, least = [], []
    for number, stage in enumerate(trace.stages, start=1):
        signed.append(stage.pseudo_labels[:, None] * features[stage.confident])
        fit = optima.ridge(features[stage.queried], stage.labels)
        least.append(np.maximum(signed[-1] @ fit - 0.5**number, 0))
    return np.vstack(signed), np.concatenate(least)


def _room(best: _Optimum) -> float:
    """How far from `best.weights` an allowed w can be. Both are near the true optimum v, since
    |w - c|^2 >= |w - v|^2 + |v - c|^2 for every w that meets the constraints.
    """
    distances = best.distance * np.array([1, 1 + RIDGE_DISTANCE])
    return float(np.sqrt(np.maximum(distances**2 - best.nearest**2, 0)).sum())


def _distance(given: Floats, centre: Floats, root: Floats, signed: Floats, least: Floats) -> float:
    """The least |s w - c|_A over the scales s >= 0 at which w meets the constraints."""
    direction = optima.unit(given)
    margins, along, target = signed @ direction, root @ direction, root @ centre
    if (margins[least > 0] <= 0).any() or (margins < least.clip(max=0)).any():
        return np.inf
    scale = float(along @ target / (along @ along)) if direction.any() else 0.0
    scale = (least[least > 0] / margins[least > 0]).max(initial=max(scale, 0))
    return float(np.linalg.norm(scale * along - target))


def _fault(found: float, allowed: float) -> BrokenRuleError:
    if found == np.inf:
        message = "the final weights contradict a pseudo-label, though a hyperplane fits them all"
        return BrokenRuleError("final-model", message)
    message = (
        f"at their best scale the final weights are {found:.6g} from the ridge fit to all labels, "
        f"in A's norm, and the ridge classifier is {allowed:.6g} from it"
    )
    return BrokenRuleError("final-model", message, found=found, allowed=allowed)

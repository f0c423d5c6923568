"""Judges the final SVM by its objective, at any positive scale, since solvers differ."""

import numpy as np

from reference.active.trace import Stage
from reference.conformance import optima
from reference.conformance.definition import Replay
from reference.conformance.fits import Fit
from reference.conformance.tolerances import SVM_MARGIN, SVM_OBJECTIVE, SVM_RESOLUTION
from reference.conformance.verdict import BrokenRuleError
from reference.support.arrays import Floats, Signs


def svm_fits(
    replay: Replay, features: Floats, run: Stage, given: Floats | None, predictions: Signs | None
) -> tuple[list[str], list[Fit]]:
    """The kinds of classifier that the pseudo-labels allow, and the models behind `predictions`."""
    signed = run.pseudo_labels[:, None] * features[run.confident]
    lengths = np.linalg.norm(features, axis=1)
    widest = optima.shortest_direction(signed, np.ones(len(signed)))
    best = float((signed @ widest).min())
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
    fits = [Fit("the hard-margin SVM", features @ widest, rounding)] if best > 0 else []
    if predictions is not None and best > 0:
        # The widest separator that agrees with the predictions, if it is wide enough.
        rows = np.vstack([signed, predictions[:, None] * features])
        direction = optima.shortest_direction(
            rows, np.append(np.ones(len(signed)), -rounding / (2 * best))
        )
        if (signed @ direction).min() > max(best - allowance, 0):
            fits.append(Fit("the hard-margin SVM", features @ direction, rounding))
    if separable:
        return ["pseudo-labels"], fits
    soft = optima.least_hinge(signed)
    # The objective grows by at least |w - best|^2 / 2, so an allowed w lies within this distance.
    radius = np.sqrt(2 * SVM_OBJECTIVE * optima.hinge_objective(signed, soft))
    fits.append(Fit("the soft-margin SVM", features @ soft, radius * lengths))
    return ["soft-margin", "pseudo-labels"] if best > 0 else ["soft-margin"], fits


def _judge_soft_margin(replay: Replay, signed: Floats, given: Floats) -> None:
    found = optima.hinge_objective(signed, optima.at_best_scale(signed, given))
    least = optima.hinge_objective(signed, optima.least_hinge(signed))
    if not found <= least * (1 + max(SVM_OBJECTIVE, replay.tolerance.margin)):
        raise BrokenRuleError(
            "final-model",
            "the pseudo-labels are not separable, so the final weights minimise |w|^2/2 plus the "
            f"hinge losses; at their best scale they reach {found:.6g}, not {least:.6g}",
            found=found,
            allowed=least,
        )
    replay.excuse("svm", found / least - 1)

"""The links of Lemmas 8 and 16, which say that every fit is accurate.

Stage l queries the set Q_l. Its matrix A is I plus the sum of z z' over Q_l, and in the linear
model a point's diversity D is sqrt(x' A^-1 x). In a general class, the fit's error is g = f_l - f*,
and a label's noise is (1 + y)/2 - f*. Where both lemmas have a link of one id, the name of
Lemma 16's ends in an underscore.
"""

import math
import sys
from typing import Any

import numpy as np

from bounds.claims.diversities import design_root
from bounds.claims.proof import Reached, Terms
from bounds.claims.run import Run, StageView, once
from bounds.paper import observed
from bounds.paper.general_fits import lemma_15_bound
from bounds.proofs.algebra import most_noise
from reference.base.arrays import Floats
from reference.classes.built_in import is_inherited
from reference.counted.trace import CountedTrace


def stage_fit(run: Run, stage: StageView) -> Floats:
    """The margins of the stage's fit: of those that the trace allows, the least accurate."""
    return np.asarray(run.fits(stage)[observed.fit_errors(run, stage).argmax()])


def unless_fit_given(run: Run, stage: StageView) -> str:
    """Why the stage's fit is our own and not the run's; empty if the trace gives it.

    No trace can give the fit of a user's own class, whose `fit` is its definition.
    """
    given = stage.record.weights is not None or stage.record.function is not None
    if given or not stage.labels or not is_inherited(run.function_class, "fit"):
        return ""
    return "the trace does not give its fits, so the prescribed ones take their place"


def margin_slack(run: Run, stage: StageView) -> float:
    """What rounding may do to a margin. The judge allows its tolerance on each of d weights."""
    if isinstance(run.trace, CountedTrace):  # its late stages are far finer than that tolerance
        return run.tolerance.margin * 2.0**-stage.l + 16 * sys.float_info.epsilon
    return run.tolerance.margin * math.sqrt(run.d if run.class_name == "linear" else 1)


def drift(stage: StageView) -> float:
    """The share by which rounding may move a diversity, which matters only in a counted run.

    It grows with the square root of A's condition number, which is at most 1 + T_l.
    """
    return 64 * sys.float_info.epsilon * math.sqrt(1 + stage.labels)


def _on_unqueried(
    run: Run, stage: StageView, left: Any, right: Any, failure: str, **more: Any
) -> list[Terms]:
    """An inequality between margins, for each point that the stage left unqueried."""
    return [Terms(left, right, failure, stage.l, stage.unqueried, margin_slack(run, stage), **more)]


def _largest(values: Floats) -> float:
    return float(values.max(initial=0))


@once
def _bias_and_noise(run: Run, stage: StageView) -> tuple[Floats, Floats]:
    """On the unqueried points: -w*' A^-1 x, and the sum over Q_l of (y - w*'z) z' A^-1 x."""
    truth, (asked, positive) = observed.nearest_member(run), run.label_counts(stage)
    whitener = np.linalg.inv(design_root(run.weighted_rows(stage.queried)))  # A^-1 = W W'
    whitened = run.features @ whitener
    surprises = 2 * positive - asked - asked * truth.margins
    bias, noise = -np.asarray(truth.weights) @ whitener, surprises @ whitened
    return whitened[stage.unqueried] @ bias, whitened[stage.unqueried] @ noise


def fit(run: Run, stage: StageView) -> Reached:
    """The error of the ridge fit to this stage's labels, (w_l - w*)'x, is exactly a bias,
    -w*' A^-1 x, plus a noise, the sum over Q_l of (y - w*'z) z' A^-1 x."""
    bias, noise = _bias_and_noise(run, stage)
    errors = stage_fit(run, stage) - observed.nearest_member(run).margins
    misses = np.abs(errors[stage.unqueried] - bias - noise)
    failure = (
        f"the fit is {_largest(misses):.2g} away from the ridge fit to this stage's labels alone, "
        "which is more than rounding explains"
    )
    note = "these links measure the margin, whose error is twice f's" if run.margin_unit < 1 else ""
    # So that an exact fit has the ratio 1, both sides of the identity are measured from 2^-l.
    unit, doubt = 2.0**-stage.l, unless_fit_given(run, stage)
    terms = _on_unqueried(run, stage, unit + misses, unit, failure, doubt=doubt, note=note)
    # The narrow width bounds the two parts together, and the paper's each on its own.
    parts = np.abs(bias + noise) if run.trace.width == "narrow" else np.abs(bias) + np.abs(noise)
    return _largest(parts), terms


def bias(run: Run, stage: StageView) -> Reached:
    """The bias is at most D, by the Cauchy-Schwarz inequality and since |w*| <= 1."""
    (biases, noises), D = _bias_and_noise(run, stage), run.diversities_left(stage)
    # Rounding in a file may have left w* a little longer than 1.
    length = max(1.0, float(np.linalg.norm(np.asarray(observed.nearest_member(run).weights))))
    failure = "the bias is {left}, and D is only {right}"
    terms = _on_unqueried(run, stage, np.abs(biases), length * D, failure)
    return _largest(D + np.abs(noises)), terms


def noise(run: Run, stage: StageView) -> Reached:
    """The noise is a sum of independent bounded terms, so by Hoeffding's inequality it is likely to
    be at most (K_l - 1) D at every point."""
    (_, noises), D = _bias_and_noise(run, stage), run.diversities_left(stage)
    failure = "the noise is {left}, and (K_l - 1) D is only {right}"
    terms = _on_unqueried(run, stage, np.abs(noises), most_noise(stage.K) * D, failure, likely=True)
    return stage.K * _largest(D), terms


def narrow_width(run: Run, stage: StageView) -> Reached:
    """The bias and the noise together are likely to be at most K_l D at every point. This is our
    own claim narrow-width."""
    (biases, noises), allowed = _bias_and_noise(run, stage), stage.K * run.diversities_left(stage)
    failure = "the bias and the noise come to {left}, and K_l D is only {right}"
    terms = _on_unqueried(run, stage, np.abs(biases + noises), allowed, failure, likely=True)
    return _largest(allowed), terms


def threshold(run: Run, stage: StageView) -> Reached:
    """The picks went on until no point had a diversity D above eps_l = 2^-l/K_l, so K_l D is at
    most 2^-l."""
    failure = "the diversity is still {left}, above the threshold of {right}"
    D, slack = run.diversities_left(stage), stage.eps * drift(stage)
    return 2.0**-stage.l, [Terms(D, stage.eps, failure, stage.l, stage.unqueried, slack)]


@once
def _errors(run: Run, stage: StageView) -> tuple[Floats, float, float]:
    """g on the unqueried points; and over Q_l, the sums of g^2 and of twice the noise times g."""
    truth, (asked, positive) = observed.nearest_member(run).margins, run.label_counts(stage)
    g, noises = (stage_fit(run, stage) - truth) / 2, positive - asked * (1 + truth) / 2
    return g[stage.unqueried], float(asked @ g**2), float(2 * noises @ g)


def diversity(run: Run, stage: StageView) -> Reached:
    """Both f_l and f* are in F, so by the definition of D their gap g at an unqueried point is at
    most D sqrt(1 + the sum of g^2 over Q_l)."""
    g, squares, _ = _errors(run, stage)
    allowed = run.diversities_left(stage) * np.sqrt(1 + squares)
    failure = "the fit's error is {left}, and the diversity allows only {right}"
    return _largest(allowed), _on_unqueried(run, stage, np.abs(g), allowed, failure)


def fit_(run: Run, stage: StageView) -> Reached:
    """The fit has no more loss on Q_l than f* has. So the sum of g^2 over Q_l is at most twice the
    sum of g times the labels' noise."""
    _, squares, correlation = _errors(run, stage)
    failure = "the fit has more loss on this stage's labels than f* has: {left} exceeds {right}"
    slack, doubt = run.tolerance.loss * len(stage.queried.atoms), unless_fit_given(run, stage)
    value = _largest(run.diversities_left(stage)) * np.sqrt(1 + max(0.0, correlation))
    return value, [Terms(squares, correlation, failure, stage.l, slack=slack, doubt=doubt)]


def noise_(run: Run, stage: StageView) -> Reached:
    """By Hoeffding's inequality, for every function of a cover of F at once, that doubled sum is
    likely to be at most K_l^2 - 1. This is Lemma 15."""
    _, _, correlation = _errors(run, stage)
    failure = "twice the sum of g times the noise is {left}, above K_l^2 - 1 = {right}"
    terms = Terms(correlation, lemma_15_bound(stage.K), failure, stage.l, likely=True)
    return stage.K * _largest(run.diversities_left(stage)), [terms]


OF_RIDGE = (fit, bias, noise, threshold)
OF_NARROW_RIDGE = (fit, narrow_width, threshold)
OF_LEAST_SQUARES = (diversity, fit_, noise_, threshold)

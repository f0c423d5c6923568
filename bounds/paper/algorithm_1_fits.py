"""Algorithm 1's fits are accurate, and so its pseudo-labels are right: Lemmas 8 and 9.

Appendix A begins here. Stage l has the width K_l and the threshold eps_l. It queries the set Q_l,
whose matrix A is I plus the sum of z z' over Q_l, and a point's diversity D is sqrt(x' A^-1 x).
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sympy import exp

from bounds.claims.claims import Measurements
from bounds.claims.diversities import design_root
from bounds.claims.links import Chain, Reached, Terms, link
from bounds.claims.runs import about_algorithm_1
from bounds.claims.symbols import (
    ACCURACY,
    LINEAR_WIDTH,
    delta,
    size,
    stage,
    stages,
)
from bounds.claims.views import Run, once
from bounds.paper import measures
from bounds.paper.algebra import (
    over_stages,
)
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
)
from bounds.paper.measures import margin_slack, stage_fit
from reference.base.arrays import Floats


@about_algorithm_1(
    "lemma-8",
    "likely",
    "In every stage l, the fit's error |(w_l - w*)'x| is at most 2^-l on the points left "
    "unqueried. This is the good event E.",
    replace(ACCURACY, id="lemma-8"),
    LINEAR_WIDTH,
    provenance="reconstructed",
    spends=(1, 0),
    printed=measures.UNCHANGED,
    needs=GUARANTEE,
    uses=("lemma-29",),
)
def lemma_8(run: Run) -> Measurements:
    return measures.fit_errors(run)


@once
def _bias_and_noise(run: Run, number: int) -> tuple[Floats, Floats]:
    """On the unqueried points: -w*' A^-1 x, and the sum over Q_l of (y - w*'z) z' A^-1 x."""
    truth, (asked, positive) = measures.nearest_member(run), run.label_counts(number)
    stage = run.stages[number]
    whitener = np.linalg.inv(design_root(run.weighted_rows(stage.queried)))  # A^-1 = W W'
    whitened = run.features @ whitener
    surprises = 2 * positive - asked - asked * truth.margins
    bias, noise = -np.asarray(truth.weights) @ whitener, surprises @ whitened
    return whitened[stage.unqueried] @ bias, whitened[stage.unqueried] @ noise


def on_unqueried(run: Run, number: int, left: Any, right: Any, failure: str, **more: Any) -> Terms:
    """An inequality between margins, for each point that the stage left unqueried."""
    points = run.stages[number].unqueried
    return Terms(left, right, failure, number, points, margin_slack(number), **more)


def largest(values: Floats) -> float:
    return float(values.max(initial=0))


@link(
    "fit",
    "The error of the ridge fit to this stage's labels, (w_l - w*)'x, is exactly a bias, "
    "-w*' A^-1 x, plus a noise, the sum over Q_l of (y - w*'z) z' A^-1 x.",
)
def fit(run: Run, number: int) -> Reached:
    bias, noise = _bias_and_noise(run, number)
    errors = stage_fit(run, number) - measures.nearest_member(run).margins
    misses = np.abs(errors[run.stages[number].unqueried] - bias - noise)
    failure = (
        f"the fit is {largest(misses):.2g} away from the ridge fit to this stage's labels alone, "
        "which is more than double precision explains"
    )
    # So that an exact fit has the ratio 1, both sides of the identity are measured from 2^-l.
    unit, doubt = ACCURACY(stage=number), measures.unless_fit_given(run, number)
    terms = on_unqueried(run, number, unit + misses, unit, failure, doubt=doubt)
    # The narrow width bounds the two parts together, and the paper's each on its own.
    parts = np.abs(bias + noise) if is_narrow(run) else np.abs(bias) + np.abs(noise)
    note = "these links measure the margin, whose error is twice f's" if run.margin_unit < 1 else ""
    return Reached(largest(parts), terms, note=note)


@link("bias", "The bias is at most D, by the Cauchy-Schwarz inequality and since |w*| <= 1.")
def bias(run: Run, number: int) -> Reached:
    (biases, noises), diversities = _bias_and_noise(run, number), run.diversities_left(number)
    # Rounding in a file may have left w* a little longer than 1.
    length = max(1.0, float(np.linalg.norm(np.asarray(measures.nearest_member(run).weights))))
    failure = "the bias is {left}, and D is only {right}"
    terms = on_unqueried(run, number, np.abs(biases), length * diversities, failure)
    return Reached(largest(diversities + np.abs(noises)), terms)


@link(
    "noise",
    "The noise is a sum of independent bounded terms, so by Hoeffding's inequality it is likely to "
    "be at most (K_l - 1) D at every point.",
)
def noise(run: Run, number: int) -> Reached:
    (_, noises), diversities = _bias_and_noise(run, number), run.diversities_left(number)
    allowed = (run.width(number) - 1) * diversities
    failure = "the noise is {left}, and (K_l - 1) D is only {right}"
    terms = on_unqueried(run, number, np.abs(noises), allowed, failure, likely=True)
    return Reached(run.width(number) * largest(diversities), terms)


@link(
    "narrow-width",
    "The bias and the noise together are likely to be at most K_l D at every point. This is our "
    "own claim narrow-width.",
)
def narrow_noise(run: Run, number: int) -> Reached:
    biases, noises = _bias_and_noise(run, number)
    allowed = run.width(number) * run.diversities_left(number)
    failure = "the bias and the noise come to {left}, and K_l D is only {right}"
    terms = on_unqueried(run, number, np.abs(biases + noises), allowed, failure, likely=True)
    return Reached(largest(allowed), terms)


@link(
    "threshold",
    "The picks went on until no point had a diversity D above eps_l = 2^-l/K_l, so K_l D is at "
    "most 2^-l.",
)
def below_threshold(run: Run, number: int) -> Reached:
    failure = "the diversity is still {left}, above the threshold of {right}"
    diversities, points = run.diversities_left(number), run.stages[number].unqueried
    threshold = run.threshold(number)
    terms = Terms(
        diversities, threshold, failure, number, points, threshold * measures.drift(run, number)
    )
    return Reached(ACCURACY(stage=number), terms)


def is_narrow(run: Run) -> bool:
    return run.trace.width == "narrow"


RIDGE_LINKS = (fit, bias, noise, below_threshold)
NARROW_LINKS = (fit, narrow_noise, below_threshold)
lemma_8.chains.extend(
    [
        Chain("fit error", RIDGE_LINKS, "with the paper's width", lambda run: not is_narrow(run)),
        Chain("fit error", NARROW_LINKS, "with width='narrow'", is_narrow),
    ]
)

lemma_8.step(
    "By Lemma 29, the noise exceeds (K_l - 1) D at any of the T points with a chance of at most "
    "delta/(l (l + 1)).",
    lambda: (
        2 * size * exp(-((LINEAR_WIDTH.expression - 1) ** 2) / 2),
        delta / (stage * (stage + 1)),
    ),
)
lemma_8.step(
    "Those chances sum to less than delta.",
    lambda: (over_stages(delta / (stage * (stage + 1))), delta * (1 - 1 / (stages + 1))),
)


@about_algorithm_1(
    "lemma-9",
    "on-E",
    "The number of pseudo-labels that differ from the Bayes label, sgn w*'x, is 0.",
    provenance="legible",
    printed=measures.UNCHANGED,
    needs=GOOD_EVENT,
    quantities=("wrong pseudo-labels",),
)
def lemma_9(run: Run) -> Measurements:
    return measures.wrong_pseudo_labels(run)

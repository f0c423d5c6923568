"""Algorithm 2's fits are accurate, and so its pseudo-labels are right: Lemmas 15 to 17.

Appendix B begins here. The fit's error is g = f_l - f*, and a label's noise is (1 + y)/2 - f*.
"""

from dataclasses import replace

import numpy as np

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import Formula
from bounds.claims.links import ROUNDING, Chain, Reached, Terms, link
from bounds.claims.runs import about_algorithm_2
from bounds.claims.symbols import (
    ACCURACY,
    COVERING_WIDTH,
    FINITE_WIDTH,
    THRESHOLD,
    width,
)
from bounds.claims.views import Run, once
from bounds.paper import measures
from bounds.paper.algorithm_1_fits import (
    NARROW_LINKS,
    RIDGE_LINKS,
    below_threshold,
    is_narrow,
    largest,
    on_unqueried,
)
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    fits_in_class,
)
from bounds.paper.measures import FIT_OPEN, true_margins
from reference.base.arrays import Floats


@condition("F is not given by a kernel, whose pseudo-dimension may be infinite")
def finite_pseudo_dimension(run: Run) -> None:
    require(run.class_name != "kernel", "a kernel class has no finite V")


LEMMA_15 = Formula("lemma-15", "the fit's squared error on Q_l", width**2 - 1, "reconstructed")


@about_algorithm_2(
    "lemma-15",
    "likely",
    "In each stage, the sum over Q_l of (f_l - f*)^2 is at most K_l^2 - 1, if f_l is in F. Stage "
    "l may fail with probability delta/(l (l + 1)).",
    LEMMA_15,
    COVERING_WIDTH,
    FINITE_WIDTH,
    spends=(1, 0),
    printed="The same, but with the size of a cover of F on Q_l in place of Lemma 26's bound on "
    "it, and with T_l in place of T.",
    needs=(finite_pseudo_dimension, *GUARANTEE),
    uses=("lemma-26",),
)
def lemma_15(run: Run) -> Measurements:
    margins = true_margins(run)
    for number, stage in run.stages.items():
        errors = stage.queried.total(((run.fits[number] - margins) / 2) ** 2)
        yield Measurement(
            "squared error on Q_l",
            (errors.min(), errors.max()),
            LEMMA_15(width=run.width(number)),
            number,
            trivial=stage.queried.size,
            doubt=FIT_OPEN,
        )


@about_algorithm_2(
    "lemma-16",
    "likely",
    "In every stage l, the fit's error |f_l - f*| is at most 2^-l on the points left unqueried. "
    "This is the good event E.",
    replace(ACCURACY, id="lemma-16"),
    provenance="reconstructed",
    spends=(1, 0),
    printed="E holds except with probability delta, even if a stage queries nothing. That is "
    "false (erratum-1).",
    needs=(*GUARANTEE, fits_in_class),
    uses=("lemma-15",),
)
def lemma_16(run: Run) -> Measurements:
    return measures.fit_errors(run)


@once
def _errors(run: Run, number: int) -> tuple[Floats, float, float]:
    """g on the unqueried points; and over Q_l, the sums of g^2 and of twice the noise times g."""
    truth, (asked, positive) = measures.nearest_member(run).margins, run.label_counts(number)
    errors = (measures.stage_fit(run, number) - truth) / 2
    noises = positive - asked * (1 + truth) / 2
    return (
        errors[run.stages[number].unqueried],
        float(asked @ errors**2),
        float(2 * noises @ errors),
    )


@link(
    "diversity",
    "Both f_l and f* are in F, so by the definition of D their gap g at an unqueried point is at "
    "most D sqrt(1 + the sum of g^2 over Q_l).",
)
def diversity(run: Run, number: int) -> Reached:
    errors, squares, _ = _errors(run, number)
    allowed = run.diversities_left(number) * np.sqrt(1 + squares)
    failure = "the fit's error is {left}, and the diversity allows only {right}"
    return Reached(largest(allowed), on_unqueried(run, number, np.abs(errors), allowed, failure))


@link(
    "fit",
    "The fit has no more loss on Q_l than f* has. So the sum of g^2 over Q_l is at most twice the "
    "sum of g times the labels' noise.",
)
def least_loss(run: Run, number: int) -> Reached:
    _, squares, correlation = _errors(run, number)
    failure = "the fit has more loss on this stage's labels than f* has: {left} exceeds {right}"
    slack = ROUNDING.loss * len(run.stages[number].queried.atoms)
    value = largest(run.diversities_left(number)) * np.sqrt(1 + max(0.0, correlation))
    doubt = measures.unless_fit_given(run, number)
    return Reached(value, Terms(squares, correlation, failure, number, slack=slack, doubt=doubt))


@link(
    "noise",
    "By Hoeffding's inequality, for every function of a cover of F at once, that doubled sum is "
    "likely to be at most K_l^2 - 1. This is Lemma 15.",
)
def noise(run: Run, number: int) -> Reached:
    (_, _, correlation), width = _errors(run, number), run.width(number)
    failure = "twice the sum of g times the noise is {left}, above K_l^2 - 1 = {right}"
    terms = Terms(correlation, LEMMA_15(width=width), failure, number, likely=True)
    return Reached(width * largest(run.diversities_left(number)), terms)


def _is_kernel(run: Run) -> bool:
    return run.class_name == "kernel"


# A kernel class is fitted by ridge regression, so Lemma 8's proof is its proof.
lemma_16.chains.extend(
    [
        Chain(
            "fit error",
            (diversity, least_loss, noise, below_threshold),
            "for any class but a kernel class",
            lambda run: not _is_kernel(run),
        ),
        Chain("fit error", RIDGE_LINKS, "for a kernel class", lambda run: not is_narrow(run)),
        Chain("fit error", NARROW_LINKS, "for a kernel class with width='narrow'", is_narrow),
    ]
)
lemma_16.step(
    "With D <= eps_l and Lemma 15's error on Q_l, the squared error off Q_l is at most 4^-l.",
    lambda: (THRESHOLD.expression**2 * (1 + LEMMA_15.expression), ACCURACY.expression**2),
)


@about_algorithm_2(
    "lemma-17",
    "on-E",
    "The number of pseudo-labels that differ from the Bayes label, sgn(f* - 1/2), is 0.",
    provenance="legible",
    printed=measures.UNCHANGED,
    needs=GOOD_EVENT,
    quantities=("wrong pseudo-labels",),
)
def lemma_17(run: Run) -> Measurements:
    return measures.wrong_pseudo_labels(run)

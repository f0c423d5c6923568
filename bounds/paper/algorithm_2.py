"""Algorithm 2 under any noise, in the order of Appendix B: Lemma 15 to Theorem 20.

The symbols are those of `algorithm_1`, with Dim for d, and omega for the stopping rule's weight.
In a total, K stands for K_L.
"""

from dataclasses import replace
from functools import partial

from bounds.framework.claims import Measurement, Measurements
from bounds.framework.conditions import condition, require
from bounds.framework.formulas import Formula
from bounds.framework.runs import about_algorithm_2
from bounds.framework.symbols import (
    ACCURACY,
    COVERING_WIDTH,
    FINITE_WIDTH,
    THRESHOLD,
    diversity_dimension,
    omega,
    stages,
    threshold,
    width,
)
from bounds.framework.views import Run
from bounds.paper import measures
from bounds.paper.algebra import (
    in_stage,
    over_stages,
    regret_of_queried,
    regret_of_remaining,
)
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    admissible,
    distance_from_class,
    fits_in_class,
    rising_width,
)
from bounds.paper.measures import FIT_OPEN, against_dimension, true_margins
from reference.active.kernel import KernelClass


@condition("F has a finite pseudo-dimension V, so it is not a kernel class")
def finite_pseudo_dimension(run: Run) -> None:
    require(not isinstance(run.function_class, KernelClass), "a kernel class has no finite V")


_AS_PRINTED = "regret, as printed"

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
    printed="The same, with the size of a cover of F on Q_l, and T_l, where K_l has Lemma 26's "
    "bound, and T.",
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
    printed="E holds but for a chance delta, even if a stage queries nothing. That is false "
    "(erratum-1).",
    needs=(*GUARANTEE, fits_in_class),
    uses=("lemma-15",),
)
def lemma_16(run: Run) -> Measurements:
    return measures.fit_errors(run)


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
)
def lemma_17(run: Run) -> Measurements:
    return measures.wrong_pseudo_labels(run)


LEMMA_18 = Formula("lemma-18", "T_l", diversity_dimension / threshold**2, "reconstructed")


@about_algorithm_2(
    "lemma-18",
    "sure",
    "A stage asks for at most Dim/eps_l^2 labels. Each pick adds more than eps_l^2 to Dim(F, "
    "Q_l), which is at most Dim(F, P).",
    LEMMA_18,
    printed=measures.UNCHANGED,
    needs=(admissible,),
)
def lemma_18(run: Run) -> Measurements:
    for number, stage in run.stages.items():
        length = measures.stage_length(run, number)
        bound = partial(LEMMA_18, threshold=run.threshold(number))
        for name, points in [("Q_l", stage.queried), ("P", run.pool)]:
            measurement = against_dimension(run, length, bound, points)
            yield replace(measurement, quantity=f"stage length, by Dim(F, {name})")


def labels_by_dimension(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, measures.labels(run), partial(formula, **known))


def regret_by_dimension(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, measures.regret(run), partial(formula, **known))


THEOREM_19 = Formula(
    "theorem-19", "N", 4 ** (stages + 1) * width**2 * diversity_dimension / 3, "legible"
)


@about_algorithm_2(
    "theorem-19",
    "sure",
    "The number of labels is at most 4^(L+1) K^2 Dim/3, where K is the last stage's width.",
    THEOREM_19,
    printed=measures.UNCHANGED,
    needs=(admissible, rising_width),
    uses=("lemma-18",),
)
def theorem_19(run: Run) -> Measurements:
    yield labels_by_dimension(run, THEOREM_19, **measures.totals(run))


theorem_19.step(
    "Lemma 18, summed over the stages, is this bound times 1 - 4^-L.",
    lambda: (over_stages(in_stage(LEMMA_18.expression)), THEOREM_19.expression * (1 - 4**-stages)),
)


THEOREM_20 = Formula(
    "theorem-20",
    "R",
    2 ** (stages + 3) * width**2 * diversity_dimension + 2 ** (stages - 1) * omega,
    "derived",
)
THEOREM_20_PRINTED = Formula(
    "theorem-20-printed", "R", 2 ** (stages + 4) * width**2 * diversity_dimension, "legible"
)


@condition("if omega = 0, then f* is in the class")
def right_if_stopped_at_once(run: Run) -> None:
    """Such a run has one function, and is right only if that is f*."""
    require(run.omega or distance_from_class(run) == 0, "f* is not in the class")


@condition("for the printed form, omega <= 16 K^2 Dim", late=True)
def small_omega(run: Run) -> None:
    least_dimension, _ = next(run.dimension_ranges(run.pool))
    last_width = run.width(len(run.stages))
    require(
        run.omega / last_width / last_width <= 16 * least_dimension,
        "the printed form needs omega <= 16 K^2 Dim, for certain",
    )


@about_algorithm_2(
    "theorem-20",
    "on-E",
    "The regret is at most 2^(L+3) K^2 Dim + 2^(L-1) omega, where K is the last stage's width. The "
    "regret is the sum of |f* - 1/2| over the wrongly labelled points. The paper's printed form, "
    "2^(L+4) K^2 Dim, follows for omega = Dim and K >= 1/4, and is checked too.",
    THEOREM_20,
    THEOREM_20_PRINTED,
    printed="On E, the regret is at most 2^(L+4) K^2 Dim, with Dim itself in the stopping rule.",
    needs=(*GOOD_EVENT, right_if_stopped_at_once, admissible, rising_width, small_omega),
    uses=("lemma-17", "lemma-18", "final-model"),
)
def theorem_20(run: Run) -> Measurements:
    known = measures.totals(run)
    yield regret_by_dimension(run, THEOREM_20, omega=run.omega, **known)
    if skipped := small_omega.skips(_AS_PRINTED, run):
        yield skipped
    else:
        yield replace(regret_by_dimension(run, THEOREM_20_PRINTED, **known), quantity=_AS_PRINTED)


theorem_20.step(
    "The points left over cost the second term, and those queried the first times 1 - 2^-L.",
    lambda: (
        regret_of_queried(LEMMA_18.expression) / (1 - 2**-stages) + regret_of_remaining(omega),
        THEOREM_20.expression,
    ),
)
theorem_20.step(
    "The printed form is reached at omega = 16 K^2 Dim.",
    lambda: (
        THEOREM_20.expression.subs(omega, 16 * width**2 * diversity_dimension),
        THEOREM_20_PRINTED.expression,
    ),
)

"""Algorithm 2, in the order of Appendix B: Lemma 15 to Theorem 3, and the remarks on it.

The symbols are those of `algorithm_1`, with Dim for d, and omega for the stopping rule's weight.
K stands for K_L, or for K at the bound on L where that is used.
"""

from dataclasses import replace
from functools import partial

from sympy import Eq, Max, Min, Piecewise, floor, log

from bounds.framework.claims import Measurement, Measurements, Skipped, require
from bounds.framework.formulas import Formula, parameter
from bounds.framework.runs import about_algorithm_2
from bounds.framework.symbols import (
    ACCURACY,
    COVERING_WIDTH,
    FINITE_WIDTH,
    alpha,
    dimension,
    diversity_dimension,
    epsilon0,
    omega,
    pseudo_dimension,
    regret,
    stages,
    threshold,
    width,
)
from bounds.framework.views import Run
from bounds.paper import measures
from bounds.paper.algorithm_1_rates import (
    COROLLARY_2,
    INVERSE_CRITICAL_MARGIN,
    THEOREM_28,
    billed,
    billed_as_run,
    require_few_small_margins,
)
from bounds.paper.measures import (
    FIT_OPEN,
    STOPPING_RULE,
    against_dimension,
    noise,
    require_fits_in_class,
    require_good_event,
    require_guarantee,
    require_truth_in_class,
    true_margins,
)
from reference.active.kernel import KernelClass


def _require_finite_pseudo_dimension(run: Run) -> None:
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
)
def lemma_15(run: Run) -> Measurements:
    _require_finite_pseudo_dimension(run)
    require_guarantee(run)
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
    "This is the good event E. A stage that queries nothing must be repaired (erratum-1).",
    replace(ACCURACY, id="lemma-16"),
    provenance="reconstructed",
    spends=(1, 0),
)
def lemma_16(run: Run) -> Measurements:
    require_guarantee(run)
    require_fits_in_class(run)
    return measures.fit_errors(run)


@about_algorithm_2(
    "lemma-17",
    "on-E",
    "The number of pseudo-labels that differ from the Bayes label, sgn(f* - 1/2), is 0.",
    provenance="legible",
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
)
def lemma_18(run: Run) -> Measurements:
    for number, stage in run.stages.items():
        length = measures.stage_length(run, number)
        bound = partial(LEMMA_18, threshold=run.threshold(number))
        for name, points in [("Q_l", stage.queried), ("P", run.pool)]:
            measurement = against_dimension(run, length, bound, points)
            yield replace(measurement, quantity=f"stage length, by Dim(F, {name})")


def _labels(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, measures.labels(run), partial(formula, **known))


def _regret(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, measures.regret(run), partial(formula, **known))


THEOREM_19 = Formula(
    "theorem-19", "N", 4 ** (stages + 1) * width**2 * diversity_dimension / 3, "legible"
)


@about_algorithm_2(
    "theorem-19", "sure", "The number of labels is at most 4^(L+1) K^2 Dim/3.", THEOREM_19
)
def theorem_19(run: Run) -> Measurements:
    stages = len(run.stages)
    yield _labels(run, THEOREM_19, stages=stages, width=run.width(stages))


THEOREM_20 = Formula(
    "theorem-20",
    "R",
    2 ** (stages + 3) * width**2 * diversity_dimension + 2 ** (stages - 1) * omega,
    "derived",
)
THEOREM_20_PRINTED = Formula(
    "theorem-20-printed", "R", 2 ** (stages + 4) * width**2 * diversity_dimension, "legible"
)


@about_algorithm_2(
    "theorem-20",
    "on-E",
    "The regret is at most 2^(L+3) K^2 Dim + 2^(L-1) omega. It is the sum of |f* - 1/2| over the "
    "wrongly labelled points. The paper's 2^(L+4) K^2 Dim follows if omega <= 16 K^2 Dim, so for "
    "omega = Dim and K >= 1/4, and is then checked too.",
    THEOREM_20,
    THEOREM_20_PRINTED,
)
def theorem_20(run: Run) -> Measurements:
    require_good_event(run)
    if run.omega == 0:  # the run stops at once, and is right only if its one function is f*
        require_truth_in_class(run, within=0)
    known = {"stages": len(run.stages), "width": run.width(len(run.stages))}
    yield _regret(run, THEOREM_20, omega=run.omega, **known)
    least_dimension, _ = next(run.dimension_ranges(run.pool))
    if run.omega / known["width"] / known["width"] <= 16 * least_dimension:
        yield replace(_regret(run, THEOREM_20_PRINTED, **known), quantity=_AS_PRINTED)
    else:
        yield Skipped(_AS_PRINTED, "the printed form needs omega <= 16 K^2 Dim, for certain")


# |f* - 1/2| is half the margin, which turns Algorithm 1's 2 into 3, and its d into 4 omega.
_by_noise = 3 + log(Max(INVERSE_CRITICAL_MARGIN.subs(dimension, 4 * omega), 1 / epsilon0), 2)
LEMMA_21 = Formula(
    "lemma-21",
    "L",
    Piecewise((1, Eq(omega, 0)), (floor(Min(_by_noise, STOPPING_RULE.expression)), True)),
    "derived",
)


@about_algorithm_2(
    "lemma-21",
    "on-E",
    "If margin-count holds too, the number of stages is at most 3 + log2 max(c, 1/eps0), where "
    "c^2 = (3 T/(4 omega))^(2/(alpha + 2)) + 3 log(1/delta')/(4 omega), and at most what the "
    "stopping rule allows (corrected by erratum-3).",
    LEMMA_21,
    STOPPING_RULE,
)
def lemma_21(run: Run) -> Measurements:
    require_few_small_margins(run)
    require_good_event(run)
    yield measures.stage_count(run, LEMMA_21(omega=run.omega, **noise(run)))


COROLLARY_22 = THEOREM_19.where(stages, LEMMA_21, id="corollary-22")
COROLLARY_22_REGRET = THEOREM_20.where(stages, LEMMA_21, id="corollary-22-regret")


def _in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the bounds that use it for L, in K too."""
    known = {**noise(run), "omega": run.omega}
    require_guarantee(run)
    require_fits_in_class(run)
    stages = LEMMA_21(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_2(
    "corollary-22",
    "likely",
    "The number of labels is at most of order K^2 Dim (T/omega)^(2/(alpha + 2)), and the regret "
    "of order (K^2 Dim + omega) (T/omega)^(1/(alpha + 2)), up to logarithms and terms in eps0. "
    "The bounds are those of Theorems 19 and 20 with Lemma 21's bound in place of L, in K too.",
    COROLLARY_22,
    COROLLARY_22_REGRET,
    spends=(1, 1),
)
def corollary_22(run: Run) -> Measurements:
    _, known = _in_advance(run)
    yield _labels(run, COROLLARY_22, **known)
    yield _regret(run, COROLLARY_22_REGRET, **known)


remark_4 = replace(
    corollary_22,
    id="remark-4",
    statement="The number of labels and the regret are at most the bounds of Corollary 22 for any "
    "omega > 0 in the stopping rule, not only for omega = Dim.",
    formulas=(replace(COROLLARY_22, id="remark-4"), COROLLARY_22_REGRET),
)


THEOREM_28_GENERAL = replace(
    THEOREM_28,
    id="theorem-28-general",
    expression=THEOREM_28.expression.subs(dimension, pseudo_dimension),
)


def _capacity(run: Run) -> float:
    """V. A run caps it at T, which is sound on the pool but not off it."""
    capacity, size = run.trace.pseudo_dimension or 0, run.trace.size
    uncapped = capacity < size or run.function_class.pseudo_dimension_bound <= size
    require(1 <= capacity <= size and uncapped, "it needs T >= V >= 1")
    return capacity


@about_algorithm_2(
    "theorem-28-general",
    "likely",
    "For T >= V >= 1 and all f in F at once, the excess risk of sgn(f - 1/2) is at most (4 R + 22 "
    "log(1/delta') + 11 V log(2 e T/V))/T, where R is the sum of |2 f* - 1| over the pool's "
    "points that it gets wrong. It is checked for the run's final f.",
    THEOREM_28_GENERAL,
    spends=(0, 2),
)
def theorem_28_general(run: Run) -> Measurements:
    _require_finite_pseudo_dimension(run)
    bound = THEOREM_28_GENERAL(
        regret=measures.final_regret(run),
        pseudo_dimension=_capacity(run),
        size=run.trace.size,
        delta_prime=run.delta_prime,
    )
    yield measures.excess_risk(run, bound)


# The regret sums |f* - 1/2| and the excess risk averages |2 f* - 1|: hence the 2.
_from_regret = THEOREM_28_GENERAL.expression.subs(regret, 2 * regret)
THEOREM_3 = replace(THEOREM_28, expression=_from_regret).where(
    regret, COROLLARY_22_REGRET, id="theorem-3"
)


@about_algorithm_2(
    "theorem-3",
    "likely",
    "With omega = Dim, the excess risk is at most of order K^2 (Dim/T)^((alpha + 1)/(alpha + 2)) "
    "+ V/T, and the number of labels of order K^2 Dim (T/Dim)^(2/(alpha + 2)), up to logarithms "
    "and terms in eps0. The number of stages is at most of order log(T/Dim). It needs T >= V >= "
    "1, with V bounding the pseudo-dimension on the whole domain (corrected by erratum-1 and "
    "erratum-6).",
    THEOREM_3,
    LEMMA_21,
    COROLLARY_22,
    spends=(1, 3),
)
def theorem_3(run: Run) -> Measurements:
    _require_finite_pseudo_dimension(run)
    stages, known = _in_advance(run)
    capacity = _capacity(run)
    yield measures.stage_count(run, stages)
    yield _labels(run, COROLLARY_22, **known)
    risk = measures.excess_risk(run)
    if not isinstance(risk, Skipped):
        bound = partial(THEOREM_3, pseudo_dimension=capacity, **known)
        risk = against_dimension(run, risk, bound)
    yield risk


# Remark 5 is a rate, and so a formula with no claim.
zeta = parameter("zeta", "zeta", r"\zeta", within="[0, 1)")  # Dim grows as T^zeta
REMARK_5 = Formula(
    "remark-5",
    "the exponent of N in the excess risk, if Dim grows as T^zeta",
    -(1 - zeta) * (1 + alpha) / (2 + zeta * alpha),
    "derived",
)


@about_algorithm_2(
    "remark-7",
    "sure",
    "When Algorithm 2 pays in whole batches of B labels, the number billed is at most N + (B - 1) "
    "L.",
    replace(COROLLARY_2, id="remark-7"),
)
def remark_7(run: Run) -> Measurements:
    yield billed_as_run(run)


REMARK_7_RATE = billed(THEOREM_19).where(stages, LEMMA_21, id="remark-7-rate")


@about_algorithm_2(
    "remark-7-rate",
    "likely",
    "The number of labels that Algorithm 2 is billed in batches of B is at most Corollary 22's "
    "bound on N, plus B - 1 times Lemma 21's bound on L.",
    REMARK_7_RATE,
    spends=(1, 1),
)
def remark_7_rate(run: Run) -> Measurements:
    batch, (_, known) = measures.batch_size(run), _in_advance(run)
    bound = partial(REMARK_7_RATE, batch_size=batch, **known)
    yield against_dimension(run, measures.billed_labels(run), bound)

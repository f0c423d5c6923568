"""Claims about a run of Algorithm 2, in the order of the paper's Appendix B."""

from dataclasses import replace
from functools import partial

from bounds.framework import widths
from bounds.framework.claims import Measurement, Measurements, Skipped, require
from bounds.framework.formulas import Formula
from bounds.framework.runs import Run, about_algorithm_2
from bounds.paper import conditions, linear, nonlinear, quantities
from bounds.paper.quantities import against_dimension
from reference.active.kernel import KernelClass


def _require_finite_pseudo_dimension(run: Run) -> None:
    require(not isinstance(run.function_class, KernelClass), "a kernel class has no finite V")


@about_algorithm_2(
    "lemma-15",
    "likely",
    "In each stage, the sum over Q_l of (f_l - f*)^2 is bounded, if f_l is in F. "
    "Stage l may fail with probability delta/(l (l + 1)).",
    nonlinear.LEMMA_15,
    widths.COVERING,
    widths.FINITE,
    spends=(1, 0),
)
def lemma_15(run: Run) -> Measurements:
    _require_finite_pseudo_dimension(run)
    conditions.require_guarantee(run)
    margins = conditions.true_margins(run)
    for number, stage in run.stages.items():
        errors = (((run.fits[number] - margins)[:, stage.queried] / 2) ** 2).sum(axis=1)
        yield Measurement(
            "squared error on Q_l",
            (errors.min(), errors.max()),
            nonlinear.LEMMA_15(width=run.width(number)),
            number,
            trivial=len(stage.queried),
            doubt=conditions.FIT_OPEN,
        )


@about_algorithm_2(
    "lemma-16",
    "likely",
    "The good event E holds: in every stage, |f_l - f*| <= 2^-l on the points left unqueried. "
    "A stage that queries nothing must be repaired (erratum-1).",
    replace(widths.ACCURACY, id="lemma-16"),
    provenance="reconstructed",
    spends=(1, 0),
)
def lemma_16(run: Run) -> Measurements:
    conditions.require_guarantee(run)
    conditions.require_fits_in_class(run)
    return conditions.fit_errors(run)


@about_algorithm_2(
    "lemma-17", "on-E", "Every pseudo-label is the Bayes label.", provenance="legible"
)
def lemma_17(run: Run) -> Measurements:
    return quantities.wrong_pseudo_labels(run)


@about_algorithm_2(
    "lemma-18",
    "sure",
    "Each pick adds more than eps_l^2 to Dim(F, Q_l), which is at most Dim(F, P).",
    nonlinear.LEMMA_18,
)
def lemma_18(run: Run) -> Measurements:
    for number, stage in run.stages.items():
        length = quantities.stage_length(run, number)
        bound = partial(nonlinear.LEMMA_18, threshold=run.threshold(number))
        for name, points in [("Q_l", stage.queried), ("P", None)]:
            measurement = against_dimension(run, length, bound, points)
            yield replace(measurement, quantity=f"stage length, by Dim(F, {name})")


def _labels(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, quantities.labels(run), partial(formula, **known))


def _regret(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, quantities.regret(run), partial(formula, **known))


@about_algorithm_2("theorem-19", "sure", "Lemma 18 sums to a bound on N.", nonlinear.THEOREM_19)
def theorem_19(run: Run) -> Measurements:
    stages = len(run.stages)
    yield _labels(run, nonlinear.THEOREM_19, stages=stages, width=run.width(stages))


@about_algorithm_2(
    "theorem-20",
    "on-E",
    "The regret R, the sum of |f* - 1/2| over wrongly labelled points, is bounded. For omega = Dim "
    "and K >= 1/4 this is within the paper's 2^(L+4) K^2 Dim.",
    nonlinear.THEOREM_20,
)
def theorem_20(run: Run) -> Measurements:
    conditions.require_good_event(run)
    if run.omega == 0:  # the run stops at once, and is right only if its one function is f*
        conditions.require_truth_in_class(run, within=0)
    stages = len(run.stages)
    yield _regret(
        run, nonlinear.THEOREM_20, stages=stages, width=run.width(stages), omega=run.omega
    )


@about_algorithm_2(
    "lemma-21",
    "on-E",
    "If margin-count holds too, the number of stages is bounded (corrected by erratum-3).",
    nonlinear.LEMMA_21,
    nonlinear.STOPPING_RULE,
)
def lemma_21(run: Run) -> Measurements:
    conditions.require_few_small_margins(run)
    conditions.require_good_event(run)
    yield quantities.stage_count(run, nonlinear.LEMMA_21(omega=run.omega, **conditions.noise(run)))


def _in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the bounds that use it for L, in K too."""
    known = {**conditions.noise(run), "omega": run.omega}
    conditions.require_guarantee(run)
    conditions.require_fits_in_class(run)
    stages = nonlinear.LEMMA_21(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_2(
    "corollary-22",
    "likely",
    "Theorems 19 and 20 hold with Lemma 21's bound in place of L, in K too.",
    nonlinear.COROLLARY_22,
    nonlinear.COROLLARY_22_REGRET,
    spends=(1, 1),
)
def corollary_22(run: Run) -> Measurements:
    _, known = _in_advance(run)
    yield _labels(run, nonlinear.COROLLARY_22, **known)
    yield _regret(run, nonlinear.COROLLARY_22_REGRET, **known)


remark_4 = replace(
    corollary_22,
    id="remark-4",
    statement="Corollary 22 holds for any omega > 0 in the stopping rule, not only for Dim.",
    formulas=(replace(nonlinear.COROLLARY_22, id="remark-4"), nonlinear.COROLLARY_22_REGRET),
)


@about_algorithm_2(
    "theorem-3",
    "likely",
    "For T >= V >= 1, with V bounding the pseudo-dimension on the whole domain, the excess risk, L "
    "and N are bounded in T, Dim, alpha and eps0 (corrected by erratum-1 and erratum-6).",
    nonlinear.THEOREM_3,
    nonlinear.LEMMA_21,
    nonlinear.COROLLARY_22,
    spends=(1, 3),
)
def theorem_3(run: Run) -> Measurements:
    _require_finite_pseudo_dimension(run)
    stages, known = _in_advance(run)
    # A run caps V at T, which is sound on the pool but not off it.
    capacity, size = run.trace.pseudo_dimension or 0, run.trace.size
    uncapped = capacity < size or run.function_class.pseudo_dimension_bound <= size
    require(1 <= capacity <= size and uncapped, "it needs T >= V >= 1")
    yield quantities.stage_count(run, stages)
    yield _labels(run, nonlinear.COROLLARY_22, **known)
    risk = quantities.excess_risk(run)
    if not isinstance(risk, Skipped):
        bound = partial(nonlinear.THEOREM_3, pseudo_dimension=capacity, **known)
        risk = against_dimension(run, risk, bound)
    yield risk


@about_algorithm_2(
    "remark-7",
    "sure",
    "Corollary 2 holds for Algorithm 2: whole batches waste less than one batch in each stage.",
    replace(linear.COROLLARY_2, id="remark-7"),
)
def remark_7(run: Run) -> Measurements:
    return quantities.billed_labels(run)

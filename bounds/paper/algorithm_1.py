"""Claims about a run of Algorithm 1, in the order of the paper's Appendix A."""

from dataclasses import replace

import numpy as np

from bounds.framework import widths
from bounds.framework.claims import Measurement, Measurements, Skipped, require
from bounds.framework.runs import Run, about_algorithm_1, about_any_run
from bounds.paper import conditions, implicit, linear, quantities
from reference.active.information import log_determinant
from reference.support.arrays import sign


@about_algorithm_1(
    "lemma-8",
    "likely",
    "The good event E holds: in every stage, |(w_l - w*)'x| <= 2^-l on the points left unqueried.",
    replace(widths.ACCURACY, id="lemma-8"),
    widths.LINEAR,
    provenance="reconstructed",
    spends=(1, 0),
)
def lemma_8(run: Run) -> Measurements:
    conditions.require_guarantee(run)
    return conditions.fit_errors(run)


@about_algorithm_1(
    "lemma-9", "on-E", "Every pseudo-label is the Bayes label.", provenance="legible"
)
def lemma_9(run: Run) -> Measurements:
    return quantities.wrong_pseudo_labels(run)


@about_algorithm_1(
    "lemma-10",
    "sure",
    "A stage with eps_l <= 1/3 asks for a number of labels that does not depend on the pool.",
    linear.LEMMA_10,
    widths.THRESHOLD,
)
def lemma_10(run: Run) -> Measurements:
    for number in run.stages:
        if (threshold := run.threshold(number)) > 1 / 3:
            yield Skipped("stage length", "it needs a threshold of at most 1/3", number)
        else:
            bound = linear.LEMMA_10(dimension=run.dimension, threshold=threshold)
            yield quantities.stage_length(run, number, bound)


@about_algorithm_1(
    "stage-logdet",
    "sure",
    "Each pick multiplies det A by more than 1 + eps_l^2, and the trace of A caps det A.",
    linear.STAGE_LOGDET,
    linear.STAGE_LOGDET_LOW,
)
def stage_logdet(run: Run) -> Measurements:
    for number, stage in run.stages.items():
        picked = run.features[stage.queried]
        logdet = log_determinant(picked)
        least = linear.STAGE_LOGDET_LOW(stage_length=len(picked), threshold=run.threshold(number))
        # Rows that rounding left a little longer than 1 count for that much more.
        length = max(len(picked), np.sum(picked**2))
        most = linear.STAGE_LOGDET(dimension=run.dimension, stage_length=length)
        trivial = None if len(picked) else 0
        yield Measurement("least logdet A", least, logdet, number, trivial)
        yield Measurement("logdet A", logdet, most, number, trivial)


@about_algorithm_1(
    "stage-greedy",
    "sure",
    "A greedy stage ends within about 2.5 d/eps_l^2 picks, with no logarithm. Its n-th score is at "
    "most b(n): b(1) = b(2) = 1, and b(n) is greedy-step from b(j + 1), with j = floor(n/2) and "
    "k = n - j.",
    linear.STAGE_GREEDY,
    implicit.GREEDY_STEP,
)
def stage_greedy(run: Run) -> Measurements:
    require(run.trace.selection == "greedy", "the trace says that its selection is not greedy")
    for number in run.stages:
        bound = linear.STAGE_GREEDY(dimension=run.dimension, threshold=run.threshold(number))
        yield quantities.stage_length(run, number, bound)


def _totals(run: Run) -> dict[str, float]:
    conditions.require_small_threshold(run)
    stages = len(run.stages)
    return {"dimension": run.dimension, "stages": stages, "width": run.width(stages)}


@about_algorithm_1(
    "theorem-11", "sure", "If eps_1 <= 1/3, Lemma 10 sums to a bound on N.", linear.THEOREM_11
)
def theorem_11(run: Run) -> Measurements:
    yield quantities.labels(run, linear.THEOREM_11(**_totals(run)))


@about_algorithm_1(
    "theorem-12",
    "on-E",
    "If eps_1 <= 1/3, the regret R, the sum of |w*'x| over wrongly labelled points, is bounded.",
    linear.THEOREM_12,
)
def theorem_12(run: Run) -> Measurements:
    conditions.require_good_event(run)
    yield quantities.regret(run, linear.THEOREM_12(**_totals(run)))


@about_any_run(
    "margin-count",
    "likely",
    "Eq. 5, corrected: for all 0 <= eps < eps0 at once, few pool points have a margin |m| <= eps.",
    linear.MARGIN_COUNT,
    spends=(0, 1),
)
def margin_count(run: Run) -> Measurements:
    yield conditions.tightest_margin_count(conditions.true_margins(run), **conditions.noise(run))


@about_algorithm_1(
    "lemma-13",
    "on-E",
    "If margin-count holds too, the run stops once 2^-l is below eps*, the root of Eq. 7.",
    linear.LEMMA_13,
    implicit.EQUATION_7,
)
def lemma_13(run: Run) -> Measurements:
    conditions.require_few_small_margins(run)
    conditions.require_good_event(run)
    bound = linear.LEMMA_13(dimension=run.dimension, **conditions.noise(run))
    yield quantities.stage_count(run, bound)


def _in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the bounds that use it for L, in K too."""
    known = {**conditions.noise(run), "dimension": run.dimension}
    conditions.require_guarantee(run)
    require(run.trace.size >= run.dimension, "it needs T >= d")
    stages = linear.STAGES(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_1(
    "corollary-14",
    "likely",
    "For T >= d, Theorems 11 and 12 hold with Theorem 1's bound in place of L, in K too.",
    linear.COROLLARY_14,
    linear.COROLLARY_14_REGRET,
    spends=(1, 1),
)
def corollary_14(run: Run) -> Measurements:
    _, known = _in_advance(run)
    yield quantities.labels(run, linear.COROLLARY_14(**known))
    yield quantities.regret(run, linear.COROLLARY_14_REGRET(**known))


@about_algorithm_1(
    "theorem-28",
    "likely",
    "For T >= d and all w at once, the regret R of sgn w'x on the pool bounds its excess risk. "
    "It is checked for the run's final w.",
    linear.THEOREM_28,
    spends=(0, 2),
)
def theorem_28(run: Run) -> Measurements:
    margins = conditions.true_margins(run)
    require(run.trace.size >= run.dimension, "it needs T >= d")
    require(run.classifier and run.trace.weights is not None, "the trace has no final weights")
    wrong = sign(run.features @ np.asarray(run.trace.weights)) != sign(margins)
    bound = linear.THEOREM_28(
        regret=np.abs(margins[wrong]).sum(),
        dimension=run.dimension,
        size=run.trace.size,
        delta_prime=run.delta_prime,
    )
    yield quantities.excess_risk(run, bound)


@about_algorithm_1(
    "theorem-1",
    "likely",
    "For T >= d, the excess risk, L and N are bounded before the run, in T, d, alpha and eps0. "
    "The paper's unnamed constants are those of its own lemmas here.",
    linear.THEOREM_1,
    linear.STAGES,
    linear.COROLLARY_14,
    spends=(1, 3),
)
def theorem_1(run: Run) -> Measurements:
    stages, known = _in_advance(run)
    yield quantities.stage_count(run, stages)
    yield quantities.labels(run, linear.COROLLARY_14(**known))
    yield quantities.excess_risk(run, linear.THEOREM_1(**known))


@about_algorithm_1(
    "corollary-2",
    "sure",
    "Paying for whole batches of B labels wastes less than one batch in each stage.",
    linear.COROLLARY_2,
)
def corollary_2(run: Run) -> Measurements:
    return quantities.billed_labels(run)

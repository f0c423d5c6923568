"""Algorithm 1 under low noise (Eq. 2): from the count of small margins to Theorem 1's rates.

This continues `algorithm_1`. K stands for K at the bound on L, where that bound is used.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Function, Max, Min, floor, log, sqrt

from bounds.framework.claims import Measurement, Measurements, require
from bounds.framework.formulas import PRECISE, Formula
from bounds.framework.runs import about_algorithm_1, about_any_run
from bounds.framework.symbols import (
    alpha,
    batch_size,
    confidence,
    delta_prime,
    dimension,
    epsilon0,
    labels,
    margin,
    regret,
    size,
    stages,
)
from bounds.framework.views import Run, once
from bounds.paper import measures
from bounds.paper.algorithm_1 import THEOREM_11, THEOREM_12
from bounds.paper.concentration import LOG_LABELLINGS
from bounds.paper.measures import noise, require_good_event, require_guarantee, true_margins
from reference.support.arrays import Floats, Indices

MARGIN_COUNT = Formula(
    "margin-count", "the points with |m| <= eps", 3 * (size * margin**alpha + confidence), "derived"
)
_MARGIN_ROUNDING = 1e-15  # 2 f* - 1 can come out that much too small: 2 * 0.6 - 1 < 0.2


@about_any_run(
    "margin-count",
    "likely",
    "Fewer than 3 (T eps^alpha + log(1/delta')) points of the pool have a margin |m| <= eps, for "
    "all 0 <= eps < eps0 at once. This is Eq. 5, corrected.",
    MARGIN_COUNT,
    spends=(0, 1),
)
def margin_count(run: Run) -> Measurements:
    yield _margin_count(run)


@once
def _margin_count(run: Run) -> Measurement:
    return tightest_margin_count(true_margins(run)[run.pool.atoms], run.pool.copies, **noise(run))


def tightest_margin_count(
    margins: Floats, copies: Indices, *, epsilon0: float, **constants: float
) -> Measurement:
    """The count jumps only at the margins themselves, so those are the values of eps to try."""
    order = np.argsort(np.abs(margins))
    ordered = np.abs(margins[order]) + _MARGIN_ROUNDING
    levels = np.append(0.0, ordered[ordered < epsilon0])
    totals = np.append(0, copies[order].cumsum())
    counts = totals[np.searchsorted(ordered, levels, side="right")]
    worst = np.argmax(counts / MARGIN_COUNT.on_arrays(margin=levels, **constants))
    bound = MARGIN_COUNT(margin=levels[worst], **constants)
    count, every = int(counts[worst]), int(totals[-1])
    return Measurement("points of small margin", count, bound, trivial=every + 1, strict=True)


def require_few_small_margins(run: Run) -> None:
    require(_margin_count(run).holds(), "margin-count did not hold on this pool")


EQUATION_7 = Formula(
    "equation-7",
    "d, at eps = eps*",
    3 * (size * margin ** (alpha + 2) + confidence * margin**2),
    "reconstructed",
)


class CriticalMargin(Function):  # type: ignore[misc]
    """eps*, the root of Eq. 7, from (d, T, alpha, delta'); at most 1, as every margin is."""

    @staticmethod
    def _imp_(dimension: Any, size: Any, alpha: Any, delta_prime: Any) -> Any:
        known = {"size": float(size), "alpha": float(alpha), "delta_prime": float(delta_prime)}
        # Bisection, since at alpha = inf the equation jumps at 1, where it has no value.
        low, high = 0.0, 1.0
        while low < (middle := (low + high) / 2) < high:
            if EQUATION_7(margin=middle, **known) <= dimension:
                low = middle
            else:
                high = middle
        return PRECISE.mpf(low)

    def _sympystr(self, _: Any) -> str:
        return "eps*"

    def _latex(self, _: Any) -> str:
        return r"\epsilon_*"


LEMMA_13 = Formula(
    "lemma-13",
    "L",
    2 + log(Max(1 / CriticalMargin(dimension, size, alpha, delta_prime), 1 / epsilon0), 2),
    "reconstructed",
)


@about_algorithm_1(
    "lemma-13",
    "on-E",
    "If margin-count holds too, the number of stages is at most 2 + log2 max(1/eps*, 1/eps0), "
    "where eps* is the root of Eq. 7.",
    LEMMA_13,
    EQUATION_7,
)
def lemma_13(run: Run) -> Measurements:
    require_few_small_margins(run)
    require_good_event(run)
    bound = LEMMA_13(dimension=run.dimension, **noise(run))
    yield measures.stage_count(run, bound)


INVERSE_CRITICAL_MARGIN = sqrt(  # at least 1/eps*
    (3 * size / dimension) ** (2 / (alpha + 2)) + 3 * confidence / dimension
)
STAGES = Formula(
    "theorem-1-stages",
    "L",
    floor(2 + log(Min(sqrt(size / dimension), Max(INVERSE_CRITICAL_MARGIN, 1 / epsilon0)), 2)),
    "derived",
)
COROLLARY_14 = THEOREM_11.where(stages, STAGES, id="corollary-14")
COROLLARY_14_REGRET = THEOREM_12.where(stages, STAGES, id="corollary-14-regret")


def _in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the bounds that use it for L, in K too."""
    known = {**noise(run), "dimension": run.dimension}
    require_guarantee(run)
    require(run.trace.size >= run.dimension, "it needs T >= d")
    stages = STAGES(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_1(
    "corollary-14",
    "likely",
    "For T >= d, the number of labels is at most of order d (T/d)^(2/(alpha + 2)), and the regret "
    "of order d (T/d)^(1/(alpha + 2)), up to logarithms and terms in eps0. The bounds are those "
    "of Theorems 11 and 12 with Theorem 1's bound in place of L, in K too.",
    COROLLARY_14,
    COROLLARY_14_REGRET,
    spends=(1, 1),
)
def corollary_14(run: Run) -> Measurements:
    _, known = _in_advance(run)
    yield measures.labels(run, COROLLARY_14(**known))
    yield measures.regret(run, COROLLARY_14_REGRET(**known))


THEOREM_28 = Formula(
    "theorem-28",
    "the excess risk",
    (4 * regret + 22 * confidence + 11 * LOG_LABELLINGS) / size,
    "legible",
)


@about_algorithm_1(
    "theorem-28",
    "likely",
    "For T >= d and all w at once, the excess risk of sgn w'x is at most (4 R + 22 log(1/delta') "
    "+ 11 d log(2 e T/d))/T, where R is its regret on the pool. It is checked for the run's final "
    "w.",
    THEOREM_28,
    spends=(0, 2),
)
def theorem_28(run: Run) -> Measurements:
    own_regret = measures.final_regret(run)
    require(run.trace.size >= run.dimension, "it needs T >= d")
    bound = THEOREM_28(
        regret=own_regret,
        dimension=run.dimension,
        size=run.trace.size,
        delta_prime=run.delta_prime,
    )
    yield measures.excess_risk(run, bound)


THEOREM_1 = THEOREM_28.where(regret, COROLLARY_14_REGRET, id="theorem-1")


@about_algorithm_1(
    "theorem-1",
    "likely",
    "For T >= d, the excess risk is at most of order (d/T)^((alpha + 1)/(alpha + 2)), and the "
    "number of labels of order d (T/d)^(2/(alpha + 2)), up to logarithms and terms in eps0. The "
    "number of stages is at most of order log(T/d). The paper's unnamed constants are those of "
    "its own lemmas here.",
    THEOREM_1,
    STAGES,
    COROLLARY_14,
    spends=(1, 3),
)
def theorem_1(run: Run) -> Measurements:
    stages, known = _in_advance(run)
    yield measures.stage_count(run, stages)
    yield measures.labels(run, COROLLARY_14(**known))
    yield measures.excess_risk(run, THEOREM_1(**known))


# The exponents of Theorem 1, which hold up to logarithms. They are formulas with no claim.
RATE_LABELS = Formula("rate-labels", "the exponent of T in N", 2 / (alpha + 2), "legible")
RATE_STAGES = Formula("rate-stages", "the slope of L against log2 T", 1 / (alpha + 2), "legible")
# This is -(alpha + 1)/(alpha + 2), in a form that can take a hard margin's alpha = inf.
RATE_RISK = Formula(
    "rate-risk", "the exponent of T in the excess risk", 1 / (alpha + 2) - 1, "legible"
)
RATE_RISK_BY_LABELS = Formula(
    "rate-risk-by-labels", "the exponent of N in the excess risk", -(1 + alpha) / 2, "legible"
)
RATES = (RATE_LABELS, RATE_STAGES, RATE_RISK, RATE_RISK_BY_LABELS)


COROLLARY_2 = Formula(
    "corollary-2", "the billed labels", labels + (batch_size - 1) * stages, "reconstructed"
)


@about_algorithm_1(
    "corollary-2",
    "sure",
    "When labels are paid for in whole batches of B, the number billed is at most N + (B - 1) L.",
    COROLLARY_2,
)
def corollary_2(run: Run) -> Measurements:
    yield billed_as_run(run)


def billed_as_run(run: Run) -> Measurement:
    known = {"labels": run.trace.label_count, "stages": len(run.stages)}
    return measures.billed_labels(run, COROLLARY_2(batch_size=measures.batch_size(run), **known))


def billed(label_bound: Formula) -> Formula:
    """Corollary 2, with a bound in place of N."""
    return replace(
        COROLLARY_2, expression=COROLLARY_2.expression.subs(labels, label_bound.expression)
    )


COROLLARY_2_RATE = billed(THEOREM_11).where(stages, STAGES, id="corollary-2-rate")


@about_algorithm_1(
    "corollary-2-rate",
    "likely",
    "For T >= d, the number of labels billed in batches of B is at most Corollary 14's bound on "
    "N, plus B - 1 times Theorem 1's bound on L.",
    COROLLARY_2_RATE,
    spends=(1, 1),
)
def corollary_2_rate(run: Run) -> Measurements:
    batch, (_, known) = measures.batch_size(run), _in_advance(run)
    yield measures.billed_labels(run, COROLLARY_2_RATE(batch_size=batch, **known))

"""Algorithm 1 under low noise (Eq. 2): from the count of small margins to Theorem 1's rates.

This continues `algorithm_1`. K stands for K at the bound on L, where that bound is used.
"""

from typing import Any

import numpy as np
from sympy import Function, Max, Min, floor, log, sqrt

from bounds.framework.claims import Measurement, Measurements
from bounds.framework.conditions import condition, require
from bounds.framework.formulas import PRECISE, Formula
from bounds.framework.runs import about_algorithm_1, about_any_run
from bounds.framework.symbols import (
    alpha,
    confidence,
    delta_prime,
    dimension,
    epsilon0,
    margin,
    regret,
    size,
    stages,
)
from bounds.framework.views import Run, once
from bounds.paper import measures
from bounds.paper.algebra import (
    exponent,
    leading,
    stages_to_reach,
    survivor,
)
from bounds.paper.algorithm_1 import THEOREM_11, THEOREM_12
from bounds.paper.concentration import LOG_LABELLINGS
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    LOW_NOISE,
    admissible,
    enough_points,
    known_risk,
    known_truth,
    named_model,
    risk_row,
    sampled,
)
from bounds.paper.measures import noise, true_margins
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
    printed="Eq. 5 has log(log2(T)/delta) for log(1/delta'), and includes eps = eps0, where it "
    "fails (erratum-4).",
    needs=LOW_NOISE,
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


@condition("the pool meets the bound of margin-count")
def few_small_margins(run: Run) -> None:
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
    "The number of stages is at most 2 + log2 max(1/eps*, 1/eps0), where eps* is the root of "
    "Eq. 7.",
    LEMMA_13,
    EQUATION_7,
    printed="A closed form in T, d, alpha and eps0, for T > 2 d/3, from an Eq. 7 that has "
    "log(log2(T)/delta) for log(1/delta').",
    needs=(*LOW_NOISE, few_small_margins, *GOOD_EVENT),
    uses=("margin-count",),
)
def lemma_13(run: Run) -> Measurements:
    bound = LEMMA_13(dimension=run.dimension, **noise(run))
    yield measures.stage_count(run, bound)


def survivors_step(weight: Any, units: int) -> tuple[Any, Any]:
    """Stage L - 1 did not stop, so `weight` 4^(L-2) points outlasted it, all of small margin."""
    level = units * survivor(stages - 1)
    spare = MARGIN_COUNT.expression.subs(margin, level) - weight * 4 ** (stages - 2)
    equation = EQUATION_7.expression.subs(margin, level) - units**2 * weight
    return (spare * level**2).expand(), equation.expand()


lemma_13.step(
    "The d 4^(L-2) survivors of stage L - 1 meet margin-count just where Eq. 7 holds.",
    lambda: survivors_step(dimension, units=1),
)
lemma_13.step(
    "Their margins fall to eps at L = 2 + log2(1/eps).",
    lambda: (stages_to_reach(units=1), LEMMA_13.expression.replace(Max, lambda *_: 1 / margin)),
)


INVERSE_CRITICAL_MARGIN = sqrt(  # at least 1/eps*
    (3 * size / dimension) ** (2 / (alpha + 2)) + 3 * confidence / dimension
)
DOUBLING = INVERSE_CRITICAL_MARGIN.subs(delta_prime, 1)  # how 2^L grows
STAGES = Formula(
    "theorem-1-stages",
    "L",
    floor(2 + log(Min(sqrt(size / dimension), Max(INVERSE_CRITICAL_MARGIN, 1 / epsilon0)), 2)),
    "derived",
)
COROLLARY_14 = THEOREM_11.where(stages, STAGES, id="corollary-14")
COROLLARY_14_REGRET = THEOREM_12.where(stages, STAGES, id="corollary-14-regret")
IN_ADVANCE = (*LOW_NOISE, *GUARANTEE, admissible, enough_points)


def in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the bounds that use it for L, in K too."""
    known = {**noise(run), "dimension": run.dimension}
    stages = STAGES(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_1(
    "corollary-14",
    "likely",
    "The number of labels is at most of order d (T/d)^(2/(alpha + 2)), and the regret "
    "of order d (T/d)^(1/(alpha + 2)), up to logarithms and terms in eps0. The bounds are those "
    "of Theorems 11 and 12 with Theorem 1's bound in place of L, in K too.",
    COROLLARY_14,
    COROLLARY_14_REGRET,
    spends=(1, 1),
    printed="The same orders, with unnamed constants, for T > d and with a chance of failure of "
    "2 delta.",
    needs=IN_ADVANCE,
    uses=("lemma-8", "margin-count", "theorem-11", "theorem-12", "lemma-13"),
)
def corollary_14(run: Run) -> Measurements:
    _, known = in_advance(run)
    yield measures.labels(run, COROLLARY_14(**known))
    yield measures.regret(run, COROLLARY_14_REGRET(**known))


_largest_root = (dimension / (3 * size)) ** (1 / (alpha + 2))
corollary_14.step(
    "Eq. 7's first term alone reaches d at (d/(3 T))^(1/(alpha + 2)), so eps* is at most that.",
    lambda: (
        log(EQUATION_7.expression.subs({delta_prime: 1, margin: _largest_root})),
        log(dimension),
    ),
)
_inverse_square = (EQUATION_7.expression / (dimension * margin**2)).expand()  # 1/eps^2, at eps*
corollary_14.step(
    "Eq. 7 gives 1/eps*^2 as two terms. At that largest eps, one is (3 T/d)^(2/(alpha + 2)).",
    lambda: (log(_inverse_square.subs({delta_prime: 1, margin: _largest_root})), log(DOUBLING**2)),
)
corollary_14.step(
    "The other is 3 log(1/delta')/d, as in the bound on L.",
    lambda: (_inverse_square.subs(size, 0), INVERSE_CRITICAL_MARGIN.subs(size, 0) ** 2),
)


THEOREM_28 = Formula(
    "theorem-28",
    "the excess risk",
    (4 * regret + 22 * confidence + 11 * LOG_LABELLINGS) / size,
    "legible",
)


@about_algorithm_1(
    "theorem-28",
    "likely",
    "For all w at once, the excess risk of sgn w'x is at most (4 R + 22 log(1/delta') "
    "+ 11 d log(2 e T/d))/T, where R is its regret on the pool. It is checked for the run's final "
    "w.",
    THEOREM_28,
    spends=(0, 2),
    printed="For one w, whose regret is at most a given level but for a chance delta: the same "
    "bound at that level, but for a chance 3 delta.",
    needs=(sampled, known_truth, named_model, enough_points, known_risk),
    uses=("lemma-27",),
)
def theorem_28(run: Run) -> Measurements:
    bound = THEOREM_28(
        regret=measures.final_regret(run),
        dimension=run.dimension,
        size=run.trace.size,
        delta_prime=run.delta_prime,
    )
    yield risk_row(run, bound)


THEOREM_1 = THEOREM_28.where(regret, COROLLARY_14_REGRET, id="theorem-1")


@about_algorithm_1(
    "theorem-1",
    "likely",
    "The excess risk is at most of order (d/T)^((alpha + 1)/(alpha + 2)), and the "
    "number of labels of order d (T/d)^(2/(alpha + 2)), up to logarithms and terms in eps0. The "
    "number of stages is at most of order log(T/d). The paper's unnamed constants are those of "
    "its own lemmas here.",
    THEOREM_1,
    STAGES,
    COROLLARY_14,
    spends=(1, 3),
    printed="The same orders, with unnamed constants, and with a chance of failure of delta.",
    needs=(*IN_ADVANCE, known_risk),
    uses=("lemma-13", "corollary-14", "theorem-28"),
)
def theorem_1(run: Run) -> Measurements:
    stages, known = in_advance(run)
    yield measures.stage_count(run, stages)
    yield measures.labels(run, COROLLARY_14(**known))
    yield risk_row(run, THEOREM_1(**known))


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


def _growth(expression: Any) -> Any:
    return exponent(leading(expression, DOUBLING), size)


theorem_1.step(
    "Up to logarithms, N grows as T^(2/(alpha + 2)).",
    lambda: (_growth(THEOREM_11.expression), RATE_LABELS.expression),
)
theorem_1.step(
    "2^L grows as T^(1/(alpha + 2)).", lambda: (_growth(2**stages), RATE_STAGES.expression)
)
theorem_1.step(
    "R/T, and so the excess risk, falls as T^(-(alpha + 1)/(alpha + 2)).",
    lambda: (_growth(THEOREM_12.expression / size), RATE_RISK.expression),
)
theorem_1.step(
    "So the excess risk falls as N^(-(1 + alpha)/2).",
    lambda: (RATE_RISK.expression / RATE_LABELS.expression, RATE_RISK_BY_LABELS.expression),
)

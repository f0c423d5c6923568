"""Algorithm 1 under low noise (Eq. 2): few margins are small, so a run has few stages.

K stands for K at the bound on L, where that bound is used.
"""

from typing import Any

import numpy as np
from sympy import Function, Max, Min, floor, log, sqrt

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import PRECISE, Formula
from bounds.claims.links import Terms
from bounds.claims.runs import about_algorithm_1, about_any_run
from bounds.claims.symbols import (
    alpha,
    confidence,
    delta_prime,
    dimension,
    epsilon0,
    margin,
    size,
    stages,
)
from bounds.claims.views import Run, once
from bounds.paper import measures
from bounds.paper.algebra import (
    fewest_to_go_on,
    stages_to_reach,
    survivor,
)
from bounds.paper.algorithm_1 import THEOREM_11
from bounds.paper.algorithm_1_regret import THEOREM_12
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    LOW_NOISE,
    admissible,
    enough_points,
)
from bounds.paper.measures import noise, true_margins
from reference.base.arrays import Floats, Indices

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
    printed="Eq. 5 has log(log2(T)/delta) in place of log(1/delta'), and includes eps = eps0, "
    "where it fails (erratum-4).",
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


def margin_count_at(run: Run, level: float) -> list[Terms]:
    """The claim's inequality at one eps, as a term of a proof. It says nothing from eps0 on."""
    known = noise(run)
    if level >= known.pop("epsilon0"):
        return []
    count = run.pool.count(np.abs(true_margins(run)[run.pool.atoms]) + _MARGIN_ROUNDING <= level)
    failure = (
        f"{{left}} points have a margin of at most {level:g}, and margin-count allows {{right}}"
    )
    return [Terms(count, MARGIN_COUNT(margin=level, **known), failure, strict=True, likely=True)]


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
    "log(log2(T)/delta) in place of log(1/delta').",
    needs=(*LOW_NOISE, few_small_margins, *GOOD_EVENT),
    uses=("margin-count",),
    quantities=("stages",),
)
def lemma_13(run: Run) -> Measurements:
    bound = LEMMA_13(dimension=run.dimension, **noise(run))
    yield measures.stage_count(run, bound)


def survivors_step(weight: Any, units: int) -> tuple[Any, Any]:
    """Stage L - 1 did not stop, so `weight` 4^(L-2) points outlasted it, all of small margin."""
    level = units * survivor(stages - 1)
    spare = MARGIN_COUNT.expression.subs(margin, level) - fewest_to_go_on(weight, stages - 1)
    equation = EQUATION_7.expression.subs(margin, level) - units**2 * weight
    return (spare * level**2).expand(), equation.expand()


lemma_13.step(
    "Stage L - 1 leaves at least d 4^(L-2) points. That number equals the bound of margin-count "
    "exactly where Eq. 7 holds.",
    lambda: survivors_step(dimension, units=1),
)
lemma_13.step(
    "The bound on those points' margins equals eps at L = 2 + log2(1/eps).",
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
    """The bound on L, and the arguments of the other bounds with it in place of L, also in K."""
    known = {**noise(run), "dimension": run.dimension}
    stages = STAGES(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_1(
    "corollary-14",
    "likely",
    "The number of labels is at most of order d (T/d)^(2/(alpha + 2)), and the regret of order d "
    "(T/d)^(1/(alpha + 2)), up to logarithms and terms in eps0. The bounds are those of Theorems "
    "11 and 12 with Theorem 1's bound in place of L, both where L is written and inside K.",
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
    "Eq. 7 gives 1/eps*^2 as two terms. At that largest eps, one of them is (3 T/d)^(2/(alpha + "
    "2)).",
    lambda: (log(_inverse_square.subs({delta_prime: 1, margin: _largest_root})), log(DOUBLING**2)),
)
corollary_14.step(
    "The other is 3 log(1/delta')/d, as in the bound on L.",
    lambda: (_inverse_square.subs(size, 0), INVERSE_CRITICAL_MARGIN.subs(size, 0) ** 2),
)

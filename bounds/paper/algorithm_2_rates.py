"""Algorithm 2 under low noise (Eq. 2): Lemma 21 to Theorem 3, and the remarks on it.

This continues `algorithm_2`. K stands for K at the bound on L, where that bound is used.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Eq, Max, Min, Piecewise, floor, log

from bounds.claims.claims import Measurements
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import Formula, parameter
from bounds.claims.links import Chain
from bounds.claims.runs import about_algorithm_2
from bounds.claims.symbols import (
    alpha,
    dimension,
    diversity_dimension,
    epsilon0,
    margin,
    omega,
    pseudo_dimension,
    regret,
    size,
    stages,
    width,
)
from bounds.claims.views import Run
from bounds.paper import measures
from bounds.paper.algebra import (
    exponent,
    leading,
    stages_to_reach,
)
from bounds.paper.algorithm_1_rates import (
    DOUBLING,
    INVERSE_CRITICAL_MARGIN,
    few_small_margins,
    survivors_step,
)
from bounds.paper.algorithm_1_risk import RATE_LABELS, RATE_RISK, THEOREM_28, risk_links
from bounds.paper.algorithm_2 import (
    THEOREM_19,
    THEOREM_20,
    THEOREM_20_LINKS,
    labels_by_dimension,
    regret_by_dimension,
)
from bounds.paper.algorithm_2_fits import finite_pseudo_dimension
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    LOW_NOISE,
    admissible,
    fits_in_class,
    known_risk,
    known_truth,
    named_model,
    risk_row,
    sampled,
)
from bounds.paper.dim_ranges import against_dimension, dimension_of_pool
from bounds.paper.measures import STOPPING_RULE, noise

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
    "The number of stages is at most 3 + log2 max(c, 1/eps0), where "
    "c^2 = (3 T/(4 omega))^(2/(alpha + 2)) + 3 log(1/delta')/(4 omega), and at most what the "
    "stopping rule allows (corrected by erratum-3).",
    LEMMA_21,
    STOPPING_RULE,
    printed="Lemma 13's bound with Dim in place of d, so with 2 + log2 in place of 3 + log2. That "
    "is false (erratum-3).",
    needs=(*LOW_NOISE, few_small_margins, *GOOD_EVENT),
    uses=("margin-count",),
    quantities=("stages",),
)
def lemma_21(run: Run) -> Measurements:
    yield measures.stage_count(run, LEMMA_21(omega=run.omega, **noise(run)))


lemma_21.step(
    "Stage L - 1 leaves at least omega 4^(L-2) points. That number equals the bound of "
    "margin-count where Eq. 7 holds, with 4 omega in place of d.",
    lambda: survivors_step(omega, units=2),
)
lemma_21.step(
    "A margin is twice |f* - 1/2|, so the bound on those points' margins equals eps at L = 3 + "
    "log2(1/eps).",
    lambda: (stages_to_reach(units=2), _by_noise.replace(Max, lambda *_: 1 / margin)),
)


COROLLARY_22 = THEOREM_19.where(stages, LEMMA_21, id="corollary-22")
COROLLARY_22_REGRET = THEOREM_20.where(stages, LEMMA_21, id="corollary-22-regret")
IN_ADVANCE = (*LOW_NOISE, *GUARANTEE, admissible, fits_in_class)


def in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the other bounds with it in place of L, also in K."""
    known = {**noise(run), "omega": run.omega}
    stages = LEMMA_21(**known)
    return stages, {**known, "width": run.width(stages)}


@about_algorithm_2(
    "corollary-22",
    "likely",
    "The number of labels is at most of order K^2 Dim (T/omega)^(2/(alpha + 2)), and the regret "
    "of order (K^2 Dim + omega) (T/omega)^(1/(alpha + 2)), up to logarithms and terms in eps0. "
    "The bounds are those of Theorems 19 and 20 with Lemma 21's bound in place of L, both where L "
    "is written and inside K.",
    COROLLARY_22,
    COROLLARY_22_REGRET,
    spends=(1, 1),
    printed="The same orders at omega = Dim < T, with unnamed constants, a chance of failure of "
    "2 delta, and no repair of an empty stage (erratum-1).",
    needs=IN_ADVANCE,
    uses=("lemma-16", "margin-count", "theorem-19", "theorem-20", "lemma-21"),
)
def corollary_22(run: Run) -> Measurements:
    _, known = in_advance(run)
    yield labels_by_dimension(run, COROLLARY_22, **known)
    yield regret_by_dimension(run, COROLLARY_22_REGRET, **known)


remark_4 = replace(
    corollary_22,
    id="remark-4",
    statement="The number of labels and the regret are at most the bounds of Corollary 22 for any "
    "omega > 0 in the stopping rule, not only for omega = Dim.",
    formulas=(replace(COROLLARY_22, id="remark-4"), COROLLARY_22_REGRET),
    printed="Theorem 3's orders with a free omega, without constants or terms of lower order.",
    uses=("corollary-22",),
    steps=[],
    chains=[],
)


def _leading(bound: Formula) -> Any:
    return leading(bound.expression, DOUBLING.subs(dimension, omega))


remark_4.step(
    "N falls as omega^(-2/(alpha + 2)).",
    lambda: (exponent(_leading(THEOREM_19), omega), -RATE_LABELS.expression),
)
remark_4.step(
    "The bound on R is stationary at omega = 16 K^2 Dim/(alpha + 1), which is of Dim's order.",
    lambda: (
        exponent(_leading(THEOREM_20), omega).subs(
            omega, 16 * width**2 * diversity_dimension / (alpha + 1)
        ),
        0,
    ),
)


THEOREM_28_GENERAL = replace(
    THEOREM_28,
    id="theorem-28-general",
    expression=THEOREM_28.expression.subs(dimension, pseudo_dimension),
)


@condition(
    "T >= V >= 1, where V bounds the pseudo-dimension on all possible points, not only the pool's"
)
def small_capacity(run: Run) -> None:
    """A run caps V at T, which is sound on the pool but not off it."""
    capacity, size = run.trace.pseudo_dimension or 0, run.trace.size
    uncapped = capacity < size or run.function_class.pseudo_dimension_bound <= size
    require(1 <= capacity <= size and uncapped, "it needs T >= V >= 1")


def _risk_at(run: Run, regret: float) -> float:
    known = {"size": run.trace.size, "delta_prime": run.delta_prime}
    return THEOREM_28_GENERAL(regret=regret, pseudo_dimension=run.trace.pseudo_dimension, **known)


@about_algorithm_2(
    "theorem-28-general",
    "likely",
    "For all f in F at once, the excess risk of sgn(f - 1/2) is at most (4 R + 22 "
    "log(1/delta') + 11 V log(2 e T/V))/T, where R is the sum of |2 f* - 1| over the pool's "
    "points that it gets wrong. It is checked for the run's final f.",
    THEOREM_28_GENERAL,
    spends=(0, 2),
    printed="The end of Appendix C puts V in place of d in Theorem 28.",
    needs=(sampled, finite_pseudo_dimension, known_truth, named_model, small_capacity, known_risk),
    uses=("theorem-28",),
)
def theorem_28_general(run: Run) -> Measurements:
    yield risk_row(run, _risk_at(run, measures.final_regret(run)))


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
    "and terms in eps0. The number of stages is at most of order log(T/Dim). This is corrected "
    "by erratum-1 and erratum-6.",
    THEOREM_3,
    LEMMA_21,
    COROLLARY_22,
    spends=(1, 3),
    printed="The same orders for T >= max(Dim, V), with unnamed constants and a chance of failure "
    "of delta. Those of N and L are false without the repair (erratum-1), and the proof counts "
    "only half of the excess risk (erratum-6).",
    needs=(finite_pseudo_dimension, *IN_ADVANCE, small_capacity, known_risk),
    uses=("lemma-21", "corollary-22", "theorem-28-general"),
)
def theorem_3(run: Run) -> Measurements:
    stages, known = in_advance(run)
    yield measures.stage_count(run, stages)
    yield labels_by_dimension(run, COROLLARY_22, **known)
    if skipped := known_risk.skips("excess risk", run):
        yield skipped
    else:
        bound = partial(THEOREM_3, pseudo_dimension=run.trace.pseudo_dimension, **known)
        yield against_dimension(run, measures.excess_risk(run), bound)


def _theorem_3_bounds(run: Run) -> tuple[float, float]:
    (stages, known), (low, _) = in_advance(run), dimension_of_pool(run)
    return stages, THEOREM_3(
        diversity_dimension=low, pseudo_dimension=run.trace.pseudo_dimension, **known
    )


theorem_3.chains.append(
    Chain("excess risk", risk_links(THEOREM_20_LINKS, _risk_at, _theorem_3_bounds))
)


# Remark 5 is a rate, and so a formula with no claim.
zeta = parameter("zeta", "zeta", r"\zeta", within="[0, 1)")  # Dim grows as T^zeta
REMARK_5 = Formula(
    "remark-5",
    "the exponent of N in the excess risk, if Dim grows as T^zeta",
    -(1 - zeta) * (1 + alpha) / (2 + zeta * alpha),
    "derived",
)


def _growth(bound: Formula) -> Any:
    """The exponent of T in the bound, at omega = Dim = T^zeta."""
    growing = {omega: size**zeta, diversity_dimension: size**zeta}
    return exponent(_leading(bound).subs(growing), size)


theorem_3.step(
    "At omega = Dim, R/T is a power (alpha + 1)/(alpha + 2) of Dim/T.",
    lambda: (_growth(THEOREM_20) - 1, (1 - zeta) * RATE_RISK.expression),
)
theorem_3.step(
    "If Dim grows as T^zeta, the excess risk falls with N at Remark 5's rate.",
    lambda: ((_growth(THEOREM_20) - 1) / _growth(THEOREM_19), REMARK_5.expression),
)

"""Algorithm 1 under low noise (Eq. 2): few margins are small, so a run has few stages."""

from typing import Any

import numpy as np
from sympy import Function, Max, Min, floor, log, sqrt

from bounds.claims.claim import Check, Checks, claim, of_algorithm_1
from bounds.claims.formula import PRECISE, Real, formula
from bounds.claims.run import Run, once
from bounds.paper import observed
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    LOW_NOISE,
    admissible,
    enough_points,
    rising_width,
)
from bounds.paper.linear_labels import theorem_11_bound
from bounds.paper.linear_regret import theorem_12_bound
from reference.base.arrays import Floats, Indices

# 2 f* - 1 can come out this much too small: 2 * 0.6 - 1 < 0.2. It is far less than ARITHMETIC,
# since the bound multiplies it by T.
MARGIN_ROUNDING = 1e-15


@formula("margin-count", "the points with |m| <= eps")
def margin_count_bound(T: Real, eps: Real, alpha: Real, delta_prime: Real) -> Real:
    return 3 * (T * eps**alpha + log(1 / delta_prime))


@claim("margin-count", "likely", margin_count_bound, needs=LOW_NOISE, spends=(0, 1))
def margin_count(run: Run) -> Checks:
    """Fewer than 3 (T eps^alpha + log(1/delta')) points of the pool have a margin |m| <= eps, for
    all 0 <= eps < eps0 at once. This is Eq. 5, corrected.

    As printed: Eq. 5 has log(log2(T)/delta) in place of log(1/delta'), and includes eps = eps0,
    where it fails (erratum-4).
    """
    yield _margin_count(run)


@once
def _margin_count(run: Run) -> Check:
    margins = observed.true_margins(run)[run.pool.atoms]
    return tightest_margin_count(margins, run.pool.copies, **observed.noise(run))


def tightest_margin_count(
    margins: Floats, copies: Indices, *, epsilon0: float, **constants: float
) -> Check:
    """The count jumps only at the margins themselves, so those are the values of eps to try."""
    order = np.argsort(np.abs(margins))
    ordered = np.abs(margins[order]) + MARGIN_ROUNDING
    levels = np.append(0.0, ordered[ordered < epsilon0])
    totals = np.append(0, copies[order].cumsum())
    counts = totals[np.searchsorted(ordered, levels, side="right")]
    worst = np.argmax(counts / margin_count_bound.on_arrays(margin=levels, **constants))
    bound = margin_count_bound(margin=levels[worst], **constants)
    count, every = int(counts[worst]), int(totals[-1])
    return Check("points of small margin", count, bound, trivial=every + 1, strict=True)


def few_small_margins(run: Run) -> bool:
    """the pool meets the bound of margin-count"""
    return bool(_margin_count(run).holds())


@formula("equation-7", "d, at eps = eps*", "reconstructed")
def equation_7(T: Real, eps: Real, alpha: Real, delta_prime: Real) -> Real:
    return 3 * (T * eps ** (alpha + 2) + log(1 / delta_prime) * eps**2)


class CriticalMargin(Function):  # type: ignore[misc]
    """eps*, the root of Eq. 7, from (d, T, alpha, delta'); at most 1, as every margin is."""

    @staticmethod
    def _imp_(d: Any, T: Any, alpha: Any, delta_prime: Any) -> Any:
        # Bisection, since at alpha = inf the equation jumps at 1, where it has no value.
        low, high = 0.0, 1.0
        while low < (middle := (low + high) / 2) < high:
            if equation_7(float(T), middle, float(alpha), float(delta_prime)) <= d:
                low = middle
            else:
                high = middle
        return PRECISE.mpf(low)

    def _sympystr(self, _: Any) -> str:
        return "eps*"

    def _latex(self, _: Any) -> str:
        return r"\epsilon_*"


@formula("lemma-13", "L", "reconstructed")
def lemma_13_bound(d: Real, T: Real, alpha: Real, eps0: Real, delta_prime: Real) -> Real:
    return 2 + log(Max(1 / CriticalMargin(d, T, alpha, delta_prime), 1 / eps0), 2)


@claim(
    "lemma-13",
    "on-E",
    lemma_13_bound,
    equation_7,
    needs=[of_algorithm_1, *LOW_NOISE, few_small_margins, *GOOD_EVENT],
)
def lemma_13(run: Run) -> Checks:
    """The number of stages is at most 2 + log2 max(1/eps*, 1/eps0), where eps* is the root of
    Eq. 7.

    As printed: A closed form in T, d, alpha and eps0, for T > 2 d/3, from an Eq. 7 that has
    log(log2(T)/delta) in place of log(1/delta').

    Its proof uses margin-count.
    """
    yield observed.stages_within(run, lemma_13_bound(run.d, **observed.noise(run)))


def inverse_critical_margin(d: Real, T: Real, alpha: Real, delta_prime: Real) -> Real:
    """A closed form that is at least 1/eps*."""
    return sqrt((3 * T / d) ** (2 / (alpha + 2)) + 3 * log(1 / delta_prime) / d)


@formula("theorem-1-stages", "L")
def most_stages(d: Real, T: Real, alpha: Real, eps0: Real, delta_prime: Real) -> Real:
    by_noise = Max(inverse_critical_margin(d, T, alpha, delta_prime), 1 / eps0)
    return floor(2 + log(Min(sqrt(T / d), by_noise), 2))


corollary_14_labels = theorem_11_bound.where("L", most_stages, id="corollary-14")
corollary_14_regret = theorem_12_bound.where("L", most_stages, id="corollary-14-regret")
IN_ADVANCE = (of_algorithm_1, *LOW_NOISE, *GUARANTEE, admissible, rising_width, enough_points)


def in_advance(run: Run) -> tuple[float, dict[str, float]]:
    """The bound on L, and the arguments of the other bounds with it in place of L, also in K."""
    known = {**observed.noise(run), "dimension": run.d}
    stages = most_stages(**known)
    return stages, {**known, "width": run.width(stages)}


@claim(
    "corollary-14",
    "likely",
    corollary_14_labels,
    corollary_14_regret,
    needs=IN_ADVANCE,
    spends=(1, 1),
)
def corollary_14(run: Run) -> Checks:
    """The number of labels is at most of order d (T/d)^(2/(alpha + 2)), and the regret of order
    d (T/d)^(1/(alpha + 2)), up to logarithms and terms in eps0. The bounds are those of Theorems 11
    and 12 with Theorem 1's bound in place of L, both where L is written and inside K.

    As printed: The same orders, with unnamed constants, for T > d and with a chance of failure of
    2 delta.

    Its proof uses lemma-8, margin-count, theorem-11, theorem-12 and lemma-13.
    """
    _, known = in_advance(run)
    yield Check("labels", run.N, corollary_14_labels(**known), trivial=run.T)
    yield observed.regret_within(run, corollary_14_regret(**known))

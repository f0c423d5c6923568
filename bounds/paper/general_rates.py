"""Algorithm 2 under low noise (Eq. 2): Lemma 21 to Theorem 3, and the remarks on it."""

from dataclasses import replace

from sympy import Eq, Max, Min, Piecewise, floor, log

from bounds.claims.claim import Check, Checks, claim, of_algorithm_2
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.paper import observed
from bounds.paper.conditions import (
    GOOD_EVENT,
    GUARANTEE,
    LOW_NOISE,
    admissible,
    fits_in_class,
    known_truth,
    named_model,
    no_kernel,
    rising_width,
    sampled,
)
from bounds.paper.dim_ranges import at_dim
from bounds.paper.general_labels import theorem_19_bound
from bounds.paper.general_regret import theorem_20_bound
from bounds.paper.linear_rates import few_small_margins, inverse_critical_margin
from bounds.paper.linear_risk import theorem_28_bound
from bounds.paper.observed import known_risk, stopping_rule


def stages_by_noise(omega: Real, T: Real, alpha: Real, eps0: Real, delta_prime: Real) -> Real:
    """|f* - 1/2| is half the margin, so Algorithm 1's 2 becomes 3, and its d becomes 4 omega."""
    return 3 + log(Max(inverse_critical_margin(4 * omega, T, alpha, delta_prime), 1 / eps0), 2)


@formula("lemma-21", "L")
def lemma_21_bound(omega: Real, T: Real, alpha: Real, eps0: Real, delta_prime: Real) -> Real:
    by_noise = stages_by_noise(omega, T, alpha, eps0, delta_prime)
    return Piecewise((1, Eq(omega, 0)), (floor(Min(by_noise, stopping_rule.of(T, omega))), True))


@claim(
    "lemma-21",
    "on-E",
    lemma_21_bound,
    stopping_rule,
    needs=[of_algorithm_2, *LOW_NOISE, few_small_margins, *GOOD_EVENT],
)
def lemma_21(run: Run) -> Checks:
    """The number of stages is at most 3 + log2 max(c, 1/eps0), where
    c^2 = (3 T/(4 omega))^(2/(alpha + 2)) + 3 log(1/delta')/(4 omega), and at most what the stopping
    rule allows (corrected by erratum-3).

    As printed: Lemma 13's bound with Dim in place of d, so with 2 + log2 in place of 3 + log2. That
    is false (erratum-3).

    Its proof uses margin-count.
    """
    yield observed.stages_within(run, lemma_21_bound(run.omega, **observed.noise(run)))


corollary_22_labels = theorem_19_bound.where("L", lemma_21_bound, id="corollary-22")
corollary_22_regret = theorem_20_bound.where("L", lemma_21_bound, id="corollary-22-regret")
IN_ADVANCE = (of_algorithm_2, *LOW_NOISE, *GUARANTEE, admissible, rising_width, fits_in_class)


def in_advance(Dim: float, run: Run) -> dict[str, float]:
    """The arguments of a bound that has Lemma 21's bound in place of L, also in K."""
    known = {**observed.noise(run), "omega": run.omega}
    return {**known, "diversity_dimension": Dim, "width": run.width(lemma_21_bound(**known))}


def _labels(Dim: float, run: Run) -> Check:
    return Check("labels", run.N, corollary_22_labels(**in_advance(Dim, run)), trivial=run.T)


def _regret(Dim: float, run: Run) -> Check:
    return observed.regret_within(run, corollary_22_regret(**in_advance(Dim, run)))


@claim(
    "corollary-22",
    "likely",
    corollary_22_labels,
    corollary_22_regret,
    needs=IN_ADVANCE,
    spends=(1, 1),
)
def corollary_22(run: Run) -> Checks:
    """The number of labels is at most of order K^2 Dim (T/omega)^(2/(alpha + 2)), and the regret of
    order (K^2 Dim + omega) (T/omega)^(1/(alpha + 2)), up to logarithms and terms in eps0. The
    bounds are those of Theorems 19 and 20 with Lemma 21's bound in place of L, both where L is
    written and inside K.

    As printed: The same orders at omega = Dim < T, with unnamed constants, a chance of failure of
    2 delta, and no repair of an empty stage (erratum-1).

    Its proof uses lemma-16, margin-count, theorem-19, theorem-20 and lemma-21.
    """
    yield at_dim(run, _labels, run)
    yield at_dim(run, _regret, run)


@claim(
    "remark-4",
    "likely",
    replace(corollary_22_labels, id="remark-4"),
    corollary_22_regret,
    needs=IN_ADVANCE,
    spends=(1, 1),
)
def remark_4(run: Run) -> Checks:
    """The number of labels and the regret are at most the bounds of Corollary 22 for any omega > 0
    in the stopping rule, not only for omega = Dim.

    As printed: Theorem 3's orders with a free omega, without constants or terms of lower order.

    Its proof uses corollary-22.
    """
    return corollary_22.measure(run)


def small_capacity(run: Run) -> bool:
    """T >= V >= 1, where V bounds the pseudo-dimension on all possible points, not only the pool's

    A run caps V at T, which is sound on the pool but not off it.
    """
    uncapped = run.V < run.T or run.function_class.pseudo_dimension_bound <= run.T
    return 1 <= run.V <= run.T and uncapped


@formula("theorem-28-general", "the excess risk", "legible")
def theorem_28_general_bound(R: Real, V: Real, T: Real, delta_prime: Real) -> Real:
    return theorem_28_bound.of(R, V, T, delta_prime)


@claim(
    "theorem-28-general",
    "likely",
    theorem_28_general_bound,
    needs=[of_algorithm_2, sampled, no_kernel, known_truth, named_model, small_capacity],
    some_checks_need=[known_risk],
    spends=(0, 2),
)
def theorem_28_general(run: Run) -> Checks:
    """For all f in F at once, the excess risk of sgn(f - 1/2) is at most
    (4 R + 22 log(1/delta') + 11 V log(2 e T/V))/T, where R is the sum of |2 f* - 1| over the pool's
    points that it gets wrong. It is checked for the run's final f.

    As printed: The end of Appendix C puts V in place of d in Theorem 28.

    Its proof uses theorem-28.
    """
    bound = theorem_28_general_bound(observed.final_regret(run), run.V, run.T, run.delta_prime)
    yield observed.risk_within(run, bound)


@formula("theorem-3", "the excess risk")
def _risk_from_regret(R: Real, V: Real, T: Real, delta_prime: Real) -> Real:
    return theorem_28_bound.of(2 * R, V, T, delta_prime)  # R sums |f* - 1/2|, which is half of |m|


theorem_3_bound = _risk_from_regret.where("R", corollary_22_regret, id="theorem-3")


@claim(
    "theorem-3",
    "likely",
    theorem_3_bound,
    lemma_21_bound,
    corollary_22_labels,
    needs=[of_algorithm_2, no_kernel, *IN_ADVANCE, small_capacity],
    some_checks_need=[known_risk],
    spends=(1, 3),
)
def theorem_3(run: Run) -> Checks:
    """With omega = Dim, the excess risk is at most of order K^2 (Dim/T)^((alpha + 1)/(alpha + 2))
    + V/T, and the number of labels of order K^2 Dim (T/Dim)^(2/(alpha + 2)), up to logarithms and
    terms in eps0. The number of stages is at most of order log(T/Dim). This is corrected by
    erratum-1 and erratum-6.

    As printed: The same orders for T >= max(Dim, V), with unnamed constants and a chance of failure
    of delta. Those of N and L are false without the repair (erratum-1), and the proof counts only
    half of the excess risk (erratum-6).

    Its proof uses lemma-21, corollary-22 and theorem-28-general.
    """

    def risk(Dim: float) -> Check:
        bound = theorem_3_bound(pseudo_dimension=run.V, **in_advance(Dim, run))
        return observed.risk_within(run, bound)

    yield observed.stages_within(run, lemma_21_bound(run.omega, **observed.noise(run)))
    yield at_dim(run, _labels, run)
    yield at_dim(run, risk)


@formula("remark-5", "the exponent of N in the excess risk, if Dim grows as T^zeta")
def remark_5_rate(alpha: Real, zeta: Real) -> Real:
    return -(1 - zeta) * (1 + alpha) / (2 + zeta * alpha)

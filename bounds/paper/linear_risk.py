"""Algorithm 1 on new points: from its regret to its excess risk (Theorem 28), and Theorem 1."""

from sympy import log

from bounds.claims.claim import Check, Checks, claim, of_algorithm_1
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.paper import observed
from bounds.paper.concentration import log_labellings
from bounds.paper.conditions import enough_points, known_truth, named_model, sampled
from bounds.paper.linear_rates import (
    IN_ADVANCE,
    corollary_14_labels,
    corollary_14_regret,
    in_advance,
    most_stages,
)
from bounds.paper.observed import known_risk


@formula("theorem-28", "the excess risk", "legible")
def theorem_28_bound(R: Real, d: Real, T: Real, delta_prime: Real) -> Real:
    return (4 * R + 22 * log(1 / delta_prime) + 11 * log_labellings(d, T)) / T


@claim(
    "theorem-28",
    "likely",
    theorem_28_bound,
    needs=[of_algorithm_1, sampled, known_truth, named_model, enough_points],
    some_checks_need=[known_risk],
    spends=(0, 2),
)
def theorem_28(run: Run) -> Checks:
    """For all w at once, the excess risk of sgn w'x is at most
    (4 R + 22 log(1/delta') + 11 d log(2 e T/d))/T, where R is its regret on the pool. It is checked
    for the run's final w.

    As printed: It is about one w, whose regret is at most a given level except with probability
    delta. The same bound then holds at that level, except with probability 3 delta.

    Its proof uses lemma-27.
    """
    bound = theorem_28_bound(observed.final_regret(run), run.d, run.T, run.delta_prime)
    yield observed.risk_within(run, bound)


theorem_1_bound = theorem_28_bound.where("R", corollary_14_regret, id="theorem-1")


@claim(
    "theorem-1",
    "likely",
    theorem_1_bound,
    most_stages,
    corollary_14_labels,
    needs=IN_ADVANCE,
    some_checks_need=[known_risk],
    spends=(1, 3),
)
def theorem_1(run: Run) -> Checks:
    """The excess risk is at most of order (d/T)^((alpha + 1)/(alpha + 2)), and the number of labels
    of order d (T/d)^(2/(alpha + 2)), up to logarithms and terms in eps0. The number of stages is at
    most of order log(T/d). The paper leaves the constants unnamed, so we take them from its own
    lemmas.

    As printed: The same orders, with unnamed constants, and with a chance of failure of delta.

    Its proof uses lemma-13, corollary-14 and theorem-28.
    """
    stages, known = in_advance(run)
    yield observed.stages_within(run, stages)
    yield Check("labels", run.N, corollary_14_labels(**known), trivial=run.T)
    yield observed.risk_within(run, theorem_1_bound(**known))


# The exponents of Theorem 1, which hold up to logarithms. They are formulas with no claim.


@formula("rate-labels", "the exponent of T in N", "legible")
def rate_of_labels(alpha: Real) -> Real:
    return 2 / (alpha + 2)


@formula("rate-stages", "the slope of L against log2 T", "legible")
def rate_of_stages(alpha: Real) -> Real:
    return 1 / (alpha + 2)


@formula("rate-risk", "the exponent of T in the excess risk", "legible")
def rate_of_risk(alpha: Real) -> Real:
    return 1 / (alpha + 2) - 1  # -(alpha + 1)/(alpha + 2), in a form that can take alpha = inf


@formula("rate-risk-by-labels", "the exponent of N in the excess risk", "legible")
def rate_of_risk_by_labels(alpha: Real) -> Real:
    return -(1 + alpha) / 2


RATES = (rate_of_labels, rate_of_stages, rate_of_risk, rate_of_risk_by_labels)

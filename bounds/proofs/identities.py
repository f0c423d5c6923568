"""The steps of the proofs that are identities.

Each function below yields what a step says, and its two sides. sympy checks that they are equal.
"""

from collections.abc import Iterator

from sympy import Max, exp, expand_log, log, simplify, solve

from bounds.claims.formula import Formula, Real
from bounds.claims.letters import symbols
from bounds.claims.widths import accuracy, linear_width, threshold
from bounds.paper import capacity, general_rates, linear_rates, linear_risk
from bounds.paper.general_fits import lemma_15_bound
from bounds.paper.general_labels import lemma_18_bound, theorem_19_bound
from bounds.paper.general_regret import theorem_20_bound, theorem_20_printed
from bounds.paper.linear_labels import lemma_10_bound, theorem_11_bound
from bounds.paper.linear_rates import equation_7, inverse_critical_margin
from bounds.paper.linear_regret import theorem_12_bound
from bounds.proofs import algebra
from bounds.proofs.algebra import exponent, in_stage, leading, over_stages

Steps = Iterator[tuple[str, Real, Real]]

T, d, l, L, K, Dim, omega, delta, delta_prime = symbols("T d l L K Dim omega delta delta_prime")
alpha, eps, eps0, zeta, dim_E, eta, beta = symbols("alpha eps eps0 zeta dim_E eta beta")


def verified(claim_id: str) -> dict[str, bool]:
    """What each identity in the claim's proof says, and whether it is true."""
    steps = IDENTITIES[claim_id]() if claim_id in IDENTITIES else ()
    return {
        says: simplify(expand_log(left - right, force=True)) == 0 for says, left, right in steps
    }


def lemma_8() -> Steps:
    chance = delta / (l * (l + 1))
    yield (
        "By Lemma 29, the noise exceeds (K_l - 1) D at any of the T points with a chance of at "
        "most delta/(l (l + 1)).",
        2 * T * exp(-(algebra.most_noise(linear_width.of(l, T, delta)) ** 2) / 2),
        chance,
    )
    yield "Those chances sum to less than delta.", over_stages(chance), delta * (1 - 1 / (L + 1))


def lemma_16() -> Steps:
    says = "With D <= eps_l and Lemma 15's error on Q_l, the squared error off Q_l is at most 4^-l."
    yield says, threshold.of(l, K) ** 2 * (1 + lemma_15_bound.of(K)), accuracy.of(l) ** 2


def _labels(number: int, lemma: Formula, theorem: Formula) -> Steps:
    says = f"Lemma {number}, summed over the stages, is this bound times 1 - 4^-L."
    yield says, over_stages(in_stage(lemma.expression)), theorem.expression * (1 - 4**-L)


def _regret(lemma: Formula, weight: Real, theorem: Formula) -> Steps:
    queried, left = algebra.regret_of_queried(lemma.expression), algebra.regret_of_remaining(weight)
    yield (
        "The points left over cost the bound's second term. The queried points cost its first term "
        "times 1 - 2^-L.",
        queried / (1 - 2**-L) + left,
        theorem.expression,
    )


def theorem_20() -> Steps:
    yield from _regret(lemma_18_bound, omega, theorem_20_bound)
    says = "The printed form is reached at omega = 16 K^2 Dim."
    yield says, theorem_20_bound.of(Dim, K, L, 16 * K**2 * Dim), theorem_20_printed.expression


def _survivors(weight: Real, units: int) -> tuple[Real, Real]:
    """Stage L - 1 did not stop, so `weight` 4^(L-2) points outlasted it, all of small margin."""
    level = units * algebra.survivor(L - 1)
    few = linear_rates.margin_count_bound.of(T, level, alpha, delta_prime)
    spare = few - algebra.fewest_to_go_on(weight, L - 1)
    equation = equation_7.of(T, level, alpha, delta_prime) - units**2 * weight
    return (spare * level**2).expand(), equation.expand()


def lemma_13() -> Steps:
    yield (
        "Stage L - 1 leaves at least d 4^(L-2) points. That number equals the bound of "
        "margin-count exactly where Eq. 7 holds.",
        *_survivors(d, units=1),
    )
    yield (
        "The bound on those points' margins equals eps at L = 2 + log2(1/eps).",
        algebra.stages_to_reach(units=1),
        linear_rates.lemma_13_bound.expression.replace(Max, lambda *_: 1 / eps),
    )


def lemma_21() -> Steps:
    yield (
        "Stage L - 1 leaves at least omega 4^(L-2) points. That number equals the bound of "
        "margin-count where Eq. 7 holds, with 4 omega in place of d.",
        *_survivors(omega, units=2),
    )
    by_noise = general_rates.stages_by_noise(omega, T, alpha, eps0, delta_prime)
    yield (
        "A margin is twice |f* - 1/2|, so the bound on those points' margins equals eps at "
        "L = 3 + log2(1/eps).",
        algebra.stages_to_reach(units=2),
        by_noise.replace(Max, lambda *_: 1 / eps),
    )


def _doubling(weight: Real) -> Real:
    """How 2^L grows."""
    return inverse_critical_margin(weight, T, alpha, 1)


def corollary_14() -> Steps:
    largest = (d / (3 * T)) ** (1 / (alpha + 2))
    inverse_square = (equation_7.expression / (d * eps**2)).expand()  # 1/eps^2, at eps*
    yield (
        "Eq. 7's first term alone reaches d at (d/(3 T))^(1/(alpha + 2)), so eps* is at most that.",
        log(equation_7.of(T, largest, alpha, 1)),
        log(d),
    )
    yield (
        "Eq. 7 gives 1/eps*^2 as two terms. At that largest eps, one of them is "
        "(3 T/d)^(2/(alpha + 2)).",
        log(inverse_square.subs({delta_prime: 1, eps: largest})),
        log(_doubling(d) ** 2),
    )
    yield (
        "The other is 3 log(1/delta')/d, as in the bound on L.",
        inverse_square.subs(T, 0),
        inverse_critical_margin(d, T, alpha, delta_prime).subs(T, 0) ** 2,
    )


def theorem_1() -> Steps:
    def growth(expression: Real) -> Real:
        return exponent(leading(expression, _doubling(d)), T)

    labels, stages, risk, risk_by_labels = (rate.expression for rate in linear_risk.RATES)
    says = "Up to logarithms, N grows as T^(2/(alpha + 2))."
    yield says, growth(theorem_11_bound.expression), labels
    yield "2^L grows as T^(1/(alpha + 2)).", growth(2**L), stages
    says = "R/T, and so the excess risk, falls as T^(-(alpha + 1)/(alpha + 2))."
    yield says, growth(theorem_12_bound.expression / T), risk
    yield "So the excess risk falls as N^(-(1 + alpha)/2).", risk / labels, risk_by_labels


def _leading(bound: Formula) -> Real:
    return leading(bound.expression, _doubling(omega))


def remark_4() -> Steps:
    says = "N falls as omega^(-2/(alpha + 2))."
    yield says, exponent(_leading(theorem_19_bound), omega), -linear_risk.rate_of_labels.expression
    yield (
        "The bound on R is stationary at omega = 16 K^2 Dim/(alpha + 1), which is of Dim's order.",
        exponent(_leading(theorem_20_bound), omega).subs(omega, 16 * K**2 * Dim / (alpha + 1)),
        0,
    )


def theorem_3() -> Steps:
    # These are the exponents of T at omega = Dim = T^zeta.
    labels, regret = (
        exponent(_leading(bound).subs({omega: T**zeta, Dim: T**zeta}), T)
        for bound in (theorem_19_bound, theorem_20_bound)
    )
    says = "At omega = Dim, R/T is a power (alpha + 1)/(alpha + 2) of Dim/T."
    yield says, regret - 1, (1 - zeta) * linear_risk.rate_of_risk.expression
    says = "If Dim grows as T^zeta, the excess risk falls with N at Remark 5's rate."
    yield says, (regret - 1) / labels, general_rates.remark_5_rate.expression


def lemma_23() -> Steps:
    # One term's power of T falls with eta and the other's rises, so the best eta equates them.
    without_logarithms = capacity.lemma_23_bound.expression.replace(log, lambda _: 1)
    terms = without_logarithms.as_independent(dim_E)[1].args
    growing = capacity.lemma_23_scale.expression**-beta
    first, second = (exponent(term.subs(dim_E, growing), T) for term in terms)
    (best,) = solve(first - second, eta)
    yield (
        "If dim_E grows as (1/scale)^beta, then at the best eta Dim grows at most as "
        "T^(beta/(2 + beta)), up to logarithms.",
        first.subs(eta, best),
        capacity.rate_of_dimension.expression,
    )


IDENTITIES = {
    "lemma-8": lemma_8,
    "theorem-11": lambda: _labels(10, lemma_10_bound, theorem_11_bound),
    "theorem-12": lambda: _regret(lemma_10_bound, d, theorem_12_bound),
    "lemma-13": lemma_13,
    "corollary-14": corollary_14,
    "theorem-1": theorem_1,
    "lemma-16": lemma_16,
    "theorem-19": lambda: _labels(18, lemma_18_bound, theorem_19_bound),
    "theorem-20": theorem_20,
    "lemma-21": lemma_21,
    "remark-4": remark_4,
    "theorem-3": theorem_3,
    "lemma-23": lemma_23,
}

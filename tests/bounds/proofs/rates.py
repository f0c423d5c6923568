"""The scalar steps from a pool to new points: the number of stages, the risk and the certificate.

The proofs are stated as in `links`.
"""

from sympy import And, E, Eq, Implies, Max, Min, Or, Pow, Rational, floor, log, sqrt, symbols

from bounds.claims import letters
from bounds.ours import plausible
from bounds.paper.concentration import lemma_27_bound
from bounds.paper.general_rates import lemma_21_bound
from bounds.paper.linear_rates import (
    CriticalMargin,
    equation_7,
    lemma_13_bound,
    margin_count_bound,
    most_stages,
)
from bounds.paper.linear_risk import theorem_28_bound
from bounds.proofs import algebra
from tests.bounds.proofs.facts import (
    below_floor,
    below_root,
    exp_tangent,
    log_of_power,
    log_rises,
    log_tangent,
    power_is_positive,
    power_of_sum,
    power_rises,
)
from tests.bounds.proofs.hypotheses import enough_points, in_range
from tests.bounds.proofs.prover import Proof

T, d, L, R, omega = letters.symbols("T d L R omega")
alpha, eps, eps0, delta_prime = letters.symbols("alpha eps eps0 delta_prime")
confidence = log(1 / delta_prime)
lead, swing = symbols("lead swing", real=True)
risk, second = symbols("risk second", nonnegative=True)
critical, level, weight = symbols("critical level weight", positive=True)  # eps*, eps and omega
scale, count, mean = symbols("scale count mean", positive=True)

_MANY_STAGES = {alpha: 1, eps0: 1, delta_prime: "0.9", level: "1/8"}


def _outlasted(weight, units):
    """Stage L - 1 did not stop. Its survivors have margins of at most `level`, so they are few."""
    survivors = algebra.fewest_to_go_on(weight, L - 1)
    few = survivors < margin_count_bound.expression.subs(eps, level)
    return [
        Eq(level, units * algebra.survivor(L - 1)),
        Or(Eq(L, 1), And(L >= 2, survivors <= T, Implies(level < eps0, few))),
        in_range(eps0),
        in_range(delta_prime),
    ]


def _signs():
    """2^L and log 2 are positive, and log(1/delta') is not negative."""
    return [
        power_is_positive(x=2, p=L),
        log_tangent(x=1, y=2),
        log_rises(x=1, y=1 / delta_prime),
    ]


def _take_logarithms(exponent, most):
    """log2(most) is at least the exponent if 2^exponent <= most, and at least 0 if 1 <= most."""
    return [log_rises(x=2**exponent, y=most), log_of_power(x=2, p=exponent), log_rises(x=1, y=most)]


def lemma_13():
    """Lemma 13. If stage $L-1$ left too many points to stop, but no more than `margin-count` allows
    for margins of at most $2^{2-L}$, then $L$ is within the lemma's bound."""
    bound = lemma_13_bound.expression.replace(CriticalMargin, lambda *_: critical)
    return Proof(
        given=[
            *_outlasted(d, units=1),
            equation_7.expression.subs(eps, critical) <= d,
        ],
        using=[
            *_signs(),
            power_is_positive(x=level, p=alpha),
            power_rises(x=level, y=critical, p=alpha),
            *_take_logarithms(L - 2, Max(1 / critical, 1 / eps0)),
        ],
        shows=bound >= L,
        but_not=bound - Rational(1, 10) >= L,
        at={**_MANY_STAGES, d: 1, T: 180, L: 5, critical: "0.12"},
    )


def _root_in(bound):
    """The bound's stand-in for 1/eps*, which is the square root of a power plus a logarithm."""
    (root,) = (one for one in bound.atoms(Pow) if one.has(alpha) and one.has(delta_prime))
    return root


def _below_root_in(bound):
    """Either 1/level^2 is at most that power, or level^alpha is small enough to bound it."""
    square = _root_in(bound).base
    (power,) = (one for one in square.atoms(Pow) if one.exp.has(alpha))
    return [
        power_is_positive(x=power.base, p=power.exp),
        power_rises(x=level**2, y=1 / power, p=alpha / 2),
        power_of_sum(x=power.base, p=1, q=-power.exp * alpha / 2, r=power.exp),
        below_root(x=1 / level, y=square),
    ]


def _rounded_down(bound):
    """L is whole. sympy takes a whole number `outside` the floor, so that is taken from L too."""
    outside, rounded = bound.as_coeff_Add()
    return below_floor(x=L - outside, y=rounded.args[0])


def closed_form_of_lemma_13():
    r"""Lemma 13, in closed form. If also $T\ge d$, then $L$ is at most the formula
    `theorem-1-stages`, which Corollary 14 and Theorem 1 use."""
    bound = most_stages.expression
    most = Min(sqrt(T / d), Max(_root_in(bound), 1 / eps0))
    return Proof(
        given=[*_outlasted(d, units=1), Eq(floor(L), L), enough_points("corollary-14", T, d)],
        using=[
            *_signs(),
            *_below_root_in(bound),
            below_root(x=1 / level, y=T / d),
            below_root(x=1, y=T / d),
            *_take_logarithms(L - 2, most),
            _rounded_down(bound),
        ],
        shows=bound >= L,
        but_not=bound > L,
        at={**_MANY_STAGES, d: 1, T: 180, L: 5},
    )


def closed_form_of_lemma_21():
    r"""Lemma 21, as corrected. If $\omega\gt0$, and Lemma 13's hypotheses hold with margins twice
    as large, then $L$ is within this lemma's bound."""
    bound = lemma_21_bound.expression.subs(omega, weight)
    return Proof(
        given=[*_outlasted(weight, units=2), Eq(floor(L), L)],
        using=[
            *_signs(),
            *_below_root_in(bound),
            *_take_logarithms(L - 3, Max(_root_in(bound), 1 / eps0)),
            *_take_logarithms(2 * L - 4, T / weight),
            log_of_power(x=2, p=2),
            _rounded_down(bound),
        ],
        shows=bound >= L,
        but_not=bound > L,
        at={**_MANY_STAGES, weight: 1, T: 720, L: 6},
    )


def chernoff():
    r"""Theorem 28, first step. Let $r$ be the excess risk, and let $S$ be the regret on a second
    sample. If $S\ge Tr-\sqrt{2Tr\log(1/\delta')}$, then $r\le(4S+32\log(1/\delta'))/(3T)$."""
    shortfall = Max(T * risk - second, 0)
    return Proof(
        given=[shortfall**2 <= 2 * T * risk * confidence, in_range(delta_prime)],
        using=[log_rises(x=1, y=1 / delta_prime)],
        shows=risk <= algebra.risk_by_chernoff(second, T, delta_prime),
        but_not=risk <= second / T + 2 * confidence / T,
        at={T: 100, risk: "1/2", second: 35, delta_prime: "0.1"},
    )


def theorem_28():
    r"""Theorem 28, second step. If $S$ is also within Lemma 27's bound, and $T\ge d$, then $r$ is
    within the theorem's bound."""
    return Proof(
        given=[
            risk <= algebra.risk_by_chernoff(second, T, delta_prime),
            second <= lemma_27_bound.expression,
            enough_points("theorem-28", T, d),
            in_range(delta_prime),
        ],
        using=[
            log_rises(x=1, y=1 / delta_prime),
            log_rises(x=1, y=2 * E * T / d),
            exp_tangent(x=1),
        ],
        shows=risk <= theorem_28_bound.expression,
        but_not=risk <= Rational(9, 10) * theorem_28_bound.expression,
        at={T: 1000, d: 1, delta_prime: "0.1", R: 50, second: 237, risk: "0.34"},
    )


def parabola():
    r"""`certified-regret`. For any $t$ and $a$, and any $b\gt0$, the parabola $(t-a+b)^2/(4b)$ is
    at least $\max(t-a,0)$."""
    height, slope, divisor = plausible.parabola(lead, scale)
    curve, cost = height + slope * swing + swing**2 / divisor, Max(swing - lead, 0)
    return Proof(
        given=[], shows=cost <= curve, but_not=cost < curve, at={lead: 1, scale: 2, swing: 3}
    )


def margin_count_constants():
    """a and b, where margin-count's bound is a T eps^alpha + b log(1/delta')."""
    bound = margin_count_bound.expression.expand(log=False)
    return bound.coeff(T * eps**alpha), bound.coeff(confidence)


def chernoff_exponent(a, b, k):
    """The logarithm of a bound on the chance that margin-count fails at a count of k."""
    return -(log(a) + 1 / a - 1) * k - (b - b / a) * confidence


def margin_count():
    r"""`margin-count`. If a count $k$ and a mean $\mu\gt0$ have $\mu=k/3-\log(1/\delta')$, then
    Chernoff's exponent $k-\mu+k\log(\mu/k)$ is at most $-(\log3-2/3)k-2\log(1/\delta')$."""
    a, b = margin_count_constants()
    exponent = count - mean + count * log(mean / count)
    return Proof(
        given=[Eq(count, a * mean + b * confidence)],
        using=[log_tangent(x=mean / count, y=1 / a), log_of_power(x=a, p=-1)],
        shows=exponent <= chernoff_exponent(a, b, count),
        but_not=exponent <= chernoff_exponent(a, b, count) - confidence / 10,
        at={count: 300, mean: 99, delta_prime: 1 / E},
    )


PROOFS = [
    lemma_13,
    closed_form_of_lemma_13,
    closed_form_of_lemma_21,
    margin_count,
    chernoff,
    theorem_28,
    parabola,
]

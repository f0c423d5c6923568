"""The scalar links of Lemmas 8, 10, 16 and 18, and of Theorems 11, 12, 19 and 20.

Each function states one proof. It reads the product's formulas and conditions when it is called,
so a test can change one and try again. Its docstring says what z3 proves.
"""

from sympy import And, Implies, Rational, log, symbols

from bounds.claims import letters
from bounds.claims.widths import accuracy, threshold
from bounds.paper.general_fits import lemma_15_bound
from bounds.paper.general_labels import lemma_18_bound, theorem_19_bound
from bounds.paper.general_regret import theorem_20_bound
from bounds.paper.linear_labels import least_logdet, lemma_10_bound, most_logdet, theorem_11_bound
from bounds.paper.linear_regret import theorem_12_bound
from bounds.proofs import algebra
from bounds.proofs.labels import gain_of_a_pick, least_gain
from tests.bounds.proofs.facts import (
    log_of_3,
    log_of_power,
    log_rises,
    log_tangent,
    power_is_positive,
)
from tests.bounds.proofs.hypotheses import rising_width, small_first_threshold, small_threshold
from tests.bounds.proofs.prover import Proof

d, Dim, omega, l, L, T_l, eps_l, K = letters.symbols("d Dim omega l L T_l eps_l K")  # noqa: E741
bias, noise, error, fit, truth, logdet = symbols("bias noise error fit truth logdet", real=True)
diversity, squares, left, total = symbols("diversity squares left total", nonnegative=True)
K_1, K_next = symbols("K_1 K_next", positive=True)

NEARLY = Rational(99, 100)


def threshold_of_ridge():
    r"""Lemma 8, `threshold`. If a fit's bias is at most $D$, its noise is at most $(K_\ell-1)D$,
    and $D\le\epsilon_\ell$, then its error is at most $2^{-\ell}$."""
    return Proof(
        given=[
            abs(bias) <= diversity,
            abs(noise) <= algebra.most_noise(K) * diversity,
            diversity <= threshold.expression,
        ],
        shows=abs(bias + noise) <= accuracy.expression,
        but_not=abs(bias + noise) < accuracy.expression,
        at={l: 1, K: 2, diversity: "1/4", bias: "1/4", noise: "1/4"},
    )


def threshold_of_class():
    r"""Lemma 16, `threshold`. If a fit's squared error is at most $D^2(1+S)$ for some $S\le
    K_\ell^2-1$, and $D\le\epsilon_\ell$, then its error is at most $2^{-\ell}$."""
    return Proof(
        given=[
            error**2 <= diversity**2 * (1 + squares),
            squares <= lemma_15_bound.expression,
            diversity <= threshold.expression,
        ],
        using=[power_is_positive(x=2, p=l)],
        shows=abs(error) <= accuracy.expression,
        but_not=abs(error) < accuracy.expression,
        at={l: 1, K: 2, diversity: "1/4", squares: 3, error: "1/2"},
    )


def picks_of_algorithm_1():
    r"""Lemma 10, `picks`. If each pick has $D\gt\epsilon_\ell$ and adds $\log(1+D^2)$ to $\log\det
    A$, then $n$ picks add at least $n\log(1+\epsilon_\ell^2)$."""
    least = least_logdet.expression
    after, gain = logdet + log(1 + diversity**2), gain_of_a_pick.expression
    return Proof(
        given=[least <= logdet, diversity > eps_l],
        using=[
            log_rises(x=1 + eps_l**2, y=1 + diversity**2),
            log_tangent(x=1, y=1 + eps_l**2),
        ],
        shows=And(
            least.subs(T_l, 0) <= 0,
            least.subs(T_l, T_l + 1) <= after,
            T_l + 1 <= after / gain,
        ),
        but_not=T_l + 1 <= NEARLY * after / gain,
        at={T_l: 0, logdet: 0, eps_l: "0.333", diversity: "1/3"},
    )


def picks_of_algorithm_2():
    r"""Lemma 18, `picks`. If each pick has $D\gt\epsilon_\ell$, then the number of picks is at most
    the sum of their $D^2/\epsilon_\ell^2$."""

    def most(summed):
        return lemma_18_bound.of(summed, eps_l)

    return Proof(
        given=[T_l <= most(squares), diversity > eps_l],
        shows=And(most(0) >= 0, T_l + 1 <= most(squares + diversity**2)),
        but_not=T_l + 1 <= NEARLY * most(squares + diversity**2),
        at={T_l: 0, squares: 0, eps_l: "0.333", diversity: "1/3"},
    )


def logarithm():
    r"""Lemma 10, `logarithm`. If $\epsilon_\ell\le1$, then
    $\epsilon_\ell^2/2\le\log(1+\epsilon_\ell^2)$."""
    return Proof(
        given=[eps_l <= 1],
        using=[log_tangent(x=1, y=1 + eps_l**2)],
        shows=least_gain.expression <= gain_of_a_pick.expression,
        but_not=2 * least_gain.expression <= gain_of_a_pick.expression,
        at={eps_l: "1/3"},
    )


def inversion():
    r"""Lemma 10, `inversion`. If $\epsilon_\ell\le1/3$ and
    $T_\ell\le2d\log(1+T_\ell/d)/\epsilon_\ell^2$, then the right side is at most
    $8d\log(1/\epsilon_\ell)/\epsilon_\ell^2$."""
    value = most_logdet.expression / least_gain.expression
    return Proof(
        given=[small_threshold(eps_l), T_l <= value],
        using=[
            log_tangent(x=1 + T_l / d, y=eps_l**-4),
            log_of_power(x=1 / eps_l, p=4),
            log_tangent(x=1 / eps_l, y=3),
            log_of_3(),
        ],
        shows=value <= lemma_10_bound.expression,
        but_not=value <= NEARLY * lemma_10_bound.expression,
        at={eps_l: "1/3", d: 1, T_l: 78},
    )


def pseudo_labels():
    r"""Theorems 12 and 20, `pseudo-labels`. If a fitted value is within $2^{-\ell}$ of the true
    one, and further than that from 0, then the two have the same sign."""
    return Proof(
        given=[abs(fit - truth) <= accuracy.expression, abs(fit) > accuracy.expression],
        shows=fit * truth > 0,
        but_not=abs(truth) >= accuracy.expression / 100,
        at={l: 1, fit: "0.501", truth: "0.001"},
    )


def survivors():
    r"""Theorems 12 and 20, `survivors`. If a fitted value is within $2^{-\ell}$ of both the true
    one and 0, then the true one is within $2^{1-\ell}$ of 0."""
    return Proof(
        given=[abs(fit - truth) <= accuracy.expression, abs(fit) <= accuracy.expression],
        shows=abs(truth) <= algebra.survivor(l),
        but_not=abs(truth) < algebra.survivor(l),
        at={l: 2, fit: "1/4", truth: "1/2"},
    )


def stopping():
    r"""Theorems 12 and 20, `stopping`. If fewer than $\omega4^{L-1}$ points are left, and each
    costs $2^{1-L}$, then together they cost less than $\omega2^{L-1}$."""
    cost = algebra.survivor(L) * left
    last_term = theorem_20_bound.expression.subs(Dim, 0)
    return Proof(
        given=[left < algebra.fewest_to_go_on(omega, L)],
        using=[power_is_positive(x=2, p=L)],
        shows=cost < last_term,
        but_not=cost < NEARLY * last_term,
        at={L: 5, omega: 1, left: 255},
    )


def _by_induction(theorem, lemma, price, rest, at, *, logarithmic):
    """For every L, the stages' shares and the `rest` come to at most the theorem's bound.

    A stage's share is its `price` for a label, times the lemma's bound on its length. Stages 1 to
    L have the shares `total`; stage L has the width K, and stage L + 1 has K_next.
    """

    def share(number, its_width):
        return price(number) * lemma.expression.subs(eps_l, threshold.of(number, its_width))

    def is_bounded(shares, number, its_width, by=1):
        bound = theorem.expression.subs({L: number, K: its_width})
        return shares + rest(number) <= by * bound

    def claim(shares, number, its_width):
        """Lemma 10 applies only to a small threshold, so every stage must have one."""
        small = small_threshold(threshold.of(number, its_width)) if logarithmic else True
        return And(is_bounded(shares, number, its_width), small)

    first, grown = share(1, K_1), total + share(L + 1, K_next)
    so_far = And(claim(total, L, K), rising_width(theorem.id, K, K_next))
    facts = [power_is_positive(x=2, p=L)]
    if logarithmic:
        facts += [
            log_rises(x=1, y=2 * K_1),
            log_rises(x=1, y=2**L * K),
            log_rises(x=2**L * K, y=2 ** (L + 1) * K_next),
        ]
    return Proof(
        given=[small_first_threshold(theorem.id, threshold.of(1, K_1))] if logarithmic else [],
        using=facts,
        shows=And(claim(first, 1, K_1), Implies(so_far, claim(grown, L + 1, K_next))),
        but_not=Implies(so_far, is_bounded(grown, L + 1, K_next, by=Rational(3, 4))),
        at={L: 1, K_1: 2, K: 2, K_next: 2, **at},
    )


def _labels(theorem, lemma, at, *, logarithmic):
    return _by_induction(theorem, lemma, lambda _: 1, lambda _: 0, at, logarithmic=logarithmic)


def _regret(theorem, lemma, weight, at, *, logarithmic):
    def price(number):
        return algebra.survivor(number - 1)

    def rest(number):
        return algebra.survivor(number) * algebra.fewest_to_go_on(weight, number)

    return _by_induction(theorem, lemma, price, rest, at, logarithmic=logarithmic)


def sum_of_theorem_11():
    r"""Theorem 11, `sum`. If the width never falls and $\epsilon_1\le1/3$, then Lemma 10's bounds
    for the $L$ stages add up to at most the theorem's bound."""
    return _labels(theorem_11_bound, lemma_10_bound, {d: 1, total: 177}, logarithmic=True)


def sum_of_theorem_12():
    r"""Theorem 12, `sum`. The same holds for this theorem, if each label of stage $\ell$ costs
    $2^{2-\ell}$ and we add the cost of the points that are left."""
    return _regret(theorem_12_bound, lemma_10_bound, d, {d: 1, total: 700}, logarithmic=True)


def sum_of_theorem_19():
    """Theorem 19, `sum`. If the width never falls, then Lemma 18's bounds for the $L$ stages add up
    to at most the theorem's bound."""
    return _labels(theorem_19_bound, lemma_18_bound, {Dim: 1, total: 16}, logarithmic=False)


def sum_of_theorem_20():
    """Theorem 20, `sum`. The same holds for this theorem, with the same costs as in
    Theorem 12."""
    at = {Dim: 1, omega: 1, total: 64}
    return _regret(theorem_20_bound, lemma_18_bound, omega, at, logarithmic=False)


PROOFS = [
    threshold_of_ridge,
    threshold_of_class,
    picks_of_algorithm_1,
    logarithm,
    inversion,
    picks_of_algorithm_2,
    pseudo_labels,
    survivors,
    stopping,
    sum_of_theorem_11,
    sum_of_theorem_12,
    sum_of_theorem_19,
    sum_of_theorem_20,
]

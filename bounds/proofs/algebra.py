"""The pieces from which both algorithms' proofs are built, as sympy expressions."""

from sympy import Symbol, expand_log, log, simplify, solve, summation

from bounds.claims.formula import Real
from bounds.claims.letters import symbols
from bounds.claims.widths import accuracy, threshold

l, L, K, eps_l, eps = symbols("l L K eps_l eps")
_index = Symbol("index", integer=True, positive=True)


def over_stages(term: Real) -> Real:
    return summation(term.subs(l, _index), (_index, 1, L))


def in_stage(length: Real) -> Real:
    """A bound on T_l, in l. K_l and log(1/eps_l) never fall, so the last stage's serve for all."""
    return length.subs(log(1 / eps_l), log(1 / threshold.of(L, K))).subs(eps_l, threshold.of(l, K))


def most_noise(width: Real) -> Real:
    """A ridge fit's noise is likely to be at most this many times D. Its bias takes one more."""
    return width - 1


def risk_by_chernoff(S: Real, T: Real, delta_prime: Real) -> Real:
    """The excess risk, from the regret S on a second sample. Theorem 28 puts Lemma 27 in for S."""
    return (4 * S + 32 * log(1 / delta_prime)) / (3 * T)


def survivor(number: Real) -> Real:
    """On E, the furthest that a point of P_l can be from a tie: the test plus the fit's error."""
    return 2 * accuracy.of(number)


def regret_of_queried(length: Real) -> Real:
    """Each point that stage l queries has outlasted stage l - 1."""
    return over_stages(survivor(l - 1) * in_stage(length))


def fewest_to_go_on(weight: Real, number: Real) -> Real:
    """The stopping rule: with fewer points left after this stage, the run ends."""
    return weight * 4 ** (number - 1)


def regret_of_remaining(weight: Real) -> Real:
    return survivor(L) * fewest_to_go_on(weight, L)


def stages_to_reach(units: int) -> Real:
    """The L at which the survivors of stage L - 1, at `units` margins each, reach eps."""
    (found,) = solve(log(units * survivor(L - 1) / eps), L)
    return found


def exponent(expression: Real, of: Real) -> Real:
    """The power of `of` in an expression that is a pure power of it."""
    return simplify(of * expand_log(log(expression), force=True).diff(of))


def leading(expression: Real, doubling: Real) -> Real:
    """With `doubling` for 2^L, up to logarithms: K and log(2^L K) are held fixed."""
    return simplify(expression.replace(log, lambda _: 1).subs(L, log(doubling, 2)))

"""What the steps of both algorithms' proofs share, as sympy expressions."""

from typing import Any

from sympy import Symbol, expand_log, log, simplify, solve, summation

from bounds.claims.symbols import ACCURACY, THRESHOLD, margin, stage, stages, threshold

_index = Symbol("index", integer=True, positive=True)


def over_stages(term: Any) -> Any:
    return summation(term.subs(stage, _index), (_index, 1, stages))


def in_stage(length: Any) -> Any:
    """A bound on T_l, in l. K_l and log(1/eps_l) never fall, so the last stage's serve for all."""
    last_log = log(1 / THRESHOLD.expression.subs(stage, stages))
    return length.subs(log(1 / threshold), last_log).subs(threshold, THRESHOLD.expression)


def survivor(number: Any) -> Any:
    """On E, the furthest that a point of P_l can be from a tie: the test plus the fit's error."""
    return 2 * ACCURACY.expression.subs(stage, number)


def regret_of_queried(length: Any) -> Any:
    """Each point that stage l queries has outlasted stage l - 1."""
    return over_stages(survivor(stage - 1) * in_stage(length))


def fewest_to_go_on(weight: Any, number: Any) -> Any:
    """The stopping rule: with fewer points left after this stage, the run ends."""
    return weight * 4 ** (number - 1)


def regret_of_remaining(weight: Any) -> Any:
    return survivor(stages) * fewest_to_go_on(weight, stages)


def stages_to_reach(units: int) -> Any:
    """The L at which the survivors of stage L - 1, at `units` margins each, reach `margin`."""
    (found,) = solve(log(units * survivor(stages - 1) / margin), stages)
    return found


def exponent(expression: Any, of: Any) -> Any:
    """The power of `of` in an expression that is a pure power of it."""
    return simplify(of * expand_log(log(expression), force=True).diff(of))


def leading(expression: Any, doubling: Any) -> Any:
    """With `doubling` for 2^L, up to logarithms: K and log(2^L K) are held fixed."""
    return simplify(expression.replace(log, lambda _: 1).subs(stages, log(doubling, 2)))

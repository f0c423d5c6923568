"""Sample sizes: those that the bounds ask for, and the least that would do."""

from bisect import bisect_left
from collections.abc import Callable

import sympy

from bounds.framework.formulas import Formula
from bounds.pac import formulas as pac
from bounds.pac.rationals import MAX_SAMPLES, Number, as_printed
from reference.support.limits import refuse_above

# A value this close to a whole number is that number, as ln 8 / ln 2 is 3.
_DECIMALS = 50


def consistent_sample_size(
    log_size: Number, epsilon: Number, delta: Number, *, sharp: bool = False
) -> int:
    """Enough examples that, but for a chance delta, no consistent h has an error above epsilon.

    `log_size` is ln|H|. With `sharp`, (1 - eps)^m is not rounded up to exp(-m eps).
    """
    formula = pac.CONSISTENT_SIZE_SHARP if sharp else pac.CONSISTENT_SIZE
    return sample_size(formula, epsilon, delta, log_size=log_size)


def uniform_sample_size(log_size: Number, epsilon: Number, delta: Number) -> int:
    """Enough examples that, but for a chance delta, |R - R_S| <= epsilon for every h at once.

    `log_size` is ln|H|, so 0 gives Hoeffding's size for one fixed hypothesis.
    """
    return sample_size(pac.UNIFORM_SIZE, epsilon, delta, log_size=log_size)


def rectangle_sample_size(epsilon: Number, delta: Number, *, sharp: bool = False) -> int:
    """Enough examples for the tightest rectangle, whatever the distribution on the plane."""
    return sample_size(pac.RECTANGLES_SIZE_SHARP if sharp else pac.RECTANGLES_SIZE, epsilon, delta)


def sample_size(formula: Formula, epsilon: Number, delta: Number, **others: Number) -> int:
    """The ceiling of a formula, right to the last digit even where a float would not be."""
    values = {name: as_printed(value, name, "[0, inf)") for name, value in others.items()}
    values |= {"epsilon": as_printed(epsilon, "epsilon"), "delta": as_printed(delta, "delta")}
    symbols = formula.expression.free_symbols
    exact = formula.expression.xreplace({one: sympy.Rational(values[one.name]) for one in symbols})
    whole_digits = int(exact.evalf()).bit_length() // 3
    precise = sympy.Rational(exact.evalf(whole_digits + _DECIMALS + 10))
    return max(1, int(sympy.ceiling(precise - sympy.Rational(1, 10**_DECIMALS))))


def least_sample_size(failure: Callable[[int], Number], delta: Number) -> int:
    """The least m with `failure(m) <= delta`, by bisection: `failure` must never rise with m.

    That is so for the learners that only grow their hypothesis, but not for binomial tails.
    """
    allowed = as_printed(delta, "delta")

    def enough(samples: int) -> bool:
        return as_printed(failure(samples), "failure(m)", "[0, inf)") <= allowed

    low, high = 0, 1
    while not enough(high):
        low, high = high + 1, 2 * high
        refuse_above(high, MAX_SAMPLES, of="samples or more", instead="raise epsilon or delta")
    return bisect_left(range(high), True, lo=low, key=enough)

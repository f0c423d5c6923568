"""What the PAC claims share: their sample sizes, and the rows that they yield.

Every PAC claim is sure: what is observed is an exact probability, so luck plays no part.
A formula for a sample size is not yet rounded up; `sample_size` does that.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import sympy

from bounds.claims.claim import Check, Checks, Claim
from bounds.claims.formula import Formula
from bounds.pac.exact import MAX_SAMPLES, Number, as_epsilon, as_printed
from reference.base.limits import refuse_above

EPSILON = 0.1
DELTA = 0.02
_DECIMALS = 50  # a value this close to a whole number is that number, as ln 8 / ln 2 is 3


def sample_size(formula: Formula, epsilon: Number, delta: Number, **others: Number) -> int:
    """The ceiling of a formula, right to the last digit even where a float would not be."""
    values = {name: as_printed(value, name, "[0, inf)") for name, value in others.items()}
    values |= {"epsilon": as_epsilon(epsilon), "delta": as_printed(delta, "delta")}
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


def probability(quantity: str, exact: Number, bound: float) -> Check:
    """An exact probability against its bound. As a float, it rounds to 0 when the bound does."""
    return Check(quantity, float(exact), bound, trivial=1)


def within_delta(quantity: str, exact: Number, delta: Number) -> Check:
    """An exact probability against delta."""
    return Check(quantity, exact, as_printed(delta, "delta"))


def sufficient(
    failure: Callable[[int], Number],
    formulas: Iterable[Formula],
    epsilon: Number,
    delta: Number,
    **others: Number,
) -> Checks:
    """For each size: the failure probability there, and the least size that would have done.

    The second row needs a `failure` that never rises with m.
    """
    sizes = {formula.id: sample_size(formula, epsilon, delta, **others) for formula in formulas}
    failures = {size: failure(size) for size in sizes.values()}
    # If no size is enough, the claim is already violated, and a search might never end.
    enough = min(failures.values()) <= as_printed(delta, "delta")
    least = least_sample_size(failure, delta) if enough else (max(failures) + 1, math.inf)
    for name, size in sizes.items():
        form = ", sharp" if name.endswith("-sharp") else ""
        yield within_delta(f"failure at m = {size}{form}", failures[size], delta)
        yield Check(f"least m{form}", least, size)


@dataclass(frozen=True)
class Curve:
    """One quantity of a claim: `exact[i]` and `bound[i]` are its values at `samples[i]`."""

    quantity: str
    samples: tuple[int, ...]
    exact: tuple[float, ...]
    bound: tuple[float, ...]


def curves(claim: Claim, samples: Iterable[int], **settings: Any) -> list[Curve]:
    """A claim that takes `samples`, at each of these sizes at which it applies."""
    found: dict[str, list[tuple[int, float, float]]] = {}
    for size in samples:
        for row in claim.evaluate(samples=size, **settings):
            if row.observed is not None and row.bound is not None:
                found.setdefault(row.quantity, []).append((int(size), row.observed, row.bound))
    return [Curve(quantity, *zip(*rows, strict=True)) for quantity, rows in found.items()]

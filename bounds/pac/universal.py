"""The universal class, of all 2^(2^n) subsets of {0,1}^n, learned by remembering the sample.

That learner is consistent, which gives the upper bounds. The lower bounds hold for every learner.
"""

import math
from fractions import Fraction
from functools import partial

from sympy import log

from bounds.claims.claims import Measurement, Measurements, define
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import Formula
from bounds.claims.symbols import delta
from bounds.pac.exact import (
    Number,
    as_printed,
    as_samples,
    error_on_random_target,
    power_sum,
    refuse_long_numbers,
)
from bounds.pac.finite import CONSISTENT, CONSISTENT_SIZE
from bounds.pac.measuring import (
    DELTA,
    EPSILON,
    epsilon,
    least_sample_size,
    log_size,
    probability,
    sample_size,
    samples,
    special_case,
    sufficient,
    variables,
)
from reference.base.inputs import as_whole_number
from reference.base.limits import refuse_above
from reference.pac import learn_subset

MAX_VARIABLES = 11


def universal_failure(variables: int, samples: int, epsilon: Number) -> Fraction:
    """Pr[error > epsilon] when D is uniform and the target is all of {0,1}^n, the worst one.

    The error is 1 - V/2^n, where V counts the distinct points seen.
    """
    variables = as_whole_number(variables, "variables")
    samples, allowed = as_samples(samples), as_printed(epsilon, "epsilon")
    refuse_above(variables, MAX_VARIABLES, of="variables", instead="use the bound alone")
    points = 2**variables
    too_few = math.ceil(points * (1 - allowed)) - 1
    refuse_long_numbers(too_few + 1, samples * points.bit_length())
    # Pr[V <= too_few], by inclusion-exclusion over the sets that hold every draw.
    coefficients = {
        size: (-1) ** (too_few - size)
        * math.comb(points, size)
        * math.comb(points - size - 1, too_few - size)
        for size in range(too_few + 1)
    }
    return power_sum(coefficients, points, samples)


_subsets = {log_size: 2**variables * log(2)}
UNIVERSAL = special_case(CONSISTENT, _subsets, "pac-universal")


@define(
    "pac-universal",
    "sure",
    "The chance that remembering m examples of n bits leaves an error above eps is at most 2^(2^n) "
    "exp(-m eps). Here D is uniform, and the target is always 1.",
    UNIVERSAL,
)
def universal(variables: int = 6, samples: int = 483, epsilon: Number = EPSILON) -> Measurements:
    exact = universal_failure(variables, samples, epsilon)
    values = {"variables": variables, "samples": samples, "epsilon": epsilon}
    yield probability("failure", exact, UNIVERSAL, **values)


UNIVERSAL_SIZE = special_case(CONSISTENT_SIZE, _subsets, "pac-universal-size", "legible")


@define(
    "pac-universal-size",
    "sure",
    "With (2^n ln 2 + ln(1/delta)) / eps examples of n bits, the chance that remembering them "
    "leaves an error above eps is at most delta.",
    UNIVERSAL_SIZE,
)
def universal_size(
    variables: int = 6, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    failure = partial(universal_failure, variables, epsilon=epsilon)
    return sufficient(failure, [UNIVERSAL_SIZE], epsilon, delta, variables=_few(variables))


UNIVERSAL_FLOOR = Formula(
    "pac-universal-floor",
    "the expected error, from below",
    (1 - 2**-variables) ** samples / 2,
    "derived",
)


@define(
    "pac-universal-floor",
    "sure",
    "With D uniform on n bits and a uniformly random target, every learner's expected error after "
    "m examples is at least (1 - 2^-n)^m / 2. The check shows this formula as the observed value. "
    "Its bound is the error of a learner that remembers the sample, which attains the formula.",
    UNIVERSAL_FLOOR,
)
def universal_floor(variables: int = 2, samples: int = 5) -> Measurements:
    exact = error_on_random_target(learn_subset, variables, samples)
    floor = UNIVERSAL_FLOOR(variables=variables, samples=samples)
    yield Measurement("floor of the expected error", floor, float(exact))


UNIVERSAL_NECESSARY = Formula(
    "pac-universal-necessary",
    "a necessary m",
    (2**variables - 1) * log(1 / (2 * (epsilon + delta))),
    "derived",
)


@condition("eps + delta < 1/2")
def demanding(epsilon: Number, delta: Number) -> None:
    total = as_printed(epsilon, "epsilon") + as_printed(delta, "delta")
    require(total < Fraction(1, 2), "it needs eps + delta < 1/2")


@define(
    "pac-universal-necessary",
    "sure",
    "Every learner of all subsets of {0,1}^n needs at least (2^n - 1) ln(1 / (2 (eps + delta))) "
    "examples. The check shows this formula as the observed value. Its bound is the least m that "
    "is enough for a learner that remembers the sample.",
    UNIVERSAL_NECESSARY,
    needs=(demanding,),
)
def universal_necessary(
    variables: int = 6, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    demanding(epsilon, delta)
    necessary = sample_size(UNIVERSAL_NECESSARY, epsilon, delta, variables=_few(variables))
    least = least_sample_size(partial(universal_failure, variables, epsilon=epsilon), delta)
    yield Measurement("necessary m", necessary, least)


def _few(variables: int) -> int:
    variables = as_whole_number(variables, "variables")
    refuse_above(variables, MAX_VARIABLES, of="variables", instead="use the formula alone")
    return variables

"""The universal class, of all 2^(2^n) subsets of {0,1}^n, learned by remembering the sample.

That learner is consistent, which gives the upper bounds. The lower bounds hold for every learner.
"""

import math
from fractions import Fraction
from functools import partial

from sympy import log

from bounds.claims.claim import Check, Checks, claim, require
from bounds.claims.formula import Real, formula
from bounds.pac.exact import (
    Number,
    as_epsilon,
    as_printed,
    as_samples,
    error_on_random_target,
    power_sum,
    refuse_long_numbers,
)
from bounds.pac.finite import FAILURE, SIZE, consistent_bound, consistent_size_bound
from bounds.pac.measuring import (
    DELTA,
    EPSILON,
    least_sample_size,
    probability,
    sample_size,
    sufficient,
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
    samples, allowed = as_samples(samples), as_epsilon(epsilon)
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


@formula("pac-universal", FAILURE)
def universal_bound(n: Real, m: Real, epsilon: Real) -> Real:
    return consistent_bound.of(2**n * log(2), m, epsilon)


@claim("pac-universal", "sure", universal_bound)
def universal(variables: int = 6, samples: int = 483, epsilon: Number = EPSILON) -> Checks:
    """The chance that remembering m examples of n bits leaves an error above eps is at most
    2^(2^n) exp(-m eps). Here D is uniform, and the target is always 1.
    """
    exact = universal_failure(variables, samples, epsilon)
    yield probability("failure", exact, universal_bound(variables, samples, as_epsilon(epsilon)))


@formula("pac-universal-size", SIZE, "legible")
def universal_size_bound(n: Real, epsilon: Real, delta: Real) -> Real:
    return consistent_size_bound.of(2**n * log(2), epsilon, delta)


@claim("pac-universal-size", "sure", universal_size_bound)
def universal_size(variables: int = 6, epsilon: Number = EPSILON, delta: Number = DELTA) -> Checks:
    """With (2^n ln 2 + ln(1/delta)) / eps examples of n bits, the chance that remembering them
    leaves an error above eps is at most delta.
    """
    failure = partial(universal_failure, variables, epsilon=epsilon)
    return sufficient(failure, [universal_size_bound], epsilon, delta, variables=_few(variables))


@formula("pac-universal-floor", "the expected error, from below")
def least_expected_error(n: Real, m: Real) -> Real:
    return (1 - 2**-n) ** m / 2


@claim("pac-universal-floor", "sure", least_expected_error)
def universal_floor(variables: int = 2, samples: int = 5) -> Checks:
    """With D uniform on n bits and a uniformly random target, every learner's expected error after
    m examples is at least (1 - 2^-n)^m / 2. The check shows this formula as the observed value. Its
    bound is the error of a learner that remembers the sample, which attains the formula.
    """
    exact = error_on_random_target(learn_subset, variables, samples)
    floor = least_expected_error(variables, samples)
    yield Check("floor of the expected error", floor, float(exact))


@formula("pac-universal-necessary", "a necessary m")
def necessary_size(n: Real, epsilon: Real, delta: Real) -> Real:
    return (2**n - 1) * log(1 / (2 * (epsilon + delta)))


def demanding(epsilon: Number, delta: Number) -> bool:
    """eps + delta < 1/2"""
    return as_epsilon(epsilon) + as_printed(delta, "delta") < Fraction(1, 2)


@claim("pac-universal-necessary", "sure", necessary_size, needs=[demanding])
def universal_necessary(
    variables: int = 6, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Checks:
    """Every learner of all subsets of {0,1}^n needs at least (2^n - 1) ln(1 / (2 (eps + delta)))
    examples. The check shows this formula as the observed value. Its bound is the least m that is
    enough for a learner that remembers the sample.
    """
    require(demanding, epsilon, delta)
    necessary = sample_size(necessary_size, epsilon, delta, variables=_few(variables))
    least = least_sample_size(partial(universal_failure, variables, epsilon=epsilon), delta)
    yield Check("necessary m", necessary, least)


def _few(variables: int) -> int:
    variables = as_whole_number(variables, "variables")
    refuse_above(variables, MAX_VARIABLES, of="variables", instead="use the formula alone")
    return variables

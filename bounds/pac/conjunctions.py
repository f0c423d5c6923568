"""The learner of conjunctions: its exact failure probability, and the bounds on it.

It is consistent, and at most 3^n of its answers are not the target: "always false" adds one to
3^n, and leaving out the target takes it off.
"""

from collections import Counter
from fractions import Fraction
from functools import partial
from itertools import compress
from math import comb

from sympy import log

from bounds.claims.claim import Checks, claim, require
from bounds.claims.formula import Real, formula
from bounds.pac.exact import (
    Number,
    Weights,
    as_distribution,
    as_epsilon,
    as_samples,
    power_sum,
    refuse_long_numbers,
)
from bounds.pac.finite import FAILURE, SIZE, consistent_bound, consistent_size_bound
from bounds.pac.measuring import DELTA, EPSILON, probability, sufficient
from reference.base.inputs import as_whole_number
from reference.base.limits import refuse_above
from reference.pac.boolean import Conjunction, Literals, every_literal, some_term_holds, truth

MAX_VARIABLES = 1_000
MAX_TRANSITIONS = 5_000_000
MAX_CHAIN_BITS = 20_000_000_000


def conjunction_failure(variables: int, length: int, samples: int, epsilon: Number) -> Fraction:
    """Pr[error > epsilon] for a target of `length` (k) literals, with D uniform on {0,1}^n.

    The target has mass q = 2^-k. With no positive example the error is q; otherwise it is
    q (1 - 2^-J), where J of the n - k free variables happened to be constant on the positives.
    """
    variables = as_whole_number(variables, "variables")
    length = as_whole_number(length, "length", least=0)
    samples, allowed = as_samples(samples), as_epsilon(epsilon)
    refuse_above(variables, MAX_VARIABLES, of="variables", instead="use the bound alone")
    if length > variables:
        raise ValueError(f"length is {length}; it can be at most variables, {variables}")
    mass, free = Fraction(1, 2**length), variables - length
    if mass <= allowed:
        return Fraction(0)
    too_many = 1
    while mass * (1 - Fraction(1, 2**too_many)) <= allowed:
        too_many += 1

    # Pr[J >= too_many], by inclusion-exclusion over sets of free variables. A set is constant when
    # every draw is negative or has one given pattern on it, and not every draw is negative.
    negative = 2**variables - 2**free
    coefficients = Counter({negative: 1})
    for size in range(too_many, free + 1):
        sets = (-1) ** (size - too_many) * comb(size - 1, too_many - 1) * comb(free, size)
        coefficients[negative + 2 ** (free - size)] += sets * 2**size
        coefficients[negative] -= sets * 2**size
    return power_sum(coefficients, 2**variables, samples)


def _worst_conjunction(variables: int, samples: int, epsilon: Number) -> Fraction:
    lengths = range(as_whole_number(variables, "variables") + 1)
    return max(conjunction_failure(variables, length, samples, epsilon) for length in lengths)


def conjunction_chain_failure(
    target: Conjunction, samples: int, epsilon: Number, distribution: Weights | None = None
) -> Fraction:
    """Pr[error > epsilon] under any D, given as {point: weight}; uniform if there is none.

    The literals that the learner still holds are a Markov chain on at most 3^n + 1 states.
    """
    if not isinstance(target, Conjunction):
        raise ValueError(f"target must be a reference.pac.Conjunction, not {target!r}")
    samples, allowed = as_samples(samples), as_epsilon(epsilon)
    space = as_distribution(distribution, target.variables)
    positive = target.predict(space.points)
    literals = every_literal(target.variables)

    # A draw keeps the literals that are true of it, and a negative draw keeps them all.
    draws = Counter({frozenset(literals): space.weight(~positive)})
    for row, weight, label in zip(
        truth(literals, space.points), space.weights, positive, strict=True
    ):
        if label:
            draws[frozenset(compress(literals, row))] += weight
    free = max(0, target.variables - len(target.literals))
    transitions = samples * len(draws) * min(3**free + 1, 2 ** len(draws))
    refuse_above(
        transitions, MAX_TRANSITIONS, of="transitions", instead="use fewer samples or points"
    )
    refuse_long_numbers(transitions, samples * space.total.bit_length(), MAX_CHAIN_BITS)

    states = Counter({frozenset(literals): 1})
    for _ in range(samples):
        following: Counter[frozenset[int]] = Counter()
        for held, ways in states.items():
            for kept, weight in draws.items():
                following[held & kept] += ways * weight
        states = following

    def fails(held: frozenset[int]) -> bool:
        wrong = some_term_holds([tuple(held)], space.points) != positive
        return Fraction(space.weight(wrong), space.total) > allowed

    return Fraction(sum(states[held] for held in states if fails(held)), space.total**samples)


@formula("pac-conjunctions", FAILURE)
def conjunctions_bound(n: Real, m: Real, epsilon: Real) -> Real:
    return consistent_bound.of(n * log(3), m, epsilon)


@claim("pac-conjunctions", "sure", conjunctions_bound)
def conjunctions(variables: int = 10, samples: int = 149, epsilon: Number = EPSILON) -> Checks:
    """The chance that the learner of conjunctions on n variables has an error above eps after m
    examples is at most 3^n exp(-m eps). Here D is uniform, and the target is the worst one.
    """
    exact = _worst_conjunction(variables, samples, epsilon)
    yield probability("failure", exact, conjunctions_bound(variables, samples, as_epsilon(epsilon)))


def room_for_rare_points(their_mass: Fraction) -> bool:
    """1.01 n eps <= 1, or else you give a distribution"""
    return their_mass <= 1


@claim("pac-conjunctions-any", "sure", conjunctions_bound, needs=[room_for_rare_points])
def conjunctions_any(
    variables: int = 3,
    literals: Literals = (),
    distribution: Weights | None = None,
    samples: int = 73,
    epsilon: Number = EPSILON,
) -> Checks:
    """Under any distribution D, the chance that the learner of conjunctions has an error above eps
    is at most 3^n exp(-m eps). Give D as a dict from points to weights. By default it puts just
    over eps on each point with exactly one 0, and the rest on the point that is all ones.
    """
    target = Conjunction(variables, literals)
    if distribution is None:
        distribution = _rare_zeros(variables, as_epsilon(epsilon))
    exact = conjunction_chain_failure(target, samples, epsilon, distribution)
    yield probability("failure", exact, conjunctions_bound(variables, samples, as_epsilon(epsilon)))


def _rare_zeros(variables: int, epsilon: Fraction) -> Weights:
    """Each of these points alone deletes one literal, so to miss any of them is to fail."""
    rare = epsilon * Fraction(101, 100)
    require(room_for_rare_points, variables * rare)
    ones = (1,) * variables
    weights = {(*ones[:place], 0, *ones[place + 1 :]): rare for place in range(variables)}
    return {ones: 1 - variables * rare, **weights}


@formula("pac-conjunctions-size", SIZE, "legible")
def conjunctions_size_bound(n: Real, epsilon: Real, delta: Real) -> Real:
    return consistent_size_bound.of(n * log(3), epsilon, delta)


@claim("pac-conjunctions-size", "sure", conjunctions_size_bound)
def conjunctions_size(
    variables: int = 10, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Checks:
    """With (n ln 3 + ln(1/delta)) / eps examples, the chance that the learner of conjunctions has
    an error above eps is at most delta. Here D is uniform, and the target is the worst one for each
    m.
    """
    failure = partial(_worst_conjunction, variables, epsilon=epsilon)
    variables = as_whole_number(variables, "variables")
    return sufficient(failure, [conjunctions_size_bound], epsilon, delta, variables=variables)

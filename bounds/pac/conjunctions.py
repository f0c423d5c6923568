"""The failure probability of the conjunction learner, as a fraction."""

from collections import Counter
from fractions import Fraction
from itertools import compress
from math import comb

from bounds.pac.distributions import Weights, as_distribution
from bounds.pac.rationals import Number, as_printed, as_samples, power_sum, refuse_long_numbers
from reference.pac.boolean import Conjunction, every_literal, some_term_holds, truth
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above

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
    samples, allowed = as_samples(samples), as_printed(epsilon, "epsilon")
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


def conjunction_chain_failure(
    target: Conjunction, samples: int, epsilon: Number, distribution: Weights | None = None
) -> Fraction:
    """Pr[error > epsilon] under any D, given as {point: weight}; uniform if there is none.

    The literals that the learner still holds are a Markov chain on at most 3^n + 1 states.
    """
    if not isinstance(target, Conjunction):
        raise ValueError(f"target must be a reference.pac.Conjunction, not {target!r}")
    samples, allowed = as_samples(samples), as_printed(epsilon, "epsilon")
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

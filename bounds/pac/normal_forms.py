"""The bounds for k-term DNF and k-CNF, measured by running the learners on every subset.

Both learners are consistent. At most 3^(nk) of the first one's answers are not the target ("always
false" adds one, and leaving out the target takes it off). The second answers with one of the 2^M
sets of clauses.

`distribution` is {point: weight} on a few points, or None for the uniform one. The target sets k.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from sympy import log

from bounds.claims.claim import Check, Checks, claim
from bounds.claims.formula import Real, formula
from bounds.pac.exact import Number, Weights, as_epsilon, learner_failure
from bounds.pac.finite import FAILURE, SIZE, consistent_bound, consistent_size_bound
from bounds.pac.measuring import DELTA, EPSILON, probability, sample_size, sufficient, within_delta
from reference.base.inputs import as_whole_number
from reference.pac import CNF, DNF, learn_cnf, learn_dnf, learn_dnf_as_cnf
from reference.pac.boolean import Literals
from reference.pac.learners import clause_count

Groups = tuple[Literals, ...]
Setting = tuple[Callable[[int], Fraction], int]  # the chance of failure at each m, and k or M

_TERMS = _CLAUSES = ((1, 2), (-1, 3))


def _proper(target: DNF, distribution: Weights | None, epsilon: Number) -> Setting:
    terms = max(1, len(target.terms))
    failure = learner_failure(partial(learn_dnf, terms=terms), target, epsilon, distribution)
    return failure, terms


def _by_clauses(target: CNF, distribution: Weights | None, epsilon: Number) -> Setting:
    size = max([1, *map(len, target.clauses)])
    failure = learner_failure(partial(learn_cnf, clause_size=size), target, epsilon, distribution)
    return failure, clause_count(target.variables, size)


@formula("pac-dnf", FAILURE)
def dnf_bound(n: Real, terms: Real, m: Real, epsilon: Real) -> Real:
    return consistent_bound.of(n * terms * log(3), m, epsilon)


@claim("pac-dnf", "sure", dnf_bound)
def dnf(
    variables: int = 3,
    terms: Groups = _TERMS,
    distribution: Weights | None = None,
    samples: int = 106,
    epsilon: Number = EPSILON,
) -> Checks:
    """The chance that the exhaustive learner of k-term DNF on n variables has an error above eps
    after m examples is at most 3^(nk) exp(-m eps).
    """
    failure, k = _proper(DNF(variables, terms), distribution, epsilon)
    exact = failure(samples)
    yield probability("failure", exact, dnf_bound(variables, k, samples, as_epsilon(epsilon)))


@formula("pac-dnf-size", SIZE, "legible")
def dnf_size_bound(n: Real, terms: Real, epsilon: Real, delta: Real) -> Real:
    return consistent_size_bound.of(n * terms * log(3), epsilon, delta)


@claim("pac-dnf-size", "sure", dnf_size_bound)
def dnf_size(
    variables: int = 3,
    terms: Groups = _TERMS,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Checks:
    """With (nk ln 3 + ln(1/delta)) / eps examples, the chance that the exhaustive learner of k-term
    DNF has an error above eps is at most delta.
    """
    failure, k = _proper(DNF(variables, terms), distribution, epsilon)
    # One more example can lead this learner to a worse formula, so no least m is given.
    size = sample_size(dnf_size_bound, epsilon, delta, variables=variables, terms=k)
    yield within_delta(f"failure at m = {size}", failure(size), delta)


@formula("pac-cnf", FAILURE)
def cnf_bound(M: Real, m: Real, epsilon: Real) -> Real:
    return consistent_bound.of(M * log(2), m, epsilon)


@claim("pac-cnf", "sure", cnf_bound)
def cnf(
    variables: int = 3,
    clauses: Groups = _CLAUSES,
    distribution: Weights | None = None,
    samples: int = 164,
    epsilon: Number = EPSILON,
) -> Checks:
    """The chance that the learner of k-CNF, choosing among M clauses, has an error above eps after
    m examples is at most 2^M exp(-m eps).
    """
    failure, M = _by_clauses(CNF(variables, clauses), distribution, epsilon)
    yield probability("failure", failure(samples), cnf_bound(M, samples, as_epsilon(epsilon)))


@formula("pac-cnf-size", SIZE)
def cnf_size_bound(M: Real, epsilon: Real, delta: Real) -> Real:
    return consistent_size_bound.of(M * log(2), epsilon, delta)


@claim("pac-cnf-size", "sure", cnf_size_bound)
def cnf_size(
    variables: int = 3,
    clauses: Groups = _CLAUSES,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Checks:
    """With (M ln 2 + ln(1/delta)) / eps examples, the chance that the learner of k-CNF, choosing
    among M clauses, has an error above eps is at most delta.
    """
    failure, M = _by_clauses(CNF(variables, clauses), distribution, epsilon)
    return sufficient(failure, [cnf_size_bound], epsilon, delta, clauses=M)


@claim("pac-dnf-as-cnf-size", "sure", cnf_size_bound)
def dnf_as_cnf_size(
    variables: int = 3,
    terms: Groups = _TERMS,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Checks:
    """With (M ln 2 + ln(1/delta)) / eps examples of a k-term DNF, the chance that the learner of
    k-CNF, choosing among M clauses, has an error above eps is at most delta, since every k-term DNF
    is a k-CNF.
    """
    target = DNF(variables, terms)
    size = max(1, len(target.terms))
    failure = learner_failure(partial(learn_dnf_as_cnf, terms=size), target, epsilon, distribution)
    clauses = clause_count(variables, size)
    return sufficient(failure, [cnf_size_bound], epsilon, delta, clauses=clauses)


@formula("pac-cnf-clauses", "M", "legible")
def cnf_clauses_bound(n: Real, clause_size: Real) -> Real:
    return (2 * n) ** clause_size


@claim("pac-cnf-clauses", "sure", cnf_clauses_bound)
def cnf_clauses(variables: int = 10, clause_size: int = 3) -> Checks:
    """The number M of clauses of at most k literals on n variables that are not always true is at
    most (2n)^k. It is the sum of C(n, j) 2^j over j = 1..k.
    """
    variables = as_whole_number(variables, "variables")
    clause_size = as_whole_number(clause_size, "clause_size")
    tuples = cnf_clauses_bound(variables, clause_size)
    if math.isinf(tuples):
        raise ValueError("(2n)^k is too large for floating point; use a smaller n or k")
    yield Check("clauses", clause_count(variables, clause_size), tuples)

"""PAC claims about k-term DNF and k-CNF, measured by running the learners on every subset.

`distribution` is {point: weight} on a few points, or None for the uniform one. The target sets k.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from bounds.framework.claims import Measurement, Measurements, define
from bounds.pac import formulas as pac
from bounds.pac.distributions import Weights
from bounds.pac.learners import learner_failure
from bounds.pac.pac_rows import DELTA, EPSILON, probability, sufficient, within_delta
from bounds.pac.rationals import Number
from bounds.pac.sizes import sample_size
from reference.pac import CNF, DNF, learn_cnf, learn_dnf, learn_dnf_as_cnf
from reference.pac.boolean import Literals
from reference.pac.learners import clause_count
from reference.support.inputs import as_whole_number

Groups = tuple[Literals, ...]
Setting = tuple[Callable[[int], Fraction], dict[str, int]]  # F(m), and the formula's arguments

_TERMS = ((1, 2), (-1, 3))
_CLAUSES = ((1, 2), (-1, 3))


def _proper(target: DNF, distribution: Weights | None, epsilon: Number) -> Setting:
    terms = max(1, len(target.terms))
    failure = learner_failure(partial(learn_dnf, terms=terms), target, epsilon, distribution)
    return failure, {"variables": target.variables, "terms": terms}


def _by_clauses(target: CNF, distribution: Weights | None, epsilon: Number) -> Setting:
    size = max([1, *map(len, target.clauses)])
    failure = learner_failure(partial(learn_cnf, clause_size=size), target, epsilon, distribution)
    return failure, {"clauses": clause_count(target.variables, size)}


@define(
    "pac-dnf",
    "sure",
    "The exhaustive k-term DNF learner is consistent, and at most 3^(nk) of its answers are not "
    "the target.",
    pac.DNF,
)
def dnf(
    variables: int = 3,
    terms: Groups = _TERMS,
    distribution: Weights | None = None,
    samples: int = 106,
    epsilon: Number = EPSILON,
) -> Measurements:
    failure, values = _proper(DNF(variables, terms), distribution, epsilon)
    yield probability(
        "failure", failure(samples), pac.DNF, samples=samples, epsilon=epsilon, **values
    )


@define(
    "pac-dnf-size",
    "sure",
    "With this many examples, the exhaustive k-term DNF learner fails with chance at most delta.",
    pac.DNF_SIZE,
)
def dnf_size(
    variables: int = 3,
    terms: Groups = _TERMS,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Measurements:
    failure, values = _proper(DNF(variables, terms), distribution, epsilon)
    # One more example can lead this learner to a worse formula, so no least m is given.
    size = sample_size(pac.DNF_SIZE, epsilon, delta, **values)
    yield within_delta(f"failure at m = {size}", failure(size), delta)


@define(
    "pac-cnf",
    "sure",
    "The k-CNF learner is consistent, and answers with one of the 2^M sets of clauses.",
    pac.CNF,
)
def cnf(
    variables: int = 3,
    clauses: Groups = _CLAUSES,
    distribution: Weights | None = None,
    samples: int = 164,
    epsilon: Number = EPSILON,
) -> Measurements:
    failure, values = _by_clauses(CNF(variables, clauses), distribution, epsilon)
    yield probability(
        "failure", failure(samples), pac.CNF, samples=samples, epsilon=epsilon, **values
    )


@define(
    "pac-cnf-size",
    "sure",
    "With this many examples, the k-CNF learner fails with chance at most delta.",
    pac.CNF_SIZE,
)
def cnf_size(
    variables: int = 3,
    clauses: Groups = _CLAUSES,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Measurements:
    failure, values = _by_clauses(CNF(variables, clauses), distribution, epsilon)
    return sufficient(failure, [pac.CNF_SIZE], epsilon, delta, **values)


@define(
    "pac-dnf-as-cnf-size",
    "sure",
    "Every k-term DNF is a k-CNF, so the k-CNF learner and its sample size serve for it too.",
    pac.CNF_SIZE,
)
def dnf_as_cnf_size(
    variables: int = 3,
    terms: Groups = _TERMS,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Measurements:
    target = DNF(variables, terms)
    size = max(1, len(target.terms))
    failure = learner_failure(partial(learn_dnf_as_cnf, terms=size), target, epsilon, distribution)
    clauses = clause_count(variables, size)
    return sufficient(failure, [pac.CNF_SIZE], epsilon, delta, clauses=clauses)


@define(
    "pac-cnf-clauses",
    "sure",
    "M, the number of clauses of at most k literals that are not always true, is the sum of "
    "C(n, j) 2^j over j = 1..k. It is at most the number of k-tuples of literals.",
    pac.CNF_CLAUSES,
)
def cnf_clauses(variables: int = 10, clause_size: int = 3) -> Measurements:
    variables = as_whole_number(variables, "variables")
    clause_size = as_whole_number(clause_size, "clause_size")
    tuples = pac.CNF_CLAUSES(variables=variables, clause_size=clause_size)
    if math.isinf(tuples):
        raise ValueError("(2n)^k is too large for floating point; use a smaller n or k")
    yield Measurement("clauses", clause_count(variables, clause_size), tuples)

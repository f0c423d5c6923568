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

from bounds.claims.claims import Measurement, Measurements, define
from bounds.claims.formulas import Formula, parameter
from bounds.pac.exact import Number, Weights, learner_failure
from bounds.pac.finite import CONSISTENT, CONSISTENT_SIZE
from bounds.pac.measuring import (
    DELTA,
    EPSILON,
    log_size,
    probability,
    sample_size,
    special_case,
    sufficient,
    variables,
    within_delta,
)
from reference.base.inputs import as_whole_number
from reference.pac import CNF, DNF, learn_cnf, learn_dnf, learn_dnf_as_cnf
from reference.pac.boolean import Literals
from reference.pac.learners import clause_count

Groups = tuple[Literals, ...]
Setting = tuple[Callable[[int], Fraction], dict[str, int]]  # F(m), and the formula's arguments


_TERMS = ((1, 2), (-1, 3))
_CLAUSES = ((1, 2), (-1, 3))


terms = parameter("terms", "k", within="[1, inf)")
clause_size = parameter("clause_size", "k", within="[1, inf)")
clauses = parameter("clauses", "M", within="[1, inf)")


def _proper(target: DNF, distribution: Weights | None, epsilon: Number) -> Setting:
    terms = max(1, len(target.terms))
    failure = learner_failure(partial(learn_dnf, terms=terms), target, epsilon, distribution)
    return failure, {"variables": target.variables, "terms": terms}


def _by_clauses(target: CNF, distribution: Weights | None, epsilon: Number) -> Setting:
    size = max([1, *map(len, target.clauses)])
    failure = learner_failure(partial(learn_cnf, clause_size=size), target, epsilon, distribution)
    return failure, {"clauses": clause_count(target.variables, size)}


_dnf = {log_size: variables * terms * log(3)}
DNF_FAILURE = special_case(CONSISTENT, _dnf, "pac-dnf")


@define(
    "pac-dnf",
    "sure",
    "The chance that the exhaustive learner of k-term DNF on n variables has an error above eps "
    "after m examples is at most 3^(nk) exp(-m eps).",
    DNF_FAILURE,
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
        "failure", failure(samples), DNF_FAILURE, samples=samples, epsilon=epsilon, **values
    )


DNF_SIZE = special_case(CONSISTENT_SIZE, _dnf, "pac-dnf-size", "legible")


@define(
    "pac-dnf-size",
    "sure",
    "With (nk ln 3 + ln(1/delta)) / eps examples, the chance that the exhaustive learner of k-term "
    "DNF has an error above eps is at most delta.",
    DNF_SIZE,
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
    size = sample_size(DNF_SIZE, epsilon, delta, **values)
    yield within_delta(f"failure at m = {size}", failure(size), delta)


_cnf = {log_size: clauses * log(2)}
CNF_FAILURE = special_case(CONSISTENT, _cnf, "pac-cnf")


@define(
    "pac-cnf",
    "sure",
    "The chance that the learner of k-CNF, choosing among M clauses, has an error above eps after "
    "m examples is at most 2^M exp(-m eps).",
    CNF_FAILURE,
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
        "failure", failure(samples), CNF_FAILURE, samples=samples, epsilon=epsilon, **values
    )


CNF_SIZE = special_case(CONSISTENT_SIZE, _cnf, "pac-cnf-size")


@define(
    "pac-cnf-size",
    "sure",
    "With (M ln 2 + ln(1/delta)) / eps examples, the chance that the learner of k-CNF, choosing "
    "among M clauses, has an error above eps is at most delta.",
    CNF_SIZE,
)
def cnf_size(
    variables: int = 3,
    clauses: Groups = _CLAUSES,
    distribution: Weights | None = None,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Measurements:
    failure, values = _by_clauses(CNF(variables, clauses), distribution, epsilon)
    return sufficient(failure, [CNF_SIZE], epsilon, delta, **values)


@define(
    "pac-dnf-as-cnf-size",
    "sure",
    "With (M ln 2 + ln(1/delta)) / eps examples of a k-term DNF, the chance that the learner of "
    "k-CNF, choosing among M clauses, has an error above eps is at most delta, since every k-term "
    "DNF is a k-CNF.",
    CNF_SIZE,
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
    return sufficient(failure, [CNF_SIZE], epsilon, delta, clauses=clauses)


CNF_CLAUSES = Formula("pac-cnf-clauses", "M", (2 * variables) ** clause_size, "legible")


@define(
    "pac-cnf-clauses",
    "sure",
    "The number M of clauses of at most k literals on n variables that are not always true is at "
    "most (2n)^k. It is the sum of C(n, j) 2^j over j = 1..k.",
    CNF_CLAUSES,
)
def cnf_clauses(variables: int = 10, clause_size: int = 3) -> Measurements:
    variables = as_whole_number(variables, "variables")
    clause_size = as_whole_number(clause_size, "clause_size")
    tuples = CNF_CLAUSES(variables=variables, clause_size=clause_size)
    if math.isinf(tuples):
        raise ValueError("(2n)^k is too large for floating point; use a smaller n or k")
    yield Measurement("clauses", clause_count(variables, clause_size), tuples)

"""Learners that start from "always false" and delete whatever a positive example falsifies.

They ignore negative examples. The result implies every member of the class that accepts the
positive ones, so it accepts a negative example only if no member is consistent with the sample.
"""

import math
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from reference.pac.boolean import CNF, MAX_CLAUSES, Conjunction, Literals, every_literal, truth
from reference.pac.samples import as_bits, as_labels
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above

MAX_CLAUSE_TESTS = 1_000_000_000


def learn_conjunction(points: Any, labels: Any) -> Conjunction:
    """The conjunction of every literal that is true of all positive examples."""
    bits = as_bits(points)
    positives = bits[as_labels(labels, len(bits))]
    literals = every_literal(bits.shape[1])
    return Conjunction(
        bits.shape[1], tuple(one for one in literals if truth((one,), positives).all())
    )


def learn_cnf(points: Any, labels: Any, clause_size: int) -> CNF:
    """The k-CNF of every clause that is true of all positive examples. `clause_size` is k."""
    bits = as_bits(points)
    positives = bits[as_labels(labels, len(bits))]
    count = clause_count(bits.shape[1], as_whole_number(clause_size, "clause_size"))
    refuse_above(count, MAX_CLAUSES, of="clauses", instead="use a smaller k or fewer variables")
    refuse_above(
        count * len(positives),
        MAX_CLAUSE_TESTS,
        of="tests of a clause on an example",
        instead="use a smaller k or fewer examples",
    )
    clauses = every_clause(bits.shape[1], clause_size)
    return CNF(
        bits.shape[1], tuple(one for one in clauses if truth(one, positives).any(axis=1).all())
    )


def learn_dnf_as_cnf(points: Any, labels: Any, terms: int) -> CNF:
    """Learn a k-term DNF in polynomial time, by answering with a k-CNF. `terms` is k.

    Every k-term DNF is a k-CNF: see `DNF.to_cnf`.
    """
    return learn_cnf(points, labels, as_whole_number(terms, "terms"))


def every_clause(variables: int, clause_size: int) -> Iterator[Literals]:
    """Each clause of 1 to k literals that is not always true, once."""
    for size in range(1, min(clause_size, variables) + 1):
        for chosen in combinations(range(1, variables + 1), size):
            yield from product(*((number, -number) for number in chosen))


def clause_count(variables: int, clause_size: int) -> int:
    """M, the number of clauses in `every_clause`."""
    sizes = range(1, min(clause_size, variables) + 1)
    return sum(math.comb(variables, size) << size for size in sizes)

"""The learners of rectangles, conjunctions, subsets and k-CNF, and then of any finite set H.

All but the last start from "always false", and grow just enough to accept each positive example.
The result implies every member of the class that accepts those. So if it accepts a negative example
too, then no member is consistent with the sample, and the learner raises a ValueError.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, TypeVar

import numpy as np

from reference.base.arrays import Mask
from reference.base.frames import column_names, refuse_other_columns, refuse_other_order, row_keys
from reference.base.inputs import as_whole_number, dense
from reference.base.limits import refuse_above
from reference.base.progress import reported
from reference.pac.boolean import (
    CNF,
    MAX_CLAUSES,
    Conjunction,
    Hypothesis,
    Literals,
    as_answers,
    as_bits,
    as_labels,
    as_points,
    every_literal,
    truth,
)

MAX_CLAUSE_TESTS = 1_000_000_000

H = TypeVar("H", bound=Hypothesis)


def _consistent(least: H, kind: str, points: Any, positive: Mask) -> H:
    """`least`, the least hypothesis that accepts each positive example, if it accepts no other."""
    negatives = np.flatnonzero(~positive)
    if (wrong := negatives[least.predict(as_points(points)[negatives])]).size:
        raise ValueError(
            f"no {kind} is consistent with this sample: each one that accepts all the positive "
            f"examples also accepts the negative one in row {wrong[0]}; check the labels, learn a "
            "larger class, or use minimise_empirical_risk"
        )
    return least._named(column_names(points))


@dataclass(frozen=True)
class Rectangle(Hypothesis):
    """The closed set [left, right] x [bottom, top] in the plane. It is empty if left > right."""

    left: float
    right: float
    bottom: float
    top: float

    def predict(self, points: Any) -> Mask:
        """Return whether each row of `points` is inside."""
        refuse_other_columns(points, self._columns)
        x, y = as_points(points, 2).T
        inside: Mask = (self.left <= x) & (x <= self.right) & (self.bottom <= y) & (y <= self.top)
        return inside


def learn_rectangle(points: Any, labels: Any) -> Rectangle:
    """Return the tightest rectangle around the positive examples: an empty one, if there are none.

    >>> learn_rectangle([[0, 0], [2, 1], [5, 5]], [1, 1, 0])
    Rectangle(left=0.0, right=2.0, bottom=0.0, top=1.0)
    """
    plane = as_points(points, 2)
    positive = as_labels(labels, len(plane), points)
    left, bottom = plane[positive].min(axis=0, initial=math.inf).tolist()
    right, top = plane[positive].max(axis=0, initial=-math.inf).tolist()
    return _consistent(Rectangle(left, right, bottom, top), "rectangle", points, positive)


def learn_conjunction(points: Any, labels: Any) -> Conjunction:
    """Return the conjunction of every literal that is true of all positive examples.

    >>> print(learn_conjunction([[1, 0, 0], [1, 1, 0], [0, 1, 1]], [1, 1, 0]))
    x1 and not x3
    """
    bits = as_bits(points)
    positive = as_labels(labels, len(bits), points)
    positives = bits[positive]
    literals = every_literal(bits.shape[1])
    kept = tuple(one for one in literals if truth((one,), positives).all())
    return _consistent(Conjunction(bits.shape[1], kept), "conjunction", points, positive)


@dataclass(frozen=True)
class Subset(Hypothesis):
    """A member of the universal class, which holds every subset of {0,1}^n."""

    variables: int
    members: frozenset[tuple[bool, ...]]

    def predict(self, points: Any) -> Mask:
        """Return whether each row of `points` is a member."""
        rows = self._bits(points, self.variables).tolist()
        return np.array([tuple(row) in self.members for row in rows], dtype=bool)


def learn_subset(points: Any, labels: Any) -> Subset:
    """Return the set of the positive examples, which predicts 0 everywhere else.

    This learns the class of all subsets, in which an example says nothing about any other point.
    """
    bits = as_bits(points)
    positive = as_labels(labels, len(bits), points)
    members = frozenset(map(tuple, bits[positive].tolist()))
    return _consistent(Subset(bits.shape[1], members), "subset", points, positive)


def learn_cnf(points: Any, labels: Any, clause_size: int) -> CNF:
    """Return the k-CNF of every clause that is true of all positive examples. `clause_size` is k.

    >>> print(learn_cnf([[0, 1], [1, 0]], [1, 1], clause_size=2))
    (x1 or x2) and (not x1 or not x2)
    """
    bits = as_bits(points)
    positive = as_labels(labels, len(bits), points)
    positives = bits[positive]
    count = clause_count(bits.shape[1], as_whole_number(clause_size, "clause_size"))
    refuse_above(count, MAX_CLAUSES, of="clauses", instead="use a smaller k or fewer variables")
    refuse_above(
        count * len(positives),
        MAX_CLAUSE_TESTS,
        of="tests of a clause on an example",
        instead="use a smaller k or fewer examples",
    )
    clauses = reported(every_clause(bits.shape[1], clause_size), "clauses tested", count)
    kept = tuple(one for one in clauses if truth(one, positives).any(axis=1).all())
    return _consistent(CNF(bits.shape[1], kept), f"{clause_size}-CNF", points, positive)


def learn_dnf_as_cnf(points: Any, labels: Any, terms: int) -> CNF:
    """Return a k-CNF, which learns a k-term DNF in polynomial time. `terms` is k.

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


def minimise_empirical_risk(predictions: Any, labels: Any) -> int:
    """Return the position of the first hypothesis with the least empirical error R_S.

    `predictions[h][i]` is what hypothesis h says of example i, written as a label is.

    >>> minimise_empirical_risk([[0, 0, 0], [1, 1, 0]], labels=[1, 1, 1])
    1
    """
    table = dense(predictions, "predictions")
    if table.ndim != 2 or len(table) == 0:
        raise ValueError(
            f"predictions has shape {table.shape}; it needs a row for each hypothesis, "
            "at least one, and a column for each example"
        )
    if hasattr(predictions, "iloc"):
        refuse_other_order(labels, "labels", tuple(predictions.columns), "predictions' columns")
    elif isinstance(predictions, list | tuple):
        for row in predictions:
            refuse_other_order(labels, "labels", row_keys(row), "a row of predictions")
    mistakes = as_answers(table, "predictions") != as_labels(labels, table.shape[1])
    return int(mistakes.sum(axis=1).argmin())

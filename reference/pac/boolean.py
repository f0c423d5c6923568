"""Formulas on {0,1}^n, and the checks on a sample S that formulas and learners are given.

The literal +i is x_i and -i is its negation, for i from 1 to n. A sample may be empty: an array of
no rows still says how many columns.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np

from reference.base.arrays import Floats, Mask
from reference.base.frames import ColumnNames, refuse_other_columns, refuse_other_order, row_keys
from reference.base.inputs import as_numbers, as_whole_number, dense
from reference.base.labels import as_label_array
from reference.base.limits import refuse_above

Literals = tuple[int, ...]


MAX_CLAUSES = 200_000


def every_literal(variables: int) -> Literals:
    """The 2n literals, in the order 1, -1, 2, -2 and so on."""
    return tuple(sign * number for number in range(1, variables + 1) for sign in (1, -1))


def truth(literals: Literals, bits: Mask) -> Mask:
    """Whether each literal (a column) is true of each point (a row)."""
    signed = np.array(literals, dtype=np.int64)
    return np.asarray(bits[:, np.abs(signed) - 1] == (signed > 0))


def some_term_holds(terms: Iterable[Literals], bits: Mask) -> Mask:
    """For each point, whether all the literals of some term are true of it."""
    accepted = np.zeros(len(bits), dtype=bool)
    for term in terms:
        accepted |= truth(term, bits).all(axis=1)
    return accepted


class Hypothesis:
    """It takes columns by position, and refuses those of its sample in another order."""

    _columns: ColumnNames = None

    def predict(self, points: Any) -> Mask:
        raise NotImplementedError

    def _named(self, columns: ColumnNames) -> Self:
        object.__setattr__(self, "_columns", columns)
        return self

    def _bits(self, points: Any, variables: int) -> Mask:
        refuse_other_columns(points, self._columns)
        return as_bits(points, variables)


@dataclass(frozen=True)
class Conjunction(Hypothesis):
    """A formula that is true where all its literals are. With no literals, it is always true."""

    variables: int
    literals: Literals

    def __post_init__(self) -> None:
        as_whole_number(self.variables, "variables")
        object.__setattr__(self, "literals", _as_literals(self.literals, self.variables))

    def predict(self, points: Any) -> Mask:
        """Return whether the formula is true of each row of `points`."""
        return some_term_holds([self.literals], self._bits(points, self.variables))

    def __str__(self) -> str:
        return _joined(self.literals, "and") or "true"


@dataclass(frozen=True)
class CNF(Hypothesis):
    """A formula that is true where every one of its clauses has a true literal."""

    variables: int
    clauses: tuple[Literals, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "clauses", _as_groups(self.clauses, self.variables))

    def predict(self, points: Any) -> Mask:
        """Return whether the formula is true of each row of `points`."""
        bits = self._bits(points, self.variables)
        accepted = np.ones(len(bits), dtype=bool)
        undecided = np.arange(len(bits))
        for clause in self.clauses:
            holds = truth(clause, bits).any(axis=1)
            if not holds.all():  # later clauses need not test what this one rejects
                accepted[undecided] = holds
                undecided, bits = undecided[holds], bits[holds]
        return accepted

    def __str__(self) -> str:
        return " and ".join(f"({_joined(one, 'or') or 'false'})" for one in self.clauses) or "true"


@dataclass(frozen=True)
class DNF(Hypothesis):
    """A formula that is true where one of its terms has only true literals.

    >>> print(DNF(3, [[1, 2], [-3]]).to_cnf())
    (x1 or not x3) and (x2 or not x3)
    """

    variables: int
    terms: tuple[Literals, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", _as_groups(self.terms, self.variables))

    def predict(self, points: Any) -> Mask:
        """Return whether the formula is true of each row of `points`."""
        return some_term_holds(self.terms, self._bits(points, self.variables))

    def to_cnf(self) -> CNF:
        """Return the equivalent CNF. Each choice of one literal from every term gives a clause."""
        clauses = math.prod(map(len, self.terms))
        refuse_above(clauses, MAX_CLAUSES, of="clauses", instead="use fewer or shorter terms")
        return CNF(self.variables, tuple(product(*self.terms)))._named(self._columns)

    def __str__(self) -> str:
        return " or ".join(f"({_joined(one, 'and') or 'true'})" for one in self.terms) or "false"


def _joined(literals: Literals, word: str) -> str:
    return f" {word} ".join(f"x{one}" if one > 0 else f"not x{-one}" for one in literals)


# Input checks.


def as_points(points: Any, columns: int | None = None, *, name: str = "points") -> Floats:
    """A table of finite numbers, with a point in each row."""
    table = dense(points, name)
    no_rows = table.ndim == 2 and len(table) == 0
    numbers = np.zeros(table.shape) if no_rows else as_numbers(table, name, axes=2)
    if columns is not None and numbers.shape[1] != columns:
        raise ValueError(f"{name} has {numbers.shape[1]} columns; it needs {columns}")
    return numbers


def as_bits(points: Any, columns: int | None = None) -> Mask:
    """Points of {0,1}^n, one to a row."""
    numbers = as_points(points, columns)
    if (strays := np.argwhere((numbers != 0) & (numbers != 1))).size:
        row, column = strays[0]
        raise ValueError(f"points[{row}][{column}] is {numbers[row, column]:g}; it must be 0 or 1")
    return numbers.astype(bool)


def as_answers(values: Any, name: str) -> Mask:
    """True for 1 and True; False for 0, -1 and False."""
    array = np.asarray(values)
    try:
        met = set(array.ravel().tolist())
    except TypeError:
        raise ValueError(f"{name} holds lists or other values that are not labels") from None
    if not (met <= {0, 1} or met <= {-1, 1}):
        listed = ", ".join(sorted(map(repr, met))[:8])
        raise ValueError(f"{name} holds {listed}; use 0 and 1, -1 and +1, or False and True")
    return np.asarray(array == 1)


def as_labels(labels: Any, count: int, points: Any = None) -> Mask:
    """Whether each of `count` examples is positive. `points` are as the user gave them."""
    refuse_other_order(labels, "labels", row_keys(points), "points")
    return as_answers(as_label_array(labels, count, each="example"), "labels")


def _as_literals(given: Any, variables: int) -> Literals:
    if not isinstance(given, Iterable):
        raise ValueError(f"literals come in a list, such as [1, -3], not as {given!r}")
    literals = list(given)
    for one in literals:
        whole = isinstance(one, Integral) and not isinstance(one, bool)
        if not (whole and 0 < abs(int(one)) <= variables):
            raise ValueError(
                f"{one!r} is no literal; write i for x_i and -i for its negation, "
                f"with i from 1 to {variables}"
            )
    return tuple(sorted(set(map(int, literals)), key=lambda one: (abs(one), -one)))


def _as_groups(given: Any, variables: int) -> tuple[Literals, ...]:
    as_whole_number(variables, "variables")
    if not isinstance(given, Iterable):
        raise ValueError(f"terms and clauses come in a list, such as [[1, -3], [2]], not {given!r}")
    return tuple(dict.fromkeys(_as_literals(group, variables) for group in given))

"""Dim(F, S): the largest sum, over orderings of S, of each point's D^2 given those before it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress, permutations, product
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Indices
from reference.base.inputs import as_indices
from reference.base.progress import reported
from reference.base.rational import ExactDiversity, squared_gaps
from reference.classes.built_in import is_inherited
from reference.classes.checked import Checked, as_function_class
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.classes.selection import select
from reference.diversity.subsets import (
    distinct_columns,
    distinct_points,
    promising_steps,
    refuse_search,
)

# Takes how often each point has been queried, and some points. Gives the D^2 of those points.
Diversity = Callable[[Sequence[int], list[int]], Sequence[Any]]

MAX_ORDERED_POINTS = 8
MAX_SUMMED_POINTS = 5_000
MAX_SUMMED_GAPS = 2**23


def dimension_by_orderings(function_class: FunctionClass) -> Fraction | float:
    """The definition, word for word."""
    size = function_class.size
    refuse_search(size, MAX_ORDERED_POINTS, of="points to be put in every order")
    diversity = _diversity(function_class)

    def total(ordering: Sequence[int]) -> Any:
        return sum(
            diversity([int(other in ordering[:step]) for other in range(size)], [point])[0]
            for step, point in enumerate(ordering)
        )

    best: Fraction | float = max(map(total, permutations(range(size))))
    return best


def diversity_dimension(function_class: FunctionClass) -> Fraction | float:
    """Returns Dim(F, P) of a small pool: a `Fraction` for a finite class, otherwise a float.

    Dim is the largest sum of squared diversities D^2 that any ordering of the pool gives. A point's
    D^2 depends on the earlier points but not on their order, so the best sum g(A) over a set A is
    the largest g(A - x) + D(x, A - x)^2 for x in A. Equal points are not told apart, so only their
    number matters.

    >>> from reference import FiniteClass
    >>> diversity_dimension(FiniteClass([[0, 0], [0, 1], [0.5, 0.5]]))
    Fraction(5, 4)
    """
    return _best_ordering(function_class)[0]


def widest_ordering(function_class: FunctionClass) -> Indices:
    """Returns an ordering of a small pool whose `ordering_sum` is Dim(F, P).

    >>> from reference import FiniteClass
    >>> widest_ordering(FiniteClass([[0, 0], [0, 1], [0.5, 0.5]])).tolist()
    [0, 1]
    """
    return _best_ordering(function_class)[1]


def greedy_ordering(function_class: FunctionClass) -> Indices:
    """Returns the whole pool in the order of greedy's picks, with points of no diversity last.

    >>> from reference import FiniteClass
    >>> greedy_ordering(FiniteClass([[0, 0], [0, 1], [0.5, 0.5]])).tolist()
    [1, 0]
    """
    pool = np.arange(as_function_class(function_class).size)
    picks = select(function_class, pool, threshold=0)
    return np.append(picks, np.delete(pool, picks))


def ordering_sum(function_class: FunctionClass, ordering: ArrayLike) -> Fraction | float:
    """Returns the sum of each point's squared diversity D^2, given the points before it.

    The sum is a `Fraction` for a finite class, and otherwise a float.

    ordering: positions in the pool, each at most once. Any such sum is at most Dim(F, P).

    >>> from reference import FiniteClass
    >>> ordering_sum(FiniteClass([[0, 0], [0, 1], [0.5, 0.5]]), [1, 0])
    Fraction(6, 5)
    """
    points = as_indices(ordering, "ordering", as_function_class(function_class).size)
    refuse_search(size := len(points), MAX_SUMMED_POINTS, of="points in the ordering")
    if isinstance(finite := function_class, FiniteClass) and is_inherited(
        finite, "squared_diversity"
    ):
        gaps = comb(len(finite.values), 2) * size
        refuse_search(gaps, MAX_SUMMED_GAPS, of="pairs of functions times points")
    if not size:
        return 0
    diversity = _diversity(function_class.restrict(points))
    steps = reported(range(size), "points summed")
    total: Fraction | float = sum(diversity([1] * n + [0] * (size - n), [n])[0] for n in steps)
    return total


def _best_ordering(function_class: FunctionClass) -> tuple[Fraction | float, Indices]:
    groups = _equal_points(as_function_class(function_class))
    firsts, copies = np.array([group[0] for group in groups]), list(map(len, groups))
    diversity = _diversity(function_class.restrict(firsts))
    # Fractions are slow, so floats first rule out the steps that clearly start no best ordering.
    steps = (
        promising_steps(diversity.rounded, copies)
        if isinstance(diversity, ExactDiversity)
        else None
    )
    best: dict[tuple[int, ...], Any] = {(0,) * len(copies): 0}
    last: dict[tuple[int, ...], int] = {}  # the point that ends a best ordering
    subsets = list(product(*(range(most + 1) for most in copies)))  # each before its supersets
    for counts in reported(subsets, "subsets searched"):
        if counts not in best:
            continue
        unused = [point for point, most in enumerate(copies) if counts[point] < most]
        if steps is not None:
            unused = list(compress(unused, steps[counts][unused]))
        for point, score in zip(unused, diversity(counts, unused), strict=True):
            grown = (*counts[:point], counts[point] + 1, *counts[point + 1 :])
            total = best[counts] + score
            if grown not in best or total > best[grown]:
                best[grown], last[grown] = total, point
    ordering, left = [], copies.copy()
    while any(left):
        point = last[tuple(left)]
        left[point] -= 1
        ordering.append(groups[point][left[point]])
    return best[tuple(copies)], np.array(ordering[::-1], dtype=np.int64)


def diversity_dimension_bracket(function_class: FunctionClass) -> tuple[float, float]:
    """Returns (low, high) with low <= Dim(F, P) <= high, for a pool of any size."""
    return Checked(as_function_class(function_class)).dimension_bracket()


def _diversity(function_class: FunctionClass) -> Diversity:
    if isinstance(finite := function_class, FiniteClass) and is_inherited(
        finite, "squared_diversity"
    ):
        return ExactDiversity(*squared_gaps(finite.exact_values()))
    if isinstance(function_class, RidgeClass) and is_inherited(function_class, "squared_diversity"):
        function_class = function_class.in_span()

    def in_floats(counts: Sequence[int], points: list[int]) -> list[float]:
        queried = np.arange(function_class.size).repeat(counts)
        return list(map(float, Checked(function_class).squared_diversity(queried)[points]))

    return in_floats


def _equal_points(function_class: FunctionClass) -> list[list[int]]:
    is_known = is_inherited(function_class, "squared_diversity")
    if is_known and isinstance(function_class, FiniteClass):
        return distinct_columns(function_class.values, function_class.exact_values)
    if is_known and isinstance(function_class, RidgeClass):
        return distinct_points(function_class.size, map(bytes, function_class.features))
    return distinct_points(function_class.size, range(function_class.size))

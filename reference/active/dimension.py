"""Dim(F, S): the largest sum, over orderings of S, of each point's D^2 given those before it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import permutations, product
from typing import Any

import numpy as np

from reference.active.finite import FiniteClass
from reference.active.protocol import FunctionClass
from reference.active.selection import as_function_class
from reference.support.limits import refuse_above
from reference.support.rational import ExactDiversity, squared_gaps

# From how many times each point has been queried, and some points, to their D^2.
Diversity = Callable[[Sequence[int], list[int]], Sequence[Any]]

MAX_ORDERED_POINTS = 8
MAX_POINTS = 2_000
MAX_SUBSETS = 2**17
MAX_PAIR_VISITS = 2**27
MAX_TABLE_BITS = 2**29

_refuse = partial(refuse_above, instead="use diversity_dimension_bracket, or omega='bound'")


def dimension_by_orderings(function_class: FunctionClass) -> Fraction | float:
    """The definition, word for word."""
    size = function_class.size
    _refuse(size, MAX_ORDERED_POINTS, of="points to be put in every order")
    diversity = _diversity(function_class)

    def total(ordering: Sequence[int]) -> Any:
        return sum(
            diversity([int(other in ordering[:step]) for other in range(size)], [point])[0]
            for step, point in enumerate(ordering)
        )

    best: Fraction | float = max(map(total, permutations(range(size))))
    return best


def diversity_dimension(function_class: FunctionClass) -> Fraction | float:
    """Dim(F, P): a `Fraction` for a finite class, otherwise a float. For small pools only.

    D^2 depends on the earlier points but not on their order, so the best sum over a set A is
    g(A) = max over x in A of g(A - x) + D(x, A - x)^2. Equal points are only counted.
    """
    distinct, copies = _distinct_points(as_function_class(function_class))
    diversity = _diversity(distinct)
    best: dict[tuple[int, ...], Any] = {(0,) * len(copies): 0}
    for counts in product(*(range(most + 1) for most in copies)):  # subsets before supersets
        unused = [point for point, most in enumerate(copies) if counts[point] < most]
        for point, score in zip(unused, diversity(counts, unused), strict=True):
            grown = (*counts[:point], counts[point] + 1, *counts[point + 1 :])
            total = best[counts] + score
            if grown not in best or total > best[grown]:
                best[grown] = total
    dimension: Fraction | float = best[tuple(copies)]
    return dimension


def diversity_dimension_bracket(function_class: FunctionClass) -> tuple[float, float]:
    """(low, high) with low <= Dim(F, P) <= high, for a pool of any size."""
    return as_function_class(function_class).dimension_bracket()


def _diversity(function_class: FunctionClass) -> Diversity:
    if isinstance(function_class, FiniteClass):
        return ExactDiversity(*squared_gaps(function_class.exact_values()))

    def in_floats(counts: Sequence[int], points: list[int]) -> list[float]:
        queried = np.arange(function_class.size).repeat(counts)
        return list(map(float, function_class.squared_diversity(queried)[points]))

    return in_floats


def _distinct_points(function_class: FunctionClass) -> tuple[FunctionClass, list[int]]:
    """The class on one copy of each point, and how many copies there are; or a refusal."""
    size = function_class.size
    _refuse(size, MAX_POINTS, of="points for the exact Dim")
    pairs, keys = 1, list[Any](range(size))
    if isinstance(function_class, FiniteClass):
        pairs = math.comb(len(function_class.values), 2)
        _check_work(Counter(map(bytes, function_class.values.T)), pairs)  # before any slow step
        keys = list(map(tuple, function_class.exact_values().T))
        bits = 2 * math.lcm(*{value.denominator for key in keys for value in key}).bit_length()
        _refuse(_subsets(Counter(keys)) * size * bits, MAX_TABLE_BITS, of="bits of fractions")
    elif hasattr(function_class, "features"):
        keys = list(map(bytes, function_class.features))
    copies = Counter(keys)
    _check_work(copies, pairs)
    firsts = np.array([keys.index(key) for key in copies], dtype=np.int64)
    return function_class.restrict(firsts), list(copies.values())


def _subsets(copies: Counter[Any]) -> int:
    return math.prod(count + 1 for count in copies.values())


def _check_work(copies: Counter[Any], pairs: int) -> None:
    _refuse(_subsets(copies), MAX_SUBSETS, of="subsets of the pool for the exact Dim")
    # Setting a pair up costs about as much as visiting it in a hundred subsets.
    _refuse((_subsets(copies) + 100) * pairs, MAX_PAIR_VISITS, of="visits to a pair of functions")

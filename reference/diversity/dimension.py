"""Dim of any class: the checks, limits and progress reports around the plain `reference/dim.py`."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Floats, Indices, ignoring_underflow
from reference.base.inputs import as_indices
from reference.base.limits import refuse_above
from reference.base.progress import reported
from reference.classes.built_in import is_inherited
from reference.classes.checked import Checked, as_function_class
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.classes.selection import select
from reference.dim import Number, Subset, dim, squared_diversity, squared_gaps
from reference.diversity.large_tables import LargeTable, common_denominator

MAX_POINTS = 2_000
MAX_SUBSETS = 2**17
MAX_PAIR_VISITS = 2**27
MAX_TABLE_BITS = 2**29
MAX_SUMMED_POINTS = 5_000
MAX_SUMMED_GAPS = 2**23
MAX_PLAIN_TERMS = 2**12  # subsets times pairs times points; with more, `LargeTable` gives D^2
_VISITS_TO_SET_UP_A_PAIR = 100

_refuse = partial(refuse_above, instead="use diversity_dimension_bracket, or omega='bound'")


def diversity_dimension(function_class: FunctionClass) -> Fraction | float:
    """Returns Dim(F, P) of a small pool: a `Fraction` for a finite class, otherwise a float.

    Dim is the largest sum of squared diversities D^2 that any ordering of the pool gives.
    Equal points are not told apart, so only their number matters.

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


@ignoring_underflow
def ordering_sum(function_class: FunctionClass, ordering: ArrayLike) -> Fraction | float:
    """Returns the sum of each point's squared diversity D^2, given the points before it.

    The sum is a `Fraction` for a finite class, and otherwise a float.

    ordering: positions in the pool, each at most once. Any such sum is at most Dim(F, P).

    >>> from reference import FiniteClass
    >>> ordering_sum(FiniteClass([[0, 0], [0, 1], [0.5, 0.5]]), [1, 0])
    Fraction(6, 5)
    """
    points = as_indices(ordering, "ordering", as_function_class(function_class).size)
    size = len(points)
    _refuse(size, MAX_SUMMED_POINTS, of="points in the ordering")
    if _is_table(function_class):
        gaps = math.comb(len(function_class.values), 2) * size
        _refuse(gaps, MAX_SUMMED_GAPS, of="pairs of functions times points")
    if not size:
        return 0
    ordered = function_class.restrict(points)
    steps = ((n, [1] * n + [0] * (size - n)) for n in reported(range(size), "points summed"))
    if _is_table(ordered):
        table = LargeTable(ordered.exact_values())
        return sum(table.squared_diversity(before, [n])[0] for n, before in steps)
    ordered = _with_few_features(ordered)
    return sum(float(_diversity(ordered, before)[n]) for n, before in steps)


def diversity_dimension_bracket(function_class: FunctionClass) -> tuple[float, float]:
    """Returns (low, high) with low <= Dim(F, P) <= high, for a pool of any size."""
    return Checked(as_function_class(function_class)).dimension_bracket()


@ignoring_underflow
def _best_ordering(function_class: FunctionClass) -> tuple[Number, Indices]:
    groups = _equal_points(as_function_class(function_class))
    copies = [len(group) for group in groups]
    distinct = function_class.restrict(np.array([group[0] for group in groups]))
    diversities = _diversities_to_search(distinct, groups)
    progress = reported(itertools.count(), "subsets searched", _count_subsets(groups))

    def reporting(counts: Subset) -> Mapping[int, Number]:
        next(progress)
        return diversities(counts)

    total, ordering = dim(reporting, copies)
    return total, np.array([groups[point].pop(0) for point in ordering], dtype=np.int64)


def _diversities_to_search(
    distinct: FunctionClass, groups: list[list[int]]
) -> Callable[[Subset], Mapping[int, Number]]:
    """The `D2` that `dim` takes. For a large table it leaves out points that clearly lose."""
    if not _is_table(distinct):
        rotated = _with_few_features(distinct)
        return lambda counts: dict(enumerate(_diversity(rotated, counts).tolist()))
    values = distinct.exact_values()
    if _count_subsets(groups) * math.comb(len(values), 2) * len(groups) <= MAX_PLAIN_TERMS:
        return partial(squared_diversity, squared_gaps(values))
    table = LargeTable(values)
    promising = table.promising_steps([len(group) for group in groups])

    def of_promising_points(counts: Subset) -> dict[int, Fraction]:
        points = np.flatnonzero(promising[counts]).tolist()
        return dict(zip(points, table.squared_diversity(counts, points), strict=True))

    return of_promising_points


def _diversity(function_class: FunctionClass, counts: Sequence[int]) -> Floats:
    queried = np.arange(len(counts)).repeat(counts)
    return Checked(function_class).squared_diversity(queried).astype(float)


def _is_table(function_class: FunctionClass) -> TypeGuard[FiniteClass]:
    is_finite = isinstance(function_class, FiniteClass)
    return is_finite and is_inherited(function_class, "squared_diversity")


def _with_few_features(function_class: FunctionClass) -> FunctionClass:
    """A linear class has the same diversities in a basis of its points' span."""
    if isinstance(function_class, RidgeClass) and is_inherited(function_class, "squared_diversity"):
        return function_class.in_span()
    return function_class


def _equal_points(function_class: FunctionClass) -> list[list[int]]:
    """For each distinct point, the positions of its copies. Refuses a search that is too large."""
    size = function_class.size
    _refuse(size, MAX_POINTS, of="points for the exact Dim")
    if isinstance(function_class, RidgeClass) and is_inherited(function_class, "squared_diversity"):
        return _grouped(map(bytes, function_class.features))
    if not _is_table(function_class):
        return _grouped(range(size))
    # A table is sized up by its floats first, since fractions are slow.
    subsets = _count_subsets(_grouped(map(bytes, function_class.values.T)))
    visits = (subsets + _VISITS_TO_SET_UP_A_PAIR) * math.comb(len(function_class.values), 2)
    _refuse(visits, MAX_PAIR_VISITS, of="visits to a pair of functions")
    values = function_class.exact_values()
    groups = _grouped(map(tuple, values.T))
    bits = 2 * common_denominator(values).bit_length()
    _refuse(_count_subsets(groups) * size * bits, MAX_TABLE_BITS, of="bits of fractions")
    return groups


def _grouped(points: Iterable[Hashable]) -> list[list[int]]:
    positions: dict[Hashable, list[int]] = {}
    for position, point in enumerate(points):
        positions.setdefault(point, []).append(position)
    groups = list(positions.values())
    _refuse(_count_subsets(groups), MAX_SUBSETS, of="subsets of the pool for the exact Dim")
    return groups


def _count_subsets(groups: list[list[int]]) -> int:
    return math.prod(len(group) + 1 for group in groups)

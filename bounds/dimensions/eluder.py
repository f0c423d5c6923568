"""The eluder dimension: checks and witnesses around `bounds/eluder.py`, and large classes."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bounds import eluder
from bounds.dimensions.covers import exact_length, exact_table
from reference.base.arrays import Floats, Indices, Mask
from reference.base.limits import TooLargeError, refuse_above
from reference.base.progress import reported
from reference.base.rational import as_fraction
from reference.classes.finite import FiniteClass
from reference.diversity.large_tables import distinct_gaps, whole_numbers

MAX_POINTS = 20
MAX_PAIRS = 50_000
MAX_SUMS = 2**24
MAX_COMPARISONS = 2**31
MAX_BRACKET_CELLS = 2**24
MAX_PLAIN_COMPARISONS = 2**20  # levels times pairs times subsets; with more, the twin searches

_POINTS_SAMPLED, _GAPS_SAMPLED, _SCALES_SAMPLED = 500, 2**23, 12
_SLACK = 1e-9
_INSTEAD = "use eluder_dimension_bracket"
_refuse = partial(refuse_above, instead=_INSTEAD)


@dataclass(frozen=True)
class EluderSequence:
    """`pairs[i]` are two rows that make `points[i]` independent at e'^2 = `squared_scale`."""

    points: tuple[int, ...]
    pairs: tuple[tuple[int, int], ...]
    squared_scale: Fraction


@dataclass(frozen=True)
class EluderBracket:
    """low <= dim_E <= high, where `sequence` has `low` points."""

    low: int
    high: int
    sequence: EluderSequence


def eluder_dimension(function_class: FiniteClass, scale: float | Fraction) -> int:
    """Return the eluder dimension dim_E(F, scale) on the pool, decided in exact arithmetic.

    It is the length of the sequence that `eluder_sequence` finds.

    >>> thresholds = FiniteClass([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]])
    >>> eluder_dimension(thresholds, 0.5)
    3
    """
    return len(eluder_sequence(function_class, scale).points)


def eluder_sequence(function_class: FiniteClass, scale: float | Fraction) -> EluderSequence:
    """Return a longest sequence of independent points, with the pairs that show them so."""
    values = exact_table(function_class, instead=_INSTEAD)
    least = exact_length(scale, "scale")
    # A repeated point is never independent, so one copy of each will do.
    distinct = sorted({tuple(values[:, x]): x for x in reversed(range(values.shape[1]))}.values())
    pairs, subsets = math.comb(len(values), 2), 2 ** len(distinct)
    _refuse(len(distinct), MAX_POINTS, of="distinct points for the eluder dimension")
    _refuse(pairs, MAX_PAIRS, of="pairs of functions")
    whole, denominator = whole_numbers(values[:, distinct])
    gaps, floor = distinct_gaps(whole), (least * denominator) ** 2
    levels = np.array(sorted(gap for gap in set(gaps.flat) if gap > floor), dtype=object)
    _refuse(len(gaps) * subsets, MAX_SUMS, of="sums over a subset")
    _refuse(len(levels) * len(gaps) * subsets, MAX_COMPARISONS, of="comparisons")
    if len(levels) * pairs * subsets <= MAX_PLAIN_COMPARISONS:
        sequence, level = eluder.eluder_sequence(whole, least * denominator)
    else:
        sequence, level = _fast_sequence(gaps, levels)
    points = [distinct[place] for place in sequence]
    return _with_pairs(values, points, Fraction(level) / denominator**2, least**2)


def _fast_sequence(gaps: NDArray[Any], levels: NDArray[Any]) -> tuple[tuple[int, ...], int]:
    """The plain search's twin. A number is only its rank: how many levels are at or below it."""
    sums = map(_subset_sums, reported(gaps, "pairs summed over subsets"))
    sum_ranks = np.array([np.searchsorted(levels, row, "right") for row in sums]).T
    gap_ranks = np.searchsorted(levels, gaps, "right")
    longest: list[int] = []
    level = 0
    for rank in reported(range(len(levels)), "scales tried"):
        if np.count_nonzero((gap_ranks > rank).any(axis=0)) > len(longest):
            sequence = _longest_sequence(sum_ranks, rank, gap_ranks > rank)
            if len(sequence) > len(longest):
                longest, level = sequence, levels[rank]
    return tuple(longest), level


def _subset_sums(row: NDArray[Any]) -> NDArray[Any]:
    """Entry A, read as a set of bits, is the sum of `row` over A."""
    sums = np.zeros(1, dtype=object)
    for gap in row:
        sums = np.concatenate([sums, sums + gap])
    return sums


def _longest_sequence(sum_ranks: Indices, rank: int, far: Mask) -> list[int]:
    """Grow all reachable subsets a point at a time, then walk back from one of the largest."""
    last_added = np.zeros(len(sum_ranks), dtype=np.int64)
    subsets = np.zeros(1, dtype=np.int64)
    while True:
        close = sum_ranks[subsets] <= rank
        parents, points = np.nonzero(close.astype(np.float32) @ far.astype(np.float32))
        if not len(points):
            break
        subsets, firsts = np.unique(subsets[parents] | 1 << points, return_index=True)
        last_added[subsets] = points[firsts]
    sequence: list[int] = []
    subset = int(subsets[0])
    while subset:
        sequence.insert(0, int(last_added[subset]))
        subset ^= 1 << sequence[0]
    return sequence


def _with_pairs(
    values: NDArray[Any], points: list[int], level: Fraction, least: Fraction
) -> EluderSequence:
    pairs, squared_scale = [], least
    for step, point in enumerate(points):
        for f, g in combinations(range(len(values)), 2):
            if (values[f, point] - values[g, point]) ** 2 < level:
                continue
            if (before := sum((values[f, x] - values[g, x]) ** 2 for x in points[:step])) < level:
                pairs.append((f, g))
                squared_scale = max(squared_scale, Fraction(before))
                break
    return EluderSequence(tuple(points), tuple(pairs), squared_scale)


def eluder_dimension_bracket(function_class: FiniteClass, scale: float | Fraction) -> EluderBracket:
    """Return a range for dim_E(F, scale), which is one number if the exact search is possible.

    >>> bracket = eluder_dimension_bracket(FiniteClass(np.tri(51, 50, -1)), 0.5)  # thresholds
    >>> bracket.low, bracket.high
    (50, 50)
    """
    with suppress(TooLargeError):
        sequence = eluder_sequence(function_class, scale)
        return EluderBracket(len(sequence.points), len(sequence.points), sequence)
    values, least = function_class.given_values, exact_length(scale, "scale")
    refuse_above(values.size, MAX_BRACKET_CELLS, of="values", instead="use part of the class")
    columns = reported(range(function_class.size), "points compared")
    distinct = {tuple(values[:, x].tolist()): x for x in columns}
    wide = sorted(
        x for one, x in distinct.items() if as_fraction(max(one)) - as_fraction(min(one)) > least
    )
    sequence = _long_sequence(function_class, wide, least**2)
    # The eluder dimension is the table's alone, whatever diversity a subclass gives it.
    high = _most_points(FiniteClass(values[:, wide]), float(least)) if wide else 0
    return EluderBracket(len(sequence.points), high, sequence)


def _most_points(on_wide: FiniteClass, scale: float) -> int:
    """No point or pair serves twice; and with gaps of e or more, each adds e^2/(1 + e^2) to Dim."""
    values = on_wide.exact_values() if on_wide.given_values.dtype == object else on_wide.values
    steps = np.diff(np.sort(values, axis=0), axis=0)
    gap = max(scale, float(steps[steps > 0].min())) ** 2
    by_diversity = (
        on_wide.dimension_bracket()[1] * (1 + _SLACK + gap) / gap if gap > 1e-200 else math.inf
    )
    functions = len(set(map(tuple, values.tolist())))
    return int(min(on_wide.size, math.comb(functions, 2), by_diversity))


def _long_sequence(function_class: FiniteClass, wide: list[int], least: Fraction) -> EluderSequence:
    """Floats find a sequence in part of the class, at a few scales. Fractions then check it."""
    points = wide[:: 1 + len(wide) // (_POINTS_SAMPLED + 1)]
    functions = len(function_class.values)
    most = math.isqrt(2 * _GAPS_SAMPLED // max(len(points), 1))
    rows = np.linspace(0, functions - 1, min(functions, most)).astype(np.int64)
    left, right = rows[np.array(np.triu_indices(len(rows), 1))]
    table = function_class.values[:, points]
    gaps = (table[left] - table[right]) ** 2
    # A point's or a pair's widest gap is where it stops being of use.
    levels = np.append(gaps.max(axis=0, initial=0), gaps.max(axis=1, initial=0)) * (1 - _SLACK)
    if not (levels := np.unique(levels[levels > float(least) * (1 + _SLACK)])).size:
        return EluderSequence((), (), least)
    tried = np.unique(np.quantile(levels, np.linspace(0, 1, _SCALES_SAMPLED), method="lower"))
    found = ((_sparing_steps(gaps, level), level) for level in reported(tried, "scales tried"))
    steps, level = max(found, key=lambda one: len(one[0]))
    kept: list[int] = []
    pairs, squared_scale = [], least
    for place, pair in steps:
        pair_of_rows = int(left[pair]), int(right[pair])
        f, g = (
            map(as_fraction, function_class.given_values[row, [*kept, points[place]]])
            for row in pair_of_rows
        )
        *before, here = ((one - other) ** 2 for one, other in zip(f, g, strict=True))
        if (total := sum(before, Fraction(0))) < float(level) <= here:
            kept.append(points[place])
            pairs.append(pair_of_rows)
            squared_scale = max(squared_scale, total)
    return EluderSequence(tuple(kept), tuple(pairs), squared_scale)


def _sparing_steps(gaps: Floats, level: float) -> list[tuple[int, int]]:
    """Independent points, each with its pair. Each uses up the least of the pairs still close."""
    useful = np.flatnonzero((gaps >= level).any(axis=1))
    shares = np.minimum(gaps[useful], level) / level
    far, sums = shares == 1, np.zeros(len(useful))
    costs, chances = shares.sum(axis=0), far.sum(axis=0)
    steps = []
    while chances.any():
        point, close = int(np.argmin(np.where(chances, costs, np.inf))), sums < 1
        steps.append((point, int(useful[np.argmax(close & far[:, point])])))
        sums += shares[:, point]
        spent = close & (sums >= 1)
        costs, chances = costs - shares[spent].sum(axis=0), chances - far[spent].sum(axis=0)
    return steps

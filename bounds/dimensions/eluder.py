"""Russo and Van Roy's eluder dimension.

A point is independent of those before it, at a scale e', if some pair f, g has
sum over them of (f - g)^2 <= e'^2 < (f - g)(x)^2. The dimension at scale e is the length of the
longest sequence of such points for one e' >= e. It is enough to try e'^2 just below each value
of (f - g)(x)^2 that occurs, and independence depends only on the set of earlier points.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bounds.dimensions.covers import exact_length, exact_table
from reference.active.finite import FiniteClass
from reference.numerics.rational import squared_gaps
from reference.support.arrays import Indices, Mask
from reference.support.limits import refuse_above
from reference.support.progress import reported

MAX_POINTS = 20
MAX_PAIRS = 50_000
MAX_SUMS = 2**24
MAX_COMPARISONS = 2**31

_INSTEAD = "search a few of the points, which gives a lower bound"
_refuse = partial(refuse_above, instead=_INSTEAD)


@dataclass(frozen=True)
class EluderSequence:
    """`pairs[i]` are two rows that make `points[i]` independent at e'^2 = `squared_scale`."""

    points: tuple[int, ...]
    pairs: tuple[tuple[int, int], ...]
    squared_scale: Fraction


def eluder_dimension(function_class: FiniteClass, scale: float | Fraction) -> int:
    """Return dim_E(F, scale) on the pool, decided in exact arithmetic.

    >>> thresholds = FiniteClass([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]])
    >>> eluder_dimension(thresholds, 0.5)
    3
    """
    return len(eluder_sequence(function_class, scale).points)


def eluder_sequence(function_class: FiniteClass, scale: float | Fraction) -> EluderSequence:
    """Return a longest sequence of independent points, with the pairs that show them so."""
    values = exact_table(function_class, instead=_INSTEAD)
    least = exact_length(scale, "scale") ** 2
    # A repeated point is never independent, so one copy of each will do.
    distinct = sorted({tuple(values[:, x]): x for x in reversed(range(values.shape[1]))}.values())
    _refuse(len(distinct), MAX_POINTS, of="distinct points for the eluder dimension")
    _refuse(math.comb(len(values), 2), MAX_PAIRS, of="pairs of functions")
    gaps, unit = squared_gaps(values[:, distinct])
    levels = np.array(sorted(gap for gap in set(gaps.flat) if gap > least * unit), dtype=object)
    _refuse(len(gaps) << len(distinct), MAX_SUMS, of="sums over a subset")
    _refuse(len(levels) * len(gaps) << len(distinct), MAX_COMPARISONS, of="comparisons")

    # From here on a number is only its rank: how many levels are at or below it.
    sums = map(_subset_sums, reported(gaps, "pairs summed over subsets"))
    sum_ranks = np.array([np.searchsorted(levels, row, "right") for row in sums]).T
    gap_ranks = np.searchsorted(levels, gaps, "right")
    longest: list[int] = []
    level = Fraction(0)
    for rank in reported(range(len(levels)), "scales tried"):
        if np.count_nonzero((gap_ranks > rank).any(axis=0)) > len(longest):
            sequence = _longest_sequence(sum_ranks, rank, gap_ranks > rank)
            if len(sequence) > len(longest):
                longest, level = sequence, Fraction(levels[rank], unit)
    return _with_pairs(values, [distinct[place] for place in longest], level, least)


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

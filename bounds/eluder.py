"""Russo and Van Roy's eluder dimension of a finite class of functions, by exhaustive search.

A point x is independent of the points S, at a scale e, if two functions f and g of the class are
close on S and yet far apart at x:

    the sum of (f - g)(z)^2 over z in S  <=  e^2  <  (f - g)(x)^2.

The eluder dimension at a given scale is the length of the longest sequence in which each point is
independent of those before it, for one e that is at least that scale.

The class is a table: `values[f, x]` is the function f at the point x. The answer is exact if the
table holds Python's whole numbers or `Fraction`s, and the scale is one of those too.

Here are the four thresholds on three points. At each point, two of them differ that agree at all
the other points, so every point is independent of the rest.

>>> thresholds = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]])
>>> eluder_dimension(thresholds, scale=Fraction(1, 2))
3
"""

from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Number = Fraction | float
Points = tuple[int, ...]


def eluder_dimension(values: NDArray[Any], scale: Number) -> int:
    """The length of a longest sequence of independent points."""
    sequence, _ = eluder_sequence(values, scale)
    return len(sequence)


def eluder_sequence(values: NDArray[Any], scale: Number) -> tuple[Points, Number]:
    """A longest sequence of independent points, and a level just below which its e^2 lies.

    Raising e never makes a close pair distant, and a pair stays far apart at x until e^2 reaches
    (f - g)(x)^2. So it is enough to try an e^2 just below each such squared gap, called a level.
    """
    gaps = np.array([(f - g) ** 2 for f, g in combinations(values, 2)])  # a row for each pair
    levels = sorted(gap for gap in set(gaps.flat) if gap > scale**2)
    longest: Points = ()
    its_level: Number = 0
    for level in levels:
        sequence = longest_sequence(gaps, level)
        if len(sequence) > len(longest):
            longest, its_level = sequence, level
    return longest, its_level


def longest_sequence(gaps: NDArray[Any], level: Number) -> Points:
    """Lengthen all sequences a point at a time, until none can grow.

    Independence does not depend on the order within S, so one sequence is kept for each set.
    """
    sequences: list[Points] = [()]
    while True:
        longer: dict[Points, Points] = {}
        for S in sequences:
            for x in independent_points(gaps, S, level):
                as_a_set = tuple(sorted((*S, x), reverse=True))
                longer.setdefault(as_a_set, (*S, x))
        if not longer:
            return sequences[0]
        sequences = [longer[as_a_set] for as_a_set in sorted(longer)]  # a tie goes to early points


def independent_points(gaps: NDArray[Any], S: Points, level: Number) -> list[int]:
    """The points that are independent of S, for an e^2 just below `level`."""
    close_pairs = gaps[gaps[:, list(S)].sum(axis=1) < level]
    far_apart = (close_pairs >= level).any(axis=0)
    return [int(x) for x in np.flatnonzero(far_apart)]

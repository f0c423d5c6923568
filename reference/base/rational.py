"""Exact arithmetic on a finite class, done in integers because `Fraction`s are slow."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import combinations
from numbers import Rational
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.progress import reported

Integers = NDArray[Any]  # of Python ints, which never overflow

_FITS_MACHINE_SUMS = 2**40


def as_fraction(value: Any) -> Fraction:
    """A float counts at its binary value; a `Fraction` or a `Decimal` at its own."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return Fraction(value if isinstance(value, Decimal) else float(value))


def squared_gaps(values: NDArray[Any]) -> tuple[Integers, int]:
    """Whole numbers `gaps` and `unit` with (f - g)(x)^2 = gaps[pair, x] / unit.

    Pairs with the same gaps appear once. A class of one function gets a row of zeros.
    """
    scale = math.lcm(*{value.denominator for value in values.flat})
    rows = np.array([[int(value * scale) for value in row] for row in values], dtype=object)
    pairs = reported(combinations(rows, 2), "pairs of functions", math.comb(len(rows), 2))
    distinct = {tuple((left - right) ** 2) for left, right in pairs}
    return np.array(sorted(distinct) or [(0,) * values.shape[1]], dtype=object), scale**2


class ExactDiversity:
    """D^2 of some columns of `gaps`, when column j has been queried `counts[j]` times."""

    def __init__(self, gaps: Integers, unit: int) -> None:
        self._gaps = gaps.astype(np.int64) if unit < _FITS_MACHINE_SUMS else gaps
        self._unit = unit
        self.rounded = (gaps / unit).astype(float)

    def __call__(self, counts: Sequence[int], points: list[int]) -> list[Fraction]:
        # Floats rule out the pairs that are clearly not the largest; integers decide the rest.
        times = np.array(counts)
        ratios = self.rounded.T[points] / (1 + self.rounded @ times)
        places, pairs = np.nonzero(
            ratios >= ratios.max(axis=1, keepdims=True) * (1 - 1e-9) - 1e-300
        )
        tops = self._gaps[pairs, np.array(points, dtype=np.int64)[places]].tolist()
        bottoms = (self._unit + self._gaps[pairs] @ times).tolist()
        best = [(0, 1)] * len(points)
        for place, top, bottom in zip(places.tolist(), tops, bottoms, strict=True):
            if top * best[place][1] > best[place][0] * bottom:
                best[place] = top, bottom
        return [Fraction(top, bottom) for top, bottom in best]

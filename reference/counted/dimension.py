"""Dim's bracket for a list of atoms, each with a number of copies, without listing the copies."""

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.classes.finite import FiniteClass
from reference.classes.information import ROUNDING, dimension_range
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass

_SUMMED_SINGLY = 16


def dimension_bracket(
    function_class: FunctionClass, atoms: Indices, copies: Indices
) -> tuple[float, float]:
    """The class's own (low, high), as it would be with every copy written out in this order."""
    if isinstance(function_class, RidgeClass):
        points = function_class.features[atoms]
        return dimension_range(np.sqrt(copies)[:, None] * points, (points**2).sum(axis=1).max())
    assert isinstance(function_class, FiniteClass)
    offsets = function_class.values[:, atoms] - function_class.values[0, atoms]
    widest, centred = np.ptp(offsets, axis=0) ** 2, offsets - offsets.mean(axis=0)
    _, high = dimension_range((np.sqrt(2.0 * copies) * centred).T, widest.max())
    rising = np.argsort(widest)
    low = max(ordering_sum(offsets, copies), ordering_sum(offsets[:, rising], copies[rising]))
    return low * (1 - ROUNDING), high


def ordering_sum(values: Floats, copies: Indices) -> float:
    """The sum of D^2 over the copies of a finite class's columns, in this order."""
    return sum_over_copies(first_scores(values, copies), copies)


def first_scores(values: Floats, copies: Indices) -> Floats:
    """D^2 of the first copy of each column, given all the copies of the columns before it."""
    scores = np.zeros(len(copies))
    for row in range(1, len(values)):
        gaps = (values[:row] - values[row]) ** 2
        before = np.zeros_like(gaps)
        np.cumsum((copies * gaps)[:, :-1], axis=1, out=before[:, 1:])
        scores = np.maximum(scores, (gaps / (1 + before)).max(axis=0))
    return scores


def sum_over_copies(scores: Floats, copies: Indices) -> float:
    """Copy i of an atom scores s/(1 + i s). The sum is never too large, and within 1e-9."""
    steps = np.arange(_SUMMED_SINGLY)[:, None]
    singly = (steps < copies) * scores / (1 + steps * scores)
    # The rest by Euler and Maclaurin's series, cut after a negative term.
    rest = np.maximum(copies - _SUMMED_SINGLY, 0)
    start = scores / (1 + _SUMMED_SINGLY * scores)
    end = start / (1 + rest * start)
    ends = (start - end) / 2 + (start**2 - end**2) / 12 - (start**4 - end**4) / 120
    return float(singly.sum() + (np.log1p(rest * start) + ends).sum())

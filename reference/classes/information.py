"""Brackets of Dim. By Remark 6, a log-determinant pins down the sum of squared diversities."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Floats, Indices
from reference.base.progress import reported

ROUNDING = 1e-12  # each end of a bracket moves outward by this share, so that it is certain
_MOST_GAPS = 4e8  # with more, a table's lower bound uses part of the class, which is safe
_SUMMED_SINGLY = 16


def log_determinant(features: Floats) -> float:
    """logdet(I + G) for the rows' Gram matrix G, which is also logdet A if they were all picked."""
    return float(np.log1p(np.linalg.svd(features, compute_uv=False) ** 2).sum())


def dimension_range(features: Floats, largest: float) -> tuple[float, float]:
    """The range of sum_t s_t, where s_t = x_t' A_t^-1 x_t <= `largest`, in any order of the rows.

    The sum of log(1 + s_t) is logdet(I + G), and s / log(1 + s) grows with s from 1.
    """
    logdet = log_determinant(features)
    stretch = float(largest) / math.log1p(largest) if largest > 0 else 1.0
    return logdet * (1 - ROUNDING), stretch * logdet * (1 + ROUNDING)


def table_range(values: NDArray[Any], copies: Indices) -> tuple[float, float]:
    """Dim's bracket for a finite class, on a pool with `copies[x]` copies of its column x.

    The ends are the sum for one ordering, and the bound of a linear class that holds every f - g.
    """
    # Subtracting before rounding keeps small gaps accurate, and equal rows exactly equal.
    offsets = (values - values[0]).astype(float)
    widest, centred = np.ptp(offsets, axis=0) ** 2, offsets - offsets.mean(axis=0)
    _, high = dimension_range((np.sqrt(2.0 * copies) * centred).T, widest.max(initial=0))
    some = offsets[:: math.ceil(len(offsets) * math.sqrt((1 + len(copies)) / _MOST_GAPS))]
    low = max(
        sum_over_copies(first_scores(some[:, order], copies[order]), copies[order])
        for order in (np.arange(len(copies)), np.argsort(widest))
    )
    return low * (1 - ROUNDING), high


def first_scores(values: Floats, copies: Indices) -> Floats:
    """D^2 of the first copy of each column, given all the copies of the columns before it."""
    scores = np.zeros(len(copies))
    for row in reported(range(1, len(values)), "functions compared for Dim's bracket"):
        gaps = (values[:row] - values[row]) ** 2
        before = np.zeros_like(gaps)
        np.cumsum((copies * gaps)[:, :-1], axis=1, out=before[:, 1:])
        scores = np.maximum(scores, (gaps / (1 + before)).max(axis=0))
    return scores


def sum_over_copies(scores: Floats, copies: Indices) -> float:
    """Copy i of an atom scores s/(1 + i s). The sum is never too large, and within 1e-9."""
    steps = np.arange(min(_SUMMED_SINGLY, copies.max(initial=0)))[:, None]
    singly = (steps < copies) * scores / (1 + steps * scores)
    # The rest by Euler and Maclaurin's series, cut after a negative term.
    rest = np.maximum(copies - _SUMMED_SINGLY, 0)
    start = scores / (1 + _SUMMED_SINGLY * scores)
    end = start / (1 + rest * start)
    ends = (start - end) / 2 + (start**2 - end**2) / 12 - (start**4 - end**4) / 120
    return float(singly.sum() + (np.log1p(rest * start) + ends).sum())

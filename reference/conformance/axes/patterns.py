"""Cases with a pattern that a program might detect, and then take a shortcut on."""

import math
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Signs
from reference.conformance.axes.cores import linear_case, shuffled, signs, width_that_picks
from reference.conformance.generated import ALGORITHM_2
from reference.conformance.stream import draw, rounded
from reference.files.cases import Case


def redundant(size: int) -> Case:
    """Of 19 features, the first is constant, and the last five repeat the five after it."""
    cells = draw("redundant", 1000, size, 13)
    rows = np.column_stack([np.full(size, 1000), cells, cells[:, :5]])
    return linear_case(rows / 5000, width=1)


def nearly_round(gap: float, size: int = 263) -> Case:
    """The point in the middle of the pool has squared length 1, and all others have 1 - `gap`."""
    rows = 2 * draw("directions", 500, size, 5) + 1
    squares = np.full(size, 1 - gap)
    squares[size // 2] = 1
    return linear_case(rows * np.sqrt(squares / (rows**2).sum(axis=1))[:, None], width=0.9)


def binary(ones: int, size: int = 41) -> Case:
    """Every cell is 0 or one other number. The rows have 0, 3, 6, ... zeros, in a shuffled order.

    The best row thus has `ones` cells that are not 0.
    """
    ranks = shuffled(size * ones).reshape(size, ones).argsort(axis=1)
    cells = ranks >= 3 * shuffled(size)[:, None]
    return linear_case(cells / (math.isqrt(ones) + 1), signs("binary", size), width=0.9)


def binary_finite(ones: int) -> Case:
    """The constants 0 and 1, on so many points that stage 1 picks `ones` and leaves some."""
    width = rounded(0.5 * math.sqrt(ones + 0.5))
    labels = np.ones(ones + 40, dtype=np.int64)
    return _finite(np.outer([0.0, 1.0], labels), labels, width=width, omega=50)


def whitened(features: int, bases: int = 33) -> Case:
    """The pool is made of whole orthogonal bases, so its X'X is a multiple of I.

    A stage picks only part of the pool, and its A is not diagonal.
    """
    blocks = []
    for normal, length in zip(
        draw("mirrors", 1000, bases, features), np.linspace(0.5, 1, bases), strict=True
    ):
        mirror = np.eye(features) - 2 * np.outer(normal, normal) / (normal @ normal)
        blocks.append(length * mirror)
    return linear_case(np.vstack(blocks)[shuffled(bases * features)], width=0.9)


def lopsided(share: float, picks: int = 301) -> Case:
    """This share of the picks have the label -1. Their fit gives pseudo-labels of both signs."""
    lengths = np.linspace(0.8, 1, picks).round(6)
    labels = np.where(shuffled(picks) < round(share * picks), -1, 1)
    others = np.linspace(-0.7, 0.7, 20).round(6)
    pool = np.append(lengths, others)[:, None]
    labels = np.append(labels, np.where(others > 0, 1, -1))
    return linear_case(pool, labels, width=width_that_picks(lengths, shortest=0.75))


def needle(functions: int, size: int = 1_031) -> Case:
    """The last function differs from the first at just one point, where all the others agree.

    That point must be picked, so a program that takes the two functions for one misses a pick.
    """
    lengths = draw("quiet", 9, size) / 1000
    lengths[shuffled(size)[:12]] = np.linspace(0.8, 1, 12).round(6)
    place = shuffled(size)[12]
    lengths[place] = 0
    values = _fan(functions - 1, lengths)
    values = np.vstack([values, values[0]])
    values[-1, place] += 0.3126  # the threshold is 0.3125
    return _finite(values, signs("needle", size), width=1.6, omega=size)


def reversal(picks: int, functions: int = 37) -> Case:
    """Stage 1 has this many picks, and stage 2 about four times as many.

    Their labels are +1 until a fifth of the way through stage 2, and -1 from there on.
    """
    size = 5 * picks + 100
    lengths = np.linspace(1, 0.9, size).round(6)
    labels = np.where(np.arange(size) < 1.8 * picks, 1, -1)
    width = width_that_picks(lengths[:picks], shortest=lengths[picks] * 1.001)
    order = shuffled(size)
    return _finite(_fan(functions, lengths[order]), labels[order], width=width, omega=2 * picks)


def _fan(functions: int, lengths: Floats) -> Floats:
    """Functions that are evenly spaced about 1/2. At each point, their range is its length."""
    return (0.5 + np.outer(np.linspace(-0.5, 0.5, functions), lengths)).round(6)


def _finite(values: Floats, labels: Signs, *, width: float, omega: int) -> Case:
    settings: dict[str, Any] = ALGORITHM_2 | {"omega": omega}
    return Case(id="core", values=values, labels=labels, width=width, **settings)

"""Brings features on any scale into the unit ball, where Algorithm 1 needs them."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Floats, Mask, Record
from reference.base.frames import ColumnNames, column_names, refuse_other_columns
from reference.base.inputs import as_choice, as_numbers, column_precisions, dense

METHODS = ("longest", "rows")


@dataclass(frozen=True, eq=False)
class Scaling(Record):
    """x becomes (x - mean) / spread, gains a last coordinate 1 if `intercept`, and is shrunk.

    The method "longest" divides it by `longest`, the greatest such length in the pool, and
    "rows" by its own length. In a constant column, a value within `rounding` of the mean is 0.
    """

    method: str
    intercept: bool
    mean: Floats
    spread: Floats
    longest: float
    rounding: Floats | None = None
    _columns: ColumnNames = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self._freeze(np.float64, "mean", "spread", "rounding")

    def apply(self, points: ArrayLike) -> Floats:
        """Scale new points as the pool was. Under "longest" an outlier may end up past 1."""
        matrix = as_numbers(points, "points", axes=2)
        if matrix.shape[1] != len(self.mean):
            raise ValueError(
                f"points has {matrix.shape[1]} columns, but the scaling was made for"
                f" {len(self.mean)}; give the pool's columns, without the intercept"
            )
        refuse_other_columns(points, self._columns)
        rows = self._standardised(matrix)
        if self.method == "longest":
            return rows / self.longest
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.where(lengths > 0, lengths, 1)

    def _standardised(self, matrix: Floats) -> Floats:
        with np.errstate(over="ignore"):
            rows = matrix - self.mean
            if self.rounding is not None:
                rows[np.abs(rows) <= self.rounding] = 0
            rows /= self.spread
        if not np.isfinite(rows).all():
            raise ValueError("the features are too large to scale; divide them by a constant first")
        return np.column_stack([rows, np.ones(len(rows))]) if self.intercept else rows


def scale_to_unit_ball(
    pool: ArrayLike, method: str = "longest", *, intercept: bool = False
) -> tuple[Floats, Scaling]:
    """Standardise the columns and shrink the rows; return the new pool and how it was made.

    The method "longest" divides every row by the length of the longest, which keeps a linear model
    linear. "rows" brings each row to length 1, which suits a pool with a few huge rows. A column
    that is constant, up to rounding, becomes 0. Without `intercept`, a linear classifier passes
    through the pool's mean.

    >>> scale_to_unit_ball([[10], [20], [30]])[0].tolist()
    [[-1.0], [0.0], [1.0]]
    """
    as_choice(method, "method", METHODS)
    given = dense(pool, "pool")
    matrix = as_numbers(given, "pool", axes=2)
    # In units of a power of two near its largest entry, no column's squares leave the range.
    unit = np.ldexp(0.5, np.frexp(np.abs(matrix).max(axis=0))[1])
    rounding = _rounding(matrix, given.dtype)
    varies = np.ptp(matrix / unit, axis=0) > rounding / unit
    _warn_of_widened_noise(matrix, given.dtype, varies)
    mean = np.where(varies, unit * (matrix / unit).mean(axis=0), matrix[0])
    spread = unit * (matrix / unit).std(axis=0)
    spread = np.where(varies & (spread > 0), spread, 1.0)
    scaling = Scaling(method, bool(intercept), mean, spread, 1.0, np.where(varies, 0, rounding))
    lengths = np.linalg.norm(scaling._standardised(matrix), axis=1)
    scaling = replace(scaling, longest=float(lengths.max()) or 1.0, _columns=column_names(pool))
    return scaling.apply(matrix), scaling


def _rounding(matrix: Floats, given: np.dtype[Any]) -> Floats:
    """How far rounding alone can spread each column. Whole numbers are exact, unless huge."""
    narrow = given in (np.float16, np.float32)
    epsilon = float(np.finfo(given if narrow else np.float64).eps)
    largest = np.abs(matrix).max(axis=0)
    exact = (matrix == np.round(matrix)).all(axis=0) & (largest <= 2 / epsilon)
    # A narrow type has few digits to spare, so less is put down to rounding there.
    return np.where(exact, 0, (4 if narrow else 16) * epsilon * largest)


def _warn_of_widened_noise(matrix: Floats, given: np.dtype[Any], varies: Mask) -> None:
    """A float32 column that arrives as float64 may be constant, or its few values may be exact."""
    noise = 4 * column_precisions(matrix, given) * np.abs(matrix).max(axis=0)
    with np.errstate(over="ignore"):
        doubtful = np.flatnonzero(varies & (np.ptp(matrix, axis=0) <= noise))
    whole = (matrix[:, doubtful] % 1 == 0).all(axis=0)
    if (doubtful := doubtful[~whole]).size:
        warnings.warn(
            f"feature {doubtful[0]} varies no more than rounding to float32 would explain, and "
            "scaling magnifies that variation; if it is meant to be constant, leave it out",
            stacklevel=3,
        )

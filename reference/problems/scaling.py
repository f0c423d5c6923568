"""Brings features on any scale into the unit ball, where Algorithm 1 needs them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from reference.base.arrays import Floats, Record, ignoring_underflow
from reference.base.frames import ColumnNames, column_names, refuse_other_columns
from reference.base.inputs import as_choice, as_numbers, column_precisions, dense

METHODS = ("longest", "rows")
_LEAST_SPREAD = 1e-13  # as a share of a feature's size; rounding is a thousandth of that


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

    @ignoring_underflow
    def apply(self, points: ArrayLike) -> Floats:
        """Scale new points as the pool was. Under "longest" an outlier may end up past 1."""
        matrix = as_numbers(points, "points", axes=2)
        if matrix.shape[1] != len(self.mean):
            raise ValueError(
                f"points has {matrix.shape[1]} columns, but the scaling was made for"
                f" {len(self.mean)}; give the pool's columns, without the intercept"
            )
        refuse_other_columns(points, self._columns)
        return self._shrunk(self._standardised(matrix))

    def _shrunk(self, rows: Floats) -> Floats:
        lengths = _lengths(rows) if self.method == "rows" else np.array([self.longest])
        rows /= np.where(lengths > 0, lengths, 1)[:, None]
        return rows

    def _standardised(self, matrix: Floats) -> Floats:
        with np.errstate(over="ignore"):
            rows = matrix - self.mean
            if self.rounding is not None:
                rows[(rows <= self.rounding) & (rows >= -self.rounding)] = 0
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
    rows, scaling = scaled(matrix, method, intercept=intercept, given=given.dtype)
    for feature in range(matrix.shape[1]):
        _refuse_lost_digits(pool, matrix[:, feature], feature)
        if not np.asarray(scaling.rounding)[feature]:
            _refuse_widened_noise(matrix[:, [feature]], given.dtype, feature)
    return rows, replace(scaling, _columns=column_names(pool))


@ignoring_underflow
def scaled(
    matrix: Floats, method: str, *, intercept: bool, given: DTypeLike = np.float64
) -> tuple[Floats, Scaling]:
    """`scale_to_unit_ball` without its checks, for a table that a stored run has accepted."""
    # In units of a power of two near its largest entry, no column's squares leave the range.
    largest = np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    unit = np.ldexp(0.5, np.frexp(largest)[1])
    rounding = _rounding(matrix, largest, np.dtype(given))
    in_units = matrix / unit
    varies, centre = np.ptp(in_units, axis=0) > rounding / unit, in_units.mean(axis=0)
    in_units -= centre  # in place, since a pool may fill much of the memory
    spread = unit * np.sqrt(np.square(in_units, out=in_units).mean(axis=0))
    del in_units
    mean = np.where(varies, unit * centre, matrix[0])
    spread = np.where(varies & (spread > 0), spread, 1.0)
    scaling = Scaling(method, bool(intercept), mean, spread, 1.0, np.where(varies, 0, rounding))
    rows = scaling._standardised(matrix)
    scaling = replace(scaling, longest=float(_lengths(rows).max()) or 1.0)
    return scaling._shrunk(rows), scaling


def _lengths(rows: Floats) -> Floats:
    blocks = np.array_split(rows, 1 + rows.size // 2**20)  # norm makes a copy of what it is given
    return np.concatenate([np.linalg.norm(block, axis=1) for block in blocks])


def _rounding(matrix: Floats, largest: Floats, given: np.dtype[Any]) -> Floats:
    """How far rounding alone can spread each column. Whole numbers are exact, unless huge."""
    narrow = given in (np.float16, np.float32)
    epsilon = float(np.finfo(given if narrow else np.float64).eps)
    exact = (matrix == np.round(matrix)).all(axis=0) & (largest <= 2 / epsilon)
    # A narrow type has few digits to spare, so less is put down to rounding there.
    return np.where(exact, 0, (4 if narrow else 16) * epsilon * largest)


def _refuse_lost_digits(pool: Any, column: Floats, feature: int) -> None:
    """Past 2^53 a float cannot hold every whole number, so a narrow spread is lost."""
    largest = float(np.abs(column).max())
    if largest <= 2**53 or column.max() / largest - column.min() / largest > _LEAST_SPREAD:
        return
    as_given = np.asarray(pool.toarray() if hasattr(pool, "toarray") else pool, dtype=object)
    if hasattr(pool, "iloc"):  # numpy would first give all the columns one type
        as_given = pool.astype(object).to_numpy()
    values = set(as_given[:, feature].tolist())
    # Ids and times fit in 64 bits. A larger float that varies so little is constant up to rounding.
    if len(values) > 1 and (largest < 2**64 or all(isinstance(one, int) for one in values)):
        raise ValueError(
            f"feature {feature} is about {largest:.3g} in size, and varies too little for floating "
            "point to tell its values apart; subtract its least value first"
        )


@np.errstate(all="ignore")
def _refuse_widened_noise(column: Floats, given: np.dtype[Any], feature: int) -> None:
    """A float32 column that arrives as float64 may be constant, or its few values may be exact."""
    spread, largest = np.ptp(column), np.abs(column).max()
    if not 0 < spread <= 4 * np.finfo(np.float16).eps * largest or (column % 1 == 0).all():
        return
    if spread <= 4 * column_precisions(column, given)[0] * largest:
        raise ValueError(
            f"feature {feature} varies no more than rounding to float32 or float16 would explain; "
            "leave it out if it is constant, and otherwise subtract its mean first"
        )

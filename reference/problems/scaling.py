"""Brings features on any scale into the unit ball, where Algorithm 1 needs them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reference.support.arrays import Floats, Record
from reference.support.inputs import as_choice, as_numbers

METHODS = ("longest", "rows")


@dataclass(frozen=True, eq=False)
class Scaling(Record):
    """x becomes (x - mean) / spread, gains a last coordinate 1 if `intercept`, and is shrunk.

    The method "longest" divides it by `longest`, the greatest such length in the pool, and
    "rows" by its own length.
    """

    method: str
    intercept: bool
    mean: Floats
    spread: Floats
    longest: float

    def __post_init__(self) -> None:
        self._freeze(np.float64, "mean", "spread")

    def apply(self, points: ArrayLike) -> Floats:
        """Scale new points as the pool was. Under "longest" an outlier may end up past 1."""
        matrix = as_numbers(points, "points", axes=2)
        if matrix.shape[1] != len(self.mean):
            raise ValueError(
                f"points has {matrix.shape[1]} columns, but the scaling was made for"
                f" {len(self.mean)}; give the pool's columns, without the intercept"
            )
        rows = _standardised(matrix, self.mean, self.spread, self.intercept)
        if self.method == "longest":
            return rows / self.longest
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.where(lengths > 0, lengths, 1)


def scale_to_unit_ball(
    pool: ArrayLike, method: str = "longest", *, intercept: bool = False
) -> tuple[Floats, Scaling]:
    """Standardise the columns and shrink the rows; return the new pool and how it was made.

    "longest" divides every row by the longest, which keeps a linear model linear. "rows" brings
    each row to length 1, which suits a pool with a few huge rows. A constant column becomes 0.
    Without `intercept`, a linear classifier passes through the pool's mean.

    >>> scale_to_unit_ball([[10], [20], [30]])[0].tolist()
    [[-1.0], [0.0], [1.0]]
    """
    as_choice(method, "method", METHODS)
    matrix = as_numbers(pool, "pool", axes=2)
    # In units of a power of two near its largest entry, no column's squares leave the range.
    unit = np.ldexp(0.5, np.frexp(np.abs(matrix).max(axis=0))[1])
    varies = matrix.max(axis=0) > matrix.min(axis=0)
    mean = np.where(varies, unit * (matrix / unit).mean(axis=0), matrix[0])
    spread = unit * (matrix / unit).std(axis=0)
    spread = np.where(varies & (spread > 0), spread, 1.0)
    lengths = np.linalg.norm(_standardised(matrix, mean, spread, intercept), axis=1)
    scaling = Scaling(method, bool(intercept), mean, spread, float(lengths.max()) or 1.0)
    return scaling.apply(matrix), scaling


def _standardised(matrix: Floats, mean: Floats, spread: Floats, intercept: bool) -> Floats:
    with np.errstate(over="ignore"):
        rows = (matrix - mean) / spread
    if not np.isfinite(rows).all():
        raise ValueError("the features are too large to scale; divide them by a constant first")
    return np.column_stack([rows, np.ones(len(rows))]) if intercept else rows

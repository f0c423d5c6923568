"""Accepts a file's rows as they are, if only rounding in the file took any past length 1."""

from collections.abc import Sequence

import numpy as np

from reference.files.reading import note
from reference.files.table import Table
from reference.support.arrays import Floats
from reference.support.inputs import as_unit_ball_pool
from reference.support.limits import TooLargeError

_LEAST_DIGITS = 3  # 0.8 or 0.75 is more likely meant than rounded
_FLOAT32_DIGITS = 9
_CELLS_EXAMINED = 2_000


def within_unit_ball(table: Table, columns: Sequence[int], points: Floats, mend: str) -> Floats:
    """`points`, read from these columns. `mend` is the advice for a row that is too long."""
    try:
        return as_unit_ball_pool(points)
    except TooLargeError:
        raise
    except ValueError:
        pass  # it knows the rounding of binary floats, and not that of decimals
    arithmetic, printing = _rounding(table, columns)
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(points, axis=1)
        shortest = np.linalg.norm(np.maximum(np.abs(points) - printing, 0), axis=1)
    allowed = 1 + arithmetic * (2 + np.sqrt(len(columns)))
    if (too_long := np.flatnonzero(shortest > allowed)).size:
        problem = f"it has length {lengths[too_long[0]]:.10g}, and no row may be longer than 1"
        raise table.complaint(too_long[0], None, f"{problem}; {mend}")
    note(
        table.path,
        f"rounding left {np.sum(lengths > 1):,} rows up to {lengths.max() - 1:.1g} longer than 1;"
        " they were shortened to 1",
    )
    return as_unit_ball_pool(points / np.maximum(lengths, 1)[:, None])


def _rounding(table: Table, columns: Sequence[int]) -> tuple[float, float]:
    """The precision in which the rows may have been computed, and the error of printing them."""
    types = {table.columns[column].dtype for column in columns}
    if floats := [float(np.finfo(kind).eps) for kind in types if kind.kind == "f"]:
        return max(floats), 0.0
    rows = 1 + _CELLS_EXAMINED // len(columns)
    digits = max(_digits(str(cell)) for j in columns for cell in table.columns[j][:rows].tolist())
    arithmetic = float(np.finfo(np.float32 if digits <= _FLOAT32_DIGITS else float).eps)
    return arithmetic, 0.5 * 10.0**-digits if digits >= _LEAST_DIGITS else 0.0


def _digits(cell: str) -> int:
    """To how many places the cell's format would give a number just below 1."""
    mantissa, _, exponent = cell.lower().replace(",", ".").partition("e")
    significant = len("".join(filter(str.isdecimal, mantissa)).lstrip("0"))
    return significant if exponent else min(significant, len(mantissa.partition(".")[2]))

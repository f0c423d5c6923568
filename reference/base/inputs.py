"""Turns what a user passes into checked arrays and numbers. The input itself is never changed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Floats, Indices, Mask, as_array, read_only
from reference.base.limits import refuse_above

MAX_CELLS = 500_000_000
MAX_FEATURES = 5_000
LONGEST_ROW = 1.005  # rounding to the coarsest floats, bfloat16, can add 0.4% to a length
PAST_ONE = 1e-6  # what rounding may add to a probability, in single precision too


def as_numbers(values: Any, name: str, *, axes: int) -> Floats:
    """A non-empty, finite vector (one axis) or matrix (two), in float64 that nobody can change."""
    array = dense(values, name)
    if array.size == 0:
        raise ValueError(f"{name} is empty (shape {array.shape}); it needs at least one number")
    if array.ndim != axes:
        form = "a flat list" if axes == 1 else "a table of rows, such as [[0.5], [1.0]]"
        found = f"shape {array.shape}" if array.ndim else f"type {type(array.item()).__name__}"
        raise ValueError(f"{name} has {found}; it must be {form}")
    if array.dtype.kind == "O":
        for position, cell in np.ndenumerate(array):
            if isinstance(cell, str | bytes | complex) or not hasattr(cell, "__float__"):
                raise ValueError(f"{name} row {position[0]} holds {cell!r}, which is no number")
    elif array.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds values such as {array.flat[0].item()!r}, not real numbers")
    try:
        is_frozen = array.dtype == np.float64 and array.base is None and not array.flags.writeable
        numbers = array if is_frozen else np.array(array, np.float64, order="C")
        numbers.flags.writeable = False
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for floating point") from None
    if not np.isfinite(numbers).all():
        row = np.argwhere(~np.isfinite(numbers))[0, 0]
        raise ValueError(f"{name} row {row} holds NaN or infinity; mend or remove that row")
    return numbers


def dense(values: Any, name: str) -> NDArray[Any]:
    """An array from nested lists, a DataFrame (by position) or a sparse matrix."""
    _refuse_cells(getattr(values, "shape", ()), name)
    array = as_array(values.toarray() if hasattr(values, "toarray") else values, name)
    if array.dtype.kind in "SU" and array.size:
        # One stray string turns all the numbers into strings, and a message would blame the first.
        cells = as_array(values, name, object)
        return array if isinstance(cells.flat[0], str | bytes) else cells
    return array


def _refuse_cells(shape: tuple[int, ...], name: str) -> None:
    instead = "use fewer rows or columns"
    refuse_above(math.prod(shape), MAX_CELLS, of=f"cells for {name}", instead=instead)


def table_shape(values: Any, name: str) -> tuple[int, int]:
    """Its rows and columns, so that a limit can be met before anything large is copied."""
    shape = values.shape if hasattr(values, "shape") else dense(values, name).shape
    _refuse_cells(shape, name)
    rows, columns = shape if len(shape) == 2 else as_numbers(values, name, axes=2).shape
    return rows, columns


def as_unit_ball_pool(pool: Any) -> Floats:
    """A pool whose rows are no longer than 1, up to rounding."""
    instead = "project the pool to fewer columns"
    refuse_above(table_shape(pool, "pool")[1], MAX_FEATURES, of="features", instead=instead)
    points = as_numbers(pool, "pool", axes=2)
    with np.errstate(over="ignore", under="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    if (long := np.flatnonzero(lengths > LONGEST_ROW)).size:
        raise ValueError(
            f"pool row {long[0]} has length {lengths[long[0]]:.12g}, and no row may be longer than "
            "1; scale the pool with reference.scale_to_unit_ball, "
            "or with --scale longest or --scale rows"
        )
    return points


def precision(values: Floats, given: np.dtype[Any]) -> float:
    """Their machine epsilon. Judged by value too, since float32 often arrives already widened."""
    if given == np.float16:
        return float(np.finfo(np.float16).eps)
    with np.errstate(all="ignore"):
        single = (values.astype(np.float32) == values).all()
    return float(np.finfo(np.float32 if single else float).eps)


def column_precisions(table: Floats, given: np.dtype[Any]) -> Floats:
    """The `precision` of each column. Whole numbers that only happen to fit float32 are exact."""
    least = np.where(_was_half(table), float(np.finfo(np.float16).eps), np.finfo(float).eps)
    if given in (np.float16, np.float32):
        return np.maximum(least, precision(table, given))
    exact = (table == np.round(table)).all(axis=0)
    if precision(table, given) > np.finfo(float).eps:  # every large float32 is a whole number
        exact &= np.abs(table).max(axis=0) < 2**23
    return np.maximum(least, np.where(exact, 0, [precision(column, given) for column in table.T]))


def _was_half(table: Floats) -> Mask:
    """Which columns fit float16 and need its last bits. Values such as 293.25 are just exact."""
    with np.errstate(all="ignore"):
        half = table.astype(np.float16)
    rounded = (half.view(np.uint16) % 4 != 0) & (table % (1 / 16) != 0)
    return np.asarray((half == table).all(axis=0) & rounded.any(axis=0))


def as_probabilities(values: Any, name: str, *, axes: int) -> Floats:
    numbers = as_numbers(values, name, axes=axes)
    if (outside := np.argwhere((numbers < -PAST_ONE) | (numbers > 1 + PAST_ONE))).size:
        place = "".join(f"[{index}]" for index in outside[0])
        raise ValueError(f"{name}{place} is {numbers[tuple(outside[0])]}; it must lie in [0, 1]")
    is_inside = 0 <= numbers.min() <= numbers.max() <= 1
    return numbers if is_inside else read_only(numbers.clip(0, 1), float)


def as_indices(
    values: Any, name: str, size: int, *, repeats: bool = False, any_order: bool = False
) -> Indices:
    """Positions in a pool of `size` points. They may come as a set only if `any_order` will do."""
    if any_order and isinstance(values, set | frozenset):
        values = list(values)
    array = as_array(values, name)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a flat list of whole numbers: positions in the pool")
    if (outside := array[(array < 0) | (array >= size)]).size:
        raise ValueError(f"{name} holds {outside[0]}, outside the pool's 0 to {size - 1}")
    indices = array.astype(np.int64)
    if not repeats:
        ordered = np.sort(indices)
        if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
            raise ValueError(f"{name} holds {repeated[0]} twice; a point can be used only once")
    return indices


def as_whole_number(value: Any, name: str, *, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def as_number(value: Any, name: str, interval: str) -> float:
    """A real number in an interval written as in mathematics, such as "(0, 1]"."""
    low, high = map(float, interval[1:-1].split(","))
    if isinstance(value, Real) and not isinstance(value, bool):
        try:
            number = float(value)
        except OverflowError:
            raise ValueError(f"{name} is too large for floating point") from None
        above = number >= low if interval[0] == "[" else number > low
        below = number <= high if interval[-1] == "]" else number < high
        if above and below:
            return number
    raise ValueError(f"{name} must be a number in {interval}, not {value!r}")


def as_choice(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def as_choice_or_positive(value: Any, name: str, choices: Collection[str]) -> str | float:
    if not isinstance(value, str):
        return as_number(value, name, "(0, inf)")
    if value not in choices:
        words = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be {words} or a positive number, not {value!r}")
    return value

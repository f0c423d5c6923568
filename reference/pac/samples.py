"""Checks on a sample S. It may be empty: an array of no rows still says how many columns."""

from typing import Any

import numpy as np

from reference.support.arrays import Floats, Mask
from reference.support.inputs import as_numbers, dense
from reference.support.labels import as_label_array


def as_points(points: Any, columns: int | None = None, *, name: str = "points") -> Floats:
    table = dense(points, name)
    no_rows = table.ndim == 2 and len(table) == 0
    numbers = np.zeros(table.shape) if no_rows else as_numbers(table, name, axes=2)
    if columns is not None and numbers.shape[1] != columns:
        raise ValueError(f"{name} has {numbers.shape[1]} columns; it needs {columns}")
    return numbers


def as_bits(points: Any, columns: int | None = None) -> Mask:
    """Points of {0,1}^n, one to a row."""
    numbers = as_points(points, columns)
    if (strays := np.argwhere((numbers != 0) & (numbers != 1))).size:
        row, column = strays[0]
        raise ValueError(f"points[{row}][{column}] is {numbers[row, column]:g}; it must be 0 or 1")
    return numbers.astype(bool)


def as_answers(values: Any, name: str) -> Mask:
    """True for 1 and True; False for 0, -1 and False."""
    array = np.asarray(values)
    try:
        met = set(array.ravel().tolist())
    except TypeError:
        raise ValueError(f"{name} holds lists or other values that are not labels") from None
    if not (met <= {0, 1} or met <= {-1, 1}):
        listed = ", ".join(sorted(map(repr, met))[:8])
        raise ValueError(f"{name} holds {listed}; use 0 and 1, -1 and +1, or False and True")
    return np.asarray(array == 1)


def as_labels(labels: Any, count: int) -> Mask:
    return as_answers(as_label_array(labels, count, each="example"), "labels")

"""A pool from a table: which columns are features and labels, and how the rows are scaled."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reference.files.columns import as_floats, numeric_columns
from reference.files.labels import Labels, as_labels
from reference.files.reading import FilePath, naming, note
from reference.files.scaling import Scaling, scale_to_unit_ball
from reference.files.table import Table
from reference.files.tables import read_table
from reference.files.unit_ball import within_unit_ball
from reference.support.arrays import Floats

_ROWS_TO_SUSPECT_A_COUNTER = 10


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The user's choices, named as their flags are. None leaves a choice to the content."""

    label: str | None = None
    positive: str | None = None
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    scale: str | None = None
    intercept: bool = False


@dataclass(frozen=True, eq=False)
class Pool:
    """`features` are as the file has them, and `points` as an algorithm gets them."""

    names: tuple[str, ...]
    features: Floats
    points: Floats
    scaling: Scaling | None
    labels: Labels | None


def read_pool(path: FilePath, reading: Reading, *, unit_ball: bool = True) -> Pool:
    """Every column of numbers is a feature, but for the label and the ignored ones."""
    if reading.intercept and reading.scale is None:
        raise ValueError("--intercept is part of scaling; add --scale longest or --scale rows")
    table = _table(path, reading)
    label = [] if reading.label is None else [table.find(reading.label)]
    labels = as_labels(table, label[0], reading.positive) if label else None
    columns = numeric_columns(table, without={*label, *map(table.find, reading.ignore)})
    if not columns:
        raise ValueError(f"{path}: no column of numbers is left to be a feature; add one")
    try:
        features = as_floats(table, columns, decimal=reading.decimal)
    except ValueError as error:
        raise ValueError(f"{error}; --ignore leaves out a column that is no feature") from None
    _point_out_counters(table, columns, features)

    points, scaling = features, None
    if reading.scale is not None:
        with naming(path):
            points, scaling = scale_to_unit_ball(
                features, reading.scale, intercept=reading.intercept
            )
    elif unit_ball:
        mend = "use --scale longest or --scale rows"
        mend += "" if label else ", and --label if a column holds labels"
        points = within_unit_ball(table, columns, features, mend)
    names = tuple(table.names[j] if table.names else str(j) for j in columns)
    return Pool(names, features, points, scaling, labels)


def read_labels(path: FilePath, reading: Reading) -> Labels:
    """The label column alone, which is all that a finite class needs of a pool."""
    if reading.label is None:
        raise ValueError(f"with --values, {path} is read only for its labels; add --label COLUMN")
    table = _table(path, reading)
    return as_labels(table, table.find(reading.label), reading.positive)


def fingerprint(numbers: ArrayLike) -> str:
    """A hash of the numbers and their shape, so that it outlasts saving in another format."""
    array = np.ascontiguousarray(np.asarray(numbers, dtype=np.float64) + 0.0, dtype="<f8")  # no -0
    digest = hashlib.sha256(f"{'x'.join(map(str, array.shape))}:".encode())
    digest.update(array.data)
    return f"sha256:{digest.hexdigest()}"


def _table(path: FilePath, reading: Reading) -> Table:
    expected = [name for name in (reading.label, *reading.ignore) if name]
    return read_table(path, header=reading.header, expected=expected)


def _point_out_counters(table: Table, columns: list[int], features: Floats) -> None:
    if len(features) >= _ROWS_TO_SUSPECT_A_COUNTER:
        for position in np.flatnonzero(np.all(np.diff(features[:1000], axis=0) == 1, axis=0)):
            name = table.name(columns[position])
            note(table.path, f"column {name} counts the rows; if it is no feature, use --ignore")

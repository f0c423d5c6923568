"""A pool from a table: which columns are features and labels, and how the rows are scaled."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Floats
from reference.base.inputs import LONGEST_ROW
from reference.files.disk import FilePath, naming
from reference.problems.scaling import Scaling, scale_to_unit_ball, scaled
from reference.tables.cells import Table
from reference.tables.columns import Labels, as_labels, numeric_columns
from reference.tables.features import read_features
from reference.tables.reader import read_table


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The user's choices, named as their flags are. None leaves a choice to the content.

    `columns` is given only by a trace's record: it names the features that the run had.
    `text_flag` is a flag that was typed now, and that has no effect on a numpy file.
    """

    label: str | None = None
    positive: str | None = None
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    scale: str | None = None
    intercept: bool = False
    columns: tuple[str, ...] | None = None
    text_flag: str | None = None


@dataclass(frozen=True, eq=False)
class Pool:
    """`points` are as an algorithm gets them. `fingerprint` is of the features before scaling."""

    names: tuple[str, ...]
    fingerprint: str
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
    names = table.names or tuple(map(str, range(table.column_count)))
    without, recorded = {*label, *map(table.find, reading.ignore)}, set(reading.columns or ())
    columns = [j for j, name in enumerate(names) if name in recorded and j not in without]
    if not columns or len(columns) != len(reading.columns or ()):
        hint = "" if label else "name it with --label if it holds the labels, "
        columns = numeric_columns(table, without=without, skip_text=table.trusted, hint=hint)
    if not columns:
        raise ValueError(f"{path}: no column of numbers is left to be a feature; add one")
    try:
        features = read_features(table, columns, decimal=reading.decimal)
    except ValueError as error:
        mend = "" if "--" in str(error) else "; --ignore leaves out a column that is not a feature"
        raise ValueError(f"{error}{mend}") from None

    points, scaling = features, None
    if reading.scale is not None:
        scale = scaled if table.trusted else scale_to_unit_ball
        with naming(path):
            points, scaling = scale(features, reading.scale, intercept=reading.intercept)
    elif unit_ball:
        _refuse_long_rows(table, features, labelled=bool(label))
    return Pool(tuple(names[j] for j in columns), fingerprint(features), points, scaling, labels)


def read_labels(path: FilePath, reading: Reading) -> Labels:
    """The label column alone, which is all that a finite class needs of a pool."""
    if reading.label is None:
        raise ValueError(f"with --values, {path} is read only for its labels; add --label COLUMN")
    table = _table(path, reading)
    return as_labels(table, table.find(reading.label), reading.positive)


def fingerprint(numbers: ArrayLike) -> str:
    """A hash of the numbers and their shape, so that it outlasts saving in another format."""
    array = np.asarray(numbers)
    digest = hashlib.sha256(f"{'x'.join(map(str, array.shape))}:".encode())
    for block in np.array_split(array, 1 + array.size // 2**16):  # a pool is too large to copy
        digest.update((block.astype(np.float64) + 0.0).astype("<f8").tobytes())  # no -0
    return f"sha256:{digest.hexdigest()}"


def _table(path: FilePath, reading: Reading) -> Table:
    expected = [name for name in (reading.label, *reading.ignore) if name]
    trusted = reading.columns is not None
    return read_table(
        path, header=reading.header, expected=expected, trusted=trusted, text_flag=reading.text_flag
    )


def _refuse_long_rows(table: Table, points: Floats, *, labelled: bool) -> None:
    with np.errstate(over="ignore", under="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    if (long := np.flatnonzero(lengths > LONGEST_ROW)).size:
        problem = f"it has length {lengths[long[0]]:.10g}, and no row may be longer than 1"
        mend = "use --scale longest or --scale rows"
        mend += "" if labelled else ", and --label if a column holds labels"
        raise table.complaint(long[0], None, f"{problem}; {mend}")

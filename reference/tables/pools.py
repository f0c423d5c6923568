"""A pool from a table: which columns are features and labels, and how the rows are scaled."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Floats
from reference.base.inputs import LONGEST_ROW
from reference.files.disk import FilePath, naming, quoted
from reference.problems.scaling import Scaling, scale_to_unit_ball, scaled
from reference.tables.cells import Layout, Table
from reference.tables.columns import Labels, as_floats, as_labels
from reference.tables.reader import read_table

# The last three are what pandas and R call an index that they have read back as a column.
_NAME_OF_AN_ID = re.compile(
    r"(?i:#|no\.|nr\.?|index|idx|level_[0-9]+|row[ _.]?(names?|number|id)|(.*[ _.-])?id|id[ _.-].*)"
    r"|.*[a-z]I[dD]||Unnamed: [0-9.]+|\.\.\.[0-9]+"
)
_DATE = re.compile(r"[01]?[0-9]/(19|20)[0-9]{2}|(19|20)[0-9]{2}/[0-9]+|[0-3][0-9]/[0-3][0-9]")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|all|mean|average):?")
_ROWS_EXAMINED, _ROWS_TO_SHOW_A_TOTAL = 1_000, 6


@dataclass(frozen=True, kw_only=True)
class Reading(Layout):
    """The user's choices, named as their flags are."""

    label: str | None = None
    positive: str | None = None
    ignore: tuple[str, ...] = ()
    scale: str | None = None
    intercept: bool = False
    columns: tuple[str, ...] = ()  # the features of a run, from its trace's record

    def table(self, path: FilePath) -> Table:
        return read_table(path, replace(self, expected=[self.label or "", *self.ignore]))


@dataclass(frozen=True, eq=False)
class Pool:
    """`points` are as an algorithm gets them. `fingerprint` is of the features before scaling."""

    names: tuple[str, ...]
    fingerprint: str
    points: Floats
    scaling: Scaling | None
    labels: Labels | None


def read_pool(path: FilePath, reading: Reading, *, unit_ball: bool = True) -> Pool:
    """Every column is a feature, but for the label and the ignored ones."""
    if reading.intercept and reading.scale is None:
        raise ValueError("--intercept is part of scaling; add --scale longest or --scale rows")
    table = reading.table(path)
    label = [] if reading.label is None else [table.find(reading.label)]
    labels = as_labels(table, label[0], reading.positive) if label else None
    names = table.names or tuple(map(str, range(len(table.columns))))
    without, recorded = {*label, *map(table.find, reading.ignore)}, set(reading.columns)
    columns = [j for j, name in enumerate(names) if name in recorded and j not in without]
    if not columns or len(columns) != len(reading.columns):
        found = table.numeric_columns() if reading.trusted else range(len(names))
        columns = [j for j in found if j not in without and table.holds_data(j)]
    if not columns:
        raise ValueError(f"{path}: no column of numbers is left to be a feature; add one")
    hint = "" if label else ", name it with --label if it holds the labels"
    features = as_floats(table, columns) if reading.trusted else as_features(table, columns, hint)
    points, scaling = features, None
    if reading.scale is not None:
        scale = scaled if reading.trusted else scale_to_unit_ball
        with naming(path):
            points, scaling = scale(features, reading.scale, intercept=reading.intercept)
    elif unit_ball:
        with np.errstate(over="ignore", under="ignore"):
            lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
        if lengths[row := int(np.argmax(lengths > LONGEST_ROW))] > LONGEST_ROW:
            problem = f"it has length {lengths[row]:.10g}, and no row may be longer than 1"
            mend = "use --scale longest or --scale rows, and --label for a column of labels"
            raise table.complaint(row, None, f"{problem}; {mend}")
    return Pool(tuple(names[j] for j in columns), fingerprint(features), points, scaling, labels)


def as_features(table: Table, columns: Sequence[int], hint: str = "") -> Floats:
    """`as_floats`, but what describes no point is refused: text, ids, dates and totals."""
    for column in filterfalse(table.holds_numbers, columns):
        problem = f"holds text, such as {quoted(table.columns[column][0])}; write it as numbers"
        raise _no_feature(table, column, problem + hint)
    try:
        features = as_floats(table, columns)
    except ValueError as error:
        raise ValueError(f"{error}; --ignore leaves out a column that is not a feature") from None
    for column, values in zip(columns, features[:_ROWS_EXAMINED].T, strict=True):
        counts = not np.any(values % 1) and (values.max() > 1 or len(values) <= 2)
        if table.names and _NAME_OF_AN_ID.fullmatch(table.names[column]) and counts:
            raise _no_feature(table, column, "seems to hold ids; rename it if it is a feature")
        if all(_DATE.fullmatch(str(cell)) for cell in table.columns[column][:_ROWS_EXAMINED]):
            raise _no_feature(table, column, "may hold dates; write decimals if they are fractions")
    for row, others in [(len(features) - 1, features[:-1]), (0, features[1:])]:
        if len(others) > 1 and _is_total(table, row, features[row], others):
            problem = (
                "it is the sum or mean of the other rows; remove a total, or move a point elsewhere"
            )
            raise table.complaint(row, None, problem)
    return features


def _no_feature(table: Table, column: int, problem: str) -> ValueError:
    name = table.name(column)
    return ValueError(f"{table.path}: column {name} {problem}, or else use --ignore {name}")


def _is_total(table: Table, row: int, values: Floats, others: Floats) -> bool:
    """Whether the row says that it sums up the others and does, or is their sum and dwarfs them."""
    with np.errstate(all="ignore"):
        sums = others.sum(axis=0)
        is_sum, is_mean = np.isclose([sums, sums / len(others)], values, rtol=0.01, atol=0)
    named = (cells for cells in table.columns if _TOTAL.fullmatch(str(cells[row])))
    if any(np.sum(cells == cells[row]) == 1 for cells in named):  # a word that recurs is a value
        return bool(np.mean(is_sum | is_mean) >= 0.5)
    dwarfs = np.any(np.abs(values) / 2 > np.maximum(others.max(axis=0), -others.min(axis=0)))
    return bool(is_sum.all() and dwarfs and table.row_count >= _ROWS_TO_SHOW_A_TOTAL)


def fingerprint(numbers: ArrayLike) -> str:
    """A hash of the numbers and their shape, so that it outlasts saving in another format."""
    array = np.asarray(numbers)
    digest = hashlib.sha256(f"{'x'.join(map(str, array.shape))}:".encode())
    for block in np.array_split(array, 1 + array.size // 2**16):  # a pool is too large to copy
        digest.update((block.astype(np.float64) + 0.0).astype("<f8").tobytes())  # no -0
    return f"sha256:{digest.hexdigest()}"

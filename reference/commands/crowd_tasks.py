"""The table of tasks that poolproof crowd reads: an id and some features to a row."""

from collections.abc import Sequence
from dataclasses import dataclass

from reference.files.columns import as_floats, holds_numbers, numeric_columns
from reference.files.numerals import folded
from reference.files.reading import note, quoted
from reference.files.table import Table
from reference.files.tables import read_table
from reference.support.arrays import Floats

TASK_NAMES = ("task", "task_id", "task id", "item", "item_id", "id")


@dataclass(frozen=True, eq=False)
class Tasks:
    """The features table. If it has no ids, it is `numbered`: its ids are its row numbers."""

    path: str
    ids: list[str]
    numbered: bool
    feature_names: list[str]
    features: Floats


def read_tasks(
    path: str,
    column: str | None,
    *,
    alias: str | None,
    ignored: Sequence[str],
    header: bool | None,
    decimal: str | None,
) -> Tasks:
    """`column` holds the ids. By default it is called `alias` or has a usual name."""
    table = read_table(path, header=header, expected=[column] if column else TASK_NAMES)
    usual = [*filter(None, [alias]), *TASK_NAMES]
    position = table.find(column) if column else named_column(table, usual)
    if position is None and ((table.names and not table.names[0]) or not holds_numbers(table, 0)):
        position = 0
    if position is None:
        note(path, "no column of task ids, so tasks are row numbers, from 0; see --id")
        ids = [str(row) for row in range(table.row_count)]
    else:
        ids = as_ids(table, position, "task")
        first_rows: dict[str, int] = {}
        for row, task in enumerate(ids):
            if (first := first_rows.setdefault(task, row)) != row:
                problem = f"task {quoted(task)} is also on {table.place(first)}; keep one row"
                raise table.complaint(row, position, problem)

    without = [*map(table.find, ignored), *([] if position is None else [position])]
    columns = numeric_columns(table, without=without)
    if not columns:
        raise ValueError(f"{path}: no feature holds numbers; give this table before the labels")
    feature_names = [(table.names and table.names[each]) or f"column {each}" for each in columns]
    features = as_floats(table, columns, decimal=decimal)
    return Tasks(path, ids, position is None, feature_names, features)


def named_column(table: Table, names: Sequence[str]) -> int | None:
    """The column with the first of these names that the table has."""
    present = [folded(name) for name in table.names or ()]
    return next((table.find(name) for name in names if folded(name) in present), None)


def as_ids(table: Table, column: int, role: str) -> list[str]:
    """A column as text, in which 007 is not 7. A binary file's 7.0 is."""
    ids = table.text(column)
    if table.columns[column].dtype.kind == "f":
        return [cell.removesuffix(".0") for cell in ids]
    if "" in ids:
        problem = f"the {role} is missing; fill it in or remove the row"
        raise table.complaint(ids.index(""), column, problem)
    return ids

"""A list of picks: positions in a pool, in one column or one row of a table."""

import re
from dataclasses import replace

import numpy as np

from reference.base.arrays import Indices
from reference.base.missing import is_missing
from reference.files.disk import FilePath, naming, quoted, read_bytes
from reference.tables.cells import BY_EDITING, Table
from reference.tables.columns import as_floats, numeric_columns
from reference.tables.reader import parse_table

_ADVICE = replace(BY_EDITING, names="use --picks-header yes", data="use --picks-header no")
_ONE_LIST = "give the picks alone, in one column or one row"
_WRAPPED = f"as if the picks were wrapped; {_ONE_LIST}"
_WHOLE_NUMBERS = re.compile(rb" *[0-9][0-9,;|\s]*")


def read_picks(path: FilePath, size: int, *, header: bool | None) -> tuple[Indices, Table]:
    """The picks for a pool of `size` points, and the table that held them."""
    with naming(path):
        content = read_bytes(path)
        _refuse_wrapped(content)
    flag = None if header is None else "--picks-header"
    table = parse_table(content, path, header=header, advice=_ADVICE, text_flag=flag)
    if table.row_count == 1 and not table.names:
        _refuse_lost_picks(table)
    columns = numeric_columns(table, skip_text=True)
    if min(table.row_count, len(columns)) != 1:
        raise ValueError(
            f"{path} has {table.row_count:,} rows and {len(columns):,} columns of numbers; "
            f"{_ONE_LIST}"
        )
    if table.separator not in (";", "\t"):  # the only files in which 5,0 is surely one pick
        for column in columns:
            if cell := next((cell for cell in table.text(column) if "," in cell), None):
                raise ValueError(f"{path}: {quoted(cell)} holds a comma, {_WRAPPED}")
    picks = as_floats(table, columns)
    for row, column in np.argwhere((picks % 1 != 0) | (picks < 0) | (picks >= size))[:1].tolist():
        problem = f"a pick is a position from 0 to {size - 1}, not {picks[row, column]:.10g}"
        raise table.complaint(row, columns[column], problem)
    return picks.ravel().astype(np.int64), table


def _refuse_lost_picks(table: Table) -> None:
    """In one row, a cell that is no number is a column that would be left out."""
    for column in range(table.column_count):
        cell = table.text(column)[0]
        if is_missing(cell):
            raise table.complaint(0, column, f"the pick is missing ({quoted(cell)}); fill it in")
        if re.search(r"[0-9]", cell) and re.search(r"[^\W\deE]", cell):  # a digit and a letter
            raise table.complaint(0, column, f"{quoted(cell)} is not a position; write a number")


def _refuse_wrapped(content: bytes) -> None:
    """The reader would take such lines for decimals, a title or a broken table."""
    counts = {
        len(re.findall(rb"[0-9]+", line)): number
        for number, line in reversed(list(enumerate(content.splitlines(), start=1)))
        if _WHOLE_NUMBERS.fullmatch(line)
    }
    if len(counts) > 1:
        raise ValueError(
            f"line {counts[max(counts)]} holds {max(counts)} numbers and line "
            f"{counts[min(counts)]} holds {min(counts)}, {_WRAPPED}"
        )

"""Tables of one kind of number: the values of a finite class, a truth, and a list of picks."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.base.inputs import PAST_ONE
from reference.base.missing import is_missing
from reference.files.disk import FilePath, naming, parse_json, quoted, read_bytes
from reference.problems.problem import Truth
from reference.tables.cells import WITHOUT_FLAGS, Layout, Table, folded
from reference.tables.columns import as_floats, decimal_mark, plain_cells
from reference.tables.reader import read_table

_TRUTH_COLUMNS = ("probability", "probabilities")


def read_values(path: FilePath, layout: Layout) -> list[list[Fraction]]:
    """values[f][x], exactly: 0.1 in text is 1/10. A column of the functions' names is left out."""
    table = read_table(path, layout)
    if not (columns := table.numeric_columns()):
        raise ValueError(f"{path}: no column holds numbers; give one function's values to a row")
    mark, exact = decimal_mark(table, columns), cache(Fraction)  # a class repeats a few values
    cells = [
        plain_cells(table, j, mark) if table.is_text(j) else as_floats(table, [j])[:, 0].tolist()
        for j in columns
    ]
    values = [list(map(exact, row)) for row in zip(*cells, strict=True)]
    for row, function in enumerate(values):
        for column, value in zip(columns, function, strict=True):
            is_inside = 0 <= value.numerator <= value.denominator  # quicker than the next line
            if not (is_inside or -PAST_ONE <= value <= 1 + PAST_ONE):
                problem = f"values must be in [0,1], not {table.columns[column][row]}"
                raise table.complaint(row, column, problem)
    return values


def read_truth(path: FilePath) -> Truth:
    """A list of probabilities, or a JSON object with them and weights, alpha or epsilon0."""
    with naming(path):
        content = read_bytes(path)
        # Without zero bytes and a byte order mark, UTF-16 begins as UTF-8 does.
        if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
            return _truth_from_json(parse_json(content))
    # It is trusted because a row too many or too few will not match the pool.
    table = read_table(path, replace(WITHOUT_FLAGS, expected=_TRUTH_COLUMNS, trusted=True), content)
    named = [j for j, name in enumerate(table.names) if folded(name) in _TRUTH_COLUMNS]
    mend = "name one column 'probability', or if the commas are decimal, make the first line sep=;"
    probabilities = _one_list(table, named or table.numeric_columns(), mend)
    with naming(path):
        return Truth(probabilities.ravel())


def _truth_from_json(document: Any) -> Truth:
    from reference.files.formats import TruthFile

    document = {"probabilities": document} if isinstance(document, list) else document
    given = TruthFile.check(document, "the truth").model_dump()
    if unknown := document.keys() - given.keys():
        keys = ", ".join(given)
        raise ValueError(f"a truth has no key {quoted(min(unknown))}; its keys are {keys}")
    alpha = given.pop("alpha")
    return Truth(**given, alpha=None if alpha is None else float(alpha))


def read_picks(path: FilePath, size: int, *, header: bool | None) -> tuple[Indices, Table]:
    """The picks for a pool of `size` points, and the table that held them."""
    advice = Layout.header_advice.replace("--header", "--picks-header")
    flag = None if header is None else "--picks-header"
    layout = replace(WITHOUT_FLAGS, header=header, header_advice=advice, text_flag=flag)
    table = read_table(path, layout)
    columns, mend = table.numeric_columns(), "give the picks alone, in one column or one row"
    if table.row_count == 1 and not table.names:  # a word with a digit may be a mistyped pick
        cells = [str(column[0]) for column in table.columns]
        columns = [j for j, c in enumerate(cells) if is_missing(c) or re.search("[0-9]", c)]
    if table.separator not in (";", "\t"):  # the only files in which 5,0 is surely one pick
        for cell in (cell for j in columns for cell in table.text(j) if "," in cell):
            raise ValueError(
                f"{path}: {quoted(cell)} holds a comma, as if the picks were wrapped; {mend}"
            )
    picks = _one_list(table, columns, mend)
    for row, column in np.argwhere((picks % 1 != 0) | (picks < 0) | (picks >= size))[:1].tolist():
        problem = f"a pick is a position from 0 to {size - 1}, not {picks[row, column]:.10g}"
        raise table.complaint(row, columns[column], problem)
    return picks.ravel().astype(np.int64), table


def _one_list(table: Table, columns: list[int], mend: str) -> Floats:
    if min(table.row_count, len(columns)) != 1:
        shape = f"{table.row_count:,} rows and {len(columns):,} columns of numbers"
        raise ValueError(f"{table.path}: it has {shape}; {mend}")
    return as_floats(table, columns)

"""Turns a table's columns into floats, exact fractions, or labels -1 and +1."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Floats, Signs
from reference.base.missing import DASHES, first_gap, is_missing
from reference.base.progress import report_progress
from reference.files.disk import quoted
from reference.tables.cells import (
    BOOLEANS,
    Table,
    folded,
    is_boolean,
    is_number,
    listed,
    plain_number,
    resembles_number,
)

_LABELS_AS_NUMBERS = {"true": 1, "false": 0, "+": 1} | dict.fromkeys(DASHES, -1)


def holds_numbers(table: Table, column: int) -> bool:
    """Whether a column is meant as numbers. One is enough: the other cells are then errors."""
    if not table.is_text(column) or is_number(table.columns[column][0]):
        return True
    cells = {cell for cell in table.text(column) if not is_missing(cell)}
    return any(map(is_number, cells)) or all(is_boolean(c) or resembles_number(c) for c in cells)


def numeric_columns(
    table: Table, *, without: Collection[int] = (), skip_text: bool = False, hint: str = ""
) -> list[int]:
    """The columns of data: not an index, a spacer, or what a .npz holds beside its matrix."""
    kept = []
    for column in range(table.column_count):
        name = table.names[column] if table.names else None
        is_index = column == 0 and name in ("", "Unnamed: 0")
        is_spacer = not name and table.is_text(column) and not any(table.columns[column])
        if column in without or column in table.beside or is_index or is_spacer:
            continue
        if holds_numbers(table, column):
            kept.append(column)
        elif not skip_text:
            raise ValueError(
                f"{table.path}: column {table.name(column)} holds text, such as"
                f" {quoted(table.columns[column][0])}; write it as numbers, {hint}or leave it out"
                f" with --ignore {table.argument(column)}"
            )
    return kept


def as_floats(table: Table, columns: Sequence[int], *, decimal: str | None = None) -> Floats:
    """The columns as a finite matrix. `decimal` is "." or ","; by default the cells decide."""
    mark = decimal or _decimal_mark(table, columns)
    matrix = np.empty((table.row_count, len(columns)))
    for position, column in enumerate(columns):
        report_progress("reading columns", position, len(columns))
        values = _converted_at_once(table.columns[column], mark)
        if values is None:
            values = np.array([_to_float(cell) for cell in _plain_cells(table, column, mark)])
        if not np.isfinite(values).all():
            raise _not_a_number(table, int(np.argmin(np.isfinite(values))), column)
        if np.abs(values).max() >= 2**53 and not table.trusted:
            _refuse_merged(table, column, values, mark)
        matrix[:, position] = values
    matrix.flags.writeable = False  # so that nobody needs a copy
    return matrix


def as_fractions(
    table: Table, columns: Sequence[int], *, decimal: str | None = None
) -> list[list[Fraction]]:
    """The rows, exactly: 0.1 in text is 1/10, and a binary float is its binary value."""
    exact = cache(Fraction)  # a class tends to repeat a few values
    mark = decimal or _decimal_mark(table, columns)
    cells = [
        _plain_cells(table, j, mark) if table.is_text(j) else as_floats(table, [j])[:, 0].tolist()
        for j in columns
    ]
    return [list(map(exact, row)) for row in zip(*cells, strict=True)]


def _converted_at_once(cells: NDArray[Any], mark: str) -> Floats | None:
    if cells.dtype.kind == "T":
        # Python reads 1_2 as twelve, and beside decimal commas 1.234 is more than a thousand.
        if any(
            (np.strings.find(cells, sign) >= 0).any() for sign in ("_." if mark == "," else "_")
        ):
            return None
        cells = np.strings.replace(cells, ",", ".") if mark == "," else cells
    try:
        with np.errstate(over="ignore"):
            return cells.astype(np.float64)
    except ValueError:
        return None


def _to_float(plain: str) -> float:
    numerator, _, denominator = plain.partition("/")
    try:
        return int(numerator) / int(denominator) if denominator else float(plain)
    except OverflowError:
        return np.inf


def _refuse_merged(table: Table, column: int, values: Floats, mark: str) -> None:
    cells = _plain_cells(table, column, mark) if table.is_text(column) else table.text(column)
    first: dict[float, str] = {}
    for row, (cell, value) in enumerate(zip(cells, values.tolist(), strict=True)):
        if cell.lstrip("+-").isdecimal() and int(first.setdefault(value, cell)) != int(cell):
            problem = f"a float cannot tell {quoted(cell)} from {quoted(first[value])}"
            raise table.complaint(row, column, f"{problem}; subtract a constant from the column")


def _cells_with(mark: str, table: Table, columns: Sequence[int]) -> Iterator[tuple[int, int, str]]:
    for column in filter(table.is_text, columns):
        for row in np.flatnonzero(np.strings.find(table.columns[column], mark) >= 0):
            yield int(row), column, table.columns[column][row]


def _decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """One mark serves the whole table, and a cell that allows only one reading decides it."""
    doubt = None
    for mark in ",.":
        if mark == "." and not doubt and table.separator in (",", None):
            break
        for row, column, cell in _cells_with(mark, table, columns):
            point, comma = plain_number(cell, "."), plain_number(cell, ",")
            if bool(point) != bool(comma):
                return "." if point else ","
            if point and not doubt and (mark == "," or _may_group_thousands(table, column, cell)):
                problem = f"{quoted(cell)} may be {point} or {comma}; {table.advice.decimal}"
                doubt = table.complaint(row, column, problem)
    if doubt:
        raise doubt
    return "."


def _may_group_thousands(table: Table, column: int, cell: str) -> bool:
    """Semicolons go with decimal commas. And what pads 1.25 to 1.250 would not write a bare 950."""
    first = table.columns[column][:100].tolist() if cell.endswith("0") else []
    return not table.trusted and (table.separator == ";" or any("." not in each for each in first))


def _plain_cells(table: Table, column: int, mark: str) -> list[str]:
    cells = table.text(column)
    words = all(is_boolean(cell) or is_missing(cell) for cell in cells)
    plain = [BOOLEANS.get(cell.lower()) if words else plain_number(cell, mark) for cell in cells]
    if None in plain:
        raise _not_a_number(table, plain.index(None), column)
    return list(filter(None, plain))


def _not_a_number(table: Table, row: int, column: int) -> ValueError:
    cell = str(table.columns[column][row])
    if not cell:
        problem = "the cell is empty; fill it in or remove the row"
    elif bool(plain_number(cell, ".")) != bool(plain_number(cell, ",")) and "e" not in cell.lower():
        problem = f"{quoted(cell)} has another decimal mark than the rest; {table.advice.decimal}"
    else:
        problem = f"{quoted(cell)} is not a finite number; write a plain one or remove the row"
    if row == 0 and table.names is None and table.lines is not None and table.row_count > 1:
        problem += f" (if this line holds the names, {table.advice.names})"
    return table.complaint(row, column, problem)


@dataclass(frozen=True, eq=False)
class Labels:
    """The signs, and the file's own words for them: None for a class that does not occur."""

    signs: Signs
    positive: str | None
    negative: str | None

    @property
    def are_plain(self) -> bool:
        """Whether the words themselves say which is +1, as 1, true and yes do."""
        words = filter(None, (self.positive, self.negative))
        meanings = set(map(_meaning, words))
        return meanings <= {1, 0} or meanings <= {1, -1} or meanings <= {"yes", "no"}


def as_labels(table: Table, column: int, positive: str | None = None) -> Labels:
    """+1 for `positive`, by default the larger value. Case does not count, and 1.0 is 1."""
    cells = table.columns[column]
    rows: dict[str, int] = {}  # where each spelling first occurs
    words: dict[Fraction | str, str] = {}
    codes = np.full(len(cells), -1, dtype=np.int8)
    while len(words) <= 2 and codes[row := int(codes.argmin())] < 0:
        rows[word := str(cells[row])] = row
        words.setdefault(_meaning(word), word)
        same = np.isnan(cells) if cells[row] != cells[row] else cells == cells[row]
        codes[same] = list(words).index(_meaning(word))
    wanted = _larger(list(words)) if positive is None else _meaning(positive)
    gap = first_gap(rows, None if positive is None else words.get(wanted, positive))
    if isinstance(gap, str) and not table.trusted:
        problem = f"the label is missing ({quoted(gap)}); fill it in or remove the row"
        raise table.complaint(rows[gap], column, f"{problem}, or if it is a class, rename it")
    shown = listed([quoted(word) for word in words.values()])
    if len(words) > 2:
        problem = f"labels must have two values, but there are {shown}; check the column"
        raise table.complaint(max(rows.values()), column, problem)
    if positive is not None and wanted not in words and not (table.trusted and len(words) == 1):
        raise ValueError(
            f"{table.path}: no label is {quoted(positive)}: column {table.name(column)} holds"
            f" {shown}; give --positive a label that occurs, or write the labels as 1 and -1"
        )
    signs = np.array([1 if meaning == wanted else -1 for meaning in words])[codes]
    negative = next((word for meaning, word in words.items() if meaning != wanted), None)
    return Labels(signs, words.get(wanted), negative)


def _meaning(cell: str) -> Fraction | str:
    text = folded(cell)
    if text in _LABELS_AS_NUMBERS:
        return Fraction(_LABELS_AS_NUMBERS[text])
    number = plain_number(text, ".") or plain_number(text, ",")
    return Fraction(number) if number else text


def _larger(meanings: list[Fraction | str]) -> Fraction | str:
    if meanings in ([-1], [0]):  # alone, these are still the negative class
        return Fraction(1)
    return max(meanings, key=lambda meaning: (isinstance(meaning, str), meaning))

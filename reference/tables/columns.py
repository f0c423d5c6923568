"""Turns a table's columns into floats, exact fractions, or labels -1 and +1."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Floats, Signs
from reference.base.missing import DASHES, is_missing
from reference.base.progress import report_progress
from reference.files.disk import note, quoted
from reference.tables.cells import (
    Table,
    folded,
    is_dressed_number,
    is_number,
    listed,
    plain_number,
)

_BOOLEANS = {"true": "1", "false": "0"}
_LABELS_AS_NUMBERS = {"true": 1, "false": 0, "+": 1} | dict.fromkeys(DASHES, -1)


def holds_numbers(table: Table, column: int) -> bool:
    """Whether a column is meant as numbers. One is enough: the other cells are then errors."""
    if table.columns[column].dtype.kind != "T" or is_number(table.columns[column][0]):
        return True
    cells = {cell for cell in table.text(column) if not is_missing(cell)}
    return any(map(is_number, cells)) or (
        bool(cells) and all(cell.lower() in _BOOLEANS or is_dressed_number(cell) for cell in cells)
    )


def numeric_columns(table: Table, *, without: Collection[int] = ()) -> list[int]:
    """The columns that hold data, with a warning that names the others."""
    kept: list[int] = []
    left_out: dict[str, list[str]] = {}
    for column in range(table.column_count):
        if column in without:
            continue
        if column in table.beside:
            reason = "stored beside the matrix"
        elif _is_row_index(table, column):
            reason = "a row index without a name"
        elif not holds_numbers(table, column):
            reason = "no numbers"
        else:
            kept.append(column)
            continue
        left_out.setdefault(reason, []).append(table.name(column))
    for reason, names in left_out.items():
        note(table.path, f"left out column {listed(names)} ({reason})")
    return kept


def _is_row_index(table: Table, column: int) -> bool:
    """pandas and R write the index first, under no name."""
    if column > 0 or table.names is None or table.names[0] not in ("", "Unnamed: 0"):
        return False
    return all(cell.isdecimal() for cell in table.text(0))


def as_floats(table: Table, columns: Sequence[int], *, decimal: str | None = None) -> Floats:
    """The columns as a finite matrix. `decimal` is "." or ","; by default the cells decide."""
    values = np.empty((table.row_count, len(columns)))
    awkward = []
    for position, column in enumerate(columns):
        report_progress("reading columns", position, len(columns))
        if not _convert_directly(table.columns[column], values[:, position]):
            awkward.append(position)
    mark = decimal or (_decimal_mark(table, columns) if awkward else ".")
    if mark == ",":  # then 1.234, which converted so readily, is more than a thousand
        awkward = [i for i, column in enumerate(columns) if table.columns[column].dtype.kind == "T"]
    for position in awkward:
        report_progress("reading columns", position, len(columns))
        cells = table.columns[columns[position]]
        ungrouped = mark == "," and (np.strings.find(cells, ".") < 0).all()
        if not (
            ungrouped
            and _convert_directly(np.strings.replace(cells, ",", "."), values[:, position])
        ):
            plain = _plain_cells(table, columns[position], mark, chosen=bool(decimal))
            values[:, position] = [_to_float(cell) for cell in plain]
    if not np.isfinite(values).all():
        row, position = np.argwhere(~np.isfinite(values))[0]
        raise _not_a_number(table, int(row), columns[position])
    return values


def as_fractions(
    table: Table, columns: Sequence[int], *, decimal: str | None = None
) -> list[list[Fraction]]:
    """The rows, exactly: 0.1 in text is 1/10, and a binary float is its binary value."""
    exact = cache(Fraction)  # a class tends to repeat a few values
    mark = decimal or _decimal_mark(table, columns)
    converted = [
        list(map(exact, _plain_cells(table, column, mark, chosen=bool(decimal))))
        if table.columns[column].dtype.kind == "T"
        else list(map(exact, as_floats(table, [column])[:, 0].tolist()))
        for column in columns
    ]
    return [list(row) for row in zip(*converted, strict=True)]


def _convert_directly(cells: NDArray[Any], values: Floats) -> bool:
    # Python reads 1_2 as twelve.
    if cells.dtype.kind == "T" and (np.strings.find(cells, "_") >= 0).any():
        return False
    try:
        with np.errstate(over="ignore"):
            values[:] = cells.astype(np.float64)
    except ValueError:
        return False
    return True


def _to_float(plain: str) -> float:
    numerator, _, denominator = plain.partition("/")
    try:
        return int(numerator) / int(denominator) if denominator else float(plain)
    except OverflowError:
        return np.inf


def _marked_cells(
    table: Table, columns: Sequence[int], mark: str
) -> Iterator[tuple[int, int, str]]:
    for column in columns:
        cells = table.columns[column]
        if cells.dtype.kind == "T":
            for row in np.flatnonzero(np.strings.find(cells, mark) >= 0).tolist():
                yield row, column, cells[row]


def _decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """One mark serves the whole table, and a cell that allows only one reading decides it."""
    doubtful = None
    for row, column, cell in _marked_cells(table, columns, ","):
        point, comma = plain_number(cell, "."), plain_number(cell, ",")
        if point and comma:
            doubtful = doubtful or (row, column, f"{quoted(cell)} may be {point} or {comma}")
        elif point or comma:
            return "." if point else ","
    if doubtful is None:
        return "."
    for _, _, cell in _marked_cells(table, columns, "."):
        point, comma = plain_number(cell, "."), plain_number(cell, ",")
        if bool(point) != bool(comma):
            return "." if point else ","
    row, column, readings = doubtful
    raise table.complaint(row, column, f"{readings}; {table.advice.decimal}")


def _plain_cells(table: Table, column: int, mark: str, *, chosen: bool) -> list[str]:
    cells = table.text(column)
    if all(cell.lower() in _BOOLEANS for cell in cells):
        note(table.path, f"read true and false in column {table.name(column)} as 1 and 0")
        return [_BOOLEANS[cell.lower()] for cell in cells]
    plain = []
    for row, cell in enumerate(cells):
        if (number := plain_number(cell, mark)) is None:
            raise _not_a_number(table, row, column)
        plain.append(number)
    other_mark = "," if mark == "." else "."
    grouped = next((row for row, cell in enumerate(cells, 1) if other_mark in cell), None)
    if grouped and not chosen:
        example = f"{quoted(cells[grouped - 1])} as {plain[grouped - 1]}"
        doubt = f"read {example}, and so on, in column {table.name(column)}"
        note(table.path, f"{doubt}; if that is wrong, {table.advice.decimal}")
    return plain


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


def as_labels(table: Table, column: int, positive: str | None = None) -> Labels:
    """+1 for `positive`, by default the larger value. Case does not count, and 1.0 is 1."""
    cells = table.text(column)
    meanings: dict[str, Fraction | str] = {}
    first_rows: dict[Fraction | str, int] = {}
    wanted = None if positive is None else _meaning(positive)
    for row, cell in enumerate(cells):
        if cell not in meanings:
            meanings[cell] = _meaning(cell)
            first_rows.setdefault(meanings[cell], row)
            if len(first_rows) > 1000:
                break
    _refuse_gaps(table, column, meanings, wanted)
    spellings = {meaning: cells[row] for meaning, row in first_rows.items()}
    values = listed([quoted(spelling) for spelling in spellings.values()])
    if len(spellings) > 2:
        rows = sorted(first_rows.values())
        alone = [row for row in rows[:3] if cells.count(cells[row]) == 1]
        problem = f"labels must have two values, but there are {values}; check the column"
        raise table.complaint(alone[0] if len(alone) == 1 else rows[2], column, problem)

    if wanted is None:
        wanted = _larger(list(spellings))
        if wanted in spellings and not set(spellings) <= {-1, 0, 1}:
            reason = f"the larger of {values}" if len(spellings) == 2 else "the only label"
            note(
                table.path, f"took {quoted(spellings[wanted])} for +1, as {reason}; see --positive"
            )
    elif wanted not in spellings:
        problem = f"no label is {quoted(positive)}: column {table.name(column)} holds {values}"
        if len(spellings) == 2:
            raise ValueError(f"{table.path}: {problem}; give one of those as --positive")
        note(table.path, f"{problem}, so every label is -1")
    signs = {cell: 1 if meaning == wanted else -1 for cell, meaning in meanings.items()}
    negative = next((text for meaning, text in spellings.items() if meaning != wanted), None)
    return Labels(np.array([signs[cell] for cell in cells]), spellings.get(wanted), negative)


def _refuse_gaps(
    table: Table, column: int, meanings: dict[str, Fraction | str], wanted: Fraction | str | None
) -> None:
    """A dash or "none" can be a label, but only as the one way to write one of two classes."""
    written = {meaning for cell, meaning in meanings.items() if not is_missing(cell)}
    for cell, meaning in meanings.items():
        if not is_missing(cell) or (meaning == -1 and "+" in map(folded, meanings)):
            continue
        row = table.text(column).index(cell)
        if meaning not in (-1, "none", wanted) or len(written) > 1 or meaning in written:
            problem = f"the label is missing ({quoted(cell)}); fill it in or remove the row"
            raise table.complaint(row, column, problem)
        if wanted is None:
            doubt = (
                f"{quoted(cell)} may be a gap, but was taken for a label; if it is one, give "
                "--positive to confirm that"
            )
            note(table.path, f"{table.place(row, column)}: {doubt}")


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

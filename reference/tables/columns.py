"""Turns a table's columns into numbers, or into the labels -1 and +1."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np

from reference.base.arrays import Floats, Signs
from reference.base.missing import DASHES, first_gap, is_missing
from reference.base.progress import report_progress
from reference.files.disk import quoted
from reference.tables.cells import BOOLEANS, Table, folded, listed, plain_number

_LABELS_AS_NUMBERS = {"true": "1", "false": "0", "+": "1"} | dict.fromkeys(DASHES, "-1")


def as_floats(table: Table, columns: Sequence[int]) -> Floats:
    """The columns as a finite matrix."""
    mark, matrix = decimal_mark(table, columns), np.empty((table.row_count, len(columns)))
    for position, column in enumerate(columns):
        report_progress("reading columns", position, len(columns))
        matrix[:, position] = values = _converted(table, column, mark)
        if not np.isfinite(values).all():
            raise _not_a_number(table, int(np.argmin(np.isfinite(values))), column)
        may_merge = np.abs(values).max() >= 2**53 and not table.layout.trusted
        if may_merge and len(np.unique(values)) < len(set(table.text(column))):
            problem = "has numbers that a float cannot tell apart; subtract a constant from it"
            raise ValueError(f"{table.path}: column {table.name(column)} {problem}")
    matrix.flags.writeable = False  # so that nobody needs a copy
    return matrix


def _converted(table: Table, column: int, mark: str) -> Floats:
    cells = table.columns[column]
    # Python reads 1_2 as twelve, and beside decimal commas 1.234 is more than a thousand.
    traps = ("_." if mark == "," else "_") if table.is_text(column) else ""
    if not any((np.strings.find(cells, sign) >= 0).any() for sign in traps if sign in table.marks):
        with suppress(ValueError), np.errstate(over="ignore"):
            return (np.strings.replace(cells, ",", ".") if "." in traps else cells).astype(float)
    plain = plain_cells(table, column, mark)
    return np.array([float(Fraction(cell) if "/" in cell else cell) for cell in plain])


def plain_cells(table: Table, column: int, mark: str) -> list[str]:
    """A column of text as `Fraction` reads it."""
    cells = table.text(column)
    words = all(cell.lower() in BOOLEANS or is_missing(cell) for cell in cells)
    plain = [BOOLEANS.get(cell.lower()) if words else plain_number(cell, mark) for cell in cells]
    if None in plain:
        raise _not_a_number(table, plain.index(None), column)
    return list(filter(None, plain))


def decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """One mark serves the whole table, and a cell that allows only one reading decides it."""
    if table.layout.decimal:
        return table.layout.decimal
    doubt, marks = None, [mark for mark in ",." if mark in table.marks]
    for mark, column in product(marks, filter(table.is_text, columns)):
        if mark == "." and not doubt and table.separator in (",", None):
            break
        cells = table.columns[column]
        # Semicolons go with decimal commas, and what pads 1.25 to 1.250 would not write a bare 950.
        has_bare = any("." not in cell for cell in cells[:100])
        for row in np.flatnonzero(np.strings.find(cells, mark) >= 0).tolist():
            point, comma = plain_number(cells[row], "."), plain_number(cells[row], ",")
            if bool(point) != bool(comma):
                return "." if point else ","
            may_group = table.separator == ";" or (has_bare and cells[row].endswith("0"))
            if point and not doubt and (mark == "," or (may_group and not table.layout.trusted)):
                problem = f"{quoted(cells[row])} may be {point} or {comma}"
                doubt = table.complaint(row, column, f"{problem}; {table.layout.decimal_advice}")
    if doubt:
        raise doubt
    return "."


def _not_a_number(table: Table, row: int, column: int) -> ValueError:
    cell = str(table.columns[column][row])
    problem = f"{quoted(cell)} is not a finite number; write a plain one or remove the row"
    if not cell:
        problem = "the cell is empty; fill it in or remove the row"
    elif bool(plain_number(cell, ".")) != bool(plain_number(cell, ",")) and "e" not in cell.lower():
        problem = f"{quoted(cell)} has another decimal mark; {table.layout.decimal_advice}"
    elif row == 0 and table.separator and not table.names and table.row_count > 1:
        problem += f" ({table.layout.header_advice})"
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
        meanings = {_meaning(word) for word in (self.positive, self.negative) if word}
        return meanings <= {1, 0} or meanings <= {1, -1} or meanings <= {"yes", "no"}


def as_labels(table: Table, column: int, positive: str | None = None) -> Labels:
    """+1 for `positive`, by default the larger value. Case does not count, and 1.0 is 1."""
    cells, trusted = table.columns[column], table.layout.trusted
    rows: dict[str, int] = {}  # where each spelling first occurs
    words: dict[Fraction | str, str] = {}
    codes = np.full(len(cells), -1, dtype=np.int8)
    while len(words) <= 2 and codes[row := int(codes.argmin())] < 0:
        rows[word := str(cells[row])] = row
        words.setdefault(_meaning(word), word)
        same = np.isnan(cells) if cells[row] != cells[row] else cells == cells[row]
        codes[same] = list(words).index(_meaning(word))
    larger = max(words, key=lambda meaning: (isinstance(meaning, str), meaning))
    default = Fraction(1) if list(words) in ([-1], [0]) else larger  # alone, these are negative
    wanted = default if positive is None else _meaning(positive)
    gap = first_gap(rows, None if positive is None else words.get(wanted, positive))
    if isinstance(gap, str) and not trusted:
        problem = f"the label is missing ({quoted(gap)}); fill it in or remove the row"
        raise table.complaint(rows[gap], column, f"{problem}, or if it is a class, rename it")
    shown = listed([quoted(word) for word in words.values()])
    if len(words) > 2:
        problem = f"labels must have two values, but there are {shown}; check the column"
        if table.separator and not table.names and np.sum(codes == 0) == 1:
            problem += f", and the first line: {table.layout.header_advice}"
        raise table.complaint(max(rows.values()), column, problem)
    if positive is not None and wanted not in words and not (trusted and len(words) == 1):
        raise ValueError(
            f"{table.path}: no label is {quoted(positive)}: column {table.name(column)} holds"
            f" {shown}; give --positive a label that occurs, or write the labels as 1 and -1"
        )
    signs = np.array([1 if meaning == wanted else -1 for meaning in words])[codes]
    negative = next((word for meaning, word in words.items() if meaning != wanted), None)
    return Labels(signs, words.get(wanted), negative)


def _meaning(cell: str) -> Fraction | str:
    text = folded(cell)
    number = _LABELS_AS_NUMBERS.get(text) or plain_number(text, ".") or plain_number(text, ",")
    return Fraction(number) if number else text

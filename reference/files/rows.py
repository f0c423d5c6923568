"""Splits text into rows of cells, and finds out what separates them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from reference.files.numerals import is_number

SPACES = " "
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(rb'"?sep=([\t;,| ])"?[\t;,]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_ROWS, _SAMPLE_CELLS, _LEAST_SAMPLE_ROWS = 200, 20_000, 12


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "```"))


def split_rows(text: bytes, separator: str) -> Iterator[Row]:
    """The rows that are not blank, each with the line on which it starts."""
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=None)
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    # Strict, or a quote that is never closed would swallow the rest of the file.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = offset = 1
    if _DECLARED.match(text):
        next(lines)
        line = offset = 2
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = reader.line_num + offset
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be split ({error}); check its quotes") from None


def first_rows(text: bytes, separator: str) -> list[Row]:
    """Enough rows to tell the layout from. A broken row ends them, and is reported later."""
    rows: list[Row] = []
    cell_count = 0
    try:
        for row in split_rows(text, separator):
            rows.append(row)
            cell_count += len(row.cells)
            enough_cells = cell_count > _SAMPLE_CELLS and len(rows) >= _LEAST_SAMPLE_ROWS
            if enough_cells or len(rows) == _SAMPLE_ROWS:
                break
    except ValueError:
        pass
    return rows


def body(rows: list[Row]) -> list[Row]:
    """The later half of the rows, which is clear of any title."""
    rows = [row for row in rows if not row.is_comment] or rows
    return rows[len(rows) // 2 :]


def find_separator(text: bytes) -> str:
    """Of the separators that split most rows, the one that leaves the most numbers."""
    if declared := _DECLARED.match(text):
        return declared[1].decode()
    shares = {}
    for separator in _SEPARATORS:
        rows = body(first_rows(text, separator)) if separator.encode() in text else []
        if rows and 2 * sum(len(row.cells) > 1 for row in rows) >= len(rows):
            cells = [cell for row in rows for cell in row.cells[:100] if cell]
            shares[separator] = sum(map(is_number, cells)) / max(1, len(cells))
    best = max(shares, key=lambda separator: shares[separator], default=SPACES)
    return SPACES if best in ",;|" and _is_only_inside_cells(text, best) else best


def _is_only_inside_cells(text: bytes, mark: str) -> bool:
    """Whether spaces split the rows, with `mark` only in numbers or quotes: `0,5 "a, b"`."""
    rows = body(first_rows(text, SPACES))
    return bool(rows) and all(
        len(row.cells) > 1
        and all(is_number(cell) or " " in cell for cell in row.cells if mark in cell)
        for row in rows
    )

"""Splits delimited text into rows, and tells its separator, title and header from the first."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reference.files.tables.cells import folded, is_missing, is_number

SPACES = " "
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(rb'"?sep=([\t;,| ])"?[\t;,]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_ROWS, _SAMPLE_CELLS, _LEAST_SAMPLE_ROWS = 200, 20_000, 12
# A header shows in its first columns as well as in all of them.
_COLUMNS_EXAMINED = 200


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


@dataclass(frozen=True)
class Layout:
    """`first_line` is where the data starts; `doubtful` says that the header was a guess."""

    width: int
    header: Row | None
    first_line: int
    doubtful: bool = False


def fits(row: Row, width: int) -> bool:
    """Whether the row has `width` cells, apart from empty ones after them."""
    return len(row.cells) >= width and not any(row.cells[width:])


def find_layout(rows: list[Row], header: bool | None, expected: Collection[str]) -> Layout:
    """`header` settles whether there is one; a name in `expected` gives it away."""
    sample = _Sample(rows, {folded(name) for name in expected if not is_number(name)})
    start = next((i for i, row in enumerate(rows) if sample.is_data(row)), len(rows))
    candidates = [row for row in map(sample.as_header, rows[:start]) if row is not None]
    if candidates and not sample.numeric:
        # Among nothing but text, a later row that looks like names may well be data.
        candidates = [row for row in candidates if sample.is_expected(row)][:1] or candidates[:1]
    if candidates:
        names = max(candidates, key=sample.merit)
        if header is False:
            first = next((row for row in candidates if not row.is_comment), None)
            return Layout(sample.width, None, first.line if first else names.line + 1)
        doubtful = header is None and not sample.numeric and not sample.is_expected(names)
        return Layout(sample.width, names, names.line + 1, doubtful)
    first = rows[min(start, len(rows) - 1)]
    if header is not False and fits(first, sample.width):
        certain = header or sample.is_expected(first)
        if certain or sample.numbers_the_columns(first):
            names = Row(first.line, first.cells[: sample.width])
            return Layout(sample.width, names, first.line + 1, doubtful=not certain)
    return Layout(sample.width, None, first.line)


class _Sample:
    """What the first rows say about the columns."""

    def __init__(self, rows: list[Row], expected: set[str]) -> None:
        self.expected = expected
        self.body = body(rows)
        width = Counter(len(row.cells) for row in reversed(self.body)).most_common(1)[0][0]
        # A separator at the end of each line makes a column that is not there.
        self.width = max(_used_width(row.cells[:width]) for row in rows)
        self.body = [row for row in self.body if fits(row, self.width)]
        examined = range(min(self.width, _COLUMNS_EXAMINED))
        self.numeric = {j for j in examined if self._mostly_numbers(j)}
        whole = [row for row in rows if fits(row, self.width)]
        self.counts = {j: Counter(folded(row.cells[j]) for row in whole) for j in examined}

    def _mostly_numbers(self, column: int) -> bool:
        cells = [row.cells[column] for row in self.body if not is_missing(row.cells[column])]
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def _recurs(self, row: Row, column: int) -> bool:
        return bool(row.cells[column]) and self.counts[column][folded(row.cells[column])] > 1

    def is_data(self, row: Row) -> bool:
        """Whether the row must not be skipped, even if it is incomplete."""
        first = row.cells[0]
        if not fits(row, self.width):
            return is_number(first) or (len(row.cells) > 2 and all(map(is_number, row.cells[1:])))
        if self.numeric and all(is_missing(row.cells[j]) for j in self.numeric):
            return any(row.cells[j] for j in self.numeric) or not first
        return any(
            is_number(row.cells[j]) if j in self.numeric else self._recurs(row, j)
            for j in self.counts
        ) and not (first == "#" or self._repeats_whole(row))

    def _repeats_whole(self, row: Row) -> bool:
        """Files joined end to end repeat their header."""
        return bool(self.numeric) and not any(is_number(row.cells[j]) for j in self.numeric)

    def as_header(self, row: Row) -> Row | None:
        """The row as one name for each column, or None if it is only a title."""
        cells = row.cells
        if row.is_comment and cells[0] != "#":  # numpy.savetxt writes "# x,y"
            cells = [cells[0].lstrip("# "), *cells[1:]]
        elif cells[0] == "#" and len(cells) == self.width + 1:
            cells = cells[1:]
        elif len(cells) == self.width - 1 > 1 and self._starts_with_row_numbers():
            cells = ["", *cells]  # R's write.table gives those no name
        named = 2 * sum(map(bool, cells)) > self.width or not cells[0]
        if named and fits(Row(row.line, cells), self.width) and not cells[0].startswith("```"):
            return Row(row.line, cells[: self.width])
        return None

    def _starts_with_row_numbers(self) -> bool:
        cells = [row.cells[0] for row in self.body]
        if not cells or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
            return False
        return [int(cell) - int(cells[0]) for cell in cells] == list(range(len(cells)))

    def is_expected(self, row: Row) -> bool:
        return any(
            folded(cell) in self.expected and not (j in self.counts and self._recurs(row, j))
            for j, cell in enumerate(row.cells[: self.width])
        )

    def merit(self, row: Row) -> tuple[bool, int, int]:
        names = {cell for cell in row.cells if not is_missing(cell)}
        is_name = not any(self._recurs(row, j) for j in self.counts)
        return self.is_expected(row), len(names) * is_name, row.line

    def numbers_the_columns(self, row: Row) -> bool:
        """Whether the row is 0, 1, 2, ..., as pandas writes for columns without names."""
        cells = row.cells[: self.width]
        numbers = [cell for cell in cells if is_number(cell)]
        if not numbers or numbers != [str(j) for j in range(len(numbers))]:
            return False
        if len(numbers) > 1 and not cells[0]:
            return True
        below = [cell for other in self.body if other.line > row.line for cell in other.cells]
        fractional = any(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in below)
        if len(numbers) == len(cells):
            return fractional and len(numbers) > 2
        # The rest must be names, and not one of the two labels.
        words = [j for j in self.counts if not is_number(cells[j])]
        return fractional and len(numbers) > 1 and all(self._is_name(row, j) for j in words)

    def _is_name(self, row: Row, column: int) -> bool:
        alone = not is_missing(row.cells[column]) and not self._recurs(row, column)
        return alone and (column in self.numeric or len(self.counts[column]) > 2)


def _used_width(cells: list[str]) -> int:
    return max((j + 1 for j, cell in enumerate(cells) if cell), default=1)

"""Splits delimited text into rows, and tells its separator, title and header from the first."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from reference.base.missing import is_missing
from reference.tables.cells import folded, is_number

SPACES = " "
ONE_COLUMN = "\0"  # a separator that no text holds
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(rb'"?sep=([\t;,| ])"?[\t;,]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_ROWS, _SAMPLE_CELLS, _LEAST_SAMPLE_ROWS = 200, 20_000, 12
# A header shows in its first columns as well as in all of them.
_COLUMNS_EXAMINED = 200
_ROWS_TO_SHOW_A_FORMAT = 5


class TextRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "```"))

    @property
    def is_numbered(self) -> bool:
        """Whether it starts with an id such as #7, which only looks like a comment."""
        return len(self.cells) > 1 and re.fullmatch(r"#[0-9]\w*", self.cells[0]) is not None


def split_rows(text: bytes, separator: str, blanks: list[int] | None = None) -> Iterator[TextRow]:
    """The rows that are not blank, each with its first line. The others' lines go in `blanks`."""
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
                yield TextRow(line, cells)
            elif blanks is not None:
                blanks.append(line)
            line = reader.line_num + offset
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be split ({error}); check its quotes") from None


def first_rows(text: bytes, separator: str) -> list[TextRow]:
    """Enough rows to tell the layout from. A broken row ends them, and is reported later."""
    rows: list[TextRow] = []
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


def body(rows: list[TextRow]) -> list[TextRow]:
    """The later half of the rows, which is clear of any title."""
    rows = [row for row in rows if row.is_numbered or not row.is_comment] or rows
    return rows[len(rows) // 2 :]


def find_separator(text: bytes, header: bool | None) -> str:
    """Of the separators that split most rows, the header's, or else the best for numbers."""
    if declared := _DECLARED.match(text):
        return declared[1].decode()
    shares = {}
    for separator in _SEPARATORS:
        rows = body(first_rows(text, separator)) if separator.encode() in text else []
        if rows and 2 * sum(len(row.cells) > 1 for row in rows) >= len(rows):
            cells = [cell for row in rows for cell in row.cells[:100] if cell]
            shares[separator] = sum(map(is_number, cells)) / max(1, len(cells))
    best = max(shares, key=lambda separator: shares[separator], default=SPACES)
    if best in ",;|" and _is_only_inside_cells(text, best):
        best = SPACES
    rivals = sorted((each for each in shares if each != best), key=lambda each: each == ",")
    if best == "," and not rivals:
        return ONE_COLUMN if header is not False and _is_one_named_column(text) else best
    headed = [each for each in (best, *rivals) if rivals and _has_header(text, each)]
    best, *rivals = headed or (best, *rivals)
    if best == ",":  # cutting 0,5 in two makes more numbers, so their count proves nothing
        return next((rival for rival in rivals if _has_decimal_commas(text, rival)), best)
    return best


def _has_header(text: bytes, separator: str) -> bool:
    """Whether several names stand above columns, some of which hold numbers."""
    if not (rows := first_rows(text, separator)):
        return False
    layout = find_layout(rows, None, ())
    if layout.header is None or layout.width == 1 or layout.doubtful:
        return False
    # Split at the wrong place, a row of data can look like names, and so can a comment.
    written = next(row for row in rows if row.line == layout.header.line)
    pieces = filter(None, re.split(f"[{_SEPARATORS}]", ",".join(written.cells)))
    return not written.is_comment and all(
        any(map(str.isalpha, piece)) and not is_number(piece) for piece in pieces
    )


def _has_decimal_commas(text: bytes, separator: str) -> bool:
    """Whether `separator` makes several columns, and leaves every comma inside a number."""
    rows = body(first_rows(text, separator))
    cells = [cell for row in rows for cell in row.cells[:100] if "," in cell]
    return all(map(is_number, cells)) and all(_used_width(row.cells) > 1 for row in rows)


def _is_one_named_column(text: bytes) -> bool:
    """Whether a name with no comma stands above numbers such as 0,49."""
    rows = first_rows(text, ONE_COLUMN)
    cells = [row.cells[0] for row in rows if "," in row.cells[0] and not row.is_comment]
    # A 0 or a 1 after every comma is a second column, under a title.
    if not all(map(is_number, cells)) or all(cell.endswith((",0", ",1")) for cell in cells):
        return False
    names = find_layout(rows, None, ()).header
    return names is not None and names in rows and "," not in names.cells[0]  # and is no comment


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
    """`first_line` is where the data starts; `doubtful` says that the header, or that there
    is none, was a guess."""

    width: int
    header: TextRow | None
    first_line: int
    doubtful: bool = False


def fits(row: TextRow, width: int) -> bool:
    """Whether the row has `width` cells, apart from empty ones after them."""
    return len(row.cells) >= width and not any(row.cells[width:])


def find_layout(rows: list[TextRow], header: bool | None, expected: Collection[str]) -> Layout:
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
            first = next((row for row in candidates if row.cells[0] != "#"), None)
            return Layout(sample.width, None, first.line if first else names.line + 1)
        doubtful = header is None and not sample.numeric and not sample.is_expected(names)
        return Layout(sample.width, names, names.line + 1, doubtful)
    first = rows[min(start, len(rows) - 1)]
    if header is not False and fits(first, sample.width):
        certain = header or sample.is_expected(first)
        if certain or sample.numbers_the_columns(first):
            names = TextRow(first.line, first.cells[: sample.width])
            return Layout(sample.width, names, first.line + 1, doubtful=not certain)
        return Layout(sample.width, None, first.line, sample.may_name_the_columns(first))
    return Layout(sample.width, None, first.line)


class _Sample:
    """What the first rows say about the columns."""

    def __init__(self, rows: list[TextRow], expected: set[str]) -> None:
        self.expected = expected
        self.body = body(rows)
        width = Counter(len(row.cells) for row in reversed(self.body)).most_common(1)[0][0]
        # A separator at the end of each line makes a column that is not there.
        self.width = max(_used_width(row.cells[:width]) for row in rows)
        self.body = [row for row in self.body if fits(row, self.width)]
        examined = range(min(self.width, _COLUMNS_EXAMINED))
        self.numeric = {j for j in examined if self._mostly_numbers(j)}
        self.whole = whole = [row for row in rows if fits(row, self.width)]
        self.counts = {j: Counter(folded(row.cells[j]) for row in whole) for j in examined}

    def _mostly_numbers(self, column: int) -> bool:
        cells = [row.cells[column] for row in self.body if not is_missing(row.cells[column])]
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def _recurs(self, row: TextRow, column: int) -> bool:
        return bool(row.cells[column]) and self.counts[column][folded(row.cells[column])] > 1

    def is_data(self, row: TextRow) -> bool:
        """Whether the row must not be skipped, even if it is incomplete."""
        first = row.cells[0]
        if self.width == 1 and _is_several_numbers(first):
            return True
        if not fits(row, self.width):
            return is_number(first) or (len(row.cells) > 2 and all(map(is_number, row.cells[1:])))
        if self.numeric and all(is_missing(row.cells[j]) for j in self.numeric):
            return any(row.cells[j] for j in self.numeric) or not first
        if self._starts_with_an_id(row) and (row.is_numbered or self._shares_a_word(row)):
            return True
        return any(
            is_number(row.cells[j]) if j in self.numeric else self._recurs(row, j)
            for j in self.counts
        ) and not (first == "#" or self._repeats_whole(row))

    def _starts_with_an_id(self, row: TextRow) -> bool:
        """Whether a leading # may belong to the cell. Above numbers, it mostly marks a header."""
        if not re.match(r"#[^\s#]", row.cells[0]) or not fits(row, self.width):
            return False
        if self.is_expected(TextRow(row.line, [row.cells[0][1:], *row.cells[1:]])):
            return False
        return not self.numeric or self._shares_a_word(row)

    def _shares_a_word(self, row: TextRow) -> bool:
        """Whether other rows have one of its words, and are not just this row again."""
        again = sum(other.cells == row.cells for other in self.whole)
        words = [j for j in self.counts if j not in self.numeric and row.cells[j]]
        return any(self.counts[j][folded(row.cells[j])] > again for j in words)

    def _repeats_whole(self, row: TextRow) -> bool:
        """Files joined end to end repeat their header."""
        return bool(self.numeric) and not any(is_number(row.cells[j]) for j in self.numeric)

    def as_header(self, row: TextRow) -> TextRow | None:
        """The row as one name for each column, or None if it is only a title."""
        cells = row.cells
        if row.is_comment and cells[0] != "#":  # numpy.savetxt writes "# x,y"
            if not self._starts_with_an_id(row):
                cells = [cells[0].lstrip("# "), *cells[1:]]
        elif cells[0] == "#" and len(cells) == self.width + 1:
            cells = cells[1:]
        elif len(cells) == self.width - 1 > 1 and self._starts_with_row_numbers():
            cells = ["", *cells]  # R's write.table gives those no name
        named = 2 * sum(map(bool, cells)) > self.width or not cells[0]
        if named and fits(TextRow(row.line, cells), self.width) and not cells[0].startswith("```"):
            return TextRow(row.line, cells[: self.width])
        return None

    def _starts_with_row_numbers(self) -> bool:
        cells = [row.cells[0] for row in self.body]
        if not cells or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
            return False
        return [int(cell) - int(cells[0]) for cell in cells] == list(range(len(cells)))

    def is_expected(self, row: TextRow) -> bool:
        return any(
            folded(cell) in self.expected and not (j in self.counts and self._recurs(row, j))
            for j, cell in enumerate(row.cells[: self.width])
        )

    def merit(self, row: TextRow) -> tuple[bool, int, int]:
        names = {cell for cell in row.cells if not is_missing(cell)}
        is_name = not any(self._recurs(row, j) for j in self.counts)
        return self.is_expected(row), len(names) * is_name, row.line

    def numbers_the_columns(self, row: TextRow) -> bool:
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

    def may_name_the_columns(self, row: TextRow) -> bool:
        """Whether a first row with whole numbers in it could be a header, and not data.

        It could if the numbers count up from 0, as pandas names columns. It could also if they
        rise from left to right, and every cell below them is written with decimals.
        """
        cells = row.cells[: len(self.counts)]
        numbers = {j: int(cell) for j, cell in enumerate(cells) if re.fullmatch("[0-9]{1,9}", cell)}
        others = [j for j in self.counts if j not in numbers]
        if any(is_number(cells[j]) or self._recurs(row, j) for j in others):
            return False
        if _counts_up(list(numbers.values()), least=2):
            return True
        below = [other.cells for other in self.whole if other.line > row.line]
        names = [n for j, n in numbers.items() if all(_has_decimals(each[j]) for each in below)]
        if self.width == 1:
            return names == [0]
        rising = len(names) > 1 and all(a < b for a, b in pairwise(names))
        return (rising or _counts_up(names, least=1)) and len(below) >= _ROWS_TO_SHOW_A_FORMAT

    def _is_name(self, row: TextRow, column: int) -> bool:
        alone = not is_missing(row.cells[column]) and not self._recurs(row, column)
        return alone and (column in self.numeric or len(self.counts[column]) > 2)


def _counts_up(numbers: list[int], least: int) -> bool:
    """From 0 to `least` or beyond. It starts again where pandas has joined two frames."""
    steps = pairwise([-1, *numbers])
    return least in numbers and numbers.count(0) <= 2 and all(b in (0, a + 1) for a, b in steps)


def _is_several_numbers(cell: str) -> bool:
    """Such a cell is a row that is longer than the rest, and not the name of a column."""
    pieces = re.split(f"[{_SEPARATORS}]", cell.rstrip(_SEPARATORS))
    return all(is_number(piece.strip()) for piece in pieces)


def _has_decimals(cell: str) -> bool:
    return "." in cell or "," in cell or "e-" in cell


def _used_width(cells: list[str]) -> int:
    return max((j + 1 for j, cell in enumerate(cells) if cell), default=1)

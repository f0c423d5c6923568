"""Tells a table's title, header and data apart, from its first rows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from reference.files.numerals import folded, is_missing, is_number
from reference.files.rows import Row, body

# A header shows in its first columns as well as in all of them.
_COLUMNS_EXAMINED = 200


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

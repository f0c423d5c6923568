"""Where the data of a text table begins, and which row above it holds the names."""

import re
from collections.abc import Collection
from itertools import pairwise, takewhile
from typing import NamedTuple

from reference.base.missing import is_missing
from reference.tables.cells import folded, is_boolean, is_number, resembles_number
from reference.tables.delimited import Row, Sample

_ROWS_TO_SHOW_DECIMALS = 5


class Layout(NamedTuple):
    names: tuple[str, ...] | None
    first_line: int  # of the data
    doubt: str | None = None  # why the first row may be something else


def find_layout(sample: Sample, header: bool | None, expected: Collection[str]) -> Layout:
    """The data begins at the first row with a value. Above it are the header and any titles."""
    above = list(takewhile(lambda row: not _is_data(sample, row), sample.rows))
    first = sample.rows[min(len(above), len(sample.rows) - 1)]
    if not (sample.numeric or sample.boolean) and len(above) == len(
        sample.rows
    ):  # only words, and none recurs
        above = above[: len(above) // 2 + 1]
    headers = {row.line: names for row in above if (names := _as_names(sample, row))}
    if headers and header is not False:
        row = _header_among([row for row in above if row.line in headers], sample, expected)
        names = headers[row.line]
        is_named = header or any(folded(name) in expected for name in names)
        if len(row.cells) >= sample.width or is_named or _heads_row_names(sample, row):
            return Layout(names, row.line + len(row.written))
        return Layout(None, row.line + 1, f"line {row.line} may be a title, or R's names")
    # Without a header, a row that may be damaged data is kept, so that it is refused by its line.
    for row in reversed(above):
        is_whole = row.line in headers and len(row.cells) >= sample.width
        if not row.is_comment and (is_whole or row.cells == [""] or any(map(is_number, row.cells))):
            first = row
    if header is False or not first.fits(sample.width):
        return Layout(None, first.line)
    return _layout_from(first, sample, header, expected)


def _is_data(sample: Sample, row: Row) -> bool:
    """A value is a number above numbers, a word that recurs below, or gaps for all the numbers."""
    cells = row.cells
    if not row.fits(sample.width):
        return is_number(cells[0])
    if sample.width == 1 and resembles_number(cells[0]):
        return True
    if sample.numeric and all(is_missing(cells[j]) for j in sample.numeric):
        return any(cells[1:]) or (bool(cells[0]) and is_missing(cells[0]))  # or it is a title
    return cells[0] != "#" and any(_holds_a_value(sample, row, j) for j in sample.examined)


def _holds_a_value(sample: Sample, row: Row, column: int) -> bool:
    if column in sample.numeric:
        return is_number(row.cells[column])
    if column in sample.boolean:
        return is_boolean(row.cells[column])
    return _recurs(sample, row, column)


def _recurs(sample: Sample, row: Row, column: int) -> bool:
    """Whether a different row has the same word in this column."""
    others = (each for each in sample.rows if each.fits(sample.width) and each.cells != row.cells)
    word = folded(row.cells[column])
    return bool(word) and any(folded(each.cells[column]) == word for each in others)


def _as_names(sample: Sample, row: Row) -> tuple[str, ...] | None:
    """The row as one name for each column, or None if it can only be a title."""
    cells, width = row.cells, sample.width
    if cells[0] == "#" and len(cells) == width + 1:  # numpy.savetxt writes "# x y" or "# x,y"
        cells = cells[1:]
    elif row.is_comment and cells[0] != "#":
        cells = [cells[0].lstrip("# "), *cells[1:]]
    elif len(cells) == width - 1 and not any(map(is_number, cells)) and _may_be_from_r(sample):
        cells = ["", *cells]
    names_most = 2 * sum(map(bool, cells)) > width or (any(cells) and not cells[0])
    return tuple(cells[:width]) if names_most and row._replace(cells=cells).fits(width) else None


def _header_among(rows: list[Row], sample: Sample, expected: Collection[str]) -> Row:
    """In turn: the row with a name that the user gave, that is no comment, that names all."""
    named = [row for row in rows if any(folded(c.lstrip("# ")) in expected for c in row.cells)]
    rows = named or rows
    rows = [row for row in rows if not row.is_comment] or rows
    rows = [row for row in rows if all(row.cells[1 : sample.width])] or rows
    rows = [row for row in rows if len(row.cells) >= sample.width] or rows
    if sample.separator != " ":  # the second of two rows of words may be damaged data
        lines = {row.line for row in sample.rows}
        rows = [row for row in rows if row.line - 1 not in lines] or rows[:1]
    return rows[-1] if sample.numeric else rows[0]


def _may_be_from_r(sample: Sample) -> bool:
    """R gives no name to its row names, which are distinct words or whole numbers."""
    ids = [row.cells[0] for row in sample.body]
    are_ids = len(set(ids)) == len(ids) > 0 and all(c.isdecimal() or not is_number(c) for c in ids)
    return are_ids and (sample.width > 2 or _quotes_only_text(sample))


def _heads_row_names(sample: Sample, row: Row) -> bool:
    """Whether the row is right above a first column that is words, is quoted, or rises."""
    below = [each for each in sample.plain if each.line > row.line]
    rises = all(a < b for a, b in pairwise(each.cells[0].zfill(20) for each in below))
    is_no_feature = rises or 0 not in sample.numeric or _quotes_only_text(sample)
    return is_no_feature and any(each.line == row.line + 1 for each in below)


def _quotes_only_text(sample: Sample) -> bool:
    line = sample.body[0].written[0]
    return line.startswith('"') and line.count('"') < 2 * sample.width


def _layout_from(
    first: Row, sample: Sample, header: bool | None, expected: Collection[str]
) -> Layout:
    """A first row with values is data, unless the user, or names such as 0,1,label, say not."""
    names = tuple(first.cells[: sample.width])
    given = [j for j, name in enumerate(names) if folded(name) in expected]
    words = [j for j in sample.examined if not is_number(names[j])]
    numbered = _may_number_the_columns(sample, first)
    is_header = header or any(_is_name(sample, first, j) for j in given)
    if is_header or (numbered and words and all(_is_name(sample, first, j) for j in words)):
        return Layout(names, first.line + len(first.written))
    if numbered and not any(is_boolean(names[j]) or _recurs(sample, first, j) for j in words):
        return Layout(None, first.line, f"line {first.line} may be data, or number the columns")
    return Layout(None, first.line)


def _is_name(sample: Sample, row: Row, column: int) -> bool:
    """Whether this cell of the first row can be neither a value nor one of the two labels."""
    cell = row.cells[column]
    if is_missing(cell) or is_number(cell) or is_boolean(cell) or _recurs(sample, row, column):
        return column == 0 and not cell  # pandas gives its index no name
    below = {other.cells[column] for other in sample.rows if other.fits(sample.width)} - {cell}
    return len(below) > 1 or all(is_number(each) or is_boolean(each) for each in below)


def _may_number_the_columns(sample: Sample, row: Row) -> bool:
    """Whether its numbers count from 0, as pandas' names do, or rise above nothing but decimals."""
    below = [each.cells for each in sample.rows if each.line > row.line and each.fits(sample.width)]
    cells = {j: row.cells[j] for j in sample.examined if is_number(row.cells[j])}
    if not below or not all(cell.isdecimal() for cell in cells.values()):
        return False
    numbers = [int(cell) for cell in cells.values()]
    odd = [int(c) for j, c in cells.items() if all(re.search("[.,]|e-", each[j]) for each in below)]
    if len(numbers) == 1:
        return numbers == [0] and (not row.cells[0] or (sample.width == 1 and bool(odd)))
    # The count starts again where pandas has joined two frames.
    counts = all(b in (0, a + 1) for a, b in pairwise([-1, *numbers])) and 1 in numbers
    if counts and (numbers.count(0) == 1 or (numbers.count(0) == 2 and (2 in numbers or 1 in odd))):
        return True
    rises = len(odd) > 1 and all(a < b for a, b in pairwise(odd))
    return rises and len(below) >= _ROWS_TO_SHOW_DECIMALS

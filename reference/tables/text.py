"""Delimited text. Its first lines settle the separator, the width and the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, repeat, takewhile
from typing import NamedTuple

import numpy as np

from reference.base.missing import is_missing
from reference.base.progress import report_progress
from reference.files.disk import MOST_BYTES, MOST_ROWS, quoted, refuse_shape
from reference.tables.cells import BOOLEANS, DRESSED_NUMBER, Layout, Table, folded, is_number

_SAMPLE_LINES, _SAMPLE_LINES_IF_WIDE, _COLUMNS_EXAMINED = 200, 12, 200
_WIDE_LINE, _CELLS_AT_A_TIME, _ROWS_TO_SHOW_DECIMALS = 10_000, 50_000, 5
_LINE = re.compile(r".*\n|.+")
_DECLARED = re.compile(r'"?sep=([\t;,| ])"?[\t;,]*(?=\r?\n)', re.IGNORECASE)
_COMMENT = re.compile(r"#(?![0-9])")  # but #7 is an id


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not any(self.cells[width:])

    def is_blank(self) -> bool:
        """A single empty cell is no blank: pandas writes a missing value so, as two quotes."""
        return not any(self.cells) and len(self.cells) != 1

    def is_comment(self) -> bool:
        return _COMMENT.match(self.cells[0]) is not None


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(MOST_BYTES)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    lines = ("\n" if line.isspace() and separator not in line else line for line in lines)
    reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        blanks = None if reader.line_num == last + 1 else " \t"  # line breaks show a stray quote
        yield Row(last + 1, last := reader.line_num, list(map(str.strip, cells, repeat(blanks))))


class Sample:
    """The first rows under one separator. Their later half, the body, is clear of any title."""

    def __init__(self, lines: list[str], separator: str) -> None:
        refuse_shape(0, max(line.count(separator) for line in lines))
        self.lines, self.separator = lines, separator
        self.rows = [row for row in _rows(lines, separator) if not row.is_blank()]
        if len(self.rows) > 1 and self.rows[-1].line < self.rows[-1].last_line:
            self.rows.pop()  # its quote may never close, or close beyond the sample
        plain = [row for row in self.rows if not row.is_comment()] or self.rows
        body = plain[len(plain) // 2 :]
        counts = Counter(len(row.cells) for row in reversed(body))
        self.cut = max(counts, key=counts.__getitem__, default=1)  # the cells of most rows
        # A separator at the end of each line makes a column that is not there.
        ends = (j for row in self.rows for j, cell in enumerate(row.cells[: self.cut]) if cell)
        self.width = max(ends, default=0) + 1
        self.whole = [row for row in plain if row.fits(self.width)]
        self.body = [row.cells[:_COLUMNS_EXAMINED] for row in body if row.fits(self.width)]
        numbers = Counter(j for cells in self.body for j, c in enumerate(cells) if is_number(c))
        self.numeric = {j for j, count in numbers.items() if 2 * count >= len(self.body)}
        ids = {cells[0] for cells in self.body if cells[0].isdecimal() or not is_number(cells[0])}
        self.may_have_row_names = len(ids) == len(self.body) > 0

    def evidence(self) -> tuple[int, int]:
        """How far up its rows reach without a break, and how many digits it leaves in numbers."""
        ends = {row.last_line for row in self.whole}
        top = max((row.line for row in self.whole if row.line - 1 not in ends), default=MOST_ROWS)
        numbers = "".join(cell for cells in self.body for cell in cells if is_number(cell))
        return -top, sum(map(str.isdecimal, numbers))

    def is_complete(self, row: Row) -> bool:
        return row.fits(self.width) and all(is_number(row.cells[j]) for j in self.numeric)

    def others(self, row: Row, column: int) -> list[str]:
        """This column's cells in the rows that differ from this one."""
        return [folded(other.cells[column]) for other in self.whole if other.cells != row.cells]

    def recurs(self, row: Row, column: int) -> bool:
        """Whether a different row has this word too. Yes, no, true and false count as one."""
        word = folded(row.cells[column])
        alike = set(BOOLEANS) if word in BOOLEANS else {word} - {""}
        return not alike.isdisjoint(self.others(row, column))


def text_table(text: str, path: str, layout: Layout) -> Table:
    """The table in a text whose lines end in line feeds."""
    declared, line_count = _DECLARED.match(text), text.count("\n", 0, -1) + 1
    start = declared.end() if declared else 0
    size = _SAMPLE_LINES_IF_WIDE if len(text) > _WIDE_LINE * line_count else _SAMPLE_LINES
    top = [line[0] for line in islice(_LINE.finditer(text, start), size)] or [""]
    sample = Sample(top, declared[1]) if declared else _find_separator(top, layout)
    if not sample.rows:
        raise ValueError("the file is empty; it needs at least one row")
    names, first_line = _find_header(sample, layout)
    if names and names[0] and not names[-1] and sample.may_have_row_names and not layout.trusted:
        mend = "name it, or if the first column holds row names, move the names one to the right"
        raise ValueError(f"the last column has no name; {mend}")
    refuse_shape(line_count + 1 - first_line, sample.width)
    every_row = _rows(map(re.Match.group, _LINE.finditer(text, start)), sample.separator)
    rows = _data_rows(every_row, sample, first_line, trusted=layout.trusted)
    blocks, lines, marks = [], [], set[str]()
    while block := list(islice(rows, 1 + _CELLS_AT_A_TIME // sample.width)):
        # numpy's strings take a quarter of the memory of Python's.
        blocks.append(np.array([row.cells for row in block], dtype=np.dtypes.StringDType()))
        lines.append(np.array([row.line for row in block]))
        joined = "".join("".join(row.cells) for row in block)
        marks.update(mark for mark in Table.marks if mark in joined)
        report_progress("reading lines", block[-1].line)
    if not blocks:
        raise ValueError("there is a header but no row under it; the table is empty")
    columns, numbers = tuple(np.concatenate(blocks).T), np.concatenate(lines)
    return Table(path, layout, columns, tuple(names), numbers, sample.separator, marks)


def _data_rows(rows: Iterable[Row], sample: Sample, first: int, *, trusted: bool) -> Iterator[Row]:
    """Every row from line `first` on, but for comments, empty lines, and empty rows at the end."""
    width, gap = sample.width, None
    for row in rows:
        if row.line < row.last_line and not trusted and _has_swallowed_rows(row, sample):
            mend = "close it on that line, or remove it"
            raise ValueError(f"line {row.line} opens a quote that runs over the rows below; {mend}")
        if row.line < first:
            continue
        if row.is_blank():
            gap = gap or (row.line if width == 1 or row.cells else None)
        elif gap and not trusted and not row.is_comment():
            raise ValueError(f"line {gap} is a row with no values; fill it in or remove it")
        elif row.fits(width):
            del row.cells[width:]
            yield row
        elif not row.is_comment():
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells where the table has {width};"
                " complete or remove it, and put quotes around a cell that holds the separator"
            )


def _has_swallowed_rows(row: Row, sample: Sample) -> bool:
    """Whether the first line of a row of several lines, and another, would be rows of their own."""

    def is_a_row(line: str) -> bool:
        cells = [cell.strip(' "\r') for cell in line.split(sample.separator.strip(" ") or None)]
        values = (is_number(cells[j]) or is_missing(cells[j]) for j in sample.numeric)
        return len(cells) >= sample.width and all(values)

    first, *rest = sample.separator.join(row.cells).split("\n")
    return is_a_row(first) and any(map(is_a_row, rest))


def _find_separator(lines: list[str], layout: Layout) -> Sample:
    """The one with the best evidence. Spaces compete only if the others may be part of cells."""
    spaced = Sample(lines, " ")
    samples = [sample for mark in "\t;|," if (sample := Sample(lines, mark)).cut > 1]
    best = max(samples, key=Sample.evidence, default=spaced)
    marked = [cell for cells in spaced.body for cell in cells if best.separator in cell]
    is_inside = all(is_number(cell) or " " in cell for cell in marked)  # as in: 0,5 "a, b"
    if best.separator in "\t " or not (is_inside or (spaced.numeric and not best.numeric)):
        return best
    if spaced.width > 1:
        return max(best, spaced, key=Sample.evidence)
    if layout.decimal == "," and spaced.numeric:
        return spaced
    titles = list(takewhile(lambda row: not is_number(row.cells[0]), spaced.rows))
    name = " ".join(titles[-1].cells) if titles else ""
    if not (titles and spaced.numeric) or best.separator in name or layout.header is False:
        return best
    is_name = layout.header or layout.trusted or _given(titles[-1], layout)
    if is_name or not all("," in row.cells[0] for row in spaced.rows[len(titles) :]):
        return spaced
    raise ValueError(
        f"{quoted(name)} may name one column with decimal commas, or be a title above two columns;"
        " make the first line sep=; if it is a name, and delete it if it is a title"
    )


def _find_header(sample: Sample, layout: Layout) -> tuple[list[str], int]:
    """The names, if there are any, and the line at which the data begins."""
    above = _rows_above_the_data(sample, layout)
    first, width = sample.rows[min(len(above), len(sample.rows) - 1)], sample.width
    plain = [row for row in above if not row.is_comment()]
    if layout.header is False:
        return [], next((row for row in plain if _names(row, sample, layout)), first).line
    is_named = first.fits(width) and not all(sample.recurs(first, j) for j in _given(first, layout))
    if is_named and not any(_given(row, layout) for row in above):
        return first.cells[:width], first.last_line + 1
    near = plain[-1] if plain and plain[-1].line == first.line - 1 else None
    may_be_damaged = near and (near.cells == [""] or any(map(is_number, near.cells)))
    if near and width == 1 and not may_be_damaged:  # the name of a column may hold spaces
        return [" ".join(near.cells).strip()], first.line
    header = _best_header(above, near, sample, layout)
    is_open = not header or (header.is_comment() and header is not above[-1])
    if plain and is_open and _is_from_r(plain[-1], sample, layout):
        return ["", *plain[-1].cells[: width - 1]], plain[-1].last_line + 1
    if header:
        return _names(header, sample, layout), header.last_line + 1
    if first.fits(width) and (layout.header or _numbers_the_columns(first, sample, layout)):
        return first.cells[:width], first.last_line + 1
    return [], near.line if near and may_be_damaged else first.line  # to be refused by its line


def _rows_above_the_data(sample: Sample, layout: Layout) -> list[Row]:
    """Those before the first value. But a title may hold a value, if names come after it."""
    rows = list(takewhile(lambda row: not sample.is_complete(row), sample.rows))
    start = next((i for i, row in enumerate(rows) if _names(row, sample, layout)), 0)
    rest = takewhile(lambda row: not _holds_a_value(row, sample), sample.rows[start:])
    return [*rows[:start], *rest]


def _best_header(above: list[Row], near: Row | None, sample: Sample, layout: Layout) -> Row | None:
    """The last row of names. One with a name that the user gave comes first, and a comment last."""
    rows = [row for row in above if _given(row, layout)] or above
    rows = [row for row in rows if _names(row, sample, layout)]
    if rows and not layout.trusted:
        rows = [row for row in rows if not row.is_comment()] or rows
        # A second row of words may be damaged data. But spaces split titles into words too.
        if len(rows) > 1 and rows[-2].line + 1 == rows[-1].line and sample.separator != " ":
            rows = [row for row in rows if row is not near]
    return (rows[-1] if sample.numeric else rows[0]) if rows else None


def _holds_a_value(row: Row, sample: Sample) -> bool:
    """A value is a number or a word that recurs in its column. Gaps for all the numbers count."""
    cells = row.cells[: min(sample.width, _COLUMNS_EXAMINED)]
    if not row.fits(sample.width) or cells[0] == "#":
        return is_number(cells[0])
    if sample.width == 1 and DRESSED_NUMBER.fullmatch(cells[0]):
        return True
    if sample.numeric and all(is_missing(cells[j]) for j in sample.numeric):
        return any(cells[1:]) or (bool(cells[0]) and is_missing(cells[0]))  # or else a title
    has_number = any(is_number(cells[j]) for j in sample.numeric)
    return has_number or any(sample.recurs(row, j) for j in range(len(cells)))


def _names(row: Row, sample: Sample, layout: Layout) -> list[str]:
    """The row as one name for each column, if it names most of them, or else nothing."""
    cells, width = row.cells, sample.width
    if cells[0] == "#" and (sample.separator == " " or len(cells) > width):
        cells = cells[1:] or [""]  # numpy.savetxt writes "# x y" or "# x,y"
    elif row.is_comment() and cells[0] != "#":
        cells = [cells[0].lstrip("# "), *cells[1:]]
    has_index = not cells[0] and (width == 2 or layout.header)
    if not (has_index or 2 * sum(map(bool, cells)) > width) or _holds_a_value(row, sample):
        return []
    return cells[:width] if row._replace(cells=cells).fits(width) else []


def _given(row: Row, layout: Layout) -> list[int]:
    """Where the row has names that the user gave. A number may be a position instead."""
    given = {folded(name) for name in layout.expected if name and not is_number(name)}
    return [j for j, cell in enumerate(row.cells) if folded(cell.lstrip("# ")) in given]


def _is_from_r(row: Row, sample: Sample, layout: Layout) -> bool:
    """R gives no name to its first column, which holds distinct words or whole numbers."""
    below = [each for each in sample.whole if each.line > row.line]
    names = list(takewhile(bool, row.cells))
    is_short = len(names) == sample.width - 1 and row.fits(len(names))
    written = sample.lines[below[-1].line - 1] if below else ""
    is_quoted = written.startswith('"') and written.count('"') < 2 * sample.width
    are_distinct = len({each.cells[0] for each in below}) == len(below) > 0
    if not (is_short and are_distinct and (is_quoted or sample.may_have_row_names)):
        return False
    rises = all(a < b for a, b in pairwise(each.cells[0].zfill(20) for each in below))
    is_likely = is_quoted or (len(names) > 1 and (rises or 0 not in sample.numeric))
    if layout.header or _given(row, layout):
        return True
    if any(map(is_number, names)):
        return False
    if below[0].line > row.line + 1:  # R leaves no empty line, and most titles are one cell
        return len(names) > 1 and _in_doubt(row, "a title, or R's names", layout)
    return is_likely or _in_doubt(row, "a title, or R's names", layout)


def _numbers_the_columns(row: Row, sample: Sample, layout: Layout) -> bool:
    """A first row such as 0,1,2 is in doubt, but a name, as in 0,1,label, shows a header."""
    words = [j for j in range(sample.width) if not is_number(row.cells[j])]
    if any(sample.recurs(row, j) for j in words):
        return False
    if not _counts_or_rises(row, sample):
        has_corner = words == [0] and not row.cells[0] and sample.may_have_row_names
        return has_corner and _in_doubt(row, "data, or name the columns by numbers", layout)
    for j in words:
        below = sample.others(row, j)
        cannot_be_a_value = j in sample.numeric or len(set(below)) == 2 < len(below)
        if not row.cells[0] or (cannot_be_a_value and not is_missing(row.cells[j])):
            return True
    return _in_doubt(row, "data, or number the columns", layout)


def _counts_or_rises(row: Row, sample: Sample) -> bool:
    """Whether its numbers count from 0, as pandas' names do, or rise above nothing but decimals."""
    below = [each.cells for each in sample.whole if each.line > row.line]
    cells = {j: cell for j, cell in enumerate(row.cells[:_COLUMNS_EXAMINED]) if is_number(cell)}
    if not below or not all(cell.isdecimal() for cell in cells.values()):
        return False
    numbers = [int(cell) for cell in cells.values()]
    odd = [int(c) for j, c in cells.items() if all(re.search("[.,]|e-", each[j]) for each in below)]
    if numbers == [0]:
        return not row.cells[0] or (sample.width == 1 and bool(odd))
    # The count starts again where pandas has joined two frames.
    counts = all(b in (0, a + 1) for a, b in pairwise([-1, *numbers])) and numbers.count(0) <= 2
    rises = len(odd) > 1 and all(a < b for a, b in pairwise(odd))
    if counts and (numbers == [0, 1] or 2 in numbers or 1 in odd):
        return True
    return rises and len(below) >= _ROWS_TO_SHOW_DECIMALS


def _in_doubt(row: Row, readings: str, layout: Layout) -> bool:
    if not layout.trusted:
        raise ValueError(f"line {row.line} may be {readings}; {layout.header_advice}")
    return False

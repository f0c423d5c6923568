"""Delimited text: its separator, its header and its rows. The first lines settle the layout."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from reference.base.missing import is_missing
from reference.files.disk import MOST_BYTES, quoted, refuse_shape
from reference.tables.cells import BOOLEANS, Advice, folded, is_number, resembles_number

_ONE_COLUMN = "\0"  # a separator that no text holds
_DECLARED = re.compile(r'"?sep=([\t;,| ])"?[\t;,]*(?=\r?\n)', re.IGNORECASE)
_COMMENT = re.compile(r"#(?![0-9])|```")  # but #7 is an id
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _LEAST_SAMPLE_LINES = 200, 200_000, 12
_COLUMNS_EXAMINED = 200


class Row(NamedTuple):
    line: int
    cells: list[str]
    written: list[str]  # its lines in the file

    @property
    def is_comment(self) -> bool:
        return _COMMENT.match(self.cells[0]) is not None

    @property
    def is_blank(self) -> bool:
        """In a table of one column, pandas writes a missing value as two quotes."""
        return not any(self.cells) and self.written[0].strip() != '""'

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not any(self.cells[width:])


def lines_of(text: str) -> Iterator[str]:
    """The lines, with one that declares the separator left empty."""
    declared = _DECLARED.match(text)
    return map(
        re.Match.group, re.compile(r".*\n|.+").finditer(text, declared.end() if declared else 0)
    )


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(MOST_BYTES)
    written: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            written.append(line)
            yield line.replace("\t", " ").strip() + "\n" if separator == " " else line

    line = 1
    for cells in csv.reader(noted(), delimiter=separator, skipinitialspace=True):
        yield Row(line, list(map(str.strip, cells)), written)
        line, written = line + len(written), []


class Sample:
    """The first rows under one separator. Their later half, the body, is clear of any title."""

    def __init__(self, text: str, separator: str) -> None:
        lines, size = [], 0
        for line in lines_of(text):
            refuse_shape(0, line.count(separator))
            lines.append(line)
            size += len(line)
            count = len(lines) if line.strip() else 0
            if count >= (_LEAST_SAMPLE_LINES if size > _SAMPLE_CHARACTERS else _SAMPLE_LINES):
                break
        self.separator = separator
        self.rows = [row for row in split_rows(lines, separator) if not row.is_blank]
        if len(self.rows) > 1 and len(self.rows[-1].written) > 1:
            self.rows.pop()  # its quote may never close, or close beyond the sample
        plain = [row for row in self.rows if not row.is_comment] or self.rows
        body = plain[len(plain) // 2 :]
        widths = Counter(len(row.cells) for row in reversed(body)).most_common(1)
        self.cut = widths[0][0] if widths else 1
        # A separator at the end of each line makes a column that is not there.
        ends = (j for row in self.rows for j, cell in enumerate(row.cells[: self.cut]) if cell)
        self.width = max(ends, default=0) + 1
        self.body = [row for row in body if row.fits(self.width)]
        examined = range(min(self.width, _COLUMNS_EXAMINED))
        self.columns = [[row.cells[j] for row in self.body] for j in examined]
        self.kinds = [_kind_of_most(cells) for cells in self.columns]

    def merit(self) -> tuple[bool, int, int]:
        """The right separator splits the names, or else leaves the most text in numbers."""
        rows = [row for row in self.rows if len(row.cells) == self.cut and not row.is_comment]
        pieces = (re.split("[\t;,| ]", row.written[0].strip(), maxsplit=100) for row in rows)
        named = "number" in self.kinds and any(not any(map(is_number, each)) for each in pieces)
        numbers = "".join(cell for cells in self.columns for cell in cells if is_number(cell))
        return named, sum(map(str.isdecimal, numbers)), len(rows)

    def recurs(self, row: Row, column: int) -> bool:
        """Whether a different row has the same word in this column."""
        others = (each for each in self.rows if each.fits(self.width) and each.cells != row.cells)
        word = folded(row.cells[column])
        return bool(word) and any(folded(each.cells[column]) == word for each in others)

    def is_data(self, row: Row) -> bool:
        """Whether the row holds a value, and so must not be taken for names or a title."""
        if not row.fits(self.width) or (self.width == 1 and resembles_number(row.cells[0])):
            return is_number(row.cells[0]) or self.width == len(row.cells)
        values = [row.cells[j] for j, kind in enumerate(self.kinds) if kind == "number"]
        if values and all(map(is_missing, values)):
            return any(row.cells[1:]) or (bool(row.cells[0]) and is_missing(row.cells[0]))
        return row.cells[0] != "#" and any(
            _kind(row.cells[j]) == kind if kind else self.recurs(row, j)
            for j, kind in enumerate(self.kinds)
        )


def _kind(cell: str) -> str | None:
    return "number" if is_number(cell) else "boolean" if cell.lower() in BOOLEANS else None


def _kind_of_most(cells: list[str]) -> str | None:
    kinds = Counter(_kind(cell) for cell in cells if not is_missing(cell))
    return max(kinds, key=lambda kind: (kinds[kind], bool(kind)), default=None)


def find_sample(text: str, header: bool | None, expected: Collection[str]) -> Sample:
    """The sample under the separator: the declared one, or the best of those that split rows."""
    if declared := _DECLARED.match(text):
        return Sample(text, declared[1])
    samples = [Sample(text, mark) for mark in "\t;|," if mark in text]
    samples = [sample for sample in samples if sample.cut > 1]
    if not samples:
        return Sample(text, " ")
    best = max(samples, key=Sample.merit)
    if best.separator != "\t" and (spaced := Sample(text, " ")).width > 1:
        marked = [cell for cells in spaced.columns for cell in cells if best.separator in cell]
        if all(is_number(cell) or " " in cell for cell in marked):  # as in: 0,5 "a, b"
            return max(best, spaced, key=Sample.merit)
    if (best.separator, best.cut) != (",", 2) or header is False:
        return best
    single = Sample(text, _ONE_COLUMN)
    name, *cells = [row.cells[0] for row in single.rows if not row.is_comment] or [","]
    if "," in name or is_number(name) or not all(map(is_number, cells)):
        return best
    if header or folded(name) in expected or not all("," in cell for cell in cells):
        return single
    raise ValueError(
        f"{quoted(name)} may name one column with decimal commas, or be a title above two columns;"
        " make the first line sep=; if it is a name, and delete it if it is a title"
    )


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...] | None
    first_line: int  # of the data
    doubt: str | None = None  # why the first row may be something else


def find_layout(
    sample: Sample, header: bool | None, expected: Collection[str], advice: Advice
) -> Layout:
    """The header is the fullest row of words above the data. Other lines there are titles."""
    rows = sample.rows
    start = next((i for i, row in enumerate(rows) if sample.is_data(row)), len(rows))
    above = rows[: start if any(sample.kinds) or start < len(rows) else len(rows) // 2 + 1]
    headers = [(row, names) for row in above if (names := _as_names(sample, row))]

    def is_expected(cells: Iterable[str]) -> bool:
        return any(folded(cell) in expected for cell in cells)

    def merit(candidate: tuple[Row, tuple[str, ...]]) -> tuple[bool, bool, int, int]:
        row, names = candidate
        # Of two rows of words the second may be damaged data, unless the first is set apart.
        apart = sample.separator == " " or all(each.line != row.line - 1 for each in above)
        order = row.line if apart and any(sample.kinds) else 0
        return is_expected(names), not row.is_comment, sum(map(bool, names)), order

    either = f"if it holds names, {advice.names}, and if not, {advice.data}"
    if headers and header is not False:
        row, names = max(headers, key=merit)
        ids = sample.columns[0]
        if len(row.cells) < sample.width and not (
            header or is_expected(names) or _are_row_names(sample)
        ):
            doubt = f"line {row.line} may be a title, or R's names above row names such as {ids[0]}"
            return Layout(None, row.line + 1, f"{doubt}; {either}")
        return Layout(names, row.line + len(row.written))
    words = [row for row, _ in headers if len(row.cells) >= sample.width]
    kept = (
        row for row in above if row in words or any(map(is_number, row.cells)) or row.cells == [""]
    )
    first = next((row for row in kept if not row.is_comment), rows[min(start, len(rows) - 1)])
    if header is False or not first.fits(sample.width):
        return Layout(None, first.line)
    names = tuple(first.cells[: sample.width])
    named = is_expected(names[j] for j in range(sample.width) if _is_name(sample, first, j))
    numbered = _may_number_the_columns(sample, first)
    unlike = [j for j, cell in enumerate(names[:_COLUMNS_EXAMINED]) if not is_number(cell)]
    if header or named or (numbered and unlike and all(_is_name(sample, first, j) for j in unlike)):
        return Layout(names, first.line + len(first.written))
    if numbered and not any(_kind(names[j]) or sample.recurs(first, j) for j in unlike):
        return Layout(
            None, first.line, f"line {first.line} may be data, or number the columns; {either}"
        )
    return Layout(None, first.line)


def _as_names(sample: Sample, row: Row) -> tuple[str, ...] | None:
    """The row as one name for each column, or None if it can only be a title."""
    cells, width = row.cells, sample.width
    if cells[0] == "#" and len(cells) == width + 1:  # numpy.savetxt writes "# x y" or "# x,y"
        cells = cells[1:]
    elif row.is_comment and cells[0] != "#":
        cells = [cells[0].lstrip("# "), *cells[1:]]
    elif len(cells) == width - 1 and not any(map(is_number, cells)):  # R leaves row names unnamed
        ids = sample.columns[0]
        distinct = len(set(ids)) == len(ids) > 0 and all(
            c.isdecimal() or not is_number(c) for c in ids
        )
        cells = ["", *cells] if distinct and (width > 2 or _quotes_only_text(sample)) else cells
    full = 2 * sum(map(bool, cells)) > width or (any(cells) and not cells[0])
    fits = row._replace(cells=cells).fits(width) and not cells[0].startswith("```")
    return tuple(cells[:width]) if full and fits else None


def _quotes_only_text(sample: Sample) -> bool:
    line = sample.body[0].written[0]
    return line.startswith('"') and line.count('"') < 2 * sample.width


def _are_row_names(sample: Sample) -> bool:
    ids = sample.columns[0]
    in_order = all((len(a), a) < (len(b), b) for a, b in pairwise(ids))
    return in_order or sample.kinds[0] is None or _quotes_only_text(sample)


def _is_name(sample: Sample, row: Row, column: int) -> bool:
    """Whether this cell of the first row can be neither a value nor one of the two labels."""
    cell = row.cells[column]
    if is_missing(cell) or _kind(cell) or sample.recurs(row, column):
        return column == 0 and not cell  # pandas gives its index no name
    below = {other.cells[column] for other in sample.rows if other.fits(sample.width)} - {cell}
    return len(below) > 1 or all(map(_kind, below))


def _may_number_the_columns(sample: Sample, row: Row) -> bool:
    """Whether its numbers count from 0, as pandas' names do, or rise above nothing but decimals."""
    below = [each.cells for each in sample.rows if each.line > row.line and each.fits(sample.width)]
    cells = {j: c for j, c in enumerate(row.cells[:_COLUMNS_EXAMINED]) if is_number(c)}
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
    return len(odd) > 1 and len(below) >= 5 and all(a < b for a, b in pairwise(odd))


def data_rows(text: str, sample: Sample, first_line: int, *, trusted: bool) -> Iterator[Row]:
    """Every row from `first_line` on, but for comments, empty lines, and empty rows at the end."""
    width, gap = sample.width, None
    for row in split_rows(lines_of(text), sample.separator):
        if len(row.written) > 1 and not trusted:
            _refuse_stray_quote(row, sample)
        if row.line < first_line or row.cells == ["```"]:
            continue
        if row.is_blank:
            gap = gap or (row.line if width == 1 or len(row.cells) > 1 else None)
        elif gap and not trusted and not row.is_comment:
            raise ValueError(f"line {gap} is a row with no values; fill it in or remove it")
        elif len(row.cells) == width:
            yield row
        elif row.fits(width):
            yield row._replace(cells=row.cells[:width])
        elif not row.is_comment:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells where the table has {width};"
                " complete or remove it, and put quotes around a cell that holds the separator"
            )


def _refuse_stray_quote(row: Row, sample: Sample) -> None:
    """A cell of several lines must be closed properly, and must not have swallowed rows."""
    split = [line.split(sample.separator.strip(" ") or None) for line in row.written]
    numeric = [j for j, kind in enumerate(sample.kinds) if kind == "number"]
    whole = [
        len(cells) >= sample.width and all(is_number(cells[j].strip(' "\r\n')) for j in numeric)
        for cells in split
    ]
    try:
        list(
            csv.reader(row.written, delimiter=sample.separator, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        whole = [True, True]
    if whole[0] and any(whole[1:]):
        raise ValueError(
            f"line {row.line} opens a quote that runs over the rows below;"
            " close it on that line, or remove it"
        )

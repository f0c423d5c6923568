"""Splits delimited text into rows. The first lines settle the separator and the width."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from reference.base.missing import is_missing
from reference.files.disk import MOST_BYTES, quoted, refuse_shape
from reference.tables.cells import folded, is_boolean, is_number

_COLUMNS_EXAMINED = 200
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _LEAST_SAMPLE_LINES = 200, 200_000, 12
_ONE_COLUMN = "\0"  # a separator that no text holds
_DECLARED = re.compile(r'"?sep=([\t;,| ])"?[\t;,]*(?=\r?\n)', re.IGNORECASE)
_COMMENT = re.compile(r"#(?![0-9])")  # but #7 is an id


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


def _lines(text: str) -> Iterator[str]:
    """The lines, with one that declares the separator left empty."""
    start = declared.end() if (declared := _DECLARED.match(text)) else 0
    return map(re.Match.group, re.compile(r".*\n|.+").finditer(text, start))


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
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
        for line in _lines(text):
            refuse_shape(0, line.count(separator))
            lines.append(line)
            size += len(line)
            enough = _LEAST_SAMPLE_LINES if size > _SAMPLE_CHARACTERS else _SAMPLE_LINES
            if len(lines) >= enough and line.strip():
                break
        self.separator = separator
        self.rows = [row for row in _rows(lines, separator) if not row.is_blank]
        if len(self.rows) > 1 and len(self.rows[-1].written) > 1:
            self.rows.pop()  # its quote may never close, or close beyond the sample
        self.plain = [row for row in self.rows if not row.is_comment] or self.rows
        body = self.plain[len(self.plain) // 2 :]
        counts = Counter(len(row.cells) for row in reversed(body))
        self.cut = max(counts, key=counts.__getitem__, default=1)  # the cells of most rows
        # A separator at the end of each line makes a column that is not there.
        ends = (j for row in self.rows for j, cell in enumerate(row.cells[: self.cut]) if cell)
        self.width = max(ends, default=0) + 1
        self.body = [row for row in body if row.fits(self.width)]
        self.examined = range(min(self.width, _COLUMNS_EXAMINED))
        self.numeric = [j for j in self.examined if self._is_mostly(is_number, j)]
        self.boolean = [j for j in self.examined if self._is_mostly(is_boolean, j)]

    def _is_mostly(self, test: Callable[[str], bool], column: int) -> bool:
        cells = [row.cells[column] for row in self.body if not is_missing(row.cells[column])]
        return 2 * sum(map(test, cells)) >= len(cells) > 0


def find_sample(text: str, header: bool | None, expected: Collection[str]) -> Sample:
    """The sample under the declared separator, or else under one that splits most rows."""
    if declared := _DECLARED.match(text):
        return Sample(text, declared[1])
    samples = [Sample(text, mark) for mark in "\t;|," if mark in text]
    samples = [sample for sample in samples if sample.cut > 1]
    if not samples:
        return Sample(text, " ")
    best = _best_of(samples)
    if best.separator != "\t" and (spaced := Sample(text, " ")).width > 1:
        marked = [cell for row in spaced.body for cell in row.cells if best.separator in cell]
        if all(is_number(cell) or " " in cell for cell in marked):  # as in: 0,5 "a, b"
            return _best_of([best, spaced])
    if (best.separator, best.cut) != (",", 2) or header is False:
        return best
    single = Sample(text, _ONE_COLUMN)
    name, *cells = [row.cells[0] for row in single.plain]
    if "," in name or is_number(name) or not all(map(is_number, cells)):
        return best
    if header or folded(name) in expected or not all("," in cell for cell in cells):
        return single
    raise ValueError(
        f"{quoted(name)} may name one column with decimal commas, or be a title above two columns;"
        " make the first line sep=; if it is a name, and delete it if it is a title"
    )


def _best_of(samples: list[Sample]) -> Sample:
    """Of those that split a header, if any does, the first with the most digits in numbers."""
    return max(list(filter(_splits_a_header, samples)) or samples, key=_digits_in_numbers)


def _splits_a_header(sample: Sample) -> bool:
    """Whether a line with no number in it is split as the rows of numbers are."""
    lines = (row.written[0].strip() for row in sample.plain if len(row.cells) == sample.cut)
    pieces = (re.split("[\t;,| ]", line, maxsplit=_COLUMNS_EXAMINED) for line in lines)
    return bool(sample.numeric) and any(not any(map(is_number, each)) for each in pieces)


def _digits_in_numbers(sample: Sample) -> tuple[int, int]:
    """In a tie, as among words alone, the separator that splits the most rows alike wins."""
    cells = (row.cells[j] for row in sample.body for j in sample.examined)
    digits = sum(map(str.isdecimal, "".join(filter(is_number, cells))))
    return digits, sum(len(row.cells) == sample.cut for row in sample.plain)


def data_rows(text: str, sample: Sample, first_line: int, *, trusted: bool) -> Iterator[Row]:
    """Every row from `first_line` on, but for comments, empty lines, and empty rows at the end."""
    width, gap = sample.width, None
    for row in _rows(_lines(text), sample.separator):
        if len(row.written) > 1 and not trusted and _has_stray_quote(row, sample):
            raise ValueError(
                f"line {row.line} opens a quote that runs over the rows below;"
                " close it on that line, or remove it"
            )
        if row.line < first_line:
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


def _has_stray_quote(row: Row, sample: Sample) -> bool:
    """A cell of several lines must be closed properly, and must not have swallowed rows."""
    separator = sample.separator
    try:
        list(csv.reader(row.written, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True

    def is_a_row(line: str) -> bool:
        cells = [cell.strip(' "\r\n') for cell in line.split(separator.strip(" ") or None)]
        return len(cells) >= sample.width and all(is_number(cells[j]) for j in sample.numeric)

    return is_a_row(row.written[0]) and any(map(is_a_row, row.written[1:]))

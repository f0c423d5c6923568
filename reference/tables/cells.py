"""A table's cells as they were read: where each was, and whether it is a number."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from reference.base.arrays import Indices
from reference.base.missing import is_missing
from reference.files.disk import quoted


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What is known of a table before it is read. None leaves a choice to the content."""

    header: bool | None = None
    decimal: str | None = None
    expected: Collection[str] = ()  # names that the user gave, which show a row to be the header
    text_flag: str | None = None  # a flag that was typed now, and has no effect on a numpy file
    trusted: bool = False  # the caller will check what was read, so a doubt is no cause to refuse
    header_advice: str = "if it holds names, use --header yes, and if not, use --header no"
    decimal_advice: str = "use --decimal point or --decimal comma"


WITHOUT_FLAGS = Layout(
    header_advice="if it holds names, replace them with words, and if not, put names above it",
    decimal_advice="write the numbers as 1250 or 1.25 are written",
)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with at least one row. Text is kept as it was written."""

    path: str
    layout: Layout
    columns: tuple[NDArray[Any], ...]
    names: tuple[str, ...] = ()
    lines: Indices | None = None  # of each row, in a text file
    separator: str | None = None  # of a text file
    marks: Collection[str] = ",._"  # those that a cell may hold; a search for one is slow
    beside: Collection[int] = ()  # the columns that a .npz holds beside its matrix

    @property
    def row_count(self) -> int:
        return len(self.columns[0])

    def is_text(self, column: int) -> bool:
        return self.columns[column].dtype.kind == "T"

    def text(self, column: int) -> list[str]:
        return [str(cell) for cell in self.columns[column].tolist()]

    def holds_numbers(self, column: int) -> bool:
        """Whether a column is meant as numbers. One is enough: the other cells are then errors."""
        if not self.is_text(column) or is_number(self.columns[column][0]):
            return True
        cells = {cell.lower() for cell in self.text(column) if not is_missing(cell)}
        are_alike = all(cell in BOOLEANS or DRESSED_NUMBER.fullmatch(cell) for cell in cells)
        return are_alike or any(map(is_number, cells))

    def holds_data(self, column: int) -> bool:
        """An index and a spacer do not, and nor does what a .npz holds beside its matrix."""
        name = self.names[column] if self.names else None
        is_index = column == 0 and name in ("", "Unnamed: 0")
        is_spacer = not name and self.is_text(column) and not any(self.columns[column])
        return not (is_index or is_spacer or column in self.beside)

    def numeric_columns(self) -> list[int]:
        return [j for j in range(len(self.columns)) if self.holds_data(j) and self.holds_numbers(j)]

    def find(self, wanted: str) -> int:
        """The column with this name, in any letter case, or else at this position."""
        same = str if wanted in self.names else folded
        matches = [j for j, name in enumerate(self.names) if same(name) == same(wanted)]
        if len(matches) > 1:
            both = f"columns {matches[0]} and {matches[1]} are both called {quoted(wanted)}"
            raise ValueError(f"{self.path}: {both}; give a position instead")
        try:
            return matches[0] if matches else range(len(self.columns))[int(wanted)]
        except (ValueError, IndexError):
            close = difflib.get_close_matches(wanted, self.names[:1000], n=1)
            names = listed([quoted(name) for name in dict.fromkeys([*close, *self.names])])
            choices = f"; give one of {names}, or" if names else ", and no header; give"
            raise ValueError(
                f"{self.path}: there is no column {quoted(wanted)}{choices}"
                f" a position from 0 to {len(self.columns) - 1} (-1 is the last)"
            ) from None

    def name(self, column: int) -> str:
        """What to type for a column. A name comes before a position, and pandas' are numbers."""
        if self.names and self.names[column] and self.names.count(self.names[column]) == 1:
            return quoted(self.names[column])
        return str(column - len(self.columns) if str(column) in self.names else column)

    def place(self, row: int) -> str:
        """Where a row is: lines count from 1, and rows from 0."""
        return f"row {row}" if self.lines is None else f"line {self.lines[row]} (row {row})"

    def complaint(self, row: int, column: int | None, problem: str) -> ValueError:
        """The error to raise about a row or a cell."""
        cell = "" if column is None else f", column {self.name(column)}"
        return ValueError(f"{self.path}: {self.place(row)}{cell}: {problem}")


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first few items, for a one-line message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def folded(text: str) -> str:
    """The form in which names and labels are compared: case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
DRESSED_NUMBER = re.compile(r"[^\w\s#]{0,2} ?[0-9][0-9.,;| ]*[^0-9]{0,8}")  # as in $5, 5 kg or (5)
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
# The lengths are capped so that a ratio fits a float, and because 1e999999999 would never finish.
_RATIO = re.compile(r"[-+]?[0-9]{1,300}/(?=0*[1-9])[0-9]{1,400}")
_WHOLE, _PART = r"([0-9]{1,400}|[1-9][0-9]{0,2}([, '][0-9]{3}){1,9})", r"\.[0-9]{1,1100}"
_DECIMAL = re.compile(rf"[-+]?({_WHOLE}({_PART}|\.)?|{_PART})([eE][-+]?0?[0-9]{{1,3}})?")
_MARKS_SWAPPED, _UNGROUPED = str.maketrans(",.", ".,"), str.maketrans("", "", ", '")
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # the full-width forms
_TO_ASCII |= str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_TO_ASCII |= str.maketrans("\N{NBSP}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", "   ")


def plain_number(cell: str, mark: str) -> str | None:
    """A cell such as 0,5 or 1,234.5 or 1/3 as `Fraction` reads it, or None if it is no number."""
    cell = cell if cell.isascii() else cell.translate(_TO_ASCII)
    with_point = cell if mark == "." else cell.translate(_MARKS_SWAPPED)
    if _DECIMAL.fullmatch(with_point) and not cell.endswith(","):
        return with_point.translate(_UNGROUPED)
    return cell if _RATIO.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark. NaN and infinity count."""
    return bool(plain_number(cell, ".") or plain_number(cell, ",") or _NOT_FINITE.fullmatch(cell))

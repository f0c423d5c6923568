"""A table's cells as they were read: where each was, and whether it is a number."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from reference.base.arrays import Indices
from reference.files.disk import quoted


@dataclass(frozen=True)
class Advice:
    """How a user settles that the first row is names or data, and the decimal mark.

    A flag is good advice only if it reaches this file, and no other.
    """

    names: str = "use --header yes"
    data: str = "use --header no"
    decimal: str = "use --decimal point or --decimal comma"


BY_FLAGS = Advice()
BY_EDITING = Advice(
    names="replace them with words",
    data="put a line of names above it",
    decimal="write the numbers as 1250 or 1.25 are written",
)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with at least one row. Text is kept as it was written."""

    path: str
    columns: tuple[NDArray[Any], ...]
    names: tuple[str, ...] | None = None
    lines: Indices | None = None  # of each row, in a text file
    beside: frozenset[int] = frozenset()  # the columns that a .npz holds beside its matrix
    separator: str | None = None  # of a text file
    advice: Advice = BY_FLAGS
    trusted: bool = False  # the caller will check what was read, so a doubt is no cause to refuse

    @property
    def row_count(self) -> int:
        return len(self.columns[0])

    @property
    def column_count(self) -> int:
        return len(self.columns)

    def is_text(self, column: int) -> bool:
        return self.columns[column].dtype.kind == "T"

    def text(self, column: int) -> list[str]:
        """A column's cells, without the spaces around them."""
        return [str(cell) for cell in self.columns[column].tolist()]

    def find(self, wanted: str | int) -> int:
        """The column with this name, in any letter case, or else at this position."""
        names = self.names or ()
        if isinstance(wanted, str):
            matches = [j for j, name in enumerate(names) if name == wanted] or [
                j for j, name in enumerate(names) if folded(name) == folded(wanted)
            ]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise ValueError(
                    f"{self.path}: columns {matches[0]} and {matches[1]} are both called"
                    f" {quoted(wanted)}; give a position instead"
                )
        try:
            return range(self.column_count)[int(wanted)]
        except (ValueError, IndexError):
            raise ValueError(f"{self.path}: {self._no_such_column(str(wanted))}") from None

    def _no_such_column(self, wanted: str) -> str:
        positions = f"a position from 0 to {self.column_count - 1} (-1 is the last)"
        if self.names is None:
            return f"there is no column {quoted(wanted)}, and no header; give {positions}"
        close = difflib.get_close_matches(wanted, self.names[:1000], n=1)
        names = listed([quoted(name) for name in dict.fromkeys([*close, *self.names])])
        return f"there is no column {quoted(wanted)}; give one of {names}, or {positions}"

    def name(self, column: int) -> str:
        """A column as a message calls it: by name, or else by position."""
        return quoted(self.names[column]) if self.names and self.names[column] else str(column)

    def argument(self, column: int) -> str:
        """What to type for a column. A name comes before a position, and pandas' are numbers."""
        names = self.names or ()
        if names and names[column] and names.count(names[column]) == 1:
            return self.name(column)
        return str(column - self.column_count if str(column) in names else column)

    def place(self, row: int, column: int | None = None) -> str:
        """Where a row or a cell is: lines count from 1, rows and columns from 0."""
        where = f"row {row}" if self.lines is None else f"line {self.lines[row]} (row {row})"
        return where if column is None else f"{where}, column {self.name(column)}"

    def complaint(self, row: int, column: int | None, problem: str) -> ValueError:
        """The error to raise about a row or a cell."""
        return ValueError(f"{self.path}: {self.place(row, column)}: {problem}")


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first few items, for a one-line message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


# One cell. People write numbers as 0.5, 0,5, 1/3, 1,234.5 and 1.234,5.

BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_RATIO = re.compile(r"[-+]?[0-9]{1,400}/(?=0*[1-9])[0-9]{1,400}")
_DRESSED = re.compile(r"[^\w\s#]{0,2} ?[0-9][0-9.,; ]*[^0-9]{0,8}")


def _pattern(mark: str, between_thousands: str) -> re.Pattern[str]:
    # The lengths are capped because an exact 1e999999999 would never finish.
    whole = rf"(?:[0-9]{{1,400}}|[1-9][0-9]{{0,2}}(?:[{between_thousands}][0-9]{{3}}){{1,9}})"
    digits = rf"(?:{whole}(?:[{mark}][0-9]{{0,1100}})?|[{mark}][0-9]{{1,1100}})"
    return re.compile(rf"[-+]?{digits}(?:[eE][-+]?0?[0-9]{{1,3}})?")


_PATTERNS = {".": _pattern(".", ", '"), ",": _pattern(",", ". '")}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_TYPOGRAPHY = {ord("\N{MINUS SIGN}"): "-", ord("\N{RIGHT SINGLE QUOTATION MARK}"): "'"}
_WIDE = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_SPACES = dict.fromkeys(map(ord, "\N{NBSP}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"), " ")
_TO_ASCII = {**_TYPOGRAPHY, **_WIDE, **_SPACES}


def plain_number(cell: str, mark: str) -> str | None:
    """The cell as `Fraction` reads it, given the decimal mark, or None if it is no number."""
    cell = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if _PATTERNS[mark].fullmatch(cell) and not cell.endswith(","):
        return cell.translate(_TO_PLAIN[mark])
    return cell if _RATIO.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark. NaN and infinity count."""
    return bool(plain_number(cell, ".") or plain_number(cell, ",") or _NOT_FINITE.fullmatch(cell))


def is_boolean(cell: str) -> bool:
    return cell.lower() in BOOLEANS


def resembles_number(cell: str) -> bool:
    """Whether the cell is a number with something around it, as in $5, 5 kg or (5)."""
    return _DRESSED.fullmatch(cell) is not None


def folded(text: str) -> str:
    """The form in which names and labels are compared: case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())

"""A table as read from a file: columns of text or of numbers, and where each cell was."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from reference.files import disk as limits
from reference.files.disk import quoted
from reference.files.tables.numerals import folded
from reference.support.arrays import Indices
from reference.support.limits import refuse_above


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with at least one row. Text is kept as it was written."""

    path: str
    columns: tuple[NDArray[Any], ...]
    names: tuple[str, ...] | None = None
    lines: Indices | None = None  # of each row, in a text file
    beside: frozenset[int] = frozenset()  # the columns that a .npz holds beside its matrix

    @property
    def row_count(self) -> int:
        return len(self.columns[0])

    @property
    def column_count(self) -> int:
        return len(self.columns)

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


def refuse_shape(rows: int, columns: int) -> None:
    instead = "take a sample of the rows or of the columns"
    refuse_above(rows, limits.MOST_ROWS, of="rows", instead=instead)
    refuse_above(columns, limits.MOST_COLUMNS, of="columns", instead=instead)
    refuse_above(rows * columns, limits.MOST_CELLS, of="cells", instead=instead)

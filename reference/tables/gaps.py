"""A blank row may only space a table out, or it may be a point whose values are all missing."""

from collections.abc import Collection
from itertools import groupby

from reference.files.disk import note
from reference.tables.cells import listed


def refuse_empty_cells(text: bytes, blanks: Collection[int]) -> None:
    """In a table of one column, pandas writes a gap as "", so that it is not an empty line."""
    written = text.splitlines() if blanks and b'"' in text else []
    for line in blanks if written else ():
        if b'"' in written[line - 1]:
            raise ValueError(f"line {line}: the cell is empty; fill it in or remove the row")


def point_out_gaps(text: bytes, path: str, blanks: Collection[int], width: int) -> None:
    """Warn of those of these blank lines that are written as a row of missing values would be.

    That is with separators, unless there is one column. Beside an empty line, they are spacing.
    """
    written = text.splitlines() if blanks else []
    gaps = []
    for _, neighbours in groupby(enumerate(blanks), key=lambda pair: pair[1] - pair[0]):
        lines = [line for _, line in neighbours]
        if width == 1 or all(written[line - 1].strip(b" ") for line in lines):
            gaps += lines
    if gaps:
        note(
            path,
            f"skipped as blank: line {listed(list(map(str, gaps)), most=3)}; if values are missing "
            "there, fill them in, since a skipped row does not count in the positions of the rest",
        )

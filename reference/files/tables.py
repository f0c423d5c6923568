"""The one table reader: delimited text, .npy and .npz, known by content and not by suffix."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from reference.files.layout import Layout, find_layout, fits
from reference.files.numpy_files import is_numpy_file, numpy_table
from reference.files.reading import FilePath, as_utf8, naming, note, quoted, read_bytes
from reference.files.rows import Row, find_separator, first_rows, split_rows
from reference.files.table import Table, listed, refuse_shape
from reference.support.progress import report_progress

_CELLS_AT_A_TIME = 50_000
_OTHER_FORMATS = {
    b"PAR1": "a Parquet file",
    b"\x89HDF": "an HDF5 file",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"MATLAB 5": "a MATLAB file",
    b'{"': "JSON",
    b"{\n": "JSON",
    b"[[": "JSON",
}


def read_table(
    path: FilePath, *, header: bool | None = None, expected: Collection[str] = ()
) -> Table:
    """Read a table, with a warning for whatever is skipped or guessed.

    `header` says whether the first row holds names; by default the content decides. Names that
    the caller will look for go in `expected`, and settle a doubtful header.
    """
    with naming(path):
        content = read_bytes(path)
    return parse_table(content, path, header=header, expected=expected)


def parse_table(
    content: bytes, path: FilePath, *, header: bool | None = None, expected: Collection[str] = ()
) -> Table:
    """`read_table`, for a file that has been read already."""
    with naming(path):
        if is_numpy_file(content):
            return numpy_table(content, str(path))
        for start, kind in _OTHER_FORMATS.items():
            if content.startswith(start):
                raise ValueError(f"this is {kind}; save the table as CSV, .npy or .npz")
        return _text_table(as_utf8(content, path), str(path), header, expected)


def _text_table(text: bytes, path: str, header: bool | None, expected: Collection[str]) -> Table:
    separator = find_separator(text)
    refuse_shape(0, text.count(separator.encode()) // _line_count(text))
    sample = first_rows(text, separator) or list(islice(split_rows(text, separator), 1))
    if not sample:
        raise ValueError("the file is empty; it needs at least one row")
    layout = find_layout(sample, header, expected)
    refuse_shape(_line_count(text) - layout.first_line + 1, layout.width)

    skipped: list[Row] = []
    rows = _data_rows(split_rows(text, separator), layout, skipped)
    blocks, lines = [], []
    while block := list(islice(rows, 1 + _CELLS_AT_A_TIME // layout.width)):
        # numpy's strings take a quarter of the memory of Python's.
        blocks.append(np.array([row.cells for row in block], dtype=np.dtypes.StringDType()))
        lines.append(np.array([row.line for row in block]))
        report_progress("reading lines", block[-1].line)
    if not blocks:
        raise ValueError("there is a header but no row under it; the table is empty")

    if skipped:
        shown = listed([f"{row.line} ({quoted(row.cells[0])})" for row in skipped], most=3)
        note(path, f"skipped as a title or a comment: line {shown}")
    if layout.header and layout.doubtful:
        note(path, f"took line {layout.header.line} for the header; if it is data, use --header no")
    names = tuple(layout.header.cells) if layout.header else None
    return Table(path, tuple(np.concatenate(blocks).T), names, np.concatenate(lines))


def _line_count(text: bytes) -> int:
    return max(text.count(b"\n"), text.count(b"\r")) + (not text.endswith((b"\n", b"\r")))


def _data_rows(rows: Iterator[Row], layout: Layout, skipped: list[Row]) -> Iterator[Row]:
    for row in rows:
        if row.line < layout.first_line:
            if layout.header is None or row.line != layout.header.line:
                skipped.append(row)
        elif len(row.cells) == layout.width:
            yield row
        elif fits(row, layout.width):
            yield Row(row.line, row.cells[: layout.width])
        elif row.is_comment:
            skipped.append(row)
        else:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells where the table has {layout.width};"
                " complete or remove it, and put quotes around a cell that holds the separator"
            )

"""The one table reader: delimited text, .npy and .npz, known by content and not by suffix."""

import io
import math
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from reference.files.disk import FilePath, as_utf8, naming, note, quoted, read_bytes, refuse_bytes
from reference.files.tables.cells import Table, listed, refuse_shape
from reference.files.tables.delimited import (
    Layout,
    Row,
    find_layout,
    find_separator,
    first_rows,
    fits,
    split_rows,
)
from reference.support.progress import report_progress

Array = NDArray[Any]

_NPY, _ZIP = b"\x93NUMPY", (b"PK\x03\x04", b"PK\x05\x06")
# What zipfile and numpy's header parser raise on damaged input, besides ValueError.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, OverflowError),
)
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
        if content.startswith((_NPY, *_ZIP)):
            return _numpy_table(content, str(path))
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


def _numpy_table(content: bytes, path: str) -> Table:
    """A .npy holds the table. A .npz holds at most one matrix, and columns to go beside it."""
    try:
        arrays = {"": _array(content)} if content.startswith(_NPY) else _archive(content)
    except _DAMAGE as error:
        raise ValueError(f"the file is damaged ({error}); save it again") from None
    if len(arrays) > 1:
        return _joined(arrays, path)
    [(name, array)] = arrays.items()
    columns = _columns(array)
    names = array.dtype.names or ((name,) if name and len(columns) == 1 else None)
    return Table(path, columns, names)


def _array(content: bytes) -> Array:
    stream = io.BytesIO(content)
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded; save plain numbers")
    refuse_shape(math.prod(shape[:1]), math.prod(shape[1:]))
    if math.prod(shape) * dtype.itemsize > len(content) - stream.tell():
        raise ValueError(f"the file ends before its array of shape {shape} does; save it again")
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    return array


def _archive(content: bytes) -> dict[str, Array]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if not members or not all(member.filename.endswith(".npy") for member in members):
            raise ValueError("this is a spreadsheet or a zip file, not a .npz; save it as CSV")
        refuse_bytes(sum(member.file_size for member in members))
        arrays = {member.filename[:-4]: _array(archive.read(member)) for member in members}
    if {"format", "shape", "data"} <= arrays.keys():
        raise ValueError("this is a sparse matrix; save its .toarray() with numpy.save")
    return arrays


def _joined(arrays: dict[str, Array], path: str) -> Table:
    matrices = [name for name, array in arrays.items() if math.prod(array.shape[1:]) > 1]
    if len(matrices) > 1:
        shown = listed([quoted(name) for name in matrices])
        raise ValueError(f"it holds several matrices ({shown}); keep one, with its labels")
    length = (
        arrays[matrices[0]].shape[:1] if matrices else max(a.shape[:1] for a in arrays.values())
    )
    columns: list[Array] = []
    names: list[str] = []
    for name in [*matrices, *(name for name in arrays if name not in matrices)]:
        if arrays[name].shape[:1] != length:
            note(path, f"left out {quoted(name)}, which does not have one entry for each row")
            continue
        found = _columns(arrays[name])
        columns += found
        names += [name] if len(found) == 1 else [f"{name}[{j}]" for j in range(len(found))]
    beside = range(arrays[matrices[0]].shape[1], len(columns)) if matrices else ()
    return Table(path, tuple(columns), tuple(names), beside=frozenset(beside))


def _columns(array: Array) -> tuple[Array, ...]:
    if array.size == 0:
        raise ValueError(f"the array of shape {array.shape} is empty; it needs at least one row")
    if array.dtype.names and array.ndim == 1:
        columns = [array[name] for name in array.dtype.names]
    else:
        columns = list(array.T) if array.ndim == 2 else [array]
    if any(column.ndim != 1 for column in columns):
        raise ValueError(f"the array has shape {array.shape}; reshape it to rows by columns")
    for column in columns:
        if column.dtype.kind not in "biufSU":
            raise ValueError(f"the array holds {column.dtype}; save real numbers or text")
    return tuple(
        np.strings.strip(column.astype(np.dtypes.StringDType()))
        if column.dtype.kind in "SU"
        else column
        for column in columns
    )

"""The one table reader: delimited text, .npy and .npz, known by content and not by suffix."""

import io
import math
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from reference.base.limits import refuse_above
from reference.base.progress import report_progress
from reference.files.disk import (
    FilePath,
    as_utf8,
    naming,
    note,
    quoted,
    read_bytes,
    refuse_bytes,
    refuse_shape,
)
from reference.tables.cells import BY_FLAGS, Advice, Table, listed
from reference.tables.delimited import (
    ONE_COLUMN,
    Layout,
    TextRow,
    find_layout,
    find_separator,
    first_rows,
    fits,
    split_rows,
)
from reference.tables.foreign import refuse_other_format, split_arff
from reference.tables.gaps import point_out_gaps, refuse_empty_cells

Array = NDArray[Any]

_NPY, _ZIP = b"\x93NUMPY", (b"PK\x03\x04", b"PK\x05\x06")
# What zipfile and numpy's header parser raise on damaged input, besides ValueError.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, OverflowError),
)
_CELLS_AT_A_TIME = 50_000
_MOST_HEADER_BYTES = 2**20  # numpy's own limit stops at some 500 named fields


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    expected: Collection[str] = (),
    advice: Advice = BY_FLAGS,
) -> Table:
    """Read a table, with a warning for whatever is skipped or guessed.

    `header` says whether the first row holds names; by default the content decides. Names that
    the caller will look for go in `expected`, and settle a doubtful header.
    """
    with naming(path):
        content = read_bytes(path)
    return parse_table(content, path, header=header, expected=expected, advice=advice)


def parse_table(
    content: bytes,
    path: FilePath,
    *,
    header: bool | None = None,
    expected: Collection[str] = (),
    advice: Advice = BY_FLAGS,
) -> Table:
    """`read_table`, for a file that has been read already."""
    with naming(path):
        if content.startswith((_NPY, *_ZIP)):
            return replace(_numpy_table(content, str(path)), advice=advice)
        refuse_other_format(content, decoded=False)
        text = as_utf8(content, path)
        refuse_other_format(text, decoded=True)
        if (arff := split_arff(text)) is None:
            return _text_table(text, str(path), header, expected, advice)
        names, table = arff[0], _text_table(arff[1], str(path), False, (), advice)
        if len(names) != table.column_count:
            raise ValueError(
                f"this ARFF file declares {len(names)} columns, and has {table.column_count}"
            )
        return replace(table, names=names)


def _text_table(
    text: bytes, path: str, header: bool | None, expected: Collection[str], advice: Advice
) -> Table:
    separator = find_separator(text, header)
    refuse_shape(0, text.count(separator.encode()) // _line_count(text))
    sample = first_rows(text, separator) or list(islice(split_rows(text, separator), 1))
    if not sample:
        raise ValueError("the file is empty; it needs at least one row")
    layout = find_layout(sample, header, expected)
    refuse_shape(_line_count(text) - layout.first_line + 1, layout.width)

    skipped: list[TextRow] = []
    blanks: list[int] = []
    rows = _data_rows(split_rows(text, separator, blanks), layout, skipped)
    blocks, lines = [], []
    while block := list(islice(rows, 1 + _CELLS_AT_A_TIME // layout.width)):
        # numpy's strings take a quarter of the memory of Python's.
        blocks.append(np.array([row.cells for row in block], dtype=np.dtypes.StringDType()))
        lines.append(np.array([row.line for row in block]))
        report_progress("reading lines", block[-1].line)
    if layout.width == 1:
        # Told that there is a header, the reader would look past an empty name, and take a value.
        above = layout.header.line if layout.header and not header else 0
        refuse_empty_cells(text, [line for line in blanks if line > above])
    if not blocks:
        raise ValueError("there is a header but no row under it; the table is empty")

    if skipped:
        shown = listed([f"{row.line} ({quoted(row.cells[0])})" for row in skipped], most=3)
        note(path, f"skipped as a title or a comment: line {shown}")
    start = layout.header.line if layout.header else 0
    point_out_gaps(text, path, [n for n in blanks if start < n < lines[-1][-1]], layout.width)
    columns = tuple(np.concatenate(blocks).T)
    names = tuple(layout.header.cells) if layout.header else None
    if layout.header and layout.doubtful:
        note(path, f"took line {layout.header.line} for the header; if it is data, {advice.data}")
    elif layout.doubtful and len(columns[0]) > 1:
        note(path, f"took line {layout.first_line} for data; if it holds names, {advice.names}")
    elif separator == ONE_COLUMN and header is None and names and _all_have_commas(columns[0]):
        note(
            path,
            f"took {quoted(names[0])} for the name of one column with decimal commas; "
            f"if it is a title above two columns, {advice.title}",
        )
    return Table(path, columns, names, np.concatenate(lines), separator=separator, advice=advice)


def _all_have_commas(cells: Array) -> bool:
    return bool((np.strings.count(cells, ",") > 0).all())


def _line_count(text: bytes) -> int:
    return max(text.count(b"\n"), text.count(b"\r")) + (not text.endswith((b"\n", b"\r")))


def _data_rows(
    rows: Iterator[TextRow], layout: Layout, skipped: list[TextRow]
) -> Iterator[TextRow]:
    for row in rows:
        if row.line < layout.first_line:
            if layout.header is None or row.line != layout.header.line:
                skipped.append(row)
        elif len(row.cells) == layout.width:
            yield row
        elif fits(row, layout.width):
            yield TextRow(row.line, row.cells[: layout.width])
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
    if array.dtype.names and array.size and array.shape[:1] == (array.size,):
        names, fields = zip(*_fields(array.ravel()), strict=True)
        return Table(path, tuple(c for field in fields for c in _columns(field, path)), names)
    columns = _columns(array, path)
    return Table(path, columns, (name,) if name and len(columns) == 1 else None)


def _fields(array: Array, name: str = "") -> Iterator[tuple[str, Array]]:
    """The columns of records, whose fields may be vectors or records themselves."""
    if array.ndim == 2 and name:
        for j in range(array.shape[1]):
            yield from _fields(array[:, j], f"{name}[{j}]")
    elif array.dtype.names:
        for field in array.dtype.names:
            yield from _fields(array[field], f"{name}.{field}" if name else field)
    else:
        yield name, array


def _array(content: bytes) -> Array:
    stream = io.BytesIO(content)
    old = npy.read_magic(stream) == (1, 0)
    length = int.from_bytes(content[8 : 10 if old else 12], "little")
    refuse_above(length, _MOST_HEADER_BYTES, of="bytes of field names", instead="save a matrix")
    read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream, max_header_size=_MOST_HEADER_BYTES)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded; save plain numbers")
    refuse_shape(math.prod(shape[:1]), math.prod(shape[1:]) * _width(dtype))
    if math.prod(shape) * dtype.itemsize > len(content) - stream.tell():
        raise ValueError(f"the file ends before its array of shape {shape} does; save it again")
    array: Array = np.load(
        io.BytesIO(content), allow_pickle=False, max_header_size=_MOST_HEADER_BYTES
    )
    return array


def _width(dtype: np.dtype[Any]) -> int:
    """How many columns one entry makes."""
    fields = dtype.base.names or ()
    return math.prod(dtype.shape) * (sum(_width(dtype.base[name]) for name in fields) or 1)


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
        found = _columns(arrays[name], path)
        columns += found
        names += [name] if len(found) == 1 else [f"{name}[{j}]" for j in range(len(found))]
    beside = range(arrays[matrices[0]].shape[1], len(columns)) if matrices else ()
    return Table(path, tuple(columns), tuple(names), beside=frozenset(beside))


def _columns(array: Array, path: str) -> tuple[Array, ...]:
    if array.size == 0:
        raise ValueError(f"the array of shape {array.shape} is empty; it needs at least one row")
    if array.dtype.names and array.ndim == 1:
        columns = [field for _, field in _fields(array)]
    else:
        columns = list(array.T) if array.ndim == 2 else [array]
    if any(column.ndim != 1 for column in columns):
        raise ValueError(f"the array has shape {array.shape}; reshape it to rows by columns")
    for column in columns:
        if column.dtype.kind not in "biufSUM":
            raise ValueError(f"the array holds {column.dtype}; save real numbers or text")
    return tuple(_as_text(c, path) if c.dtype.kind in "SUM" else c for c in columns)


def _as_text(column: Array, path: str) -> Array:
    if column.dtype.kind == "S":
        try:
            column = np.strings.decode(column, "utf-8")
        except UnicodeDecodeError:
            note(path, "some bytes are not UTF-8, so their column was read as Windows-1252")
            column = np.strings.decode(column, "cp1252", "backslashreplace")
    return np.strings.strip(np.array(column.astype(str).tolist(), dtype=np.dtypes.StringDType()))

"""Tables in numpy's formats. A pickle is never loaded."""

import io
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from reference.files.reading import note, quoted, refuse_bytes
from reference.files.table import Table, listed, refuse_shape

Array = NDArray[Any]

_NPY, _ZIP = b"\x93NUMPY", (b"PK\x03\x04", b"PK\x05\x06")
# What zipfile and numpy's header parser raise on damaged input, besides ValueError.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, OverflowError),
)


def is_numpy_file(content: bytes) -> bool:
    return content.startswith((_NPY, *_ZIP))


def numpy_table(content: bytes, path: str) -> Table:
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

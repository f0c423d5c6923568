"""The one table reader: delimited text, ARFF, .npy and .npz, known by content and not by suffix."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.limits import TooLargeError
from reference.base.progress import report_progress
from reference.files.disk import (
    FilePath,
    as_text,
    naming,
    quoted,
    read_bytes,
    refuse_bytes,
    refuse_shape,
)
from reference.tables.cells import BY_FLAGS, Advice, Table, folded, is_number, listed
from reference.tables.delimited import data_rows, find_sample
from reference.tables.header import find_layout

Array = NDArray[Any]

_NUMPY = (b"\x93NUMPY", b"PK\x03\x04")
# What zipfile and numpy raise on damaged input.
_DAMAGE = (
    *(ValueError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, OverflowError, MemoryError),
)
_MOST_HEADER_BYTES = 2**20  # numpy's own limit stops at some 500 named fields
_CELLS_AT_A_TIME = 50_000
_MARKUP = re.compile(r'(?i)\s*+(\{\s*"|\[\s*[\[{]|<(\?xml|!doctype|html|table)|%%MatrixMarket)')
_FENCE = re.compile(r"(?m)^```\w*(?=\r?$)")  # around a table that was copied from Markdown
_ARFF = re.compile(r"(?is)(%[^\n]*\n|\s)*+@relation\b.*?\n[ \t]*@data\b")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""")


def read_table(path: FilePath, **options: Any) -> Table:
    """The table in a file. The options are those of `parse_table`."""
    with naming(path):
        content = None if _is_array_on_disk(path) else read_bytes(path)
    return parse_table(content, path, **options)


def _is_array_on_disk(path: FilePath) -> bool:
    if not Path(path).is_file():  # a pipe can be read only once
        return False
    refuse_bytes(Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        return file.read(6).startswith(_NUMPY)


def parse_table(
    content: bytes | None,
    path: FilePath,
    *,
    header: bool | None = None,
    expected: Collection[str] = (),
    advice: Advice = BY_FLAGS,
    trusted: bool = False,
    text_flag: str | None = None,
) -> Table:
    """The table in `content`, or if that is None, in the numpy file at `path`.

    `header` says whether the first row holds names, and a name in `expected` shows that it does.
    `text_flag` is a flag that the user typed, and that has an effect only on text.
    """
    with naming(path):
        if content is None or content.startswith(_NUMPY):
            if text_flag:
                raise ValueError(f"{text_flag} is for text, and this is a numpy file; leave it out")
            source = path if content is None else io.BytesIO(content)
            return _numpy_table(source, str(path), trusted=trusted)
        text = re.sub(r"\r(?!\r?\n)", "\n", as_text(content))  # old Macs end lines so
        if "\0" in text or _MARKUP.match(text):
            raise ValueError(
                "this is not a table in plain text; save it as CSV in UTF-8, or as .npy"
            )
        if "```" in text:
            text = _FENCE.sub("", text)
        declared = None
        if head := _ARFF.match(text):
            declared = tuple("".join(forms) for forms in _ATTRIBUTE.findall(head[0]))
            text = "\n" * head[0].count("\n") + re.sub(r"(?m)^[ \t]*%.*", "", text[head.end() :])
            header = False
        wanted = {folded(name) for name in expected if not is_number(name)}
        table = _text_table(text, str(path), header, wanted, advice, trusted)
        if declared is not None and (len(declared) != table.column_count or "\n{" in text):
            raise ValueError(
                f"each row of this ARFF file must be dense, with {len(declared)} cells"
            )
        return replace(table, names=declared or table.names)


def _text_table(
    text: str, path: str, header: bool | None, expected: set[str], advice: Advice, trusted: bool
) -> Table:
    sample = find_sample(text, True if trusted and header is None else header, expected)
    if not sample.rows:
        raise ValueError("the file is empty; it needs at least one row")
    layout = find_layout(sample, header, expected)
    refuse_shape(text.count("\n", 0, -1) + 2 - layout.first_line, sample.width)
    if layout.doubt and not trusted:
        raise ValueError(
            f"{layout.doubt}; if it holds names, {advice.names}, and if not, {advice.data}"
        )
    rows = data_rows(text, sample, layout.first_line, trusted=trusted)
    blocks, lines = [], []
    while block := list(islice(rows, 1 + _CELLS_AT_A_TIME // sample.width)):
        # numpy's strings take a quarter of the memory of Python's.
        blocks.append(np.array([row.cells for row in block], dtype=np.dtypes.StringDType()))
        lines.append(np.array([row.line for row in block]))
        report_progress("reading lines", block[-1].line)
    if not blocks:
        raise ValueError("there is a header but no row under it; the table is empty")
    columns = tuple(np.concatenate(blocks).T)
    table = Table(path, columns, layout.names, np.concatenate(lines), separator=sample.separator)
    return replace(table, advice=advice, trusted=trusted)


def _numpy_table(source: FilePath | io.BytesIO, path: str, *, trusted: bool) -> Table:
    """A .npy holds the table. A .npz holds at most one matrix, and columns to go beside it."""
    arrays = _load(source)
    if not arrays or not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise ValueError("this is a spreadsheet or a zip file, not a .npz; save it as CSV")
    if {"format", "shape", "data"} <= arrays.keys():
        raise ValueError("this is a sparse matrix; save its .toarray() with numpy.save")
    matrices = [key for key, array in arrays.items() if math.prod(array.shape[1:]) > 1]
    if len(matrices) > 1:
        shown = listed([quoted(key) for key in matrices])
        raise ValueError(f"it holds several matrices ({shown}); keep one, with its labels")
    main = matrices[0] if matrices else max(arrays, key=lambda key: arrays[key].shape[:1])
    shape = arrays[main].shape
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"the array has shape {shape}; it must be rows by columns, and not empty")
    keys = [
        key for key in dict.fromkeys([*matrices, *arrays]) if arrays[key].shape[:1] == shape[:1]
    ]
    refuse_shape(shape[0], sum(arrays[key][:1].size * _width(arrays[key].dtype) for key in keys))
    nameless = len(arrays) == 1 and (arrays[main].dtype.names or matrices or not main)
    names, columns = zip(
        *(pair for key in keys for pair in _columns(arrays[key], "" if nameless else key)),
        strict=True,
    )
    beside = frozenset(range(shape[1], len(columns)) if matrices and len(arrays) > 1 else ())
    named = arrays[main].dtype.names or not nameless
    return Table(path, columns, names if named else None, beside=beside, trusted=trusted)


def _load(source: FilePath | io.BytesIO) -> dict[str, Any]:
    """A .npy on disk is mapped, so that the features are the only copy of it."""
    mode: Any = None if isinstance(source, io.BytesIO) else "r"
    try:
        loaded = np.load(source, mode, allow_pickle=False, max_header_size=_MOST_HEADER_BYTES)
        if isinstance(loaded, np.ndarray):
            return {"": np.asarray(loaded)}
        with loaded:
            refuse_bytes(sum(member.file_size for member in loaded.zip.infolist()))
            return dict(loaded)
    except TooLargeError:
        raise
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"numpy cannot load it ({cause}); save plain numbers again") from None


def _width(dtype: np.dtype[Any]) -> int:
    """How many columns one entry makes."""
    fields = dtype.base.names or ()
    return math.prod(dtype.shape) * (sum(_width(dtype.base[name]) for name in fields) or 1)


def _columns(array: Array, name: str) -> Iterator[tuple[str, Array]]:
    """The named columns of a matrix, or of records whose fields may be vectors or records."""
    if array.ndim == 2:
        for j, column in enumerate(array.T):
            yield from _columns(column, f"{name}[{j}]" if array.shape[1] > 1 else name)
    elif array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(array[field], f"{name}.{field}" if name else field)
    elif array.ndim != 1 or array.dtype.kind not in "biufSUM":
        raise ValueError(
            f"it holds {array.dtype} of shape {array.shape}; save real numbers or text"
        )
    elif array.dtype.kind in "SUM":
        cells = (
            map(cache(as_text), array.tolist()) if array.dtype.kind == "S" else array.astype(str)
        )
        yield name, np.array([cell.strip() for cell in cells], dtype=np.dtypes.StringDType())
    else:
        yield name, array

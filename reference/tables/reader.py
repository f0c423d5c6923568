"""The one table reader: delimited text, ARFF, .npy and .npz, known by content and not by suffix."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.base.limits import TooLargeError
from reference.files import disk
from reference.tables.cells import Layout, Table, listed
from reference.tables.text import text_table

_NUMPY = (b"\x93NUMPY", b"PK\x03\x04")
_MOST_HEADER_BYTES = 2**20  # numpy's own limit stops at some 500 named fields
_MARKUP = re.compile(r'(?i)\s*+(\{\s*"|\[\s*[\[{]|<(\?xml|!doctype|html|table)|%%MatrixMarket)')
_FENCE = re.compile(r"(?m)^```\w*(?=\r?$)")  # around a table that was copied from Markdown
_ARFF = re.compile(r"(?is)(%[^\n]*\n|\s)*+@relation\b.*?\n[ \t]*@data\b")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""")


def read_table(path: disk.FilePath, layout: Layout, content: bytes | None = None) -> Table:
    """The table in a file. Give its `content` if it has been read, since a pipe reads only once."""
    with disk.naming(path):
        if content is None and Path(path).is_file():
            disk.refuse_bytes(Path(path).stat().st_size)
            with Path(path).open("rb") as file:
                if file.read(6).startswith(_NUMPY):  # it is mapped, and so is not copied
                    return _numpy_table(_load(path, "r"), str(path), layout)
        content = disk.read_bytes(path) if content is None else content
        if content.startswith(_NUMPY):
            return _numpy_table(_load(io.BytesIO(content), None), str(path), layout)
        text = re.sub(r"\r(?!\r?\n)", "\n", disk.as_text(content))  # old Macs end lines so
        if "\0" in text or _MARKUP.match(text):
            raise ValueError("this is not a table in plain text; save it as CSV or as .npy")
        text = _FENCE.sub("", text) if "```" in text else text
        if head := _ARFF.match(text):
            return _arff_table(head[0], text[head.end() :], str(path), layout)
        return text_table(text, str(path), layout)


def _arff_table(head: str, data: str, path: str, layout: Layout) -> Table:
    names = tuple("".join(forms) for forms in _ATTRIBUTE.findall(head))
    text = "\n" * head.count("\n") + re.sub(r"(?m)^[ \t]*%.*", "", data)
    # Weka puts single quotes around a cell that holds a comma.
    text = re.sub(r"(?m)(^|,) *'([^'\"\n]*,[^'\"\n]*)'", r'\1"\2"', text)
    table = text_table(text, path, replace(layout, header=False))
    if len(names) != len(table.columns) or "\n{" in text:
        raise ValueError(f"each row of this ARFF file must be dense, with {len(names)} cells")
    return replace(table, names=names)


def _load(source: disk.FilePath | io.BytesIO, mode: Any) -> dict[str, Any]:
    try:
        loaded = np.load(source, mode, allow_pickle=False, max_header_size=_MOST_HEADER_BYTES)
        if isinstance(loaded, np.ndarray):
            return {"": np.asarray(loaded)}
        with loaded:
            disk.refuse_bytes(sum(member.file_size for member in loaded.zip.infolist()))
            return dict(loaded)
    except TooLargeError:
        raise
    except Exception as error:  # zipfile and numpy raise a dozen kinds on damaged input
        cause = str(error).partition("\n")[0]
        raise ValueError(f"numpy cannot load it ({cause}); save plain numbers again") from None


def _numpy_table(arrays: dict[str, Any], path: str, layout: Layout) -> Table:
    """A .npy holds the table. A .npz holds at most one matrix, and columns to go beside it."""
    if layout.text_flag:
        raise ValueError(f"{layout.text_flag} is for text, and this is a numpy file; leave it out")
    if not arrays or not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise ValueError("this is a spreadsheet or a zip file, not a .npz; save it as CSV")
    if {"format", "shape", "data"} <= arrays.keys():
        raise ValueError("this is a sparse matrix; save its .toarray() with numpy.save")
    matrices = [key for key, array in arrays.items() if math.prod(array.shape[1:]) > 1]
    if len(matrices) > 1:
        shown = listed([disk.quoted(key) for key in matrices])
        raise ValueError(f"it holds several matrices ({shown}); keep one, with its labels")
    main = matrices[0] if matrices else max(arrays, key=lambda key: arrays[key].shape[:1])
    shape = arrays[main].shape
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"the array has shape {shape}; it must be rows by columns, and not empty")
    disk.refuse_shape(shape[0], math.prod(shape[1:]))
    is_bare = len(arrays) == 1 and bool(arrays[main].dtype.names or matrices or not main)
    keys = [
        key for key in dict.fromkeys([*matrices, *arrays]) if arrays[key].shape[:1] == shape[:1]
    ]
    found = chain.from_iterable(_columns(arrays[key], "" if is_bare else key) for key in keys)
    names, columns = zip(*islice(found, disk.MOST_COLUMNS + 1), strict=True)
    disk.refuse_shape(shape[0], len(columns))
    beside = range(shape[1], len(columns)) if matrices and not is_bare else ()
    has_names = arrays[main].dtype.names or not is_bare
    return Table(path, layout, columns, names if has_names else (), beside=beside)


def _columns(array: NDArray[Any], name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """The named columns of a matrix, or of records whose fields may be vectors or records."""
    if array.ndim == 2:
        for j, column in enumerate(array.T):
            yield from _columns(column, f"{name}[{j}]" if array.shape[1] > 1 else name)
    elif array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(array[field], f"{name}.{field}" if name else field)
    elif array.ndim != 1 or array.dtype.kind not in "biufSUM":
        raise ValueError(f"it holds {array.dtype} of shape {array.shape}; save reals or text")
    elif array.dtype.kind in "SUM":
        decode = cache(disk.as_text) if array.dtype.kind == "S" else str
        yield name, np.array([decode(cell).strip() for cell in array], np.dtypes.StringDType())
    else:
        yield name, array

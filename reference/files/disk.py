"""Reads a file as bytes, text or JSON, within stated limits, and names it in every message."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from reference.base.limits import TooLargeError, refuse_above

MOST_BYTES = 2**30  # after decompression
MOST_ROWS = 10_000_000  # also the largest pool of a trace or a case
MOST_COLUMNS = 1_000_000
MOST_CELLS = 100_000_000
MOST_STAGES = 1_000  # 2^-l leaves the range of a float soon after

FilePath = str | os.PathLike[str]

_BLOCK = 2**22


def refuse_shape(rows: int, columns: int) -> None:
    instead = "take a sample of the rows or of the columns"
    refuse_above(rows, MOST_ROWS, of="rows", instead=instead)
    refuse_above(columns, MOST_COLUMNS, of="columns", instead=instead)
    refuse_above(rows * columns, MOST_CELLS, of="cells", instead=instead)


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before any complaint made inside the block."""
    try:
        yield
    except ValueError as error:
        kind = TooLargeError if isinstance(error, TooLargeError) else ValueError
        raise kind(f"{path}: {error}") from None


@contextmanager
def writing_to(name: FilePath) -> Iterator[None]:
    """Give this name to an OSError in the block. That of a full disk has none of its own."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(name)) from None


def quoted(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 50 else f"{shown[:46]}..."


def read_bytes(path: FilePath) -> bytes:
    """The file's content, gunzipped. It is read once, so a pipe will do."""
    with Path(path).open("rb") as file:
        refuse_bytes(os.fstat(file.fileno()).st_size)
        content = _drain(file)
    if len(content) <= 4 and not content.strip(b"\0\xef\xbb\xbf\xfe\xff"):  # at most a mark
        raise ValueError("the file is empty; write it again")
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return _drain(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the gzip data is damaged ({error}); copy the file again") from None


def refuse_bytes(count: int) -> None:
    refuse_above(count, MOST_BYTES, of="bytes or more", instead="take a sample of the rows")


def _drain(stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while block := stream.read(_BLOCK):
        content.write(block)
        refuse_bytes(content.tell())
    return content.getvalue()


def as_text(content: bytes) -> str:
    """Text in UTF-8, in what its byte order mark says, or else in Windows-1252."""
    from bs4 import UnicodeDammit  # slow to import

    # Latin-1 takes any bytes, so the library never goes on to guess.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    return decoded.unicode_markup or ""


def read_json(path: FilePath) -> Any:
    """The file's value. NaN, infinity and a key given twice are refused."""
    return parse_json(read_bytes(path))


def parse_json(content: bytes) -> Any:
    refuse_above(content.count(b","), MOST_CELLS, of="values", instead="use a smaller pool")
    text = as_text(content)
    if not text.strip():
        raise ValueError("the file is empty; write it again")
    try:
        return json.loads(text, parse_constant=_no_constant, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"not JSON, or cut short, at {where}: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply; the formats need four levels") from None


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"it holds {name}, which JSON does not allow; write finite numbers")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Parsers disagree on which of two equal keys counts.
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {quoted(key)} appears twice in one object; keep one")
        found[key] = value
    return found

"""A file's bytes, whatever their compression, and its text, whatever its encoding."""

import codecs
import gzip
import io
import os
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reference.support.limits import TooLargeError, refuse_above

MOST_BYTES = 2**30  # after decompression
MOST_ROWS = 10_000_000  # also the largest pool of a trace or a case
MOST_COLUMNS = 1_000_000
MOST_CELLS = 100_000_000
MOST_STAGES = 1_000  # 2^-l leaves the range of a float soon after


FilePath = str | os.PathLike[str]

_BLOCK = 2**22
# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before any complaint made inside the block."""
    try:
        yield
    except ValueError as error:
        kind = TooLargeError if isinstance(error, TooLargeError) else ValueError
        raise kind(f"{path}: {error}") from None


def note(path: FilePath, message: str) -> None:
    """Say what was skipped, guessed or converted, since none of that may be silent."""
    warnings.warn(f"{path}: {message}", stacklevel=2)


def quoted(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 50 else f"{shown[:46]}..."


def read_bytes(path: FilePath) -> bytes:
    """The file's content, gunzipped. It is read once, so a pipe will do."""
    with Path(path).open("rb") as file:
        refuse_bytes(os.fstat(file.fileno()).st_size)
        content = _drain(file)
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


def as_utf8(content: bytes, path: FilePath) -> bytes:
    """Text in UTF-8, without a byte order mark."""
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    if encoding is None and (zero := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, zero) + 1
        raise ValueError(f"line {line} holds a zero byte, so this is not text; save it as UTF-8")
    if content.isascii():
        return content
    try:
        return content.decode(encoding or "utf-8").encode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
    try:
        if encoding is None:
            converted = content.decode("cp1252").encode()
            note(path, f"line {line} is not UTF-8, so the file was read as Windows-1252")
            return converted
    except UnicodeDecodeError:
        pass
    raise ValueError(f"line {line} is in an unknown encoding; save the file as UTF-8")

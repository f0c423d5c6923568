"""Writes text, JSON or CSV: whole or not at all, and never over an input."""

import csv
import io
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reference.files.disk import FilePath, writing_to

_STARTS_A_FORMULA = ("=", "+", "-", "@")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DESCRIPTOR = re.compile(r"/(?:dev|proc/([0-9]+)(?:/task/[0-9]+)?)/fd/([0-9]+)")
_MOST_LINKS = 40
_compact = json.JSONEncoder(allow_nan=False).encode


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Refuse now what could not be written after a long run, or would destroy an input.

    None stands for a flag that was not given.
    """
    taken = [(Path(path), "an input") for path in inputs if path is not None]
    for output in outputs:
        if output is None:
            continue
        path = Path(output)
        _check_writable(output)
        for other, role in taken:
            in_turn = role != "an input" and _is_stream(path) and _is_stream(other)
            if _same_file(path, other) and not (in_turn or _is_device(path)):
                raise ValueError(f"{output} is also {role}; choose another name for this output")
        taken.append((path, "another output"))


def write_whole(path: FilePath, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure or Ctrl-C leaves what was there.

    A stream is added to, and never replaced.
    """
    data = content.encode() if isinstance(content, str) else content
    _check_writable(path)
    with writing_to(path):
        if _is_stream(Path(path)):
            _add_to_stream(Path(path), data)
        else:
            _replace(_real(Path(path)), data)


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".poolproof-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: FilePath, document: Mapping[str, Any]) -> None:
    """One key to a line, and one line for each stage or row, so that files compare well."""
    entries = []
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], list | dict):
            text = "[\n  " + ",\n  ".join(map(_compact, value)) + "\n ]"
        else:
            text = _compact(value)
        entries.append(f" {_compact(key)}: {text}")
    write_whole(path, "{\n" + ",\n".join(entries) + "\n}\n")


def write_csv(path: FilePath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a ' before it."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    write_whole(path, text.getvalue())


def _inert(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    risky = cell.lstrip().startswith(_STARTS_A_FORMULA) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky else cell


def _check_writable(path: FilePath) -> None:
    target = _real(Path(path))
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise ValueError(f"{os.fspath(path)!r} is a folder; give the name of a file")
    if (descriptor := own_descriptor(path)) is not None:
        try:
            os.write(descriptor, b"")
        except (OSError, OverflowError):
            raise ValueError(f"cannot write {path}: it is not open for writing") from None
    if _is_stream(Path(path)):
        return
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {target.parent}; create it")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise ValueError(f"cannot write {path}: permission denied; choose another place")


def own_descriptor(path: FilePath) -> int | None:
    """N for /dev/fd/N and its aliases; 1 or 2 for the file that stdout or stderr goes to."""
    if (named := _named_descriptor(Path(path))) and named[1] in (None, str(os.getpid())):
        return int(named[2])
    for descriptor in (1, 2):
        with suppress(OSError):
            if _same_inode(Path(path).stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _named_descriptor(path: Path) -> re.Match[str] | None:
    # One link at a time, since the last one leads on from the descriptor to its file.
    for _ in range(_MOST_LINKS):
        path = _real(path.parent) / path.name
        if (named := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return named
        path = path.parent / path.readlink()
    return None


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo() or path.is_socket()


def _is_stream(path: Path) -> bool:
    return _is_device(path) or bool(_named_descriptor(path) or own_descriptor(path))


def _add_to_stream(path: Path, data: bytes) -> None:
    # Opened again by name, the file would have two positions, and one would overwrite the other.
    descriptor = own_descriptor(path)
    for printed in (sys.stdout, sys.stderr):
        if printed is not None and not printed.closed:
            printed.flush()
    with path.open("ab") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
        stream.write(data)


def _real(path: Path) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


def _same_file(left: Path, right: Path) -> bool:
    return _real(left) == _real(right) or (
        left.exists() and right.exists() and _same_inode(left.stat(), right.stat())
    )


def _same_inode(left: os.stat_result, right: os.stat_result) -> bool:
    # Some drives, such as network shares on Windows, give every file the number 0.
    return left.st_ino != 0 and os.path.samestat(left, right)

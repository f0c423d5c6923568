"""Writes text, JSON or CSV: whole or not at all, and never over an input."""

import csv
import io
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reference.files.disk import FilePath
from reference.files.tables.cells import plain_number

_STARTS_A_FORMULA = ("=", "+", "-", "@")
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
        if _is_stream(path):
            continue
        for other, role in taken:
            if _same_file(path, other):
                raise ValueError(f"{output} is also {role}; choose another name for this output")
        _check_writable(output)
        taken.append((path, "another output"))


def write_whole(path: FilePath, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure or Ctrl-C leaves what was there."""
    data = content.encode() if isinstance(content, str) else content
    if _is_stream(Path(path)):
        Path(path).write_bytes(data)
        return
    _check_writable(path)
    target = _real(Path(path))
    draft = target.with_name(f".poolproof-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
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
    if not isinstance(cell, str) or plain_number(cell, "."):
        return cell
    risky = cell.lstrip().startswith(_STARTS_A_FORMULA) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky else cell


def _check_writable(path: FilePath) -> None:
    target = _real(Path(path))
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise ValueError(f"{os.fspath(path)!r} is a folder; give the name of a file")
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {target.parent}; create it")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise ValueError(f"cannot write {path}: permission denied; choose another place")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, is written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


def _real(path: Path) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


def _same_file(left: Path, right: Path) -> bool:
    return _real(left) == _real(right) or (
        left.exists() and right.exists() and left.samefile(right)
    )

"""Writes text, JSON or CSV: whole or not at all, and never over an input or a user's own file."""

import csv
import io
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reference.files.disk import FilePath, read_bytes, read_json, writing_to

_STARTS_A_FORMULA = ("=", "+", "-", "@")
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,9})")
_compact = json.JSONEncoder(allow_nan=False).encode


@dataclass(frozen=True)
class Kind:
    """A kind of output, and the test of whether a file that is in its way is an earlier one."""

    name: str
    recognises: Callable[[Path], bool]


def json_kind(name: str, **marks: object) -> Kind:
    """JSON objects that have these values at these keys."""

    def recognises(path: Path) -> bool:
        found = read_json(path)
        return isinstance(found, dict) and all(found.get(key) == marks[key] for key in marks)

    return Kind(name, recognises)


def format_kind(name: str) -> Kind:
    """One of our JSON formats, such as "poolproof-trace"."""
    return json_kind(f"a {name.replace('-', ' ')}", format=name)


def pattern_kind(name: str, pattern: bytes) -> Kind:
    """Files whose start matches this regular expression."""
    return Kind(name, lambda path: re.match(pattern, read_bytes(path), re.DOTALL) is not None)


def check_outputs(
    outputs: Iterable[tuple[FilePath | None, Kind]], inputs: Iterable[FilePath | None] = ()
) -> None:
    """Refuse now what could not be written after a long run, or would destroy a file.

    An output replaces only an empty file, or one of its own kind. None stands for a flag that was
    not given.
    """
    taken = [(Path(path), "an input") for path in inputs if path is not None]
    for output, kind in outputs:
        if output is None:
            continue
        check_writable(output)
        path = Path(output)
        for other, role in taken:
            in_turn = role != "an input" and _is_stream(path) and _is_stream(other)
            if _same_file(path, other) and not (in_turn or _is_device(path)):
                raise ValueError(f"{output} is also {role}; choose another name for this output")
        if not _is_stream(path):
            _refuse_another_kind(path, kind)
        taken.append((path, "another output"))


def _refuse_another_kind(path: Path, kind: Kind) -> None:
    target = _real(path)  # the file that would be replaced
    with suppress(ValueError):  # what cannot be read is not ours
        if not target.exists() or target.stat().st_size == 0 or kind.recognises(target):
            return
    raise ValueError(
        f"{path} exists and is not {kind.name}, so it was left as it is; choose another name, or "
        "delete that file first"
    )


def check_writable(path: FilePath) -> None:
    target = _real(path)
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise ValueError(f"{os.fspath(path)!r} is a folder; give the name of a file")
    if (descriptor := own_descriptor(path)) is not None:
        with writing_to(path):
            os.write(descriptor, b"")
    if _is_stream(Path(path)):
        return
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {target.parent}; create it")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise ValueError(f"cannot write {path}: permission denied; choose another place")


def write_whole(path: FilePath, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure or Ctrl-C leaves what was there.

    A stream is added to, and never replaced. The caller has made the check of `check_outputs`.
    """
    data = content.encode() if isinstance(content, str) else content
    with writing_to(path):
        if _is_stream(Path(path)):
            _add_to_stream(Path(path), data)
        else:
            _replace(_real(path), data)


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
    check_outputs([(path, format_kind(document["format"]))])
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


def own_descriptor(path: FilePath) -> int | None:
    """N for /dev/fd/N; 1 or 2 for any name of the file that stdout or stderr goes to."""
    if named := _DESCRIPTOR.fullmatch(os.fspath(path)):
        return int(named[1])
    for descriptor in (1, 2):
        with suppress(OSError):
            if _same_inode(Path(path).stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _is_stream(path: Path) -> bool:
    return _is_device(path) or own_descriptor(path) is not None


def _add_to_stream(path: Path, data: bytes) -> None:
    if sys.stdout is not None and not sys.stdout.closed:
        sys.stdout.flush()
    # Opened again by name, the file would have two positions, and one would overwrite the other.
    descriptor = own_descriptor(path)
    with path.open("ab") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
        stream.write(data)


def _real(path: FilePath) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


def _same_file(left: Path, right: Path) -> bool:
    return _real(left) == _real(right) or (
        left.exists() and right.exists() and _same_inode(left.stat(), right.stat())
    )


def _same_inode(left: os.stat_result, right: os.stat_result) -> bool:
    # Some drives, such as network shares on Windows, give every file the number 0.
    return left.st_ino != 0 and os.path.samestat(left, right)

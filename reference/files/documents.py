"""Strict JSON on disk, and the envelope that traces and cases share."""

import json
import math
from collections.abc import Callable, Collection, Mapping
from importlib.resources import files
from typing import Any, NoReturn, TypeVar

import numpy as np

from reference.files import disk as limits
from reference.files.disk import FilePath, as_utf8, quoted, read_bytes
from reference.files.writing import write_whole
from reference.support.arrays import Floats, Indices
from reference.support.inputs import as_number
from reference.support.limits import refuse_above

T = TypeVar("T")

_LARGEST_WHOLE = 2**53  # past this, a reader that uses doubles sees another number


class Fields:
    """One object's values. `prefix` is the way to it from the top, for messages."""

    def __init__(self, document: object, name: str, prefix: str = "") -> None:
        if not isinstance(document, Mapping):
            raise ValueError(f"{name} must be a JSON object, not {_shown(document)}")
        self._document, self._name, self._prefix = document, name, prefix

    def has(self, key: str) -> bool:
        """null is as good as leaving an optional key out."""
        return self._document.get(key) is not None

    def optional(self, read: Callable[..., T], key: str, *arguments: Any) -> T | None:
        return read(key, *arguments) if self.has(key) else None

    def value(self, key: str) -> Any:
        if key not in self._document:
            raise ValueError(f"{self._name} lacks the required key {key!r}; add it")
        return _plain(self._document[key])

    def _wrong(self, place: str, wanted: str, value: object) -> ValueError:
        return ValueError(f"{self._prefix}{place} must be {wanted}, not {_shown(value)}")

    def text(self, key: str) -> str:
        if not isinstance(value := self.value(key), str):
            raise self._wrong(key, "text", value)
        return value

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.value(key), bool):
            raise self._wrong(key, "true or false", value)
        return value

    def choice(self, key: str, choices: Collection[str]) -> str:
        if not isinstance(value := self.value(key), str) or value not in choices:
            raise self._wrong(key, " or ".join(map(repr, choices)), value)
        return value

    def number(self, key: str, interval: str) -> float:
        if not _is_finite(value := self.value(key)):
            raise self._wrong(key, f"a number in {interval}", value)
        return as_number(value, self._prefix + key, interval)

    def whole(self, key: str, least: int = 0) -> int:
        """1.0 is whole, as JSON Schema has it."""
        if not _is_finite(value := self.value(key)) or value != int(value) or value < least:
            raise self._wrong(key, f"a whole number, {least} or more", value)
        return int(value)

    def items(self, key: str) -> list[Any]:
        return self._list(key, self.value(key))

    def inner(self, place: str, document: object) -> "Fields":
        return Fields(document, self._prefix + place, f"{self._prefix}{place}.")

    def numbers(self, key: str) -> Floats:
        return self._numbers(key, self.value(key))

    def matrix(self, key: str) -> Floats:
        rows = [self._numbers(f"{key}[{i}]", row) for i, row in enumerate(self.items(key))]
        for i, row in enumerate(rows):
            if len(row) != len(rows[0]):
                raise self._wrong(f"{key}[{i}]", f"{len(rows[0])} long, as row 0 is", len(row))
        return np.array(rows)

    def wholes(self, key: str, count: int | None = None) -> Indices:
        numbers = self.numbers(key)
        if count is not None and len(numbers) != count:
            raise self._wrong(key, f"{count} long, with one entry for each point", len(numbers))
        wrong = (numbers != np.floor(numbers)) | (np.abs(numbers) > _LARGEST_WHOLE)
        self._refuse_any(key, wrong, "a whole number")
        return numbers.astype(np.int64)

    def indices(self, key: str, size: int) -> Indices:
        indices = self.wholes(key)
        self._refuse_any(key, (indices < 0) | (indices >= size), f"a point from 0 to {size - 1}")
        return indices

    def _refuse_any(self, key: str, wrong: Any, wanted: str) -> None:
        if wrong.any():
            first = int(np.argmax(wrong))
            raise self._wrong(f"{key}[{first}]", wanted, self.items(key)[first])

    def _list(self, place: str, value: object) -> list[Any]:
        if not isinstance(value := _plain(value), list):
            raise self._wrong(place, "a list", value)
        return value

    def _numbers(self, place: str, value: object) -> Floats:
        items = self._list(place, value)
        for position, item in enumerate(items):
            if not _is_finite(item):
                raise self._wrong(f"{place}[{position}]", "a finite number", item)
        return np.array(items, dtype=np.float64)


def _plain(value: object) -> object:
    """A program in Python may hand over a JSON form that still holds numpy values or tuples."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _is_finite(value: Any) -> bool:
    if type(value) is not float and type(value := _plain(value)) not in (int, float):
        return False
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def _shown(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "an object"
    return quoted(value) if isinstance(value, str | int | float) else type(value).__name__


VERSION = 1


def schemas() -> dict[str, str]:
    """The JSON Schemas of the formats: each file's name and its text."""
    folder = files("reference.files") / "schemas"
    names = (f"{kind}.schema.json" for kind in ("case", "trace"))
    return {name: (folder / name).read_text(encoding="utf-8") for name in names}


def read_json(path: FilePath) -> Any:
    return parse_json(read_bytes(path), path)


def parse_json(content: bytes, path: FilePath) -> Any:
    refuse_above(content.count(b","), limits.MOST_CELLS, of="values", instead="use a smaller pool")
    text = as_utf8(content, path)
    if not text.strip():
        raise ValueError("the file is empty; write it again")
    try:
        return json.loads(text.decode(), parse_constant=_no_constant, object_pairs_hook=_object)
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


_compact = json.JSONEncoder(allow_nan=False).encode


def envelope(kind: str) -> dict[str, Any]:
    return {"format": f"poolproof-{kind}", "version": VERSION}


def open_envelope(document: object, kind: str) -> Fields:
    """The document's fields, if it is a trace or a case of a version that we know."""
    fields = Fields(document, f"the {kind}")
    fields.choice("format", [f"poolproof-{kind}"])
    if (version := fields.whole("version", least=1)) != VERSION:
        raise ValueError(
            f"this {kind} has version {version}, and this poolproof reads only version {VERSION};"
            " upgrade poolproof"
        )
    return fields


def read_settings(fields: Fields) -> dict[str, Any]:
    """The settings that a case prescribes and a trace repeats."""
    algorithm = fields.choice("algorithm", ["linear", "nonlinear"])
    named_widths = ["paper"] if algorithm == "linear" else ["paper", "finite"]
    settings = {
        "algorithm": algorithm,
        "delta": fields.number("delta", "(0, 1]"),
        "width": fields.choice("width", named_widths)
        if isinstance(fields.value("width"), str)
        else fields.number("width", "(0, inf)"),
    }
    if algorithm == "nonlinear":
        settings["omega"] = fields.number("omega", "[0, inf)")
        settings["pseudo_dimension"] = fields.number("pseudo_dimension", "(0, inf)")
        settings["empty_stage"] = fields.choice("empty_stage", ["paper", "repaired"])
    return settings

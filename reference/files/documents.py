"""Strict JSON on disk, and the envelope that traces and cases share."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NoReturn

from reference.files import limits
from reference.files.fields import Fields
from reference.files.reading import FilePath, as_utf8, quoted, read_bytes
from reference.files.writing import write_whole
from reference.support.limits import refuse_above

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

"""Trace files. Loading checks a trace's form; whether it is right is for the judge."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from reference.files.disk import FilePath, naming, read_json
from reference.files.writing import write_json
from reference.running.trace import Settings, Stage, Trace

_STAGE = ("queried", "labels", "confident", "pseudo_labels", "threshold", "weights", "function")
_OUTPUT = ("final", "weights", "function", "predictions")
_DEEPEST_SOURCE = 8


def save_trace(trace: Trace, path: FilePath) -> None:
    """Write the trace as JSON. A failure leaves no partial file. Returns nothing."""
    write_json(path, trace_to_json(trace))


def load_trace(path: FilePath) -> Trace:
    """Return the Trace in a file that any program wrote. What the file does not give is None.

    >>> import reference, tempfile
    >>> trace = reference.run_linear([[0.6, 0.8], [1.0, 0.0]], [1, -1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_trace(trace, f"{folder}/run.json")
    ...     load_trace(f"{folder}/run.json") == trace
    True
    """
    with naming(path):
        return trace_from_json(read_json(path))


def trace_to_json(trace: Trace) -> dict[str, Any]:
    """The trace as plain lists and numbers, which share nothing with it."""
    from reference.files.formats import trace_version

    if not isinstance(trace, Trace):
        raise ValueError(f"trace must be a Trace, not {type(trace).__name__}")
    version = trace_version(vars(trace))
    document = {"format": "poolproof-trace", "version": version} | _settings_to_json(trace)
    if trace.source is not None:
        document["source"] = _copy_source(trace.source)
    document["stages"] = [_stage_to_json(stage, trace) for stage in trace.stages]
    return document | _present(trace, _OUTPUT)


def _settings_to_json(trace: Trace) -> dict[str, Any]:
    """A setting at its default is left out, so a file that uses nothing new does not change."""
    defaults = {setting.name: setting.default for setting in fields(Settings)}
    defaults["selection"] = None  # a trace always says which level it claims
    del defaults["positive"]  # a user's label may be any object
    given = tuple(name for name, default in defaults.items() if getattr(trace, name) != default)
    document = _present(trace, given)
    if trace.positive is not None:
        document["positive"] = trace.positive if _is_scalar(trace.positive) else str(trace.positive)
    return document


def _stage_to_json(stage: Stage, trace: Trace) -> dict[str, Any]:
    document = _present(stage, _STAGE)
    if trace.function_class == "finite" and trace.empty_stage == "paper" and not len(stage.queried):
        document.setdefault("function", None)  # the constant 1/2
    return document


def _present(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in names}
    return {name: np.asarray(value).tolist() for name, value in values.items() if value is not None}


def trace_from_json(document: object) -> Trace:
    """The trace that a parsed file describes. Unknown keys are ignored."""
    from reference.files.formats import check_file

    given = check_file(document, "trace")
    source = given.get("source")  # another program may use this key for something of its own
    given["source"] = _copy_source(source) if isinstance(source, Mapping) else None
    given["stages"] = tuple(Stage(**dict(stage)) for stage in given["stages"])
    return Trace(**given)


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _copy_source(source: Mapping[str, Any]) -> dict[str, Any]:
    level: list[Any] = [dict(source)]
    for _ in range(_DEEPEST_SOURCE):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
    if level:
        raise ValueError(f"source is nested too deeply; keep it to {_DEEPEST_SOURCE} levels")
    try:
        return dict(json.loads(json.dumps(dict(source), allow_nan=False)))
    except (TypeError, ValueError):
        raise ValueError("source must hold only text, finite numbers, lists and objects") from None

"""Trace files. Loading checks a trace's form; whether it is right is for the judge."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np

from reference.base.limits import refuse_above
from reference.files.disk import MOST_ROWS, MOST_STAGES, FilePath, naming, read_json
from reference.files.writing import write_json
from reference.running.trace import RULE_SETTINGS, Settings, Stage, Trace

_STAGE = ("queried", "labels", "confident", "pseudo_labels", "threshold", "weights", "function")
_OUTPUT = ("final", "weights", "function", "predictions")
_DEEPEST_SOURCE = 8
_MOST_KEYS_NAMED = 4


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
    if not isinstance(trace, Trace):
        raise ValueError(f"trace must be a Trace, not {type(trace).__name__}")
    version = trace_version(trace.width, trace.final_rule)
    document = {"format": "poolproof-trace", "version": version} | _settings_to_json(trace)
    if trace.column_names is not None:
        document["column_names"] = list(trace.column_names)
    if trace.source is not None:
        document["source"] = _copy_source(trace.source)
    document["stages"] = [_stage_to_json(stage, trace) for stage in trace.stages]
    return document | _present(trace, _OUTPUT)


def trace_version(width: object, final_rule: str | None) -> int:
    """The earliest version that can hold these settings."""
    return 2 if isinstance(width, list | tuple) or width == "narrow" or final_rule == "ridge" else 1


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


def trace_from_json(document: Any) -> Trace:
    """The trace that a parsed file describes. Of unknown keys it keeps only a misspelling."""
    from reference.files.formats import check_file
    from reference.files.misspelt import misspelt_keys

    given = check_file(document, "trace")
    _check_lengths(given)
    if given["version"] < (needed := trace_version(given["width"], given.get("final_rule"))):
        raise ValueError(
            f"version must be {needed} with this width or final_rule, not {given['version']}"
        )
    del given["format"], given["version"]
    source = given.get("source")  # another program may use this key for something of its own
    given["source"] = _copy_source(source) if isinstance(source, Mapping) else None
    names = given.pop("column_names", None)  # and this one too
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        given["column_names"] = tuple(names)
    given["stages"] = tuple(Stage(**dict(stage)) for stage in given["stages"])
    if misspelt := "; ".join(islice(misspelt_keys(document), _MOST_KEYS_NAMED)):
        given["misspelling"] = f"{misspelt}; correct the key, or give it a name that is less alike"
    return Trace(**given)


def check_settings(trace: Trace) -> None:
    """Refuse a trace that was made in Python, if no file could hold its settings."""
    from reference.files.formats import MODELS, as_algorithm

    MODELS["trace"][as_algorithm(trace.algorithm)].check_keys(trace, RULE_SETTINGS)


def _check_lengths(given: dict[str, Any]) -> None:
    """What a JSON Schema cannot say: that the lists fit the pool and each other."""
    size, stages = given["size"], given["stages"]
    refuse_above(size, MOST_ROWS, of="points", instead="check the trace's size")
    refuse_above(len(stages), MOST_STAGES, of="stages", instead="no run has so many")
    for i, stage in enumerate(stages):
        for key, labels in (("queried", "labels"), ("confident", "pseudo_labels")):
            points = getattr(stage, key)
            if points and (last := max(points)) >= size:
                place = f"stages.{i}.{key}.{points.index(last)}"
                raise ValueError(f"{place} must be a point from 0 to {size - 1}, not {last}")
            _one_for_each("point", len(points), f"stages.{i}.{labels}", getattr(stage, labels))
    if "predictions" in given:
        _one_for_each("point", size, "predictions", given["predictions"])
    if isinstance(given["width"], list):
        _one_for_each("stage", len(stages), "width", given["width"])


def _one_for_each(what: str, count: int, place: str, entries: list[Any]) -> None:
    if len(entries) != count:
        raise ValueError(
            f"{place} must be {count} long, with one entry for each {what}, not {len(entries)}"
        )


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

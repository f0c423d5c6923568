"""Trace files, version 1. Loading checks a trace's form; whether it is right is for the judge."""

import json
import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from reference.active.trace import Stage, Trace
from reference.files import disk as limits
from reference.files.disk import FilePath, naming
from reference.files.documents import (
    Fields,
    envelope,
    open_envelope,
    read_json,
    read_settings,
    write_json,
)
from reference.support.class_checks import FINAL_KINDS
from reference.support.limits import refuse_above

_SETTINGS = (
    *("algorithm", "size", "delta", "width", "omega", "pseudo_dimension", "empty_stage"),
    *("function_class", "selection", "batch_size"),
)
_STAGE = ("queried", "labels", "confident", "pseudo_labels", "threshold", "weights", "function")
_OUTPUT = ("final", "weights", "function", "predictions")
_CLASSES = ("finite", "linear", "kernel")
_DEEPEST_SOURCE = 8


def save_trace(trace: Trace, path: FilePath) -> None:
    """Write the trace as JSON, whole or not at all."""
    write_json(path, trace_to_json(trace))


def load_trace(path: FilePath) -> Trace:
    """Read a trace that any program wrote. What the file does not give is None."""
    with naming(path):
        return trace_from_json(read_json(path))


def trace_to_json(trace: Trace) -> dict[str, Any]:
    """The trace as plain lists and numbers, which share nothing with it."""
    if not isinstance(trace, Trace):
        raise ValueError(f"trace must be a Trace, not {type(trace).__name__}")
    document = envelope("trace") | _known(trace, _SETTINGS)
    if trace.positive is not None:
        document["positive"] = trace.positive if _is_scalar(trace.positive) else str(trace.positive)
    if trace.source is not None:
        document["source"] = _copy_source(trace.source)
    document["stages"] = [_stage_to_json(stage, trace) for stage in trace.stages]
    return document | _known(trace, _OUTPUT)


def _stage_to_json(stage: Stage, trace: Trace) -> dict[str, Any]:
    document = _known(stage, _STAGE)
    if trace.function_class == "finite" and trace.empty_stage == "paper" and not len(stage.queried):
        document.setdefault("function", None)  # the constant 1/2
    return document


def _known(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in names}
    return {name: np.asarray(value).tolist() for name, value in values.items() if value is not None}


def trace_from_json(document: object) -> Trace:
    """The trace that a parsed file describes. Unknown keys are ignored."""
    fields = open_envelope(document, "trace")
    settings = read_settings(fields)
    size = fields.whole("size", least=1)
    refuse_above(size, limits.MOST_ROWS, of="points", instead="check the trace's size")
    stages = fields.items("stages")
    refuse_above(len(stages), limits.MOST_STAGES, of="stages", instead="no run has so many")
    # Another program may use this key for something of its own.
    source = fields.optional(fields.value, "source")
    return Trace(
        **settings,
        size=size,
        function_class=fields.optional(fields.choice, "function_class", _CLASSES),
        selection=fields.optional(fields.choice, "selection", ["greedy", "admissible"]) or "greedy",
        batch_size=fields.optional(fields.whole, "batch_size", 1),
        positive=_positive(fields),
        stages=tuple(_stage(fields.inner(f"stages[{i}]", s), size) for i, s in enumerate(stages)),
        final=fields.optional(fields.choice, "final", FINAL_KINDS),
        weights=fields.optional(fields.numbers, "weights"),
        function=fields.optional(fields.whole, "function"),
        predictions=fields.optional(fields.wholes, "predictions", size),
        source=_copy_source(source) if isinstance(source, Mapping) else None,
    )


def _stage(fields: Fields, size: int) -> Stage:
    queried, confident = fields.indices("queried", size), fields.indices("confident", size)
    return Stage(
        queried=queried,
        labels=fields.wholes("labels", len(queried)),
        confident=confident,
        pseudo_labels=fields.wholes("pseudo_labels", len(confident)),
        threshold=fields.optional(fields.number, "threshold", "[0, inf)"),
        weights=fields.optional(fields.numbers, "weights"),
        function=fields.optional(fields.whole, "function"),
    )


def _positive(fields: Fields) -> Hashable:
    positive: Hashable = fields.optional(fields.value, "positive")
    if positive is not None and not _is_scalar(positive):
        raise ValueError("positive must be text, a finite number, true or false")
    return positive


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

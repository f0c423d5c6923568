"""What must be so before a trace can be replayed: its form, and against a case, its settings."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reference.active.trace import Trace
from reference.conformance.tolerances import RECORDED_SETTING, Tolerance
from reference.conformance.verdict import BrokenRuleError
from reference.files.cases import Case
from reference.files.documents import read_settings
from reference.files.fields import Fields
from reference.files.traces import trace_from_json

SETTINGS = ("algorithm", "size", "delta", "width", "omega", "pseudo_dimension", "empty_stage")


def as_trace(value: object) -> Trace:
    if isinstance(value, Trace):
        read_settings(Fields(vars(value), "the trace"))
        return value
    if not isinstance(value, Mapping):
        raise ValueError(
            f"a trace must be a Trace or its JSON form as a dict, not {type(value).__name__}; "
            "read a file with reference.load_trace"
        )
    return trace_from_json(value)


def settings_of_case(trace: Trace, case: Case, tolerance: Tolerance) -> Trace:
    """The trace with the case's own settings, from which it may differ by rounding only."""
    settings = {name: getattr(case, name) for name in SETTINGS}
    if case.values is not None and trace.function_class is not None:
        settings["function_class"] = "finite"
    for name, allowed in settings.items():
        if not _same(found := getattr(trace, name), allowed, tolerance):
            message = f"the trace's {name} is {found!r}, and the case's is {allowed!r}"
            raise BrokenRuleError("settings", message, found=found, allowed=allowed)
    return replace(trace, **settings, positive=None)  # a case's labels are already signs


def _same(found: Any, allowed: Any, tolerance: Tolerance) -> bool:
    if isinstance(found, float) and isinstance(allowed, float):
        return math.isclose(found, allowed, rel_tol=min(tolerance.diversity, RECORDED_SETTING))
    return bool(found == allowed)


def judge_form(trace: Trace) -> None:
    """A file is checked as it is loaded, but a `Trace` can be built with anything in it."""
    for number, stage in enumerate(trace.stages, start=1):
        for name, labels in (("queried", stage.labels), ("confident", stage.pseudo_labels)):
            points = getattr(stage, name)
            if np.ndim(points) != 1 or np.shape(labels) != points.shape:
                message = f"{name} must be a flat list of points, with one label for each"
                raise BrokenRuleError("format", message, stage=number)
            if (outside := points[(points < 0) | (points >= trace.size)]).size:
                message = f"{name} holds {outside[0]}, outside the pool's 0 to {trace.size - 1}"
                raise BrokenRuleError("format", message, stage=number, point=outside[0])
    for weights in (trace.weights, *(stage.weights for stage in trace.stages)):
        if weights is not None and (weights.ndim != 1 or not np.isfinite(weights).all()):
            raise BrokenRuleError("format", "weights must be a flat list of finite numbers")
    if trace.predictions is not None and trace.predictions.shape != (trace.size,):
        raise BrokenRuleError("format", f"predictions must have {trace.size} entries")

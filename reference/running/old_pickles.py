"""Opens the learners that commits e56ad79, 6c4df50 and cc57bab pickled, under their old names."""

import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from reference.running.setup import Setup

_MOVED = {
    "reference.active": "reference.running",
    "reference.active.finite": "reference.classes.finite",
    "reference.active.kernel": "reference.classes.kernel",
    "reference.active.learner": "reference.running.learner",
    "reference.active.linear": "reference.classes.linear",
    "reference.active.protocol": "reference.classes.protocol",
    "reference.active.selection": "reference.classes.selection",
    "reference.active.sharper": "reference.running.ours",
    "reference.active.trace": "reference.running.trace",
    "reference.numerics": "reference.classes",
    "reference.numerics.kernels": "reference.classes.kernel_features",
    "reference.problems.known": "reference.problems.problem",
    "reference.support": "reference.base",
    "reference.support.kernels": "reference.classes.kernel_features",
    "reference.support.labels": "reference.base.labels",
}
# These held the record `Algorithm` and its widths. A plain object stands in for each.
_DISSOLVED = ("reference.active.algorithms", "reference.active.widths")
_STAND_INS = ("Algorithm", "constant_width", "covering_width", "finite_width", "linear_width")


def register_old_names() -> None:
    """Lets pickle find what it knows by an old module's name."""
    for old, new in _MOVED.items():
        sys.modules[old] = import_module(new)
    for old in _DISSOLVED:
        sys.modules[old] = ModuleType(old)
        vars(sys.modules[old]).update(dict.fromkeys(_STAND_INS, SimpleNamespace))


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """A learner's attributes in today's form."""
    if (old := state.pop("_algorithm", None)) is not None:
        state["_setup"] = Setup(old.settings, old.function_class, old.select)
        trace = vars(state["_trace"])
        trace["column_names"] = trace.pop("_columns", None)
    return state

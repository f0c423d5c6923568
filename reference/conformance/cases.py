"""The fixed cases: the JSON files in `vectors/`, and those that `generated` and `axes` make."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any

from reference import fast
from reference.base.inputs import as_choice
from reference.classes.selection import Selector
from reference.conformance import generated
from reference.conformance.axes import extremes
from reference.files.cases import Case
from reference.judge.rules import as_tolerance
from reference.running.runs import run_linear, run_nonlinear
from reference.running.trace import Trace

ALGORITHMS = ("linear", "nonlinear", "kernel")
DRAWN = "drawn-"  # begins the id of a drawn case
_UNLESS_TOLD = ("linear", "nonlinear")  # a program need not know the format of a kernel case
_FINEST_FLOAT32_SCORE = 8e-5  # just under the least eps_l^2 of a case with a recipe
_FINEST_DRAWN_SCORE = 1e-3  # a drawn stage may be so long that the lost updates add up
_LEAST_COARSE_TOLERANCE = 1e-4


def fixed_cases(algorithm: str | None = None, *, large: bool = False) -> list[Case]:
    """Returns the fixed cases, smallest first.

    algorithm: "linear", "nonlinear" (finite classes) or "kernel". None gives the first two kinds.
    large: add the cases of up to a million points, 2,101 features or 1,031 functions.

    >>> {case.algorithm for case in fixed_cases("linear")}
    {'linear'}
    """
    kinds = as_algorithms(algorithm)
    cases = [case for case in shipped_cases() if case.algorithm in kinds]
    cases += [recipe.case() for recipe in _recipes(large) if recipe.kind in kinds]
    return sorted(cases, key=lambda case: (case.size, case.id))


def case_named(name: str) -> Case | None:
    """The fixed case with this id, of any kind and size."""
    for recipe in _recipes(large=True):
        if recipe.id == name:
            return recipe.case()
    return next((case for case in shipped_cases() if case.id == name), None)


def suits(case: Case, tolerance: str | float) -> bool:
    """Whether the kit runs a whole algorithm on this case of its own, at this tolerance."""
    if not _is_coarse(tolerance) or case.pool is None:  # a finite class adds no ridge to its scores
        return True
    stages = reference_trace(case, fast.select).stages
    thresholds = [stage.threshold or 0 for stage in stages if len(stage.queried)]
    return all(threshold_suits(case, threshold, tolerance) for threshold in thresholds)


def threshold_suits(case: Case, threshold: float, tolerance: str | float) -> bool:
    """Whether the kit asks for picks down to this eps_l, on this case and at this tolerance.

    A pivoted Cholesky factorisation adds the ridge 1 to each score, so in single precision it
    cannot see a very small one. A coarse tolerance is meant to admit such a program.
    """
    finest = _FINEST_DRAWN_SCORE if case.id.startswith(DRAWN) else _FINEST_FLOAT32_SCORE
    return not _is_coarse(tolerance) or threshold**2 >= finest


def _is_coarse(tolerance: str | float) -> bool:
    return as_tolerance(tolerance).diversity >= _LEAST_COARSE_TOLERANCE


def is_large(case: Case) -> bool:
    return any(recipe.id == case.id for recipe in generated.LARGE + extremes.LARGE)


def _recipes(large: bool) -> tuple[generated.Recipe | extremes.Extreme, ...]:
    default = generated.DEFAULT + extremes.DEFAULT
    return default + generated.LARGE + extremes.LARGE if large else default


def as_algorithms(algorithm: str | None) -> tuple[str, ...]:
    return _UNLESS_TOLD if algorithm is None else (as_choice(algorithm, "algorithm", ALGORITHMS),)


@cache
def shipped_cases() -> list[Case]:
    entries = (files("reference.conformance") / "vectors").iterdir()
    texts = (entry.read_bytes() for entry in entries if entry.name.endswith(".json"))
    cases = [Case.from_json(json.loads(text)) for text in texts]
    return sorted(cases, key=lambda case: (case.size, case.id))


def reference_trace(case: Case, select: Selector | None = None, oracle: Any = None) -> Trace:
    """One of the runs that the definition allows on this case, or on an oracle's labels."""
    labels = case.labels if oracle is None else oracle
    if case.algorithm == "linear":
        return run_linear(case.pool, labels, delta=case.delta, width=case.width, select=select)
    function_class = case.problem().function_class
    assert function_class is not None
    assert case.omega is not None
    assert case.empty_stage is not None
    return run_nonlinear(
        function_class,
        labels,
        omega=case.omega,
        empty_stage=case.empty_stage,
        delta=case.delta,
        width=case.width,
        select=select,
    )

"""The cases that ship with the package, and the reference's run on a case."""

import json
from functools import cache
from importlib.resources import files

from reference.active.finite import FiniteClass
from reference.active.runs import run_linear, run_nonlinear
from reference.active.trace import Trace
from reference.files.cases import Case
from reference.support.inputs import as_choice

ALGORITHMS = ("linear", "nonlinear")


def fixed_cases(algorithm: str | None = None) -> list[Case]:
    """The cases for "linear", for "nonlinear" or for both, smallest first."""
    return [case for case in _load() if case.algorithm in as_algorithms(algorithm)]


def as_algorithms(algorithm: str | None) -> tuple[str, ...]:
    return ALGORITHMS if algorithm is None else (as_choice(algorithm, "algorithm", ALGORITHMS),)


@cache
def _load() -> list[Case]:
    entries = files("reference.conformance.vectors").iterdir()
    texts = (entry.read_bytes() for entry in entries if entry.name.endswith(".json"))
    cases = [Case.from_json(json.loads(text)) for text in texts]
    return sorted(cases, key=lambda case: (case.size, case.id))


def reference_trace(case: Case) -> Trace:
    """One of the runs that the definition allows on this case."""
    if case.algorithm == "linear":
        return run_linear(case.pool, case.labels, delta=case.delta, width=case.width)
    finite = case.problem().function_class
    assert isinstance(finite, FiniteClass)
    assert case.omega is not None
    assert case.empty_stage is not None
    return run_nonlinear(
        finite,
        case.labels,
        omega=case.omega,
        empty_stage=case.empty_stage,
        delta=case.delta,
        width=case.width,
    )

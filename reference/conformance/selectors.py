"""Judges a selector alone. A pool with a threshold is a case whose first stage has that eps_1."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from reference.active.linear import RidgeClass
from reference.active.trace import Settings
from reference.conformance.definition import Replay, threshold
from reference.conformance.fixed import fixed_cases
from reference.conformance.in_process import blaming_the_program
from reference.conformance.picks import judge_picks
from reference.conformance.tolerances import as_tolerance
from reference.conformance.trials import Trial
from reference.conformance.verdict import BrokenRuleError, Verdict
from reference.files.cases import Case
from reference.support.arrays import Floats, Indices
from reference.support.inputs import as_indices

Select = Callable[[Floats, float], Any]


def selection_cases() -> Iterator[Case]:
    """Each fixed pool, at the thresholds of its first two stages."""
    for case in fixed_cases("linear"):
        for stage in (1, 2):
            yield replace(case, width=0.5 / threshold(*_setting(case), stage), exact=False)


def selection_case(pool: Floats, eps: float) -> Case:
    labels = np.ones(len(pool), dtype=np.int64)
    return Case(id="generated", algorithm="linear", width=0.5 / eps, pool=pool, labels=labels)


def try_selector(select: Select, case: Case, level: str, tolerance: str | float) -> Trial:
    settings, linear = _setting(case)
    eps = threshold(settings, linear, 1)
    try:
        with blaming_the_program():
            result = select(np.array(case.pool), eps)
        replay = Replay(settings, linear, level, as_tolerance(tolerance))
        judge_picks(replay, np.ones(case.size, dtype=bool), _as_picks(result, case.size), eps)
    except BrokenRuleError as broken:
        call = f"The call was select(case.pool, {eps!r})."
        return Trial(case, replace(broken.verdict, stage=1, notes=(*broken.verdict.notes, call)))
    return Trial(case, Verdict(True, "the definition allows these picks"))


def _setting(case: Case) -> tuple[Settings, RidgeClass]:
    settings = Settings(algorithm="linear", size=case.size, delta=case.delta, width=case.width)
    return settings, RidgeClass(case.pool)


def _as_picks(result: Any, size: int) -> Indices:
    try:
        return as_indices(result, "the selector's result", size, repeats=True)
    except ValueError as error:
        raise BrokenRuleError("format", str(error)) from None

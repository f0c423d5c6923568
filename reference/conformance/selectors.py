"""Runs a selector on the first stage of a case, and judges its picks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from reference import fast
from reference.base.arrays import Floats, Indices
from reference.base.inputs import as_indices
from reference.classes.linear import RidgeClass
from reference.conformance.programs import blaming_the_program, make_earlier_call
from reference.files.cases import Case
from reference.judge import rules
from reference.judge.bare_picks import validate_picks
from reference.judge.replay import FLOAT32_NOTE
from reference.judge.verdict import BrokenRuleError, Verdict
from reference.running.trace import Settings

Select = Callable[[Floats, Any], Any]


def threshold_of(case: Case, stage: int = 1) -> float:
    settings = Settings(algorithm="linear", size=case.size, delta=case.delta, width=case.width)
    return rules.threshold(settings, RidgeClass([[0.0]]), stage)  # it has no use for the pool


def at_stage(case: Case, stage: int, seed: int) -> Case:
    """A case for a selector: the whole pool, at a width that makes this stage's threshold eps_1."""
    return replace(case, width=0.5 / threshold_of(case, stage), exact=False, seed=seed)


def first_two_stages(case: Case) -> Iterator[Case]:
    """One of the two has an odd seed, and so comes in Fortran order."""
    return (at_stage(case, stage, seed=case.seed + stage - 1) for stage in (1, 2))


def judge_selector(select: Select, case: Case, budget: bool, **judging: Any) -> Verdict:
    """A budget is the length of the first stage. An odd seed asks for Fortran order."""
    linear, threshold = RidgeClass(case.pool), threshold_of(case)
    limit = len(fast.select(linear, np.arange(case.size), threshold)) if budget else threshold
    if not limit:
        return Verdict(True, "there is nothing to pick")
    pool = "np.asfortranarray(case.pool)" if case.seed % 2 else "case.pool"
    try:
        make_earlier_call(lambda other: _picks(select, other, limit), case)
        picks = _picks(select, case, limit)
        verdict = validate_picks(linear, picks, threshold=None if budget else threshold, **judging)
        if budget and len(picks) != limit and (verdict or FLOAT32_NOTE in verdict.notes):
            rule = "stage-ended-early" if len(picks) < limit else "format"
            message = f"the selector returns {len(picks)} picks, and was asked for {limit}"
            raise BrokenRuleError(rule, message, found=len(picks), allowed=limit)
    except BrokenRuleError as broken:
        verdict = broken.verdict
    call = f"The call was select({pool}, {limit!r})."
    return verdict or replace(verdict, stage=1, notes=(*verdict.notes, call))


def _picks(select: Select, case: Case, limit: float) -> Indices:
    pool = np.array(case.pool, order="F" if case.seed % 2 else "C")
    try:
        with blaming_the_program():
            result = select(pool, limit)
    except BrokenRuleError:
        if case.seed % 2 == 0:
            raise
        return _picks(select, replace(case, seed=0), limit)  # a selector may insist on C order
    if not np.array_equal(pool, np.asarray(case.pool)):
        message = "the selector changed the pool that it was given; work on a copy"
        raise BrokenRuleError("pool-changed", message)
    try:
        return as_indices(result, "the selector's result", case.size, repeats=True)
    except ValueError as error:
        raise BrokenRuleError("format", str(error)) from None

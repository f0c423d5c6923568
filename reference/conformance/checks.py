"""One line for a test suite: checks a whole implementation, or a selector, written in Python."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from reference.active.linear import RidgeClass
from reference.active.trace import Settings
from reference.conformance.cases import (
    as_algorithms,
    case_strategy,
    fixed_cases,
    selection_strategy,
)
from reference.conformance.judge.picks import judge_picks
from reference.conformance.judge.replay import LEVELS
from reference.conformance.judge.rules import Replay, as_tolerance, threshold
from reference.conformance.judge.verdict import BrokenRuleError, Verdict
from reference.conformance.peeking import look_for_peeking
from reference.conformance.programs import Run, Trial, as_program, blaming_the_program, try_case
from reference.conformance.search import find_failure, shrink
from reference.files.cases import Case
from reference.support.arrays import Floats, Indices
from reference.support.inputs import as_choice, as_indices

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


_LONGEST_CASE_SHOWN = 4000


class ConformanceError(AssertionError):
    """A failed check. `case` is a minimal case, which can be saved; `verdict` says what broke."""

    def __init__(self, message: str, case: Case, verdict: Verdict) -> None:
        super().__init__(message)
        self.case, self.verdict = case, verdict

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.case, self.verdict)


def check_implementation(
    run: Run,
    *,
    algorithm: str | None = None,
    level: str = "greedy",
    tolerance: str | float = "float64",
    cases: Iterable[Case] | None = None,
) -> None:
    """Raise `AssertionError`, with a minimal case, unless `run` conforms.

    run(case, oracle): gets a case's JSON form without its labels, asks `oracle(indices)` for
        labels, and returns a `Trace` or its JSON form.
    algorithm: "linear" or "nonlinear", if `run` is not for both.
    cases: run these, such as a saved failure, in place of the fixed and the generated cases.
    """
    __tracebackhide__ = True
    _check_arguments(run, "run must be a function of (case, oracle)", level, tolerance)
    program, algorithms = as_program(run), as_algorithms(algorithm)

    def attempt(case: Case) -> Trial:
        return try_case(program, case, level, tolerance)

    def attempt_with_flips(case: Case) -> Trial:
        trial = attempt(case)
        peeking = look_for_peeking(program, [trial], every_case=True)
        return peeking.failures[0] if peeking.failures else trial

    trials = []
    for case in fixed_cases(algorithm) if cases is None else _as_cases(cases, algorithms):
        trials.append(attempt(case))
        _refuse_failure(trials[-1], attempt)
    peeking = look_for_peeking(program, trials, every_case=cases is not None)
    for failure in peeking.failures:
        _refuse_failure(failure, attempt_with_flips)
    if peeking.untested:
        warnings.warn(peeking.untested, stacklevel=2)
    for name in algorithms if cases is None else ():
        _refuse_failure(find_failure(case_strategy(name), attempt), attempt)


def check_selector(
    select: Select,
    *,
    level: str = "greedy",
    tolerance: str | float = "float64",
    cases: Iterable[Case] | None = None,
) -> None:
    """Raise `AssertionError`, with a minimal case, unless `select` picks as Algorithm 1 does.

    select(pool, threshold): returns one stage's picks, in order. `threshold` is eps_l.
    cases: run the first stage of these, in place of the fixed and the generated cases.
    """
    __tracebackhide__ = True
    _check_arguments(select, "select must be a function of (pool, threshold)", level, tolerance)

    def attempt(case: Case) -> Trial:
        return try_selector(select, case, level, tolerance)

    for case in selection_cases() if cases is None else _as_cases(cases, ("linear",)):
        _refuse_failure(attempt(case), attempt)
    if cases is None:
        generated = selection_strategy().map(lambda drawn: selection_case(*drawn))
        _refuse_failure(find_failure(generated, attempt), attempt)


def _check_arguments(function: object, needed: str, level: str, tolerance: str | float) -> None:
    if not callable(function):
        raise ValueError(f"{needed}, not {type(function).__name__}")
    as_choice(level, "level", LEVELS)
    as_tolerance(tolerance)


def _as_cases(cases: Iterable[Case], algorithms: tuple[str, ...]) -> list[Case]:
    listed = list(cases) if isinstance(cases, Iterable) else []
    if not listed or not all(isinstance(c, Case) and c.algorithm in algorithms for c in listed):
        kinds = " or ".join(algorithms)
        raise ValueError(f"cases must be a list of {kinds} cases, such as [Case.load(path)]")
    return listed


def _refuse_failure(trial: Trial | None, retry: Callable[[Case], Trial]) -> None:
    __tracebackhide__ = True
    if trial is None or trial.verdict:
        return
    small = shrink(trial, retry)
    text = json.dumps(small.case.to_json())
    lines = [
        *small.verdict.lines(),
        f"First seen on case {trial.case.id}.",
        f"The minimal case, of size {small.case.size}, is this error's .case. To replay it, save "
        "it and pass cases=[Case.load(path)].",
        text if len(text) <= _LONGEST_CASE_SHOWN else "Save it with .case.save(path).",
    ]
    raise ConformanceError("\n".join(lines), small.case, small.verdict)

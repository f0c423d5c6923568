"""One line for a test suite: checks a whole implementation, or a selector, written in Python.

Both checks try the fixed cases, and then the drawn ones. The first failure is cut down, and is
raised with its case.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import numpy as np

from reference.base.progress import listening, report_progress
from reference.conformance.cases import (
    ALGORITHMS,
    as_algorithms,
    fixed_cases,
    suits,
    threshold_suits,
)
from reference.conformance.drawn import MOST_FOR_A_SQUARE, Draw, draws_of
from reference.conformance.peeking import look_for_peeking
from reference.conformance.programs import Implementation, Trial, as_program, try_case
from reference.conformance.selectors import (
    Select,
    at_stage,
    first_two_stages,
    judge_selector,
    threshold_of,
)
from reference.conformance.shrinking import Retry, diagnose
from reference.files.cases import Case
from reference.judge.replay import FLOAT32_NOTE, as_level_and_eta
from reference.judge.rules import as_tolerance
from reference.judge.verdict import Verdict, largest_deviations, left_open

ALL_WITHIN_FLOAT32 = (
    "Every case conforms at tolerance 'float32'. Give that if the program computes in single "
    "precision; if it does not, it has a small mistake."
)
_LONGEST_CASE_SHOWN = 4000
_SECONDS_BETWEEN_REPORTS = 10


class ConformanceError(AssertionError):
    """A failed check. `case` is the smallest that fails, and can be saved; `verdict` says why."""

    def __init__(self, message: str, case: Case, verdict: Verdict) -> None:
        super().__init__(message)
        self.case, self.verdict = case, verdict

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.case, self.verdict)


def check_implementation(
    run: Implementation,
    *,
    algorithm: str | None = None,
    level: str = "greedy",
    eta: float = 0,
    tolerance: str | float = "float64",
    cases: Iterable[Case] | None = None,
    large: bool = False,
    seed: int = 0,
    draws: int | None = None,
    strict: bool = True,
) -> dict[str, float]:
    """Test `run` on the conformance kit, and raise `ConformanceError` if it does not conform.

    Returns the largest numerical deviations that the judge saw and allowed.

    run(case, oracle): gets a case's JSON form without its labels, asks `oracle(indices)` for
        labels, and returns a `Trace` or its JSON form.
    algorithm: "linear" or "nonlinear", if `run` implements only one of them. Give "kernel" to run
        the kernel cases.
    cases: run these, such as a saved failure, in place of the fixed and the drawn cases.
    large: run the large fixed cases too.
    seed, draws: which cases are drawn, and how many for each algorithm. The default is 100.
    strict: fail if two runs on one case differ, since peeking at labels cannot then be tested.

    >>> import reference
    >>> def run(case, oracle):
    ...     settings = {"delta": case["delta"], "width": case["width"]}
    ...     return reference.run_linear(case["pool"], oracle, **settings)
    >>> check_implementation(run, cases=fixed_cases("linear")[:3])["shortfall"] < 1e-9
    True
    """
    __tracebackhide__ = True
    _check_arguments(run, "run must be a function of (case, oracle)", level, eta, tolerance)
    program, kinds = as_program(run), as_algorithms(algorithm)
    drawn = draws_of(kinds, seed, draws, cases_given=cases is not None)
    if cases is None:
        listed = [case for case in fixed_cases(algorithm, large=large) if suits(case, tolerance)]
    else:
        listed = _as_cases(cases, ALGORITHMS if algorithm is None else kinds)

    def attempt(case: Case) -> Trial:
        return try_case(program, case, level, tolerance, eta)

    def attempt_with_flips(case: Case) -> Trial:
        trial = attempt(case)
        peeking = look_for_peeking(program, [trial], every_case=True)
        return peeking.failures[0] if peeking.failures else trial

    def made(one: Draw) -> Case | None:
        return case if suits(case := one.case(), tolerance) else None

    with _showing_progress():
        trials, verdicts = _try_all(listed, drawn, made, attempt, Case.to_json)
        peeking = look_for_peeking(program, trials, every_case=cases is not None)
        if peeking.failures:
            _refuse(peeking.failures[0], attempt_with_flips, Case.to_json)
    if strict and peeking.unrepeatable is not None:
        verdict = Verdict(False, str(peeking.untested), "peeking")
        way_out = 'Take all randomness from case["seed"], or pass strict=False to skip this test.'
        raise ConformanceError(f"{verdict}\n{way_out}", peeking.unrepeatable, verdict)
    for note in left_open(verdicts):
        print(f"poolproof: {note}", file=sys.stderr)
    return largest_deviations(verdicts)


def check_selector(
    select: Select,
    *,
    budget: bool = False,
    level: str = "greedy",
    eta: float = 0,
    tolerance: str | float = "float64",
    cases: Iterable[Case] | None = None,
    large: bool = False,
    seed: int = 0,
    draws: int | None = None,
) -> dict[str, float]:
    """Test `select` on the conformance kit, and raise `ConformanceError` if it is not greedy.

    Returns the largest numerical deviations that the judge saw and allowed.

    select(pool, threshold): returns one stage's picks for Algorithm 1, in order, given eps_l. It
        must leave the pool as it was. If it raises on Fortran order, it is given C order.
    budget: call `select(pool, k)` instead, for exactly k picks. No drawn pool then has over 6,000
        points.
    cases: run the first stage of these, in place of the fixed and the drawn cases.
    large: run the large fixed cases too.
    seed, draws: which cases are drawn, and how many. The default is 100.

    >>> try:
    ...     check_selector(lambda pool, threshold: [])
    ... except ConformanceError as error:
    ...     print(error.verdict.rule, error.case.size)
    stage-ended-early 1
    """
    __tracebackhide__ = True
    needed = f"select must be a function of (pool, {'k' if budget else 'threshold'})"
    _check_arguments(select, needed, level, eta, tolerance)
    shape: dict[str, Any] = {
        "for_selector": True,
        "most_rows": MOST_FOR_A_SQUARE if budget else None,
    }
    drawn = draws_of(["linear"], seed, draws, cases_given=cases is not None, **shape)

    def attempt(case: Case) -> Trial:
        verdict = judge_selector(select, case, budget, level=level, eta=eta, tolerance=tolerance)
        return Trial(case, verdict)

    def is_used(case: Case) -> bool:
        return threshold_suits(case, threshold_of(case), tolerance)

    def made(one: Draw) -> Case | None:
        case = one.case()
        # The paper's width would change with the size of the pool, as the case is cut down.
        return at_stage(case, 1, case.seed) if is_used(case) else None

    if cases is None:
        stages = (
            at for case in fixed_cases("linear", large=large) for at in first_two_stages(case)
        )
        listed = list(filter(is_used, stages))
    else:
        listed = _as_cases(cases, ("linear",))
    with _showing_progress():
        return largest_deviations(_try_all(listed, drawn, made, attempt, _selection_json)[1])


def _check_arguments(
    function: object, needed: str, level: str, eta: float, tolerance: str | float
) -> None:
    if not callable(function):
        raise ValueError(f"{needed}, not {type(function).__name__}")
    as_level_and_eta(level, eta)
    as_tolerance(tolerance)


def _as_cases(cases: Iterable[Case], algorithms: tuple[str, ...]) -> list[Case]:
    listed = list(cases) if isinstance(cases, Iterable) else []
    if not listed or not all(isinstance(c, Case) and c.kind in algorithms for c in listed):
        kinds = " or ".join(algorithms)
        raise ValueError(f"cases must be a list of {kinds} cases, such as [Case.load(path)]")
    return listed


def _try_all(
    listed: list[Case],
    drawn: list[Draw],
    made: Callable[[Draw], Case | None],
    attempt: Retry,
    shown: Callable[[Case], dict[str, Any]],
) -> tuple[list[Trial], list[Verdict]]:
    """Returns the trials of the listed cases, and all the verdicts. Raises if a case fails.

    A failure that single precision would explain is raised only if no worse one follows it.
    """
    __tracebackhide__ = True
    trials, verdicts, slight = [], [], None
    sources: list[Case | Draw] = [*listed, *drawn]
    for done, source in enumerate(sources):
        report_progress("cases run", done, len(sources))
        if (case := source if isinstance(source, Case) else made(source)) is None:
            continue
        trial = attempt(case)
        if not trial.verdict and not is_slight(trial.verdict):
            _refuse(trial, attempt, shown, _replaying(source))
        if not trial.verdict and slight is None:
            slight = partial(
                _refuse, trial, attempt, shown, [*_replaying(source), ALL_WITHIN_FLOAT32]
            )
        trials += [trial] * isinstance(source, Case)
        verdicts.append(trial.verdict)
    if slight is not None:
        slight()
    return trials, verdicts


def _replaying(source: Case | Draw) -> list[str]:
    if isinstance(source, Case):
        return []
    return [f"It is drawn with seed={source.seed} and draws={source.number} or more."]


def _refuse(
    failure: Trial, retry: Retry, shown: Callable[[Case], dict[str, Any]], notes: Sequence[str] = ()
) -> NoReturn:
    __tracebackhide__ = True
    diagnosis = diagnose(failure, retry)
    case, verdict = diagnosis.smallest.case, diagnosis.smallest.verdict
    first_seen, *found = diagnosis.lines
    lines = [*without_float32_note(verdict).lines(), first_seen, *notes, *found]
    lines.append("To replay it, save this error's .case, and pass cases=[Case.load(path)].")
    if (
        case.size <= _LONGEST_CASE_SHOWN
        and len(text := json.dumps(shown(case))) <= _LONGEST_CASE_SHOWN
    ):
        lines.append(text)
    raise ConformanceError("\n".join(lines), case, verdict)


def is_slight(verdict: Verdict) -> bool:
    """Whether single precision would explain this failure."""
    return FLOAT32_NOTE in verdict.notes


def without_float32_note(verdict: Verdict) -> Verdict:
    """The note speaks of one run. The kit says instead whether all the runs are so close."""
    return replace(verdict, notes=tuple(note for note in verdict.notes if note != FLOAT32_NOTE))


def _selection_json(case: Case) -> dict[str, Any]:
    """What a selector was given. It never saw the labels or the other settings."""
    return {"pool": np.asarray(case.pool).tolist(), "threshold": threshold_of(case)}


@contextmanager
def _showing_progress() -> Iterator[None]:
    """A long check prints a line on stderr now and then."""
    last = time.monotonic()

    def show(activity: str, done: int, total: int | None) -> None:
        nonlocal last
        if "cases" in activity and time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
            print(f"poolproof: {activity}: {count}", file=sys.stderr)

    with listening(show):
        yield

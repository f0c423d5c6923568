"""One line for a test suite: checks a whole implementation, or a selector, written in Python.

Both checks try the fixed cases, then let hypothesis look for a failing one. A failure is cut down
to a case from which no point, feature or function can be dropped, and raised with that case.
"""

from __future__ import annotations

import json
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np

from reference import fast
from reference.base.arrays import Floats, Indices
from reference.base.inputs import as_indices
from reference.classes.linear import RidgeClass
from reference.conformance.cases import (
    ALGORITHMS,
    as_algorithms,
    fixed_cases,
    suits,
    threshold_suits,
)
from reference.conformance.drawn import case_strategy, selection_strategy
from reference.conformance.peeking import look_for_peeking
from reference.conformance.programs import (
    Implementation,
    Trial,
    as_program,
    blaming_the_program,
    try_case,
)
from reference.files.cases import Case
from reference.judge.bare_picks import validate_picks
from reference.judge.replay import FLOAT32_NOTE, as_level_and_eta
from reference.judge.rules import as_tolerance, threshold
from reference.judge.verdict import BrokenRuleError, Verdict, largest_deviations
from reference.running.trace import Settings

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


Select = Callable[[Floats, Any], Any]

EXAMPLES = 100
_LONGEST_CASE_SHOWN = 4000


class ConformanceError(AssertionError):
    """A failed check. `case` is a minimal case, which can be saved; `verdict` says what broke."""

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
) -> dict[str, float]:
    """Test `run` on the conformance kit, and raise `ConformanceError` if it does not conform.

    Returns the largest numerical deviations that the judge saw and allowed.

    run(case, oracle): gets a case's JSON form without its labels, asks `oracle(indices)` for
        labels, and returns a `Trace` or its JSON form.
    algorithm: "linear" or "nonlinear", if `run` implements only one of them. Give "kernel" to run
        the kernel cases.
    large: run the large fixed cases too.
    cases: run these, such as a saved failure, in place of the fixed and the generated cases.

    >>> import reference
    >>> def run(case, oracle):
    ...     settings = {"delta": case["delta"], "width": case["width"]}
    ...     return reference.run_linear(case["pool"], oracle, **settings)
    >>> check_implementation(run, cases=fixed_cases("linear")[:3])["shortfall"] < 1e-9
    True
    """
    __tracebackhide__ = True
    _check_arguments(run, "run must be a function of (case, oracle)", level, eta, tolerance)
    program, algorithms = as_program(run), as_algorithms(algorithm)
    verdicts = []

    def attempt(case: Case) -> Trial:
        trial = try_case(program, case, level, tolerance, eta)
        verdicts.append(trial.verdict)
        return trial

    def attempt_with_flips(case: Case) -> Trial:
        trial = attempt(case)
        peeking = look_for_peeking(program, [trial], every_case=True)
        return peeking.failures[0] if peeking.failures else trial

    trials, allowed = [], ALGORITHMS if algorithm is None else algorithms
    if cases is None:
        chosen = [case for case in fixed_cases(algorithm, large=large) if suits(case, tolerance)]
    else:
        chosen = _as_cases(cases, allowed)
    for case in chosen:
        trials.append(attempt(case))
        _refuse_failure(trials[-1], attempt)
    peeking = look_for_peeking(program, trials, every_case=cases is not None)
    for failure in peeking.failures:
        _refuse_failure(failure, attempt_with_flips)
    if peeking.untested:
        warnings.warn(peeking.untested, stacklevel=2)
    for name in algorithms if cases is None else ():
        drawn = case_strategy(name).filter(lambda case: suits(case, tolerance))
        _refuse_failure(find_failure(drawn, attempt), attempt)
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
) -> dict[str, float]:
    """Test `select` on the conformance kit, and raise `ConformanceError` if it is not greedy.

    Returns the largest numerical deviations that the judge saw and allowed.

    select(pool, threshold): returns one stage's picks for Algorithm 1, in order, given eps_l.
    budget: call `select(pool, k)` instead, for exactly k picks.
    cases: run the first stage of these, in place of the fixed and the generated cases.
    large: run the large fixed cases too.

    >>> try:
    ...     check_selector(lambda pool, threshold: [])
    ... except ConformanceError as error:
    ...     print(error.verdict.rule, error.case.size)
    stage-ended-early 1
    """
    __tracebackhide__ = True
    needed = f"select must be a function of (pool, {'k' if budget else 'threshold'})"
    _check_arguments(select, needed, level, eta, tolerance)
    verdicts = []

    def attempt(case: Case) -> Trial:
        verdict = judge_selector(select, case, budget, level=level, eta=eta, tolerance=tolerance)
        verdicts.append(verdict)
        return Trial(case, verdict)

    def is_used(case: Case) -> bool:
        return threshold_suits(threshold(*_setting(case), 1), tolerance)

    fixed = filter(is_used, selection_cases(large))
    for case in fixed if cases is None else _as_cases(cases, ("linear",)):
        _refuse_failure(attempt(case), attempt, _selection_json)
    if cases is None:
        generated = selection_strategy().map(lambda drawn: selection_case(*drawn)).filter(is_used)
        _refuse_failure(find_failure(generated, attempt), attempt, _selection_json)
    return largest_deviations(verdicts)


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


def selection_cases(large: bool) -> Iterator[Case]:
    for case in fixed_cases("linear", large=large):
        yield from first_two_stages(case)


def first_two_stages(case: Case) -> Iterator[Case]:
    """Two cases for a selector: the whole pool at the threshold of stage 1, and at that of 2."""
    for stage in (1, 2):
        yield replace(case, width=0.5 / threshold(*_setting(case), stage), exact=False)


def selection_case(pool: Floats, eps: float) -> Case:
    """A pool with a threshold is a case whose first stage has that eps_1."""
    labels = np.ones(len(pool), dtype=np.int64)
    return Case(id="generated", algorithm="linear", width=0.5 / eps, pool=pool, labels=labels)


def judge_selector(select: Select, case: Case, budget: bool, **judging: Any) -> Verdict:
    """Judges a selector alone, on the case's first stage. A budget is that stage's length."""
    settings, linear = _setting(case)
    eps = threshold(settings, linear, 1)
    limit = len(fast.select(linear, np.arange(case.size), eps)) if budget else eps
    if not limit:
        return Verdict(True, "there is nothing to pick")
    try:
        with blaming_the_program():
            result = select(np.array(case.pool), limit)
        picks = _as_picks(result, case.size)
        verdict = validate_picks(linear, picks, threshold=None if budget else eps, **judging)
        if budget and len(picks) != limit and (verdict or FLOAT32_NOTE in verdict.notes):
            rule = "stage-ended-early" if len(picks) < limit else "format"
            message = f"the selector returns {len(picks)} picks, and was asked for {limit}"
            raise BrokenRuleError(rule, message, found=len(picks), allowed=limit)
    except BrokenRuleError as broken:
        verdict = broken.verdict
    call = f"The call was select(case.pool, {limit!r})."
    return verdict or replace(verdict, stage=1, notes=(*verdict.notes, call))


def _setting(case: Case) -> tuple[Settings, RidgeClass]:
    settings = Settings(algorithm="linear", size=case.size, delta=case.delta, width=case.width)
    return settings, RidgeClass(case.pool)


def _selection_json(case: Case) -> dict[str, Any]:
    """What a selector was given. It never saw the labels or the other settings."""
    return {"pool": np.asarray(case.pool).tolist(), "threshold": threshold(*_setting(case), 1)}


def _as_picks(result: Any, size: int) -> Indices:
    try:
        return as_indices(result, "the selector's result", size, repeats=True)
    except ValueError as error:
        raise BrokenRuleError("format", str(error)) from None


class _FoundError(Exception):
    """Tells hypothesis that a case fails."""


_ONE_SEARCH_AT_A_TIME = threading.RLock()  # each moves the storage of the whole process


def find_failure(cases: SearchStrategy[Case], attempt: Callable[[Case], Trial]) -> Trial | None:
    """The simplest failure among a fixed number of cases, drawn from a fixed seed.

    The search leaves nothing behind in the caller's own test suite.
    """
    from hypothesis import HealthCheck, Phase, Verbosity, errors, given, seed, settings

    failures: list[Trial] = []

    def search(case: Case) -> None:
        if not (trial := attempt(case)).verdict:
            failures.append(trial)
            raise _FoundError

    # What is left out here would come from the caller's profile.
    ours = settings(
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        max_examples=EXAMPLES,
        phases=[Phase.generate, Phase.shrink],
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    # `given` refuses to be called on a thread that is inside the caller's own hypothesis test.
    with ThreadPoolExecutor(1) as elsewhere:
        for_each_case = elsewhere.submit(lambda: given(cases)).result()
    # A failure that does not recur is a failure all the same.
    with _ONE_SEARCH_AT_A_TIME, _temporary_storage(), suppress(_FoundError, errors.Flaky):
        seed(Random(0).getrandbits(64))(ours(for_each_case(search)))()
    return failures[-1] if failures else None


@contextmanager
def _temporary_storage() -> Iterator[None]:
    """Even with no database, hypothesis keeps caches in ./.hypothesis."""
    from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

    home = storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory(prefix="poolproof-") as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(home.path)


def _refuse_failure(
    trial: Trial | None,
    retry: Callable[[Case], Trial],
    shown: Callable[[Case], dict[str, Any]] = Case.to_json,
) -> None:
    __tracebackhide__ = True
    if trial is None or trial.verdict:
        return
    small = shrink(trial, retry)
    text = json.dumps(shown(small.case))
    lines = [
        *small.verdict.lines(),
        f"First seen on case {trial.case.id}.",
        f"The minimal case, of size {small.case.size}, is this error's .case. To replay it, save "
        "it and pass cases=[Case.load(path)].",
        text if len(text) <= _LONGEST_CASE_SHOWN else "Save it with .case.save(path).",
    ]
    raise ConformanceError("\n".join(lines), small.case, small.verdict)


_MOST_TRIALS = 600
_MOST_POINTS = 60_000  # over all trials, since a large case is slow to run


def shrink(failure: Trial, retry: Callable[[Case], Trial]) -> Trial:
    """A smaller case that breaks the same rule. Past a fixed budget, the smallest so far."""
    trials, points, before = 0, 0, None
    while failure is not before:
        before = failure
        for axis in (0, 1):
            chunk = _counts(failure.case)[axis] // 2
            while chunk:
                start = 0
                while start < (count := _counts(failure.case)[axis]) and chunk < count:
                    kept = np.r_[:start, start + chunk : count].astype(np.int64)
                    smaller = _keeping(failure.case, axis, kept)
                    trials, points = trials + 1, points + _effort(smaller)
                    if trials > _MOST_TRIALS or points > _MOST_POINTS:
                        return failure
                    if _fault(trial := retry(smaller)) == _fault(failure):
                        failure = trial
                    else:
                        start += chunk
                chunk //= 2
    return failure


def _effort(case: Case) -> int:
    """What a run costs, in points. A few points are slow too, if they have many features."""
    size, columns = _counts(case)
    return max(size, columns**2 // 100)


def _fault(trial: Trial) -> tuple[str | None, bool]:
    """A gross error must not shrink to one that looks like rounding, nor the other way round."""
    return trial.verdict.rule, FLOAT32_NOTE in trial.verdict.notes


def _counts(case: Case) -> tuple[int, int]:
    """How many points there are, and how many features or functions."""
    return case.size, len(np.asarray(case.values) if case.pool is None else case.pool.T)


def _keeping(case: Case, axis: int, kept: Indices) -> Case:
    labels = case.labels[kept] if axis == 0 else case.labels
    changes: dict[str, Any] = {"id": case.id.removesuffix("-shrunk") + "-shrunk", "catches": None}
    if case.pool is not None:
        changes["pool"] = case.pool.take(kept, axis)
    else:
        changes["values"] = np.asarray(case.values).take(kept, 1 - axis)
        changes["pseudo_dimension"] = min(case.pseudo_dimension or 1, len(labels))
    return replace(case, labels=labels, **changes)

"""Cuts a failing case down to one from which no point, feature or function can be dropped."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np

from reference.conformance.programs import Trial
from reference.files.cases import Case
from reference.support.arrays import Indices

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

EXAMPLES = 100


def find_failure(cases: "SearchStrategy[Case]", attempt: Callable[[Case], Trial]) -> Trial | None:
    """The simplest failure among a fixed number of cases, drawn from a fixed seed."""
    from hypothesis import Phase, Verbosity, errors, find, settings

    failures: list[Trial] = []

    def fails(case: Case) -> bool:
        if not (trial := attempt(case)).verdict:
            failures.append(trial)
        return not trial.verdict

    ours = settings(
        settings.get_profile("default"),
        max_examples=EXAMPLES,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
    )
    # A failure that does not recur is a failure all the same.
    with _temporary_storage(), suppress(errors.NoSuchExample, errors.Flaky):
        find(cases, fails, settings=ours, random=Random(0))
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
            set_hypothesis_home_dir(str(getattr(home, "path", home)))  # older versions give a Path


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
                    trials, points = trials + 1, points + smaller.size
                    if trials > _MOST_TRIALS or points > _MOST_POINTS:
                        return failure
                    if (trial := retry(smaller)).verdict.rule == failure.verdict.rule:
                        failure = trial
                    else:
                        start += chunk
                chunk //= 2
    return failure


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

"""Cuts a failing case down to one from which no point, feature or function can be dropped."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from reference.conformance.trials import Trial
from reference.files.cases import Case
from reference.support.arrays import Indices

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

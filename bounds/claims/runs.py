"""Claims about a run: they take a trace and a problem, and `bounds.check` evaluates them all."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from bounds.claims.claims import Claim, Measurement, Measurements, define
from bounds.claims.conditions import Condition, Skipped, condition, require
from bounds.claims.report import OTHER_ALGORITHM, Report, Row
from bounds.claims.views import Run, view
from reference.judge.rules import RECORDED_THRESHOLD

DELTA_PRIME = 0.05
REPEATS_A_POINT = "a point is used twice; validate the trace"
UNFINISHED = "the trace ends before the stopping rule"


class RunClaim(Claim):
    def _takes(self) -> Callable[..., Any]:
        return self._report

    def _report(self, trace: Any, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
        return report_on(view(trace, problem, delta_prime), [self])

    def measurements(self, run: Run) -> list[Measurement | Skipped]:
        for one in self.conditions:
            if not one.late:
                one(run)
        return super().measurements(run)

    def rows(self, run: Run) -> tuple[Row, ...]:
        return tuple(_doubted(row, run) for row in super().rows(run))


def report_on(run: Run, claims: Iterable[RunClaim]) -> Report:
    rows = tuple(row for one in claims for row in one.rows(run))
    return Report(rows, run.trace.delta, run.delta_prime, schedule_notes(run))


def schedule_notes(run: Run) -> tuple[str, ...]:
    """The claims take each eps_l from the width. This says so if the trace records another."""
    recorded = dict(enumerate((stage.threshold for stage in run.trace.stages), start=1))
    for number, threshold in recorded.items():
        derived = 2.0**-number / run.width(number)
        if threshold and not math.isclose(threshold, derived, rel_tol=RECORDED_THRESHOLD):
            own = (2.0**-n / one if one else run.width(n) for n, one in recorded.items())
            return (
                f"The trace's thresholds are not those of its width: stage {number} records "
                f"{threshold:.6g}, but the claims use 2^-l/K_l = {derived:.6g}.",
                "To state a schedule of your own, give the trace's width as a list, with "
                f"K_l = 2^-l/eps_l for each stage. Here that is {[*own]}. "
                "In JSON, such a trace has version 2.",
            )
    return ()


def _doubted(row: Row, run: Run) -> Row:
    """A trace that is not of a whole run can still break a bound, but cannot confirm one."""
    if row.status == "holds" and run.repeats_a_point:
        return replace(row, status="undecided", reason=REPEATS_A_POINT)
    if row.status == "holds" and row.stage is None and not run.is_finished:
        return replace(row, status="undecided", reason=UNFINISHED)
    return row


@condition("the run is of Algorithm 1")
def _of_algorithm_1(run: Run) -> None:
    require(run.trace.algorithm == "linear", OTHER_ALGORITHM)


@condition("the run is of Algorithm 2")
def _of_algorithm_2(run: Run) -> None:
    require(run.trace.algorithm == "nonlinear", OTHER_ALGORITHM)


OF_ALGORITHM = {"linear": (_of_algorithm_1,), "nonlinear": (_of_algorithm_2,), "run": ()}


def _about_runs(
    about: Literal["linear", "nonlinear", "run"],
    *stated: Any,
    needs: tuple[Condition, ...] = (),
    **keywords: Any,
) -> Callable[[Callable[[Run], Measurements]], Claim]:
    """Takes the arguments of `define`."""
    needs = (*OF_ALGORITHM[about], *needs)
    return define(*stated, about=about, needs=needs, claim_type=RunClaim, **keywords)


about_any_run = partial(_about_runs, "run")
about_algorithm_1 = partial(_about_runs, "linear")
about_algorithm_2 = partial(_about_runs, "nonlinear")

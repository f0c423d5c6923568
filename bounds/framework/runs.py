"""Claims about a run: they take a trace and a problem, and `bounds.check` evaluates them all."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from bounds.framework.claims import Claim, Measurement, Measurements, define
from bounds.framework.conditions import Condition, Skipped, condition, require
from bounds.framework.report import OTHER_ALGORITHM, Report, Row
from bounds.framework.views import AnyTrace, Run, view

DELTA_PRIME = 0.05
REPEATS_A_POINT = "a point is used twice; validate the trace"
UNFINISHED = "the trace ends before the stopping rule"


class RunClaim(Claim):
    def _takes(self) -> Callable[..., Any]:
        return self._report

    def _report(self, trace: AnyTrace, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
        run = view(trace, problem, delta_prime)
        return Report(self.rows(run), trace.delta, run.delta_prime)

    def measurements(self, run: Run) -> list[Measurement | Skipped]:
        for one in self.conditions:
            if not one.late:
                one(run)
        return super().measurements(run)

    def rows(self, run: Run) -> tuple[Row, ...]:
        return tuple(_doubted(row, run) for row in super().rows(run))


def _doubted(row: Row, run: Run) -> Row:
    """A trace that is not of a whole run can still break a bound, but is no witness for it."""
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

"""Claims about a run: they take a trace and a problem, and `bounds.check` evaluates them all."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from bounds.framework.claims import Claim, Skipped, define
from bounds.framework.report import OTHER_ALGORITHM, Report, Row
from bounds.framework.views import AnyTrace, Run, view

DELTA_PRIME = 0.05


class RunClaim(Claim):
    algorithm: ClassVar[str | None] = None  # either

    def _takes(self) -> Callable[..., Any]:
        return self._report

    def _report(self, trace: AnyTrace, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
        run = view(trace, problem, delta_prime)
        return Report(self.rows(run), trace.delta, run.delta_prime)

    def rows(self, run: Run) -> tuple[Row, ...]:
        if self.algorithm not in {None, run.trace.algorithm}:
            return (self._unmeasured(Skipped("", OTHER_ALGORITHM), "not-applicable"),)
        return tuple(_doubted(row, run) for row in super().rows(run))


def _doubted(row: Row, run: Run) -> Row:
    """A trace that is not of a whole run can still break a bound, but is no witness for it."""
    if row.status == "holds" and run.repeats_a_point:
        return replace(row, status="undecided", reason="a point is used twice; validate the trace")
    if row.status == "holds" and row.stage is None and not run.is_finished:
        return replace(row, status="undecided", reason="the trace ends before the stopping rule")
    return row


class _LinearClaim(RunClaim):
    algorithm = "linear"


class _NonlinearClaim(RunClaim):
    algorithm = "nonlinear"


about_any_run = partial(define, claim_type=RunClaim)
about_algorithm_1 = partial(define, claim_type=_LinearClaim)
about_algorithm_2 = partial(define, claim_type=_NonlinearClaim)

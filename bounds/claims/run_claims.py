"""Claims about a run: they take a trace and a problem, and `bounds.check` evaluates them all."""

from functools import partial
from typing import Any, ClassVar

from bounds.claims.framework import Claim, Skipped, define
from bounds.claims.observation import Run
from bounds.claims.report import OTHER_ALGORITHM, Report, Row
from reference.active.trace import Trace

DELTA_PRIME = 0.05


class RunClaim(Claim):
    algorithm: ClassVar[str | None] = None  # either

    @property
    def arguments(self) -> str:
        return f"trace, problem, *, delta_prime={DELTA_PRIME}"

    def evaluate(self, trace: Trace, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
        return Report(self.rows(Run(trace, problem, delta_prime)))

    def rows(self, run: Run) -> tuple[Row, ...]:
        if self.algorithm not in {None, run.trace.algorithm}:
            return (self._unmeasured(Skipped("", OTHER_ALGORITHM), "not-applicable"),)
        return super().rows(run)


class _LinearClaim(RunClaim):
    algorithm = "linear"


class _NonlinearClaim(RunClaim):
    algorithm = "nonlinear"


about_any_run = partial(define, claim_type=RunClaim)
about_algorithm_1 = partial(define, claim_type=_LinearClaim)
about_algorithm_2 = partial(define, claim_type=_NonlinearClaim)

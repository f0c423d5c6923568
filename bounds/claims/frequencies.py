"""How often the likely claims fail over many runs, beside how often they may."""

from collections.abc import Iterable
from dataclasses import dataclass

from scipy.stats import binomtest

from bounds.claims.catalogue import claim
from bounds.claims.report import Report
from bounds.claims.run_claims import DELTA_PRIME
from reference.support.inputs import as_number


@dataclass(frozen=True)
class FailureRate:
    """`low` and `high` are a 95% Clopper-Pearson interval for the chance of failure."""

    id: str
    runs: int
    failures: int
    low: float
    high: float
    allowed: float

    @property
    def ok(self) -> bool:
        """The runs are consistent with the claim."""
        return self.low <= self.allowed


def failure_rates(
    reports: Iterable[Report], *, delta: float = 0.05, delta_prime: float = DELTA_PRIME
) -> list[FailureRate]:
    """A rate for each likely claim, from the reports of independent runs made with these deltas.

    A run counts for a claim if the claim was decided in it, and fails if any row was unlucky.
    """
    as_number(delta, "delta", "(0, 1]")
    as_number(delta_prime, "delta_prime", "(0, 1)")
    outcomes: dict[str, list[bool]] = {}
    for report in reports:
        for claim_id, failed in likely_outcomes(report).items():
            outcomes.setdefault(claim_id, []).append(failed)
    return [
        failure_rate(name, sum(failed), len(failed), delta, delta_prime)
        for name, failed in outcomes.items()
    ]


def likely_outcomes(report: Report) -> dict[str, bool]:
    """Whether each likely claim that was decided in this run failed."""
    outcomes = {}
    for claim_id in dict.fromkeys(row.id for row in report if row.kind == "likely"):
        statuses = {row.status for row in report[claim_id]} - {"not-applicable"}
        if "unlucky" in statuses or statuses == {"holds"}:
            outcomes[claim_id] = "unlucky" in statuses
    return outcomes


def failure_rate(
    claim_id: str, failures: int, runs: int, delta: float, delta_prime: float
) -> FailureRate:
    low, high = binomtest(failures, runs).proportion_ci(method="exact")
    deltas, primes = claim(claim_id).spends
    allowed = min(1.0, deltas * delta + primes * delta_prime)
    return FailureRate(claim_id, runs, failures, float(low), float(high), allowed)

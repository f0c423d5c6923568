"""Every claim and formula: look one up, hold a run against all, count failures over many runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from difflib import get_close_matches
from statistics import mean
from types import ModuleType
from typing import Any, TypeVar

from bounds.claims.claim import Claim, report_on
from bounds.claims.formula import Formula
from bounds.claims.proof import Explanation
from bounds.claims.report import Report
from bounds.claims.run import DELTA_PRIME, consistent_view
from bounds.ours import forecast, greedy, plausible, risk, settings
from bounds.pac import chosen as pac_chosen
from bounds.pac import conjunctions, finite, normal_forms, rectangles, universal
from bounds.paper import (
    batches,
    capacity,
    concentration,
    errata,
    final_model,
    general_fits,
    general_labels,
    general_rates,
    general_regret,
    linear_fits,
    linear_labels,
    linear_rates,
    linear_regret,
    linear_risk,
)
from bounds.proofs.chains import CHAINS, explained
from bounds.random_walk import claims as walk
from reference.base.arrays import ignoring_underflow
from reference.base.inputs import as_number
from reference.base.text import show_number, table_text

Entry = TypeVar("Entry", Claim, Formula)


def _claims_in(*modules: ModuleType) -> dict[str, Claim]:
    values = (value for module in modules for value in vars(module).values())
    return {value.id: value for value in values if isinstance(value, Claim)}


_ALGORITHM_1 = (linear_fits, linear_labels, linear_regret, linear_rates, linear_risk)
_ALGORITHM_2 = (general_fits, general_labels, general_regret, general_rates)
_PAPER = (*_ALGORITHM_1, *_ALGORITHM_2, batches, final_model, capacity, concentration)
_OURS = (greedy, settings, plausible, risk, forecast)
_COMPANIONS = (finite, pac_chosen, rectangles, conjunctions, universal, normal_forms, walk)
CLAIMS = _claims_in(*_PAPER, *_OURS, *_COMPANIONS)
ABOUT_RUNS = [one for one in CLAIMS.values() if one.takes_run]
ERRATA = _claims_in(errata)
FORMULAS = {one.id: one for owner in CLAIMS.values() for one in owner.formulas}
_RATES = (*linear_risk.RATES, general_rates.remark_5_rate, capacity.rate_of_dimension)
FORMULAS |= {one.id: one for one in _RATES}


def claim(id: str) -> Claim:
    """Returns the claim with this id, such as "lemma-10", or an erratum, such as "erratum-1".

    >>> claim("theorem-19").statement
    "The number of labels is at most 4^(L+1) K^2 Dim/3, where K is the last stage's width."
    >>> claim("lemma-25").evaluate([[1, 0], [0, 1]]).ok
    True
    """
    if id in FORMULAS and id not in CLAIMS:
        raise ValueError(f"{id} is no claim but a formula, {FORMULAS[id]}; see bounds.formula")
    return _look_up(id, "claim", CLAIMS | ERRATA)


def formula(id: str) -> Formula:
    """Returns the bound with this id, which needs no run. Print it, or call it for a number.

    >>> print(formula("lemma-10"))
    8*d*log(1/eps_l)/eps_l^2
    >>> round(formula("lemma-10")(dimension=3, threshold=0.08))
    9471
    """
    if id in CLAIMS and id not in FORMULAS:
        others = ", ".join(one.id for one in CLAIMS[id].formulas) or "none"
        raise ValueError(f"claim {id!r} has no formula of that id; its formulas: {others}")
    return _look_up(id, "formula", FORMULAS)


def _look_up(id: str, noun: str, entries: Mapping[str, Entry]) -> Entry:
    if id not in entries:
        close = get_close_matches(str(id).lower(), entries)
        hint = f"did you mean {' or '.join(close)}? " if close else ""
        raise ValueError(f"there is no {noun} {id!r}; {hint}'poolproof claims' lists them")
    return entries[id]


@ignoring_underflow
def check(trace: Any, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
    """Check every claim about runs on this run. Returns a report, with a row for each quantity.

    The paper's claims come first. The rows of our own follow, and have `ours` set.

    trace: a `Trace`, or its JSON form as a dict.
    problem: a `Problem`, or just a pool or a class. Without a `Truth`, only the sure claims apply.
        The result of `counted.run` goes with its counted problem.
    delta_prime: the chance of failure allowed to each claim about how the pool was drawn.

    >>> import reference
    >>> pool = [[1.0]] * 1000
    >>> report = check(reference.run_linear(pool, [1] * 1000, width=2), pool)
    >>> row = report["lemma-10"][0]
    >>> report.ok, row.observed, round(row.bound)
    (True, 15.0, 177)
    """
    return report_on(consistent_view(trace, problem, delta_prime), ABOUT_RUNS)


@ignoring_underflow
def explain(
    id: str,
    trace: Any,
    problem: Any,
    *,
    stage: int | None = None,
    delta_prime: float = DELTA_PRIME,
) -> Explanation:
    """Measure every link of a claim's proof on this run. Returns an explanation; print it.

    The links lead from the observed value to the bound, and show where the gap between them comes
    from. Most are tight, so a mistake in a run breaks a link long before it breaks the bound.

    id: Lemma 8, 10, 16 or 18, or Theorem 11, 12, 1, 19, 20 or 3, such as "theorem-12".
    stage: for a lemma, the one stage to explain. By default the values are those of the stage
        that is closest to its bound, and a link holds only if it does in every stage.
    The other arguments are those of `check`. If the claim does not apply, a ValueError says why.

    >>> import reference
    >>> pool = [[1.0]] * 1000
    >>> found = explain("lemma-10", reference.run_linear(pool, [1] * 1000, width=2), pool)
    >>> found.ok, found.observed, [round(link.value) for link in found.links]
    (True, 15.0, [46, 89, 89, 177])
    """
    return explained(claim_with_chain(id), consistent_view(trace, problem, delta_prime), stage)


def claim_with_chain(id: str | Claim) -> Claim:
    chosen = id if isinstance(id, Claim) else claim(id)
    if chosen.id not in CHAINS:
        others = ", ".join(CHAINS)
        raise ValueError(f"{chosen.id} has no chain of links to explain; these have one: {others}")
    return chosen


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


class FailureRates(list[FailureRate]):
    """A list that prints as a table."""

    def __repr__(self) -> str:
        headers = ["claim", "runs", "failures", "low", "high", "allowed", "status"]
        rows = [
            [rate.id, *map(show_number, astuple(rate)[1:]), "ok" if rate.ok else "TOO OFTEN"]
            for rate in self
        ]
        return table_text(headers, rows, numeric=headers[1:6]) if rows else "No claim was decided."


def failure_rates(
    reports: Iterable[Report], *, delta: float | None = None, delta_prime: float | None = None
) -> FailureRates:
    """Returns a rate for each likely claim, from the reports of independent runs.

    A likely claim is one that may fail by chance. A run counts towards its rate if the claim was
    decided in that run, and counts as a failure if any of the claim's rows was unlucky. After those
    rates comes one for each sure or on-E claim that some run violated, whose allowed rate is 0. A
    conjecture counts as a claim of its name.

    delta, delta_prime: the chances of failure to allow, in place of the reports' own. If the
        reports differ in those, their mean is used.

    >>> import reference
    >>> samples = [reference.problems.linear(100, 2, seed=seed) for seed in range(5)]
    >>> (rate,) = failure_rates(claim("lemma-27").evaluate(one) for one in samples)
    >>> rate.id, rate.failures, rate.runs, round(rate.high, 2), rate.allowed
    ('lemma-27', 0, 5, 0.52, 0.05)
    """
    if delta is not None:
        as_number(delta, "delta", "(0, 1]")
    if delta_prime is not None:
        as_number(delta_prime, "delta_prime", "(0, 1)")
    likely: dict[str, list[tuple[bool, float]]] = {}
    sure: dict[str, list[tuple[bool, float]]] = {}
    for report in reports:
        deltas = delta or report.delta or 0.05, delta_prime or report.delta_prime or DELTA_PRIME
        for claim_id, failed in likely_outcomes(report).items():
            own = report.allowed
            allowed = allowed_chance(claim_id, *map(float, deltas)) if own is None else own
            likely.setdefault(claim_id, []).append((failed, allowed))
        for claim_id, failed in _sure_outcomes(report).items():
            sure.setdefault(claim_id, []).append((failed, 0.0))
    violated = {name: runs for name, runs in sure.items() if any(failed for failed, _ in runs)}
    rates = FailureRates()
    for claim_id, runs in [*likely.items(), *violated.items()]:
        failures, chances = zip(*runs, strict=True)
        rates.append(failure_rate(claim_id, sum(failures), len(runs), mean(chances)))
    return rates


def _sure_outcomes(report: Report) -> dict[str, bool]:
    violated = {row.id for row in report if row.status == "violated"}
    decided = (row for row in report if row.status in {"holds", "violated"})
    return {row.id: row.id in violated for row in decided if row.kind != "likely"}


def likely_outcomes(report: Report) -> dict[str, bool]:
    """Whether each likely claim that was decided in this run failed."""
    outcomes = {}
    for claim_id in dict.fromkeys(row.id for row in report if row.kind == "likely"):
        statuses = {row.status for row in report[claim_id]} - {"not-applicable"}
        if "unlucky" in statuses or statuses == {"holds"}:
            outcomes[claim_id] = "unlucky" in statuses
    return outcomes


def allowed_chance(claim_id: str, delta: float, delta_prime: float) -> float:
    deltas, primes = claim(claim_id).spends
    return min(1.0, deltas * delta + primes * delta_prime)


def failure_rate(claim_id: str, failures: int, runs: int, allowed: float) -> FailureRate:
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(failures, runs).proportion_ci(method="exact")
    return FailureRate(claim_id, runs, failures, float(low), float(high), allowed)

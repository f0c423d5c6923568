"""Observed over bound for the paper's claims about runs, and failure rates against delta."""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.figure import Figure

from bounds.catalogue import allowed_chance, check, claim, failure_rate, likely_outcomes
from bounds.claims.report import Report
from bounds.studies.framework import (
    Estimate,
    Row,
    Rows,
    Table,
    column,
    grouped,
)
from bounds.studies.presentation import COLOURS, band
from reference import fast
from reference.problems import linear, ramps

_DELTAS = (0.05, 0.3, 0.9)
_SIZE, _BATCH_SIZE = 20_000, 100
_PROBLEMS = ("Algorithm 1", "Algorithm 2", "Algorithm 2, finite width")

REVISION = 2
COLUMNS = {"problem": str, "delta": float, "first_seed": int, "seeds": int}
COLUMNS |= {"claim": str, "quantity": str, "checks": int, "vacuous": int, "largest_ratio": float}
COLUMNS |= {"decided": int, "failures": int, "violations": int}


def runs(full: bool) -> list[Row]:
    """A run is a block of seeds, which keeps the rows few."""
    blocks, seeds = (2, 50) if full else (1, 25)
    return [
        {"problem": problem, "delta": delta, "first_seed": block * seeds, "seeds": seeds}
        for block in range(blocks)
        for problem in _PROBLEMS
        for delta in _DELTAS
    ]


def measure(problem: str, delta: float, first_seed: int, seeds: int) -> Iterator[Row]:
    return tally([_report(problem, delta, first_seed + offset) for offset in range(seeds)])


def _report(name: str, delta: float, seed: int) -> Report:
    shared: dict[str, Any] = {"delta": delta, "batch_size": _BATCH_SIZE}
    if name == _PROBLEMS[0]:
        problem: Any = linear(_SIZE, 2, seed=seed)
        trace = fast.run_linear(problem.pool, problem.labels, **shared)
    else:
        problem = ramps(_SIZE, seed=seed)
        width = "paper" if name == _PROBLEMS[1] else "finite"
        shared |= {"width": width, "empty_stage": "repaired"}
        trace = fast.run_nonlinear(problem.function_class, problem.labels, **shared)
    return Report(tuple(row for row in check(trace, problem, delta_prime=delta) if not row.ours))


def tally(reports: Sequence[Report]) -> Iterator[Row]:
    """A row for each quantity. `decided` and `failures` are its claim's, if that is likely."""
    outcomes = [likely_outcomes(report) for report in reports]
    checks = [vars(row) for report in reports for row in report if row.observed is not None]
    for (claim_id, quantity), some in grouped(checks, "id", "quantity").items():
        failed = [one[claim_id] for one in outcomes if claim_id in one]
        # A bound of 0 is on a count of mistakes, which then stands for the ratio.
        ratios = [row["observed"] / (row["bound"] or 1) for row in some]
        yield {
            "claim": claim_id,
            "quantity": quantity,
            "checks": len(some),
            "vacuous": sum(column(some, "vacuous")),
            "largest_ratio": max(ratios),
            "decided": len(failed),
            "failures": sum(failed),
            "violations": column(some, "status").count("violated"),
        }


def _closeness(rows: Rows) -> dict[tuple[str, str], tuple[float, float]]:
    """At the least delta: each quantity's largest ratio, and its share of vacuous checks."""
    strictest = grouped(rows, "delta")[min(column(rows, "delta"))]
    return {
        key: (max(column(some, "largest_ratio")), _total(some, "vacuous") / _total(some, "checks"))
        for key, some in grouped(strictest, "claim", "quantity").items()
    }


def _total(rows: Rows, name: str) -> int:
    return int(sum(column(rows, name)))


def _rates(rows: Rows) -> dict[tuple[str, str], dict[float, Estimate]]:
    rates: dict[tuple[str, str], dict[float, Estimate]] = {}
    for (problem, claim_id, delta), some in grouped(rows, "problem", "claim", "delta").items():
        blocks = [same[0] for same in grouped(some, "first_seed").values()]
        failures, decided = _total(blocks, "failures"), _total(blocks, "decided")
        if decided:
            rate = failure_rate(claim_id, failures, decided, allowed_chance(claim_id, delta, delta))
            found = Estimate(failures / decided, rate.low, rate.high)
            rates.setdefault((problem, claim_id), {})[delta] = found
    return rates


def tables(rows: Rows) -> list[Table]:
    deltas = list(grouped(rows, "delta"))
    closeness = Table(
        f"The largest observed/bound in any run or stage, at delta = {min(deltas)}, and the "
        "share of checks whose bound was no better than the trivial one.",
        ["claim", "quantity", "kind", "largest ratio", "vacuous"],
    )
    for (claim_id, quantity), (ratio, vacuous) in _closeness(rows).items():
        closeness.add(claim_id, quantity, claim(claim_id).kind, ratio, f"{vacuous:.0%}")
    failures = Table(
        "The share of runs that missed each likely claim, for each delta. As delta' = delta, "
        "every claim allows at least that share.",
        ["runs of", "claims", *map(str, deltas)],
    )
    alike: dict[tuple[str, tuple[Estimate, ...]], list[str]] = {}
    for (problem, claim_id), rates in _rates(rows).items():
        alike.setdefault((problem, tuple(rates.values())), []).append(claim_id)
    for (problem, shares), ids in alike.items():
        failures.add(problem, ", ".join(ids), *shares)
    return [closeness, failures]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(10, 7)
    ratios, failures = figure.subplots(1, 2, width_ratios=(3, 2))
    ordered = sorted(_closeness(rows).items(), key=lambda item: item[1][0])
    shown = {": ".join(key): found for key, found in ordered if found[0] > 0}
    for height, (ratio, vacuous) in enumerate(shown.values()):
        label, fill = ("always vacuous", "none") if vacuous == 1 else ("not always", "full")
        ratios.plot(ratio, height, "o", color="0.15", fillstyle=fill, label=label)
    ratios.set_yticks(range(len(shown)), shown, fontsize=9)
    ratios.axvline(1, color=COLOURS[1], linewidth=1)
    ratios.set(xscale="log", xlabel="largest observed / bound, where not 0")
    ratios.set_title("how close runs came")
    lines: dict[str, dict[float, Estimate]] = {"margin-count": {}, "any other claim": {}}
    for (_, claim_id), rates in _rates(rows).items():
        worst = lines.get(claim_id, lines["any other claim"])
        for delta, rate in rates.items():
            if delta not in worst or rate.value > worst[delta].value:
                worst[delta] = rate
    for place, (label, worst) in enumerate(lines.items()):
        band(failures, worst, place, label)
    failures.plot([0, 1], [0, 1], "--", color="0.3", linewidth=1, label="allowed")
    failures.set(xlabel=r"$\delta = \delta'$", ylabel="share of runs, on the worst problem")
    failures.set_title("how often runs missed")

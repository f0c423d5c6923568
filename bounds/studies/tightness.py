"""Observed over bound for the paper's claims about runs, and failure rates against delta."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from matplotlib.figure import Figure

from bounds.catalogue import allowed_chance, check, claim, failure_rate, likely_outcomes
from bounds.claims.report import Report
from bounds.studies.framework import (
    Cell,
    Estimate,
    Job,
    Reading,
    Readings,
    Study,
    Table,
    column,
    grouped,
)
from bounds.studies.presentation import COLOURS, band, legend_below
from reference import fast
from reference.problems import linear, ramps

_DELTAS = (0.05, 0.3, 0.9)
_SIZE, _BATCH_SIZE = 20_000, 100
_PROBLEMS = ("Algorithm 1", "Algorithm 2", "Algorithm 2, finite width")


def runs(full: bool) -> list[Job]:
    """A run is a block of seeds, which keeps the rows few."""
    blocks, seeds = (2, 50) if full else (1, 25)
    return [
        {"problem": problem, "delta": delta, "first_seed": block * seeds, "seeds": seeds}
        for block in range(blocks)
        for problem in _PROBLEMS
        for delta in _DELTAS
    ]


def measure(problem: str, delta: float, first_seed: int, seeds: int) -> Iterator[Reading]:
    return tally([_report(problem, delta, first_seed + offset) for offset in range(seeds)])


def _report(name: str, delta: float, seed: int) -> Report:
    shared: dict[str, Any] = {"delta": delta, "batch_size": _BATCH_SIZE}
    if name == _PROBLEMS[0]:
        problem: Any = linear(_SIZE, 2, seed=seed)
        trace = fast.run_linear(problem.pool, problem.labels, **shared)
    else:
        problem = ramps(_SIZE, seed=seed)
        shared |= {
            "width": "paper" if name == _PROBLEMS[1] else "finite",
            "empty_stage": "repaired",
        }
        trace = fast.run_nonlinear(problem.function_class, problem.labels, **shared)
    return Report(tuple(row for row in check(trace, problem, delta_prime=delta) if not row.ours))


def tally(reports: Sequence[Report]) -> Iterator[Reading]:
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


def _closeness(rows: Readings) -> dict[tuple[str, str], tuple[float, float]]:
    """At the least delta: each quantity's largest ratio, and its share of vacuous checks."""
    strictest = grouped(rows, "delta")[min(column(rows, "delta"))]
    return {
        key: (max(column(some, "largest_ratio")), _total(some, "vacuous") / _total(some, "checks"))
        for key, some in grouped(strictest, "claim", "quantity").items()
    }


def _total(rows: Readings, name: str) -> int:
    return int(sum(column(rows, name)))


def _rates(rows: Readings) -> dict[tuple[str, str], dict[float, Estimate]]:
    rates: dict[tuple[str, str], dict[float, Estimate]] = {}
    for (problem, claim_id, delta), some in grouped(rows, "problem", "claim", "delta").items():
        blocks = [same[0] for same in grouped(some, "first_seed").values()]
        failures, decided = _total(blocks, "failures"), _total(blocks, "decided")
        if decided:
            rate = failure_rate(claim_id, failures, decided, allowed_chance(claim_id, delta, delta))
            found = Estimate(failures / decided, rate.low, rate.high)
            rates.setdefault((problem, claim_id), {})[delta] = found
    return rates


def tables(rows: Readings) -> list[Table]:
    deltas = list(grouped(rows, "delta"))
    closeness: list[list[Cell]] = [
        [*key, claim(key[0]).kind, ratio, f"{vacuous:.0%}"]
        for key, (ratio, vacuous) in _closeness(rows).items()
    ]
    alike: dict[tuple[str, tuple[Estimate, ...]], list[str]] = {}
    for (problem, claim_id), rates in _rates(rows).items():
        alike.setdefault((problem, tuple(rates.values())), []).append(claim_id)
    failures: list[list[Cell]] = [
        [problem, ", ".join(ids), *rates] for (problem, rates), ids in alike.items()
    ]
    return [
        Table(
            f"The largest observed/bound in any run or stage, at delta = {min(deltas)}, and the "
            "share of checks whose bound was no better than the trivial one.",
            ["claim", "quantity", "kind", "largest ratio", "vacuous"],
            closeness,
        ),
        Table(
            "The share of runs that missed each likely claim, for each delta. As delta' = delta, "
            "every claim allows at least that share.",
            ["runs of", "claims", *map(str, deltas)],
            failures,
        ),
    ]


def draw(figure: Figure, rows: Readings) -> None:
    figure.set_size_inches(10, 7)
    ratios, failures = figure.subplots(1, 2, width_ratios=(3, 2))
    ordered = sorted(_closeness(rows).items(), key=lambda item: item[1][0])
    shown = [(key, found) for key, found in ordered if found[0] > 0]
    for height, (_, (ratio, vacuous)) in enumerate(shown):
        label = "always vacuous" if vacuous == 1 else "not always"
        ratios.plot(
            ratio,
            height,
            "o",
            color="0.15",
            fillstyle="none" if vacuous == 1 else "full",
            label=label,
        )
    ratios.set_yticks(range(len(shown)), [": ".join(key) for key, _ in shown], fontsize=9)
    ratios.axvline(1, color=COLOURS[1], linewidth=1)
    ratios.set(
        xscale="log", xlabel="largest observed / bound, where not 0", title="how close runs came"
    )
    by_claim = _rates(rows)
    for place, label in enumerate(("margin-count", "any other claim")):
        found = [
            rates
            for (_, claim_id), rates in by_claim.items()
            if (claim_id == "margin-count") == (label == "margin-count")
        ]
        worst = {d: max((one[d] for one in found), key=attrgetter("value")) for d in found[0]}
        band(failures, worst, place, label)
    failures.plot([0, 1], [0, 1], "--", color="0.3", linewidth=1, label="allowed")
    failures.set(
        xlabel=r"$\delta = \delta'$",
        ylabel="share of runs, on the worst problem",
        title="how often runs missed",
    )
    legend_below(figure, 6)


STUDY = Study(
    name="tightness",
    columns={"problem": str, "delta": float, "first_seed": int, "seeds": int}
    | {"claim": str, "quantity": str, "checks": int, "vacuous": int, "largest_ratio": float}
    | dict.fromkeys(("decided", "failures", "violations"), int),
    runs=runs,
    measure=measure,
    tables=tables,
    draw=draw,
    revision=2,
)

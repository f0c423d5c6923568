"""Billed labels and rounds against the batch size B, counted at the oracle."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from bounds.catalogue import formula
from bounds.studies.framework import (
    Estimate,
    Row,
    Rows,
    Table,
    column,
    estimate_median,
    grouped,
)
from bounds.studies.presentation import COLOURS, band
from reference import fast
from reference.base.arrays import Indices
from reference.problems import linear, ramps

_BATCH_SIZES = (10, 100, 300, 1000, 3000, 10_000)

COLUMNS = dict.fromkeys(("algorithm", "size", "batch_size", "seed", "labels", "stages"), int)
COLUMNS |= dict.fromkeys(("rounds", "billed", "bound", "violations"), int)


def runs(full: bool) -> list[Row]:
    size, seeds = (100_000, 8) if full else (30_000, 6)
    return [
        {"algorithm": algorithm, "size": size, "batch_size": batch_size, "seed": seed}
        for seed in range(seeds)
        for algorithm in (1, 2)
        for batch_size in _BATCH_SIZES
    ]


def measure(algorithm: int, size: int, batch_size: int, seed: int) -> Iterator[Row]:
    problem: Any = linear(size, 2, seed=seed) if algorithm == 1 else ramps(size, seed=seed)
    batches = []

    def oracle(batch: Indices) -> Any:
        batches.append(batch)
        return problem.labels[batch]

    if algorithm == 1:
        trace = fast.run_linear(problem.pool, oracle, batch_size=batch_size)
    else:
        trace = fast.run_nonlinear(problem.function_class, oracle, batch_size=batch_size)
    counts = {"labels": trace.label_count, "stages": len(trace.stages)}
    billed = batch_size * len(batches)
    claim_id = "corollary-2" if algorithm == 1 else "remark-7"
    bound = formula(claim_id)(batch_size=batch_size, **counts)
    found = {"rounds": len(batches), "billed": billed, "bound": bound}
    yield {**counts, **found, "violations": billed > bound}


def _per_label(rows: Rows, name: str) -> Estimate:
    return estimate_median([row[name] / row["labels"] for row in rows])


def tables(rows: Rows) -> list[Table]:
    table = Table(
        f"Medians at T = {rows[0]['size']:,}. A batch is billed in full, however few it holds.",
        ["algorithm", "B", "labels N", "rounds", "billed/N", "bound/N"],
    )
    for setting, some in grouped(rows, "algorithm", "batch_size").items():
        typical = [estimate_median(column(some, name)).value for name in ("labels", "rounds")]
        table.add(*setting, *typical, _per_label(some, "billed"), _per_label(some, "bound").value)
    return [table]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(9, 3.8)
    bill, rounds = figure.subplots(1, 2, sharex=True)
    for place, (algorithm, series) in enumerate(grouped(rows, "algorithm").items()):
        sizes, label = grouped(series, "batch_size").items(), f"Algorithm {algorithm}"
        band(bill, {size: _per_label(some, "billed") for size, some in sizes}, place, label)
        bound = {size: _per_label(some, "bound").value for size, some in sizes}
        style = {"color": COLOURS[place], "linewidth": 1, "label": f"{label}: bound"}
        bill.plot(list(bound), list(bound.values()), "--", **style)
        counts = {size: estimate_median(column(some, "rounds")) for size, some in sizes}
        band(rounds, counts, place, label)
    bill.set(xscale="log", xlabel="batch size $B$", title="billed labels over labels asked for")
    rounds.set(yscale="log", xlabel="batch size $B$", title="rounds of labelling")

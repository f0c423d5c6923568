"""Exact failure probabilities against the PAC bounds, over the sample size m."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from bounds.catalogue import claim
from bounds.claims.claim import Check
from bounds.pac.measuring import DELTA, curves
from bounds.studies.framework import (
    Row,
    Rows,
    Table,
    column,
    grouped,
)
from bounds.studies.presentation import COLOURS

# Each claim is in its default setting, up to a size at which its bound is well below delta.
_LARGEST = {
    "pac-consistent": 240,
    "pac-rectangles": 360,
    "pac-conjunctions": 240,
    "pac-universal": 600,
    "pac-hoeffding": 480,
    "pac-uniform": 1200,
}

COLUMNS = {"claim": str, "samples": int, "exact": float, "bound": float, "violations": int}


def runs(full: bool) -> list[Row]:
    points = 60 if full else 12
    return [
        {"claim_id": name, "largest": largest, "step": largest // points}
        for name, largest in _LARGEST.items()
    ]


def measure(claim_id: str, largest: int, step: int) -> Iterator[Row]:
    plain = curves(claim(claim_id), range(step, largest + 1, step))[0]
    for samples, exact, bound in zip(plain.samples, plain.exact, plain.bound, strict=True):
        broken = not Check(plain.quantity, exact, bound).holds()
        found = {"samples": samples, "exact": exact, "bound": bound, "violations": broken}
        yield {"claim": claim_id, **found}


def tables(rows: Rows) -> list[Table]:
    table = Table(
        "The exact failure probability over its bound, at the sizes where the bound is below 1.",
        ["claim", "m", "least ratio", "largest ratio"],
    )
    for name, series in grouped(rows, "claim").items():
        useful = [row for row in series if row["bound"] < 1]
        sizes, ratios = column(useful, "samples"), [row["exact"] / row["bound"] for row in useful]
        table.add(name, f"{min(sizes):,} to {max(sizes):,}", min(ratios), max(ratios))
    return [table]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(10, 5.6)
    grid = figure.subplots(2, 3, sharey=True)
    for axes, (name, series) in zip(grid.flat, grouped(rows, "claim").items(), strict=True):
        sizes, bounds = column(series, "samples"), [min(1, row["bound"]) for row in series]
        axes.plot(sizes, bounds, color=COLOURS[1], label="bound, or 1")
        axes.plot(sizes, column(series, "exact"), color=COLOURS[0], label="exact")
        axes.axhline(DELTA, color="0.3", linestyle="--", linewidth=1, label=rf"$\delta = {DELTA}$")
        axes.set(yscale="log", ylim=(1e-8, 3), title=name)
    for axes in grid[1]:
        axes.set_xlabel("examples $m$")
    for axes in grid[:, 0]:
        axes.set_ylabel("failure probability")

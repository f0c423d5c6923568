"""Greedy's first n picks against the G-optimal designs, and against n random picks."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from bounds.studies.framework import (
    Estimate,
    Row,
    Rows,
    Table,
    column,
    estimate_median,
    grouped,
)
from bounds.studies.presentation import band
from reference.base.arrays import Floats
from reference.classes.linear import LinearClass
from reference.diversity.design import compare_designs
from reference.problems.synthetic import uniform_in_ball

_BUDGETS = {
    "ball": (5, 10, 20, 50, 200),
    "rare directions": (5, 10, 20, 50, 200),
    "tiny": (2, 3, 4, 6),
}
_DESIGNS: tuple[str, ...] = ("greedy", "random", "exact", "classical")
_SOLVED = 1e-6  # the certificates are computed in floating point

COLUMNS = {"pool": str, "budget": int, "seed": int, "design": str, "g_value": float}
COLUMNS |= {"least_g_value": float, "greedy_logdet_share": float, "violations": int}


def runs(full: bool) -> list[Row]:
    return [
        {"pool": pool, "budget": budget, "seed": seed}
        for seed in range(12 if full else 6)
        for pool, budgets in _BUDGETS.items()
        for budget in budgets
    ]


def draw_pool(name: str, rng: np.random.Generator) -> Floats:
    """Uniform in a ball. With rare directions, 95% of the points lie in one plane."""
    pool = uniform_in_ball(rng, *((14, 3) if name == "tiny" else (500, 5)))
    if name == "rare directions":
        pool[len(pool) // 20 :, 2:] = 0
    return pool


def measure(pool: str, budget: int, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    points = draw_pool(pool, rng)
    designs = compare_designs(points, budget)
    values = {name: designs[name].value for name in _DESIGNS if name in designs}
    drawn = rng.permutation(len(points))[:budget]
    values["random"] = LinearClass(points).squared_diversity(drawn).max()
    values["classical"] /= budget  # its weights sum to 1
    least = designs["relaxed"].value - (designs["relaxed"].gap or 0)
    most = designs["relaxed-logdet"].logdet + (designs["relaxed-logdet"].gap or 0)
    share = designs["greedy"].logdet / designs.get("exact-logdet", designs["greedy"]).logdet
    for name, value in values.items():
        # The classical design may repeat points and has no ridge, so the floor is not its own.
        broken = name != "classical" and value < least * (1 - _SOLVED)
        yield {
            "design": name,
            "g_value": value,
            "least_g_value": least,
            "greedy_logdet_share": designs["greedy"].logdet / most,
            "violations": broken or (name == "greedy" and share < 1 - 1 / math.e),
        }


def _excess(rows: Rows) -> Estimate:
    return estimate_median([row["g_value"] / row["least_g_value"] for row in rows])


def tables(rows: Rows) -> list[Table]:
    table = Table(
        "Median G-value over the certified floor of the relaxed design. The last column is "
        "greedy's worst logdet over the certified ceiling.",
        ["pool", "picks", *_DESIGNS, "logdet"],
    )
    for setting, some in grouped(rows, "pool", "budget").items():
        found = {name: _excess(same) for name, same in grouped(some, "design").items()}
        table.add(*setting, *map(found.get, _DESIGNS), min(column(some, "greedy_logdet_share")))
    return [table]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(10, 3.8)
    pools = grouped(rows, "pool")
    for axes, (pool, series) in zip(figure.subplots(1, len(pools)), pools.items(), strict=True):
        for name, some in grouped(series, "design").items():
            if name != "classical":
                found = {size: _excess(same) for size, same in grouped(some, "budget").items()}
                band(axes, found, _DESIGNS.index(name), name)
        axes.axhline(1, color="0.3", linestyle="--", linewidth=1, label="relaxed design")
        axes.set(xscale="log", xlabel="picks", title=pool)
        axes.set_xticks(budgets := list(grouped(series, "budget")), map(str, budgets))
        axes.minorticks_off()
    figure.axes[0].set_ylabel("G-value over the least possible")

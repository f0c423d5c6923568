"""Algorithm 1 beside random and uncertainty sampling, given as many labels in the same rounds."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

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
from reference import fast
from reference.base.arrays import Indices, Signs
from reference.classes.linear import RidgeClass
from reference.problems import linear
from reference.running.trace import Classifier

# Each is a column of excess risks. All but the first end in one ridge fit to all their labels.
_METHODS = {
    "paper": "Algorithm 1",
    "random": "random sampling",
    "uncertainty": "uncertainty sampling",
    "refit": "ridge on Algorithm 1's labels",
}
_RIVALS = list(_METHODS)[1:]

COLUMNS = {"dimension": int, "alpha": float, "size": int, "seed": int}
COLUMNS |= {"labels": int, "rounds": int, **dict.fromkeys(_METHODS, float)}


def runs(full: bool) -> list[Row]:
    largest, repeats = ({2: 20, 10: 18}, 24) if full else ({2: 16, 10: 16}, 12)
    return [
        {"dimension": dimension, "alpha": alpha, "size": 2**power, "seed": 100 * power + repeat}
        for repeat in range(repeats)
        for dimension in largest
        for alpha in (1.0, 2.0)
        for power in range(12, largest[dimension] + 1, 2)
    ]


def measure(dimension: int, alpha: float, size: int, seed: int) -> Iterator[Row]:
    problem: Any = linear(size, dimension, alpha=alpha, seed=seed)
    trace = fast.run_linear(problem.pool, problem.labels)
    rounds = [len(stage.queried) for stage in trace.stages if len(stage.queried)]
    ridge = RidgeClass(problem.pool)
    shuffled = np.random.default_rng([seed, 1]).permutation(size)
    asked = {
        "random": shuffled[: sum(rounds)],
        "uncertainty": least_certain(ridge, problem.labels, shuffled[: rounds[0]], rounds[1:]),
        "refit": np.concatenate([stage.queried for stage in trace.stages]),
    }
    classifiers = {"paper": trace.classifier} | {
        name: Classifier("queried-labels", ridge.fit(points, problem.labels[points]).weights)
        for name, points in asked.items()
    }
    risks = {name: problem.truth.excess_risk(one) for name, one in classifiers.items()}
    yield {"labels": trace.label_count, "rounds": len(rounds), **risks}


def least_certain(
    ridge: RidgeClass, labels: Signs, first: Indices, rounds: Sequence[int]
) -> Indices:
    """After `first`, each round asks for the points of least |w'x| under a fit to all so far."""
    asked = first
    for count in rounds:
        certainty = np.abs(ridge.fit(asked, labels[asked]).margins)
        certainty[asked] = np.inf
        asked = np.append(asked, np.argsort(certainty, kind="stable")[:count])
    return asked


def _ratios(rows: Rows) -> list[Estimate]:
    return [estimate_median([row[name] / row["paper"] for row in rows]) for name in _RIVALS]


def tables(rows: Rows) -> list[Table]:
    pooled = Table(
        "The median, over all sizes, of each rival's excess risk over Algorithm 1's on the "
        "same pool. Below 1, the rival is better.",
        ["d", "alpha", "runs", *_RIVALS],
    )
    for setting, some in grouped(rows, "dimension", "alpha").items():
        pooled.add(*setting, len(some), *_ratios(some))
    by_size = Table(
        "The same for each size, after Algorithm 1's own medians.",
        ["d", "alpha", "T", "labels", "rounds", "excess risk", *_RIVALS],
    )
    for setting, some in grouped(rows, "dimension", "alpha", "size").items():
        typical = [float(np.median(column(some, name))) for name in ("labels", "rounds", "paper")]
        by_size.add(*setting, *typical, *_ratios(some))
    return [pooled, by_size]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(9, 6.4)
    figure.suptitle("Median excess risk, as the pool grows fourfold from point to point")
    grid = figure.subplots(2, 2)
    panels = grouped(rows, "dimension", "alpha").items()
    for axes, ((dimension, alpha), series) in zip(grid.flat, panels, strict=True):
        sizes = grouped(series, "size").values()
        for place, (name, label) in enumerate(_METHODS.items()):
            risks = {
                np.median(column(some, "labels")): estimate_median(column(some, name))
                for some in sizes
            }
            band(axes, risks, place, label)
        axes.set(xscale="log", yscale="log", title=rf"$d = {dimension}$, $\alpha = {alpha:g}$")
        axes.set_xlabel("labels")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
    for axes in grid[:, 0]:
        axes.set_ylabel("excess risk")

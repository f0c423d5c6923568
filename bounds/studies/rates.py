"""Labels, stages and excess risk against T, with fitted exponents beside the theory's.

The rates cannot show while a run asks for most of its pool. So a fit uses every size from the
first at which the median run asks for at most half the pool, and needs three such sizes.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bounds.catalogue import formula
from bounds.studies.framework import (
    Estimate,
    Row,
    Rows,
    Table,
    column,
    estimate_mean,
    estimate_median,
    estimate_slope,
    grouped,
)
from bounds.studies.presentation import COLOURS, band
from reference import fast
from reference.classes.linear import LinearClass
from reference.problems import linear, ramps

_MARGIN, _RAMPS = "hard margin", "four ramps"
_ALPHAS = {"alpha = 0.5": 0.5, "alpha = 1": 1.0, "alpha = 2": 2.0, _MARGIN: math.inf, _RAMPS: 1.0}
_SERIES = {1: list(_ALPHAS)[:-1], 2: list(_ALPHAS)[1:]}
_FORMULAS = {"labels": "rate-labels", "stages": "rate-stages", "risk": "rate-risk"}

COLUMNS = {"algorithm": int, "problem": str, "size": int, "seed": int}
COLUMNS |= {"labels": int, "stages": int, "risk": float}


def runs(full: bool) -> list[Row]:
    largest, repeats = (20, 12) if full else (18, 6)
    return [
        # Each size has seeds of its own, since the fit takes the sizes to be independent.
        {"algorithm": algorithm, "problem": problem, "size": 2**power, "seed": 100 * power + repeat}
        for repeat in range(repeats)
        for algorithm, problems in _SERIES.items()
        for problem in problems
        for power in range(12, largest + 1)
    ]


def measure(algorithm: int, problem: str, size: int, seed: int) -> Iterator[Row]:
    noise = {"margin": 0.25} if problem == _MARGIN else {"alpha": _ALPHAS[problem]}
    drawn: Any = (
        ramps(size, seed=seed) if problem == _RAMPS else linear(size, 2, seed=seed, **noise)
    )
    if algorithm == 1:
        trace = fast.run_linear(drawn.pool, drawn.labels)
    else:
        trace = fast.run_nonlinear(drawn.function_class or LinearClass(drawn.pool), drawn.labels)
    risk = drawn.truth.excess_risk(trace.classifier)
    yield {"labels": trace.label_count, "stages": len(trace.stages), "risk": risk}


def fitted_sizes(series: Rows) -> dict[int, list[Row]]:
    sizes = grouped(series, "size")
    small = [size for size, rows in sizes.items() if np.median(column(rows, "labels")) <= size / 2]
    kept = {size: rows for size, rows in sizes.items() if small and size >= min(small)}
    return kept if len(kept) >= 3 else {}


def exponent(sizes: dict[int, list[Row]], quantity: str) -> Estimate | None:
    """The slope against log2 T of: mean log2 N; mean L; the median of log2 of the excess risk."""
    samples = [np.array(column(rows, quantity)) for rows in sizes.values()]
    if not samples or not all(sample.all() for sample in samples):
        return None
    values = samples if quantity == "stages" else [np.log2(sample) for sample in samples]
    centre: Any = np.median if quantity == "risk" else np.mean
    return estimate_slope([math.log2(size) for size in sizes], values, centre)


def _theory(problem: str, quantity: str) -> float:
    return formula(_FORMULAS[quantity])(alpha=_ALPHAS[problem])


def tables(rows: Rows) -> list[Table]:
    named = ["algorithm", "problem"]
    fits = Table(
        "These are exponents of T, except that for stages it is the slope against log2 T. The "
        "theory's values are upper bounds, up to logarithms. Excess risk has no exponent "
        "where a run's was exactly 0.",
        [*named, "log2 T", "labels", "theory", "stages", "theory", "excess risk", "theory"],
    )
    ends = Table(
        f"Medians at T = {max(column(rows, 'size')):,}. The last column counts every size.",
        [*named, "labels", "stages", "excess risk", "worst risk", "runs with risk 0"],
    )
    for (algorithm, problem), series in grouped(rows, "algorithm", "problem").items():
        sizes = fitted_sizes(series)
        span = f"{math.log2(min(sizes)):.0f} to {math.log2(max(sizes)):.0f}" if sizes else "too few"
        fits.add(algorithm, problem, span)
        for quantity in _FORMULAS:
            fits.cells[-1] += [exponent(sizes, quantity), _theory(problem, quantity)]
        last = grouped(series, "size")[max(column(series, "size"))]
        risks, zeros = column(last, "risk"), f"{column(series, 'risk').count(0)} of {len(series)}"
        typical = [float(np.median(column(last, name))) for name in ("labels", "stages")]
        ends.add(algorithm, problem, *typical, estimate_median(risks), max(risks), zeros)
    return [fits, ends]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(10, 6.4)
    grid = figure.subplots(2, 3, sharex=True, sharey="col")
    for (algorithm, problem), series in grouped(rows, "algorithm", "problem").items():
        place, sizes = list(_ALPHAS).index(problem), grouped(series, "size")
        for axes, quantity in zip(grid[algorithm - 1], _FORMULAS, strict=True):
            centre = estimate_mean if quantity == "stages" else estimate_median
            found = {size: centre(column(some, quantity)) for size, some in sizes.items()}
            if found := {size: one for size, one in found.items() if one.value > 0}:
                band(axes, found, place, problem.replace("alpha", r"$\alpha$"))
            if exponent(fitted := fitted_sizes(series), quantity):
                ends, rate = np.array([min(fitted), max(fitted)]), _theory(problem, quantity)
                start, growth = found[ends[0]].value, ends / ends[0]
                steps = start + rate * np.log2(growth)
                line = steps if quantity == "stages" else start * growth**rate
                axes.plot(ends, line, "--", color=COLOURS[place], linewidth=1)
    pool = sorted(set(column(rows, "size")))
    for algorithm, (labels, stages, risk) in enumerate(grid, start=1):
        labels.plot(pool, pool, ":", color="0.3")
        labels.set(xscale="log", yscale="log", title=f"Algorithm {algorithm}: median labels")
        stages.set(title=f"Algorithm {algorithm}: mean stages")
        risk.set(yscale="log", title=f"Algorithm {algorithm}: median excess risk")
    grid[1, 0].plot([], [], ":", color="0.3", label="the whole pool")
    grid[1, 0].plot([], [], "--", color="0.3", linewidth=1, label="the theory's slope")
    for axes in grid[1]:
        axes.set_xlabel("pool size $T$")

"""The rates over twelve decades of T, on counted pools, beside their bounds and two rivals.

Stages rise in whole steps, and the other quantities jump with them. So every run has a size of its
own, and the scatter about a fitted line includes the steps. A fit takes every run that is not 0.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bounds.catalogue import claim, formula
from bounds.studies.framework import (
    Estimate,
    Row,
    Rows,
    Table,
    column,
    estimate_median,
    grouped,
)
from bounds.studies.presentation import COLOURS
from reference import counted
from reference.base.arrays import Indices
from reference.counted.problems import CountedProblem, generator
from reference.counted.runs import ridge
from reference.counted.sampling import binomial, multinomial
from reference.running.trace import Classifier

_LEAST, _MOST = 9e3, 9e15
_RARE = 2.0**-6
_FEWEST_FOR_A_MEDIAN = 6
_ALPHAS = {"alpha = 0.5": 0.5, "alpha = 1": 1.0, "alpha = 2": 2.0, "hard margin": math.inf}
# A problem, d, the noise and the least T. Until 2^-L is well below _RARE, every pseudo-label lies
# on the axis of w*, and the SVM is exact by accident.
_SERIES = [
    *(("ladder", 2, noise, _LEAST) for noise in _ALPHAS),
    *(("ladder", 5, noise, _LEAST) for noise in list(_ALPHAS)[:-1]),
    *(("fan", 2, noise, _LEAST) for noise in _ALPHAS),
    ("rare direction", 2, "alpha = 1", 1e9),
    ("rare direction", 2, "alpha = 2", 1e12),
]
# Each column's name in words, and its exponent in theory. The regret grows as 2^L does.
_QUANTITIES = {
    "labels": ("labels", "rate-labels"),
    "stages": ("stages", "rate-stages"),
    "regret": ("regret", "rate-stages"),
    "risk": ("excess risk", "rate-risk"),
}

REVISION = 2
COLUMNS = {"problem": str, "dimension": int, "noise": str, "size": int, "seed": int}
COLUMNS |= {"labels": int, "stages": int, "regret": float, "risk": float, "passive": float}
COLUMNS |= {f"{quantity}_bound": float for quantity in _QUANTITIES}
COLUMNS |= {"violations": int, "uncertainty": float}


def runs(full: bool) -> list[Row]:
    return [
        {"problem": problem, "dimension": dimension, "noise": noise}
        | {"size": int(float(f"{size:.3g}")), "seed": 100 * series + place}
        for series, (problem, dimension, noise, least) in enumerate(_SERIES)
        for place, size in enumerate(np.geomspace(least, _MOST, 40 if full else 6))
    ]


def measure(problem: str, dimension: int, noise: str, size: int, seed: int) -> Iterator[Row]:
    law: dict[str, Any] = {"margin": 0.25} if noise == "hard margin" else {"alpha": _ALPHAS[noise]}
    drawn: Any
    if problem == "fan":
        drawn = counted.fan(size, seed=seed, **law)
        result = counted.run(drawn, seed=seed, empty_stage="repaired")
    else:
        rare = None if problem == "ladder" else _RARE
        drawn = counted.ladder(size, dimension, rare=rare, seed=seed, **law)
        result = counted.run(drawn, seed=seed)
    row = {"passive": drawn.truth.excess_risk(passive_ridge(drawn, result.label_count, seed))}
    if problem == "rare direction":
        rounds = [count for stage in result.stages if (count := int(stage.queried.sum()))]
        weights = ridge(drawn.atoms.pool, *least_certain(drawn, rounds, seed))
        row["uncertainty"] = drawn.truth.excess_risk(Classifier("queried-labels", weights))
    theorems = (19, 20, 3) if problem == "fan" else (11, 12, 1)
    checks = [one for n in theorems for one in claim(f"theorem-{n}").evaluate(result, drawn)]
    for quantity, (name, _) in _QUANTITIES.items():
        first = next(one for one in checks if one.quantity == name)
        row |= {quantity: first.observed, f"{quantity}_bound": first.bound}
    yield row | {"violations": sum(one.status == "violated" for one in checks)}


def passive_ridge(problem: CountedProblem, labels: int, seed: int) -> Classifier:
    """Ridge regression on this many labelled points, drawn at random."""
    rng = generator(seed, "passive")
    asked = multinomial(rng, labels, problem.masses)
    positive = binomial(rng, asked, problem.truth.probabilities)
    return Classifier("queried-labels", ridge(problem.atoms.pool, asked, positive))


def least_certain(
    problem: CountedProblem, rounds: Sequence[int], seed: int
) -> tuple[Indices, Indices]:
    """Uncertainty sampling on counts: each atom's labels asked for, and how many were +1.

    The first round is a random subset of the pool. Each later one takes the unasked points of least
    |w'x|, where w is the ridge fit to all the labels so far.
    """
    rng, points = generator(seed, "uncertainty"), problem.atoms.pool
    first = rng.choice(problem.size, rounds[0], replace=False)
    atoms = np.searchsorted(problem.counts.cumsum(), first, side="right")
    asked = np.bincount(atoms, minlength=len(points))
    positive = binomial(rng, asked, problem.truth.probabilities)
    for count in rounds[1:]:
        order = np.argsort(np.abs(points @ ridge(points, asked, positive)), kind="stable")
        taken_so_far = np.minimum((problem.counts - asked)[order].cumsum(), count)
        taken = np.zeros_like(asked)
        taken[order] = np.diff(taken_so_far, prepend=0)
        asked = asked + taken
        positive = positive + binomial(rng, taken, problem.truth.probabilities)
    return asked, positive


def exponent(series: Rows, quantity: str) -> Estimate | None:
    """The least-squares slope against log2 T, of L or of a log2, with Student's interval."""
    kept = [row for row in series if row[quantity] > 0]
    if len(kept) < max(3, len(series) / 2):
        return None
    values = column(kept, quantity)
    heights = values if quantity == "stages" else np.log2(values)
    line = scipy.stats.linregress(np.log2(column(kept, "size")), heights)
    reach = scipy.stats.t.ppf(0.975, len(kept) - 2) * np.nan_to_num(line.stderr)
    return Estimate(float(line.slope), float(line.slope - reach), float(line.slope + reach))


def _contest(series: Rows, rival: str) -> list[Estimate | str | None]:
    """The rival's excess risk over Algorithm 1's, and Algorithm 1's wins, where both were run."""
    rows = [row for row in series if rival in row]
    if len(rows) < _FEWEST_FOR_A_MEDIAN:
        return [None, None]
    ratios = [row[rival] / row["risk"] if row["risk"] else math.inf for row in rows]
    wins = sum(row["risk"] < row[rival] for row in rows)
    return [estimate_median(ratios), f"{wins} of {len(rows)}"]


def tables(rows: Rows) -> list[Table]:
    fits = Table(
        "These are exponents of T, except that for stages it is the slope against log2 T. "
        "Algorithm 1 runs on the ladder, and Algorithm 2 on the fan. The theory's values are "
        "upper bounds, up to logarithms.",
        ["problem", "d", "noise"],
    )
    for name, _ in _QUANTITIES.values():
        fits.headers += [name, "theory"]
    rivals = Table(
        "The median of a rival's excess risk over Algorithm 1's. Each rival fits ridge "
        "regression to as many labels. Above 1, Algorithm 1 is better.",
        ["problem", "d", "noise", "random labels / Algorithm 1", "Algorithm 1 won"],
    )
    rivals.headers += ["uncertainty sampling / Algorithm 1", "Algorithm 1 won against it"]
    for setting, some in grouped(rows, "problem", "dimension", "noise").items():
        problem, _, noise = setting
        if problem != "rare direction":
            fits.add(*setting)
            for quantity, (_, rate) in _QUANTITIES.items():
                fits.cells[-1] += [exponent(some, quantity), formula(rate)(alpha=_ALPHAS[noise])]
        if problem != "fan" and noise != "hard margin":
            rivals.add(*setting, *_contest(some, "passive"), *_contest(some, "uncertainty"))
    return [fits, rivals]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(11, 8.4)
    grid = figure.subplots(3, 4, sharex=True)
    series = grouped(grouped(rows, "dimension")[2], "problem", "noise")
    for number, problem in enumerate(("ladder", "fan"), start=1):
        for axes, (quantity, (name, _)) in zip(grid[number - 1], _QUANTITIES.items(), strict=True):
            for noise, colour in zip(_ALPHAS, COLOURS, strict=False):
                label = noise.replace("alpha", r"$\alpha$")
                _dots(axes, series[problem, noise], quantity, color=colour, label=label)
            scale = "linear" if quantity == "stages" else "log"
            axes.set(xscale="log", yscale=scale, title=f"Algorithm {number}: {name}")
            if quantity == "stages":
                axes.set_yticks(range(5, 25, 5))
        grid[number - 1, 0].plot(*[[_LEAST, _MOST]] * 2, ":", color="0.2", label="the whole pool")
    contests = [(one, alpha) for one in ("ladder", "rare direction") for alpha in (1, 2)]
    for axes, (problem, alpha) in zip(grid[2], contests, strict=True):
        some, colour = series[problem, f"alpha = {alpha}"], COLOURS[alpha]
        _dots(axes, some, "risk", color=colour)
        _dots(axes, some, "passive", color="0.2", marker="x", label="ridge on random labels")
        if rivalled := [row for row in some if "uncertainty" in row]:
            style = {"color": COLOURS[5], "marker": "+", "label": "uncertainty sampling"}
            _dots(axes, rivalled, "uncertainty", **style)
        axes.set(yscale="log", xlabel="pool size $T$", title=rf"{problem}, $\alpha = {alpha}$")
        axes.sharey(grid[2, 0])
    grid[2, 0].set_ylabel("excess risk, Algorithm 1")
    grid[2, 0].plot([], [], color="0.2", linewidth=1, label="the paper's bound")


def _dots(axes: Axes, series: Rows, quantity: str, color: str, **style: Any) -> None:
    """A mark for each run where the quantity is not 0, and a line for its bound, if it has one."""
    kept = [row for row in series if row[quantity] > 0]
    style = {"marker": ".", "linestyle": ""} | style
    axes.plot(column(kept, "size"), column(kept, quantity), color=color, **style)
    if quantity in _QUANTITIES:
        bounds = column(series, f"{quantity}_bound")
        axes.plot(column(series, "size"), bounds, color=color, linewidth=1)

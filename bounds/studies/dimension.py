"""Dim against T, beside Remark 6 and Lemma 23.

The finite classes live on four points, repeated in turn. That keeps the eluder dimension within
reach at any T, and the exact Dim up to T = 32.
"""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from bounds.claims.claim import Check
from bounds.paper.capacity import lemma_23_on
from bounds.studies.framework import (
    Row,
    Rows,
    Table,
    column,
    grouped,
)
from bounds.studies.presentation import COLOURS
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.kernel_features import GaussianKernel
from reference.classes.linear import LinearClass
from reference.classes.protocol import FunctionClass
from reference.diversity.dimension import diversity_dimension
from reference.problems.synthetic import uniform_in_ball

_TABLES = {
    "thresholds": np.tri(5, 4, -1),
    "ramps": np.clip(np.arange(4) - np.arange(-1, 2)[:, None], 0, 4) / 4,
}
_LINEAR, _KERNEL = "linear, d = 3", "Gaussian kernel"
_QUANTITIES = ("lower end", "exact", "Remark 6", "Lemma 23")
_ETAS = (1, 2, 4)

COLUMNS = {"function_class": str, "size": int, "quantity": str, "value": float, "violations": int}


def runs(full: bool) -> list[Row]:
    return [
        {"function_class": name, "size": 2**power}
        for name in (*_TABLES, _LINEAR, _KERNEL)
        for power in range(2, 18 if full else 15)
    ]


def _function_class(name: str, size: int) -> FunctionClass:
    if name in _TABLES:
        return FiniteClass(np.tile(_TABLES[name], size // 4))
    rng = np.random.default_rng(size)
    if name == _LINEAR:
        return LinearClass(uniform_in_ball(rng, size, 3))
    return KernelClass(uniform_in_ball(rng, size, 1), GaussianKernel(bandwidth=0.6))


def measure(function_class: str, size: int) -> Iterator[Row]:
    functions = _function_class(function_class, size)
    low, high = functions.dimension_bracket()
    found = {"lower end": low, "Remark 6": high}
    if size <= (32 if function_class in _TABLES else 8):
        found["exact"] = float(diversity_dimension(functions))
    if function_class in _TABLES:
        distinct = FiniteClass(_TABLES[function_class])
        found["Lemma 23"] = min(lemma_23_on(distinct, size, eta) for eta in _ETAS)
    reached = max(low, found.get("exact", low))
    for quantity, value in found.items():
        broken = quantity != "lower end" and not Check(quantity, reached, value).holds()
        yield {"quantity": quantity, "value": value, "violations": broken}


def tables(rows: Rows) -> list[Table]:
    caption = "Dim lies between the lower end and either bound. Lemma 23 is at its best eta."
    table = Table(caption, ["class", "T", *_QUANTITIES])
    for name, series in grouped(rows, "function_class").items():
        exact = max(column(grouped(series, "quantity")["exact"], "size"))
        for size in (exact, 1024, max(column(series, "size"))):
            found = {row["quantity"]: row["value"] for row in series if row["size"] == size}
            table.add(name, size, *map(found.get, _QUANTITIES))
    return [table]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(10, 3.8)
    classes = grouped(rows, "function_class")
    panels = figure.subplots(1, len(classes), sharey=True)
    for axes, (name, series) in zip(panels, classes.items(), strict=True):
        for quantity, some in grouped(series, "quantity").items():
            sizes, values = column(some, "size"), column(some, "value")
            colour = COLOURS[_QUANTITIES.index(quantity)]
            style = {"zorder": 3, "marker": "o", "linestyle": ""} if quantity == "exact" else {}
            axes.plot(sizes, values, color=colour, label=quantity, **style)
        axes.set(xscale="log", yscale="log", xlabel="pool size $T$", title=name)
    panels[0].set_ylabel("Dim")

"""A study's rows as CSV, its tables as text, its figure as a PNG, and what the figures share."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bounds.plots import COLOURS as COLOURS
from bounds.studies.framework import Cell, Estimate, Row, Rows, Study, Table, typed
from reference.files.writing import write_csv, write_whole

_MARKERS = "osD^vP"
_STYLE = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.markersize": 4,
}


def write_rows(path: Path, study: Study, rows: Rows) -> None:
    names = [name for name in study.columns if any(name in row for row in rows)]
    write_csv(path, names, ([row.get(name, "") for name in names] for row in rows))


def read_rows(path: Path, study: Study) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [typed(row, study.columns) for row in csv.DictReader(file)]


def write_figure(path: Path, study: Study, rows: Rows) -> None:
    # No pyplot, which would choose a backend; and none of the user's own style.
    with matplotlib.style.context(["default", _STYLE]):
        figure, drawn = Figure(layout="constrained"), io.BytesIO()
        study.draw(figure, rows)
        _legend_below(figure)
        figure.savefig(drawn, format="png", dpi=130)
    write_whole(path, drawn.getvalue())


def caption(table: Table) -> str:
    estimated = any(isinstance(cell, Estimate) for cells in table.cells for cell in cells)
    return table.caption + (" Parentheses hold 95% intervals." if estimated else "")


def markdown(table: Table) -> str:
    lines = [table.headers, ["---"] * len(table.headers), *shown(table)]
    return "\n".join(
        "| " + " | ".join(text.replace("|", r"\|") for text in line) + " |" for line in lines
    )


def shown(table: Table) -> list[list[str]]:
    return [[_show(cell) for cell in cells] for cells in table.cells]


def _show(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return f"{_show(cell.value)} ({_show(cell.low)} to {_show(cell.high)})"
    if cell is None or isinstance(cell, str):
        return cell or "-"
    return f"{round(cell):,}" if abs(cell) >= 99.95 or cell % 1 == 0 else f"{cell:#.3g}"


def band(axes: Axes, estimates: Mapping[Any, Estimate], place: int, label: str) -> None:
    """A line through the estimates, with their intervals shaded."""
    across, found = list(estimates), estimates.values()
    values = [one.value for one in found]
    axes.plot(across, values, label=label, color=COLOURS[place], marker=_MARKERS[place])
    lows, highs = [one.low for one in found], [one.high for one in found]
    axes.fill_between(across, lows, highs, color=COLOURS[place], alpha=0.11, linewidth=0)


def _legend_below(figure: Figure) -> None:
    """One legend for all panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = len(entries) if len(entries) < 8 else 4
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)

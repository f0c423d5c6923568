"""A study's rows as CSV, its tables as text, and its figure as a PNG."""

import csv
import io
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from PIL import Image

from bounds.studies.folder import ROWS, Folder, figure_name
from bounds.studies.framework import QUESTIONS, Cell, Estimate, Row, Rows, Study, Table, typed
from reference.files.writing import write_csv, write_whole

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
    write_csv(path, list(study.columns), ([row[name] for name in study.columns] for row in rows))


def read_rows(path: Path, study: Study) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [typed(row, study.columns) for row in csv.DictReader(file)]


def write_figure(path: Path, study: Study, rows: Rows) -> None:
    # No pyplot, which would choose a backend; and none of the user's own style.
    with matplotlib.style.context(["default", _STYLE]):
        figure, drawn, packed = Figure(layout="constrained"), io.BytesIO(), io.BytesIO()
        study.draw(figure, rows)
        figure.savefig(drawn, format="png", dpi=130)
    # A palette makes the file much smaller. Pillow is what matplotlib writes PNGs with.
    image = Image.open(drawn).convert("RGB").quantize()
    image.save(packed, format="png", optimize=True)
    write_whole(path, packed.getvalue())


def write_summary(path: Path, folder: Folder, tables: list[Table]) -> None:
    name = folder.study.name
    parts = [
        f"# {name}: {QUESTIONS[name]}",
        f"The {folder.manifest['setting']} setting, of {len(folder.runs):,} runs. The data are in "
        f"[{ROWS}]({ROWS}).",
        f"![{QUESTIONS[name]}]({figure_name(folder.study)})",
        *(f"{caption(table)}\n\n{markdown(table)}" for table in tables),
    ]
    write_whole(path, "\n\n".join(parts) + "\n")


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

"""Redraws every figure, and the tables of results.md: python -m docs.scripts.redraw

The studies are drawn from their rows in docs/results, and not run. To publish new results, first
copy a full study's rows.csv there as NAME.csv.
"""

import re
from pathlib import Path

from bounds.studies.framework import QUESTIONS, Row, load_study
from bounds.studies.presentation import markdown, read_rows, write_figure
from docs.scripts import walkthrough_figures

DOCS = Path(__file__).parent.parent
PAGE = DOCS / "results.md"
TABLE = re.compile(r"(^<!-- table: (\w+) (\d) -->\n\n)(?:(?:\|.*\n)+\n)?", re.MULTILINE)


def published(name: str) -> list[Row]:
    return read_rows(DOCS / "results" / f"{name}.csv", load_study(name))


def with_tables(page: str) -> str:
    """The page, with the table after each marker made afresh."""

    def table(marker: re.Match[str]) -> str:
        tables = load_study(marker[2]).tables(published(marker[2]))
        return f"{marker[1]}{markdown(tables[int(marker[3]) - 1])}\n\n"

    return TABLE.sub(table, page)


if __name__ == "__main__":
    walkthrough_figures.draw(DOCS / "figures")
    for name in QUESTIONS:
        write_figure(DOCS / "figures" / f"study-{name}.png", load_study(name), published(name))
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")

"""Rewrites the tables of docs/conformance.md: python -m tests.reference.conformance.page"""

import re
from dataclasses import astuple
from pathlib import Path

from reference.conformance.cases import shipped_cases
from reference.conformance.generated import DEFAULT, LARGE
from reference.conformance.judge.rules import TOLERANCES
from reference.conformance.judge.verdict import RULES
from tests.reference.conformance.harness import first_failure
from tests.reference.conformance.wrong import WRONG

PAGE = Path(__file__).parents[3] / "docs" / "conformance.md"
NUMBERS = {"linear": "1", "nonlinear": "2"}


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rules():
    return table(["id", "rule"], ([f"`{name}`", text] for name, text in RULES.items()))


def tolerances():
    headers = ["tolerance", "squared diversity, relative", "margins and weights", "loss per label"]
    return table(headers, ([f"`{name}`", *astuple(row)] for name, row in TOLERANCES.items()))


def cases():
    listed = sorted(shipped_cases(), key=lambda case: (case.algorithm, case.id))
    rows = ([f"`{c.id}`", NUMBERS[c.algorithm], c.size, c.width, c.catches] for c in listed)
    return table(["id", "algorithm", "T", "width", "there to catch"], rows)


def generated_cases():
    rows = ([f"`{r.id}`", r.size, r.columns, r.width, r.catches] for r in DEFAULT + LARGE)
    return table(["id", "T", "features or functions", "width", "there to catch"], rows)


def wrong_programs():
    cells = {}
    for mistake in WRONG:
        rule = first_failure(mistake.program.full, mistake.algorithm).verdict.rule
        cells.setdefault(mistake.program.__doc__, {})[mistake.algorithm] = f"`{rule}`"
    rows = ([text, *(found.get(name, "") for name in NUMBERS)] for text, found in cells.items())
    counts = f"{len(cells)} mistakes give {len(WRONG)} wrong programs.\n\n"
    return counts + table(["mistake", "Algorithm 1", "Algorithm 2"], rows)


def regenerated(page):
    for part in (rules, tolerances, cases, generated_cases, wrong_programs):
        marked = rf"(<!-- generated: {part.__name__} -->\n).*?(<!-- end -->)"
        page, count = re.subn(marked, rf"\1\n{part()}\n\2", page, flags=re.DOTALL)
        assert count == 1, part.__name__
    return page


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")

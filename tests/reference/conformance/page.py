"""Rewrites the tables of docs/validate.md: python -m tests.reference.conformance.page"""

import re
from pathlib import Path

from reference.judge.rules import PRECISIONS, TOLERANCES
from reference.judge.verdict import RULES

PAGE = Path(__file__).parents[3] / "docs" / "validate.md"


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rules():
    return table(["id", "rule"], ([f"`{name}`", text] for name, text in RULES.items()))


def tolerances():
    headers = ["tolerance", "squared diversity, relative", "margins and weights", "loss per label"]
    rows = []
    for name in PRECISIONS:
        row = TOLERANCES[name]
        cells = [f"{getattr(row, part):.2g}" for part in ("diversity", "margin", "loss")]
        if row.most:
            growths = ("$(s_1/s_t + t)$", "$(1 + n/4)$", "$(1 + n/4)$")
            cells = [f"{cell} {growth}" for cell, growth in zip(cells, growths, strict=True)]
        rows.append([f"`{name}`", *cells])
    return table(headers, rows)


def regenerated(page):
    for part in (rules, tolerances):
        marked = rf"(<!-- generated: {part.__name__} -->\n).*?(<!-- end -->)"
        page, count = re.subn(marked, rf"\1\n{part()}\n\2", page, flags=re.DOTALL)
        assert count == 1, part.__name__
    return page


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")

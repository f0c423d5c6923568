"""Writes the generated tables of docs/claims.md and docs/map.md."""

import inspect
import math
import re
import sys
from pathlib import Path

from bounds.catalogue import CLAIMS
from bounds.framework.runs import RunClaim
from tests.bounds.paper.test_can_fail import CAUGHT, TIGHTENED
from tests.bounds.search.stored import witnesses

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "docs/claims.md", ROOT / "docs/map.md"]
PAPER = [claim for claim in CLAIMS.values() if ".paper." in claim.measure.__module__]
COMPANIONS = [claim for claim in CLAIMS.values() if claim not in PAPER and not claim.ours]


def published_ratios():
    """The companions' ratios, read back from the page."""
    page = PAGES[0].read_text(encoding="utf-8")
    found = re.findall(r"^\| `([\w-]+)` \|.* \| ([\d.e+-]+) \|$", page, re.M)
    return {name: float(ratio) for name, ratio in found}


def _table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _escaped(text):
    return re.sub(r"([|*_<])", r"\\\1", text)


def _claims(claims, ratios=None):
    def row(claim):
        kind = ", ".join(filter(None, [claim.kind, claim.failure_probability]))
        ratio = [f"{ratios[claim.id]:.2g}"] if ratios else []
        return [f"`{claim.id}`", kind, claim.provenance, _escaped(claim.statement), *ratio]

    headers = ["claim", "kind", "formula", "statement"] + ["tightest"] * bool(ratios)
    return _table(headers, map(row, claims))


def _worst_cases():
    def row(witness):
        ratio = witness.ratio
        noticed = f"{math.ceil(100 / ratio - 1e-6) / 100:.2f}" if ratio else "any"
        cells = [witness.quantity, witness.level, f"{ratio:.3g}", noticed, witness.summary()]
        return [f"`{witness.claim}`", *map(_escaped, cells)]

    headers = ["claim", "quantity", "picks", "ratio", "noticed", "instance"]
    return _table(headers, map(row, witnesses()))


def _example_ratios():
    return {
        claim.id: max(row.ratio for row in claim.evaluate() if row.status in {"holds", "unlucky"})
        for claim in COMPANIONS
    }


def _formulas():
    formulas = {}
    for formula in (one for claim in PAPER for one in claim.formulas):
        formulas.setdefault(formula.latex, {})[formula.id] = formula
    blocks = []
    for latex, same in formulas.items():
        names, quantity = (
            ", ".join(f"`{name}`" for name in same),
            next(iter(same.values())).bounds_on,
        )
        blocks.append(f"{names}, for `{quantity}`:\n\n```math\n{latex}\n```\n")
    return "\n".join(blocks)


def _claim_map():
    doctored = {name.split(":")[0] for names in CAUGHT.values() for name in names}

    def row(claim):
        path = Path(inspect.getsourcefile(claim.measure)).relative_to(ROOT)
        if claim.kind == "likely":
            holds = "test_likely_claims_fail_no_more_often_than_they_may"
        elif isinstance(claim, RunClaim):
            holds = "test_claims_hold_on_runs_that_are_not_vacuous"
        else:
            holds = "test_claims_about_classes_and_distributions"
        fails = "test_a_pool_that_is_no_fair_sample_is_caught"
        if claim.id in doctored:
            fails = "test_a_doctored_trace_is_caught"
        elif claim.id in TIGHTENED:
            fails = "test_a_tightened_bound_is_caught"
        return [
            claim.id,
            f"[`{claim.measure.__name__}`](../{path.as_posix()})",
            f"[`{holds}`](../tests/bounds/paper/test_properties.py), "
            f"[`{fails}`](../tests/bounds/paper/test_can_fail.py)",
        ]

    return _table(["claim", "function", "tests"], map(row, PAPER))


def regenerated(text, ratios):
    blocks = {
        "paper-claims": lambda: _claims(PAPER),
        "worst-cases": _worst_cases,
        "companion-claims": lambda: _claims(COMPANIONS, ratios),
        "formulas": _formulas,
        "claim-map": _claim_map,
    }
    pattern = r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)"
    return re.sub(
        pattern,
        lambda found: f"{found[1]}\n{blocks[found[2]]().rstrip()}\n\n{found[3]}",
        text,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    keep = "--keep-ratios" in sys.argv
    found = published_ratios() if keep else _example_ratios()
    for page in PAGES:
        page.write_text(regenerated(page.read_text(encoding="utf-8"), found), encoding="utf-8")

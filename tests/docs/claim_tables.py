"""Writes the generated tables of docs/claims.md and docs/map.md, after a long search for ratios."""

import inspect
import re
import sys
from pathlib import Path

from bounds.catalogue import CLAIMS
from bounds.framework.runs import RunClaim
from tests.bounds.paper import generated
from tests.bounds.paper.search import Tally, search
from tests.bounds.paper.test_can_fail import CAUGHT, TIGHTENED

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "docs/claims.md", ROOT / "docs/map.md"]
PAPER = [claim for claim in CLAIMS.values() if ".paper." in claim.measure.__module__]
COMPANIONS = [claim for claim in CLAIMS.values() if claim not in PAPER and not claim.ours]


def tightest_ratios():
    """For the paper's claims. A likely claim counts only runs whose truth meets its conditions."""
    tallies = [search(runs(), 3000) for runs in (generated.linear_runs, generated.nonlinear_runs)]
    tallies += [search(generated.evaluations(claim_id), 500) for claim_id in generated.ARGUMENTS]
    ratios = {name: ratio for tally in tallies for name, ratio in tally.tightest.items()}
    honest = Tally()
    for trace, report in generated.printed_width_reports(range(200)):
        honest.add(trace, report)
    for name, ratio in honest.tightest.items():
        ratios[name] = ratio if CLAIMS[name].kind == "likely" else max(ratio, ratios[name])
    return ratios


def published_ratios():
    """The last search's ratios, read back from the page."""
    page = PAGES[0].read_text(encoding="utf-8")
    found = re.findall(r"^\| `([\w-]+)` \|.* \| ([\d.e+-]+) \|$", page, re.M)
    return {name: float(ratio) for name, ratio in found}


def _table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _claims(claims, ratios):
    def row(claim):
        kind = ", ".join(filter(None, [claim.kind, claim.failure_probability]))
        statement = re.sub(r"([|*_<])", r"\\\1", claim.statement)
        return [f"`{claim.id}`", kind, claim.provenance, statement, f"{ratios[claim.id]:.2g}"]

    return _table(["claim", "kind", "formula", "statement", "tightest"], map(row, claims))


def _example_ratios():
    tally = Tally()
    for claim in COMPANIONS:
        tally.add(None, claim.evaluate())
    return tally.tightest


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
        "paper-claims": lambda: _claims(PAPER, ratios),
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
    found = published_ratios() if keep else tightest_ratios() | _example_ratios()
    for page in PAGES:
        page.write_text(regenerated(page.read_text(encoding="utf-8"), found), encoding="utf-8")

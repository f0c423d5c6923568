"""Writes the generated tables of docs/claims.md, docs/map.md and docs/proofs.md."""

import inspect
import math
import re
from itertools import groupby
from pathlib import Path

from bounds.catalogue import CLAIMS, FORMULAS
from tests.bounds.proofs import links, rates
from tests.bounds.proofs.facts import FACTS
from tests.bounds.search.stored import witnesses

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "docs/claims.md", ROOT / "docs/map.md", ROOT / "docs/proofs.md"]
PAPER = [claim for claim in CLAIMS.values() if ".paper." in claim.measure.__module__]
COMPANIONS = [claim for claim in CLAIMS.values() if claim not in PAPER and not claim.ours]


def _table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _escaped(text):
    return re.sub(r"([|*_<])", r"\\\1", text)


def _ids(entries):
    return ", ".join(f"`{entry.id}`" for entry in entries)


def _paper_claims():
    def row(claim):
        kind = ", ".join(filter(None, [claim.kind, claim.failure_probability]))
        needs = _escaped("; ".join(claim.needs))
        return [f"`{claim.id}`", kind, claim.provenance, _escaped(claim.statement), needs]

    return _table(["claim", "kind", "formula", "statement", "conditions"], map(row, PAPER))


def _worst_cases():
    def row(witness):
        ratio = witness.ratio
        noticed = f"{math.ceil(100 / ratio - 1e-6) / 100:.2f}" if ratio else "any"
        cells = [witness.quantity, witness.level, f"{ratio:.3g}", noticed, witness.summary()]
        return [f"`{witness.claim}`", *map(_escaped, cells)]

    headers = ["claim", "quantity", "picks", "ratio", "noticed", "instance"]
    return _table(headers, map(row, witnesses()))


def _claims_by_file(claims):
    def file_of(claim):
        return Path(inspect.getsourcefile(claim.measure)).relative_to(ROOT).as_posix()

    rows = [[f"[{path}](../{path})", _ids(group)] for path, group in groupby(claims, file_of)]
    return _table(["file", "claims"], rows)


def _proofs():
    def row(state):
        return _escaped(" ".join(state.__doc__.split())).split(". ", 1)

    return _table(["step", "what is proved"], map(row, [*links.PROOFS, *rates.PROOFS]))


def _facts():
    def written(relation):
        sign = relation.rel_op.replace("==", "=")
        return f"`{relation.lhs} {sign} {relation.rhs}`".replace("**", "^")

    rows = [[fact.name, ", ".join(map(written, fact.when)), written(fact.then)] for fact in FACTS]
    return _table(["fact", "if", "then"], rows)


def regenerated(text):
    blocks = {
        "paper-claims": _paper_claims,
        "worst-cases": _worst_cases,
        "proofs": _proofs,
        "facts": _facts,
        "identities": lambda: _ids(claim for claim in CLAIMS.values() if claim.steps),
        "other-formulas": lambda: _ids(one for one in FORMULAS.values() if one.id not in CLAIMS),
        "companion-files": lambda: _claims_by_file(COMPANIONS),
        "paper-files": lambda: _claims_by_file(PAPER),
    }
    pattern = r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)"
    return re.sub(
        pattern,
        lambda found: f"{found[1]}\n{blocks[found[2]]().rstrip()}\n\n{found[3]}",
        text,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")

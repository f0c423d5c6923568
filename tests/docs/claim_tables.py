"""Writes the generated parts of docs/claims.md, docs/map.md and docs/proofs.md.

A marker names a table, or else a claim and then its displayed lines, all separated by " ; ". In a
line, @ID stands for the LaTeX of that formula.
"""

import inspect
import re
from itertools import groupby
from pathlib import Path

from sympy import latex

from bounds.catalogue import CLAIMS, FORMULAS
from bounds.claims.claim import of_algorithm_1, of_algorithm_2, sentence
from bounds.paper.conditions import known_truth
from bounds.proofs.identities import IDENTITIES
from tests.bounds.paper import test_link_properties as drawn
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


# The page says these once: in its headings, and in its opening.
SAID_ONCE = set(map(sentence, [known_truth, of_algorithm_1, of_algorithm_2]))
# The symbols in the conditions' sentences, the longer ones first.
SYMBOLS = {
    "T >= V >= 1": r"T \ge V \ge 1",
    "omega <= 16 K^2 Dim": r"\omega \le 16 K^2 \mathrm{Dim}",
    "eps >= 0": r"\epsilon \ge 0",
    "eta >= 1": r"\eta \ge 1",
    "T >= d": r"T \ge d",
    "d <= 2": r"d \le 2",
    "eps_l": r"\epsilon_\ell",
    "eps_1": r"\epsilon_1",
    "epsilon0": r"\epsilon_0",
    "delta'": r"\delta'",
    "K_l": r"K_\ell",
    "f*": r"f^\ast",
    "w*": r"w^\ast",
    "l": r"\ell",
    **{name: "\\" + name for name in ("alpha", "delta", "omega", "xi")},
    **{name: name for name in ("a_t", "B", "E", "F", "V", "s")},
}
SYMBOL = re.compile(rf"(?<![\w'])({'|'.join(map(re.escape, SYMBOLS))})(?!\w)")


def _typeset(words):
    return SYMBOL.sub(lambda found: f"${SYMBOLS[found[1]]}$", words)


def _claim(marker):
    claim_id, *lines = marker.split(" ; ")
    claim = CLAIMS[claim_id]
    lines = [re.sub(r"@(\S+)", lambda found: FORMULAS[found[1]].latex, line) for line in lines]
    chance = claim.failure_probability and f", failing with chance ${_chance(claim)}$"
    needs = [_typeset(one) for one in claim.needs if one not in SAID_ONCE]
    return "".join(
        [
            *(f"```math\n{line}\n```\n\n" for line in lines),
            f"`{claim.id}` is {claim.kind}{chance}, and {claim.provenance}. It holds if:\n\n",
            *(f"- {need}\n" for need in needs),
        ]
    )


def _chance(claim):
    return claim.failure_probability.replace("delta", r"\delta")


def _worst_cases():
    rows = [
        [
            f"`{one.claim}`",
            _escaped(one.quantity),
            one.level if one.trace else "",
            f"{one.ratio:.3g}",
        ]
        for one in witnesses()
    ]
    return _table(["claim", "quantity", "picks", "ratio"], rows)


def _claims_by_file(claims):
    def file_of(claim):
        return Path(inspect.getsourcefile(claim.measure)).relative_to(ROOT).as_posix()

    rows = [[f"[{path}](../{path})", _ids(group)] for path, group in groupby(claims, file_of)]
    return _table(["file", "claims"], rows)


def _proofs():
    def row(state):
        return " ".join(state.__doc__.split()).split(". ", 1)

    return _table(["step", "what is proved"], map(row, [*links.PROOFS, *rates.PROOFS]))


def _facts():
    def written(relation):
        sign = {"==": "=", "<=": r"\le", ">=": r"\ge", ">": r"\gt"}[relation.rel_op]
        return f"${latex(relation.lhs)} {sign} {latex(relation.rhs)}$"

    def in_words(fact):
        when = " and ".join(map(written, fact.when))
        return f"If {when}, then {written(fact.then)}." if when else f"{written(fact.then)}."

    return "".join(f"- {in_words(fact)}\n" for fact in FACTS)


def _reach():
    def quoted(names):
        *others, last = (f"`{name}`" for name in names)
        return f"{', '.join(others)} and {last}"

    lines = [
        f"The ratio of a link's two sides must reach {drawn.CLOSE} on some run, except as follows.",
        f"The links {quoted(sorted(drawn.LIKELY))} are exempt, since they may fail by chance.",
        *(
            f"The ratio of `{link}` cannot pass {most}, and must reach {least}."
            for link, (least, most) in drawn.OUT_OF_REACH.items()
        ),
        f"Each of {quoted(drawn.HALVED)} must fail when its leading constant is halved.",
    ]
    return "".join(f"- {line}\n" for line in lines)


def regenerated(text):
    blocks = {
        "worst-cases": _worst_cases,
        "proofs": _proofs,
        "facts": _facts,
        "reach": _reach,
        "identities": lambda: _ids(claim for claim in CLAIMS.values() if claim.id in IDENTITIES),
        "other-formulas": lambda: _ids(one for one in FORMULAS.values() if one.id not in CLAIMS),
        "companion-files": lambda: _claims_by_file(COMPANIONS),
        "paper-files": lambda: _claims_by_file(PAPER),
    }

    def filled(found):
        block = blocks[found[2]]() if found[2] in blocks else _claim(found[2])
        return f"{found[1]}\n{block.rstrip()}\n\n{found[3]}"

    return re.sub(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", filled, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")

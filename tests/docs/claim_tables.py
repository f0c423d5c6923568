"""Writes the generated parts of docs/claims.md and docs/paper.md.

A marker names a table, or else some claims and then their displayed lines, all separated by " ; ".
In a line, @ID stands for the LaTeX of that formula.
"""

import inspect
import re
from pathlib import Path

from bounds.catalogue import CLAIMS, FORMULAS
from bounds.claims.claim import of_algorithm_1, of_algorithm_2, sentence
from bounds.paper import conditions
from bounds.paper.batches import batched
from bounds.paper.general_rates import small_capacity
from bounds.paper.observed import known_risk
from tests.bounds.proofs import links
from tests.bounds.search.stored import witnesses

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "docs/claims.md", ROOT / "docs/paper.md"]
PAPER = [claim for claim in CLAIMS.values() if ".paper." in claim.measure.__module__]
MAIN = [f"lemma-{n}" for n in (10, 13, 18, 21)] + [f"theorem-{n}" for n in (11, 12, 19, 20)]


def _table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _escaped(text):
    return re.sub(r"([|*_<])", r"\\\1", text)


# The page says these once: in its headings, in the kinds of claim, or as its standing conditions.
SAID_ONCE = {
    sentence(condition)
    for condition in [
        of_algorithm_1,
        of_algorithm_2,
        *conditions.GOOD_EVENT,
        *conditions.GUARANTEE,
        *conditions.LOW_NOISE,
        conditions.admissible,
        conditions.rising_width,
        conditions.fits_in_class,
        conditions.named_model,
        conditions.sampled,
        conditions.enough_points,
        conditions.no_kernel,
        small_capacity,
        known_risk,
        batched,
    ]
}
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
    "f*": r"f^\ast",
    **{name: "\\" + name for name in ("omega", "xi")},
    **{name: name for name in ("a_t", "B", "F", "V", "s")},
}
SYMBOL = re.compile(rf"(?<![\w'])({'|'.join(map(re.escape, SYMBOLS))})(?!\w)")


def _typeset(words):
    return SYMBOL.sub(lambda found: f"${SYMBOLS[found[1]]}$", words)


def _claims(marker):
    ids, *lines = marker.split(" ; ")
    lines = [re.sub(r"@(\S+)", lambda found: FORMULAS[found[1]].latex, line) for line in lines]
    displayed = [f"```math\n{line}\n```" for line in lines]
    return "\n\n".join([*displayed, *(_in_words(CLAIMS[one]) for one in ids.split())])


def _in_words(claim):
    chance = claim.failure_probability and f", failing with chance ${_chance(claim)}$,"
    words = f"[`{claim.id}`](../{_file_of(claim)}) is {claim.kind}{chance} and {claim.provenance}."
    standing = SAID_ONCE if claim.takes_run else {sentence(conditions.known_truth)}
    needs = [_typeset(one) for one in claim.needs if one not in standing]
    if len(needs) > 1:
        return f"{words} It holds if:\n\n" + "\n".join(f"- {need}" for need in needs)
    return f"{words} It holds if {needs[0]}." if needs else words


def _file_of(claim):
    return Path(inspect.getsourcefile(claim.measure)).relative_to(ROOT).as_posix()


def _chance(claim):
    return claim.failure_probability.replace("delta", r"\delta")


def _worst_cases():
    rows = [
        [
            f"`{one.claim}`",
            _escaped(one.quantity),
            one.level,
            f"{one.ratio:.3g}",
        ]
        for one in witnesses()
        if one.claim in MAIN
    ]
    return _table(["claim", "quantity", "picks", "ratio"], rows)


def _other_formulas():
    owned = {one.id for claim in CLAIMS.values() for one in claim.formulas}
    return ", ".join(f"`{one}`" for one in FORMULAS if one not in owned)


def _proofs():
    """Each proof's docstring opens with its result and its link, as in "Lemma 10, `picks`."."""
    steps = {}
    for proof in links.PROOFS:
        result, link = re.match(r"(.+?), (`.+?`)", proof.__doc__).groups()
        steps.setdefault(result, []).append(link)
    return _table(["result", "links"], [[one, ", ".join(some)] for one, some in steps.items()])


def regenerated(text):
    blocks = {
        "worst-cases": _worst_cases,
        "proofs": _proofs,
        "other-formulas": _other_formulas,
    }

    def filled(found):
        block = blocks[found[2]]() if found[2] in blocks else _claims(found[2])
        return f"{found[1]}\n{block.rstrip()}\n\n{found[3]}"

    return re.sub(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", filled, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")

"""`poolproof claims`: list the claims, or explain one."""

import argparse
import textwrap
from dataclasses import asdict
from typing import Any

from bounds.claims.report import Report, details
from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, print_table, say

NAME = "claims"
SUMMARY = "List the claims that can be checked, or explain one."

_LINE = 96
_OURS = "not the paper's, and not peer reviewed; docs/sharper.md has the proofs."
_KINDS = {
    "sure": "holds for every input that meets its conditions",
    "on-E": "holds whenever every stage's fit is accurate, which is called the good event E",
    "likely": "may fail by chance",
}
_PROVENANCES = {
    "legible": "read from the source",
    "reconstructed": "rebuilt from its proof and from what is legible, since our copy of the "
    "source lost symbols",
    "derived": "derived in this project",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help="such as lemma-10, or erratum-1")


def execute(arguments: argparse.Namespace) -> int:
    from bounds.catalogue import CLAIMS, ERRATA, claim
    from bounds.claims.vacuity import METHOD, non_vacuous_from
    from bounds.proofs.identities import verified

    if arguments.id is None:
        described = [_describe(one) for one in CLAIMS.values()]
        if arguments.json:
            print_json(described)
        else:
            _print_list(described, list(ERRATA))
        return FINE
    chosen = claim(arguments.id)
    example = chosen.evaluate() if chosen.has_example else Report(())
    steps = [{"says": says, "verified": true} for says, true in verified(chosen.id).items()]
    sizes = non_vacuous_from(chosen) if chosen.takes_run else {}
    found = {**_describe(chosen), "steps": steps, "non_vacuous_from": sizes}
    if arguments.json:
        print_json({**found, "example": [asdict(row) for row in example]})
    else:
        _explain(found, example, is_erratum=chosen.id in ERRATA)
        if sizes:
            _print_sizes(sizes, METHOD)
    return FINE if all(step["verified"] for step in steps) else FAILED


def _describe(claim: Any) -> dict[str, Any]:
    from bounds.claims.proof import name_of, says
    from bounds.proofs.chains import CHAINS

    _, cases = CHAINS.get(claim.id, ("", {}))
    shown = ("id", "bounds_on", "text", "latex", "parameters", "provenance")
    return {
        **{name: getattr(claim, name) for name in ("id", "kind", "statement", "provenance")},
        "failure_probability": claim.failure_probability,
        "ours": claim.ours,
        **{name: getattr(claim, name) for name in ("arguments", "printed", "needs", "uses")},
        "chains": [
            {"case": case, "links": [{"id": name_of(link), "says": says(link)} for link in links]}
            for case, links in cases.items()
        ],
        "formulas": [{name: getattr(one, name) for name in shown} for one in claim.formulas],
    }


def _print_list(claims: list[dict[str, Any]], errata: list[str]) -> None:
    for ours, heading in [(False, "claim"), (True, "our own claim")]:
        rows = [
            [one["id"], one["kind"], one["provenance"], textwrap.shorten(one["statement"], 100)]
            for one in claims
            if one["ours"] == ours
        ]
        print_table([heading, "kind", "formula", "statement"], rows)
        say()
    say(f"Our own claims are {_OURS}")
    say("'poolproof claims ID' explains one, and lists the conditions under which it holds.")
    say(f"It also runs {errata[0]} to {errata[-1]}.")


def _explain(claim: dict[str, Any], example: Report, *, is_erratum: bool) -> None:
    chance = claim["failure_probability"]
    lines = [*textwrap.wrap(f"{claim['id']}: {claim['statement']}", _LINE), ""]
    if claim["printed"]:
        lines += [*textwrap.wrap(f"As printed: {claim['printed']}", _LINE), ""]
    if claim["ours"]:
        lines += [f"Our own result: it is {_OURS}", ""]
    if is_erratum:
        lines += ["A counterexample: the printed statement fails, and the corrected one holds."]
    else:
        at_most = f", with a probability of at most {chance}" if chance else ""
        lines += [
            f"Kind: {claim['kind']} ({_KINDS[claim['kind']]}{at_most})",
            f"Formula: {claim['provenance']} ({_PROVENANCES[claim['provenance']]})",
        ]
    lines += [f"In Python: bounds.claim({claim['id']!r}).evaluate({claim['arguments']})"]
    for formula in claim["formulas"]:
        keywords = ", ".join(f"{key}={symbol}" for key, symbol in formula["parameters"].items())
        lines += [
            "",
            f"For {formula['bounds_on']} ({formula['provenance']}):",
            f"    {formula['text']}",
            f"    bounds.formula({formula['id']!r})({keywords})",
        ]
    if claim["needs"] and not is_erratum:
        lines += ["", "It holds if:"]
        for condition in claim["needs"]:
            lines += _indented(condition)
    if claim["printed"] or claim["ours"]:
        lines += _proof(claim)
    if example.rows:
        lines += ["", *details(example).splitlines()]
    for line in lines:
        say(line)


def _proof(claim: dict[str, Any]) -> list[str]:
    lines = ["", f"Its proof uses: {', '.join(claim['uses']) or 'no other claim'}", ""]
    for chain in claim["chains"]:
        lines += [" ".join(filter(None, ["The proof", chain["case"]])) + ", link by link:"]
        for link in chain["links"]:
            lines += _indented(f"{link['id']}: {link['says']}")
        lines += [""]
    if claim["chains"]:
        lines += [f"'poolproof check --explain {claim['id']}' measures each link on a run.", ""]
    if not claim["steps"]:
        return [*lines, "No step of its proof is an identity that sympy verifies."]
    lines += ["The identities in its proof, which sympy has just checked:"]
    for step in claim["steps"]:
        verdict = "verified: " if step["verified"] else "FAILED: "
        lines += _indented(verdict + step["says"])
    return lines


def _indented(text: str) -> list[str]:
    return textwrap.wrap(text, _LINE, initial_indent=" " * 4, subsequent_indent=" " * 8)


def _print_sizes(sizes: dict[str, dict[str, int | None]], method: str) -> None:
    rows = [
        [quantity, *(f"1e{len(str(size)) - 1}" if size else "not by 1e15" for size in own.values())]
        for quantity, own in sizes.items()
    ]
    say()
    print_table(["not vacuous from T =", *next(iter(sizes.values()))], rows)
    for line in textwrap.wrap(method, _LINE):
        say(line)

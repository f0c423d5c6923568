"""`poolproof claims`: list the claims, or explain one."""

import argparse
import textwrap
from dataclasses import asdict
from typing import Any

from bounds.commands.dispatch import FINE
from bounds.commands.output import print_json, print_table, say
from bounds.framework.report import Report, details

NAME = "claims"
SUMMARY = "List the claims that can be checked, or explain one."

_LINE = 96
_KINDS = {
    "sure": "holds for every input that meets its conditions",
    "on-E": "holds whenever the good event E does, that is, every stage's fit is accurate",
    "likely": "may fail by chance",
}
_PROVENANCES = {
    "legible": "read from the source",
    "reconstructed": "rebuilt from its fragments and its proof, since our copy lost symbols",
    "derived": "derived in this project",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help="such as lemma-10, or erratum-1")


def execute(arguments: argparse.Namespace) -> int:
    from bounds.catalogue import CLAIMS, ERRATA, claim

    if arguments.id is None:
        described = [_describe(one) for one in CLAIMS.values()]
        if arguments.json:
            print_json(described)
        else:
            _print_list(described, list(ERRATA))
        return FINE
    chosen = claim(arguments.id)
    example = chosen.evaluate() if chosen.has_example else Report(())
    if arguments.json:
        print_json({**_describe(chosen), "example": [asdict(row) for row in example]})
    else:
        _explain(_describe(chosen), example, is_erratum=chosen.id in ERRATA)
    return FINE


def _describe(claim: Any) -> dict[str, Any]:
    shown = ("id", "bounds_on", "text", "latex", "parameters", "provenance")
    return {
        **{name: getattr(claim, name) for name in ("id", "kind", "statement", "provenance")},
        "failure_probability": claim.failure_probability,
        "arguments": claim.arguments,
        "formulas": [{name: getattr(one, name) for name in shown} for one in claim.formulas],
    }


def _print_list(claims: list[dict[str, Any]], errata: list[str]) -> None:
    rows = [
        [one["id"], one["kind"], one["provenance"], textwrap.shorten(one["statement"], 100)]
        for one in claims
    ]
    print_table(["claim", "kind", "formula", "statement"], rows)
    say()
    say(f"'poolproof claims ID' explains one. It also runs {errata[0]} to {errata[-1]}.")


def _explain(claim: dict[str, Any], example: Report, *, is_erratum: bool) -> None:
    chance = claim["failure_probability"]
    lines = [*textwrap.wrap(f"{claim['id']}: {claim['statement']}", _LINE), ""]
    if is_erratum:
        lines += ["A counterexample: the printed statement fails, and the corrected one holds."]
    else:
        at_most = f", at most {chance}" if chance else ""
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
    if example.rows:
        lines += ["", *details(example).splitlines()]
    for line in lines:
        say(line)

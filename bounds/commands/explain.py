"""`poolproof check --explain ID`: one claim's proof, link by link, in place of the usual table."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from bounds.commands.output import print_json, say, tell
from bounds.commands.sources import apart_from

if TYPE_CHECKING:  # it imports sympy, which is slow
    from bounds.commands.audit import Audit

_ENDS = ("quantity", "stage", "observed", "bound", "notes")


def explain_runs(arguments: argparse.Namespace, audits: Sequence[Audit]) -> None:
    """Show the runs to which the proof applies, and those that failed. There must be one."""
    from bounds.catalogue import claim

    claim_id = arguments.explain
    about = claim(claim_id).about
    meant = [one for one in audits if one.trace.algorithm == about] or audits
    shown = [one for one in audits if one.proofs or not one.ok]
    if not shown:
        raise meant[0].unmet[claim_id]
    for one in meant:
        if one.unmet:
            tell(f"{one.title} is left out, since {one.unmet[claim_id]}")
    draw(arguments.plot, [(one, one.proofs[claim_id]) for one in shown if one.proofs])
    with apart_from(arguments.plot):
        if arguments.json:
            runs = [one.described() | {"explained": _ends(one, claim_id)} for one in shown]
            ok = all(one.ok for one in shown)
            print_json({"ok": ok, "claim": claim_id, "runs": runs, "links": links_of(shown)})
            return
        for one in shown:
            say(f"On {one.title}, with T = {one.trace.size:,}:")
            for line in [*one.remarks(), *str(one.proofs.get(claim_id, "")).splitlines(), ""]:
                say(line)
        say(f"'poolproof claims {claim_id}' says in words what each link is.")


def _ends(audit: Audit, claim_id: str) -> dict[str, Any] | None:
    proof = audit.proofs.get(claim_id)
    return None if proof is None else {name: getattr(proof, name) for name in _ENDS}


def links_of(audits: Iterable[Audit]) -> list[dict[str, Any]]:
    """Every measured link, for JSON."""
    return [
        asdict(link) | {"claim": claim_id, "run": place}
        for place, one in enumerate(audits)
        for claim_id, proof in one.proofs.items()
        for link in proof
    ]


def draw(path: str | None, results: Sequence[tuple[Audit, Any]]) -> None:
    """Plot each run beside its report or explanation, if a plot was asked for."""
    if path is None:
        return
    if not results:
        tell(f"{path} was not written, since nothing was measured")
        return
    from bounds.plots import write_plots

    write_plots(path, {one.title: (one.trace, one.problem, result) for one, result in results})

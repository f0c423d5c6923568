"""How `poolproof check` shows what it found: the checks of every run, or one claim's proof."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from bounds.catalogue import claim
from bounds.claims.report import OTHER_ALGORITHM, closest, details, notes_on
from bounds.commands.audit import Audit, judge_small_cases, overall
from bounds.commands.output import print_json, print_stages, print_table, say, stage_counts, tell
from bounds.ours import certificate
from reference.base.text import show_number

_RUN_COLUMNS = ["run", "algorithm", "T", "stages", "labels", "share"]
_NUMBERS = {"linear": 1, "nonlinear": 2}
_ENDS_OF_A_PROOF = ("quantity", "stage", "observed", "bound", "notes")


def show_checks(arguments: argparse.Namespace, audits: Mapping[str, Audit]) -> bool:
    """Show these named runs, and return whether all is well."""
    runs = list(audits.values())
    cases = {} if arguments.trace or arguments.problem else judge_small_cases()
    ok = all(one.ok for one in runs) and all(cases.values())
    summary = overall(audits, cases)
    certified = _certificate(runs[0], arguments.scale) if arguments.trace else None
    _draw(arguments.plot, [(one, one.report) for one in runs if not one.unread])
    if arguments.json:
        saved = {"certificate": certified} if arguments.trace else {}
        claims = [
            asdict(row) | {"algorithm": one.trace.algorithm, "run": place}
            for place, one in enumerate(runs)
            for row in one.report
            if row.reason != OTHER_ALGORITHM
        ]
        found = {"runs": [_described(one) | saved for one in runs], "claims": claims}
        print_json({"ok": ok, "summary": summary, **found, "links": _links(runs)})
        return ok
    if len(runs) > 1 and not arguments.all:
        _print_totals(audits)
    else:
        for one in runs:
            _print_run(one, certified, in_full=arguments.all)
    if not arguments.all:
        _print_closest(audits)
    for line in summary.splitlines():
        say(line)
    return ok


def show_proof(arguments: argparse.Namespace, audits: Mapping[str, Audit]) -> bool:
    """Show the runs to which the proof applies, and those that failed. There must be one."""
    claim_id, runs = arguments.explain, list(audits.values())
    meant = [one for one in runs if one.trace.algorithm == claim(claim_id).about] or runs
    shown = [one for one in runs if one.proofs or not one.ok]
    if not shown:
        raise meant[0].unmet[claim_id]
    for one in meant:
        if one.unmet:
            tell(f"{one.title} is left out, since {one.unmet[claim_id]}")
    ok = all(one.ok for one in shown)
    _draw(arguments.plot, [(one, one.proofs[claim_id]) for one in shown if one.proofs])
    if arguments.json:
        described = [_described(one) | {"explained": _ends(one, claim_id)} for one in shown]
        print_json({"ok": ok, "claim": claim_id, "runs": described, "links": _links(shown)})
        return ok
    for one in shown:
        say(f"On {one.title}, with T = {one.trace.size:,}:")
        _print_paragraph(*one.remarks(), *map(str, one.proofs.values()))
    say(f"'poolproof claims {claim_id}' says in words what each link is.")
    return ok


def _certificate(run: Audit, scale: str | None) -> dict[str, Any] | None:
    trace = run.trace
    if scale is not None:  # the certificate needs it, and the trace may not say
        trace = replace(trace, source={**(trace.source or {}), "scale": scale})
    return certificate.described(trace, run.problem) if run.conforms else None


def _draw(path: str | None, results: Sequence[tuple[Audit, Any]]) -> None:
    """Plot each run beside its report or explanation, if a plot was asked for."""
    if path is not None and results:
        from bounds.plots import write_plots

        write_plots(path, {one.title: (one.trace, one.problem, result) for one, result in results})
    elif path is not None:
        tell(f"{path} was not written, since nothing was measured")


def _described(run: Audit) -> dict[str, Any]:
    settings = ("algorithm", "size", "delta", "width")
    return {
        "problem": run.title,
        **{name: getattr(run.trace, name) for name in settings},
        "classifier": run.trace.final_rule,
        "stages": stage_counts(run.trace),
        "label_count": run.trace.label_count,
        "final": run.trace.final,
        "conforms": run.conforms,
        "finished": run.finished,
        "notes": run.remarks(),
    }


def _ends(run: Audit, claim_id: str) -> dict[str, Any] | None:
    proof = run.proofs.get(claim_id)
    return None if proof is None else {name: getattr(proof, name) for name in _ENDS_OF_A_PROOF}


def _links(runs: Iterable[Audit]) -> list[dict[str, Any]]:
    return [
        asdict(link) | {"claim": claim_id, "run": place}
        for place, one in enumerate(runs)
        for claim_id, proof in one.proofs.items()
        for link in proof
    ]


def _print_totals(audits: Mapping[str, Audit]) -> None:
    rows = []
    for name, one in audits.items():
        trace = one.trace
        numbers = _NUMBERS[trace.algorithm], trace.size, len(trace.stages), trace.label_count
        rows.append([name, *map(show_number, numbers), _share(trace.label_count, trace.size)])
    print_table(_RUN_COLUMNS, rows, numeric=_RUN_COLUMNS[1:])
    say()
    for name, one in audits.items():
        if one.conforms is False or one.unread:
            _print_paragraph(f"On {name}:", *one.remarks())


def _print_run(run: Audit, certified: dict[str, Any] | None, *, in_full: bool) -> None:
    trace, stages = run.trace, stage_counts(run.trace)
    asked, given = trace.label_count, sum(stage["confident"] for stage in stages)
    _print_paragraph(
        f"Algorithm {_NUMBERS[trace.algorithm]} on {run.title}: T = {trace.size:,}, "
        f"delta = {trace.delta:g}, width {trace.width}"
        + (", ridge classifier" if trace.final_rule == "ridge" else "")
    )
    print_stages(stages)
    _print_paragraph(
        f"It asked for {asked:,} labels ({_share(asked, trace.size)}) "
        f"and pseudo-labelled {given:,} points ({_share(given, trace.size)})."
    )
    _print_paragraph(*run.remarks())
    if certified:
        _print_paragraph(certified["text"])
    if in_full:
        for text in [details(run.report), *map(str, run.proofs.values())]:
            _print_paragraph(text)


def _print_closest(audits: Mapping[str, Audit]) -> None:
    table = closest({name: one.report for name, one in audits.items()})
    heading = "The closest check of each bound (--all shows every one):" if table else ""
    links = [link for one in audits.values() for link in one.links]
    _print_paragraph(heading, table, *notes_on(links))


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.3g}%"


def _print_paragraph(*texts: str) -> None:
    """The texts' lines, if there are any, and then an empty one."""
    lines = [line for text in texts for line in text.splitlines()]
    for line in [*lines, ""] if lines else ():
        say(line)

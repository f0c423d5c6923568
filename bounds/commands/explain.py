"""`poolproof check --explain ID`: one claim's proof, link by link, in place of the usual table."""

import argparse
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say, tell
from bounds.commands.sources import apart_from


def explain_runs(
    arguments: argparse.Namespace, runs: Mapping[str, tuple[Any, Any, dict[str, Any]]]
) -> int:
    """`runs` has each run's trace, problem and description, by title. One at least must apply."""
    from bounds.catalogue import claim, explain  # sympy is slow to import
    from bounds.claims.claim import UnmetError

    about = claim(arguments.explain).about
    chosen = {title: run for title, run in runs.items() if run[0].algorithm == about} or runs
    found, refusals = {}, {}
    for title, (trace, problem, _) in chosen.items():
        try:
            found[title] = explain(arguments.explain, trace, problem)
        except UnmetError as refusal:
            refusals[title] = refusal
    if not found:
        raise next(iter(refusals.values()))
    for title, reason in refusals.items():
        tell(f"warning: {title} is left out, since {reason}")
    if arguments.plot is not None:
        from bounds.plots import write_plots

        write_plots(
            arguments.plot, {title: (*runs[title][:2], one) for title, one in found.items()}
        )
    ok = all(one.ok for one in found.values())
    with apart_from(arguments.plot):
        if arguments.json:
            ends = ("quantity", "stage", "observed", "bound", "notes")
            described = [
                runs[title][2] | {"explained": {name: getattr(one, name) for name in ends}}
                for title, one in found.items()
            ]
            links = [
                asdict(link) | {"run": place}
                for place, one in enumerate(found.values())
                for link in one
            ]
            print_json({"ok": ok, "claim": arguments.explain, "runs": described, "links": links})
        else:
            for title, one in found.items():
                for line in [
                    f"On {title}, with T = {runs[title][0].size:,}:",
                    *str(one).splitlines(),
                    "",
                ]:
                    say(line)
            say(f"'poolproof claims {arguments.explain}' says in words what each link is.")
    return FINE if ok else FAILED

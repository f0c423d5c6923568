"""`poolproof check`: hold runs on built-in problems, or a saved trace, against the bounds."""

import argparse
from dataclasses import asdict
from typing import Any

import bounds
from bounds.claims.report import OTHER_ALGORITHM, Report, details, summary
from bounds.commands import builtin_runs
from reference.active.trace import Trace
from reference.commands.dispatch import FAILED, FINE
from reference.commands.output import print_json, print_table, say, show_number, tell
from reference.commands.sources import add_source_arguments, problem_for
from reference.conformance.form import SETTINGS
from reference.files.traces import load_trace

NAME = "check"
SUMMARY = "Run both algorithms, or read a trace, and print observed against bound."

_STAGE_COLUMNS = ["stage", "queried", "pseudo-labelled", "remaining"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", nargs="?", help="audit this trace; run nothing")
    builtin_runs.add_arguments(parser)
    add_source_arguments(parser, truth=True)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.trace is None:
        _refuse_flags(arguments, _file_flags(), "is for a saved trace; give TRACE too")
        runs = list(builtin_runs.runs(arguments))
    else:
        _refuse_flags(
            arguments, builtin_runs.FLAGS, "is for the built-in problems, not for a trace"
        )
        trace = load_trace(arguments.trace)
        problem, case = problem_for(arguments, trace)
        if case is not None and (
            others := [n for n in SETTINGS if getattr(case, n) != getattr(trace, n)]
        ):
            tell(f"warning: the trace's {', '.join(others)} is not the case's; using the trace's")
        runs = [(arguments.trace, trace, problem)]
    described, rows, claims = [], [], []
    for name, trace, problem in runs:
        own = [row for row in bounds.check(trace, problem) if row.reason != OTHER_ALGORITHM]
        described.append(_describe(name, trace))
        rows += own
        claims += [{**asdict(row), "algorithm": trace.algorithm} for row in own]
        if not arguments.json:
            _print_run(described[-1], Report(tuple(own)))
    report = Report(tuple(rows))
    if arguments.json:
        print_json(
            {"ok": report.ok, "summary": summary(report), "runs": described, "claims": claims}
        )
    else:
        say(summary(report))
    return FINE if report.ok else FAILED


def _file_flags() -> list[str]:
    parser = argparse.ArgumentParser()
    add_source_arguments(parser, truth=True)
    return list(vars(parser.parse_args([])))


def _refuse_flags(arguments: argparse.Namespace, names: list[str], reason: str) -> None:
    for name in names:
        if (value := getattr(arguments, name)) is not None and value is not False:
            raise ValueError(f"--{name.replace('_', '-')} {reason}")


def _describe(name: str, trace: Trace) -> dict[str, Any]:
    stages, left = [], trace.size
    for number, stage in enumerate(trace.stages, start=1):
        queried, confident = len(stage.queried), len(stage.confident)
        left -= queried + confident
        stages.append(
            {"stage": number, "queried": queried, "confident": confident, "remaining": left}
        )
    return {
        "problem": name,
        "algorithm": trace.algorithm,
        "size": trace.size,
        "delta": trace.delta,
        "width": trace.width,
        "stages": stages,
        "label_count": trace.label_count,
        "final": trace.final,
    }


def _print_run(run: dict[str, Any], report: Report) -> None:
    size, asked = run["size"], run["label_count"]
    given = sum(stage["confident"] for stage in run["stages"])
    number = 1 if run["algorithm"] == "linear" else 2
    say(
        f"Algorithm {number} on {run['problem']}: T = {size:,}, delta = {run['delta']:g}, "
        f"width {run['width']}"
    )
    say()
    cells = [list(map(show_number, stage.values())) for stage in run["stages"]]
    print_table(_STAGE_COLUMNS, cells, numeric=_STAGE_COLUMNS)
    say()
    say(
        f"It asked for {asked:,} labels ({asked / size:.0%}) "
        f"and pseudo-labelled {given:,} points ({given / size:.0%})."
    )
    for line in ["", *details(report).splitlines(), ""]:
        say(line)

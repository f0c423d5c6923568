"""`poolproof check`: hold runs on built-in problems, or a saved trace, against the bounds."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import bounds
import reference
from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, print_table, say, tell
from bounds.commands.sources import add_source_arguments, given_flags, problem_for, word_or_number
from bounds.framework.report import OTHER_ALGORITHM, Report, details, summary
from reference.active.trace import Trace
from reference.conformance.judge.replay import SETTINGS
from reference.files.traces import load_trace
from reference.problems import bumps, linear, logistic_grid, ramps
from reference.problems.problem import Problem
from reference.support.text import show_number

NAME = "check"
SUMMARY = "Run both algorithms, or read a trace, and print observed against bound."


# Each default size is large enough for several stages under the paper's width.
_PROBLEMS: dict[str, tuple[Callable[..., Problem], int]] = {
    "linear": (linear, 10_000),
    "ramps": (ramps, 20_000),
    "logistic": (logistic_grid, 10_000),
    "bumps": (bumps, 20_000),
}
_LINEAR_FLAGS = ["dimension", "alpha", "margin"]
_RUN_FLAGS = ["delta", "width", "batch_size"]
_NONLINEAR_FLAGS = ["omega", "empty_stage"]
_BUILTIN_FLAGS = ["problem", "size", "seed", "fast", *_LINEAR_FLAGS, *_RUN_FLAGS, *_NONLINEAR_FLAGS]

_STAGE_COLUMNS = ["stage", "queried", "pseudo-labelled", "remaining"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", nargs="?", help="audit this trace; run nothing")
    _add_problem_arguments(parser)
    add_source_arguments(parser, truth=True)


def _add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("built-in problems").add_argument
    add(
        "--problem",
        choices=_PROBLEMS,
        help="linear runs Algorithm 1, the others Algorithm 2 (default: linear, then ramps)",
    )
    add("--size", type=int, metavar="T", help="points in the pool (default: 10,000 or 20,000)")
    add("--seed", type=int, help="draws the pool and its labels (default: 0)")
    add("--dimension", type=int, metavar="D", help="linear: features (default: 2)")
    add("--alpha", type=float, help="linear: the noise exponent (default: 1)")
    add("--margin", type=float, help="linear: a hard margin, in place of --alpha")
    add("--delta", type=float, help="the chance of failure allowed (default: 0.05)")
    add("--width", type=word_or_number, help="K_l: paper (default), finite or a number")
    add("--batch-size", type=int, metavar="B", help="ask for labels in batches of this size")
    add("--omega", type=word_or_number, help="Algorithm 2: bound (default), exact or a number")
    add("--empty-stage", choices=["paper", "repaired"], help="Algorithm 2 (default: paper)")
    add("--fast", action="store_true", help="make the same picks sooner")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.trace is None:
        _refuse_flags(arguments, _file_flags(), "is for a saved trace; give TRACE too")
        runs = list(_builtin_runs(arguments))
    else:
        _refuse_flags(arguments, _BUILTIN_FLAGS, "is for the built-in problems, not for a trace")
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


def _builtin_runs(arguments: argparse.Namespace) -> Iterator[tuple[str, Trace, Problem]]:
    """Each chosen problem's name, a run on it, and the problem."""
    given = partial(given_flags, arguments)
    if arguments.problem is not None:
        foreign = _NONLINEAR_FLAGS if arguments.problem == "linear" else _LINEAR_FLAGS
        for flag in given(foreign):
            raise ValueError(f"--{flag.replace('_', '-')} does not apply to {arguments.problem}")
    runner = reference.fast if arguments.fast else reference
    for name in [arguments.problem] if arguments.problem else ["linear", "ramps"]:
        make, size = _PROBLEMS[name]
        drawing = {"size": size, **given(["size", "seed"])}
        if name == "linear":
            problem = make(**{"dimension": 2, **drawing, **given(_LINEAR_FLAGS)})
            trace = runner.run_linear(problem.pool, problem.labels, **given(_RUN_FLAGS))
            yield f"a linear problem with d = {problem.pool.shape[1]}", trace, problem
        else:
            problem = make(**drawing)
            settings = given(_RUN_FLAGS + _NONLINEAR_FLAGS)
            trace = runner.run_nonlinear(problem.function_class, problem.labels, **settings)
            yield f"the {name} problem", trace, problem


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

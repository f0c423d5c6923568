"""`poolproof check`: hold runs on built-in problems, or a saved trace, against the bounds."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import bounds
import reference
from bounds.claims.report import OTHER_ALGORITHM, Report, closest, details, summary
from bounds.commands.algorithm_flags import (
    ALGORITHM_FLAGS,
    BOTH_ALGORITHMS,
    ONLY_ALGORITHM_1,
    ONLY_ALGORITHM_2,
    add_algorithm_arguments,
    flag,
)
from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.explain import explain_runs
from bounds.commands.output import print_json, print_table, say, tell
from bounds.commands.sources import (
    add_source_arguments,
    apart_from,
    given_flags,
    problem_for,
)
from bounds.process import load_matplotlib
from reference import counted
from reference.base.inputs import MAX_CELLS
from reference.base.limits import refuse_above
from reference.base.text import show_number
from reference.files.cases import prescribed_by
from reference.files.traces import load_trace
from reference.files.writing import check_outputs
from reference.problems import bumps, linear, logistic_grid, ramps
from reference.running.trace import Trace

NAME = "check"
SUMMARY = "Run both algorithms, or read a trace, and compare each run with its bounds."


_NOISE_FLAGS = ["alpha", "margin"]
_DRAWING_FLAGS = ["dimension", *_NOISE_FLAGS]
_LINEAR_FLAGS = [*_DRAWING_FLAGS, *ONLY_ALGORITHM_1]
_BUILTIN_FLAGS = ["problem", "size", "seed", "fast", *_DRAWING_FLAGS, *ALGORITHM_FLAGS]

# How to make a problem, its default size, and its own flags. The ordinary sizes give several stages
# under the paper's width, and the counted ones leave no theorem vacuous.
_PROBLEMS: dict[str, tuple[Callable[..., Any], int, list[str]]] = {
    "linear": (partial(linear, dimension=2), 10_000, _LINEAR_FLAGS),
    "ramps": (ramps, 20_000, ONLY_ALGORITHM_2),
    "logistic": (logistic_grid, 10_000, ONLY_ALGORITHM_2),
    "bumps": (bumps, 20_000, ONLY_ALGORITHM_2),
    "ladder": (partial(counted.ladder, dimension=2), 10**15, _LINEAR_FLAGS),
    "fan": (counted.fan, 10**15, _NOISE_FLAGS + ONLY_ALGORITHM_2),
}
_ORDINARY, _COUNTED = ["linear", "ramps"], ["ladder", "fan"]
_WIDTH_SUITS = {"narrow": ["linear", "ladder"], "finite": ["ramps", "fan"]}
_COUNTED_ALPHA = 2.0  # at 1, Theorem 1 allows more labels than any counted pool has
_MOST_COUNTED_FEATURES = 5  # unless asked for: a wider ladder would multiply the time
_MOST_ORDINARY = MAX_CELLS // 4  # the ramps are four functions

_STAGE_COLUMNS = ["stage", "queried", "pseudo-labelled", "remaining"]
_RUN_COLUMNS = ["run", "algorithm", "T", "stages", "labels", "share"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", nargs="?", help="a saved run to check")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--all", action="store_true", help="show every check, not only the closest")
    shown.add_argument("--explain", metavar="ID", help="measure each link of this claim's proof")
    parser.add_argument("--plot", metavar="FILE", help="draw the run in a .png, .pdf or .svg file")
    _add_problem_arguments(parser)
    add_source_arguments(parser, truth=True)


def _add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("built-in problems")
    add = group.add_argument
    add(
        "--problem",
        choices=_PROBLEMS,
        help="linear and ladder run Algorithm 1, and the others run Algorithm 2; ladder and fan "
        "are counted pools (default: linear, ramps, ladder and fan)",
    )
    add("--size", type=_size, metavar="T", help="pool size (default: 10,000, 20,000 or 1e15)")
    add("--seed", type=int, help="the seed of the pool and its labels (default: 0)")
    add(
        "--dimension",
        type=int,
        metavar="D",
        help="the number of features in linear and ladder (default: 2). Above 5, a counted pool "
        "is run only if --problem or --size calls for one",
    )
    add(
        "--alpha",
        type=float,
        help="the exponent of low noise (default: 1 for linear, 2 for ladder and fan)",
    )
    add("--margin", type=float, help="the smallest margin of any point, in place of --alpha")
    add_algorithm_arguments(group)


def _size(text: str) -> int:
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if float(text).is_integer():
            return int(float(text))
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 5000 or 1e12")


def execute(arguments: argparse.Namespace) -> int:
    from bounds.catalogue import claim_with_chain  # sympy is slow to import
    from bounds.ours import certificate

    if arguments.explain is not None:
        claim_with_chain(arguments.explain)  # a wrong id is refused before any run
    if arguments.plot is not None:
        load_matplotlib()  # and so is this
        from bounds import plots

        inputs = given_flags(arguments, ["trace", "pool", "values", "case", "truth"])
        check_outputs([(arguments.plot, plots.PLOT)], inputs.values())
        plots.file_format(arguments.plot)
    if arguments.trace is None:
        _refuse_flags(arguments, _file_flags(), "is for a saved trace; give TRACE too")
        runs = {name: _builtin_run(name, arguments) for name in _chosen(arguments)}
    else:
        _refuse_flags(arguments, _BUILTIN_FLAGS, "is for the built-in problems, not for a trace")
        trace = load_trace(arguments.trace)
        problem, case = problem_for(arguments, trace)
        if arguments.scale is not None:  # the certificate needs it, and the trace may not say
            trace = replace(trace, source={**(trace.source or {}), "scale": arguments.scale})
        prescribed = {} if case is None else prescribed_by(case)
        if others := [name for name in prescribed if getattr(trace, name) != prescribed[name]]:
            tell(f"warning: the trace's {', '.join(others)} is not the case's; using the trace's")
        runs = {arguments.trace: (arguments.trace, trace, problem)}
    if arguments.explain is not None:
        titled = {title: (run, on, _describe(title, run)) for title, run, on in runs.values()}
        return explain_runs(arguments, titled)
    described, reports = {}, {}
    for name, (title, result, problem) in runs.items():
        report = bounds.check(result, problem)
        rows = (row for row in report if row.reason != OTHER_ALGORITHM)
        described[name], reports[name] = _describe(title, result), replace(report, rows=tuple(rows))
        if arguments.trace is not None:
            described[name]["certificate"] = certificate.described(result, problem)
    ok, sentence = all(report.ok for report in reports.values()), summary(*reports.values())
    if arguments.plot is not None:
        drawn = {title: (run, on, reports[name]) for name, (title, run, on) in runs.items()}
        plots.write_plots(arguments.plot, drawn)
    with apart_from(arguments.plot):
        if arguments.json:
            claims = [
                {**asdict(row), "algorithm": described[name]["algorithm"], "run": place}
                for place, name in enumerate(runs)
                for row in reports[name]
            ]
            print_json(
                {"ok": ok, "summary": sentence, "runs": [*described.values()], "claims": claims}
            )
        else:
            _print_reports(described, reports, arguments.all)
            say(sentence)
    return FINE if ok else FAILED


def _file_flags() -> list[str]:
    parser = argparse.ArgumentParser()
    add_source_arguments(parser, truth=True)
    return list(vars(parser.parse_args([])))


def _refuse_flags(arguments: argparse.Namespace, names: list[str], reason: str) -> None:
    for name in names:
        if (value := getattr(arguments, name)) is not None and value is not False:
            raise ValueError(f"{flag(name)} {reason}")


def _chosen(arguments: argparse.Namespace) -> list[str]:
    names = _usual(arguments) if arguments.problem is None else [arguments.problem]
    for given in given_flags(arguments, _LINEAR_FLAGS + ONLY_ALGORITHM_2):
        if not any(given in _PROBLEMS[name][2] for name in names):
            narrowed = arguments.problem is None and arguments.width in _WIDTH_SUITS
            why = f", and --width {arguments.width} runs no other problem" if narrowed else ""
            raise ValueError(f"{flag(given)} does not apply to {' or '.join(names)}{why}")
    return names


def _usual(arguments: argparse.Namespace) -> list[str]:
    """The problems that run if none is named."""
    if arguments.size is not None:
        names = _ORDINARY if arguments.size <= _MOST_ORDINARY else _COUNTED
    else:
        names = (
            _ORDINARY
            if (arguments.dimension or 0) > _MOST_COUNTED_FEATURES
            else _ORDINARY + _COUNTED
        )
    return [one for one in names if one in _WIDTH_SUITS.get(arguments.width, names)]


def _builtin_run(name: str, arguments: argparse.Namespace) -> tuple[str, Any, Any]:
    """The problem's name in words, a run on it, and the problem."""
    make, size, own = _PROBLEMS[name]
    given = partial(given_flags, arguments)
    drawing = {"size": size, **given(["size", "seed", *set(own) & set(_DRAWING_FLAGS)])}
    settings = given([*BOTH_ALGORITHMS, *set(own) - set(_DRAWING_FLAGS)])
    if name in _COUNTED:
        problem = make(**drawing, **({} if given(_NOISE_FLAGS) else {"alpha": _COUNTED_ALPHA}))
        return f"the {name} problem", counted.run(problem, **settings, **given(["seed"])), problem
    instead = "ladder and fan are counted pools, which can be larger"
    refuse_above(drawing["size"], MAX_CELLS, of="points", instead=instead)
    problem = make(**drawing)
    runner = reference.fast if arguments.fast or not arguments.problem else reference
    if name == "linear":
        trace = runner.run_linear(problem.pool, problem.labels, **settings)
        return f"a linear problem with d = {problem.pool.shape[1]}", trace, problem
    trace = runner.run_nonlinear(problem.function_class, problem.labels, **settings)
    return f"the {name} problem", trace, problem


def _describe(name: str, trace: Any) -> dict[str, Any]:
    """Of an ordinary trace, whose stages list their points, or of a counted one."""
    count: Any = len if isinstance(trace, Trace) else lambda copies: int(copies.sum())
    stages, left = [], trace.size
    for number, stage in enumerate(trace.stages, start=1):
        queried, confident = count(stage.queried), count(stage.confident)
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
        "classifier": trace.final_rule,
        "stages": stages,
        "label_count": trace.label_count,
        "final": trace.final,
    }


def _print_reports(runs: dict[str, Any], reports: dict[str, Report], every_row: bool) -> None:
    if every_row:
        for name, run in runs.items():
            _print_run(run)
            _print_paragraph(details(reports[name]))
        return
    if len(runs) == 1:
        _print_run(*runs.values())
    else:
        cells = [[name, *_totals(run)] for name, run in runs.items()]
        print_table(_RUN_COLUMNS, cells, numeric=_RUN_COLUMNS[1:])
    say()
    say("The closest check of each bound (--all shows every one):")
    for line in [*closest(reports).splitlines(), ""]:
        say(line)


def _number(run: dict[str, Any]) -> int:
    return 1 if run["algorithm"] == "linear" else 2


def _totals(run: dict[str, Any]) -> list[str]:
    numbers = _number(run), run["size"], len(run["stages"]), run["label_count"]
    return [*map(show_number, numbers), _share(run["label_count"], run["size"])]


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.3g}%"


def _print_run(run: dict[str, Any]) -> None:
    size, asked = run["size"], run["label_count"]
    given = sum(stage["confident"] for stage in run["stages"])
    say(
        f"Algorithm {_number(run)} on {run['problem']}: T = {size:,}, "
        f"delta = {run['delta']:g}, width {run['width']}"
        + (", ridge classifier" if run["classifier"] == "ridge" else "")
    )
    say()
    cells = [list(map(show_number, stage.values())) for stage in run["stages"]]
    print_table(_STAGE_COLUMNS, cells, numeric=_STAGE_COLUMNS)
    say()
    say(
        f"It asked for {asked:,} labels ({_share(asked, size)}) "
        f"and pseudo-labelled {given:,} points ({_share(given, size)})."
    )
    for line in run["certificate"]["text"].splitlines() if run.get("certificate") else ():
        say(line)


def _print_paragraph(text: str) -> None:
    for line in ["", *text.splitlines(), ""]:
        say(line)

"""`poolproof check`: hold built-in runs, or a saved one, against the judge, claims and links."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import reference
from bounds.claims.report import OTHER_ALGORITHM, closest, details, notes_on
from bounds.commands.algorithm_flags import (
    ALGORITHM_FLAGS,
    BOTH_ALGORITHMS,
    ONLY_ALGORITHM_1,
    ONLY_ALGORITHM_2,
    add_algorithm_arguments,
    flag,
)
from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.explain import draw, explain_runs, links_of
from bounds.commands.output import print_json, print_table, say
from bounds.commands.sources import add_source_arguments, apart_from, given_flags, problem_for
from bounds.commands.validate import add_judging_arguments
from bounds.process import load_matplotlib
from reference import counted
from reference.base.inputs import MAX_CELLS
from reference.base.limits import refuse_above
from reference.base.text import show_number
from reference.files.traces import load_trace
from reference.files.writing import check_outputs
from reference.judge.replay import as_level_and_eta
from reference.problems import bumps, linear, logistic_grid, ramps

if TYPE_CHECKING:  # it imports sympy, which is slow
    from bounds.commands.audit import Audit

NAME = "check"
SUMMARY = "Run both algorithms, or read a trace; judge each run, and test the bounds and proofs."

_JUDGING_FLAGS = ["level", "eta", "tolerance"]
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
    add = parser.add_argument
    add("trace", metavar="TRACE", nargs="?", help="a saved run (default: run built-in problems)")
    add("--plot", metavar="FILE", help="draw the stages and checks in a .png, .pdf or .svg file")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--all", action="store_true", help="show every check and link, not only the closest checks")
    add(
        "--explain",
        metavar="ID",
        help="judge the run; measure only the links of this claim's proof",
    )
    _add_problem_arguments(parser)
    judging = parser.add_argument_group(
        "how to judge a trace",
        "The claims and links use the same tolerance. The claims about greedy picks apply only at "
        "level greedy with no --eta.",
    )
    add_judging_arguments(judging, level=None)
    parser.set_defaults(eta=None, tolerance=None)  # so that an idle one can be refused
    add_source_arguments(parser, truth=True)


def _add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("built-in problems")
    add = group.add_argument
    add(
        "--problem",
        choices=_PROBLEMS,
        help="linear and ladder run Algorithm 1, and the others run Algorithm 2; ladder and fan "
        "are counted pools, which can be huge (default: those of linear, ramps, ladder and fan "
        "that suit --size and --width)",
    )
    add(
        "--size",
        type=_size,
        metavar="T",
        help="the number of points (default: 10,000 for linear and logistic, 20,000 for ramps and "
        "bumps, 1e15 for ladder and fan)",
    )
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
        help="the exponent of low noise: the larger it is, the fewer points lie near the boundary "
        "(default: 1 for linear, 2 for ladder and fan)",
    )
    add("--margin", type=float, help="a hard margin that every point has, in place of --alpha")
    add_algorithm_arguments(group)


def _size(text: str) -> int:
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if float(text).is_integer():
            return int(float(text))
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 5000 or 1e12")


def execute(arguments: argparse.Namespace) -> int:
    from bounds.catalogue import claim_with_chain
    from bounds.commands.audit import audit, judge_small_cases, overall

    if arguments.explain is not None:
        claim_with_chain(arguments.explain)  # a wrong id is refused before any run
    if arguments.plot is not None:
        load_matplotlib()  # and so is a plot that cannot be written
        from bounds import plots

        inputs = given_flags(arguments, ["trace", "pool", "values", "case", "truth"])
        check_outputs([(arguments.plot, plots.PLOT)], inputs.values())
        plots.file_format(arguments.plot)
    if arguments.trace is None:
        _refuse_flags(arguments, _trace_flags(), "is for a saved trace; give TRACE too")
        runs = {name: _builtin_run(name, arguments) for name in _chosen(arguments)}
        audits = {name: audit(*run, only=arguments.explain) for name, run in runs.items()}
    else:
        _refuse_flags(arguments, _BUILTIN_FLAGS, "is for the built-in problems, not for a trace")
        trace = load_trace(arguments.trace)
        judging = {"level": trace.selection, **given_flags(arguments, _JUDGING_FLAGS)}
        as_level_and_eta(judging["level"], arguments.eta or 0)
        problem, case = problem_for(arguments, trace)
        found = audit(arguments.trace, trace, problem, case, only=arguments.explain, **judging)
        audits = {arguments.trace: found}
    ok = all(one.ok for one in audits.values())
    if arguments.explain is not None:
        explain_runs(arguments, list(audits.values()))
    else:
        cases = {} if arguments.trace or arguments.problem else judge_small_cases()
        ok = ok and all(cases.values())
        _report(arguments, audits, overall(audits, cases), ok=ok)
    return FINE if ok else FAILED


def _trace_flags() -> list[str]:
    parser = argparse.ArgumentParser()
    add_source_arguments(parser, truth=True)
    return [*vars(parser.parse_args([])), *_JUDGING_FLAGS]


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
    names = _ORDINARY + _COUNTED
    if arguments.size is not None:
        names = _ORDINARY if arguments.size <= _MOST_ORDINARY else _COUNTED
    elif (arguments.dimension or 0) > _MOST_COUNTED_FEATURES:
        names = _ORDINARY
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


def _report(
    arguments: argparse.Namespace, audits: Mapping[str, Audit], summary: str, *, ok: bool
) -> None:
    runs = {name: one.described() for name, one in audits.items()}
    if arguments.trace is not None:
        runs[arguments.trace]["certificate"] = _certificate(
            audits[arguments.trace], arguments.scale
        )
    draw(arguments.plot, [(one, one.report) for one in audits.values() if not one.unread])
    with apart_from(arguments.plot):
        if not arguments.json:
            (_print_all if arguments.all else _print_closest)(runs, audits)
            _print_paragraph(summary)
            return
        claims = [
            {**asdict(row), "algorithm": one.trace.algorithm, "run": place}
            for place, one in enumerate(audits.values())
            for row in one.report
            if row.reason != OTHER_ALGORITHM
        ]
        found = {"runs": list(runs.values()), "claims": claims, "links": links_of(audits.values())}
        print_json({"ok": ok, "summary": summary, **found})


def _certificate(found: Audit, scale: str | None) -> dict[str, Any] | None:
    from bounds.ours import certificate

    trace = found.trace
    if scale is not None:  # the certificate needs it, and the trace may not say
        trace = replace(trace, source={**(trace.source or {}), "scale": scale})
    return certificate.described(trace, found.problem) if found.conforms else None


def _print_all(runs: dict[str, Any], audits: Mapping[str, Audit]) -> None:
    for place, (name, one) in enumerate(audits.items()):
        if place:
            say()
        _print_run(runs[name])
        for text in [details(one.report), *map(str, one.proofs.values())]:
            _print_paragraph(text)


def _print_closest(runs: dict[str, Any], audits: Mapping[str, Audit]) -> None:
    if len(runs) == 1:
        _print_run(*runs.values())
    else:
        cells = [[name, *_totals(run)] for name, run in runs.items()]
        print_table(_RUN_COLUMNS, cells, numeric=_RUN_COLUMNS[1:])
        for name, one in audits.items():
            if one.conforms is False or one.unread:
                _print_paragraph("\n".join([f"On {name}:", *one.remarks()]))
    if table := closest({name: one.report for name, one in audits.items()}):
        _print_paragraph(f"The closest check of each bound (--all shows every one):\n{table}")
    for line in notes_on([link for one in audits.values() for link in one.links]):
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
    _print_paragraph("\n".join(run["notes"]))
    if run.get("certificate"):
        _print_paragraph(run["certificate"]["text"])


def _print_paragraph(text: str) -> None:
    for line in ["", *text.splitlines()] if text else ():
        say(line)

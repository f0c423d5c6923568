"""`poolproof check`: hold built-in runs, or a saved one, against the judge, claims and links."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import reference
from bounds.commands.algorithm_flags import (
    ALGORITHM_FLAGS,
    BOTH_ALGORITHMS,
    ONLY_ALGORITHM_1,
    ONLY_ALGORITHM_2,
    add_algorithm_arguments,
)
from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.sources import (
    SOURCE_FLAGS,
    add_source_arguments,
    apart_from,
    given_flags,
    problem_for,
    refuse_flags,
)
from bounds.commands.validate import JUDGING_FLAGS, add_judging_arguments
from bounds.process import load_matplotlib
from reference import counted
from reference.base.inputs import MAX_CELLS
from reference.base.limits import refuse_above
from reference.files.traces import load_trace
from reference.files.writing import check_outputs
from reference.judge.replay import as_level_and_eta
from reference.problems import bumps, linear, logistic_grid, ramps

NAME = "check"
SUMMARY = "Run both algorithms, or read a trace; judge each run, and test the bounds and proofs."

_TRACE_FLAGS = [*SOURCE_FLAGS, "truth", *JUDGING_FLAGS]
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("trace", metavar="TRACE", nargs="?", help="a saved run (default: run built-in problems)")
    add("--plot", metavar="FILE", help="draw the stages and checks in a .png, .pdf or .svg file")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--all", action="store_true", help="show every check and link, not only the closest checks")
    add("--explain", metavar="ID", help="judge the run, and measure only this claim's proof")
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
    from bounds.commands.audit import audit
    from bounds.commands.findings import show_checks, show_proof

    if arguments.explain is not None:
        claim_with_chain(arguments.explain)  # a wrong id is refused before any run
    if arguments.plot is not None:
        load_matplotlib()  # and so is a plot that cannot be written
        from bounds import plots

        inputs = given_flags(arguments, ["trace", "pool", "values", "case", "truth"])
        check_outputs([(arguments.plot, plots.PLOT)], inputs.values())
        plots.file_format(arguments.plot)
    if arguments.trace is None:
        refuse_flags(arguments, _TRACE_FLAGS, "{} is for a saved trace; give TRACE too")
        runs = {name: _builtin_run(name, arguments) for name in _chosen(arguments)}
        audits = {name: audit(*run, only=arguments.explain) for name, run in runs.items()}
    else:
        refuse_flags(arguments, _BUILTIN_FLAGS, "{} is for the built-in problems, not for a trace")
        trace = load_trace(arguments.trace)
        judging = {"level": trace.selection, **given_flags(arguments, JUDGING_FLAGS)}
        as_level_and_eta(judging["level"], arguments.eta or 0)
        problem, case = problem_for(arguments, trace)
        found = audit(arguments.trace, trace, problem, case, only=arguments.explain, **judging)
        audits = {arguments.trace: found}
    show = show_checks if arguments.explain is None else show_proof
    with apart_from(arguments.plot):
        return FINE if show(arguments, audits) else FAILED


def _chosen(arguments: argparse.Namespace) -> list[str]:
    """The problem that is named, or else the usual ones that suit the size and the width."""
    names, why = _ORDINARY + _COUNTED, ""
    if arguments.problem is not None:
        names = [arguments.problem]
    elif arguments.size is not None:
        names = _ORDINARY if arguments.size <= _MOST_ORDINARY else _COUNTED
    elif (arguments.dimension or 0) > _MOST_COUNTED_FEATURES:
        names = _ORDINARY
    if arguments.problem is None and arguments.width in _WIDTH_SUITS:
        names = [name for name in names if name in _WIDTH_SUITS[arguments.width]]
        why = f", and --width {arguments.width} runs no other problem"
    used = {flag for name in names for flag in _PROBLEMS[name][2]}
    idle = [flag for flag in _LINEAR_FLAGS + ONLY_ALGORITHM_2 if flag not in used]
    refuse_flags(arguments, idle, "{} does not apply to " + " or ".join(names) + why)
    return names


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

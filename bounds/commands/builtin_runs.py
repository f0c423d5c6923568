"""The built-in problems of `poolproof check`, and the flags that choose among them."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import reference
from reference.active.trace import Trace
from reference.commands.sources import given_flags, word_or_number
from reference.problems import bumps, linear, logistic_grid, ramps
from reference.problems.known import Problem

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
FLAGS = ["problem", "size", "seed", "fast", *_LINEAR_FLAGS, *_RUN_FLAGS, *_NONLINEAR_FLAGS]


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def runs(arguments: argparse.Namespace) -> Iterator[tuple[str, Trace, Problem]]:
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

"""`poolproof validate`: would the definition allow this trace?"""

import argparse
from dataclasses import asdict

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.sources import add_source_arguments, problem_for
from reference.conformance.judge.replay import LEVELS, validate
from reference.conformance.judge.rules import TOLERANCES, as_tolerance
from reference.files.traces import load_trace

NAME = "validate"
SUMMARY = "Judge one trace: replay it against the definition, and name the first rule broken."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="a trace that any program wrote")
    add_judging_arguments(parser)
    add_source_arguments(parser)


def add_judging_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--level",
        choices=LEVELS,
        default="greedy",
        help="each pick has the largest diversity (default), or only exceeds the threshold",
    )
    parser.add_argument(
        "--tolerance",
        type=_tolerance,
        default="float64",
        help="float64 (default), float32, or one number for diversities, margins and losses",
    )


def _tolerance(text: str) -> str | float:
    try:
        chosen = text if text in TOLERANCES else float(text)
        as_tolerance(chosen)
    except ValueError:
        wanted = f"{', '.join(TOLERANCES)} or a number between 0 and 1"
        raise argparse.ArgumentTypeError(f"must be {wanted}, not {text!r}") from None
    return chosen


def execute(arguments: argparse.Namespace) -> int:
    trace = load_trace(arguments.trace)
    problem, case = problem_for(arguments, trace)
    verdict = validate(trace, case or problem, level=arguments.level, tolerance=arguments.tolerance)
    if arguments.json:
        print_json(asdict(verdict))
    else:
        for line in verdict.lines():
            say(line)
    return FINE if verdict else FAILED

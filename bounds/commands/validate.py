"""`poolproof validate`: would the definition allow this trace, or this list of picks?"""

import argparse
from dataclasses import asdict
from typing import Any

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.source_record import Source, read_inputs
from bounds.commands.sources import (
    HEADERS,
    add_source_arguments,
    chosen_source,
    given_flags,
    problem_for,
    refuse_flags,
)
from reference.files.traces import load_trace
from reference.judge.bare_picks import validate_picks
from reference.judge.replay import LEVELS, validate
from reference.judge.rules import PRECISIONS, TOLERANCES, as_tolerance
from reference.judge.verdict import Verdict
from reference.tables.lists import read_picks
from reference.tables.pools import read_pool

NAME = "validate"
SUMMARY = "Judge one trace, or a list of picks, by the definition, and name the first rule broken."

JUDGING_FLAGS = ("level", "eta", "tolerance")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", nargs="?", metavar="TRACE", help="a trace that any program wrote")
    add_judging_arguments(parser)
    add = parser.add_argument_group("in place of a trace, on a pool of any scale").add_argument
    add("--picks", metavar="FILE", help="judge these positions in the pool, from 0, in pick order")
    add(
        "--picks-header",
        choices=HEADERS,
        help="whether a name stands above the picks; needed if they start with 0, as pandas' "
        "files do, and do not conform as they stand",
    )
    add("--ridge", type=float, metavar="R", help="the A in x' A^-1 x starts as R I (default: 1)")
    add("--threshold", type=float, metavar="EPS", help="the diversity at which the picks must end")
    add_source_arguments(parser)


def add_judging_arguments(parser: argparse._ActionsContainer, level: str | None = "greedy") -> None:
    parser.add_argument(
        "--level",
        choices=LEVELS,
        default=level,
        help="whether each pick must have the largest diversity (greedy), or need only exceed the "
        f"threshold (admissible) (default: {level or 'the selection that the trace records'})",
    )
    parser.add_argument(
        "--eta",
        type=float,
        default=0.0,
        help="at level greedy, a pick needs only 1 - ETA of the largest squared diversity "
        "(default: 0)",
    )
    parser.add_argument(
        "--tolerance",
        type=_tolerance,
        default="float64",
        help="how much rounding error to allow: float64 (default), float32, or one number "
        "that serves for diversities, margins and losses",
    )


def _tolerance(text: str) -> str | float:
    try:
        chosen = text if text in TOLERANCES else float(text)
        as_tolerance(chosen)
    except ValueError:
        wanted = f"{', '.join(PRECISIONS)} or a number between 0 and 1"
        raise argparse.ArgumentTypeError(f"must be {wanted}, not {text!r}") from None
    return chosen


def execute(arguments: argparse.Namespace) -> int:
    if (arguments.trace is None) == (arguments.picks is None):
        raise ValueError("give either a TRACE or --picks FILE")
    judge = _judge_trace if arguments.picks is None else _judge_picks
    verdict = judge(arguments, given_flags(arguments, JUDGING_FLAGS))
    if arguments.json:
        print_json(asdict(verdict))
    else:
        for line in verdict.lines():
            say(line)
    return FINE if verdict else FAILED


def _judge_trace(arguments: argparse.Namespace, judging: dict[str, Any]) -> Verdict:
    idle = ("ridge", "threshold", "picks_header")
    refuse_flags(arguments, idle, "{} goes with --picks, not with a trace; leave it out")
    trace = load_trace(arguments.trace)
    problem, case = problem_for(arguments, trace)
    return validate(trace, case or problem, **judging)


def _judge_picks(arguments: argparse.Namespace, judging: dict[str, Any]) -> Verdict:
    source = chosen_source(arguments, Source())
    if arguments.case is not None or not source.files:
        raise ValueError("--picks needs --pool FILE or --values FILE, and takes no --case")
    pool: Any
    if arguments.values is None and source.bandwidth is None:
        pool = read_pool(arguments.pool, source.reading, unit_ball=False).points
        size = len(pool)
    else:
        pool = read_inputs(source, Source()).problem.function_class
        size = pool.size
    settings = given_flags(arguments, ("ridge", "threshold"))
    header = HEADERS.get(arguments.picks_header)
    picks, table = read_picks(arguments.picks, size, header=header)
    verdict = validate_picks(pool, picks, **settings, **judging)
    bare_column = table.lines is not None and not table.names and table.row_count > 1
    if not verdict and header is None and bare_column and picks[0] == 0:
        raise ValueError(
            f"{arguments.picks}: the first 0 may be a pick, or the name that pandas gives a column;"
            " use --picks-header yes if it is a name, and --picks-header no if it is a pick"
        )
    return verdict

"""`poolproof validate`: would the definition allow this trace, or this list of picks?"""

import argparse
from dataclasses import asdict
from typing import Any

import numpy as np

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.sources import add_source_arguments, chosen_source, given_flags, problem_for
from reference.conformance.judge.bare_picks import validate_picks
from reference.conformance.judge.replay import LEVELS, as_eta, validate
from reference.conformance.judge.rules import TOLERANCES, as_tolerance
from reference.conformance.judge.verdict import Verdict
from reference.files.disk import note
from reference.files.tables.columns import as_floats, numeric_columns
from reference.files.tables.pools import read_pool
from reference.files.tables.problems import Source, read_inputs
from reference.files.tables.reader import read_table
from reference.files.traces import load_trace
from reference.support.arrays import Indices

NAME = "validate"
SUMMARY = "Judge one trace, or a list of picks, by the definition, and name the first rule broken."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", nargs="?", metavar="TRACE", help="a trace that any program wrote")
    add_judging_arguments(parser)
    add = parser.add_argument_group("in place of a trace, on a pool of any scale").add_argument
    add("--picks", metavar="FILE", help="row positions from 0, in order, in one column or one row")
    add("--ridge", type=float, metavar="R", help="A starts as R times the identity (default: 1)")
    add("--threshold", type=float, metavar="EPS", help="the picks must end at this diversity")
    add_source_arguments(parser)


def add_judging_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--level",
        choices=LEVELS,
        default="greedy",
        help="each pick has the largest diversity (default), or only exceeds the threshold",
    )
    parser.add_argument(
        "--eta",
        type=_eta,
        default=0.0,
        help="a greedy pick needs only 1 - ETA of the largest squared diversity (default: 0)",
    )
    parser.add_argument(
        "--tolerance",
        type=_tolerance,
        default="float64",
        help="float64 (default), float32, or one number for diversities, margins and losses",
    )


def _eta(text: str) -> float:
    try:
        return as_eta(float(text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be a number in [0, 1), not {text!r}") from None


def _tolerance(text: str) -> str | float:
    try:
        chosen = text if text in TOLERANCES else float(text)
        as_tolerance(chosen)
    except ValueError:
        wanted = f"{', '.join(TOLERANCES)} or a number between 0 and 1"
        raise argparse.ArgumentTypeError(f"must be {wanted}, not {text!r}") from None
    return chosen


def execute(arguments: argparse.Namespace) -> int:
    if (arguments.trace is None) == (arguments.picks is None):
        raise ValueError("give either a TRACE or --picks FILE")
    judge = _judge_trace if arguments.picks is None else _judge_picks
    verdict = judge(arguments, given_flags(arguments, ("level", "eta", "tolerance")))
    if arguments.json:
        print_json(asdict(verdict))
    else:
        for line in verdict.lines():
            say(line)
    return FINE if verdict else FAILED


def _judge_trace(arguments: argparse.Namespace, judging: dict[str, Any]) -> Verdict:
    if given_flags(arguments, ("ridge", "threshold")):
        raise ValueError("--ridge and --threshold go with --picks; a trace has its own")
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
    picks = _read_picks(arguments.picks, size)
    verdict = validate_picks(pool, picks, **settings, **judging)
    if not verdict and picks[0] == 0 and validate_picks(pool, picks[1:], **settings, **judging):
        note(arguments.picks, "it conforms without its first 0; delete that if it is a header")
    return verdict


def _read_picks(path: str, size: int) -> Indices:
    table = read_table(path)
    columns = numeric_columns(table)
    if min(table.row_count, len(columns)) != 1:
        raise ValueError(
            f"{path} has {table.row_count:,} rows and {len(columns):,} columns of numbers; "
            "give the picks alone, in one column or one row"
        )
    picks = as_floats(table, columns)
    for row, column in np.argwhere((picks % 1 != 0) | (picks < 0) | (picks >= size))[:1].tolist():
        problem = f"a pick is a position from 0 to {size - 1}, not {picks[row, column]:.10g}"
        raise table.complaint(row, columns[column], problem)
    return picks.ravel().astype(np.int64)

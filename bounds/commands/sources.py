"""The flags that say where a trace's pool is and how to read it, and the problem they lead to."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np

from bounds.commands.source_record import READING_FLAGS, Source, present, read_inputs
from reference.classes.linear import LinearClass
from reference.files.cases import Case
from reference.files.disk import quoted
from reference.files.writing import own_descriptor
from reference.problems.problem import Problem, Truth
from reference.problems.scaling import METHODS
from reference.running.trace import Trace
from reference.tables.lists import read_truth
from reference.tables.pools import Reading, fingerprint

HEADERS = {"yes": True, "no": False}
_DECIMALS = {"point": ".", "comma": ","}
SOURCE_FLAGS = ("pool", "values", "bandwidth", *READING_FLAGS, "case")


def add_source_arguments(parser: argparse.ArgumentParser, *, truth: bool = False) -> None:
    """The flags that `problem_for` reads."""
    add = parser.add_argument_group("what the trace was run on").add_argument
    add("--pool", metavar="FILE", help="a table with one point to a row")
    add("--values", metavar="FILE", help="a finite class, one function to a row")
    add("--case", metavar="CASE.json", help="a case: the points, labels and required settings")
    if truth:
        add("--truth", metavar="FILE", help="each point's chance of +1, which many claims need")
    add_reading_arguments(parser, "not needed for a trace that 'poolproof run' wrote")


def add_reading_arguments(parser: argparse.ArgumentParser, description: str | None = None) -> None:
    """The flags that `chosen_source` reads, apart from the files."""
    group = parser.add_argument_group("how to read the pool", description)
    add = group.add_argument
    add("--label", metavar="COLUMN", help="the labels' column: a name, or a position (-1 is last)")
    add(
        "--positive",
        metavar="VALUE",
        help="the label that means +1 (run takes the larger by default; to judge a trace that "
        "does not record it, give it unless the labels are 1 and 0, 1 and -1, true and false, "
        "or yes and no)",
    )
    add(
        "--ignore",
        metavar="COLUMN",
        action="append",
        help="leave out a column that is no feature, such as ids or text; may be repeated",
    )
    add_layout_arguments(group)
    add(
        "--scale",
        choices=METHODS,
        help="shrink the points to a length of at most 1: standardise the columns, then divide "
        "each row by the longest row's length (longest) or its own (rows) (default: no scaling)",
    )
    add("--intercept", action="store_true", help="with --scale, add a constant feature")
    add("--bandwidth", type=float, metavar="B", help="use the Gaussian kernel of this bandwidth")


def add_layout_arguments(parser: argparse._ActionsContainer) -> None:
    """The flags that `layout_of` reads."""
    add = parser.add_argument
    add(
        "--header",
        choices=HEADERS,
        help="whether the first row of a text file holds names; "
        "needed if it could be either, as 0,1,2",
    )
    add(
        "--decimal",
        choices=_DECIMALS,
        help="the decimal mark of a text file; needed if no cell shows what 1,250 or 1.250 means",
    )


def layout_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """The layout that the flags give, and the name of one of them, to refuse it for an array."""
    flags = map(flag, given_flags(arguments, ("header", "decimal")))
    return {
        "header": HEADERS.get(arguments.header),
        "decimal": _DECIMALS.get(arguments.decimal),
        "text_flag": next(flags, None),
    }


def apart_from(*outputs: str | None) -> AbstractContextManager[object]:
    """Print to stderr if one of these files went to stdout, so that the file can be read back."""
    taken = any(own_descriptor(output) == 1 for output in outputs if output)
    return redirect_stdout(sys.stderr if taken else sys.stdout)


def word_or_number(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def problem_for(arguments: argparse.Namespace, trace: Trace) -> tuple[Problem, Case | None]:
    """The problem that the flags give for this trace, and its case if it came as one."""
    recorded = Source.from_json(trace.source)
    _require_the_right_files(arguments, trace, recorded)
    case = None if arguments.case is None else _case(arguments.case, recorded)
    if case is not None:
        problem = case.problem()
    else:
        if trace.positive is not None and recorded.reading.positive is None:
            reading = replace(recorded.reading, positive=str(trace.positive))
            recorded = replace(recorded, reading=reading)
        inputs = read_inputs(chosen_source(arguments, recorded), recorded)
        problem, words = inputs.problem, inputs.labels
        known = inputs.source.reading.positive is not None or "labels" in recorded.fingerprints
        if words and not known and not words.are_plain:
            raise ValueError(
                f"the trace does not say which label of {arguments.pool} is +1; give --positive,"
                f" as in --positive {quoted(words.positive or words.negative)}"
            )
        if trace.size != problem.size:
            raise ValueError(
                f"the trace is of {trace.size:,} points, and {arguments.values or arguments.pool}"
                f" has {problem.size:,}; give the file that it was run on"
            )
        if trace.algorithm == "nonlinear" and problem.function_class is None:
            problem = replace(problem, function_class=LinearClass(problem.pool))
    labels = _as_the_trace_reads_them(problem.labels, trace)
    return replace(problem, labels=labels, truth=_truth(arguments, problem.size)), case


def chosen_source(arguments: argparse.Namespace, recorded: Source) -> Source:
    """The files and how to read them: by the flags, and as recorded where there is no flag."""
    flags = given_flags(arguments, READING_FLAGS) | present(layout_of(arguments))
    if arguments.ignore:
        flags["ignore"] = tuple(arguments.ignore)
    reading = replace(Reading() if arguments.pool is None else recorded.reading, **flags)
    if arguments.positive is not None and reading.label is None:
        raise ValueError("--positive has no effect without --label; add that, or leave it out")
    if arguments.ignore and (arguments.pool is None or arguments.values is not None):
        raise ValueError("--ignore has no effect, since no features are read; leave it out")
    bandwidth = recorded.bandwidth if arguments.bandwidth is None else arguments.bandwidth
    before = recorded.reading.scale, recorded.reading.intercept, recorded.bandwidth
    if recorded.fingerprints and (reading.scale, reading.intercept, bandwidth) != before:
        raise ValueError(
            "the trace records another --scale, --intercept or --bandwidth; leave those flags out"
        )
    return Source(reading, bandwidth, given_flags(arguments, ("pool", "values")))


def given_flags(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these flags that were given, as keywords."""
    values = present({name: getattr(arguments, name) for name in names})
    return {name: value for name, value in values.items() if value is not False}


def refuse_flags(arguments: argparse.Namespace, names: Iterable[str], message: str) -> None:
    """Refuse the first of these flags that was given. It takes the place of {} in the message."""
    for name in given_flags(arguments, names):
        raise ValueError(message.format(flag(name)))


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _class_kind(arguments: argparse.Namespace, trace: Trace) -> str:
    if trace.algorithm == "linear":
        return "linear"
    if trace.function_class is not None:
        return trace.function_class
    if arguments.bandwidth is not None:
        return "kernel"
    weighted = any(stage.weights is not None for stage in trace.stages)
    return "linear" if weighted and arguments.values is None else "finite"


def _require_the_right_files(arguments: argparse.Namespace, trace: Trace, recorded: Source) -> None:
    if arguments.case is not None:
        others = [name for name in SOURCE_FLAGS if name != "case"]
        refuse_flags(arguments, others, "a case holds the whole problem; leave out {}")
        return
    kind = _class_kind(arguments, trace)
    role = "values" if kind == "finite" else "pool"
    if getattr(arguments, role) is None or (role == "pool" and arguments.values is not None):
        wanted = f"--{role} {recorded.files.get(role, 'FILE')}"
        raise ValueError(f"this trace is of a {kind} class; give {wanted}, or --case CASE.json")
    if kind == "kernel" and arguments.bandwidth is None and recorded.bandwidth is None:
        raise ValueError(
            "this trace does not record its kernel; give --bandwidth if it is Gaussian,"
            " and otherwise use the Python interface"
        )
    if kind == "linear" and arguments.bandwidth is not None:
        raise ValueError("this trace is of a linear class; leave out --bandwidth")


def _case(path: str, recorded: Source) -> Case:
    case = Case.load(path)
    part, table = ("values", case.values) if case.pool is None else ("points", case.pool)
    found = {part: fingerprint(np.asarray(table)), "labels": fingerprint(case.labels)}
    recorded.confirm(found, path, "case")
    return case


def _as_the_trace_reads_them(signs: Any, trace: Trace) -> Any:
    """Whoever checks a trace takes its `positive` for +1 among the problem's labels."""
    if signs is None or trace.positive is None:
        return signs
    negative = 1 if trace.positive == -1 else -1
    return [trace.positive if sign > 0 else negative for sign in signs.tolist()]


def _truth(arguments: argparse.Namespace, size: int) -> Truth | None:
    if (path := getattr(arguments, "truth", None)) is None:
        return None
    truth = read_truth(path)
    if len(truth.probabilities) != size:
        raise ValueError(
            f"{path} has {len(truth.probabilities):,} probabilities; it needs {size:,},"
            " one for each point. If its first line is the name 0 that pandas writes, remove it"
        )
    return truth

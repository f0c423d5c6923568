"""`poolproof run`: either algorithm on the user's own table.

`execute` reads the table, runs, and reports the same facts as JSON or as text.
"""

import argparse
import contextvars
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bounds.commands.algorithm_flags import (
    ALGORITHM_FLAGS,
    ONLY_ALGORITHM_1,
    ONLY_ALGORITHM_2,
    add_algorithm_arguments,
    flag,
)
from bounds.commands.output import print_json, print_table, say, tell
from bounds.commands.source_record import Inputs, Source, read_inputs
from bounds.commands.sources import (
    add_reading_arguments,
    apart_from,
    chosen_source,
    given_flags,
    word_or_number,
)
from reference import fast
from reference.base.progress import listening, report_progress
from reference.base.text import show_number
from reference.classes.finite import FiniteClass
from reference.classes.linear import LinearClass
from reference.files.cases import Case, prescribed_by
from reference.files.disk import quoted
from reference.files.traces import save_trace
from reference.files.writing import check_outputs, format_kind
from reference.running import runs
from reference.running.trace import RULE_SETTINGS, Trace
from reference.tables.cells import listed
from reference.tables.columns import Labels
from reference.tables.pools import Pool

NAME = "run"
SUMMARY = "Run an algorithm on your own table, asking its label column for labels."

_HINT = "this is the plain reference; --fast makes the same picks sooner"
_SECONDS_BEFORE_HINT = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pool", metavar="POOL", help="a CSV, TSV, .npy or .npz table of points")
    add_reading_arguments(parser)
    group = parser.add_argument_group("the algorithm")
    add = group.add_argument
    add(
        "--algorithm",
        choices=["linear", "nonlinear"],
        help="linear is Algorithm 1, and nonlinear is Algorithm 2 (default: linear, or nonlinear "
        "with --values or --bandwidth)",
    )
    add("--values", metavar="FILE", help="a finite class, one function to a row")
    add_algorithm_arguments(group)
    add = parser.add_argument_group("files to write").add_argument
    add("--trace", metavar="OUT.json", help="save the run, for validate and check")
    add("--write-case", metavar="OUT.json", help="save the scaled problem for another program")


def execute(arguments: argparse.Namespace) -> int:
    from bounds.ours import certificate  # sympy is slow to import

    nonlinear = _is_nonlinear(arguments)
    if arguments.label is None:
        raise ValueError(
            "say which column holds the labels: --label NAME, or --label -1 for the last"
        )
    linear_class = arguments.values is None and arguments.bandwidth is None
    if arguments.write_case is not None and nonlinear and linear_class:
        raise ValueError(
            "a case for Algorithm 2 holds a finite class or a kernel; leave out --write-case"
        )
    if arguments.width == "finite" and arguments.values is None:
        raise ValueError("--width finite is for Algorithm 2 on a finite class; give --values")
    if arguments.write_case is not None and (
        arguments.width == "narrow" or arguments.classifier == "ridge"
    ):
        raise ValueError(
            "a case cannot hold --width narrow or --classifier ridge; leave out --write-case"
        )
    if nonlinear and (strays := [*given_flags(arguments, ONLY_ALGORITHM_1)]):
        raise ValueError(f"{flag(strays[0])} belongs to Algorithm 1; leave it out")
    outputs = [
        (arguments.trace, format_kind("poolproof-trace")),
        (arguments.write_case, format_kind("poolproof-case")),
    ]
    check_outputs(outputs, [arguments.pool, arguments.values])
    inputs = read_inputs(chosen_source(arguments, Source()), Source())
    assert inputs.labels is not None

    names, scaling = (inputs.pool.names, inputs.pool.scaling) if inputs.pool else ((), None)
    trace = replace(
        _run(arguments, inputs, nonlinear),
        positive=_positive(inputs.labels),
        source=inputs.source.to_json(names, scaling),
    )
    if arguments.trace is not None:
        save_trace(trace, arguments.trace)
    if arguments.write_case is not None:
        _case(Path(arguments.pool).name, trace, inputs).save(arguments.write_case)
    summary = summarise(trace, inputs.pool, inputs.labels)
    summary["certificate"] = certificate.described(trace, inputs.problem)
    summary |= {"trace": arguments.trace, "case": arguments.write_case}
    if arguments.json:
        print_json(summary)
    else:
        with apart_from(arguments.trace, arguments.write_case):
            print_summary(summary)
    return 0


def _is_nonlinear(arguments: argparse.Namespace) -> bool:
    if arguments.algorithm is None and (arguments.values or arguments.bandwidth is not None):
        return True
    if arguments.algorithm == "nonlinear":
        return True
    for name in ("values", "bandwidth", *ONLY_ALGORITHM_2):
        if getattr(arguments, name) is not None:
            raise ValueError(f"{flag(name)} belongs to Algorithm 2; use --algorithm nonlinear")
    return False


def _run(arguments: argparse.Namespace, inputs: Inputs, nonlinear: bool) -> Trace:
    problem = inputs.problem
    twin = fast if arguments.fast else runs
    settings = given_flags(arguments, ALGORITHM_FLAGS)
    run: Callable[..., Trace] = twin.run_nonlinear if nonlinear else twin.run_linear
    subject = (problem.function_class or LinearClass(problem.pool)) if nonlinear else problem.pool
    with _hinting(None if arguments.fast else _HINT):
        return run(subject, problem.labels, **settings)


@contextmanager
def _hinting(hint: str | None) -> Iterator[None]:
    """Pass progress on to the display, and give the hint once the run has taken a while."""
    outside, start = contextvars.copy_context(), time.monotonic()

    def listener(activity: str, done: int, total: int | None) -> None:
        nonlocal hint
        if hint and time.monotonic() - start >= _SECONDS_BEFORE_HINT:
            tell(hint)
            hint = None
        outside.run(report_progress, activity, done, total)

    with listening(listener):
        yield


def _positive(labels: Labels) -> Any:
    """What Python's `positive=` would be for this column: None where none is needed."""
    if labels.positive is None:
        return None
    value = word_or_number(labels.positive)
    if value == 1 or labels.positive.lower() == "true":
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else labels.positive


def _case(name: str, trace: Trace, inputs: Inputs) -> Case:
    function_class = inputs.problem.function_class
    held = RULE_SETTINGS.keys() & {field.name for field in fields(Case)}
    case = Case(
        id=name,
        **{setting: getattr(trace, setting) for setting in held},
        pool=inputs.problem.pool,
        values=function_class.values if isinstance(function_class, FiniteClass) else None,
        kernel=None if inputs.source.bandwidth is None else "gaussian",
        bandwidth=inputs.source.bandwidth,
        labels=inputs.problem.labels,
    )
    for setting, value in prescribed_by(case).items():
        if getattr(trace, setting) != value:
            raise ValueError(f"a case cannot hold this {setting}; leave out --write-case")
    return case


_SCALINGS = {
    None: "as in the file",
    "longest": "standardised, then divided by the longest row",
    "rows": "standardised, then each row brought to length 1",
}
_FINALS = {
    "pseudo-labels": "fitted to the pseudo-labels",
    "soft-margin": "a soft-margin SVM, since the pseudo-labels are not separable",
    "queried-labels": "fitted to the queried labels, since there are no pseudo-labels",
    "consistent-ridge": "ridge on the queried labels, held to agree with the pseudo-labels",
    "plain-ridge": "ridge on the queried labels alone, since the pseudo-labels are not separable",
}
_COLUMNS = {
    "stage": "stage",
    "threshold": "threshold",
    "queried": "queried",
    "confident": "pseudo-labelled",
    "wrong_pseudo_labels": "of those, wrong",
    "remaining": "remaining",
}


def summarise(trace: Trace, pool: Pool | None, labels: Labels) -> dict[str, Any]:
    """Errors are counted against the file's labels, which may themselves be noisy."""
    stages, remaining = [], trace.size
    for number, stage in enumerate(trace.stages, 1):
        remaining -= len(stage.queried) + len(stage.confident)
        wrong = int(np.sum(stage.pseudo_labels != labels.signs[stage.confident]))
        row = number, stage.threshold, len(stage.queried), len(stage.confident), wrong, remaining
        stages.append(dict(zip(_COLUMNS, row, strict=True)))
    errors = int(np.sum(trace.predictions != labels.signs))
    batch = trace.batch_size
    batches = sum(-(-len(stage.queried) // batch) for stage in trace.stages) if batch else None
    scaling = pool.scaling if pool else None
    settings = ("algorithm", "function_class", "size", "delta", "width", "omega", "empty_stage")
    return {
        **{name: getattr(trace, name) for name in settings},
        "features": list(pool.names) if pool else None,
        "scale": scaling.method if scaling else None,
        "intercept": scaling is not None and scaling.intercept,
        "positive": labels.positive,
        "negative": labels.negative,
        "stages": stages,
        "label_count": trace.label_count,
        "batch_size": batch,
        "batch_count": batches,
        "classifier": trace.final_rule,
        "final": trace.final,
        "error_count": errors,
        "error": errors / trace.size,
    }


def print_summary(summary: dict[str, Any]) -> None:
    size, count = summary["size"], summary["label_count"]
    number = 1 if summary["algorithm"] == "linear" else 2
    settings = [name for name in ("delta", "width", "omega") if summary[name] is not None]
    shown = ", ".join(f"{name} {_setting(summary[name])}" for name in settings)
    say(f"Algorithm {number} on {size:,} points, {summary['function_class']} class, {shown}")
    if (features := summary["features"]) is not None:
        intercept = " and an intercept" if summary["intercept"] else ""
        say(f"Features: {listed(features)}{intercept}; {_SCALINGS[summary['scale']]}")
    signs = {"+1": summary["positive"], "-1": summary["negative"]}
    say("Labels: " + ", ".join(f"{quoted(v)} is {k}" for k, v in signs.items() if v is not None))
    say()
    rows = [[show_number(stage[key]) for key in _COLUMNS] for stage in summary["stages"]]
    print_table(list(_COLUMNS.values()), rows, numeric=_COLUMNS.values())
    say()
    say(f"Labels asked for: {count:,} of {size:,} ({count / size:.1%})")
    if summary["batch_size"] is not None:
        batches, batch = summary["batch_count"], summary["batch_size"]
        say(f"Batches: {batches:,} of up to {batch:,}, billed as {batches * batch:,} labels")
    say(f"Final classifier: {_FINALS[summary['final']]}")
    say(f"Error against the file's labels: {summary['error_count']:,} ({summary['error']:.2%})")
    if summary["final"] == "queried-labels" and summary["width"] == "paper":
        say(
            "The paper's width saves labels only on large pools; --width 1 can save more, but has "
            "no guarantee."
        )
    for line in summary["certificate"]["text"].splitlines() if summary["certificate"] else ():
        say(line)
    for kind in ("trace", "case"):
        if summary[kind] is not None:
            say(f"Wrote the {kind} to {summary[kind]}")


def _setting(value: str | float) -> str:
    return value if isinstance(value, str) else show_number(value)

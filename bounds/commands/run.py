"""`poolproof run`: either algorithm on the user's own table."""

import argparse
import time
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bounds.commands.algorithm_flags import (
    ALGORITHM_FLAGS,
    ONLY_ALGORITHM_1,
    ONLY_ALGORITHM_2,
    add_algorithm_arguments,
)
from bounds.commands.dispatch import FINE
from bounds.commands.output import print_json, print_stages, say, stage_counts, tell
from bounds.commands.source_record import Inputs, Source, read_inputs
from bounds.commands.sources import (
    add_reading_arguments,
    apart_from,
    chosen_source,
    given_flags,
    refuse_flags,
    word_or_number,
)
from reference import fast
from reference.base.text import show_number
from reference.classes.finite import FiniteClass
from reference.classes.linear import LinearClass
from reference.files.cases import Case
from reference.files.disk import quoted
from reference.files.traces import save_trace
from reference.files.writing import check_outputs, format_kind
from reference.running import runs
from reference.running.trace import RULE_SETTINGS, Trace
from reference.tables.cells import listed
from reference.tables.columns import Labels

NAME = "run"
SUMMARY = "Run an algorithm on your own table, asking its label column for labels."

_CLASS_FLAGS = ["values", "bandwidth"]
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

    own_class = bool(given_flags(arguments, _CLASS_FLAGS))
    nonlinear = own_class if arguments.algorithm is None else arguments.algorithm == "nonlinear"
    _check_flags(arguments, nonlinear=nonlinear, own_class=own_class)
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
    summary = _summary(trace, inputs, inputs.labels)
    summary["certificate"] = certificate.described(trace, inputs.problem)
    summary |= {"trace": arguments.trace, "case": arguments.write_case}
    if arguments.json:
        print_json(summary)
    else:
        with apart_from(arguments.trace, arguments.write_case):
            _print_summary(summary)
    return FINE


def _check_flags(arguments: argparse.Namespace, *, nonlinear: bool, own_class: bool) -> None:
    if nonlinear:
        refuse_flags(arguments, ONLY_ALGORITHM_1, "{} belongs to Algorithm 1; leave it out")
    else:
        foreign = _CLASS_FLAGS + ONLY_ALGORITHM_2
        refuse_flags(arguments, foreign, "{} belongs to Algorithm 2; use --algorithm nonlinear")
    if arguments.label is None:
        raise ValueError("name the column of labels: --label NAME, or --label -1 for the last")
    if nonlinear and not own_class:
        message = "a case for Algorithm 2 holds a finite class or a kernel; leave out {}"
        refuse_flags(arguments, ["write_case"], message)
    if arguments.width == "narrow" or arguments.classifier == "ridge":
        message = "a case cannot hold --width narrow or --classifier ridge; leave out {}"
        refuse_flags(arguments, ["write_case"], message)


def _run(arguments: argparse.Namespace, inputs: Inputs, nonlinear: bool) -> Trace:
    problem = inputs.problem
    twin = fast if arguments.fast else runs
    settings = given_flags(arguments, ALGORITHM_FLAGS)
    run: Callable[..., Trace] = twin.run_nonlinear if nonlinear else twin.run_linear
    subject = (problem.function_class or LinearClass(problem.pool)) if nonlinear else problem.pool
    start = time.monotonic()
    trace = run(subject, problem.labels, **settings)
    if not arguments.fast and time.monotonic() - start >= _SECONDS_BEFORE_HINT:
        tell("this was the plain reference; --fast makes the same picks sooner")
    return trace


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
    return Case(
        id=name,
        **{setting: getattr(trace, setting) for setting in held},
        pool=inputs.problem.pool,
        values=function_class.values if isinstance(function_class, FiniteClass) else None,
        kernel=None if inputs.source.bandwidth is None else "gaussian",
        bandwidth=inputs.source.bandwidth,
        labels=inputs.problem.labels,
    )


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


def _summary(trace: Trace, inputs: Inputs, labels: Labels) -> dict[str, Any]:
    """Errors are counted against the file's labels, which may themselves be noisy."""
    stages = stage_counts(trace)
    for row, stage in zip(stages, trace.stages, strict=True):
        wrong = stage.pseudo_labels != labels.signs[stage.confident]
        row |= {"threshold": stage.threshold, "wrong_pseudo_labels": int(wrong.sum())}
    errors = int(np.sum(trace.predictions != labels.signs))
    batch = trace.batch_size
    batches = sum(-(-len(stage.queried) // batch) for stage in trace.stages) if batch else None
    settings = ("algorithm", "function_class", "size", "delta", "width", "omega", "empty_stage")
    return {
        **{name: getattr(trace, name) for name in settings},
        "features": inputs.pool.names if inputs.pool else None,
        "scale": inputs.source.reading.scale,
        "intercept": inputs.source.reading.intercept,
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


def _print_summary(summary: dict[str, Any]) -> None:
    size, count = summary["size"], summary["label_count"]
    number = 1 if summary["algorithm"] == "linear" else 2
    shown = ", ".join(
        f"{name} {value if isinstance(value, str) else show_number(value)}"
        for name in ("delta", "width", "omega")
        if (value := summary[name]) is not None
    )
    say(f"Algorithm {number} on {size:,} points, {summary['function_class']} class, {shown}")
    if (features := summary["features"]) is not None:
        intercept = " and an intercept" if summary["intercept"] else ""
        say(f"Features: {listed(features)}{intercept}; {_SCALINGS[summary['scale']]}")
    signs = {"+1": summary["positive"], "-1": summary["negative"]}
    say("Labels: " + ", ".join(f"{quoted(v)} is {k}" for k, v in signs.items() if v is not None))
    say()
    print_stages(summary["stages"])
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

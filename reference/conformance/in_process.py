"""A program that is a Python function, and the oracle that it gets its labels from."""

import itertools
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from reference.active.trace import Trace
from reference.conformance.form import as_trace
from reference.conformance.trials import Program
from reference.conformance.verdict import BrokenRuleError
from reference.files.cases import Case
from reference.files.limits import MOST_STAGES
from reference.support.inputs import as_indices

Run = Callable[[dict[str, Any], Callable[[Any], Any]], Any]

_FRAMES_SHOWN = 4


def as_program(run: Run) -> Program:
    def program(case: Case) -> Trace:
        document, asked = case.to_json(), np.zeros(case.size, dtype=np.int64)
        del document["labels"]
        calls = itertools.count()

        def oracle(indices: Any) -> Any:
            """The labels of some pool positions, or of one."""
            if next(calls) > 2 * (case.size + MOST_STAGES):
                raise RuntimeError("the oracle is still being called; does the run ever stop?")
            given = list(indices) if isinstance(indices, set | frozenset | Iterator) else indices
            points = as_indices(np.atleast_1d(given), "the query", case.size, repeats=True)
            np.add.at(asked, points, 1)
            return case.labels[points] if np.ndim(given) else int(case.labels[points[0]])

        with blaming_the_program():
            result = run(document, oracle)
        try:
            trace = as_trace(result)
        except ValueError as error:
            raise BrokenRuleError("format", f"the result cannot be read: {error}") from None
        _judge_queries(trace, asked)
        return trace

    return program


@contextmanager
def blaming_the_program() -> Iterator[None]:
    """An exception inside the block is the program's crash."""
    try:
        yield
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__, limit=-_FRAMES_SHOWN))
        message = f"the program raised {type(error).__name__}: {error}"
        raise BrokenRuleError("crash", message, notes=tuple(frames.splitlines())) from error


def _judge_queries(trace: Trace, asked: Any) -> None:
    queried = [point for stage in trace.stages for point in stage.queried.ravel().tolist()]
    if len(set(queried)) < len(queried) or not all(0 <= point < len(asked) for point in queried):
        return  # the replay rejects this trace, and says more about why
    listed = np.isin(np.arange(len(asked)), queried)
    if (wrong := np.flatnonzero(asked != listed)).size:
        point = wrong[0]
        if not listed[point]:
            cause = "was asked for, but the trace does not list the point as queried"
        elif asked[point]:
            cause = f"was asked for {asked[point]} times, and each label can be asked for once"
        else:
            cause = "is in the trace, but was never asked for"
        message = f"the label of point {point} {cause}"
        raise BrokenRuleError(
            "oracle", message, point=point, found=asked[point], allowed=int(listed[point])
        )

"""Runs a program on a case and judges the result, wherever the program lives."""

from collections.abc import Callable
from dataclasses import dataclass

from reference.active.trace import Trace
from reference.conformance.judge import validate
from reference.conformance.verdict import BrokenRuleError, Verdict
from reference.files.cases import Case

# Raises BrokenRuleError if the program gives no trace.
Program = Callable[[Case], Trace]


@dataclass(frozen=True)
class Trial:
    case: Case
    verdict: Verdict
    trace: Trace | None = None


def try_case(program: Program, case: Case, level: str, tolerance: str | float) -> Trial:
    try:
        trace = program(case)
    except BrokenRuleError as broken:
        return Trial(case, broken.verdict)
    return Trial(case, validate(trace, case, level=level, tolerance=tolerance), trace)

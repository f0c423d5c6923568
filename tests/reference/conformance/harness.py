"""Puts a program through the shipped cases and the peeking test, without starting a process."""

from dataclasses import replace
from functools import cache

from reference.conformance import drawn, generated
from reference.conformance.axes import extremes
from reference.conformance.cases import as_algorithms, reference_trace, shipped_cases
from reference.conformance.peeking import look_for_peeking
from reference.conformance.programs import as_program, try_case
from reference.files.traces import trace_from_json, trace_to_json
from tests.reference.conformance.plain import SETTINGS
from tests.reference.conformance.wrong import Peeker

CASES = {case.id: case for case in shipped_cases()}


def leave_out_the_middle_cases(monkeypatch):
    """These, the axes and the draws take longer than the rest, and have tests of their own."""
    monkeypatch.setattr(drawn, "DRAWS", 0)
    small = tuple(recipe for recipe in generated.DEFAULT if "-middle-" not in recipe.id)
    monkeypatch.setattr(generated, "DEFAULT", small)
    monkeypatch.setattr(extremes, "DEFAULT", ())


@cache
def solved(name):
    """A fixed case, and the reference's trace of it."""
    return CASES[name], reference_trace(CASES[name])


def program_for(run):
    """Most programs go through the oracle. One that peeks needs the whole case, as from a file."""
    if not issubclass(run.__self__, Peeker):
        return as_program(run)
    return lambda case: trace_from_json(run(case.to_json(), case.labels.take))


@cache
def first_failure(run, algorithm, level="greedy", tolerance="float64", peeking=True):
    program, trials = program_for(run), []
    for case in (case for case in shipped_cases() if case.algorithm in as_algorithms(algorithm)):
        trials.append(try_case(program, case, level, tolerance))
        if not trials[-1].verdict:
            return trials[-1]
    if not peeking:
        return None
    found = look_for_peeking(program, trials)
    assert found.untested is None
    return found.failures[0] if found.failures else None


def with_stage(trace, index, **changes):
    stages = list(trace.stages)
    stages[index] = replace(stages[index], **changes)
    return replace(trace, stages=stages)


def required_only(trace):
    """The trace's JSON form, without its optional keys."""
    document = trace_to_json(trace)
    lists = ("queried", "labels", "confident", "pseudo_labels")
    stages = [{key: stage[key] for key in lists} for stage in document["stages"]]
    keys = ("format", "version", "size", *SETTINGS)
    return {key: document[key] for key in keys if key in document} | {"stages": stages}

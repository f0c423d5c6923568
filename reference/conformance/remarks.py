"""What a verdict says beside yes or no: how close the run came, and what it could not show."""

from reference.active.algorithms import class_name
from reference.active.trace import Trace
from reference.conformance.definition import Replay
from reference.conformance.final import gives_output
from reference.conformance.form import SETTINGS
from reference.conformance.verdict import Verdict
from reference.problems.known import Problem


def pass_summary(replay: Replay, trace: Trace) -> str:
    confident = sum(len(stage.confident) for stage in trace.stages)
    deviations = ", ".join(f"{name} {size:.2g}" for name, size in replay.deviations.items())
    return (
        f"{_counted(len(trace.stages), 'stage')}, {_counted(trace.label_count, 'pick')} and "
        f"{_counted(confident, 'pseudo-label')} at level {replay.level}; "
        f"largest deviations: {deviations}"
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def pass_notes(replay: Replay, trace: Trace) -> list[str]:
    gaps = {
        "one stage only": len(trace.stages) == 1,
        "nothing queried": trace.label_count == 0,
        "every point queried": trace.label_count == trace.size,
        "nothing pseudo-labelled": not any(len(stage.confident) for stage in trace.stages),
        "no final classifier given": not gives_output(trace),
    }
    notes = []
    if any(gaps.values()):
        notes.append(f"Not exercised: {'; '.join(gap for gap in gaps if gaps[gap])}.")
    if class_name(replay.function_class) is None:
        notes.append("The diversities and fits are the class's own, and were taken as given.")
    return notes


def failure_notes(trace: Trace, verdict: Verdict) -> list[str]:
    if verdict.rule == "pick-not-greedy" and trace.selection == "admissible":
        return ["The trace claims only admissible picks; to judge that, use level 'admissible'."]
    return []


def settings_notes(trace: Trace, problem: Problem) -> list[str]:
    """Without a case a trace names its own rules, so the reader has to see them."""
    given = (f"{name} {value}" for name in SETTINGS if (value := getattr(trace, name)) is not None)
    notes = [f"Judged by the trace's own settings: {', '.join(given)}."]
    if problem.labels is None:
        notes.append("The labels could not be checked, since the problem has none.")
    return notes

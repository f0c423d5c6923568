"""`validate`: replays a trace against the definition, following the trace's own picks.

First come the trace's form and, against a case, its settings; then each stage; then the output.
Beside yes or no, the verdict says how close the run came, and what it could not show.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from reference.base.arrays import Mask, ignoring_underflow
from reference.base.inputs import as_choice, as_number
from reference.base.labels import LabelCode
from reference.classes.built_in import is_inherited, name_in_traces
from reference.files.cases import Case, prescribed_by
from reference.files.traces import check_settings, trace_from_json
from reference.judge import rules
from reference.judge.final import gives_output, judge_final
from reference.judge.fits import judge_confident, stage_fits
from reference.judge.picks import COARSER_NOTE, PickJudge
from reference.judge.rules import (
    FLOAT32,
    FLOAT32_CAPS,
    RECORDED_SETTING,
    RECORDED_THRESHOLD,
    Replay,
    Tolerance,
    as_tolerance,
)
from reference.judge.verdict import NOT_JUDGED, BrokenRuleError, Verdict
from reference.problems.problem import Problem, as_problem, class_of_run
from reference.running.trace import RULE_SETTINGS, Stage, Trace

LEVELS = ("greedy", "admissible")
# What a user may override, each with the methods that it is computed from.
_PARTS = {"squared_diversity": (), "fit": (), "final_model": ("fit",)}
_ONLY_ADMISSIBLE = "The trace claims only admissible picks; to judge that, use level 'admissible'."
FLOAT32_NOTE = (
    "This one run is within tolerance 'float32'. That matters only if the program computes in "
    "single precision, since a logic error can be as small on one run."
)


@ignoring_underflow
def validate(
    trace: Any,
    problem: Any,
    *,
    level: str = "greedy",
    eta: float = 0,
    tolerance: str | float = "float64",
) -> Verdict:
    """Would the definition allow this run? Returns a `Verdict`, which is true if so.

    trace: a `Trace`, or its JSON form.
    problem: a `Case`, whose settings the trace must repeat; a `Problem`; or a bare pool or class.
    level: "greedy" picks have the largest diversity; "admissible" ones only exceed the threshold.
    eta: at level "greedy", a pick needs only 1 - eta of the largest squared diversity.
    tolerance: "float64", "float32", or one number for every comparison.

    >>> import reference
    >>> pool = [[0.6, 0.0], [1.0, 0.0], [0.0, 0.8]]
    >>> trace = reference.run_linear(pool, [1, 1, -1], width=1)
    >>> validate(trace, pool).conforms
    True
    >>> verdict = validate(trace, [[1.0, 0.0], [0.6, 0.0], [0.0, 0.8]])
    >>> verdict.rule, verdict.stage, verdict.step
    ('pick-not-greedy', 1, 1)
    """
    level, eta = as_level_and_eta(level, eta)
    allowance, trace = as_tolerance(tolerance), as_trace(trace)
    if isinstance(problem, dict):
        problem = Case.from_json(problem)
    case = problem if isinstance(problem, Case) else None
    problem = as_problem(problem)
    return with_float32_note(
        lambda at: _replay(trace, problem, case, PickJudge(level, eta, at)), allowance
    )


def as_level_and_eta(level: str, eta: float) -> tuple[str, float]:
    level, eta = as_choice(level, "level", LEVELS), as_number(eta, "eta", "[0, 1)")
    if eta and level == "admissible":
        raise ValueError("eta has no effect at level admissible; leave it out")
    return level, eta


def with_float32_note(judge: Callable[[Tolerance], Verdict], tolerance: Tolerance) -> Verdict:
    """The verdict at this tolerance. A failure says so if coarser arithmetic could explain it."""
    verdict = judge(tolerance)
    wider, note = (FLOAT32_CAPS, COARSER_NOTE) if tolerance == FLOAT32 else (FLOAT32, FLOAT32_NOTE)
    with suppress(ValueError):  # the second look goes further, and may meet a bad label there
        if not verdict and note not in verdict.notes and judge(wider):
            return replace(verdict, notes=(note, *verdict.notes))
    return verdict


def _replay(trace: Trace, problem: Problem, case: Case | None, picks: PickJudge) -> Verdict:
    allowance = picks.tolerance
    notes = [] if case else settings_notes(trace, problem)
    try:
        if trace.misspelling:
            raise BrokenRuleError("format", trace.misspelling)
        if case:
            trace = settings_of_case(trace, case, allowance)
        exact = case is not None and case.exact
        replay = Replay(trace, class_of_run(trace, problem), allowance, exact)
        judge_form(trace)
        # Weights far too large overflow, and then fail their comparison.
        with np.errstate(over="ignore", invalid="ignore"):
            _judge_stages(replay, picks, trace, problem)
            judge_final(replay, trace)
    except BrokenRuleError as broken:
        if broken.verdict.rule == "pick-not-greedy" and trace.selection == "admissible":
            broken.note(_ONLY_ADMISSIBLE)
        broken.note(*notes)
        return picks.with_shortfall(broken.verdict)
    confident = sum(len(stage.confident) for stage in trace.stages)
    judged = (
        f"{with_noun(len(trace.stages), 'stage')}, {with_noun(trace.label_count, 'pick')} and "
        f"{with_noun(confident, 'pseudo-label')}"
    )
    return picks.passed(judged, replay.deviations, (*pass_notes(replay, trace), *notes))


def as_trace(value: object) -> Trace:
    if isinstance(value, Trace):
        check_settings(value)
        return value
    if not isinstance(value, Mapping):
        raise ValueError(
            f"a trace must be a Trace or its JSON form as a dict, not {type(value).__name__}; "
            "read a file with reference.load_trace, or give a counted run to counted.expand"
        )
    return trace_from_json(value)


def settings_of_case(trace: Trace, case: Case, tolerance: Tolerance) -> Trace:
    """The trace with the case's own settings, from which it may differ by rounding only."""
    settings = prescribed_by(case)
    if case.algorithm == "nonlinear" and trace.function_class is not None:
        settings["function_class"] = "kernel" if case.kernel else "finite"
    if case.kernel:
        del settings["pseudo_dimension"]  # a kernel's K_l has no use for V
    for name, allowed in settings.items():
        if not _same(found := getattr(trace, name), allowed, tolerance):
            message = f"the trace's {name} is {found!r}, and the case's is {allowed!r}"
            raise BrokenRuleError("settings", message, found=found, allowed=allowed)
    return replace(trace, **settings, positive=None)  # a case's labels are already signs


def _same(found: Any, allowed: Any, tolerance: Tolerance) -> bool:
    if isinstance(found, float) and isinstance(allowed, float):
        return math.isclose(found, allowed, rel_tol=min(tolerance.diversity, RECORDED_SETTING))
    return bool(found == allowed)


def judge_form(trace: Trace) -> None:
    """A file is checked as it is loaded, but a `Trace` can be built with anything in it."""
    for number, stage in enumerate(trace.stages, start=1):
        for name, labels in (("queried", stage.labels), ("confident", stage.pseudo_labels)):
            points = getattr(stage, name)
            if np.ndim(points) != 1 or np.shape(labels) != points.shape:
                message = f"{name} must be a flat list of points, with one label for each"
                raise BrokenRuleError("format", message, stage=number)
            if (outside := points[(points < 0) | (points >= trace.size)]).size:
                message = f"{name} holds {outside[0]}, outside the pool's 0 to {trace.size - 1}"
                raise BrokenRuleError("format", message, stage=number, point=outside[0])
    if isinstance(trace.width, tuple) and len(trace.width) != len(trace.stages):
        raise BrokenRuleError("format", "a list of widths must have one for each stage")
    for weights in (trace.weights, *(stage.weights for stage in trace.stages)):
        if weights is not None and (weights.ndim != 1 or not np.isfinite(weights).all()):
            raise BrokenRuleError("format", "weights must be a flat list of finite numbers")
    if trace.predictions is not None and trace.predictions.shape != (trace.size,):
        raise BrokenRuleError("format", f"predictions must have {trace.size} entries")


def _judge_stages(replay: Replay, picks: PickJudge, trace: Trace, problem: Problem) -> None:
    if not trace.stages:
        raise BrokenRuleError("stopped-early", "there are no stages, and stage 1 always runs")
    in_pool = np.ones(trace.size, dtype=bool)
    code = LabelCode(trace.positive)
    for number, stage in enumerate(trace.stages, start=1):
        try:
            threshold = rules.threshold(trace, replay.function_class, number)
            _judge_threshold(replay, stage, threshold)
            picks.judge(replay.function_class, in_pool, stage.queried, threshold)
            replay.excuse("diversity", picks.deviation)
            in_pool[stage.queried] = False
            code = _judge_labels(stage, problem, code)
            fitting = replay.fitting(len(stage.queried))
            judge_confident(fitting, number, stage, in_pool, stage_fits(fitting, stage))
            in_pool[stage.confident] = False
            _judge_stopping(replay, number, int(in_pool.sum()), number == len(trace.stages))
        except BrokenRuleError as broken:
            broken.amend(stage=number)
            if _may_be_the_width(replay, picks, in_pool, stage, broken.verdict):
                broken.note(_width_note(number, threshold))
            raise


def _may_be_the_width(
    replay: Replay, picks: PickJudge, in_pool: Mask, stage: Stage, verdict: Verdict
) -> bool:
    """Whether the stage's picks are greedy up to the failure, and only end at the wrong place."""
    if verdict.rule not in ("pick-below-threshold", "stage-ended-early"):
        return False
    if stage.threshold is not None:  # it was found right
        return False
    greedy = PickJudge("greedy", picks.eta, picks.tolerance)
    try:
        greedy.judge(replay.function_class, in_pool, stage.queried[: verdict.step], None)
    except BrokenRuleError:
        return False
    return True


def _width_note(number: int, threshold: float) -> str:
    return (
        f"The picks so far are greedy, so a wrong width would look like this. Stage {number} has "
        f"K_l = {0.5**number / threshold:.10g} and eps_l = 2^-l / K_l = {threshold:.10g}. Record "
        "each stage's `threshold` to tell a wrong width from a wrong pick."
    )


def _judge_threshold(replay: Replay, stage: Stage, threshold: float) -> None:
    allowance = threshold * max(replay.tolerance.diversity, RECORDED_THRESHOLD)
    if stage.threshold is not None and not abs(stage.threshold - threshold) <= allowance:
        raise BrokenRuleError(
            "threshold",
            f"the threshold is {stage.threshold:.10g}, and eps_l = 2^-l / K_l is {threshold:.10g}",
            found=stage.threshold,
            allowed=threshold,
        )


def _judge_labels(stage: Stage, problem: Problem, code: LabelCode) -> LabelCode:
    """Looks at the labels of the queried points only, as a run does."""
    if problem.labels is None:
        expected = np.where(stage.labels > 0, 1, -1)
    else:
        expected, code = code.encode(problem.labels[stage.queried])
    if (wrong := np.flatnonzero(stage.labels != expected)).size:
        point, found, allowed = (a[wrong[0]] for a in (stage.queried, stage.labels, expected))
        reason = f"its label is {allowed}" if abs(found) == 1 else "a trace's labels are -1 or 1"
        raise BrokenRuleError(
            "labels",
            f"the trace gives point {point} the label {found}, but {reason}",
            step=wrong[0] + 1,
            point=point,
            found=found,
            allowed=allowed,
        )
    return code


def _judge_stopping(replay: Replay, number: int, left: int, is_last: bool) -> None:
    fewest = rules.fewest_to_go_on(replay, number)
    if is_last == (left < fewest):
        return
    omega = "d" if replay.settings.algorithm == "linear" else "omega"
    reason = f"{left} points are left and {omega} 4^(l-1) = {fewest:.10g}"
    if is_last:
        message = f"the run ends here, but {reason}; it stops only when fewer are left"
        raise BrokenRuleError("stopped-early", message, found=left, allowed=fewest)
    reason = "omega is 0" if replay.settings.omega == 0 else reason
    message = f"another stage follows, but the run must stop here, since {reason}"
    raise BrokenRuleError("stopped-late", message, found=left, allowed=fewest)


def with_noun(count: int, noun: str) -> str:
    """Such as "1 pick" or "2,000 picks"."""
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
    if replay.left_open:
        notes.append(
            f"{NOT_JUDGED} some {' and '.join(sorted(replay.left_open))} could have gone either "
            "way, since several fits are allowed. Give the weights to have them judged."
        )
    function_class = replay.function_class
    own = [part for part, used in _PARTS.items() if not is_inherited(function_class, part, *used)]
    if name_in_traces(function_class) is None:
        notes.append("The diversities and fits are the class's own, and were taken as given.")
    elif own:
        notes.append(f"Taken as given, since the class overrides it: {', '.join(own)}.")
    return notes


def settings_notes(trace: Trace, problem: Problem) -> list[str]:
    """Without a case a trace names its own rules, so the reader has to see them."""
    given = [
        f"{name} {getattr(trace, name)}"
        for name, default in RULE_SETTINGS.items()
        if getattr(trace, name) != default
    ]
    notes = [f"Judged by the trace's own settings: {', '.join(given)}."]
    if problem.labels is None:
        notes.append("The labels could not be checked, since the problem has none.")
    return notes

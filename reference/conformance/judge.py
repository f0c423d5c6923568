"""`validate`: replays a trace against the definition, following the trace's own picks."""

from dataclasses import replace
from typing import Any

import numpy as np

from reference.active.trace import Stage, Trace
from reference.conformance import definition
from reference.conformance.confident import judge_confident
from reference.conformance.definition import Replay
from reference.conformance.final import judge_final
from reference.conformance.fits import stage_fits
from reference.conformance.form import as_trace, judge_form, settings_of_case
from reference.conformance.picks import judge_picks
from reference.conformance.remarks import failure_notes, pass_notes, pass_summary, settings_notes
from reference.conformance.tolerances import RECORDED_THRESHOLD, as_tolerance
from reference.conformance.verdict import BrokenRuleError, Verdict
from reference.files.cases import Case
from reference.problems.known import Problem, as_problem, class_of_run
from reference.support.inputs import as_choice
from reference.support.labels import LabelCode

LEVELS = ("greedy", "admissible")


def validate(
    trace: Any, problem: Any, *, level: str = "greedy", tolerance: str | float = "float64"
) -> Verdict:
    """Would the definition allow this run?

    trace: a `Trace`, or its JSON form.
    problem: a `Case`, whose settings the trace must repeat; a `Problem`; or a bare pool or class.
    level: "greedy" picks have the largest diversity; "admissible" ones only exceed the threshold.
    tolerance: "float64", "float32", or one number for diversities, margins and losses.
    """
    level, allowance = as_choice(level, "level", LEVELS), as_tolerance(tolerance)
    trace = as_trace(trace)
    if isinstance(problem, dict):
        problem = Case.from_json(problem)
    case = problem if isinstance(problem, Case) else None
    problem = as_problem(problem)
    notes = [] if case else settings_notes(trace, problem)
    try:
        if case:
            trace = settings_of_case(trace, case, allowance)
        exact = case is not None and case.exact
        replay = Replay(trace, class_of_run(trace, problem), level, allowance, exact)
        judge_form(trace)
        # Weights far too large overflow, and then fail their comparison.
        with np.errstate(over="ignore", invalid="ignore"):
            _judge_stages(replay, trace, problem)
            judge_final(replay, trace)
    except BrokenRuleError as broken:
        return replace(broken.verdict, notes=(*failure_notes(trace, broken.verdict), *notes))
    return Verdict(
        conforms=True,
        message=pass_summary(replay, trace),
        deviations=replay.deviations,
        notes=(*pass_notes(replay, trace), *notes),
    )


def _judge_stages(replay: Replay, trace: Trace, problem: Problem) -> None:
    if not trace.stages:
        raise BrokenRuleError("stopped-early", "there are no stages, and stage 1 always runs")
    in_pool = np.ones(trace.size, dtype=bool)
    code = LabelCode(trace.positive)
    for number, stage in enumerate(trace.stages, start=1):
        try:
            threshold = definition.threshold(trace, replay.function_class, number)
            _judge_threshold(replay, stage, threshold)
            judge_picks(replay, in_pool, stage.queried, threshold)
            in_pool[stage.queried] = False
            code = _judge_labels(stage, problem, code)
            judge_confident(replay, number, stage, in_pool, stage_fits(replay, stage))
            in_pool[stage.confident] = False
            _judge_stopping(replay, number, int(in_pool.sum()), number == len(trace.stages))
        except BrokenRuleError as broken:
            broken.amend(stage=number)
            raise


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
    fewest = definition.fewest_to_go_on(replay, number)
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

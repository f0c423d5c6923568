"""A user's own algorithm on an instance. It gets a case and an oracle, as in the kit."""

from dataclasses import fields

from bounds.claims.claim import CLEARANCE
from bounds.claims.run import view
from bounds.search import wording
from bounds.search.instances import Instance
from reference.base.arrays import Signs
from reference.conformance.programs import Implementation, as_program
from reference.files.cases import Case
from reference.judge.verdict import BrokenRuleError
from reference.running.trace import RULE_SETTINGS, Trace

_CASE_SETTINGS = RULE_SETTINGS.keys() & {field.name for field in fields(Case)}


def own_run(run: Implementation, instance: Instance) -> tuple[Trace, Signs]:
    """The trace, and every point's label. Labels that are left open lean against the reference."""
    reference_trace, labels = instance.run()
    table = instance.points[instance.rows]
    given = {name: getattr(reference_trace, name) for name in _CASE_SETTINGS}
    given |= {"values": table.T} if instance.is_finite else {"pool": table}
    case = Case(id="search", labels=labels, **given)
    try:
        trace = as_program(run, judge_queries=False)(case)
        if trace.algorithm != instance.about:
            raise ValueError(f"the trace's algorithm is {trace.algorithm!r}, and not the case's")
        view(trace, instance.problem(labels))  # refuses what no claim could read
    except (BrokenRuleError, ValueError) as error:
        cause = error.verdict.message if isinstance(error, BrokenRuleError) else error
        written = instance.with_labels(labels).with_settings(picks=None)
        raise ValueError(
            f"run failed on an instance: {cause}\n"
            f"The instance is {wording.summary(written)}.\n{wording.table(written)}"
        ) from error.__cause__
    return trace, labels


def is_clear(run: Implementation, instance: Instance, trace: Trace) -> bool:
    """Rounding decided no stage's length: a constant width that is a little off changes none."""
    if isinstance(width := instance.settings.get("width", "paper"), str):
        return True
    nearby = [instance.with_settings(width=width * (1 + off)) for off in (-CLEARANCE, CLEARANCE)]
    traces = [trace, *(own_run(run, one)[0] for one in nearby)]
    return len({tuple(len(stage.queried) for stage in one.stages) for one in traces}) == 1

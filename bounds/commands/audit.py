"""What `poolproof check` finds out about a run: the judge's verdict, the claims and the links."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bounds.catalogue import ABOUT_RUNS, CLAIMS
from bounds.claims.claim import UnmetError, report_on
from bounds.claims.proof import Explanation
from bounds.claims.report import Report, Row, summary
from bounds.claims.run import Run, view
from bounds.proofs.chains import CHAINS, explained
from reference.base.arrays import ignoring_underflow
from reference.conformance.cases import reference_trace, shipped_cases
from reference.files.cases import Case
from reference.judge.final import gives_output
from reference.judge.replay import validate
from reference.judge.verdict import ROUNDED_SHORTFALL, Verdict
from reference.running.trace import Trace


@dataclass
class Audit:
    """One run, and what was found."""

    title: str
    trace: Any
    problem: Any
    verdict: Verdict | None = None  # the judge does not see a counted run
    finished: bool = True
    unread: str = ""  # why no claim could be measured
    report: Report = field(default_factory=lambda: Report(()))
    proofs: dict[str, Explanation] = field(default_factory=dict)
    unmet: dict[str, UnmetError] = field(default_factory=dict)  # the proofs that do not apply

    @property
    def conforms(self) -> bool | None:
        return None if self.verdict is None else self.verdict.conforms

    @property
    def ok(self) -> bool:
        held = self.report.ok and all(proof.ok for proof in self.proofs.values())
        return held and self.conforms is not False and not self.unread

    @property
    def links(self) -> list[Row]:
        """Each link as a row, in which 1 is the most that its closest inequality may reach."""
        rows = []
        for claim_id, proof in self.proofs.items():
            for link in proof:
                names = f"{claim_id}/{link.id}", link.says, None, CLAIMS[claim_id].kind
                reason = "" if link.status == "holds" else link.reason
                rows.append(Row(*names, link.closest, 1, link.status, reason, paper="step"))
        return rows

    def remarks(self) -> list[str]:
        """The judge's words, and why the claims were left out if they were."""
        lines = [] if self.verdict is None else self.verdict.lines()
        return lines + [f"No claim was measured: {self.unread}."] * bool(self.unread)


@ignoring_underflow
def audit(
    title: str,
    trace: Any,
    problem: Any,
    case: Case | None = None,
    *,
    only: str | None = None,
    level: str = "greedy",
    eta: float = 0,
    tolerance: str | float = "float64",
) -> Audit:
    """Judge a run, and measure every claim and proof on it, or `only` the proof of one claim."""
    found = Audit(title, trace, problem)
    if isinstance(trace, Trace):
        verdict = validate(trace, case or problem, level=level, eta=eta, tolerance=tolerance)
        found.verdict, found.finished = verdict, not _is_unfinished(trace, verdict)
        if not found.finished:
            message = "the run is unfinished, and was judged as far as it goes"
            found.verdict = Verdict(True, message, notes=verdict.notes)
        greedy = level == "greedy" and not eta and verdict.shortfall <= ROUNDED_SHORTFALL
        trace = replace(trace, selection="greedy" if greedy else "admissible")
    try:
        _measure(found, view(trace, problem, tolerance=tolerance), only)
    except ValueError as error:
        if found.conforms is not False:
            raise  # the trace is sound, so the fault is in another input, such as the truth
        found.unread = str(error)
    return found


def _is_unfinished(trace: Trace, verdict: Verdict) -> bool:
    """The judge tests the stopping rule last, so it has then passed everything before that."""
    has_ended = trace.final is not None or gives_output(trace)
    return verdict.rule == "stopped-early" and bool(trace.stages) and not has_ended


def _measure(found: Audit, run: Run, only: str | None) -> None:
    found.unread = run.other_threshold()
    if found.unread:
        return
    if only is None:
        found.report = report_on(run, ABOUT_RUNS)
    for claim_id in CHAINS if only is None else [only]:
        try:
            found.proofs[claim_id] = explained(CLAIMS[claim_id], run)
        except UnmetError as reason:
            found.unmet[claim_id] = reason


def judge_small_cases() -> dict[str, Verdict]:
    """A drawn pool seldom comes near the edge of a rule. These cases were built to do so."""
    return {case.id: validate(reference_trace(case), case) for case in shipped_cases()}


def overall(audits: Mapping[str, Audit], cases: Mapping[str, Verdict]) -> str:
    """What held on these named runs and cases, what was not measured, and what failed."""
    runs = audits.values()
    reports = [Report((*one.report, *one.links)) for one in runs]
    measured = {row.id for one in runs for row in one.report if row.observed is not None}
    proved = {claim_id for one in runs for claim_id in one.proofs}
    left_out = {
        "the links do not apply": [one for one in CHAINS if one in measured - proved],
        "they need no run (see 'poolproof claims')": [
            *(one.id for one in CLAIMS.values() if one.paper and not one.takes_run),
            "the proofs' algebra",
        ],
    }
    lines = [_judgement(audits), *_of_cases(cases), summary(*reports)]
    lines += [f"Not measured, as {why}: {', '.join(ids)}." for why, ids in left_out.items() if ids]
    failed = [name for name, one in audits.items() if not one.ok]
    failed += ["the small cases"] * (not all(cases.values()))
    lines += [f"FAILED: {', '.join(failed)}." if failed else "Nothing failed."]
    return "\n".join(lines)


def _judgement(audits: Mapping[str, Audit]) -> str:
    named: dict[str, list[str]] = {}
    for name, one in audits.items():
        if one.verdict is None:
            answer = "Not judged, as a counted run lists no points: {}."
        elif not one.verdict:
            answer = f"No, rule {one.verdict.rule} is broken: {{}}."
        else:
            answer = "Yes: {}." if one.finished else "Yes so far, but it is unfinished: {}."
        named.setdefault(answer, []).append(name)
    answers = (answer.format(", ".join(names)) for answer, names in named.items())
    return " ".join(["Did each run follow the algorithm?", *answers])


def _of_cases(cases: Mapping[str, Verdict]) -> list[str]:
    broken = [f"On {name}: {one.lines()[0]}" for name, one in cases.items() if not one]
    count = f"{len(cases) - len(broken)} of {len(cases)}"
    sentence = f"On small cases built to expose mistakes, {count} runs followed the algorithm."
    return [sentence, *broken[:1]] if cases else []

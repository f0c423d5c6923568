"""A claim's proof, measured on one run: each link's value and status, and the table of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bounds.claims.claims import Measurement
from bounds.claims.conditions import NotApplicableError, Skipped, UndecidedError
from bounds.claims.links import Chain, Reached, Terms
from bounds.claims.report import Status, html_table
from bounds.claims.runs import REPEATS_A_POINT, UNFINISHED, RunClaim, schedule_notes
from bounds.claims.views import Run
from reference.base.arrays import Brief
from reference.base.inputs import as_whole_number
from reference.base.text import show_number, table_text

_HEADERS = ["link", "value", "factor", "closest", "status", "decades lost"]
_MARKS_TO_A_DECADE = 4
_LONGEST_BAR = 32
_FARTHEST = 1e100  # a threshold's largest ratio to 1, since the links square it


class NotExplainedError(ValueError):
    """The run does not meet the claim's conditions."""


@dataclass(frozen=True)
class MeasuredLink:
    """One step of a proof, on one run.

    says: the step, in words.
    value: the next quantity in the chain, and `factor` is that over the one before.
    closest: the largest left/right among the inequalities that justify the step, so 1 is tight.
    status: "holds"; "violated"; "unlucky", if an inequality failed that may fail by chance; or
        "undecided", if the step rests on one that did, or on what the trace leaves out.
    reason: where it failed, or why it is undecided, or which end of Dim's bracket the value takes.
    """

    id: str
    says: str
    value: float
    factor: float
    closest: float
    status: Status
    reason: str


@dataclass(frozen=True)
class Explanation(Brief):
    """The `links` lead from `observed` to `bound`. `explanation["picks"]` is one of them.

    If the claim is about each stage, the values are those of `stage`.
    """

    claim: str
    quantity: str
    stage: int | None
    observed: float
    links: tuple[MeasuredLink, ...]
    notes: tuple[str, ...]

    _shown = ("claim", "ok", "observed", "bound")

    @property
    def bound(self) -> float:
        return self.links[-1].value

    @property
    def ok(self) -> bool:
        """No link is violated. A likely one may still have been unlucky."""
        return all(one.status != "violated" for one in self.links)

    def __iter__(self) -> Iterator[MeasuredLink]:
        return iter(self.links)

    def __contains__(self, link_id: object) -> bool:
        return any(one.id == link_id for one in self.links)

    def __getitem__(self, link_id: str) -> MeasuredLink:
        by_id = {one.id: one for one in self.links}
        if link_id not in by_id:
            raise KeyError(f"{self.claim} has no link {link_id!r}; it has {', '.join(by_id)}")
        return by_id[link_id]

    def __str__(self) -> str:
        table = table_text(_HEADERS, self._cells(), numeric=_HEADERS[1:4])
        return "\n\n".join([self._heading(), table, "\n".join(self._notes())])

    def _repr_html_(self) -> str:
        return html_table(_HEADERS, self._cells(), before=[self._heading()], after=self._notes())

    def _heading(self) -> str:
        where = f" in stage {self.stage}" if self.stage else ""
        observed, bound = show_number(self.observed), show_number(self.bound)
        gap = _decades(_factor(self.bound, self.observed))
        apart = f", {gap:.1f} decades higher" if 0 <= gap < math.inf else ""
        return (
            f"{self.claim}, {self.quantity}{where}: {observed} against a bound of {bound}{apart}."
        )

    def _cells(self) -> list[list[str]]:
        cells = [["(observed)", show_number(self.observed), "", "", "", ""]]
        for one in self.links:
            numbers = show_number(one.value), show_number(one.factor), f"{one.closest:.5g}"
            status = one.status.upper() if one.status == "violated" else one.status
            cells.append([one.id, *numbers, status, _bar(_decades(one.factor))])
        return cells

    def _notes(self) -> list[str]:
        notes = []
        for status, reason in dict.fromkeys((one.status, one.reason) for one in self.links):
            ids = [one.id for one in self.links if (one.status, one.reason) == (status, reason)]
            if reason:
                heading = "Note" if status == "holds" else status.capitalize()
                notes.append(f"{heading}: {', '.join(ids)} ({reason}).")
        if all(one.status == "holds" for one in self.links):
            notes.append("Every link holds.")
        return [*notes, *self.notes]


def _factor(value: float, before: float) -> float:
    if before > 0:
        return value / before
    return math.inf if value > 0 else 1.0


def _decades(factor: float) -> float:
    return math.log10(factor) if factor > 0 else -math.inf


def _bar(decades: float) -> str:
    if not math.isfinite(decades):  # one of the two values is 0
        return ""
    marks = min(_LONGEST_BAR, round(decades * _MARKS_TO_A_DECADE))
    return f"{round(decades, 1) + 0.0:4.1f} {'#' * marks}"


def explanation(claim: RunClaim, run: Run, stage: int | None) -> Explanation:
    chain = next(one for one in claim.chains if one.applies(run))
    measured = _measurements(claim, chain, run, stage)
    if not all(1 / _FARTHEST < run.threshold(number) < _FARTHEST for number in run.stages):
        raise NotExplainedError("the run's width is so extreme that floats cannot hold its links")
    shown = max(measured, key=lambda one: _factor(one.highest_observed, one.lowest_bound))
    links, before = [], shown.highest_observed
    for link in chain.links:
        try:
            reached = {one.stage: link(run, *filter(None, [one.stage])) for one in measured}
        except NotApplicableError as reason:
            raise NotExplainedError(f"{claim.id} has no chain for this run: {reason}") from None
        value, terms = reached[shown.stage].value, _terms(reached)
        closest = max((float(one.ratios.max(initial=0)) for one in terms), default=0.0)
        status, why = _verdict(terms, run)
        numbers = value, _factor(value, before), closest
        links.append(
            MeasuredLink(link.id, link.says, *numbers, status, why or reached[shown.stage].note)
        )
        before = value
    return Explanation(
        claim.id,
        chain.quantity,
        shown.stage,
        shown.highest_observed,
        tuple(links),
        _remarks(shown, run),
    )


def _remarks(shown: Measurement, run: Run) -> tuple[str, ...]:
    remarks = []
    if isinstance(shown.observed, tuple) and shown.observed[0] < shown.observed[1]:
        low, high = map(show_number, map(float, shown.observed))
        remarks.append(
            f"The trace leaves the {shown.quantity} open, between {low} and {high}. The table "
            "starts from the larger value."
        )
    if shown.stage is None and not run.is_finished:
        remarks.append(f"The values cover only the stages so far, since {UNFINISHED}.")
    return (*remarks, *schedule_notes(run))


def _terms(reached: dict[int | None, Reached]) -> list[Terms]:
    return [terms for one in reached.values() for terms in one.terms]


def _measurements(claim: RunClaim, chain: Chain, run: Run, stage: int | None) -> list[Measurement]:
    """The claim's own measurements of the chain's quantity: one, or one for each stage."""
    try:
        parts = [one for one in claim.measurements(run) if one.quantity == chain.quantity]
    except (NotApplicableError, UndecidedError) as reason:
        raise NotExplainedError(f"{claim.id} does not apply to this run: {reason}") from None
    if stage is not None:
        if parts[0].stage is None:
            raise ValueError(f"{claim.id} is about the whole run, so it takes no stage")
        if (number := as_whole_number(stage, "stage")) not in run.stages:
            raise ValueError(f"stage is {number}, but the run has stages 1 to {len(run.stages)}")
        parts = [one for one in parts if one.stage == number]
    measured = [one for one in parts if isinstance(one, Measurement)]
    if not measured:
        assert isinstance(parts[0], Skipped)
        where = "this run" if stage is None else f"stage {stage}"
        raise NotExplainedError(f"{claim.id} does not apply to {where}: {parts[0].reason}")
    return measured


def _verdict(terms: Sequence[Terms], run: Run) -> tuple[Status, str]:
    failed = [one for one in terms if one.failed.any() and not one.doubt]
    if broken := [one for one in failed if not one.likely]:
        return "violated", _failure(broken[0], run)
    if failed:
        return "unlucky", _failure(failed[0], run)
    if doubts := [one.doubt for one in terms if one.doubt]:
        return "undecided", doubts[0]
    return ("undecided", REPEATS_A_POINT) if run.repeats_a_point else ("holds", "")


def _failure(terms: Terms, run: Run) -> str:
    """Says where the worst of these terms is, and what is wrong there."""
    worst = int(np.argmax(np.where(terms.failed, terms.ratios, -np.inf)))
    left, right = (float(side[worst]) for side in terms.sides)
    digits = 6 if f"{left:.6g}" != f"{right:.6g}" else 15
    where = [] if terms.stage is None else [f"in stage {terms.stage}"]
    if terms.points is not None:
        where.append(f"at {run.point_noun} {terms.points[worst]}")
    wrong = terms.failure.format(left=f"{left:.{digits}g}", right=f"{right:.{digits}g}")
    return ", ".join([*where, wrong])

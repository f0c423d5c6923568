"""A proof as a chain of inequalities, each of which can be measured on a run.

A chain leads from a claim's observed quantity to its bound. A link is a function whose name is its
id, and whose docstring says what it does. It returns the next value, and the terms that justify it:

    def logarithm(run: Run, stage: StageView) -> Reached:
        '''For eps_l <= 1, log(1 + eps_l^2) is at least eps_l^2/2.'''
        return value, [Terms(left, right, "{left} is above {right}", stage.l)]

The links of a claim about each stage take the stage, and the others only the run.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bounds.claims.claim import SOLVER, Check, Claim, UnmetError, ends, paragraphs
from bounds.claims.report import Status, html_table
from bounds.claims.run import REPEATS_A_POINT, UNFINISHED, Run
from reference.base.arrays import Brief, Floats, Indices, Mask
from reference.base.inputs import as_whole_number
from reference.base.text import show_number, table_text

_HEADERS = ["link", "value", "factor", "closest", "status", "decades lost"]
_MARKS_TO_A_DECADE = 4
_LONGEST_BAR = 32
_FARTHEST = 1e100  # a threshold's largest ratio to 1, since the links square it


@dataclass(frozen=True, eq=False)
class Terms:
    """The inequalities `left` <= `right`: one, or else one for each of the `points`.

    failure: what it means if one fails, with {left} and {right} for its two sides.
    slack: what rounding may add to the left side, beyond a share of the right. A `strict`
        inequality is between counts, and gets neither.
    likely: they may fail by chance.
    doubt: why they say nothing about this run, as when they rest on an event that failed.
    note: more to say about the link's value.
    """

    left: ArrayLike
    right: ArrayLike
    failure: str
    stage: int | None = None
    points: Indices | None = None
    slack: float = 0.0
    strict: bool = False
    likely: bool = False
    doubt: str = ""
    note: str = ""

    @cached_property
    def sides(self) -> Sequence[Floats]:
        sides = (np.atleast_1d(np.asarray(side, dtype=float)) for side in (self.left, self.right))
        return np.broadcast_arrays(*sides)

    def failed(self, run: Run) -> Mask:
        (left, right), share = self.sides, run.tolerance.diversity
        if self.strict:
            return ~(left < right)
        return ~(left <= right + share / (1 - share) * np.abs(right) + self.slack)

    def ratios(self, run: Run) -> Floats:
        """Left divided by right. A term that holds only thanks to the allowance counts as tight."""
        (left, right), failed = self.sides, self.failed(run)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ratios = np.where(right > 0, left / right, np.where(failed, np.inf, 0.0))
        return np.where(failed, ratios, np.minimum(ratios, 1.0))


Reached = tuple[float, list[Terms]]
Link = Callable[..., Reached]


def name_of(link: Link) -> str:
    return link.__name__.strip("_").replace("_", "-")


def says(link: Link) -> str:
    return paragraphs(link)[0]


def note_on(terms: Sequence[Terms]) -> str:
    return max((one.note for one in terms), default="")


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


def explanation(
    claim: Claim, quantity: str, links: Sequence[Link], run: Run, stage: int | None = None
) -> Explanation:
    """Raises an `UnmetError` if the claim, or its chain of `links`, does not apply to the run."""
    checks = _checks(claim, quantity, run, stage)
    if not all(1 / _FARTHEST < one.eps < _FARTHEST for one in run.stages):
        raise UnmetError("the run's width is so extreme that floats cannot hold its links")
    before = {one.stage: float(ends(one.observed)[1]) for one in checks}
    shown = max(checks, key=lambda one: _factor(before[one.stage], float(ends(one.bound)[0])))
    observed = before[shown.stage]
    measured: list[MeasuredLink] = []
    for link in links:
        try:
            reached = {l: link(run, run.stages[l - 1]) if l else link(run) for l in before}
        except UnmetError as reason:
            raise UnmetError(f"{claim.id} has no chain for this run: {reason}") from None
        values = {l: float(value) for l, (value, _) in reached.items()}
        terms = [one for _, some in reached.values() for one in some]
        closest = max((float(one.ratios(run).max(initial=0)) for one in terms), default=0.0)
        status, why = _verdict(terms, run)
        if status == "holds" and all(one.status == "holds" for one in measured):
            status, why = _verdict(_rising(before, values, run, is_first=not measured), run)
        value, note = values[shown.stage], note_on(reached[shown.stage][1])
        numbers = value, _factor(value, before[shown.stage]), closest
        measured.append(MeasuredLink(name_of(link), says(link), *numbers, status, why or note))
        before = values
    remarks = _remarks(shown, run)
    return Explanation(claim.id, quantity, shown.stage, observed, tuple(measured), remarks)


def _rising(
    before: dict[int | None, float], values: dict[int | None, float], run: Run, *, is_first: bool
) -> list[Terms]:
    """If every step so far holds, no value can be below the one before it."""
    failure = "the chain falls from {left} to {right}"
    # The observed value alone comes from the truth as it was given, which a file may have rounded.
    slack = is_first * (SOLVER + run.tolerance.margin)
    return [
        Terms(before[l], values[l], failure, l, slack=slack + SOLVER * before[l]) for l in before
    ]


def _remarks(shown: Check, run: Run) -> tuple[str, ...]:
    remarks, (low, high) = [], map(float, ends(shown.observed))
    if low < high:
        remarks.append(
            f"The trace leaves the {shown.quantity} open, between {show_number(low)} and "
            f"{show_number(high)}. The table starts from the larger value."
        )
    if shown.stage is None and not run.is_finished:
        remarks.append(f"The values cover only the stages so far, since {UNFINISHED}.")
    return tuple(remarks)


def _checks(claim: Claim, quantity: str, run: Run, stage: int | None) -> list[Check]:
    """The claim's own checks of the chain's quantity: one, or one for each stage."""
    try:
        checks = [one for one in claim.checks(run) if one.quantity == quantity]
    except UnmetError as reason:
        raise UnmetError(f"{claim.id} does not apply to this run: {reason}") from None
    if stage is not None:
        if checks[0].stage is None:
            raise ValueError(f"{claim.id} is about the whole run, so it takes no stage")
        if as_whole_number(stage, "stage") > run.L:
            raise ValueError(f"stage is {stage}, but the run has stages 1 to {run.L}")
        checks = [one for one in checks if one.stage == stage]
    if all(one.unmet for one in checks):
        where = "this run" if stage is None else f"stage {stage}"
        raise UnmetError(f"{claim.id} does not apply to {where}: {checks[0].unmet}")
    return [one for one in checks if not one.unmet]


def _verdict(terms: Sequence[Terms], run: Run) -> tuple[Status, str]:
    failed = [one for one in terms if not one.doubt and one.failed(run).any()]
    if broken := [one for one in failed if not one.likely]:
        return "violated", _failure(broken[0], run)
    if failed:
        return "unlucky", _failure(failed[0], run)
    if doubts := [one.doubt for one in terms if one.doubt]:
        return "undecided", doubts[0]
    return ("undecided", REPEATS_A_POINT) if run.repeats_a_point else ("holds", "")


def _failure(terms: Terms, run: Run) -> str:
    """Says where the worst of these terms is, and what is wrong there."""
    worst = int(np.argmax(np.where(terms.failed(run), terms.ratios(run), -np.inf)))
    left, right = (float(side[worst]) for side in terms.sides)
    digits = 6 if f"{left:.6g}" != f"{right:.6g}" else 15
    where = [] if terms.stage is None else [f"in stage {terms.stage}"]
    if terms.points is not None:
        where.append(f"at {run.point_noun} {terms.points[worst]}")
    wrong = terms.failure.format(left=f"{left:.{digits}g}", right=f"{right:.{digits}g}")
    return ", ".join([*where, wrong])

"""The rules by id, and what the judge says of a run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reference.base.labels import plain

RULES = {
    "format": "The trace can be read, its points are in the pool, and each has one label. "
    "No unknown key is nearly a known key that is absent.",
    "settings": "The trace's settings are the case's.",
    "threshold": "A stage's `threshold`, if given, is 2^-l / K_l.",
    "pick-repeated": "No stage picks a point twice.",
    "pick-unavailable": "No pick was queried or pseudo-labelled in an earlier stage.",
    "pick-below-threshold": "Each pick's diversity exceeds the threshold.",
    "pick-not-greedy": (
        "Each pick has 1 - `eta` of the largest squared diversity. "
        "Not applied at level `admissible`."
    ),
    "stage-ended-early": "When a stage ends, no point left has a diversity above the threshold.",
    "labels": "The labels are -1 or +1, and are those of the queried points.",
    "fit": "A stage's `weights` or `function`, if given, is the fit to that stage's labels alone.",
    "confident-unavailable": "A confident point is still in the pool, and is listed once.",
    "confident-extra": "The fit is confident at every point of the confident set.",
    "confident-missing": "The set holds every unqueried point where the fit is confident.",
    "pseudo-labels": "A pseudo-label is the sign of the fit.",
    "stopped-early": "There is a first stage, and a next one until the stopping rule holds.",
    "stopped-late": "No stage follows once the stopping rule holds.",
    "final-kind": "`final`, if given, names the classifier that the pseudo-labels call for.",
    "final-model": "The final `weights` or `function`, if given, is such a classifier.",
    "predictions": "`predictions`, if given, are that classifier's signs. A pseudo-labelled point "
    "keeps its pseudo-label, unless the classifier is the ridge one.",
    "crash": "The program ends without an error.",
    "timeout": "The program ends in time.",
    "oracle": "The oracle is asked once for each queried point, and for nothing else.",
    "pool-changed": "A selector leaves the pool that it is given as it was.",
    "peeking": "No label has any effect before its stage's picks are made, or if never asked for.",
}

NOT_JUDGED = "Not judged fully:"  # begins a note on what a pass leaves open
ROUNDED_SHORTFALL = 1e-9  # up to here a shortfall is rounding error, and is not printed


@dataclass(frozen=True)
class Verdict:
    """Is true if the definition allows a run. Otherwise it names the first rule that was broken.

    `stage` and `step` (a pick within its stage) count from 1, and `point` is a pool position.
    `found` and `allowed` are the two values that `message` compares. `deviations` holds the largest
    departure that each tolerance excused, and `notes` says what was not exercised or checked.
    `shortfall` is the largest 1 - pick / best in squared diversity over the picks judged,
    and `mean_shortfall` is the mean.
    """

    conforms: bool
    message: str
    rule: str | None = None
    stage: int | None = None
    step: int | None = None
    point: int | None = None
    found: Any = None
    allowed: Any = None
    deviations: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    shortfall: float = 0.0
    mean_shortfall: float = 0.0

    def __bool__(self) -> bool:
        return self.conforms

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return f"<Verdict: {self._outcome().lower()}>"

    def lines(self) -> list[str]:
        lines = [f"{self._outcome()}: {self.message}."]
        if self.conforms and self.shortfall > ROUNDED_SHORTFALL:
            lines.append(
                f"The picks fall short of the best by a relative {self.shortfall:.3g} at worst, "
                f"and {self.mean_shortfall:.3g} on average."
            )
        return [*lines, *self.notes]

    def _outcome(self) -> str:
        places = {"stage": self.stage, "step": self.step}
        where = "".join(f", {name} {at}" for name, at in places.items() if at is not None)
        return "Conforms" if self.conforms else f"Does not conform (rule {self.rule}{where})"


def largest_deviations(verdicts: Iterable[Verdict]) -> dict[str, float]:
    """The largest of each deviation over some runs, and of their worst and mean shortfalls."""
    largest: dict[str, float] = {}
    for verdict in verdicts:
        shortfalls = {"shortfall": verdict.shortfall, "mean_shortfall": verdict.mean_shortfall}
        for name, size in {**verdict.deviations, **shortfalls}.items() if verdict else ():
            largest[name] = max(size, largest.get(name, 0))
    return largest


def left_open(verdicts: Iterable[Verdict]) -> list[str]:
    """The distinct notes on what these verdicts did not judge."""
    notes = (note for verdict in verdicts for note in verdict.notes)
    return list(dict.fromkeys(note for note in notes if note.startswith(NOT_JUDGED)))


class BrokenRuleError(Exception):
    """Ends a replay at the first rule broken."""

    def __init__(self, rule: str, message: str, **details: Any) -> None:
        assert rule in RULES
        super().__init__(message)
        self.verdict = Verdict(False, message, rule, **{k: plain(v) for k, v in details.items()})

    def amend(self, **changes: Any) -> None:
        self.verdict = replace(self.verdict, **changes)

    def note(self, *notes: str) -> None:
        self.amend(notes=(*self.verdict.notes, *notes))

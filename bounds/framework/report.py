"""The result of checking claims: rows of observed against bound, and a sentence on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from reference.support.text import show_number, table_text

Status = Literal["holds", "violated", "unlucky", "undecided", "not-applicable"]

OTHER_ALGORITHM = "it is about the other algorithm"


@dataclass(frozen=True)
class Row:
    """One quantity of one claim, in one stage if the claim is about each."""

    id: str
    quantity: str
    stage: int | None
    kind: str
    observed: float | None
    bound: float | None
    status: Status
    reason: str = ""
    vacuous: bool = False


@dataclass(frozen=True)
class Report:
    """`delta` and `delta_prime` are those at which the rows were made, where there are any."""

    rows: tuple[Row, ...]
    delta: float | None = None
    delta_prime: float | None = None

    @property
    def ok(self) -> bool:
        """No sure or on-E claim is violated. A likely claim may still have been unlucky."""
        return all(row.status != "violated" for row in self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __contains__(self, claim_id: object) -> bool:
        return any(row.id == claim_id for row in self.rows)

    def __getitem__(self, claim_id: str) -> tuple[Row, ...]:
        if claim_id not in self:
            raise KeyError(f"no claim {claim_id!r} here; there are {_ids(self.rows)}")
        return tuple(row for row in self.rows if row.id == claim_id)

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [details(self), summary(self)]))


def details(report: Report) -> str:
    """The table of what was measured, and a line for each reason that something was not."""
    headers = ["claim", "quantity", "stage", "kind", "observed", "bound", "status"]
    cells = [
        [
            row.id,
            row.quantity,
            str(row.stage or ""),
            row.kind,
            show_number(row.observed),
            show_number(row.bound),
            row.status + (", vacuous" if row.vacuous else ""),
        ]
        for row in report.rows
        if row.observed is not None
    ]
    notes = []
    for status, reason in dict.fromkeys((row.status, row.reason) for row in report.rows):
        if reason not in {"", OTHER_ALGORITHM} or (reason and not cells):
            rows = (row for row in report.rows if (row.status, row.reason) == (status, reason))
            notes.append(f"{status.replace('-', ' ').capitalize()}: {_ids(rows)} ({reason}).")
    table = table_text(headers, cells, numeric={"stage", "observed", "bound"}) if cells else ""
    return "\n\n".join(filter(None, [table, "\n".join(notes)]))


def summary(report: Report) -> str:
    """One plain sentence on what held and what was vacuous."""
    checked = [row for row in report.rows if row.status != "not-applicable"]
    if not checked:
        return "No claim applies, so nothing was checked."
    held = sum(row.status == "holds" for row in checked)
    parts = [f"{held} of {len(checked)} checks held"]
    for status in ("violated", "unlucky", "undecided"):
        if ids := _ids(row for row in checked if row.status == status):
            parts.append(f"{status}: {ids}")
    if vacuous := [row for row in checked if row.vacuous]:
        parts.append(
            f"{len(vacuous)} had a vacuous bound, one that no run could miss, in {_ids(vacuous)}"
        )
    else:
        parts.append("no bound was vacuous")
    return "; ".join(parts) + "."


def _ids(rows: Iterable[Row]) -> str:
    return ", ".join(dict.fromkeys(row.id for row in rows))

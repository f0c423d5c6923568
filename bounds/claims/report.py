"""The result of checking claims: rows of observed against bound, and a summary of them."""

import html
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from reference.base.arrays import Brief
from reference.base.text import printable, show_number, table_text

Status = Literal["holds", "violated", "unlucky", "undecided", "not-applicable"]
Part = Literal["statement", "step"]
_Parts = tuple[list[str], list[list[str]], list[str]]  # a table's headers and cells, and its notes

OTHER_ALGORITHM = "it is about the other algorithm"

_FAILED = ("violated", "unlucky")
_OUTCOME = ("observed", "bound", "ratio", "status")
_OURS = ["Our own results,", "not the paper's:"]
_HEADINGS = {  # by a row's `paper` and `ours`
    ("statement", False): "The paper's numbered statements",
    ("step", False): "The steps of their proofs",
    (None, True): "Our own results",
    (None, False): "Other claims",
}
_NOTE = attrgetter("ours", "status", "reason")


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
    ours: bool = False  # the claim is our own result, not the paper's
    paper: Part | None = None  # it is a numbered statement of the paper, or a step of a proof there
    ratio: float | None = field(init=False, compare=False)  # observed over bound

    def __post_init__(self) -> None:
        ratio = None
        if self.observed is not None and self.bound is not None:
            at_zero = math.inf if self.observed > 0 else 0.0
            ratio = self.observed / self.bound if self.bound else at_zero
        object.__setattr__(self, "ratio", ratio)


@dataclass(frozen=True)
class Report(Brief):
    """`delta` and `delta_prime` are those at which the rows were made, where there are any.

    `allowed` has a likely conjecture's chance of failure.
    """

    rows: tuple[Row, ...]
    delta: float | None = None
    delta_prime: float | None = None
    allowed: float | None = None

    _shown = ("ok", "rows")

    @property
    def ok(self) -> bool:
        """No sure or on-E claim is violated. A likely claim may still have been unlucky."""
        return all(row.status != "violated" for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __bool__(self) -> bool:
        """Even without rows. Whether the claims held is `ok`."""
        return True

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

    def _repr_html_(self) -> str:
        headers, cells, notes = _details(self)
        return html_table(headers, cells, after=[*notes, *summary(self).splitlines()])


def html_table(
    headers: list[str], cells: list[list[str]], *, before: Iterable[str] = (), after: Iterable[str]
) -> str:
    """For a notebook: a table, with paragraphs before and after it."""
    lines = [_tags("th", headers), *(_tags("td", line) for line in cells)]
    table = "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
    body = _tags("p", before) + (table if cells else "") + _tags("p", after)
    # These classes keep a notebook from reading dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _tags(name: str, texts: Iterable[str]) -> str:
    return "".join(f"<{name}>{html.escape(printable(text))}</{name}>" for text in texts)


def details(report: Report) -> str:
    """The table of what was measured, and a line for each reason that something was not."""
    return _as_text(*_details(report))


def _details(report: Report) -> _Parts:
    cells = [
        [row.id, row.quantity, str(row.stage or ""), row.kind, *_outcome(row)]
        for row in report
        if row.observed is not None
    ]
    headers = ["claim", "quantity", "stage", "kind", *_OUTCOME]
    return _table_and_notes(headers, cells, report.rows)


def closest(reports: Mapping[str, Report]) -> str:
    """The same, with one line for each claim and quantity: its worst row in these named runs."""
    found: dict[tuple[str, str], list[tuple[Row, str]]] = {}
    for name, report in reports.items():
        for row in report:
            if row.observed is not None:
                found.setdefault((row.id, row.quantity), []).append((row, name))
    worst = [max(some, key=lambda one: _closeness(one[0])) for some in found.values()]
    named = len(reports) > 1
    cells = [[row.id, row.quantity, *_outcome(row), *[name] * named] for row, name in worst]
    shown = {*found, *((claim_id, "") for claim_id, _ in found)}
    noted = [
        row
        for report in reports.values()
        for row in report
        if row.status != "not-applicable" or (row.id, row.quantity) not in shown
    ]
    headers = ["claim", "quantity", *_OUTCOME, *["run"] * named]
    return _as_text(*_table_and_notes(headers, cells, noted))


def _closeness(row: Row) -> tuple[bool, bool, bool, float]:
    return row.status in _FAILED, row.status == "undecided", not row.vacuous, row.ratio or 0.0


def _outcome(row: Row) -> list[str]:
    status = row.status + ", vacuous" * row.vacuous
    return [show_number(row.observed), show_number(row.bound), f"{row.ratio:.3g}", status]


def notes_on(rows: Sequence[Row]) -> list[str]:
    """A line for each reason that these rows give."""
    notes, is_empty = [], all(row.observed is None for row in rows)
    for key in dict.fromkeys(map(_NOTE, sorted(rows, key=attrgetter("ours")))):
        ours, status, reason = key
        if reason and (reason != OTHER_ALGORITHM or is_empty):
            heading = status.replace("-", " ").capitalize() + ", of our own" * ours
            notes.append(f"{heading}: {_ids(row for row in rows if _NOTE(row) == key)} ({reason}).")
    return notes


def _table_and_notes(headers: list[str], cells: list[list[str]], rows: Sequence[Row]) -> _Parts:
    our_ids = {row.id for row in rows if row.ours}
    if our_cells := [line for line in cells if line[0] in our_ids]:
        cells = [*(line for line in cells if line[0] not in our_ids), _OURS, *our_cells]
    return headers, cells, notes_on(rows)


def _as_text(headers: list[str], cells: list[list[str]], notes: list[str]) -> str:
    numeric = {"stage", "observed", "bound", "ratio"}
    table = table_text(headers, cells, numeric=numeric) if cells else ""
    return "\n\n".join(filter(None, [table, "\n".join(notes)]))


def summary(*reports: Report) -> str:
    """A few plain lines on the reports of different runs: what held, and what was not measured."""
    rows = [row for report in reports for row in report]
    checked = [row for row in rows if row.status != "not-applicable"]
    if not checked:
        return "No claim applies, so none was checked."
    lines = []
    for origin, heading in _HEADINGS.items():
        if held := _outcomes(reports, origin):
            lines.append(f"{heading}: {sum(held)} of {len(held)} checks held.")
    lines += [
        "Repeats and vacuous checks are not counted." if lines else "No check could have failed."
    ]
    applied, tested = {row.id for row in checked}, {row.id for row in checked if not row.vacuous}
    unapplied = [row for row in rows if row.id not in applied]
    named = {
        "Violated": _ids(row for row in checked if row.status == "violated"),
        "Unlucky, which is no failure": _ids(row for row in checked if row.status == "unlucky"),
        "Undecided": _ids(row for row in checked if row.status == "undecided"),
        "Not tested, as their bounds were always vacuous": _ids(
            row for row in checked if row.id not in tested
        ),
        "Not measured, as their conditions were not met": _ids(
            row for row in unapplied if row.reason != OTHER_ALGORITHM
        ),
    }
    lines += [f"{heading}: {ids}." for heading, ids in named.items() if ids]
    about_these = {row.id for row in rows if row.reason != OTHER_ALGORITHM}
    if any(row.id not in about_these for row in rows):
        lines.append("Not measured: the claims about the other algorithm.")
    return "\n".join(lines)


def _outcomes(reports: Sequence[Report], origin: tuple[str | None, bool]) -> list[bool]:
    """Whether each check held, without vacuous ones or repeats.

    Claims restate each other: Theorem 3 has Lemma 21's bound on L, and Corollary 22's on N.
    """
    held: dict[object, bool] = {}
    for run, report in enumerate(reports):
        for row in report:
            counts = row.observed is not None and (not row.vacuous or row.status in _FAILED)
            if counts and (row.paper, row.ours) == origin:
                check = run, row.quantity, row.stage, row.observed, row.bound
                held[check] = held.get(check, True) and row.status == "holds"
    return list(held.values())


def _ids(rows: Iterable[Row]) -> str:
    return printable(", ".join(dict.fromkeys(row.id for row in rows)))

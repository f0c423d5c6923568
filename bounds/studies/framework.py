"""What a study is: a list of runs, a way to measure one, and tables and a figure of the rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from reference.support.inputs import as_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each is the name of a module here that defines STUDY.
QUESTIONS = {
    "rates": "How do labels, stages and excess risk grow with the pool?",
    "baselines": "Does Algorithm 1 beat random and uncertainty sampling?",
    "batch": "What does a constant batch size cost?",
    "tightness": "How close do runs come to each bound, and how often do they miss?",
    "design": "How far is greedy selection from the best design?",
    "dimension": "How does Dim grow, beside Remark 6 and Lemma 23?",
    "pac": "How far are the PAC bounds above the exact failure probabilities?",
    "crowd": "What does the model of biased labellers gain?",
}
DIGITS = 6

Run = dict[str, Any]  # the keywords of one call of `measure`, as JSON can hold them
Row = dict[str, Any]
Rows = Sequence[Row]
Columns = Mapping[str, type]


@dataclass(frozen=True)
class Estimate:
    """A statistic and its 95% interval."""

    value: float
    low: float
    high: float


Cell = str | float | Estimate | None


@dataclass(frozen=True)
class Table:
    caption: str
    headers: Sequence[str]
    cells: Sequence[Sequence[Cell]]


@dataclass(frozen=True, kw_only=True)
class Study:
    """`runs(full)` lists the runs, and `measure(**run)` gives one's rows from those keywords alone.

    columns: each is a str, int or float. "violations", if there, counts sure claims that failed.
    revision: raise it when `measure` changes its results, so that old and new runs never mix.
        `tables` and `draw` must still take the rows of every earlier revision.
    """

    name: str
    columns: Columns
    runs: Callable[[bool], list[Run]]
    measure: Callable[..., Iterable[Row]]
    tables: Callable[[Rows], list[Table]]
    draw: Callable[["Figure", Rows], None]
    revision: int = 1


def load_study(name: str) -> Study:
    study: Study = import_module(f"bounds.studies.{as_choice(name, 'study', QUESTIONS)}").STUDY
    return study


def typed(row: Row, columns: Columns) -> Row:
    """The row as it is stored. Rounding hides the last bits, which vary with the BLAS."""
    return {
        name: float(f"{float(row[name]):.{DIGITS}g}") if kind is float else kind(row[name])
        for name, kind in columns.items()
    }


def grouped(rows: Rows, *names: str) -> dict[Any, list[Row]]:
    """The rows by their values in these columns, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[name] for name in names)
        groups.setdefault(key if len(names) > 1 else key[0], []).append(row)
    return groups


def column(rows: Rows, name: str) -> list[Any]:
    return [row[name] for row in rows]

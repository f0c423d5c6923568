"""What a study is: a list of runs, a way to measure one, and tables and a figure of the rows.

The statistics over seeds that those are made of come last, each with a 95% interval.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from reference.base.arrays import Floats
from reference.base.inputs import as_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each is the name of a module here, which defines the parts of a Study.
QUESTIONS = {
    "asymptotics": "Do the rates and the bounds show on pools of up to 9e15 points?",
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
_RESAMPLES = 2000
IN_A_RUN = "This was raised by one of the study's runs."

Row = dict[str, Any]  # a line of results, or the keywords of a run, as JSON can hold them
Rows = Sequence[Row]
Columns = Mapping[str, type]


@dataclass(frozen=True)
class Estimate:
    """A statistic and its 95% interval."""

    value: float
    low: float
    high: float


Cell = str | float | Estimate | None


@dataclass
class Table:
    caption: str
    headers: list[str]
    cells: list[list[Cell]] = field(default_factory=list)

    def add(self, *cells: Cell) -> None:
        self.cells.append(list(cells))


@dataclass(frozen=True)
class Study:
    """`runs(full)` lists the runs, and `measure(**run)` gives one's rows from those keywords alone.

    columns: each is a str, int or float. "violations", if there, counts sure claims that failed.
        A row leaves out a float that its run does not measure.
    revision: raise it when `measure` changes its results, so that old and new runs never mix.
        `tables` and `draw` must still take the rows of every earlier revision.
    """

    name: str
    columns: Columns
    runs: Callable[[bool], list[Row]]
    measure: Callable[..., Iterable[Row]]
    tables: Callable[[Rows], list[Table]]
    draw: Callable[["Figure", Rows], None]
    revision: int = 1


def load_study(name: str) -> Study:
    """The study of this name in `QUESTIONS`. Its module spells COLUMNS and REVISION in capitals."""
    module = import_module(f"bounds.studies.{as_choice(name, 'study', QUESTIONS)}")
    functions = module.runs, module.measure, module.tables, module.draw
    return Study(name, module.COLUMNS, *functions, revision=getattr(module, "REVISION", 1))


def measured(measure: Callable[..., Iterable[Row]], columns: Columns, run: Row) -> list[Row]:
    """What a worker does. A row need not repeat the keywords of its run."""
    try:
        return [typed(run | row, columns) for row in measure(**run)]
    except Exception as error:
        error.add_note(IN_A_RUN)
        raise


def typed(row: Row, columns: Columns) -> Row:
    """The row as it is stored. Rounding hides the last bits, which vary with the BLAS."""
    return {
        name: float(f"{float(row[name]):.{DIGITS}g}") if kind is float else kind(row[name])
        for name, kind in columns.items()
        if kind is not float or row.get(name, "") != ""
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


def estimate_median(values: Sequence[float]) -> Estimate:
    """The median of 6 values or more, between two order statistics: heavy tails do no harm."""
    low, high = scipy.stats.quantile_test(values).confidence_interval()
    return Estimate(float(np.median(values)), float(low), float(high))


def estimate_mean(values: Sequence[float]) -> Estimate:
    """The mean, with Student's interval."""
    centre = float(np.mean(values))
    reach = float(scipy.stats.t.ppf(0.975, len(values) - 1) * scipy.stats.sem(values))
    return Estimate(centre, centre - reach, centre + reach)


def estimate_slope(
    places: Sequence[float], samples: Sequence[Any], centre: Callable[..., Any], seed: int = 0
) -> Estimate:
    """The least-squares slope of each sample's centre against its place.

    The interval is a percentile bootstrap within each sample. It covers the luck of the seeds,
    and says nothing of whether the line is straight.
    """
    offsets = np.asarray(places) - np.mean(places)

    def fitted(centres: Sequence[Any]) -> Floats:
        # Taking off the first centre makes the slope of a constant exactly 0.
        return np.asarray(offsets @ (np.array(centres) - centres[0]) / (offsets @ offsets))

    rng = np.random.default_rng(seed)
    resampled = [centre(rng.choice(one, (_RESAMPLES, len(one))), axis=1) for one in samples]
    low, high = np.quantile(fitted(resampled), [0.025, 0.975])
    return Estimate(float(fitted([centre(one) for one in samples])), float(low), float(high))

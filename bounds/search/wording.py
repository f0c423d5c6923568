"""An instance and its run in words, for a witness and for the errors that name an instance."""

from typing import Any

import numpy as np

from bounds.search.instances import Instance
from reference.base.arrays import Indices
from reference.base.text import table_text
from reference.running.trace import Stage

_MOST_POINTS_IN_A_LINE = 2
_MOST_PICKS_SHOWN = 16
_SUBJECTS = {
    "linear": "Algorithm 1",
    "nonlinear": "Algorithm 2",
    "class": "A class",
    "pool": "A pool",
}


def summary(instance: Instance) -> str:
    """The instance in a line, without its table."""
    columns = "|F|" if instance.is_finite else "d"
    parts = [f"T = {len(instance.rows)}", f"{columns} = {instance.points.shape[1]}"]
    if len(distinct := np.unique(instance.points, axis=0)) <= _MOST_POINTS_IN_A_LINE:
        name = "values" if instance.is_finite else "x"
        parts.append(f"{name} = {' or '.join(map(_tuple, distinct))}")
    if instance.is_run:
        truth = instance.truth
        parts.append(f"f* = f{truth}" if isinstance(truth, int) else f"w* = {_tuple(truth)}")
    parts += [f"{name} {value}" for name, value in instance.settings.items()]
    return f"{_SUBJECTS[instance.about]} with {', '.join(parts)}"


def _tuple(values: Any) -> str:
    return f"({', '.join(f'{value:g}' for value in values)})"


def table(instance: Instance) -> str:
    """A row for each group of equal points, with their label if the instance is a run."""
    letter = "f" if instance.is_finite else "x"
    headers = ["points", *(f"{letter}{n}" for n in range(instance.points.shape[1]))]
    cells = []
    for place, end in enumerate(instance.copies.cumsum()):
        first = end - instance.copies[place]
        points = f"{first}" if first == end - 1 else f"{first} to {end - 1}"
        cells.append([points, *(f"{value:g}" for value in instance.points[place])])
    if instance.is_run:
        headers.append("label")
        cells = [[*row, f"{label:+}"] for row, label in zip(cells, instance.labels, strict=True)]
    return table_text(headers, cells, numeric=headers[1:])


def stage_sentence(number: int, stage: Stage) -> str:
    threshold = "" if stage.threshold is None else f", at the threshold {stage.threshold:.6g},"
    return (
        f"Stage {number}{threshold} queries {_picks(stage.queried)} "
        f"and gives {len(stage.confident)} pseudo-labels."
    )


def _picks(queried: Indices) -> str:
    if len(queried) > 2 and (np.diff(queried) == 1).all():
        return f"{queried[0]} to {queried[-1]}"
    shown = " ".join(map(str, queried[:_MOST_PICKS_SHOWN])) or "nothing"
    more = len(queried) - _MOST_PICKS_SHOWN
    return f"{shown} and {more} more," if more > 0 else shown

"""What a search returns: an instance that has been confirmed, to print, to save and to replay."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bounds import catalogue
from bounds.framework.claims import Claim
from bounds.search.instances import CLEARANCE, Instance
from bounds.search.moves import MOST_POINTS, free_settings
from bounds.search.trials import Goal
from reference.active.trace import Trace
from reference.conformance.judge.replay import validate
from reference.files import formats
from reference.files.disk import FilePath, naming, read_json
from reference.files.writing import write_json
from reference.problems.problem import Problem
from reference.support.limits import refuse_above
from reference.support.text import table_text

_VERSION = 1
_MOST_POINTS_IN_A_LINE = 2
_SUBJECTS = {
    "linear": "Algorithm 1",
    "nonlinear": "Algorithm 2",
    "class": "A class",
    "pool": "A pool",
}


class UnconfirmedError(ValueError):
    """The instance is no witness. The message says why."""


@dataclass(frozen=True, eq=False, repr=False)
class Witness:
    """An instance, with its values from the reference's own run, which the judge has passed.

    ratio: observed/bound. Where the bound is not positive, infinity if it fails and else 0.
    refutes: the observed value is above the bound by more than rounding could explain.
    trace: None if the claim needs no run; then `arguments` are its other keywords.
    """

    claim: str
    quantity: str
    stage: int | None
    level: str
    observed: float
    bound: float
    ratio: float
    refutes: bool
    problem: Problem
    trace: Trace | None
    _instance: Instance

    @property
    def arguments(self) -> dict[str, Any]:
        return {} if self.trace else dict(self._instance.settings)

    def __repr__(self) -> str:
        return (
            f"Witness({self.claim!r}, {self.quantity!r}, ratio={self.ratio:.4g}, "
            f"refutes={self.refutes}, {self.problem.size} points)"
        )

    def __str__(self) -> str:
        where = f" in stage {self.stage}" if self.stage else ""
        verdict = "This refutes it." if self.refutes else "This does not refute it."
        lines = [
            f"{self.claim}, {self.quantity}{where}: {self.observed:.6g} against a bound of "
            f"{self.bound:.6g}, a ratio of {self.ratio:.4g}. {verdict}",
            f"{self.summary()}.",
            self._table(),
        ]
        for number, stage in enumerate(self.trace.stages if self.trace else (), start=1):
            picks = " ".join(map(str, stage.queried)) or "nothing"
            if len(stage.queried) > 2 and (np.diff(stage.queried) == 1).all():
                picks = f"{stage.queried[0]} to {stage.queried[-1]}"
            lines.append(
                f"Stage {number}, at the threshold {stage.threshold:.6g}, queries {picks} "
                f"and gives {len(stage.confident)} pseudo-labels."
            )
        return "\n".join(lines)

    def summary(self) -> str:
        """Returns the instance in a line, without its table."""
        instance, columns = self._instance, self._instance.points.shape[1]
        parts = [f"T = {self.problem.size}", f"{'|F|' if instance.is_finite else 'd'} = {columns}"]
        if len(distinct := np.unique(instance.points, axis=0)) <= _MOST_POINTS_IN_A_LINE:
            name = "values" if instance.is_finite else "x"
            parts.append(f"{name} = {' or '.join(map(_tuple, distinct))}")
        if self.trace:
            truth = instance.truth
            parts.append(f"f* = f{truth}" if isinstance(truth, int) else f"w* = {_tuple(truth)}")
        parts += [f"{name} {value}" for name, value in instance.settings.items()]
        return f"{_SUBJECTS[instance.about]} with {', '.join(parts)}"

    def _table(self) -> str:
        instance = self._instance
        letter = "f" if instance.is_finite else "x"
        headers = ["points", *(f"{letter}{n}" for n in range(instance.points.shape[1])), "label"]
        ends = instance.copies.cumsum()
        cells = [
            [
                f"{end - copies}" + f" to {end - 1}" * int(copies > 1),
                *(f"{x:g}" for x in row),
                f"{y:+}",
            ]
            for end, copies, row, y in zip(
                ends, instance.copies, instance.points, instance.labels, strict=True
            )
        ]
        shown = len(headers) - (self.trace is None)
        return table_text(headers[:shown], [row[:shown] for row in cells], numeric=headers[1:])

    def to_json(self) -> dict[str, Any]:
        """Returns what `save` writes."""
        instance = self._instance
        document = {"format": "poolproof-witness", "version": _VERSION}
        document |= {name: getattr(self, name) for name in ("claim", "quantity", "level")}
        document |= {"about": instance.about, "settings": dict(instance.settings)}
        document |= {
            "function" if instance.is_finite else "weights": np.asarray(instance.truth).tolist()
        }
        return document | {
            name: getattr(instance, name).tolist() for name in ("copies", "labels", "points")
        }

    def save(self, path: FilePath) -> None:
        """Write the instance as JSON, for `load_witness`. Returns nothing."""
        write_json(path, self.to_json())


def _tuple(values: Any) -> str:
    return f"({', '.join(f'{value:g}' for value in values)})"


def confirm(goal: Goal, instance: Instance, level: str) -> Witness:
    """Run the reference itself on the instance, have the judge pass the run, and measure again."""
    trace, labels = None, None
    if instance.is_run:
        instance = instance.with_labels(instance.run()[1])
        trace, labels = instance.run(real=True)
    else:
        instance = instance.with_labels(np.ones_like(instance.rows))
    problem = instance.problem(labels)
    if trace and not (verdict := validate(trace, problem, level=level)):
        raise UnconfirmedError(f"the judge rejects the run: {verdict.message}")
    if (found := goal.measure(instance, problem, trace)) is None:
        raise UnconfirmedError(f"the instance does not meet the conditions of {goal.claim.id}")
    if not found.is_clear:
        raise UnconfirmedError("a point's diversity is within rounding error of the threshold")
    values = found.observed, found.bound, found.ratio, found.broken
    return Witness(
        goal.claim.id, found.quantity, found.stage, level, *values, problem, trace, instance
    )


class _WitnessFile(formats.Document):
    claim: str
    quantity: str
    level: Literal["greedy", "admissible"]
    about: str
    settings: dict[str, formats.Scalar]
    function: formats.Whole | None = None
    weights: formats.Numbers | None = None
    copies: formats.Items[formats.Count]
    labels: formats.Signs
    points: formats.Rows[formats.Features]


def load_witness(path: FilePath, claim: str | Claim | None = None) -> Witness:
    """Returns the `Witness` in a file, run, judged and measured afresh.

    claim: in place of the one that the file names. A conjecture has to be given again.
    """
    with naming(path):
        formats.check_envelope(document := read_json(path), "witness", _VERSION)
        file = _WitnessFile.check(document, "the witness")
        if claim is None and file.claim == "conjecture":
            raise ValueError("this is a conjecture's witness; pass the conjecture as claim")
        chosen = claim if isinstance(claim, Claim) else catalogue.claim(claim or file.claim)
        goal = Goal(chosen, file.quantity if chosen.id == file.claim else None)
        return confirm(goal, _instance(file, goal), file.level)


def _instance(file: _WitnessFile, goal: Goal) -> Instance:
    if (file.about, file.function is not None) not in goal.subjects():
        raise ValueError(f"{goal.claim.id} is not about this kind of instance")
    if strays := file.settings.keys() - free_settings(goal, file.about, file.level).keys():
        raise ValueError(f"the witness has the unknown setting {min(strays)!r}")
    refuse_above(sum(file.copies), 10 * MOST_POINTS, of="points", instead="use bounds.check")
    points = np.array(file.points, dtype=float)
    rows, columns = points.shape
    if not rows == len(file.copies) == len(file.labels):
        raise ValueError("the witness needs one entry of copies and of labels for each point")
    if len(file.weights or ()) != columns if file.function is None else file.function >= columns:
        raise ValueError("the witness needs a weight for each feature, or one of its functions")
    if math.hypot(*file.weights or ()) > 1 + CLEARANCE:
        raise ValueError("the witness's weights must be a vector no longer than 1")
    truth = np.array(file.weights, dtype=float) if file.function is None else file.function
    labels = np.array(file.labels, dtype=np.int64)
    return Instance(file.about, points, np.array(file.copies), labels, truth, file.settings)

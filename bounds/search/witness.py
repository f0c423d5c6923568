"""What a search returns: an instance that has been confirmed, to print, to save and to replay."""

from __future__ import annotations

import inspect
import math
from dataclasses import dataclass
from itertools import starmap
from typing import Any, Literal

import numpy as np

from bounds import catalogue
from bounds.claims.claim import CLEARANCE, RUNS, Claim
from bounds.claims.run import view
from bounds.paper.observed import NO_OUTPUT
from bounds.search import wording
from bounds.search.instances import Instance
from bounds.search.moves import MOST_POINTS, free_settings
from bounds.search.trials import Goal
from reference.base.limits import refuse_above
from reference.base.text import printable
from reference.conformance.programs import Implementation
from reference.files import formats
from reference.files.disk import FilePath, naming, read_json
from reference.files.writing import write_json
from reference.judge.replay import validate
from reference.problems.problem import Problem
from reference.running.trace import Trace

_VERSION = 2  # which only a witness of a user's own run needs


class UnconfirmedError(ValueError):
    """The instance is no witness. The message says why."""


@dataclass(frozen=True, eq=False, repr=False)
class Witness:
    """An instance, and the claim's values on it.

    ratio: observed/bound. Where the bound is not positive, infinity if it fails and else 0.
    refutes: the observed value is above the bound by more than rounding could explain.
    trace: None if the claim needs no run; then `arguments` are its other keywords.
    own_run: the trace is from your own algorithm. Otherwise it is the reference's own run, which
        the judge has passed.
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
    own_run: bool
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
            f"{printable(self.claim)}, {self.quantity}{where}: {self.observed:.6g} against a bound "
            f"of {self.bound:.6g}, a ratio of {self.ratio:.4g}. {verdict}",
            f"{self.summary()}.",
            wording.table(self._instance),
        ]
        if self.trace is not None:
            lines += starmap(wording.stage_sentence, enumerate(self.trace.stages, start=1))
            if impossible := np.sum(self._instance.margins * self.problem.labels == -1):
                lines.append(
                    f"Of its labels, {impossible} of {self.problem.size} have probability 0 under "
                    "its truth, so no real run would meet this instance."
                )
            run = view(self.trace, self.problem)
            if self.quantity.startswith("regret") and not run.labelling[1].all():
                counted = "right" if self.refutes else "wrong"
                lines.append(f"Since {NO_OUTPUT}, each point without a label counts as {counted}.")
            if other := run.other_threshold():
                lines.append(f"The claim takes its thresholds from the width. Here {other}.")
        if self.own_run:
            lines.append("This is a run of your own algorithm, and the judge has not vetted it.")
        return "\n".join(lines)

    def summary(self) -> str:
        """Returns the instance in a line, without its table."""
        return wording.summary(self._instance)

    def to_json(self) -> dict[str, Any]:
        """Returns what `save` writes."""
        instance = self._instance
        document = {"format": "poolproof-witness", "version": 1}
        if self.own_run:
            document |= {"version": _VERSION, "own_run": True}
        document |= {name: getattr(self, name) for name in ("claim", "quantity", "level")}
        document |= {"about": instance.about, "settings": dict(instance.settings)}
        document["function" if instance.is_finite else "weights"] = np.array(
            instance.truth
        ).tolist()
        arrays = ("copies", "labels", "points")
        return document | {name: getattr(instance, name).tolist() for name in arrays}

    def save(self, path: FilePath) -> None:
        """Write the instance as JSON, for `load_witness`. Returns nothing."""
        write_json(path, self.to_json())


def confirm(goal: Goal, instance: Instance, level: str) -> Witness:
    """Write down the labels, run the instance afresh with no shortcut, and measure it again."""
    labels = instance.run()[1] if instance.is_run else np.ones_like(instance.rows)
    instance = instance.with_labels(labels)
    own_run = goal.run is not None
    if own_run:
        instance = instance.with_settings(picks=None)  # which only shaped the labels and the pool
    if (found := goal.attempt(instance, real=True)) is None:
        raise UnconfirmedError(f"the instance does not meet the conditions of {goal.obstacle()}")
    if found.trace and not own_run:
        verdict = validate(found.trace, found.problem, level=level)
        if not verdict:
            raise UnconfirmedError(f"the judge rejects the run: {verdict.message}")
    if not goal.is_clear(found):
        raise UnconfirmedError("a point's diversity is within rounding error of the threshold")
    where = goal.claim.id, found.quantity, found.stage, level
    values = found.observed, found.bound, found.ratio, found.broken
    return Witness(*where, *values, found.problem, found.trace, own_run, instance)


class _WitnessFile(formats.Document):
    claim: str
    quantity: str
    level: Literal["greedy", "admissible"]
    own_run: Literal[True, False] | None = None
    about: str
    settings: dict[str, formats.Scalar]
    function: formats.Whole | None = None
    weights: formats.Numbers | None = None
    copies: formats.Items[formats.Count]
    labels: formats.Signs
    points: formats.Rows[formats.Features]


def load_witness(
    path: FilePath, claim: str | Claim | None = None, *, run: Implementation | None = None
) -> Witness:
    """Returns the `Witness` in a file, after running, judging and measuring its instance again.

    claim: in place of the one that the file names. A conjecture has to be given again.
    run: your own algorithm, as for `worst_case`. A witness that was found on one needs it again.
    """
    with naming(path):
        formats.check_envelope(document := read_json(path), "witness", _VERSION)
        file = _WitnessFile.check(document, "the witness")
        if claim is None and file.claim not in catalogue.CLAIMS:
            raise ValueError(
                f"{file.claim!r} is not one of poolproof's claims; if this is a conjecture's "
                "witness, pass the conjecture as claim"
            )
        if file.own_run and run is None:
            raise ValueError(
                "this witness was found on an algorithm of your own; to replay it, pass that "
                "algorithm to bounds.load_witness as run"
            )
        chosen = claim if isinstance(claim, Claim) else catalogue.claim(claim or file.claim)
        goal = Goal(chosen, file.quantity if chosen.id == file.claim else None, run)
        return confirm(goal, _instance(file, goal), file.level)


def _instance(file: _WitnessFile, goal: Goal) -> Instance:
    if (file.about, file.function is not None) not in goal.subjects():
        raise ValueError(f"{goal.claim.id} is not about this kind of instance")
    if strays := file.settings.keys() - free_settings(goal, file.about, file.level).keys():
        raise ValueError(f"the witness has the unknown setting {min(strays)!r}")
    if file.settings.get("picks", "in order") != "in order":
        raise ValueError("the witness's picks must be 'in order', or be left out")
    if file.about not in RUNS:
        try:
            inspect.signature(goal.claim.measure).bind(None, **file.settings)
        except TypeError as error:
            raise ValueError(
                f"the witness's settings do not fit {goal.claim.id}: {error}"
            ) from None
    refuse_above(sum(file.copies), 10 * MOST_POINTS, of="points", instead="use bounds.check")
    points = np.array(file.points, dtype=float)
    rows, columns = points.shape
    if not rows == len(file.copies) == len(file.labels):
        raise ValueError("the witness needs one entry of copies and of labels for each point")
    if file.function is None and len(file.weights or ()) != columns:
        raise ValueError("the witness needs a weight for each feature, or else a function")
    if file.function is not None and file.function >= columns:
        raise ValueError(f"the witness's function must be one of its {columns}, counted from 0")
    if math.hypot(*file.weights or ()) > 1 + CLEARANCE:
        raise ValueError("the witness's weights must be a vector no longer than 1")
    truth = np.array(file.weights, dtype=float) if file.function is None else file.function
    labels = np.array(file.labels, dtype=np.int64)
    return Instance(file.about, points, np.array(file.copies), labels, truth, file.settings)

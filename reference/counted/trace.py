"""The record of a counted run, and the ordinary run that it stands for."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from reference.base.arrays import Floats, Indices, Record, Signs
from reference.base.inputs import MAX_CELLS
from reference.base.limits import refuse_above
from reference.classes.finite import FiniteClass
from reference.counted.problems import CountedProblem, generator
from reference.problems.problem import Problem
from reference.problems.synthetic import draw_labels
from reference.running.trace import Classifier, Settings, Stage, Trace

MAX_EXPANDED = 1_000_000


@dataclass(frozen=True, eq=False)
class CountedStage(Record):
    """For each atom: its copies in Q_l, those labelled +1, its copies in C_l, and the fit's sign.

    `rounds` is the order of the picks: rows of an atom and a number of its copies.
    """

    queried: Indices
    positive: Indices
    confident: Indices
    pseudo_labels: Signs
    rounds: Indices
    threshold: float
    weights: Floats | None
    function: int | None

    def __post_init__(self) -> None:
        self._freeze(np.int64, "queried", "positive", "confident", "pseudo_labels", "rounds")
        self._freeze(np.float64, "weights")


@dataclass(frozen=True, eq=False, kw_only=True)
class CountedTrace(Settings):
    """A counted run. `predictions` is, for each atom, the label of its copies outside every C_l.

    The ridge classifier gives that label to the copies inside them too.
    """

    eta: float
    stages: tuple[CountedStage, ...]
    final: str
    weights: Floats | None
    function: int | None
    predictions: Signs

    _shown = ("algorithm", "size", "delta", "width", "stages", "label_count", "final", "eta")

    def __post_init__(self) -> None:
        self._freeze(np.float64, "weights")
        self._freeze(np.int64, "predictions")

    @property
    def label_count(self) -> int:
        """N, the number of labels asked for."""
        return sum(int(stage.queried.sum()) for stage in self.stages)

    @property
    def classifier(self) -> Classifier:
        return Classifier(self.final, self.weights, self.function)


def require_run_of(result: object, problem: object) -> None:
    if not isinstance(result, CountedTrace) or not isinstance(problem, CountedProblem):
        raise ValueError("this takes the result of counted.run, and the counted problem it ran on")
    used = sum(stage.queried + stage.confident for stage in result.stages)
    same_shape = (result.size, len(result.predictions)) == (problem.size, problem.atoms.size)
    if not same_shape or np.any(used > problem.counts):
        raise ValueError("this counted run is of another pool than the problem's")


def expand(result: CountedTrace, problem: CountedProblem) -> tuple[Trace, Problem]:
    """Returns the same run and problem, point by point. Each atom's copies stand together.

    >>> from reference import conformance, counted
    >>> problem = counted.ladder(2000, dimension=2)
    >>> trace, ordinary = expand(counted.run(problem, eta=0), problem)
    >>> conformance.validate(trace, ordinary, level="greedy").conforms
    True
    """
    require_run_of(result, problem)
    instead = "bounds.check takes it as it is"
    refuse_above(problem.size, MAX_EXPANDED, of="points", instead=instead)
    if isinstance(table := problem.atoms.function_class, FiniteClass):
        refuse_above(len(table.values) * problem.size, MAX_CELLS, of="values", instead=instead)
    atom_of = np.repeat(np.arange(problem.atoms.size), problem.counts)
    probabilities = problem.truth.probabilities[atom_of]
    labels = draw_labels(generator(0, "unasked labels"), probabilities)
    predictions = result.predictions[atom_of]
    unused = problem.counts.cumsum() - problem.counts  # each atom's first copy still in the pool
    stages = []
    for stage in result.stages:
        first = unused.copy()
        picks: list[int] = []
        for atom, copies in stage.rounds:
            picks += range(unused[atom], unused[atom] + copies)
            unused[atom] += copies
        queried = np.array(picks, dtype=np.int64)
        labels[queried] = np.where(queried < (first + stage.positive)[atom_of[queried]], 1, -1)
        past_picks = np.arange(problem.size) >= unused[atom_of]
        confident = np.flatnonzero(past_picks & (stage.confident[atom_of] > 0))
        pseudo_labels = stage.pseudo_labels[atom_of[confident]]
        if result.final_rule != "ridge":
            predictions[confident] = pseudo_labels
        parts = queried, labels[queried], confident, pseudo_labels
        stages.append(Stage(*parts, stage.threshold, stage.weights, stage.function))
    trace = Trace(
        **{field.name: getattr(result, field.name) for field in fields(Settings)},
        stages=tuple(stages),
        final=result.final,
        weights=result.weights,
        function=result.function,
        predictions=predictions,
    )
    pool, finite = problem.atoms.pool, problem.atoms.function_class
    return trace, Problem(
        pool=None if pool is None else pool[atom_of],
        function_class=None if finite is None else finite.restrict(atom_of),
        labels=labels,
        truth=replace(problem.truth, probabilities=probabilities),
    )

"""Both algorithms on counts: a twin of the plain loops, held to them by `expand` and the judge."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from reference.base.arrays import Floats, Indices, ignoring_underflow, sign
from reference.base.inputs import as_choice_or_positive, as_number
from reference.base.limits import refuse_above
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import Model
from reference.classes.selection import TIE
from reference.classes.svm import grouped_soft_margin, hard_margin
from reference.counted.problems import CountedProblem, countable_class, generator
from reference.counted.sampling import binomial
from reference.counted.selection import select_rounds
from reference.counted.trace import CountedStage, CountedTrace
from reference.running.ours import consistent_ridge
from reference.running.runs import linear_setup, nonlinear_setup
from reference.running.setup import Setup
from reference.running.trace import Width

MAX_ROUNDS = 1_000_000


@ignoring_underflow
def run(
    problem: CountedProblem,
    *,
    eta: float = 0.1,
    delta: float = 0.05,
    width: Width = "paper",
    classifier: str = "svm",
    seed: int = 0,
    omega: str | float = "bound",
    empty_stage: str = "paper",
    batch_size: int | None = None,
) -> CountedTrace:
    """Returns a run of Algorithm 1, or of Algorithm 2 if the problem has a finite class.

    eta: every pick has at least 1 - eta times the largest squared diversity. At 0 the run is
        greedy, and slow.
    seed: the seed from which the labels are drawn.

    The other arguments are those of `run_linear` and `run_nonlinear`.

    >>> from reference import counted
    >>> result = run(counted.ladder(1e9, dimension=2, alpha=2))
    >>> result.label_count < 1e7, len(result.stages) > 5
    (True, True)
    """
    eta = as_number(eta, "eta", "[0, 1)")
    setup = _checked(problem, eta, delta, width, classifier, omega, empty_stage, batch_size)
    function_class, rng = setup.function_class, generator(seed, "labels")
    is_linear = isinstance(function_class, RidgeClass)
    weight = function_class.features.shape[1] if is_linear else setup.settings.omega
    pool, stages = problem.counts, []
    for number in count(1):
        threshold = 2.0**-number / setup.width(number)
        rounds = select_rounds(function_class, pool, threshold, eta)
        queried = np.zeros_like(pool)
        np.add.at(queried, *rounds.T)
        positive = binomial(rng, queried, problem.truth.probabilities)
        model = _fit(setup, queried, positive)
        confidence = np.abs(model.margins) / (1 if is_linear else 2)  # |w'x|, or |f - 1/2|
        confident = (pool - queried) * (confidence > 2.0**-number)
        parts = queried, positive, confident, sign(model.margins), rounds
        stages.append(CountedStage(*parts, threshold, model.weights, model.function))
        pool = pool - queried - confident
        if int(pool.sum()) / 4 ** (number - 1) < weight or weight == 0:
            break
    kind, model = _final_model(function_class, stages, classifier)
    return CountedTrace(
        **setup.settings.recorded(len(stages)),
        eta=eta,
        stages=tuple(stages),
        final=kind,
        weights=model.weights,
        function=model.function,
        predictions=sign(model.margins),
    )


def _fit(setup: Setup, queried: Indices, positive: Indices) -> Model:
    function_class, seen = setup.function_class, queried > 0
    if isinstance(function_class, RidgeClass):
        weights = ridge(function_class.features, queried, positive)
        return Model(function_class.features @ weights, weights)
    if not seen.any() and setup.settings.empty_stage == "paper":
        return Model(margins=np.zeros(len(queried)))
    # The raw loss is this plus a constant near T_l / 4, beside which all functions would tie.
    losses = (function_class.values[:, seen] - positive[seen] / queried[seen]) ** 2 @ queried[seen]
    row = int(np.argmax(losses <= losses.min() * (1 + TIE)))
    return Model(2 * function_class.values[row] - 1, function=row)


def ridge(points: Floats, queried: Indices, positive: Indices) -> Floats:
    """A^-1 times the sum of y z, as a least-squares problem, so that A is never formed."""
    seen = queried > 0
    roots, sums = np.sqrt(queried[seen]), (2 * positive - queried)[seen]
    basis, root = np.linalg.qr(np.vstack([roots[:, None] * points[seen], np.eye(points.shape[1])]))
    return np.asarray(np.linalg.solve(root, (sums / roots) @ basis[: len(roots)]))


def _final_model(
    function_class: FiniteClass | RidgeClass, stages: Sequence[CountedStage], classifier: str
) -> tuple[str, Model]:
    """The class's own `final_model`, with each atom weighted by its copies."""
    queried = np.sum([stage.queried for stage in stages], axis=0)
    positive = np.sum([stage.positive for stage in stages], axis=0)
    # An atom's copies are pseudo-labelled together, so this is their number, with their sign.
    votes = np.sum([stage.confident * stage.pseudo_labels for stage in stages], axis=0)
    kind = "pseudo-labels" if votes.any() else "queried-labels"
    if isinstance(function_class, FiniteClass):
        signs = sign(function_class.values - 0.5)
        agreements = list(zip(signs @ votes, signs @ (2 * positive - queried), strict=True))
        row = agreements.index(max(agreements))
        return kind, Model(2 * function_class.values[row] - 1, function=row)
    points = function_class.features
    if classifier == "ridge":
        kind, weights = consistent_ridge(
            ridge(points, queried, positive),
            np.sqrt(queried)[:, None] * points,
            [(np.asarray(stage.weights), points[stage.confident > 0]) for stage in stages],
        )
        return kind, Model(points @ weights, weights)
    signed = (sign(votes)[:, None] * points)[votes != 0]
    if not votes.any():
        weights = ridge(points, queried, positive)
    elif (separator := hard_margin(signed)) is not None:
        weights = separator
    else:
        kind, weights = "soft-margin", grouped_soft_margin(signed, np.abs(votes[votes != 0]))
    weights = weights / max(1.0, float(np.linalg.norm(weights)))
    return kind, Model(points @ weights, weights)


def _checked(
    problem: CountedProblem,
    eta: float,
    delta: float,
    width: Width,
    classifier: str,
    omega: str | float,
    empty_stage: str,
    batch_size: int | None,
) -> Setup:
    """The run as it would be on the atoms, but with the T and the Dim of the whole pool."""
    if not isinstance(problem, CountedProblem):
        raise ValueError("problem must come from counted.ladder, counted.fan or counted.draw")
    finite, most_dimension = countable_class(problem.atoms), problem.dimension_bracket[1]
    # A round either closes an atom, or adds log(1 / (1 - eta)) to a sum that is at most Dim.
    rounds = problem.atoms.size + most_dimension / -math.log1p(-eta) if eta else math.inf
    refuse_above(
        int(min(rounds, problem.size)), MAX_ROUNDS, of="rounds of picks", instead="raise eta"
    )
    selection = "admissible" if eta else "greedy"
    if not isinstance(finite, FiniteClass):
        if (omega, empty_stage) != ("bound", "paper"):
            raise ValueError("omega and empty_stage are Algorithm 2's, and need a finite class")
        on_atoms = linear_setup(problem.atoms.pool, delta, width, classifier, batch_size)
        settings = replace(on_atoms.settings, size=problem.size, selection=selection)
        return replace(on_atoms, settings=settings)
    if classifier != "svm":
        raise ValueError("classifier is Algorithm 1's, and this problem has a finite class")
    on_atoms = nonlinear_setup(finite, 1.0, empty_stage, delta, width, batch_size)
    omega = as_choice_or_positive(omega, "omega", ["bound"])
    settings = replace(
        on_atoms.settings,
        size=problem.size,
        selection=selection,
        omega=most_dimension if isinstance(omega, str) else omega,
        pseudo_dimension=max(1, min(problem.size, finite.pseudo_dimension_bound)),
    )
    return replace(on_atoms, settings=settings)

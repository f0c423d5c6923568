"""The loop of `active.algorithms` on counts, with its widths, confident test and stopping rule."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Indices, sign
from reference.base.inputs import as_choice_or_positive, as_number
from reference.base.limits import refuse_above
from reference.classes.kinds import kind_of
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass, Model
from reference.classes.selection import TIE
from reference.classes.svm import hard_margin, soft_margin
from reference.counted.problems import CountedProblem, countable_kind, generator
from reference.counted.sampling import binomial
from reference.counted.selection import select_rounds
from reference.counted.trace import CountedStage, CountedTrace
from reference.running import algorithms
from reference.running.algorithms import Algorithm, is_confident, should_stop, threshold
from reference.running.ours import consistent_ridge
from reference.running.runs import checked_algorithm_1, checked_algorithm_2
from reference.running.trace import Width

MAX_ROUNDS = 1_000_000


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
    algorithm = _checked(
        problem,
        eta,
        classifier,
        omega,
        empty_stage,
        delta=delta,
        width=width,
        batch_size=batch_size,
    )
    function_class, rng = algorithm.function_class, generator(seed, "labels")
    pool, stages = problem.counts, []
    for number in count(1):
        rounds = select_rounds(function_class, pool, threshold(algorithm, number), eta)
        queried = np.zeros_like(pool)
        np.add.at(queried, *rounds.T)
        positive = binomial(rng, queried, problem.truth.probabilities)
        model = _fit(algorithm, queried, positive)
        confident = (pool - queried) * is_confident(algorithm, number, model.margins)
        parts = queried, positive, confident, sign(model.margins), rounds
        stages.append(
            CountedStage(*parts, threshold(algorithm, number), model.weights, model.function)
        )
        pool = pool - queried - confident
        if should_stop(algorithm, number, int(pool.sum())):
            break
    kind, model = _final_model(function_class, stages, classifier)
    return CountedTrace(
        **algorithm.settings.recorded(len(stages)),
        eta=eta,
        stages=tuple(stages),
        final=kind,
        weights=model.weights,
        function=model.function,
        predictions=sign(model.margins),
    )


def _fit(algorithm: Algorithm, queried: Indices, positive: Indices) -> Model:
    kind, seen = kind_of(algorithm.function_class), queried > 0
    if not seen.any() and not algorithm.fits_empty_stage:
        return Model(margins=np.zeros(len(queried)))
    if kind.ridge is not None:
        return kind.ridge.model_of(ridge(kind.ridge.features, queried, positive))
    assert kind.finite is not None
    # The raw loss is this plus a constant near T_l / 4, beside which all functions would tie.
    losses = (kind.finite.values[:, seen] - positive[seen] / queried[seen]) ** 2 @ queried[seen]
    return kind.finite.model_of(int(np.argmax(losses <= losses.min() * (1 + TIE))))


def ridge(points: Floats, queried: Indices, positive: Indices) -> Floats:
    """A^-1 times the sum of y z, as a least-squares problem, so that A is never formed."""
    seen = queried > 0
    roots, sums = np.sqrt(queried[seen]), (2 * positive - queried)[seen]
    basis, root = np.linalg.qr(np.vstack([roots[:, None] * points[seen], np.eye(points.shape[1])]))
    return np.asarray(np.linalg.solve(root, (sums / roots) @ basis[: len(roots)]))


def _final_model(
    function_class: FunctionClass, stages: Sequence[CountedStage], classifier: str
) -> tuple[str, Model]:
    """The class's own `final_model`, with each atom weighted by its copies."""
    queried = np.sum([stage.queried for stage in stages], axis=0)
    positive = np.sum([stage.positive for stage in stages], axis=0)
    # An atom's copies are pseudo-labelled together, so this is their number, with their sign.
    votes = np.sum([stage.confident * stage.pseudo_labels for stage in stages], axis=0)
    kind = "pseudo-labels" if votes.any() else "queried-labels"
    _, finite, linear = kind_of(function_class)
    if finite is not None:
        signs = sign(finite.values - 0.5)
        agreements = list(zip(signs @ votes, signs @ (2 * positive - queried), strict=True))
        return kind, finite.model_of(agreements.index(max(agreements)))
    assert linear is not None
    if classifier == "ridge":
        points = linear.features
        kind, weights = consistent_ridge(
            ridge(points, queried, positive),
            np.sqrt(queried)[:, None] * points,
            [(np.asarray(stage.weights), points[stage.confident > 0]) for stage in stages],
        )
        return kind, linear.model_of(weights)
    signed = (sign(votes)[:, None] * linear.features)[votes != 0]
    if not votes.any():
        weights = ridge(linear.features, queried, positive)
    elif (separator := hard_margin(signed)) is not None:
        weights = separator
    else:
        kind, weights = "soft-margin", soft_margin(signed, np.abs(votes[votes != 0]))
    return kind, linear.model_of(weights / max(1.0, float(np.linalg.norm(weights))))


def _checked(
    problem: CountedProblem,
    eta: float,
    classifier: str,
    omega: str | float,
    empty_stage: str,
    **shared: Any,
) -> Algorithm:
    """The algorithm as it would be on the atoms, but with the T and the Dim of the whole pool."""
    if not isinstance(problem, CountedProblem):
        raise ValueError("problem must come from counted.ladder, counted.fan or counted.draw")
    finite, most_dimension = countable_kind(problem.atoms).finite, problem.dimension_bracket[1]
    # A round either closes an atom, or adds log(1 / (1 - eta)) to a sum that is at most Dim.
    rounds = problem.atoms.size + most_dimension / -math.log1p(-eta) if eta else math.inf
    refuse_above(
        int(min(rounds, problem.size)), MAX_ROUNDS, of="rounds of picks", instead="raise eta"
    )
    selection = "admissible" if eta else "greedy"
    if finite is None:
        if (omega, empty_stage) != ("bound", "paper"):
            raise ValueError("omega and empty_stage are Algorithm 2's, and need a finite class")
        on_atoms = checked_algorithm_1(problem.atoms.pool, classifier=classifier, **shared)
        settings = replace(on_atoms.settings, size=problem.size, selection=selection)
        return algorithms.algorithm_1(settings, RidgeClass(problem.atoms.pool), on_atoms.select)
    if classifier != "svm":
        raise ValueError("classifier is Algorithm 1's, and this problem has a finite class")
    on_atoms = checked_algorithm_2(finite, omega=1.0, empty_stage=empty_stage, **shared)
    omega = as_choice_or_positive(omega, "omega", ["bound"])
    settings = replace(
        on_atoms.settings,
        size=problem.size,
        selection=selection,
        omega=most_dimension if isinstance(omega, str) else omega,
        pseudo_dimension=max(1, min(problem.size, finite.pseudo_dimension_bound)),
    )
    return algorithms.algorithm_2(settings, finite, on_atoms.select)

"""The outer loop of both algorithms, as pure functions of the stages finished so far.

`advance` is the loop, and the functions after it are its lines.
"""

import math
from collections.abc import Sequence

import numpy as np

from reference.active.algorithms import Algorithm
from reference.active.protocol import Model
from reference.active.trace import Stage, Trace
from reference.support.arrays import NOTHING, Indices, Signs, sign
from reference.support.inputs import as_choice, as_indices
from reference.support.own_class import FINAL_KINDS, as_model


def advance(
    algorithm: Algorithm, stages: tuple[Stage, ...], queried: Indices, labels: Signs
) -> tuple[Trace, Indices]:
    """Given the labels of the open stage's picks, run on until more labels are needed.

    Returns the trace so far, and the picks that wait for labels: none, once the run is over.
    """
    while len(labels) == len(queried):  # a stage that picks nothing waits for nothing
        stages += (close_stage(algorithm, stages, queried, labels),)
        if is_finished(algorithm, stages):
            return conclude(algorithm, stages), NOTHING
        queried, labels = open_stage(algorithm, stages), NOTHING
    return Trace(**vars(algorithm.settings), stages=stages), queried


def open_stage(algorithm: Algorithm, stages: Sequence[Stage]) -> Indices:
    """Select Q_l from P_(l-1). It starts empty in every stage, and no label is seen."""
    size, number = algorithm.settings.size, len(stages) + 1
    pool = remaining(size, stages)
    picks = algorithm.select(algorithm.function_class, pool.copy(), threshold(algorithm, number))
    queried = as_indices(picks, "the selector's result", size)
    if (strays := queried[~np.isin(queried, pool)]).size:
        raise ValueError(f"the selector picked point {strays[0]}, which is not a candidate")
    return queried


def close_stage(
    algorithm: Algorithm, stages: Sequence[Stage], queried: Indices, labels: Signs
) -> Stage:
    """Fit this stage's labels alone, and pseudo-label the points where the fit is confident."""
    size, number = algorithm.settings.size, len(stages) + 1
    if len(queried) or algorithm.fits_empty_stage:
        model = as_model(algorithm.function_class.fit(queried, labels), size)
    else:
        model = Model(margins=np.zeros(size))  # the constant 1/2, which need not be in F
    unqueried = np.setdiff1d(remaining(size, stages), queried, assume_unique=True)
    confidence = algorithm.confidence_per_margin * np.abs(model.margins[unqueried])
    confident = unqueried[confidence > 2.0**-number]
    return Stage(
        queried=queried,
        labels=labels,
        confident=confident,
        pseudo_labels=sign(model.margins[confident]),
        threshold=threshold(algorithm, number),
        weights=model.weights,
        function=model.function,
    )


def is_finished(algorithm: Algorithm, stages: Sequence[Stage]) -> bool:
    """Stop once |P_l| < omega 4^(l-1). At omega = 0 that never happens, so stop at once."""
    left = len(remaining(algorithm.settings.size, stages))
    return algorithm.omega == 0 or left < math.ldexp(algorithm.omega, 2 * (len(stages) - 1))


def conclude(algorithm: Algorithm, stages: Sequence[Stage]) -> Trace:
    """Train on the pseudo-labels, and label with the result every point that has none."""
    confident = np.concatenate([stage.confident for stage in stages])
    pseudo_labels = np.concatenate([stage.pseudo_labels for stage in stages])
    queried = np.concatenate([stage.queried for stage in stages])
    labels = np.concatenate([stage.labels for stage in stages])
    kind, model = algorithm.function_class.final_model(confident, pseudo_labels, queried, labels)
    predictions = sign(as_model(model, algorithm.settings.size).margins)
    predictions[confident] = pseudo_labels
    return Trace(
        **vars(algorithm.settings),
        stages=tuple(stages),
        final=as_choice(kind, "the kind of a final model", FINAL_KINDS),
        weights=model.weights,
        function=model.function,
        predictions=predictions,
        _margins_at=model.margins_at,
    )


def remaining(size: int, stages: Sequence[Stage]) -> Indices:
    """P_l: the points that no stage has queried or pseudo-labelled."""
    left = np.ones(size, dtype=bool)
    for stage in stages:
        left[stage.queried] = left[stage.confident] = False
    return np.flatnonzero(left)


def threshold(algorithm: Algorithm, number: int) -> float:
    """eps_l = 2^-l / K_l. Stages count from 1."""
    return 2.0**-number / algorithm.width(number)

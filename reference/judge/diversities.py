"""The judge's own D(x, Q)^2, for a set Q that grows by a stage's picks.

Each function takes the stage's `points`: first its `count` picks, in order, and then the rest of
its pool. So the points that are free at step t, counted from 0, are `points[t:]`.
"""

from collections.abc import Iterator

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.base.progress import reported
from reference.classes.built_in import is_inherited
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.judge.sweep import Sweep

_CELLS_AT_ONCE = 2**16
_LEAST_SCORE = 1e-200  # stands in for 0 as a divisor


def picked_and_best(
    function_class: FunctionClass, points: Indices, count: int
) -> Iterator[tuple[Floats, Floats]]:
    """The score of each pick, and the best score of a free point at that step, in runs of steps.

    One more step follows the picks. Nothing is picked there, and that scores 0.
    """
    is_known = is_inherited(function_class, "squared_diversity")
    if is_known and isinstance(function_class, FiniteClass):
        yield _of_pairs(function_class.values.take(points, axis=1), count)
        return
    if is_known and isinstance(function_class, RidgeClass):
        sweep = Sweep(function_class.features[points])
        yield from sweep.steps(0, count, np.arange(len(points)))
        left = sweep.scores(count)
    else:
        for step in range(count):
            scores = scores_left(function_class, points, step)
            yield scores[:1], scores.max(keepdims=True)
        left = scores_left(function_class, points, count)
    yield np.zeros(1), left.max(initial=0, keepdims=True)


def scores_left(function_class: FunctionClass, points: Indices, count: int) -> Floats:
    """The scores of `points[count:]`, once the points before them are picked."""
    is_known = is_inherited(function_class, "squared_diversity")
    if is_known and isinstance(function_class, FiniteClass):
        scores = np.zeros(len(points) - count)
        for gaps in _squared_gaps(function_class.values.take(points, axis=1)):
            ratios = gaps[:, count:] / (1 + gaps[:, :count].sum(axis=1, keepdims=True))
            np.maximum(scores, ratios.max(axis=0), out=scores)
        return scores
    if is_known and isinstance(function_class, RidgeClass):
        sweep = Sweep(function_class.features[points])
        sweep.move_to(count)
        return sweep.scores(count)
    # A user's class is its own definition.
    scores = np.array(function_class.squared_diversity(points[:count].copy()), dtype=float)
    return scores[points[count:]]


def conditioning(function_class: FunctionClass, first: float, best: Floats) -> Floats:
    """How many times a rounding error is magnified in the best scores, given the stage's first.

    A program that updates its scores by subtraction keeps errors of the size of the first score. In
    a finite class it subtracts the functions' values instead, and a score's root is the difference.
    """
    is_known = is_inherited(function_class, "squared_diversity")
    if is_known and isinstance(function_class, FiniteClass):
        first, best = function_class.values.max(), np.sqrt(best)
    return np.asarray(first / np.maximum(best, _LEAST_SCORE))


def _of_pairs(values: Floats, count: int) -> tuple[Floats, Floats]:
    """A score is the largest (f - g)(x)^2 / (1 + the sum over Q of (f - g)^2), over pairs of rows.

    So the best score needs only each pair's widest gap at a free point: a maximum from the right.
    """
    picked, best = np.zeros(count + 1), np.zeros(count + 1)
    for all_gaps in _squared_gaps(values):
        gaps = np.column_stack([all_gaps[:, :count], all_gaps[:, count:].max(axis=1, initial=0)])
        sums = np.column_stack([np.ones(len(gaps)), gaps[:, :count]]).cumsum(axis=1)
        widest = np.maximum.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
        np.maximum(picked, (gaps / sums).max(axis=0), out=picked)
        np.maximum(best, (widest / sums).max(axis=0), out=best)
    picked[count] = 0
    return picked, best


def _squared_gaps(values: Floats) -> Iterator[Floats]:
    """(f - g)^2 at every point, with a row for each pair of functions, a few rows at a time."""
    rows = 1 + _CELLS_AT_ONCE // (1 + values.shape[1])
    for later in reported(range(1, len(values)), "functions compared"):
        for start in range(0, later, rows):
            gaps = values[start : min(start + rows, later)] - values[later]
            yield np.square(gaps, out=gaps)

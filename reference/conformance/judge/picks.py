"""Follows one stage's picks, and asks of each whether the definition allows it.

The judge computes D(x, Q)^2 for itself, for a set Q that grows one pick at a time.
"""

from typing import Protocol

import numpy as np

from reference.active.finite import FiniteClass
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.conformance.judge.rules import Replay
from reference.conformance.judge.verdict import BrokenRuleError
from reference.support.arrays import Floats, Indices, Mask
from reference.support.progress import report_progress

_CELLS_AT_ONCE = 2**16


def judge_picks(replay: Replay, in_pool: Mask, picks: Indices, threshold: float) -> None:
    """`in_pool` marks P_(l-1). Raises at the first pick that is wrong, or if one is missing."""
    floor = threshold * threshold
    diversity = empty_diversity(replay.function_class)
    unpicked = in_pool.copy()
    # D never grows as Q grows, so a point's last computed score is a ceiling on its present one.
    ceilings = np.where(in_pool, np.inf, 0.0)
    replay.excuse("diversity", 0)
    for step, point in enumerate(picks.tolist(), start=1):
        try:
            _judge_availability(point, in_pool, unpicked)
            unpicked[point], ceilings[point] = False, 0
            score = float(diversity.at(picks[step - 1 : step])[0])
            _judge_against_floor(replay, point, score, floor)
            if replay.level == "greedy":
                _judge_against_rivals(replay, point, score, *_best(diversity, ceilings, score))
        except BrokenRuleError as broken:
            broken.amend(step=step, point=point)
            raise
        diversity.add(point)
        report_progress("picks judged in this stage", step, len(picks))

    point, score = _best(diversity, ceilings, floor)
    if score > floor * (1 + replay.tolerance.diversity):
        raise BrokenRuleError(
            "stage-ended-early",
            f"the stage ends after {len(picks)} picks, but point {point} still has squared "
            f"diversity {score:.10g}, above eps_l^2 = {floor:.10g}",
            step=len(picks) + 1,
            point=point,
            found=score,
            allowed=floor,
        )
    if score > floor:
        replay.excuse("diversity", score / floor - 1)


def _judge_availability(point: int, in_pool: Mask, unpicked: Mask) -> None:
    if not in_pool[point]:
        raise BrokenRuleError(
            "pick-unavailable",
            f"point {point} left the pool in an earlier stage; "
            "indices are positions in the original pool",
        )
    if not unpicked[point]:
        raise BrokenRuleError("pick-repeated", f"point {point} was already picked in this stage")


def _judge_against_floor(replay: Replay, point: int, score: float, floor: float) -> None:
    if not score > floor * (1 - replay.tolerance.diversity):
        raise BrokenRuleError(
            "pick-below-threshold",
            f"point {point} is picked with squared diversity {score:.10g}, "
            f"and a pick needs more than eps_l^2 = {floor:.10g}",
            found=score,
            allowed=floor,
        )
    if score < floor:
        replay.excuse("diversity", 1 - score / floor)


def _judge_against_rivals(
    replay: Replay, point: int, score: float, rival: int, best: float
) -> None:
    if score < best * (1 - replay.tolerance.diversity):
        raise BrokenRuleError(
            "pick-not-greedy",
            f"point {point} is picked with squared diversity {score:.10g}, but point {rival} has "
            f"{best:.10g} (the pick falls short by a relative {1 - score / best:.2g})",
            found=score,
            allowed=best,
        )
    if score < best:
        replay.excuse("diversity", 1 - score / best)


class Diversity(Protocol):
    """The squared diversities of the pool, given the picks so far."""

    def add(self, point: int) -> None:
        """Put a point into Q."""

    def at(self, points: Indices | None) -> Floats:
        """D(x, Q)^2 of these points, or with None of the whole pool."""


def _best(diversity: Diversity, ceilings: Floats, least: float) -> tuple[int, float]:
    """The most diverse point left and its score, if that is above `least`. Lowers `ceilings`."""
    above = ceilings > least
    if 2 * np.count_nonzero(above) > len(above):  # quicker than singling out so many
        np.minimum(ceilings, diversity.at(None), out=ceilings)
        return (point := int(ceilings.argmax())), float(ceilings[point])
    rivals = np.flatnonzero(above)
    if not len(rivals):
        return -1, 0.0
    ceilings[rivals] = scores = diversity.at(rivals)
    best = scores.argmax()
    return int(rivals[best]), float(scores[best])


def empty_diversity(function_class: FunctionClass) -> Diversity:
    """The diversity at the start of a stage, when Q is empty."""
    if isinstance(function_class, FiniteClass):
        return _OfPairs(function_class.values)
    if isinstance(function_class, RidgeClass):
        return _OfFeatures(function_class.features)
    return _OfUsersClass(function_class)


class _OfFeatures:
    """x' A^-1 x = |L^-1 x|^2, where L L' = A = I + the sum over Q of z z'."""

    def __init__(self, features: Floats) -> None:
        self._columns = np.ascontiguousarray(features.T)
        self._matrix = np.eye(features.shape[1])
        self._whitener: Floats = np.eye(features.shape[1])

    def add(self, point: int) -> None:
        column = self._columns[:, point]
        self._matrix += column[:, None] * column
        self._whitener = np.asarray(np.linalg.inv(np.linalg.cholesky(self._matrix)))

    def at(self, points: Indices | None) -> Floats:
        whitened = self._whitener @ _chosen(self._columns, points)
        return np.asarray(np.einsum("ij,ij->j", whitened, whitened))


class _OfPairs:
    """The largest (f - g)(x)^2 / (1 + the sum over Q of (f - g)^2), over all pairs of rows."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self._first, self._second = np.triu_indices(len(values), 1)
        self._denominators = np.ones((len(self._first), 1))

    def _squared_gaps(self, values: Floats) -> Floats:
        gaps = values.take(self._first, axis=0)
        gaps -= values.take(self._second, axis=0)
        return np.square(gaps, out=gaps)

    def add(self, point: int) -> None:
        self._denominators += self._squared_gaps(self._values[:, [point]])

    def at(self, points: Indices | None) -> Floats:
        values = _chosen(self._values, points)
        scores = np.empty(values.shape[1])
        count = 1 + _CELLS_AT_ONCE // (1 + len(self._first))
        for start in range(0, len(scores), count):
            ratios = self._squared_gaps(values[:, start : start + count])
            ratios /= self._denominators
            scores[start : start + count] = ratios.max(axis=0, initial=0)
        return scores


class _OfUsersClass:
    """A user's class is its own definition."""

    def __init__(self, function_class: FunctionClass) -> None:
        self._function_class = function_class
        self._queried = np.arange(0)
        self._scores = np.array(function_class.squared_diversity(self._queried), dtype=float)

    def add(self, point: int) -> None:
        self._queried = np.append(self._queried, point)
        self._scores = np.array(self._function_class.squared_diversity(self._queried), dtype=float)

    def at(self, points: Indices | None) -> Floats:
        return _chosen(self._scores, points)


def _chosen(table: Floats, points: Indices | None) -> Floats:
    return table if points is None else table.take(points, axis=-1)

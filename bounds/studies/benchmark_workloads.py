"""What the benchmark times: other selectors, and the seeded problems that are its rows.

They select for x' A^-1 x as one would first write it. None has a tie rule.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpstrf

from reference import FiniteClass, KernelClass, Problem, conformance, problems, select
from reference.base.arrays import Floats, Indices
from reference.classes.kernel_features import GaussianKernel
from reference.classes.selection import Selector
from reference.problems.synthetic import draw_labels, uniform_in_ball


def ten_line_loop(linear_class: Any, candidates: Indices, threshold: float) -> Indices:
    """Inverts A and scores every candidate at every pick."""
    points = np.ascontiguousarray(linear_class.features[candidates])
    matrix, is_free, picks = np.eye(points.shape[1]), np.ones(len(points)), list[int]()
    while True:
        scores = np.einsum("ij,ij->i", points @ np.linalg.inv(matrix), points) * is_free
        pick = int(scores.argmax())
        if scores[pick] <= threshold**2:
            return candidates[picks]
        picks.append(pick)
        is_free[pick] = 0
        matrix += np.outer(points[pick], points[pick])


def sherman_morrison(
    linear_class: Any, candidates: Indices, threshold: float, budget: float = np.inf
) -> Indices:
    """Updates A^-1 and every candidate's score at every pick."""
    points = np.asfortranarray(linear_class.features[candidates])  # the faster layout for this
    inverse, scores, picks = np.eye(points.shape[1]), (points**2).sum(axis=1), list[int]()
    while len(picks) < budget and scores[pick := int(scores.argmax())] > threshold**2:
        picks.append(pick)
        direction = inverse @ points[pick] / np.sqrt(1 + scores[pick])
        inverse -= np.outer(direction, direction)
        scores -= (points @ direction) ** 2
        scores[pick] = -np.inf
    return candidates[picks]


def pivoted_cholesky(linear_class: Any, candidates: Indices, threshold: float) -> Indices:
    """LAPACK's pivots on I + X X' are greedy's picks. That matrix has T^2 entries."""
    points = linear_class.features[candidates]
    if (points**2).sum(axis=1).max() <= threshold**2:  # dpstrf always takes a first pivot
        return candidates[:0]
    gram = points @ points.T
    gram[np.diag_indices_from(gram)] += 1
    _, pivots, count, _ = dpstrf(gram.T, tol=1 + threshold**2, lower=1, overwrite_a=1)
    return np.asarray(candidates[pivots[:count] - 1])


def rank_one(pool: Floats, threshold: float) -> list[int]:
    """The manual's example of a user's selector, which takes what `check_selector` passes."""
    inverse, scores, picks = np.eye(pool.shape[1]), (pool**2).sum(axis=1), list[int]()
    while len(pool) and scores.max() > threshold**2:
        picks.append(best := int(scores.argmax()))
        direction = inverse @ pool[best]
        scale = 1 + direction @ pool[best]
        inverse -= np.outer(direction, direction) / scale
        scores -= (pool @ direction) ** 2 / scale
        scores[best] = -1
    return picks


def kit_seconds(**keywords: Any) -> float:
    """The CPU time of one call of `check_selector` on that selector."""
    start = time.process_time()
    conformance.check_selector(rank_one, **keywords)
    return time.process_time() - start


SELECTORS: dict[str, Selector] = {
    "reference": select,
    "ten-line loop": ten_line_loop,
    "Sherman-Morrison": sherman_morrison,
    "dpstrf": pivoted_cholesky,
}
RIVALS = tuple(SELECTORS)
_LOOPS = RIVALS[:-1]


@dataclass(frozen=True)
class Workload:
    name: str
    size: int  # T in the full setting
    problem: Callable[[int], Problem]  # from T; with a function class it runs Algorithm 2
    rivals: tuple[str, ...] = ()
    measures_memory: bool = False
    judged: bool = False  # whether `validate` is timed on fast's trace
    counted: bool = False  # whether a counted run on 1e9 times the points is timed beside it


def _ball(size: int, dimension: int) -> Floats:
    return uniform_in_ball(np.random.default_rng(0), size, dimension)


def _labelled(pool: Floats) -> Problem:
    return Problem(pool=pool, labels=draw_labels(np.random.default_rng(1), (1 + pool[:, 0]) / 2))


def _unit_rows(size: int, dimension: int = 10) -> Problem:
    pool = _ball(size, dimension)
    return _labelled(pool / np.linalg.norm(pool, axis=1, keepdims=True))


def _copies(rows: Floats, size: int) -> Problem:
    return _labelled(np.random.default_rng(2).choice(rows, size))


def _half_zero(size: int) -> Problem:
    return _labelled(_ball(size, 10) * (np.arange(size) % 2)[:, None])


def _low_rank(size: int) -> Problem:
    return _labelled(_ball(size, 3) @ np.linalg.qr(_ball(10, 3))[0].T)


def _random_table(size: int, functions: int = 32) -> Problem:
    rng = np.random.default_rng(0)
    values = rng.random((functions, size))
    return Problem(function_class=FiniteClass(values), labels=draw_labels(rng, values[0]))


def _gaussian_disc(size: int) -> Problem:
    pool, kernel = _ball(size, 2), GaussianKernel(bandwidth=0.6)
    bumps = kernel(pool, np.array([[0.5, 0.0], [-0.5, 0.0]]))
    labels = draw_labels(np.random.default_rng(1), (1 + bumps @ [0.8, -0.8]) / 2)
    return Problem(function_class=KernelClass(pool, kernel), labels=labels)


def _linear(dimension: int) -> Callable[[int], Problem]:
    return partial(problems.linear, dimension=dimension)


WORKLOADS = (
    Workload("linear-d5-small", 5_000, _linear(5), RIVALS),
    Workload("linear-d5", 20_000, _linear(5), _LOOPS),
    Workload("linear-d10", 100_000, _linear(10), _LOOPS, judged=True),
    Workload("linear-d10-large", 1_000_000, _linear(10), measures_memory=True, judged=True),
    Workload("linear-d2-large", 1_000_000, _linear(2), counted=True),
    Workload("linear-d1", 20_000, _linear(1), _LOOPS),
    Workload("linear-d200", 2_000, _linear(200), RIVALS),
    Workload("linear-d2-tiny", 20, _linear(2), RIVALS),
    Workload("unit-rows-d10", 20_000, _unit_rows, _LOOPS),
    Workload("unit-rows-d128", 8_000, partial(_unit_rows, dimension=128), judged=True),
    Workload("100-distinct-d10", 20_000, partial(_copies, _ball(100, 10)), _LOOPS),
    Workload("all-equal-d10", 20_000, partial(_copies, _ball(1, 10)), _LOOPS, judged=True),
    Workload("one-hot-d10", 20_000, partial(_copies, np.eye(10)), _LOOPS),
    Workload("half-zero-d10", 20_000, _half_zero, _LOOPS),
    Workload("rank-3-d10", 20_000, _low_rank, _LOOPS),
    Workload("8-ramps", 20_000, partial(problems.ramps, functions=8), ("reference",)),
    Workload("32-ramps", 200_000, partial(problems.ramps, functions=32), measures_memory=True),
    Workload("32-logistic", 200_000, partial(problems.logistic_grid, directions=16), judged=True),
    Workload("32-random", 200_000, _random_table),
    Workload("301-random", 400, partial(_random_table, functions=301), ("reference",)),
    Workload("kernel-bumps", 5_000, problems.bumps, _LOOPS),
    Workload("kernel-bumps-large", 50_000, problems.bumps, ("Sherman-Morrison",)),
    Workload("kernel-disc", 5_000, _gaussian_disc, ("reference",)),
    Workload("kernel-disc-large", 50_000, _gaussian_disc),
)

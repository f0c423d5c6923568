"""The rows of the benchmark: seeded problems, and who is timed on each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from reference import FiniteClass, KernelClass, Problem, problems
from reference.numerics.kernels import GaussianKernel
from reference.problems.synthetic import draw_labels, uniform_in_ball
from reference.support.arrays import Floats

REFERENCE, TEN_LINES, SHERMAN_MORRISON, DPSTRF = RIVALS = (
    "reference",
    "ten-line loop",
    "Sherman-Morrison",
    "dpstrf",
)
_LOOPS = (REFERENCE, TEN_LINES, SHERMAN_MORRISON)


@dataclass(frozen=True)
class Workload:
    name: str
    size: int  # T in the full setting
    problem: Callable[[int], Problem]  # from T; with a function class it runs Algorithm 2
    rivals: tuple[str, ...] = ()
    measures_memory: bool = False


def _ball(size: int, dimension: int) -> Floats:
    return uniform_in_ball(np.random.default_rng(0), size, dimension)


def _labelled(pool: Floats) -> Problem:
    return Problem(pool=pool, labels=draw_labels(np.random.default_rng(1), (1 + pool[:, 0]) / 2))


def _unit_rows(size: int) -> Problem:
    pool = _ball(size, 10)
    return _labelled(pool / np.linalg.norm(pool, axis=1, keepdims=True))


def _copies(rows: Floats, size: int) -> Problem:
    return _labelled(np.random.default_rng(2).choice(rows, size))


def _half_zero(size: int) -> Problem:
    return _labelled(_ball(size, 10) * (np.arange(size) % 2)[:, None])


def _low_rank(size: int) -> Problem:
    return _labelled(_ball(size, 3) @ np.linalg.qr(_ball(10, 3))[0].T)


def _random_table(size: int) -> Problem:
    rng = np.random.default_rng(0)
    values = rng.random((32, size))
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
    Workload("linear-d10", 100_000, _linear(10), _LOOPS),
    Workload("linear-d10-large", 1_000_000, _linear(10), measures_memory=True),
    Workload("linear-d1", 20_000, _linear(1), _LOOPS),
    Workload("linear-d200", 2_000, _linear(200), RIVALS),
    Workload("linear-d2-tiny", 20, _linear(2), RIVALS),
    Workload("unit-rows-d10", 20_000, _unit_rows, _LOOPS),
    Workload("100-distinct-d10", 20_000, partial(_copies, _ball(100, 10)), _LOOPS),
    Workload("all-equal-d10", 20_000, partial(_copies, _ball(1, 10)), _LOOPS),
    Workload("one-hot-d10", 20_000, partial(_copies, np.eye(10)), _LOOPS),
    Workload("half-zero-d10", 20_000, _half_zero, _LOOPS),
    Workload("rank-3-d10", 20_000, _low_rank, _LOOPS),
    Workload("8-ramps", 20_000, partial(problems.ramps, functions=8), (REFERENCE,)),
    Workload("32-ramps", 200_000, partial(problems.ramps, functions=32), measures_memory=True),
    Workload("32-logistic", 200_000, partial(problems.logistic_grid, directions=16)),
    Workload("32-random", 200_000, _random_table),
    Workload("kernel-bumps", 5_000, problems.bumps, _LOOPS),
    Workload("kernel-bumps-large", 50_000, problems.bumps, (SHERMAN_MORRISON,)),
    Workload("kernel-disc", 5_000, _gaussian_disc, (REFERENCE,)),
    Workload("kernel-disc-large", 50_000, _gaussian_disc),
)

"""Ways to enlarge a case along one axis. A decision that was close stays as close."""

import math
from dataclasses import replace

import numpy as np

from reference.base.arrays import Floats
from reference.conformance.generated import ALGORITHM_2
from reference.conformance.stream import draw, rounded
from reference.files.cases import Case

# A program that adds the ridge to each score, as a pivoted Cholesky does, sees no smaller gap.
_LEAST_GAP = 1e-14


def pool_of(case: Case) -> Floats:
    assert case.pool is not None
    return case.pool


def threshold_at(case: Case, stage: int) -> float:
    """eps_l, for a case whose width is a number."""
    return 0.5**stage / float(case.width)


def with_features(case: Case, features: int) -> Case:
    """The same case on more features, with every inner product between points unchanged.

    A rotation first mixes the old features. Each is then split among several new ones, in shares of
    both signs. The last gets a large share, so that dropping it changes a pick.
    """
    columns = list(pool_of(case).T)
    for index in range(len(columns) - 1):
        left, right = columns[index : index + 2]
        columns[index : index + 2] = 0.6 * left - 0.8 * right, 0.8 * left + 0.6 * right
    sources = np.arange(features) % len(columns)
    shares = 2 * draw("shares", 500, features) + 1
    # A larger share would make the last weight large, and with it that weight's rounding error.
    shares[-1] = 150 * math.isqrt(features)
    lengths = np.sqrt(np.bincount(sources, shares**2))
    pool = np.column_stack(columns)[:, sources] * (shares / lengths[sources])
    return replace(case, pool=pool)


def with_points(case: Case, size: int) -> Case:
    """A linear case with `size` points. The new ones are too short to be picked or confident.

    Half of the old points are scattered among them, and the other half come last.
    """
    old = pool_of(case)
    pool = draw("padding", 9, size, old.shape[1]) / (1e6 / max(np.abs(old).max(), 1e-9))
    labels = np.where(draw("padding's labels", 9, size) >= 0, 1, -1)
    early = case.size // 2
    start = size - (case.size - early)
    places = np.append(np.arange(early) * start // max(early, 1), np.arange(start, size))
    pool[places], labels[places] = old, case.labels
    return replace(case, pool=pool, labels=labels)


def with_stages(case: Case, stage: int) -> Case:
    """A case whose run reaches this stage before the stopping rule holds.

    That takes more points for Algorithm 1, and a smaller omega for Algorithm 2.
    """
    if case.algorithm == "linear":
        return with_points(case, case.size + pool_of(case).shape[1] * 4 ** max(stage - 2, 0))
    return replace(case, omega=rounded(1.5 / 4.0 ** (stage - 2), digits=1))


def delayed(case: Case, stages: int) -> Case:
    """The case with a smaller width, so that each threshold comes this many stages later."""
    return replace(case, width=round(float(case.width) / 2**stages, 6))


def rescaled(case: Case, factor: float) -> Case:
    """Multiplies a kernel's pool and its bandwidth by `factor`."""
    assert case.bandwidth is not None
    return replace(case, pool=pool_of(case) * factor, bandwidth=case.bandwidth * factor)


def with_borderline_points(case: Case, nearness: float, stage: int = 1) -> Case:
    """Adds two points, on two new features, that score just under and just over the threshold."""
    square = threshold_at(case, stage) * threshold_at(case, stage)
    gap = max(square * nearness, _LEAST_GAP)
    pool = np.pad(pool_of(case), ((2, 0), (2, 0)))
    pool[[0, 1], [0, 1]] = np.sqrt([square - gap, square + gap])
    return replace(case, pool=pool, labels=np.append([1, 1], case.labels))


def as_finite(case: Case) -> Case:
    """Turns a pool into a finite class, of the function 0 and the absolute value of each feature.

    If each point has at most one feature that is not 0, every diversity is what it was.
    """
    values = np.vstack([np.zeros(case.size), np.abs(pool_of(case).T)])
    return replace(case, pool=None, values=values, **ALGORITHM_2)


def as_kernel(case: Case, bandwidth: float) -> Case:
    return replace(case, kernel="gaussian", bandwidth=bandwidth, **ALGORITHM_2)


def with_functions(case: Case, functions: int) -> Case:
    """A finite class with this many functions. The new ones come first, and lie between the old."""
    old = np.asarray(case.values)
    new = np.outer(np.linspace(1, 0.5, functions - len(old)), sum(old) / len(old))
    return replace(case, values=np.vstack([new, old]))

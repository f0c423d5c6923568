"""The cases that the axes start from. Each is built so that a small slip changes a decision."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from reference.active.linear import RidgeClass
from reference.active.trace import Settings
from reference.conformance.axes import moves
from reference.conformance.generated import draw
from reference.conformance.judge import rules
from reference.files.cases import Case
from reference.support.arrays import Floats, Indices, Signs


def sharp(nearness: float = 1e-4, stage: int = 1, sides: tuple[int, ...] = (-1, 1)) -> Case:
    """A few picks in this stage, and none before. Every test is passed or failed by `nearness`.

    Each side has a feature to itself, with five points: two that are picked, each nearly tied with
    its like on the other side; one that then scores just under the threshold, or just over it; and
    one on each side of the confident test. The best point is the last.
    """
    case = moves.delayed(linear_case([[0.0]], width=1), stage - 1)
    threshold = moves.threshold_at(case, stage)
    pool = np.zeros((5 * len(sides), len(sides)))
    for feature, side in enumerate(sides):
        gap = side * nearness
        squares = [0.94 * (1 + gap / 2), 0.8 * (1 - gap / 2)]
        squares.append(threshold * threshold * (1 + squares[0] + squares[1]) * (1 + gap))
        picked = squares if side > 0 else squares[:2]
        weight = math.fsum(map(math.sqrt, picked)) / (1 + math.fsum(picked))
        edge = 0.5**stage / weight
        lengths = [edge * (1 - nearness), -edge * (1 + nearness), *np.sqrt(squares[::-1])]
        pool[5 * feature : 5 * feature + 5, feature] = np.multiply(lengths, [1, 1, 1, -1, 1])
    return linear_case(pool, width=case.width)


def sharp_finite(case: Case, nearness: float = 1e-4, stage: int = 2) -> Case:
    """The class of a `sharp` case, with a point on each side of Algorithm 2's confident test.

    The fit is the last function, and no other is confident at the first of these two points.
    """
    finite = moves.as_finite(case)
    values = np.pad(np.asarray(finite.values), ((0, 0), (2, 0)))
    values[:, :2] = 0.5 + np.array([1, -1]) * 0.5**stage * (1 - nearness)
    values[-1, 0] = 0.5 + 0.5**stage * (1 + nearness)
    return replace(finite, values=values, labels=np.ones(values.shape[1], dtype=np.int64))


def sharp_kernel(nearness: float = 1e-4, stage: int = 3) -> Case:
    """Two distant pairs of points. Once one of a pair is picked, the other scores 1 - k^2/2.

    That is just under this stage's threshold in one pair, and just over it in the other.
    """
    case = moves.delayed(linear_case(np.zeros((4, 1)), [1, 1, -1, -1], width=0.625), stage - 1)
    square = moves.threshold_at(case, stage) * moves.threshold_at(case, stage)
    near, far = (
        round(math.sqrt(-math.log(2 - 2 * square * (1 + gap))), 12) for gap in (-nearness, nearness)
    )
    pool = [[3.5, 0], [3.5, near], [-3.5, 0], [-3.5, -far]]
    return moves.second_algorithm(case, pool=pool, kernel="gaussian", bandwidth=1)


def printed_stages(stages: int) -> Case:
    """At the paper's width, each stage has a point just over its threshold and one just under."""
    blank = moves.lasting(linear_case(np.zeros((2 * stages, 1)), width="paper"), stages)
    lengths = _single(_around_thresholds(blank, stages))
    return moves.lasting(linear_case(lengths[:, None], width="paper"), stages)


def printed_stages_finite(stages: int) -> Case:
    """The same for two functions, which stay so near 1/2 that neither is ever confident."""
    blank = moves.as_finite(linear_case(np.zeros((2 * stages, 1)), width="paper"))
    lower = _single(0.5 - _around_thresholds(blank, stages))
    return moves.lasting(
        replace(blank, values=np.vstack([np.full(blank.size, 0.5), lower])), stages
    )


def _around_thresholds(case: Case, stages: int) -> Floats:
    settings = Settings(
        algorithm=case.algorithm,
        size=case.size,
        delta=case.delta,
        width="paper",
        pseudo_dimension=1,
    )
    any_class = RidgeClass([[0.0]])  # the paper's width looks at a class only if it is a kernel's
    thresholds = [rules.threshold(settings, any_class, stage) for stage in range(stages, 0, -1)]
    return np.outer(thresholds, [0.999, 1.001]).ravel()


def falling_lengths(square: float, longest: float) -> Case:
    """`square` is eps_1^2. The squared lengths of the points fall from `longest` to under that."""
    shortest = 0.7 * square
    count = math.floor(math.log2(longest / shortest)) + 1
    lengths = np.sqrt(np.ldexp(shortest, np.arange(count)))
    pool = np.zeros((count, 2))
    pool[np.arange(count), np.arange(count) % 2] = lengths
    return linear_case(pool, signs("lengths", count), width=moves.short(0.5 / math.sqrt(square)))


def small_gains(gain: float, picks: int = 96) -> Case:
    """Each pick lowers every score by the share `gain`. The first point starts just above the
    threshold, and falls below it halfway through the stage.

    A pick takes about gain^2 from each score. A correct program that adds the ridge 1 to its scores
    loses that to rounding if `gain` is under 1.3e-8, so no case may go so far.
    """
    squares = gain * (1 + gain * picks * np.array([0.5] + [1.5] * picks))
    return linear_case(np.sqrt(squares)[:, None], width=moves.short(0.5 / math.sqrt(gain)))


def many_picks(picks: int, longest: float) -> Case:
    """One feature, and one long stage. Its fit makes some of the points left over confident.

    The lengths differ, so that a lazy heap has little to do. Scores fall by a factor of about
    `picks` times `longest` squared, and rank-one updates lose that factor in precision.
    """
    picked, others = np.linspace(0.7, 1, picks), np.linspace(0, 0.69, 400)
    lengths = np.append(others, picked).round(6)
    rows = (lengths * signs("picks", len(lengths)))[shuffled(len(lengths))]
    labels = np.where(rows + draw("noise", 1000, len(rows)) / 1000 >= 0, 1, -1)
    width = width_that_picks(longest * picked, shortest=longest * 0.695)
    return linear_case(longest * rows[:, None], labels, width=width)


def width_that_picks(lengths: Floats, shortest: float) -> float:
    """Once these lengths along one line are picked, `shortest` is at the threshold of stage 1."""
    return moves.short(0.5 * math.sqrt(1 + math.fsum(lengths * lengths)) / shortest)


def sparse(share: float, size: int = 201) -> Case:
    """Points of both signs, with just under this share of their cells not 0.

    As with words in texts, those cells crowd into some rows and features, and others are empty.
    """
    features = math.ceil(math.sqrt(100 / share)) | 1
    cells = 2 * draw("cells", 500, size * features) + 1
    rarity = np.outer(5 + shuffled(size), 2 + shuffled(features)).ravel() * shuffled(len(cells))
    cells[np.argsort(rarity, kind="stable")[math.ceil(share * len(cells)) - 1 :]] = 0
    rows = cells.reshape(size, features)
    lengths = np.sqrt((rows**2).sum(axis=1, keepdims=True))
    labels = np.where(rows @ signs("direction", features) >= 0, 1, -1)
    return linear_case((rows / np.maximum(lengths + 1, 1000)).round(6), labels, width=0.45)


def power_law(features: int, size: int = 2_501, width: float = 5, probes: int = 16) -> Case:
    """Points of length 1 whose variance along the j-th direction falls as j^-1.5. Most are picked.

    Some shorter points lie within a relative 1e-8 of the confident test, so the fit must converge.
    """
    from scipy.linalg import hadamard

    deviations = [math.isqrt(math.isqrt(10**16 // rank**3)) for rank in range(1, features + 1)]
    hidden = draw("hidden", 1000, size, features) * deviations
    labels = np.where(hidden @ signs("direction", features) >= 0, 1, -1)
    turned = hidden @ hadamard(features) // 1000
    unit = 10**6  # whole numbers until the end, so that their sums are exact
    rows = (turned * (unit / np.sqrt((turned**2).sum(axis=1, keepdims=True)))).astype(np.int64)
    weights = _solved(np.eye(features) + rows.T @ rows / unit**2, labels @ rows / unit)
    pool = rows / unit
    margins = np.array([math.fsum(row * weights) for row in pool])
    surest = np.argsort(np.abs(margins), kind="stable")[-probes:]
    factors = 0.5 * (1 + np.resize([-1e-8, 1e-8], probes)) / np.abs(margins[surest])
    pool = np.vstack([pool[surest] * factors[:, None], pool])
    return linear_case(pool, np.append(labels[surest], labels), width=width)


def _solved(matrix: Floats, right: Floats) -> Floats:
    """By Gauss-Jordan elimination, which unlike LAPACK rounds alike on every machine."""
    table = np.column_stack([matrix, right])
    for index in range(len(table)):
        row = table[index] / table[index, index]
        table -= np.outer(table[:, index], row)
        table[index] = row
    return table[:, -1]


def thin_margin(margin: float) -> Case:
    """The pseudo-labels of two stages are separable, but only by this margin."""
    unlabelled = [[0.1, -0.02], [-0.1, 0.02], [0.05, 0.1]]  # for the final classifier to decide
    return moves.spread(_opposed(np.array([[0.8, margin], [0.35, -margin], *unlabelled])), 3)


def soft_margin(points: int, features: int = 25) -> Case:
    """Over this many pseudo-labels are not separable, and a sample of them misses some that count.

    Each feature but the first has 13 points. Stage 2 picks 12, and the last alone sets its weight.
    """
    along_first = np.append(np.linspace(0.76, 0.83, points).round(6), 0.35)
    axes = np.eye(features)
    return _opposed(np.vstack([np.outer(along_first, axes[0]), 0.49 * axes[1:].repeat(13, axis=0)]))


def _opposed(others: Floats) -> Case:
    """These points, and five that are picked. Along the first feature, stage 1 then gives the
    pseudo-label +1 to a length of 0.8, and stage 2 gives -1 to a length of 0.35.
    """
    picked = np.outer([0.98, 0.95, 0.7, 0.69, 0.68], np.eye(others.shape[1])[0])
    pool = np.vstack([picked, others])[shuffled(5 + len(others))]
    return linear_case(pool, np.where(pool[:, 0] > 0.75, 1, -1), width=1)


def linear_case(pool: Any, labels: Any = None, *, width: str | float) -> Case:
    """Unless they are given, the labels are the signs of the sums of the rows."""
    labels = np.where(np.sum(pool, axis=1) >= 0, 1, -1) if labels is None else labels
    return Case(id="core", algorithm="linear", pool=pool, labels=labels, width=width)


def signs(purpose: str, count: int) -> Signs:
    return np.where(draw(purpose, 1000, count) >= 0, 1, -1)


def _single(numbers: Floats) -> Floats:
    """Rounded to single precision, so that a program which uses it sees the same numbers."""
    return numbers.astype(np.float32).astype(float)


def shuffled(count: int) -> Indices:
    return np.argsort(draw("order", 2**30, count), kind="stable")

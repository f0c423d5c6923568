"""The cases that the axes start from. Each is built so that a small slip changes a decision."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Indices, Signs
from reference.classes.linear import RidgeClass
from reference.conformance.axes import moves
from reference.conformance.stream import draw, rounded
from reference.files.cases import Case
from reference.judge import rules
from reference.running.trace import Settings


def close_calls(nearness: float = 1e-4, stage: int = 1, sides: tuple[int, ...] = (-1, 1)) -> Case:
    """The first picks come in this stage, and a relative gap of `nearness` decides each test.

    Each of the `sides` has its own feature, with five points on it. The two longest are picked, and
    each nearly ties with its counterpart on the other feature. The third then scores just under the
    threshold on side -1, and just over it on side +1. The other two lie just on either side of the
    confident test. The best point is the last in the pool.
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


def close_calls_finite(case: Case, nearness: float = 1e-4, stage: int = 2) -> Case:
    """Turns a case from `close_calls` into a finite class, and puts two more points in front.

    They lie just on either side of Algorithm 2's confident test. Only the last function, which is
    the fit, is confident at the first of them, so a program must find that very function.
    """
    finite = moves.as_finite(case)
    values = np.pad(np.asarray(finite.values), ((0, 0), (2, 0)))
    values[:, :2] = 0.5 + np.array([1, -1]) * 0.5**stage * (1 - nearness)
    values[-1, 0] = 0.5 + 0.5**stage * (1 + nearness)
    return replace(finite, values=values, labels=np.ones(values.shape[1], dtype=np.int64))


def close_calls_kernel(nearness: float = 1e-4, stage: int = 3) -> Case:
    """Two distant pairs of points. Once one of a pair is picked, the other scores 1 - k^2/2.

    Here k is the kernel's value between the two. Their distance is chosen so that this score is
    just under the stage's threshold in one pair, and just over it in the other.
    """
    case = moves.delayed(linear_case(np.zeros((4, 1)), [1, 1, -1, -1], width=0.625), stage - 1)
    square = moves.threshold_at(case, stage) * moves.threshold_at(case, stage)
    near, far = (
        round(math.sqrt(-math.log(2 - 2 * square * (1 + gap))), 12) for gap in (-nearness, nearness)
    )
    pool = np.array([[3.5, 0], [3.5, near], [-3.5, 0], [-3.5, -far]])
    return moves.with_stages(replace(moves.as_kernel(case, bandwidth=1), pool=pool), stage)


def paper_width(stages: int) -> Case:
    """At the paper's width, each stage has a point just over its threshold and one just under."""
    # K_l depends on the size of the pool, so a blank case of the final size comes first.
    blank = moves.with_stages(linear_case(np.zeros((2 * stages, 1)), width="paper"), stages)
    lengths = _single(_around_thresholds(blank, stages))
    return moves.with_stages(linear_case(lengths[:, None], width="paper"), stages)


def paper_width_finite(stages: int) -> Case:
    """Like `paper_width`, for two functions that stay so near 1/2 that neither is confident."""
    blank = moves.as_finite(linear_case(np.zeros((2 * stages, 1)), width="paper"))
    lower = _single(0.5 - _around_thresholds(blank, stages))
    return moves.with_stages(
        replace(blank, values=np.vstack([np.full(blank.size, 0.5), lower])), stages
    )


def _around_thresholds(case: Case, stages: int) -> Floats:
    """A length just under and a length just over each stage's threshold, shortest first."""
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
    """Points whose squared lengths halve, from about `longest` to just under eps_1^2 = `square`."""
    shortest = 0.7 * square
    count = math.floor(math.log2(longest / shortest)) + 1
    lengths = np.sqrt(np.ldexp(shortest, np.arange(count)))
    pool = np.zeros((count, 2))
    pool[np.arange(count), np.arange(count) % 2] = lengths
    return linear_case(pool, signs("lengths", count), width=rounded(0.5 / math.sqrt(square)))


def small_gains(gain: float, picks: int = 96) -> Case:
    """Each pick lowers every score by the share `gain`. The first point starts just above the
    threshold, and falls below it halfway through the stage.

    A pick takes about gain^2 from each score. A correct program that adds the ridge 1 to its scores
    loses that to rounding if `gain` is under 1.3e-8, so no case may go so far.
    """
    squares = gain * (1 + gain * picks * np.array([0.5] + [1.5] * picks))
    return linear_case(np.sqrt(squares)[:, None], width=rounded(0.5 / math.sqrt(gain)))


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


def sparse(share: float, size: int = 201) -> Case:
    """A pool in which just under this share of the cells are not 0. They have both signs.

    Like counts of words in texts, they crowd into some rows and features, and leave others empty.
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

    Before them come `probes` shorter points, within a relative 1e-8 of the confident test. An
    iterative fit that stops too early puts some of those on the wrong side.
    """
    from scipy.linalg import hadamard

    # This is 10^4 rank^-0.75 in whole numbers, since a power may round differently elsewhere.
    deviations = [math.isqrt(math.isqrt(10**16 // rank**3)) for rank in range(1, features + 1)]
    hidden = draw("hidden", 1000, size, features) * deviations
    labels = np.where(hidden @ signs("direction", features) >= 0, 1, -1)
    turned = hidden @ hadamard(features) // 1000  # so that A is far from diagonal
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
    """Solves by Gauss-Jordan elimination, which unlike LAPACK rounds alike on every machine."""
    table = np.column_stack([matrix, right])
    for index in range(len(table)):
        row = table[index] / table[index, index]
        table -= np.outer(table[:, index], row)
        table[index] = row
    return table[:, -1]


def thin_margin(margin: float) -> Case:
    """The pseudo-labels of two stages are separable, but only by this margin."""
    unlabelled = [[0.1, -0.02], [-0.1, 0.02], [0.05, 0.1]]  # for the final classifier to decide
    return moves.with_features(_opposed(np.array([[0.8, margin], [0.35, -margin], *unlabelled])), 3)


def soft_margin(points: int, features: int = 25) -> Case:
    """A run with more than `points` pseudo-labels, which no hyperplane separates.

    Each feature but the first has 13 points, of which stage 2 picks 12 and pseudo-labels one. That
    one alone sets the feature's final weight, so an SVM on a sample that misses it is wrong.
    """
    along_first = np.append(np.linspace(0.76, 0.83, points).round(6), 0.35)
    axes = np.eye(features)
    return _opposed(np.vstack([np.outer(along_first, axes[0]), 0.49 * axes[1:].repeat(13, axis=0)]))


def _opposed(others: Floats) -> Case:
    """Adds five points, whose labels make the fits of stages 1 and 2 point in opposite directions.

    Along the first feature, stage 1 then gives the pseudo-label +1 to a length of 0.8, and stage 2
    gives -1 to a length of 0.35.
    """
    picked = np.outer([0.98, 0.95, 0.7, 0.69, 0.68], np.eye(others.shape[1])[0])
    pool = np.vstack([picked, others])[shuffled(5 + len(others))]
    return linear_case(pool, np.where(pool[:, 0] > 0.75, 1, -1), width=1)


def linear_case(pool: Any, labels: Any = None, *, width: str | float) -> Case:
    """Unless they are given, the labels are the signs of the sums of the rows."""
    labels = np.where(np.sum(pool, axis=1) >= 0, 1, -1) if labels is None else labels
    return Case(id="core", algorithm="linear", pool=pool, labels=labels, width=width)


def width_that_picks(lengths: Floats, shortest: float) -> float:
    """The width at which, once these lengths on one line are picked, `shortest` scores eps_1^2."""
    return rounded(0.5 * math.sqrt(1 + math.fsum(lengths * lengths)) / shortest)


def signs(purpose: str, count: int) -> Signs:
    """Signs that look random, and are always the same for one `purpose`."""
    return np.where(draw(purpose, 1000, count) >= 0, 1, -1)


def _single(numbers: Floats) -> Floats:
    """Rounds to single precision, so that a program which uses it sees the same numbers."""
    return numbers.astype(np.float32).astype(float)


def shuffled(count: int) -> Indices:
    """A fixed permutation that looks random."""
    return np.argsort(draw("order", 2**30, count), kind="stable")

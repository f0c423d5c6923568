"""Cases for Algorithm 1 that are whole runs on random pools."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from reference.base.arrays import Floats
from reference.files.cases import Case
from reference.problems.synthetic import draw_labels
from reference.running.trace import Trace
from tests.reference.conformance.case_makers.parts import first_that, is_busy, linear


def cases() -> Iterator[Case]:
    ball, sphere = partial(_ball, size=150, dimension=2), partial(_sphere, size=120, dimension=3)
    yield _run("linear-ball", "A, or labels, carried from stage to stage", ball, width=0.9)
    yield _run("ties-unit-sphere", "picks that follow the labels when scores tie", sphere, width=1)
    yield _run("linear-duplicates", "equal rows merged, or a point picked twice", _copies, width=1)
    yield _run("linear-grid", "exact ties between opposite and mirrored points", _grid, width=1)
    yield _run("linear-low-rank", "a singular sum of z z'; the rank for d", _flat, width=1)
    yield _run("linear-uneven-columns", "columns rescaled or centred", _uneven, width=1.5)
    yield _run(
        "linear-one-dimension",
        "a matrix that collapses to a vector",
        partial(_ball, size=200, dimension=1),
        width=1.5,
    )
    yield _run(
        "linear-ten-dimensions",
        "stale scores; a wrong rank-one update",
        partial(_ball, size=400, dimension=10),
        width=1.2,
    )
    yield _run(
        "linear-many-stages",
        "2^-l or 4^(l-1) wrong in late stages; a cap on the stages",
        _crowded_at_zero,
        wanted=lambda trace: len(trace.stages) >= 7 and is_busy(trace, 4),
        width=0.6,
    )
    yield _run(
        "linear-not-separable",
        "no final classifier when the pseudo-labels are not separable",
        ball,
        wanted=lambda trace: trace.final == "soft-margin" and is_busy(trace),
        strength=0.3,
        width=0.7,
    )
    yield _run(
        "linear-one-sided",
        "a final SVM with an intercept, or one that needs both classes",
        lambda random: np.abs(_ball(random, 100, 2)),
        wanted=lambda t: is_busy(t, 2) and all((s.pseudo_labels > 0).all() for s in t.stages),
        width=1.2,
    )
    yield _run(
        "linear-no-pseudo-labels",
        "a final classifier fitted to the last stage's labels only",
        partial(_ball, size=60, dimension=3),
        wanted=lambda trace: trace.final == "queried-labels" and len(trace.stages) > 1,
        strength=0.2,
        width=1.5,
    )
    yield _run(
        "linear-long-final-fit",
        "a run that queries everything; its final fit is longer than 1",
        lambda random: (0.6 * _sphere(random, 40, 2)).round(4),
        wanted=lambda trace: np.linalg.norm(np.asarray(trace.stages[0].weights)) > 1.1,
        strength=10,
    )
    yield _run(
        "linear-printed-line",
        "the current pool's size for T in K_l",
        partial(_ball, size=1200, dimension=1),
        wanted=partial(is_busy, stages=2),
        delta=0.2,
    )
    yield _run(
        "linear-printed-plane",
        "updates that drift over hundreds of picks under the printed K_l",
        partial(_ball, size=1500, dimension=2),
        wanted=partial(is_busy, stages=2),
    )


def _run(
    name: str,
    catches: str,
    draw_pool: Callable[[Generator], Floats],
    *,
    wanted: Callable[[Trace], object] = lambda t: is_busy(t) and t.final == "pseudo-labels",
    strength: float = 1.0,
    **settings: Any,
) -> Case:
    def make(random: Generator) -> Case:
        pool = draw_pool(random)
        margins = strength * pool @ _sphere(random, 1, pool.shape[1])[0]
        return linear(name, catches, pool, draw_labels(random, (1 + margins) / 2), **settings)

    return first_that(wanted, make)


def _sphere(random: Generator, size: int, dimension: int) -> Floats:
    points = random.normal(size=(size, dimension))
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def _ball(random: Generator, size: int, dimension: int) -> Floats:
    radii = 0.9999 * random.random((size, 1)) ** (1 / dimension)
    return np.asarray((radii * _sphere(random, size, dimension)).round(6))


def _copies(random: Generator) -> Floats:
    return _ball(random, 9, 2)[random.integers(9, size=140)]


def _grid(random: Generator) -> Floats:
    return random.integers(-2, 3, size=(160, 2)) / 3


def _flat(random: Generator) -> Floats:
    plane = np.array([[0.5, 0.5, 0.5, 0.5, 0.0], [0.5, -0.5, 0.5, -0.5, 0.0]])
    return np.asarray((_ball(random, 200, 2) @ plane).round(7))


def _uneven(random: Generator) -> Floats:
    points = _ball(random, 250, 3) * [0.8, 0.2, 0.01] + [0.0, 0.3, 0.0]
    return np.asarray(points.round(6))


def _crowded_at_zero(random: Generator) -> Floats:
    return np.asarray((random.uniform(-1, 1, (1300, 1)) ** 41).round(6)) + 0.0

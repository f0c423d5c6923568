"""Cases for Algorithm 2 that are whole runs on random classes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from reference.base.arrays import Floats
from reference.files.cases import Case
from reference.problems.synthetic import draw_labels
from reference.running.trace import Trace
from tests.reference.conformance.case_makers.parts import finite, first_that, is_busy


def cases() -> Iterator[Case]:
    yield _run("ramps", "sums, or labels, carried from stage to stage", _ramps, width=0.6)
    yield _run("scattered", "a supremum over only some of the pairs", _scattered, width=0.8)
    yield _run(
        "many-functions",
        "a fit by absolute or 0-1 loss, or to labels of -1 and +1",
        partial(_scattered, functions=24, size=250),
        width=0.6,
        pseudo_dimension=4,
    )
    yield _run(
        "noise",
        "true labels, or an earlier stage's fit, behind the pseudo-labels",
        partial(_scattered, functions=12, size=200),
        noise=1.0,
        width=0.6,
        omega=0.25,
    )
    yield _run(
        "duplicates",
        "equal points merged, or a point picked twice",
        lambda random: _scattered(random, size=8)[:, random.integers(8, size=130)],
        width=1,
    )
    yield _run(
        "ties",
        "picks that follow the labels when scores tie",
        lambda random: random.choice([0.125, 0.25, 0.5, 0.75, 0.875], size=(6, 120)),
        width=1,
        exact=True,
    )
    yield _run(
        "thresholds",
        "ties between functions settled by labels that were never asked for",
        lambda random: np.where(random.random(80) > np.linspace(0, 1, 12)[:, None], 1.0, 0.0),
        wanted=partial(is_busy, stages=2),
        noise=0.3,
        width=0.7,
        exact=True,
    )
    yield _run(
        "tied-fits",
        "ties between functions settled by labels that were never asked for",
        _near_copies,
        wanted=lambda trace: is_busy(trace, 2) and len(trace.stages) == 2,
        width=1,
        omega=10,
    )
    yield _run(
        "many-stages",
        "2^-l or 4^(l-1) wrong in late stages; a cap on the stages",
        partial(_fading, size=120),
        wanted=partial(is_busy, stages=8),
        width=0.8,
        omega=0.00001,
    )
    yield _run(
        "repaired-run",
        "a repaired stage that pseudo-labels nothing, between stages that query",
        partial(_fading, size=14),
        wanted=lambda t: any(len(s.confident) and not len(s.queried) for s in t.stages[:-1]),
        width=0.5,
        omega=0.01,
        empty_stage="repaired",
    )
    narrow = partial(_ramps, functions=3, size=1200, spread=0.02)
    two_stages = partial(is_busy, stages=2)
    yield _run(
        "union-run", "the printed K_l for width 'finite'", narrow, wanted=two_stages, width="finite"
    )
    yield _run("printed-run", "sums that drift under the printed K_l", narrow, wanted=two_stages)


def _run(
    name: str,
    catches: str,
    draw_values: Callable[[Generator], Floats],
    *,
    wanted: Callable[[Trace], object] = is_busy,
    noise: float = 0.0,
    **settings: Any,
) -> Case:
    def make(random: Generator) -> Case:
        values = draw_values(random)
        labels = draw_labels(random, noise / 2 + (1 - noise) * values[len(values) // 2])
        return finite(f"finite-{name}", catches, values, labels, **settings)

    return first_that(wanted, make)


def _ramps(random: Generator, functions: int = 5, size: int = 200, spread: float = 0.15) -> Floats:
    centres = 0.5 + spread * np.linspace(-1, 1, functions)[:, None]
    slopes = random.uniform(1.5, 3, (functions, 1))
    return np.asarray(np.clip(0.5 + slopes * (random.random(size) - centres), 0, 1).round(5))


def _scattered(random: Generator, functions: int = 6, size: int = 150) -> Floats:
    return random.random((functions, size)).round(4)


def _fading(random: Generator, size: int) -> Floats:
    """Values ever closer to 1/2, so that every stage has points of its own scale."""
    scales = 0.5 ** random.uniform(0, 8, size)
    offsets = random.uniform(-0.3, 0.3, size) + random.uniform(-0.2, 0.2, (4, size))
    return np.asarray((0.5 + scales * offsets).round(7))


def _near_copies(random: Generator) -> Floats:
    """Rows that tie on every queried point, and elsewhere lie on either side of 1/2 or of 3/4."""
    apart = np.repeat(_scattered(random, functions=2, size=34), 6, axis=0)
    return np.hstack([apart, [0.5, 0.75] * 14 + random.choice([-0.01, 0.01], size=(12, 28))])

"""Small cases for Algorithm 2, each built to stand on the edge of one rule."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from reference.algorithm_2 import paper_width
from reference.base.arrays import Floats
from reference.files.cases import Case
from reference.running.ours import finite_width
from tests.reference.conformance.case_makers.parts import COARSE, NEAR, finite


def cases() -> Iterator[Case]:
    yield finite("finite-one-point", "a pool that ends empty in stage 1", [[0.2], [0.9]], [1])
    yield finite(
        "finite-one-function",
        "a supremum over no pairs; a run that never stops at omega = 0",
        [[0.9, 0.1, 0.5, 0.6, 0.0, 1.0]],
        [1, -1, 1, -1, -1, 1],
        omega=0,
    )
    yield finite(
        "finite-equal-functions",
        "a second stage at omega = 0, when the first is repaired",
        [[0.9, 0.1, 0.8, 0.2]] * 3,
        [1, -1, -1, -1],
        omega=0,
        empty_stage="repaired",
    )
    # The rows differ only at point 0, and after stage 1 nothing is left to ask about.
    agreed = [0.95, 0.1, 0.7, 0.32, 0.6, 0.5, 0.45, 0.8] * 3
    for setting, catches in (
        ("paper", "an empty stage that fits a function, or keeps the last one"),
        ("repaired", "empty_stage 'repaired' ignored"),
    ):
        values, labels = [[0.1, *agreed], [0.9, *agreed]], [1] + [1, -1, 1] * 8
        yield finite(f"finite-empty-{setting}", catches, values, labels, empty_stage=setting)
    yield finite(
        "finite-empty-first-stages",
        "empty stages left out, or taken for the end of the run",
        [np.linspace(0.1, 0.8, 30).round(4) + shift for shift in (0, 0.0625, 0.1)],
        [-1] * 14 + [1] * 16,
        width=2,
    )
    yield finite(
        "finite-exact-first-stage",
        ">= for > in the confident test, at values of 0 and 1",
        [[0, 1, 1, 0, 1, 0], [1, 0, 1, 0, 1, 0]],
        [1, -1, 1, -1, 1, -1],
        width=1,
        exact=True,
    )
    steps = [0.75, 0.25, 0.625, 0.375, 0.875, 0.125, 0.5625, 0.4375, 0.5]
    yield finite(
        "finite-exact-later-stages",
        ">= for > in the confident test, in stages 2 to 4; the sign of 0",
        [[0.5 + side * gap for gap in (0.5, 0.25, 0.125, 0.0625)] + steps for side in (-1, 1)],
        [1] * 4 + [1, -1] * 4 + [-1],
        width=0.75,
        omega=0.0625,
        exact=True,
    )
    edges = [0.5 + side * 0.25 * (1 + by) for side in (1, -1) for by in (NEAR, -NEAR)]
    yield finite(
        "finite-near-confident",
        "a confident test that is slightly off, or one-sided",
        [[0.3, *edges], [0.7, *edges]],
        [1, 1, 1, -1, -1],
        width=1,
    )
    yield finite(
        "finite-near-best-fit",
        "the second-best fit; losses compared in float32, or with a loose closeness test",
        [[0.7 - NEAR, 0.74, 0.26, 0.76], [0.7, 0.76, 0.24, 0.74], [0.3, 0.75, 0.25, 0.75]],
        [1, 1, -1, 1],
        width=1,
    )
    yield finite(
        "finite-near-ties",
        "ties judged in float32, or with a loose closeness test",
        [np.zeros(5), *np.diag(0.9 * (1 + NEAR * np.array([0, 2, 1, 4, 3])))],
        [1, -1, 1, 1, -1],
        width=1,
    )
    for left, omega, state in (
        (3, 3, "at-1"),
        (2, 2.25, "under-1"),
        (10, 2.5, "at-2"),
        (9, 2.5, "under-2"),
    ):
        yield finite(
            f"finite-stop-{state}",
            f"a stopping rule that is off by one, or rounds omega, with {left} points left",
            [[0.0] + [0.51] * left, [1.0] + [0.52] * left],
            [1] * (1 + left),
            width=1,
            omega=omega,
        )
    # Stage 2 fits row 0 and stage 3 row 1. Row 2 errs least on their pseudo-labels, but once.
    points = [[0.9, 0.3, 0.35], [0.8, 0.45, 0.6], [0.8, 0.45, 0.45]]
    points += [[0.3, 0.7, 0.4]] * 2 + [[0.45, 0.65, 0.55]] * 3
    yield finite(
        "finite-final-apart",
        "a final classifier that is a stage's fit, uses the queried labels, or overrules C_l",
        np.transpose(points),
        [1, -1, 1, 1, 1, 1, -1, 1],
        width=0.5,
    )
    yield _printed_probes("a", size=20, delta=0.05, dimension=1, gap=NEAR)
    yield _printed_probes("b", size=13, delta=0.001, dimension=5, gap=NEAR)
    yield _printed_probes("c", size=9, delta=0.9, dimension=2, gap=NEAR)
    yield _printed_probes("coarse", size=10, delta=0.0001, dimension=1, gap=COARSE)
    yield _union_probes("a", size=20, delta=0.05, functions=8, gap=NEAR)
    yield _union_probes("coarse", size=11, delta=0.5, functions=20, gap=COARSE)


def _printed_probes(name: str, *, size: int, delta: float, dimension: int, gap: float) -> Case:
    width = partial(paper_width, T=size, delta=delta, V=dimension)
    return finite(
        f"finite-printed-width-{name}",
        "any slip in the printed K_l, in stages 1 to 3; V not used as given",
        _probes(width, gap, functions=8, size=size),
        np.resize([1, -1], size),
        omega=0.25,
        delta=delta,
        pseudo_dimension=dimension,
    )


def _union_probes(name: str, *, size: int, delta: float, functions: int, gap: float) -> Case:
    return finite(
        f"finite-union-width-{name}",
        "any slip in the K_l of width 'finite'; equal rows counted once",
        _probes(partial(finite_width, functions=functions, delta=delta), gap, functions, size),
        np.resize([1, -1], size),
        omega=0.25,
        delta=delta,
        width="finite",
    )


def _probes(width: Callable[[int], float], gap: float, functions: int, size: int) -> Floats:
    """Two points for each of three stages, where one row is just over or under eps_l off 1/2."""
    offsets = [2.0**-stage / width(stage) * (1 + by) for stage in (1, 2, 3) for by in (-gap, gap)]
    values = np.full((functions, size), 0.5)
    values[:6, -6:] += np.diag(offsets)
    return values

"""Small cases for Algorithm 1, each built to stand on the edge of one rule."""

from collections.abc import Iterator

import numpy as np

from reference.algorithm_1 import paper_width
from reference.files.cases import Case
from tests.reference.conformance.case_makers.parts import COARSE, NEAR, linear


def cases() -> Iterator[Case]:
    yield linear("linear-one-point", "a pool that ends empty in stage 1", [[0.6, 0.8]], [-1])
    yield linear(
        "linear-all-zero",
        "a first pick taken without the threshold test; the sign of 0",
        np.zeros((9, 2)),
        [1, -1, -1] * 3,
    )
    yield linear(
        "linear-wider-than-long",
        "stage 1 skipped when the pool has fewer than d points",
        [[0.5, 0.1, -0.3, 0.2, 0.0], [0.1, -0.7, 0.2, 0.0, 0.4], [0.0, 0.2, 0.1, -0.9, 0.1]],
        [1, -1, 1],
    )
    yield linear(
        "linear-empty-first-stages",
        "empty stages left out, or taken for the end of the run",
        np.linspace(-0.1, 0.09, 70).round(5)[:, None],
        [-1] * 36 + [1] * 34,
        width=2,
    )
    yield linear(
        "linear-empty-middle-stage",
        "an empty stage that keeps the weights of the stage before",
        [[1.0], [-1.0], [1.0], [0.25], [-0.24]] + [[0.1], [-0.05]] * 9,
        [1, -1, 1, 1, -1] + [1, -1] * 9,
        width=0.45,
    )
    yield linear(
        "linear-near-ties",
        "ties judged in float32, or with a loose closeness test",
        np.diag(0.9 * (1 + NEAR * np.array([0, 2, 1, 4, 3]))),
        [1, -1, 1, 1, -1],
        width=1,
    )
    yield linear(
        "linear-near-confident",
        "a confident test that is slightly off, or one-sided",
        [[1.0], [1.0], [-1.0], [0.0]] + [[2 / 3 * side * (1 + NEAR * by)] for side, by in _CORNERS],
        [1, 1, -1, 1, -1, 1, 1, -1],
        width=0.94,
    )
    # Seven picks give A = 11/2 and w = 1. These were chosen because solving, inverting, and the
    # usual rank-one and Cholesky updates all round that w to 1 or just under, in either precision.
    yield linear(
        "linear-exact-confident",
        ">= for > in the confident test",
        np.array([[31], [30], [29], [25], [25], [20], [16], [16], [-16]]) / 32,
        [1] * 8 + [-1],
        width=2.32,
        exact=True,
    )
    for left, state in ((3, "at-1"), (2, "under-1"), (12, "at-2"), (11, "under-2")):
        yield linear(
            f"linear-stop-{state}",
            f"a stopping rule that is off by one, or uses the rank for d, with {left} points left",
            [[0.6, 0.8, 0.0], [-0.8, 0.6, 0.0]] + [[0.001 * k, 0.0, 0.0] for k in range(left)],
            [1, -1] + [1] * left,
            width=1,
        )
    for name, size, delta in (("a", 40, 0.05), ("b", 31, 0.001), ("c", 57, 0.9)):
        yield _width_probes(f"linear-printed-width-{name}", size, delta, NEAR)
    yield _width_probes("linear-printed-width-coarse", 30, 0.0001, COARSE)


_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


def _width_probes(name: str, size: int, delta: float, gap: float) -> Case:
    """Two points for each of three stages, on axes of their own, just over and under eps_l."""
    lengths = [
        2.0**-stage / paper_width(stage, size, delta) * (1 + by)
        for stage in (1, 2, 3)
        for by in (-gap, gap)
    ]
    pool = np.vstack([np.zeros((size - 6, 6)), np.diag(lengths)])
    catches = "any slip in the printed K_l or in eps_l, in stages 1 to 3"
    return linear(name, catches, pool, [1, -1] * (size // 2) + [1] * (size % 2), delta=delta)

"""The widths and the final classifier that are ours, and not the paper's. None is a default."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import log, sqrt

import numpy as np

from reference.base.arrays import Floats, sign
from reference.base.inputs import as_number
from reference.base.pickles import Stored
from reference.classes.least_squares import nearest_consistent


def finite_width(stage: int, *, functions: int, delta: float) -> float:
    """K_l from a union bound over a finite class. It is smaller, with the same guarantee."""
    return sqrt(1 + 2 * (log(stage * (stage + 1) * functions) - log(delta)))


def narrow_width(stage: int, *, size: int, delta: float, dimension: int | None) -> float:
    """K_l: the better of a union bound over the T points and an ellipsoid in d dimensions.

    A kernel class has no `dimension`, and so only the first.

    >>> round(narrow_width(1, size=10_000, delta=0.05, dimension=2), 4)
    3.6254
    """
    from scipy.optimize import brentq

    t, d = log(stage * (stage + 1)) - log(delta), dimension
    by_points = 2 * t + 2 * log(2 * size)
    if d is None:
        return sqrt(by_points)
    by_ellipsoid = brentq(lambda q: q - d - d * log(q / d) - 2 * t, d, 2 * d + 4 * t, xtol=1e-15)
    return sqrt(min(by_points, by_ellipsoid))


@dataclass(frozen=True, eq=False)
class OwnWidth(Stored):
    """A user's K_l. Their function is asked once for each stage, so the trace has what was used."""

    function: Callable[[int], float]
    given: dict[int, float] = field(default_factory=dict)

    def __call__(self, stage: int) -> float:
        if stage not in self.given:
            self.given[stage] = as_number(self.function(stage), f"width({stage})", "(0, inf)")
        return self.given[stage]


def consistent_ridge(
    refit: Floats, queried: Floats, stages: Sequence[tuple[Floats, Floats]]
) -> tuple[str, Floats]:
    """The kind of classifier, and the w of least ridge loss among those that E leaves possible.

    On E, a point x of C_l with pseudo-label p has p w*'x >= |w_l'x| - 2^-l. The loss is |w - c|_A^2
    plus a constant, where c is `refit`, and A is I + the sum of z z' over the rows of `queried`.
    `stages` holds each w_l with the rows of its C_l.
    """
    signed = np.vstack([sign(rows @ fit)[:, None] * rows for fit, rows in stages])
    least = np.concatenate(
        [np.abs(rows @ fit) - 2.0**-number for number, (fit, rows) in enumerate(stages, start=1)]
    )
    if not len(signed):
        kind, weights = "queried-labels", refit
    elif (nearest := nearest_consistent(refit, queried, signed, least)) is not None:
        kind, weights = "consistent-ridge", nearest
    else:  # no hyperplane separates the pseudo-labels, so E has failed
        kind, weights = "plain-ridge", refit
    return kind, weights / max(1.0, float(np.linalg.norm(weights)))

"""Covers of a finite class in the sup norm, and the labellings that halfspaces give."""

import math
from fractions import Fraction

import numpy as np
from scipy.optimize import LinearConstraint, linprog, milp

from bounds.dimensions.exact_inputs import exact_length, exact_table
from reference.active.finite import FiniteClass
from reference.support.arrays import Floats
from reference.support.limits import refuse_above

MAX_FUNCTIONS = 128
MAX_LINEAR_PROGRAMS = 10_000

_INSTEAD = "the class itself is a cover"


def smallest_cover(function_class: FiniteClass, radius: float | Fraction) -> tuple[int, ...]:
    """Return the fewest rows such that every function is within `radius` of one, at every point.

    >>> smallest_cover(FiniteClass([[0], [0.5], [1]]), 0.5)
    (1,)
    """
    values = exact_table(function_class, instead=_INSTEAD)
    refuse_above(len(values), MAX_FUNCTIONS, of="functions to be covered", instead=_INSTEAD)
    reach = exact_length(radius, "radius")
    near = [
        [all(abs(left - right) <= reach for left, right in zip(f, g, strict=True)) for g in values]
        for f in values
    ]
    ones = np.ones(len(values))
    covered = LinearConstraint(np.array(near, dtype=float), lb=1)
    chosen = milp(ones, integrality=ones, bounds=(0, 1), constraints=covered).x
    return tuple(np.flatnonzero(chosen > 0.5).tolist())


def count_labellings(points: Floats) -> int:
    """How many labellings sgn(w'x) gives. Each is grown a point at a time while some w fits it."""
    size, dimension = points.shape
    refuse_above(
        2 * sum(math.comb(size, j + 1) for j in range(min(size, dimension + 1))),
        MAX_LINEAR_PROGRAMS,
        of="linear programs",
        instead="use fewer points or dimensions",
    )
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    directions = points / np.where(lengths > 0, lengths, 1)

    def possible(signs: tuple[int, ...]) -> bool:
        # sgn(0) = +1, so +1 needs w'x >= 0, and -1 needs w'x <= -1 after scaling w.
        labels = np.array(signs)
        rows = -labels[:, None] * directions[: len(signs)]
        found = linprog(np.zeros(dimension), rows, np.minimum(labels, 0), bounds=(None, None))
        return bool(found.success)

    labellings: list[tuple[int, ...]] = [()]
    for _ in range(size):
        labellings = [(*old, new) for old in labellings for new in (-1, 1) if possible((*old, new))]
    return len(labellings)

"""A distribution D on {0,1}^n, with whole weights so that sums of them are exact."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, product
from typing import Any

import numpy as np

from bounds.pac.rationals import Number, as_printed
from reference.pac.boolean import as_bits
from reference.support.arrays import Mask
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above

Weights = Mapping[tuple[int, ...], Number]

MAX_CUBE_VARIABLES = 12


@dataclass(frozen=True, eq=False)
class Distribution:
    """`points[i]` has probability `weights[i] / total`."""

    points: Mask
    weights: tuple[int, ...]

    @property
    def total(self) -> int:
        return sum(self.weights)

    def weight(self, where: Any) -> int:
        return sum(compress(self.weights, where))


def cube(variables: int) -> Mask:
    """All of {0,1}^n, in counting order."""
    refuse_above(
        as_whole_number(variables, "variables"),
        MAX_CUBE_VARIABLES,
        of="variables in a whole cube",
        instead="give a distribution on fewer points",
    )
    return np.array(list(product([False, True], repeat=variables)))


def as_distribution(distribution: Weights | None, variables: int) -> Distribution:
    """From a mapping of points to weights, which need not sum to 1. None is uniform on the cube."""
    if distribution is None:
        points = cube(variables)
        return Distribution(points, (1,) * len(points))
    if not isinstance(distribution, Mapping):
        raise ValueError("distribution must map points to weights, as {(0, 1): 0.9, (1, 1): 0.1}")
    weights = [as_printed(one, "a weight", "[0, inf)") for one in distribution.values()]
    if not any(weights):
        raise ValueError("distribution needs a point with a positive weight")
    points = as_bits(list(distribution), variables)
    total = sum(weights)
    shares = [one / total for one in weights if one]
    unit = math.lcm(*(one.denominator for one in shares))
    kept = points[[one > 0 for one in weights]]
    return Distribution(kept, tuple(int(one * unit) for one in shares))

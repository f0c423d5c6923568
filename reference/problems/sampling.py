"""Random draws that the synthetic problems share."""

import numpy as np

from reference.support.arrays import Floats, Signs
from reference.support.inputs import MAX_CELLS, as_whole_number
from reference.support.limits import refuse_above


def generator(*, size: int, columns: int, seed: int) -> np.random.Generator:
    """The problem's only source of randomness, once its size is known to be sane."""
    cells = as_whole_number(size, "size") * columns
    refuse_above(cells, MAX_CELLS, of="cells", instead="choose a smaller size")
    return np.random.default_rng(as_whole_number(seed, "seed", least=0))


def uniform_in_ball(rng: np.random.Generator, size: int, dimension: int) -> Floats:
    points = rng.standard_normal((size, dimension))
    if dimension:
        lengths = rng.random(size) ** (1 / dimension)
        points *= (lengths / np.linalg.norm(points, axis=1))[:, None]
    return points


def draw_labels(rng: np.random.Generator, probabilities: Floats) -> Signs:
    return np.where(rng.random(len(probabilities)) < probabilities, 1, -1)

"""Binomial and multinomial draws that stay right up to n = 2^53, where numpy's do not."""

import numpy as np

from reference.base.arrays import Floats, Indices

_MOST_FOR_NUMPY = 2**32


def binomial(rng: np.random.Generator, trials: Indices, chances: Floats) -> Indices:
    """How many of n uniform numbers fall below p. Drawing the middle one settles half of them."""
    left, below = trials.copy(), np.zeros_like(trials)
    chance = np.minimum(chances, 1 - chances)  # a float near 0 has more digits than one near 1
    while (large := np.flatnonzero(left > _MOST_FOR_NUMPY)).size:
        n, p = left[large], chance[large]
        rank = (n + 1) // 2
        middle = rng.beta(rank, n + 1 - rank)
        below[large] += np.where(middle <= p, rank, 0)
        left[large] = np.where(middle <= p, n - rank, rank - 1)
        chance[large] = np.where(middle <= p, (p - middle) / (1 - middle), p / middle)
    below += rng.binomial(left, chance)
    return np.where(chances <= 0.5, below, trials - below)


def multinomial(rng: np.random.Generator, size: int, masses: Floats) -> Indices:
    """Draws the totals of neighbouring pairs, then the lighter one's share of each total."""
    if len(masses) == 1:
        return np.array([size])
    pairs = np.pad(masses, (0, len(masses) % 2)).reshape(-1, 2)
    sums = pairs.sum(axis=1)
    totals = multinomial(rng, size, sums)
    lighter = binomial(rng, totals, pairs.min(axis=1) / np.where(sums > 0, sums, 1))
    first = np.where(pairs[:, 0] < pairs[:, 1], lighter, totals - lighter)
    return np.column_stack([first, totals - first]).ravel()[: len(masses)]

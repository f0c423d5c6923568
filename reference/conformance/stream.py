"""Numbers that look random, and are the same on every machine and with every library.

They are SHAKE-128 of a name. Whatever comes from a logarithm or a power is rounded.
"""

import hashlib
import itertools
import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from reference.base.arrays import Floats, Indices

Option = TypeVar("Option")

_FINENESS = 500_000


def draw(name: str, reach: int, *shape: int) -> Indices:
    """Whole numbers from -reach to reach."""
    stream = hashlib.shake_128(name.encode()).digest(4 * math.prod(shape))
    return np.frombuffer(stream, "<u4").astype(np.int64).reshape(shape) % (2 * reach + 1) - reach


def rounded(setting: float, digits: int = 6) -> float:
    """A program must repeat each setting in its trace, and may print no more than six digits."""
    return float(f"{setting:.{digits}g}")


class Stream:
    """Gives other numbers at each call. They depend only on the name and on the calls so far."""

    def __init__(self, name: str) -> None:
        self._names = (f"{name} {call}" for call in itertools.count())

    def whole(self, reach: int, *shape: int) -> Indices:
        return draw(next(self._names), reach, *shape)

    def signs(self, *shape: int) -> Indices:
        return np.where(self.whole(_FINENESS, *shape) >= 0, 1, -1)

    def shares(self, *shape: int) -> Floats:
        """Uniform on [0, 1)."""
        return (self.whole(_FINENESS, *shape) + _FINENESS) / (2 * _FINENESS + 1)

    def share(self) -> float:
        return float(self.shares(1)[0])

    def choice(self, options: Sequence[Option]) -> Option:
        return options[int(self.share() * len(options))]

    def between(self, least: float, most: float) -> float:
        """Log-uniform, with six digits."""
        return rounded(least * (most / least) ** self.share())

    def place(self) -> float:
        """A position, from 0 for the first to 1 for the last. It is often late."""
        return self.choice([0.0, self.share(), (1 + self.share()) / 2, 1.0, 1.0])

"""The universal class: every subset of {0,1}^n. An example says nothing of any other point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reference.pac.samples import as_bits, as_labels
from reference.support.arrays import Mask


@dataclass(frozen=True)
class Subset:
    variables: int
    members: frozenset[tuple[bool, ...]]

    def predict(self, points: Any) -> Mask:
        rows = as_bits(points, self.variables).tolist()
        return np.array([tuple(row) in self.members for row in rows], dtype=bool)


def learn_subset(points: Any, labels: Any) -> Subset:
    """Remember the positive examples, and predict 0 everywhere else."""
    bits = as_bits(points)
    positives = bits[as_labels(labels, len(bits))]
    return Subset(bits.shape[1], frozenset(map(tuple, positives.tolist())))

"""Closed axis-aligned rectangles in the plane."""

import math
from dataclasses import dataclass
from typing import Any

from reference.pac.samples import as_labels, as_points
from reference.support.arrays import Mask


@dataclass(frozen=True)
class Rectangle:
    """[left, right] x [bottom, top]. It is empty if left > right."""

    left: float
    right: float
    bottom: float
    top: float

    def predict(self, points: Any) -> Mask:
        x, y = as_points(points, 2).T
        inside: Mask = (self.left <= x) & (x <= self.right) & (self.bottom <= y) & (y <= self.top)
        return inside


def learn_rectangle(points: Any, labels: Any) -> Rectangle:
    """The tightest rectangle around the positive examples: the empty one, if there are none."""
    plane = as_points(points, 2)
    x, y = plane[as_labels(labels, len(plane))].T
    if len(x) == 0:
        return Rectangle(math.inf, -math.inf, math.inf, -math.inf)
    return Rectangle(float(x.min()), float(x.max()), float(y.min()), float(y.max()))

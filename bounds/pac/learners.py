"""Exact probabilities for any learner on a few points, by running it on every subset of them.

The learner's answer must depend only on which points it saw, not on their order or repeats.
"""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from bounds.pac.distributions import Distribution, Weights, as_distribution, cube
from bounds.pac.rationals import Number, as_printed, as_samples, power_sum
from reference.pac.boolean import as_labels
from reference.support.arrays import Mask
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above

MAX_POINTS = 12
MAX_TARGET_VARIABLES = 3


class Hypothesis(Protocol):
    @property
    def variables(self) -> int: ...

    def predict(self, points: Any) -> Mask: ...


Learn = Callable[[Mask, Mask], Hypothesis | None]


def learner_failure(
    learn: Learn, target: Hypothesis, epsilon: Number, distribution: Weights | None = None
) -> Callable[[int], Fraction]:
    """Pr[error > epsilon] of `learn(points, labels)`, as a function of m.

    D is {point: weight}, or uniform if there is none. To answer None is to fail.
    """
    if not (hasattr(target, "variables") and hasattr(target, "predict")):
        raise ValueError(f"target must be a formula such as reference.pac.DNF, not {target!r}")
    allowed = as_printed(epsilon, "epsilon")
    space = as_distribution(distribution, target.variables)
    labels = target.predict(space.points)

    def fails(seen: Mask) -> int:
        return Fraction(_wrong_weight(learn, space, labels, seen), space.total) > allowed

    return _expectation(fails, space)


def error_on_random_target(learn: Learn, variables: int, samples: int) -> Fraction:
    """The expected error when D is uniform and the target is a uniformly random subset."""
    refuse_above(
        as_whole_number(variables, "variables"),
        MAX_TARGET_VARIABLES,
        of="variables, with every target tried",
        instead="use the bound alone",
    )
    space = as_distribution(None, variables)
    targets = cube(len(space.points))

    def total_wrong(seen: Mask) -> int:
        return sum(_wrong_weight(learn, space, labels, seen) for labels in targets)

    return _expectation(total_wrong, space)(samples) / (len(targets) * space.total)


def _wrong_weight(learn: Learn, space: Distribution, labels: Mask, seen: Mask) -> int:
    learned = learn(space.points[seen], labels[seen])
    if learned is None:
        return space.total
    return space.weight(as_labels(learned.predict(space.points), len(labels)) != labels)


def _expectation(value: Callable[[Mask], int], space: Distribution) -> Callable[[int], Fraction]:
    """E[value(the points seen in m draws)], as a function of m."""
    count = len(space.points)
    refuse_above(
        count,
        MAX_POINTS,
        of="points, with every subset of them tried",
        instead="give a distribution on fewer points",
    )
    subsets = cube(count)
    table = np.array([int(value(seen)) for seen in subsets]).reshape((2,) * count)
    # Inclusion-exclusion, a point at a time: "it was seen" is "it may be" less "it was not".
    for axis in range(count):
        absent, present = np.moveaxis(table, axis, 0)
        table = np.stack([absent - present, present], axis=axis)
    coefficients: Counter[int] = Counter()
    for subset, times in zip(subsets, table.ravel().tolist(), strict=True):
        coefficients[space.weight(subset)] += times
    return lambda samples: power_sum(coefficients, space.total, as_samples(samples))

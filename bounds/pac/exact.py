"""What the exact probabilities are made of: fractions, distributions, and sums over subsets.

Numbers are fractions, because in floating point |60/100 - 0.5| >= 0.1 is false. A distribution D
on {0,1}^n has whole weights, so that sums of them are exact.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress, product
from numbers import Rational
from typing import Any, Protocol

import numpy as np

from reference.base.arrays import Mask
from reference.base.inputs import as_number, as_whole_number
from reference.base.limits import refuse_above
from reference.base.rational import as_fraction
from reference.pac.boolean import as_bits, as_labels

Number = float | Fraction
Weights = Mapping[tuple[int, ...], Number]

MAX_SAMPLES = 10**9
MAX_BITS = 1_000_000
MAX_BITS_IN_ALL = 200_000_000
MAX_CUBE_VARIABLES = 12
MAX_POINTS = 12
MAX_TARGET_VARIABLES = 3


def as_printed(value: Any, name: str, interval: str = "(0, 1)") -> Fraction:
    """A float counts as the shortest decimal that gives it, which is what its author typed."""
    as_number(value, name, interval)
    return as_fraction(value) if isinstance(value, Rational) else Fraction(str(value))


def as_epsilon(epsilon: Any) -> Fraction:
    return as_printed(epsilon, "epsilon")


def as_samples(samples: Any, *, least: int = 0) -> int:
    count = as_whole_number(samples, "samples", least=least)
    refuse_above(count, MAX_SAMPLES, of="samples", instead="use the bound alone")
    return count


def refuse_long_numbers(terms: int, bits: int, limit: int = MAX_BITS_IN_ALL) -> None:
    """Refuse a sum of `terms` whole numbers, each `bits` long, that would take many seconds."""
    instead = "use fewer samples, a smaller problem or shorter decimals"
    refuse_above(bits, MAX_BITS, of="bits for an exact probability", instead=instead)
    refuse_above(terms * bits, limit, of="bits of exact arithmetic", instead=instead)


def power_sum(coefficients: Mapping[int, int], total: int, samples: int) -> Fraction:
    """The sum of c (w / total)^m over the items w: c, which is where inclusion-exclusion ends.

    (w / total)^m is the chance that all m draws fall in a set of weight w.
    """
    refuse_long_numbers(len(coefficients), samples * total.bit_length())
    top = sum(times * weight**samples for weight, times in coefficients.items() if times)
    return Fraction(top, total**samples)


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


# Any learner on a few points, by running it on every subset of them.


class Hypothesis(Protocol):
    @property
    def variables(self) -> int: ...

    def predict(self, points: Any) -> Mask: ...


Learn = Callable[[Mask, Mask], Hypothesis | None]


def learner_failure(
    learn: Learn, target: Hypothesis, epsilon: Number, distribution: Weights | None = None
) -> Callable[[int], Fraction]:
    """Pr[error > epsilon] of `learn(points, labels)`, as a function of m.

    D is {point: weight}, or uniform if there is none. To answer None is to fail. The answer must
    depend only on which points the learner saw, not on their order or repeats.
    """
    if not (hasattr(target, "variables") and hasattr(target, "predict")):
        raise ValueError(f"target must be a formula such as reference.pac.DNF, not {target!r}")
    allowed = as_epsilon(epsilon)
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

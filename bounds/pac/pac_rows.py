"""The rows that the PAC claims share, and those rows as curves over the sample size.

Every PAC claim is sure: what is observed is an exact probability, so luck plays no part.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from bounds.framework.claims import Claim, Measurement, Measurements
from bounds.framework.formulas import Formula
from bounds.pac.rationals import Number, as_printed
from bounds.pac.sizes import least_sample_size, sample_size

EPSILON = 0.1
DELTA = 0.02


def probability(quantity: str, exact: Number, formula: Formula, **values: Any) -> Measurement:
    """An exact probability against a bound on it."""
    values["epsilon"] = as_printed(values["epsilon"], "epsilon")
    # As a float, so that it rounds to 0 when the bound does.
    return Measurement(quantity, float(exact), formula(**values), trivial=1)


def within_delta(quantity: str, exact: Number, delta: Number) -> Measurement:
    return Measurement(quantity, exact, as_printed(delta, "delta"))


def sufficient(
    failure: Callable[[int], Number],
    formulas: Iterable[Formula],
    epsilon: Number,
    delta: Number,
    **others: Number,
) -> Measurements:
    """For each size: the failure probability there, and the least size that would have done.

    The second row needs a `failure` that never rises with m.
    """
    sizes = {formula.id: sample_size(formula, epsilon, delta, **others) for formula in formulas}
    failures = {size: failure(size) for size in sizes.values()}
    # If no size is enough, the claim is already violated, and a search might never end.
    enough = min(failures.values()) <= as_printed(delta, "delta")
    least = least_sample_size(failure, delta) if enough else (max(failures) + 1, math.inf)
    for name, size in sizes.items():
        form = ", sharp" if name.endswith("-sharp") else ""
        yield within_delta(f"failure at m = {size}{form}", failures[size], delta)
        yield Measurement(f"least m{form}", least, size)


@dataclass(frozen=True)
class Curve:
    """One quantity of a claim: `exact[i]` and `bound[i]` are its values at `samples[i]`."""

    quantity: str
    samples: tuple[int, ...]
    exact: tuple[float, ...]
    bound: tuple[float, ...]


def curves(claim: Claim, samples: Iterable[int], **settings: Any) -> list[Curve]:
    """A claim that takes `samples`, at each of these sizes at which it applies."""
    found: dict[str, list[tuple[int, float, float]]] = {}
    for size in samples:
        for row in claim.evaluate(samples=size, **settings):
            if row.observed is not None and row.bound is not None:
                found.setdefault(row.quantity, []).append((int(size), row.observed, row.bound))
    return [Curve(quantity, *zip(*rows, strict=True)) for quantity, rows in found.items()]

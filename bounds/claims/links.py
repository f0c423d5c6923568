"""A proof as a chain of inequalities, each of which can be measured on a run.

A chain leads from a claim's observed quantity to its bound. Each link gives the next value, and
the terms that justify it:

    @link("logarithm", "For eps_l <= 1, log(1 + eps_l^2) is at least eps_l^2/2.")
    def logarithm(run: Run, number: int) -> Reached:
        return Reached(value, Terms(left, right, "{left} is above {right}", stage=number))

The links of a claim about each stage take the stage's number, and the others only the run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bounds.claims.views import Run, once
from reference.base.arrays import Floats, Indices, Mask
from reference.judge.rules import TOLERANCES

ROUNDING = TOLERANCES["float64"]


@dataclass(frozen=True, eq=False)
class Terms:
    """The inequalities `left` <= `right`: one, or else one for each of the `points`.

    failure: what it means if one fails, with {left} and {right} for its two sides.
    slack: what rounding may add to the left side, beyond a share of the right. A `strict`
        inequality is between counts, and gets neither.
    likely: they may fail by chance.
    doubt: why they say nothing about this run, as when they rest on an event that failed.
    """

    left: ArrayLike
    right: ArrayLike
    failure: str
    stage: int | None = None
    points: Indices | None = None
    slack: float = 0.0
    strict: bool = False
    likely: bool = False
    doubt: str = ""

    @cached_property
    def sides(self) -> Sequence[Floats]:
        sides = (np.atleast_1d(np.asarray(side, dtype=float)) for side in (self.left, self.right))
        return np.broadcast_arrays(*sides)

    @cached_property
    def failed(self) -> Mask:
        left, right = self.sides
        if self.strict:
            return ~(left < right)
        return ~(left <= right + ROUNDING.diversity * np.abs(right) + self.slack)

    @cached_property
    def ratios(self) -> Floats:
        """Left divided by right. A term that holds only thanks to the allowance counts as tight."""
        left, right = self.sides
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ratios = np.where(right > 0, left / right, np.where(self.failed, np.inf, 0.0))
        return np.where(self.failed, ratios, np.minimum(ratios, 1.0))


class Reached:
    """A link's value on a run, and its terms. A `note` says more about the value."""

    def __init__(self, value: float, *terms: Terms, note: str = "") -> None:
        self.value, self.terms, self.note = float(value), terms, note


@dataclass(frozen=True)
class Link:
    """Call it for what it reaches on a run. Each run keeps the answer."""

    id: str
    says: str
    measure: Callable[..., Reached]

    def __call__(self, run: Run, *stage: int) -> Reached:
        return once(self.measure)(run, *stage)

    def summed(self, total: Callable[[Run, dict[int, float]], float]) -> "Link":
        """A lemma's link in a theorem: it has the terms of every stage, and the `total` value."""

        def measure(run: Run) -> Reached:
            stages = {number: self(run, number) for number in run.stages}
            value = total(run, {number: one.value for number, one in stages.items()})
            terms = (terms for one in stages.values() for terms in one.terms)
            return Reached(value, *terms, note=max(one.note for one in stages.values()))

        return replace(self, measure=measure)

    def through(self, function: Callable[[Run, float], float]) -> "Link":
        """The same terms, with the value put through an increasing function."""

        def measure(run: Run) -> Reached:
            inner = self(run)
            return Reached(function(run, inner.value), *inner.terms, note=inner.note)

        return replace(self, measure=measure)


def link(id: str, says: str) -> Callable[[Callable[..., Reached]], Link]:
    return lambda measure: Link(id, says, measure)


@dataclass(frozen=True)
class Chain:
    """The links from one of a claim's quantities to its bound.

    Where a claim has several proofs, `case` says in words to which runs this one `applies`.
    """

    quantity: str
    links: Sequence[Link]
    case: str = ""
    applies: Callable[[Run], bool] = lambda run: True

"""What Algorithm 2 needs to know about a class of functions F, projected on a pool."""

from __future__ import annotations

from typing import Protocol, Self, runtime_checkable

from reference.algorithm_2 import Model as Model
from reference.base.arrays import Floats, Indices, Signs


@runtime_checkable
class FunctionClass(Protocol):
    """A class of functions into [0, 1]. It holds no state of a run; points are pool positions."""

    @property
    def size(self) -> int:
        """T, the number of pool points."""

    @property
    def pseudo_dimension_bound(self) -> int:
        """Any upper bound on the pseudo-dimension of F."""

    def squared_diversity(self, queried: Indices) -> Floats:
        """D(x, Q)^2 = sup over f, g of (f - g)(x)^2 / (1 + sum over Q of (f - g)^2), for all x."""

    def fit(self, queried: Indices, labels: Signs) -> Model:
        """The f that minimises the sum of ((1 + y)/2 - f(x))^2, or the first f if there is no y."""

    def final_model(
        self, confident: Indices, pseudo_labels: Signs, queried: Indices, labels: Signs
    ) -> tuple[str, Model]:
        """The run's output, and its kind: "pseudo-labels", "soft-margin" or "queried-labels"."""

    def dimension_bracket(self) -> tuple[float, float]:
        """A lower and an upper bound on Dim(F, P)."""

    def restrict(self, points: Indices) -> Self:
        """The same class on these points only, in this order."""

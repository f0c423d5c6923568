"""A finite class, given as a table. Every supremum and every fit is an exhaustive search."""

from __future__ import annotations

import math
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Brief, Floats, Indices, Signs, read_only, sign
from reference.base.inputs import as_probabilities, as_whole_number, dense
from reference.base.progress import reported
from reference.base.rational import as_fraction
from reference.classes.information import ROUNDING, dimension_range
from reference.classes.kinds import kind_of
from reference.classes.overrides import bracket_of_any_class, restrict_own_diversity, same_diversity
from reference.classes.protocol import Model
from reference.classes.selection import TIE

_MOST_GAPS = 4e8  # with more, Dim's lower bound uses part of the class, which is safe


class FiniteClass(Brief):
    """A class given as a table: `values[f][x]`, in [0, 1], is function f at pool point x.

    Runs compute in floats. Dimensions are computed exactly, so they do not round a value that is
    given as a `Fraction` or a `Decimal`.
    """

    _kind_name = "finite"
    _shown = ("values",)

    def __init__(self, values: Any, *, pseudo_dimension_bound: int | None = None) -> None:
        given = dense(values, "values")
        self.values = as_probabilities(given, "values", axes=2)
        self._given = read_only(given, object) if given.dtype == object else self.values
        if pseudo_dimension_bound is None:
            # Shattering v points takes 2^v functions.
            pseudo_dimension_bound = len(self.values).bit_length() - 1
        self.pseudo_dimension_bound = as_whole_number(
            pseudo_dimension_bound, "pseudo_dimension_bound", least=0
        )

    @property
    def size(self) -> int:
        return int(self.values.shape[1])

    @property
    def given_values(self) -> NDArray[Any]:
        """The table as it was given: exact numbers as objects, or else `values`."""
        return self._given

    def exact_values(self) -> NDArray[np.object_]:
        """The table as `Fraction`s."""
        return np.asarray(np.frompyfunc(as_fraction, 1, 1)(self._given))

    def squared_diversity(self, queried: Indices) -> Floats:
        largest = np.zeros(self.size)
        room = np.empty_like(self.values)  # fresh arrays for each row would double the time
        # Each function against every earlier one.
        for row in reported(range(1, len(self.values)), "functions compared"):
            gaps = np.subtract(self.values[:row], self.values[row], out=room[:row])
            gaps **= 2
            gaps /= 1 + gaps[:, queried].sum(axis=1, keepdims=True)
            largest = np.maximum(largest, gaps.max(axis=0))
        return largest

    def fit(self, queried: Indices, labels: Signs) -> Model:
        losses = (((1 + labels) / 2 - self.values[:, queried]) ** 2).sum(axis=1)
        return self._model(int(np.argmax(losses <= losses.min() * (1 + TIE))))

    def final_model(
        self, confident: Indices, pseudo_labels: Signs, queried: Indices, labels: Signs
    ) -> tuple[str, Model]:
        """Returns the function with the fewest errors on the pseudo-labels, and its kind.

        A tie goes to the one with fewer errors on the queried labels, and then to the first row.
        """
        errors = [
            (np.sum(signs[confident] != pseudo_labels), np.sum(signs[queried] != labels))
            for signs in (sign(values - 0.5) for values in self.values)
        ]
        kind = "pseudo-labels" if len(confident) else "queried-labels"
        return kind, self._model(errors.index(min(errors)))

    def model_of(self, row: int) -> Model:
        """The function in this row, as a fit."""
        return self._model(row)

    def _model(self, row: int) -> Model:
        return Model(margins=2 * self.values[row] - 1, function=row)

    def dimension_bracket(self) -> tuple[float, float]:
        """Returns a lower and an upper bound on Dim(F, P).

        The lower bound is the sum for one ordering of the pool. The upper bound is that of a linear
        class which contains every difference f - g.
        """
        is_own = kind_of(self, "squared_diversity").name is None
        if is_own and not same_diversity(self, FiniteClass(self.values)):
            return bracket_of_any_class(self)
        # Subtracting before rounding keeps small gaps accurate, and equal rows exactly equal.
        exact = self.exact_values() if self._given.dtype == object else self.values
        offsets = (exact - exact[0]).astype(float)
        widest = np.ptp(offsets, axis=0) ** 2
        some = offsets[:: math.ceil(len(offsets) * math.sqrt((1 + self.size) / _MOST_GAPS))]
        low = max(_ordering_sum(some), _ordering_sum(some[:, np.argsort(widest)]))
        centred = offsets - offsets.mean(axis=0)
        _, high = dimension_range(np.sqrt(2) * centred.T, widest.max(initial=0))
        return low * (1 - ROUNDING), high

    def restrict(self, points: Indices) -> Self:
        restricted = copy(self)
        restricted.values = np.take(self.values, points, axis=1)
        exact = self._given.dtype == object
        restricted._given = self._given[:, points] if exact else restricted.values
        restrict_own_diversity(restricted, points)
        return restricted


def _ordering_sum(values: Floats) -> float:
    """The sum over the columns of D^2 given the columns before."""
    largest = np.zeros(values.shape[1])
    for row in reported(range(1, len(values)), "functions compared for Dim's bracket"):
        gaps = (values[:row] - values[row]) ** 2
        largest = np.maximum(largest, (gaps / (1 + gaps.cumsum(axis=1) - gaps)).max(axis=0))
    return float(largest.sum())

"""A finite class, given as a table: Algorithm 2's `Table`, with checks and a bracket of Dim."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reference.algorithm_2 import Table
from reference.base.arrays import Indices, read_only
from reference.base.frames import row_keys
from reference.base.inputs import as_probabilities, as_whole_number, dense
from reference.base.rational import as_fraction
from reference.classes.built_in import BuiltIn
from reference.classes.information import table_range


class FiniteClass(Table, BuiltIn):
    """A class given as a table: `values[f][x]`, in [0, 1], is function f at pool point x.

    Runs compute in floats. Dimensions are computed exactly, so they do not round a `Fraction` or a
    `Decimal`, and they take a float of up to 12 digits, such as 0.7, for that decimal.
    """

    _name_in_traces = "finite"
    _shown = ("values",)

    def __init__(self, values: Any, *, pseudo_dimension_bound: int | None = None) -> None:
        given = dense(values, "values")
        super().__init__(as_probabilities(given, "values", axes=2))
        exact = given.dtype == object
        self._given = read_only(given.clip(0, 1), object) if exact else self.values
        self._row_keys = row_keys(values.T) if hasattr(values, "iloc") else None
        if pseudo_dimension_bound is not None:
            self.pseudo_dimension_bound = as_whole_number(
                pseudo_dimension_bound, "pseudo_dimension_bound", least=0
            )

    @property
    def given_values(self) -> NDArray[Any]:
        """The table as it was given: exact numbers as objects, or else `values`."""
        return self._given

    def exact_values(self) -> NDArray[np.object_]:
        """The table as `Fraction`s."""
        return np.asarray(np.frompyfunc(as_fraction, 1, 1)(self._given))

    def _tight_bracket(self) -> tuple[float, float]:
        exact = self.exact_values() if self._given.dtype == object else self.values
        return table_range(exact, np.ones(self.size, dtype=np.int64))

    def restrict(self, points: Indices) -> Self:
        restricted = self._copy_for(points)
        restricted.values = np.take(self.values, points, axis=1)
        exact = self._given.dtype == object
        restricted._given = self._given[:, points] if exact else restricted.values
        return restricted

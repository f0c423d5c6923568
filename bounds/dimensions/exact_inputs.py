"""The arguments of an exact search, as fractions."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from reference.active.finite import FiniteClass
from reference.numerics.rational import as_fraction
from reference.support.inputs import as_number
from reference.support.limits import refuse_above

MAX_CELLS = 100_000


def exact_table(function_class: Any, *, instead: str) -> NDArray[Any]:
    if not isinstance(function_class, FiniteClass):
        raise ValueError(
            f"function_class must be a FiniteClass(values), not {type(function_class).__name__}"
        )
    refuse_above(function_class.values.size, MAX_CELLS, of="values in the search", instead=instead)
    return function_class.exact_values()


def exact_length(value: Any, name: str) -> Fraction:
    as_number(float(value) if isinstance(value, Decimal) else value, name, "[0, inf)")
    return as_fraction(value)

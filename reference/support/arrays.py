"""Array types, and the frozen records that hold arrays."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Signs = NDArray[np.int64]
Mask = NDArray[np.bool_]


def sign(margins: ArrayLike) -> Signs:
    """The sign, with sign(0) = +1."""
    return np.where(np.asarray(margins) >= 0, 1, -1)


def read_only(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A copy that nobody can write to."""
    array = np.array(values, dtype=dtype)
    array.flags.writeable = False
    return array


NOTHING = read_only([], np.int64)  # no indices, or no labels


@dataclass(frozen=True, eq=False)
class Record:
    """A frozen dataclass whose arrays are read-only and are compared by value."""

    def _freeze(self, dtype: DTypeLike, *names: str) -> None:
        for name in names:
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, read_only(values, dtype))

    def __post_init__(self) -> None:
        """Subclasses freeze their arrays here."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays come back writeable.
        self.__dict__.update(state)
        self.__post_init__()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            _same(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)
            if field.compare
        )


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return bool(np.array_equal(left, right))
    return bool(left == right)

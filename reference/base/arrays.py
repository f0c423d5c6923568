"""Array types, the frozen records that hold arrays, and their short reprs."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar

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


def _first_masked_row(values: Any) -> int | None:
    """Of a masked array, or of nested lists that hold some."""
    if isinstance(values, np.ma.MaskedArray):
        places = np.argwhere(np.atleast_1d(values.mask))
        return int(places[0, 0]) if len(places) else None
    if isinstance(values, list | tuple) and not {int, float, str}.issuperset(map(type, values)):
        rows = (row for row, one in enumerate(values) if _first_masked_row(one) is not None)
        return next(rows, None)
    return None


def refuse_masked(values: Any, name: str) -> None:
    """Call this before `np.asarray`, which would use the value under a mask."""
    if (row := _first_masked_row(values)) is not None:
        raise ValueError(f"{name} row {row} holds a masked value, and none may be missing")


def as_array(values: Any, name: str, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`np.asarray`, with an error that names the cause. It may return `values` itself."""
    refuse_masked(values, name)
    if isinstance(values, set | frozenset):
        if len(values) > 1:
            raise ValueError(f"{name} is a set, which has no order; give a list")
        values = list(values)
    try:
        array = np.asarray(values, dtype)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length") from None
    except (TypeError, RuntimeError) as error:
        raise ValueError(
            f"numpy cannot read {name} ({error}); give an array or a list. "
            "Convert a tensor with .detach().cpu(), and one of bfloat16 with .float() too"
        ) from None
    if array.dtype.isbuiltin == 2:  # a type that another library has added to numpy
        raise ValueError(f"{name} holds {array.dtype}; convert it with .astype(numpy.float32)")
    return array


def fill_masked(values: Any, missing: Any) -> Any:
    """`values` with `missing` in each masked place."""
    if _first_masked_row(values) is None:
        return values
    if isinstance(values, list | tuple):
        return [fill_masked(one, missing) for one in values]
    return np.where(values.mask, missing, values.data.astype(object)).tolist()


NOTHING = read_only([], np.int64)  # no indices, or no labels


class Brief:
    """A repr of one line: the attributes in `_shown`, or else a dataclass's, that are not None."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # `dataclass` writes a repr of everything, unless the class itself holds one.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        record: Any = self
        names = self._shown or [field.name for field in fields(record) if field.repr]
        values = {name: getattr(self, name, None) for name in names}
        parts = [f"{name}={_brief(value)}" for name, value in values.items() if value is not None]
        return f"{type(self).__name__.lstrip('_')}({', '.join(parts)})"


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.ndim == 1 and len(value) <= 4:
            return f"[{', '.join(map(_brief, value.tolist()))}]"
        return f"<{' x '.join(map(str, value.shape))} array>"
    if isinstance(value, tuple):
        return f"<tuple of {len(value)}>"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Brief) or len(text := repr(value)) <= 60:
        return repr(value)
    return text[:57] + "..."


@dataclass(frozen=True, eq=False)
class Record(Brief):
    """A frozen dataclass whose arrays are read-only and are compared by value."""

    def _freeze(self, dtype: DTypeLike, *names: str) -> None:
        for name in names:
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, read_only(as_array(values, name), dtype))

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


# A decorator for public functions. Underflow to 0 is harmless, even if the caller has numpy raise.
ignoring_underflow = np.errstate(under="ignore")

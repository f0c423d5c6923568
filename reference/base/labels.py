"""Maps a user's labels to -1 and +1, as they are asked for."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Indices, Signs, as_array, fill_masked
from reference.base.frames import RowKeys, refuse_other_order, row_keys
from reference.base.missing import first_gap
from reference.base.pickles import Stored

_MOST_VALUES_LISTED = 8


def as_label_array(labels: Any, count: int, *, each: str = "pool point") -> NDArray[Any]:
    """One label for each of `count` points, by position. No label is looked at."""
    labels = fill_masked(labels, None)
    # In a plain list, one stray string must not turn all the numbers into strings.
    array = np.array(
        labels if isinstance(labels, np.ndarray) else as_array(labels, "labels", object)
    )
    if array.shape not in {(count,), (count, 1)}:
        raise ValueError(f"labels has shape {array.shape}; it needs {count}, one for each {each}")
    return array.reshape(count)


def as_answer(labels: Any, batch: Indices, keys: RowKeys) -> NDArray[Any]:
    """The labels of a batch. A Series may be indexed by its positions or by the pool's `keys`."""
    if row_keys(labels) is not None:
        positions = tuple(batch.tolist())
        named = positions if keys is None else tuple(keys[point] for point in positions)
        if row_keys(labels) != named:
            refuse_other_order(labels, "labels", named, "the batch")
            refuse_other_order(labels, "labels", positions, "the batch")
    return as_label_array(labels, len(batch), each="index")


def as_oracle(
    labels: Any, size: int, batch_size: int | None, positive: Hashable, keys: RowKeys
) -> Callable[[Indices], Signs]:
    """From a stage's picks to their signs. It asks `labels`, an array or a function, in batches."""
    ask = labels
    if not callable(labels):
        refuse_other_order(labels, "labels", keys, "the pool")
        ask = (at_hand := as_label_array(labels, size)).take
        require_positive_among(at_hand, positive)
    code, step = LabelCode(positive), batch_size or size

    def oracle(queried: Indices) -> Signs:
        nonlocal code
        signs = np.zeros_like(queried)
        for start in range(0, len(queried), step):
            batch = queried[start : start + step]
            told = as_answer(ask(batch.copy()), batch, keys)
            signs[start : start + step], code = code.encode(told)
        return signs

    return oracle


def require_positive_among(labels: NDArray[Any], positive: Hashable) -> None:
    """A misspelt `positive` would make every label -1."""
    present = (label for label in map(plain, labels.tolist()) if not _is_missing(label))
    met: dict[Hashable, None] = {}
    for label in present:
        if positive is None or label == positive:
            return
        met[label] = None
    if met:
        raise ValueError(
            f"labels holds {_listed(met)}, and positive={positive!r} is none of those; if no label "
            "is positive, give them all as -1"
        )


@dataclass(frozen=True)
class LabelCode(Stored):
    """Which value means +1, and the distinct values met so far."""

    positive: Hashable = None
    met: tuple[Hashable, ...] = ()

    def encode(self, labels: NDArray[Any]) -> tuple[Signs, Self]:
        """The labels as signs, and the code after meeting them."""
        values = [plain(label) for label in labels.tolist()]
        for value in values:
            if _is_missing(value):
                raise ValueError(
                    f"labels holds {value!r} at a point that was asked for: it is missing or masked"
                )
        met = tuple(dict.fromkeys([*self.met, *values]))
        if (gap := first_gap(met[len(self.met) :], self.positive)) is not None:
            raise ValueError(
                f"labels holds {gap!r} at a point that was asked for, which means that the label "
                "is missing; if it is a class, give that class another name"
            )
        # 0 and -1 would both mean -1. A stored learner that has already met both may go on.
        one_sign = set(met) == {-1, 0} != set(self.met)
        if self.positive is None and (one_sign or not set(met) <= {-1, 0, 1}):
            raise ValueError(
                f"labels holds {_listed(met)}; say which value means +1 with positive=..."
            )
        if len(met) > 2:
            raise ValueError(f"labels holds {_listed(met)}; there can be only two values")
        if self.positive is not None and len(met) == 2 and self.positive not in met:
            raise ValueError(
                f"labels holds {_listed(met)}, and positive={self.positive!r} is none of those"
            )
        positive = 1 if self.positive is None else self.positive
        signs = np.array([1 if value == positive else -1 for value in values], dtype=np.int64)
        return signs, replace(self, met=met)


def plain(value: Any) -> Any:
    """A scalar of numpy, or a tensor with no axes, as the Python value that it holds."""
    return value.tolist() if getattr(value, "shape", None) == () else value


def _is_missing(value: Any) -> bool:
    try:
        return value is None or not isinstance(value, Hashable) or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def _listed(values: Iterable[Hashable]) -> str:
    names = [repr(value) for value in values]
    return ", ".join(names[:_MOST_VALUES_LISTED]) + (", ..." if names[_MOST_VALUES_LISTED:] else "")

"""Maps a user's labels to -1 and +1, one at a time, so that an unasked label cannot matter."""

import warnings
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reference.base.arrays import Indices, Signs, as_array, fill_masked
from reference.base.missing import DASHES, is_missing
from reference.base.pickles import Stored

_MOST_VALUES_LISTED = 8
# These often mark a gap, but they also name classes, as NA does North America.
_GAP_OR_CLASS = {"na", "?", "null", "missing", ".", "--"}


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


def as_oracle(
    labels: Any, size: int, batch_size: int | None, positive: Hashable
) -> Callable[[Indices], Signs]:
    """From a stage's picks to their signs. It asks `labels`, an array or a function, in batches."""
    ask = labels if callable(labels) else as_label_array(labels, size).take
    code, step = LabelCode(positive), batch_size or size

    def oracle(queried: Indices) -> Signs:
        nonlocal code
        signs = np.zeros_like(queried)
        for start in range(0, len(queried), step):
            batch = queried[start : start + step]
            told = as_label_array(ask(batch.copy()), len(batch), each="index")
            signs[start : start + step], code = code.encode(told)
        return signs

    return oracle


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
        for value in met[len(self.met) :]:
            if value != self.positive:
                _question_a_gap(value, may_be_class=self.positive is not None and len(met) <= 2)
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


def _question_a_gap(value: Hashable, *, may_be_class: bool) -> None:
    """Refuse text that marks a gap, or warn if it may name a class. A dash or "none" often does."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    if not isinstance(text, str) or not is_missing(text):
        return
    if (word := text.strip().lower()) in {*DASHES, "none"}:
        return
    if not (may_be_class and word in _GAP_OR_CLASS):
        raise ValueError(
            f"labels holds {value!r} at a point that was asked for, which means that the "
            "label is missing; if it is a class, give that class another name"
        )
    warnings.warn(
        f"took the label {value!r} for the class -1; if it marks a missing label, start the run "
        "again with that label filled in",
        stacklevel=4,
    )


def _listed(values: Iterable[Hashable]) -> str:
    names = [repr(value) for value in values]
    return ", ".join(names[:_MOST_VALUES_LISTED]) + (", ..." if names[_MOST_VALUES_LISTED:] else "")

"""The stage loop turned inside out: ask which labels are wanted, and tell them when they come."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from reference.active.algorithms import Algorithm, algorithm_1, algorithm_2
from reference.active.protocol import FunctionClass
from reference.active.selection import Selector
from reference.active.stages import advance, open_stage
from reference.active.trace import Trace
from reference.support.arrays import NOTHING, Indices, Signs
from reference.support.inputs import as_indices
from reference.support.labels import LabelCode, as_label_array


class Learner:
    """A run that waits for its labels. Make one with `Learner.linear` or `Learner.nonlinear`.

    It is plain data, so it pickles at any point if its class, kernel and selector do.
    """

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self._code = LabelCode(algorithm.settings.positive)
        self._trace, self._queried = advance(algorithm, (), open_stage(algorithm, ()), NOTHING)
        self._labels: Signs = NOTHING  # those told so far, of the open stage's picks

    @classmethod
    def linear(
        cls,
        pool: Any,
        *,
        delta: float = 0.05,
        width: str | float = "paper",
        batch_size: int | None = None,
        positive: Hashable = None,
        select: Selector | None = None,
    ) -> Self:
        """Algorithm 1, with the arguments of `run_linear`."""
        shared: dict[str, Any] = {"delta": delta, "batch_size": batch_size, "positive": positive}
        return cls(algorithm_1(pool, width=width, select=select, **shared))

    @classmethod
    def nonlinear(
        cls,
        function_class: FunctionClass,
        *,
        omega: str | float = "bound",
        empty_stage: str = "paper",
        delta: float = 0.05,
        width: str | float = "paper",
        batch_size: int | None = None,
        positive: Hashable = None,
        select: Selector | None = None,
    ) -> Self:
        """Algorithm 2, with the arguments of `run_nonlinear`."""
        own: dict[str, Any] = {"omega": omega, "empty_stage": empty_stage}
        shared: dict[str, Any] = {"delta": delta, "batch_size": batch_size, "positive": positive}
        return cls(algorithm_2(function_class, width=width, select=select, **own, **shared))

    @property
    def done(self) -> bool:
        return len(self._queried) == 0

    @property
    def trace(self) -> Trace:
        """The finished stages, and the final classifier once `done`."""
        return self._trace

    def ask(self) -> Indices:
        """The next batch of Q_l, in pick order; empty once `done`. Asking changes nothing."""
        return self._queried[len(self._labels) :][: self._algorithm.settings.batch_size].copy()

    def tell(self, indices: ArrayLike, labels: Any) -> None:
        """Give the labels of the whole batch, in any order. After an error nothing has changed."""
        batch = self.ask()
        told = as_indices(indices, "indices", self._trace.size)
        if (strays := np.setdiff1d(told, batch)).size:
            raise ValueError(
                f"indices holds {strays[0]}, which is not in the batch that ask() gives"
            )
        if len(told) != len(batch):
            raise ValueError(
                f"indices has {len(told)} of the batch's {len(batch)} points; tell all"
            )
        signs, code = self._code.encode(as_label_array(labels, len(told), each="index"))
        sign_at = dict(zip(told.tolist(), signs.tolist(), strict=True))
        known = np.append(self._labels, [sign_at[point] for point in batch.tolist()]).astype(int)
        if len(known) == len(self._queried) > 0:
            self._trace, self._queried = advance(
                self._algorithm, self._trace.stages, self._queried, known
            )
            known = NOTHING
        self._labels, self._code = known, code

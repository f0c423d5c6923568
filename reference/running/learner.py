"""A run that can pause. You ask which labels it wants, and give them when they come."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import NOTHING, Brief, Indices, Signs
from reference.base.inputs import as_indices
from reference.base.labels import LabelCode, as_label_array
from reference.classes.protocol import FunctionClass
from reference.classes.selection import Selector
from reference.running.algorithms import (
    Algorithm,
    conclude,
    fit,
    pseudo_label,
    select_queries,
    should_stop,
    without,
)
from reference.running.runs import checked_algorithm_1, checked_algorithm_2
from reference.running.trace import Stage, Trace, Width


class Learner(Brief):
    """A run that waits for its labels. Make one with `Learner.linear` or `Learner.nonlinear`.

    It can be pickled at any time, provided that its class, kernel, width and selector can.

    >>> learner = Learner.linear([[1.0], [0.5], [0.9]], batch_size=2)
    >>> learner.ask().tolist()
    [0, 2]
    >>> learner.tell([0, 2], [1, 1])
    >>> learner.ask().tolist(), learner.done
    ([1], False)
    """

    _shown = ("done", "trace")

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self._code = LabelCode(algorithm.settings.positive)
        self._trace, self._queried = _resume(algorithm, (), NOTHING, NOTHING)
        self._labels: Signs = NOTHING  # the current stage's labels so far

    @classmethod
    def linear(
        cls,
        pool: Any,
        *,
        delta: float = 0.05,
        width: Width = "paper",
        classifier: str = "svm",
        batch_size: int | None = None,
        positive: Hashable = None,
        select: Selector | None = None,
    ) -> Self:
        """Returns a learner for Algorithm 1, with the arguments of `run_linear`."""
        algorithm = checked_algorithm_1(
            pool,
            delta=delta,
            width=width,
            classifier=classifier,
            batch_size=batch_size,
            positive=positive,
            select=select,
        )
        return cls(algorithm)

    @classmethod
    def nonlinear(
        cls,
        function_class: FunctionClass,
        *,
        omega: str | float = "bound",
        empty_stage: str = "paper",
        delta: float = 0.05,
        width: Width = "paper",
        batch_size: int | None = None,
        positive: Hashable = None,
        select: Selector | None = None,
    ) -> Self:
        """Returns a learner for Algorithm 2, with the arguments of `run_nonlinear`."""
        algorithm = checked_algorithm_2(
            function_class,
            omega=omega,
            empty_stage=empty_stage,
            delta=delta,
            width=width,
            batch_size=batch_size,
            positive=positive,
            select=select,
        )
        return cls(algorithm)

    @property
    def done(self) -> bool:
        return len(self._queried) == 0

    @property
    def trace(self) -> Trace:
        """The finished stages, and the final classifier once `done`."""
        return self._trace

    def ask(self) -> Indices:
        """Returns the pool positions of the next batch to label, in pick order.

        The batch is empty once the run is `done`. Asking changes nothing.
        """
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
                f"indices has {len(told)} of the batch's {len(batch)} points; tell all of their "
                "labels at once"
            )
        signs, code = self._code.encode(as_label_array(labels, len(told), each="index"))
        sign_at = dict(zip(told.tolist(), signs.tolist(), strict=True))
        known = np.append(self._labels, [sign_at[point] for point in batch.tolist()]).astype(int)
        if len(known) == len(self._queried) > 0:
            self._trace, self._queried = _resume(
                self._algorithm, self._trace.stages, self._queried, known
            )
            known = NOTHING
        self._labels, self._code = known, code


def _resume(
    algorithm: Algorithm, stages: tuple[Stage, ...], queried: Indices, labels: Signs
) -> tuple[Trace, Indices]:
    """Carry on as `algorithms.run` does, until the run next needs labels.

    Returns the trace so far, and the picks that wait for labels. A finished run has none.
    """
    pool = without(np.arange(algorithm.settings.size), *stages)
    for number in count(len(stages) + 1):
        if not len(queried):
            queried = select_queries(algorithm, number, pool)
        if len(labels) < len(queried):
            return Trace(**algorithm.settings.recorded(len(stages)), stages=stages), queried
        model = fit(algorithm, queried, labels)
        stages += (pseudo_label(algorithm, number, pool, queried, labels, model),)
        pool, queried, labels = without(pool, stages[-1]), NOTHING, NOTHING
        if should_stop(algorithm, number, len(pool)):
            break
    return conclude(algorithm, stages), NOTHING

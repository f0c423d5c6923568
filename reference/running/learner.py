"""A run that can pause. You ask which labels it wants, and give them when they come."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import NOTHING, Brief, Indices, Signs, ignoring_underflow
from reference.base.frames import refuse_other_order, row_keys
from reference.base.inputs import as_indices
from reference.base.labels import LabelCode, as_answer
from reference.base.pickles import Stored
from reference.classes.built_in import keys_of
from reference.classes.checked import Checked
from reference.classes.protocol import FunctionClass, Model
from reference.classes.selection import Selector
from reference.running.old_pickles import migrated
from reference.running.runs import linear_setup, nonlinear_setup
from reference.running.setup import Setup
from reference.running.trace import Stage, Trace, Width


class Learner(Stored, Brief):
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

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._code = LabelCode(setup.settings.positive)
        self._trace, self._queried = _Replay(setup, (), NOTHING, NOTHING).run()
        self._labels: Signs = NOTHING  # the current stage's labels so far

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrated(state))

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
        return cls(linear_setup(pool, delta, width, classifier, batch_size, positive, select))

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
        setup = nonlinear_setup(
            function_class, omega, empty_stage, delta, width, batch_size, positive, select
        )
        return cls(setup)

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
        return self._queried[len(self._labels) :][: self._trace.batch_size].copy()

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
        if row_keys(indices) is not None and row_keys(indices) == row_keys(labels):
            labels = labels.to_numpy()  # two columns of one table are in step already
        refuse_other_order(labels, "labels", row_keys(indices), "indices")
        answer = as_answer(labels, told, keys_of(self._setup.function_class))
        signs, code = self._code.encode(answer)
        sign_at = dict(zip(told.tolist(), signs.tolist(), strict=True))
        known = np.append(self._labels, [sign_at[point] for point in batch.tolist()]).astype(int)
        if len(known) == len(self._queried) > 0:
            replay = _Replay(self._setup, self._trace.stages, self._queried, known)
            self._trace, self._queried = replay.run()
            known = NOTHING
        self._labels, self._code = known, code


class _NeedsLabelsError(Exception):
    """Stops the loop at the first picks whose labels are not known."""


class _Replay(Checked):
    """Runs the loop from its start, and answers it from memory for as long as it can."""

    def __init__(
        self, setup: Setup, finished: tuple[Stage, ...], queried: Indices, labels: Signs
    ) -> None:
        super().__init__(setup.function_class)
        self.setup, self.finished, self.number = setup, finished, 0
        self.picks = [stage.queried for stage in finished] + ([queried] if len(queried) else [])
        self.labels = [stage.labels for stage in finished] + [labels]

    @ignoring_underflow
    def run(self) -> tuple[Trace, Indices]:
        """The trace so far, and the picks that wait for labels. A finished run has none."""
        stages = list(self.finished)
        try:
            for stage in self.setup.stages(self.ask, self.select, self):
                if self.number == len(stages):
                    stages.append(stage)
                self.number += 1
        except _NeedsLabelsError as stop:
            settings = self.setup.settings.recorded(len(stages))
            return Trace(**settings, stages=tuple(stages)), stop.args[0]
        return self.setup.trace(stages, *self.setup.output(stages)), NOTHING

    def select(self, function_class: FunctionClass, pool: Indices, threshold: float) -> ArrayLike:
        if self.number < len(self.picks):
            return self.picks[self.number]
        return self.setup.select(function_class, pool, threshold)

    def ask(self, queried: Indices) -> Signs:
        labels = self.labels[self.number] if self.number < len(self.labels) else NOTHING
        if len(labels) < len(queried):
            raise _NeedsLabelsError(queried)
        return labels

    def fit(self, queried: Indices, labels: Signs) -> Model:
        """A user's fit may be slow or random, so a finished stage gets margins from memory."""
        if self.number >= len(self.finished):
            return super().fit(queried, labels)
        stage, margins = self.finished[self.number], np.zeros(self.size)
        margins[stage.confident] = np.inf * stage.pseudo_labels
        return Model(margins)

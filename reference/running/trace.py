"""The record of a run. All indices are positions in the original pool."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Indices, Record, Signs, ignoring_underflow, sign
from reference.base.frames import ColumnNames, refuse_other_columns
from reference.base.inputs import as_numbers, dense
from reference.base.pickles import Stored

Width = str | float | Callable[[int], float]  # a rule's name, one K, or K_l as a function of l


@dataclass(frozen=True, eq=False)
class Stage(Stored, Record):
    """The record of one stage. Points are given by their positions in the pool.

    `queried` has the picks Q_l in order, and `labels` their labels. `confident` has the points C_l
    that got `pseudo_labels`. `threshold` is eps_l. The fit is given by its `weights`, or by its row
    of a finite class, `function`.
    """

    queried: Indices
    labels: Signs
    confident: Indices
    pseudo_labels: Signs
    threshold: float | None = None
    weights: Floats | None = None
    function: int | None = None

    def __post_init__(self) -> None:
        self._freeze(np.int64, "queried", "labels", "confident", "pseudo_labels")
        self._freeze(np.float64, "weights")


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings(Stored, Record):
    """A run's settings. `omega`, `pseudo_dimension` and `empty_stage` are Algorithm 2's.

    A trace's writer and the judge take their lists of settings from these fields.
    """

    algorithm: str  # "linear" is Algorithm 1, "nonlinear" is Algorithm 2
    size: int
    delta: float
    width: Width | tuple[float, ...]  # a trace has K_1 to K_L in place of a function
    omega: float | None = None
    pseudo_dimension: float | None = None
    empty_stage: str | None = None
    function_class: str | None = None  # "finite", "linear" or "kernel"; None for a user's own
    selection: str = "greedy"
    batch_size: int | None = None
    positive: Hashable = None
    final_rule: str = "svm"  # the run's `classifier=`

    def recorded(self, stage_count: int) -> dict[str, Any]:
        """The settings as a trace of so many stages holds them."""
        if not callable(self.width):
            return dict(vars(self))
        return vars(self) | {"width": tuple(map(self.width, range(1, stage_count + 1)))}


# Each setting that decides which runs the definition allows, with its default. The others only
# describe a run.
RULE_SETTINGS = {
    setting.name: setting.default
    for setting in fields(Settings)
    if setting.name not in {"function_class", "selection", "batch_size", "positive"}
}


@dataclass(frozen=True, eq=False)
class Classifier(Record):
    """A run's output. Its `kind` says how it was trained.

    The kind is "pseudo-labels" if it was fitted to those, "soft-margin" if no hyperplane separates
    them, and "queried-labels" if there were none.

    With `classifier="ridge"` the first two are "consistent-ridge" and "plain-ridge".
    """

    kind: str | None
    weights: Floats | None = None
    function: int | None = None
    _margins_at: Callable[[Floats], Floats] | None = field(default=None, compare=False, repr=False)
    _columns: ColumnNames = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self._freeze(np.float64, "weights")

    @property
    def names_a_model(self) -> bool:
        """Whether more is known of it than its kind and its labels on the pool."""
        return any(part is not None for part in (self.weights, self.function, self._margins_at))

    @ignoring_underflow
    def predict(self, points: Any) -> Signs:
        """Labels in {-1, +1} for rows that are scaled as the pool was."""
        rows = as_numbers(points, "points", axes=2)
        refuse_other_columns(points, self._columns)
        if self._margins_at is not None:
            return sign(dense(self._margins_at(rows.copy()), "the result of margins_at"))
        if self.weights is None:
            raise ValueError("this classifier is known only on its pool; use trace.predictions")
        if rows.shape[1] != len(self.weights):
            raise ValueError(f"points must have {len(self.weights)} columns, as the pool has")
        return sign(rows @ self.weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace(Settings):
    """A run: its settings, its stages and its output. What is not known is None."""

    stages: tuple[Stage, ...]
    final: str | None = None
    weights: Floats | None = None
    function: int | None = None
    predictions: Signs | None = None
    source: Mapping[str, Any] | None = None  # how a file was read and scaled to give the pool
    _margins_at: Callable[[Floats], Floats] | None = field(default=None, compare=False, repr=False)
    column_names: ColumnNames = field(default=None, compare=False, repr=False)
    # Why the judge must refuse the file that this came from, if a key in it seems misspelt.
    misspelling: str | None = field(default=None, compare=False, repr=False)

    _shown = ("algorithm", "size", "delta", "width", "stages", "label_count", "final")

    def __post_init__(self) -> None:
        object.__setattr__(self, "stages", tuple(self.stages))
        if isinstance(self.width, list | np.ndarray):
            object.__setattr__(self, "width", tuple(self.width))
        self._freeze(np.float64, "weights")
        self._freeze(np.int64, "predictions")

    @property
    def label_count(self) -> int:
        """N, the number of labels asked for."""
        return sum(len(stage.queried) for stage in self.stages)

    @property
    def classifier(self) -> Classifier | None:
        if self.final is None and self.weights is None and self.function is None:
            return None
        # Any other class's weights are over features of its own, which only `_margins_at` knows.
        weights = self.weights if "linear" in (self.algorithm, self.function_class) else None
        names = self.column_names or (self.source or {}).get("columns")
        columns = tuple(map(str, names)) if isinstance(names, list | tuple) else None
        return Classifier(self.final, weights, self.function, self._margins_at, columns)

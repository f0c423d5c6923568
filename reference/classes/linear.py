"""The linear class f(x) = (1 + w'x)/2 with |w| <= 1, as each of the two algorithms fits it."""

from copy import copy
from typing import Any, Self

import numpy as np

from reference import algorithm_1
from reference.base.arrays import Floats, Indices, Signs
from reference.base.frames import ColumnNames, column_names, row_keys
from reference.base.inputs import as_unit_ball_pool
from reference.classes import svm
from reference.classes.built_in import BuiltIn
from reference.classes.information import dimension_range
from reference.classes.least_squares import least_squares_in_ball
from reference.classes.protocol import Model

_MANY_FEATURES = 100


class RidgeClass(BuiltIn):
    """A pool with Algorithm 1's diversity x' A^-1 x, its ridge fit and its SVM, as a class."""

    _name_in_traces = "linear"
    _shown = ("features",)
    _column_names: ColumnNames = None

    def __init__(self, pool: Any) -> None:
        self._keep(as_unit_ball_pool(pool))
        self._column_names, self._row_keys = column_names(pool), row_keys(pool)

    @classmethod
    def of_any_scale(cls, features: Floats) -> Self:
        """The class on rows that need not lie in the unit ball. They are not checked."""
        made = cls.__new__(cls)
        made._keep(features)
        return made

    def _keep(self, features: Floats) -> None:
        self.features = np.asfortranarray(features)  # whole columns are what numpy scans fastest
        self.features.flags.writeable = False

    @property
    def size(self) -> int:
        return len(self.features)

    @property
    def pseudo_dimension_bound(self) -> int:
        return int(self.features.shape[1])

    def squared_diversity(self, queried: Indices) -> Floats:
        return algorithm_1.squared_diversity(self.features, self.features[queried])

    def fit(self, queried: Indices, labels: Signs) -> Model:
        return self._model(algorithm_1.ridge(self.features[queried], labels))

    def final_model(
        self, confident: Indices, pseudo_labels: Signs, queried: Indices, labels: Signs
    ) -> tuple[str, Model]:
        """Algorithm 1's output. If there are no pseudo-labels, that is this class's own fit."""
        if len(confident):
            whole_run = algorithm_1.Stage(queried, labels, confident, pseudo_labels, 0, np.zeros(0))
            kind, weights = svm.classifier(self.features, [whole_run])
            return kind, self._model(weights)
        weights = np.asarray(self.fit(queried, labels).weights)
        return "queried-labels", self._model(weights / max(1.0, float(np.linalg.norm(weights))))

    def _model(self, weights: Floats) -> Model:
        return Model(margins=self.features @ weights, weights=weights)

    def _tight_bracket(self) -> tuple[float, float]:
        squared_lengths = np.einsum("ij,ij->i", self.features, self.features)
        return dimension_range(self.features, squared_lengths.max(initial=0))

    def restrict(self, points: Indices) -> Self:
        restricted = self._copy_for(points)
        restricted._keep(self.features[points])
        return restricted

    def in_span(self) -> Self:
        """The same diversities, sooner if the pool is wide: the points in a basis of their span."""
        rotated = copy(self)
        if self.features.shape[1] > max(self.size, _MANY_FEATURES):
            rotated._keep(np.asarray(np.linalg.qr(self.features.T, mode="r")).T)
        return rotated


class LinearClass(RidgeClass):
    """The linear class for Algorithm 2. `pool` has one point to a row, none longer than 1.

    The squared diversity is x' A^-1 x, as in Algorithm 1. Only the fit differs from that
    algorithm's.
    """

    _name_in_traces = "linear"

    def fit(self, queried: Indices, labels: Signs) -> Model:
        return self._model(least_squares_in_ball(self.features[queried], labels))

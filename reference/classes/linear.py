"""The linear class f(x) = (1 + w'x)/2 with |w| <= 1, as each of the two algorithms fits it."""

from __future__ import annotations

from copy import copy
from typing import Any, Self

import numpy as np

from reference.base.arrays import Brief, Floats, Indices, Signs
from reference.base.column_names import ColumnNames, column_names
from reference.base.inputs import as_unit_ball_pool
from reference.classes.information import dimension_range
from reference.classes.kinds import kind_of
from reference.classes.least_squares import least_squares_in_ball
from reference.classes.overrides import bracket_of_any_class, restrict_own_diversity, same_diversity
from reference.classes.protocol import Model
from reference.classes.svm import hard_margin, soft_margin

_MANY_FEATURES = 100


class RidgeClass(Brief):
    """Algorithm 1's view of a pool: diversity x' A^-1 x, a ridge fit, and an SVM at the end."""

    _kind_name = "linear"
    _shown = ("features",)
    _column_names: ColumnNames = None

    def __init__(self, pool: Any) -> None:
        self._keep(as_unit_ball_pool(pool))
        self._column_names = column_names(pool)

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

    def _inverse(self, queried: Indices) -> Floats:
        """A^-1, where A = I + the sum of z z' over the queried points."""
        picked = self.features[queried]
        count, dimension = picked.shape
        if dimension > max(_MANY_FEATURES, 2 * count):  # Woodbury's identity has less to invert
            solved = np.linalg.solve(np.eye(count) + picked @ picked.T, picked)
            return np.asarray(np.eye(dimension) - picked.T @ solved)
        return np.asarray(np.linalg.inv(np.eye(dimension) + picked.T @ picked))

    def squared_diversity(self, queried: Indices) -> Floats:
        """x' A^-1 x for every x."""
        columns = self.features.T
        return np.asarray(np.einsum("ij,ij->j", columns, self._inverse(queried) @ columns))

    def fit(self, queried: Indices, labels: Signs) -> Model:
        """w = A^-1 times the sum of y z."""
        return self._model(self._inverse(queried) @ (labels @ self.features[queried]))

    def final_model(
        self, confident: Indices, pseudo_labels: Signs, queried: Indices, labels: Signs
    ) -> tuple[str, Model]:
        """The paper's hard-margin SVM on the pseudo-labels, or a stand-in if there is none."""
        signed = pseudo_labels[:, None] * self.features[confident]
        if not len(confident):
            kind, weights = "queried-labels", np.asarray(self.fit(queried, labels).weights)
        elif (separator := hard_margin(signed)) is not None:
            kind, weights = "pseudo-labels", separator
        else:
            kind, weights = "soft-margin", soft_margin(signed)
        return kind, self._model(weights / max(1.0, float(np.linalg.norm(weights))))

    def model_of(self, weights: Floats) -> Model:
        """The function with these weights, as a fit."""
        return self._model(weights)

    def _model(self, weights: Floats) -> Model:
        return Model(margins=self.features @ weights, weights=weights)

    def dimension_bracket(self) -> tuple[float, float]:
        is_own = kind_of(self, "squared_diversity").name is None
        if is_own and not same_diversity(self, RidgeClass.of_any_scale(self.features)):
            return bracket_of_any_class(self)
        return dimension_range(self.features, self.squared_diversity(np.arange(0)).max(initial=0))

    def restrict(self, points: Indices) -> Self:
        restricted = copy(self)
        restricted._keep(self.features[points])
        restrict_own_diversity(restricted, points)
        return restricted

    def _in_span(self) -> Self:
        """The same diversities from at most T features: the points in a basis of their span."""
        rotated = copy(self)
        if self.features.shape[1] > self.size:
            rotated._keep(np.asarray(np.linalg.qr(self.features.T, mode="r")).T)
        return rotated


class LinearClass(RidgeClass):
    """The linear class for Algorithm 2. `pool` has one point to a row, none longer than 1.

    The squared diversity is x' A^-1 x, as in Algorithm 1. Only the fit differs from that
    algorithm's.
    """

    _kind_name = "linear"

    def fit(self, queried: Indices, labels: Signs) -> Model:
        return self._model(least_squares_in_ball(self.features[queried], labels))

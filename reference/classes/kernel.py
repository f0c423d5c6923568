"""Remark 6's class: f = (1 + h)/2, with h in the unit ball of a kernel's Hilbert space."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from reference.base.arrays import Floats
from reference.base.frames import column_names, row_keys
from reference.base.inputs import as_numbers
from reference.classes.kernel_features import Kernel, kernel_features
from reference.classes.linear import RidgeClass
from reference.classes.protocol import Model

_TIED_PIVOTS = 1e-12
_SAME_WEIGHTS = 1e-6


class KernelClass(RidgeClass):
    """A kernel class on a pool. `kernel(left, right)` returns the matrix of the k(x, z).

    There, x is a row of `left` and z is a row of `right`. Each k(x, x) must be at most 1.

    On features with x'z = k(x, z), Algorithm 1's x' A^-1 x is k(x, x) - k_Q' (K_Q + I)^-1 k_Q and
    its fit is kernel ridge regression. So this is `RidgeClass` on such features.
    """

    _name_in_traces = "kernel"

    def __init__(self, pool: Any, kernel: Kernel) -> None:
        if not callable(kernel):
            raise ValueError(f"kernel must be a function of two arrays of rows, not {kernel!r}")
        features, self._feature_map = kernel_features(as_numbers(pool, "pool", axes=2), kernel)
        self._keep(features)
        self._column_names, self._row_keys = column_names(pool), row_keys(pool)

    def _model(self, weights: Floats) -> Model:
        margins_at = partial(self._feature_map.margins, weights)
        return Model(margins=self.features @ weights, weights=weights, margins_at=margins_at)

    def in_basis_of(self, recorded: Floats, own: Floats) -> Self:
        """The class with its features turned, if that gives our `own` fits the `recorded` weights.

        Each feature comes from the point that the earlier ones explain least. Where two points tie,
        rounding decides, so the machine that wrote a trace may have taken the other.
        """
        if np.allclose(recorded, own, rtol=0, atol=_SAME_WEIGHTS):
            return self
        unexplained, axes = self.features.copy(), []
        for wanted in recorded.T:
            squares = (unexplained**2).sum(axis=1)
            tied = squares >= max(squares.max() - _TIED_PIVOTS, squares.max() / 2)
            choices = unexplained[tied] / np.sqrt(squares[tied, None])
            axes.append(choices[np.abs(choices @ own.T - wanted).sum(axis=1).argmin()])
            unexplained -= np.outer(unexplained @ axes[-1], axes[-1])
        basis = np.transpose(axes)
        if not np.allclose(recorded, own @ basis, rtol=0, atol=_SAME_WEIGHTS):
            return self
        turned = copy(self)
        turned._keep(self.features @ basis)
        pivot_features = self._feature_map.pivot_features @ basis
        turned._feature_map = replace(self._feature_map, pivot_features=pivot_features)
        return turned

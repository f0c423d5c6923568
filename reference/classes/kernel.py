"""Remark 6's class: f = (1 + h)/2, with h in the unit ball of a kernel's Hilbert space."""

from __future__ import annotations

from functools import partial
from typing import Any

from reference.base.arrays import Floats
from reference.base.column_names import column_names
from reference.base.inputs import as_numbers
from reference.classes.kernel_features import Kernel, kernel_features
from reference.classes.linear import RidgeClass
from reference.classes.protocol import Model


class KernelClass(RidgeClass):
    """A kernel class on a pool. `kernel(left, right)` returns the matrix of the k(x, z).

    There, x is a row of `left` and z is a row of `right`. Each k(x, x) must be at most 1.

    On features with x'z = k(x, z), Algorithm 1's x' A^-1 x is k(x, x) - k_Q' (K_Q + I)^-1 k_Q and
    its fit is kernel ridge regression. So this is `RidgeClass` on such features.
    """

    _kind_name = "kernel"

    def __init__(self, pool: Any, kernel: Kernel) -> None:
        if not callable(kernel):
            raise ValueError(f"kernel must be a function of two arrays of rows, not {kernel!r}")
        features, self._feature_map = kernel_features(as_numbers(pool, "pool", axes=2), kernel)
        self._keep(features)
        self._column_names = column_names(pool)

    def _model(self, weights: Floats) -> Model:
        margins_at = partial(self._feature_map.margins, weights)
        return Model(margins=self.features @ weights, weights=weights, margins_at=margins_at)

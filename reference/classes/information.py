"""Remark 6, with its constant: a log-determinant pins down the sum of squared diversities."""

import math

import numpy as np

from reference.base.arrays import Floats

ROUNDING = 1e-12  # each end of a bracket moves outward by this share, so that it is certain


def log_determinant(features: Floats) -> float:
    """logdet(I + G) for the rows' Gram matrix G, which is also logdet A if they were all picked."""
    return float(np.log1p(np.linalg.svd(features, compute_uv=False) ** 2).sum())


def dimension_range(features: Floats, largest: float) -> tuple[float, float]:
    """The range of sum_t s_t, where s_t = x_t' A_t^-1 x_t <= `largest`, in any order of the rows.

    The sum of log(1 + s_t) is logdet(I + G), and s / log(1 + s) grows with s from 1.
    """
    logdet = log_determinant(features)
    stretch = float(largest) / math.log1p(largest) if largest > 0 else 1.0
    return logdet * (1 - ROUNDING), stretch * logdet * (1 + ROUNDING)

"""The probit link's auxiliary variable: t ~ N(eta, 1), restricted to the side that label y names.

`margins` is eta throughout. Everything here stays finite far into the tails.
"""

import math

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri_exp

from reference.support.arrays import Floats, Signs


def draw_auxiliaries(margins: Floats, labels: Signs, rng: np.random.Generator) -> Floats:
    """t = eta - y Phi^-1(U Phi(y eta)), with U uniform, evaluated in log space."""
    log_uniform = -rng.standard_exponential(margins.shape)
    auxiliaries: Floats = margins - labels * ndtri_exp(log_uniform + log_ndtr(labels * margins))
    return auxiliaries


def hazard(agreement: Floats) -> Floats:
    """h = phi(u) / Phi(u), at u = y eta."""
    ratio: Floats = math.sqrt(2 / math.pi) / erfcx(-agreement / math.sqrt(2))
    return ratio


def auxiliary_mean(margins: Floats, labels: Signs | int) -> Floats:
    """e(eta, y) = eta + y h."""
    return margins + labels * hazard(labels * margins)


def auxiliary_variance(margins: Floats, labels: Signs | int) -> Floats:
    """w(eta, y) = 1 - h (h + u)."""
    agreement = labels * margins
    ratio = hazard(agreement)
    # Far on the wrong side h + u cancels, and rounding could leave the interval.
    return np.clip(1 - ratio * (ratio + agreement), 0, 1)

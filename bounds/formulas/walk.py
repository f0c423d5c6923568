"""Bounds on how a random walk's stationary law p moves when its graph W changes by dW.

Lengths are |u|^2 = sum_i u_i^2 / p_i unless they are said to be L1.
"""

from bounds.formulas.expressions import Formula, parameter

perturbation = parameter("perturbation", "|dA|", r"\lVert dA \rVert", within="[0, inf)")
spectral_gap = parameter("spectral_gap", "gap", r"\mathrm{gap}", within="(0, 2]")
modulus = parameter("modulus", "lambda_max", r"\lambda_{\max}", within="[0, 1]")
contraction = parameter("contraction", "tau", r"\tau", within="[0, 1]")
shift = parameter("shift", "s", within="[0, inf)")

# phat = p + F dP' phat, where F = D^1/2 G D^-1/2 has norm 1 / gap, dP' has the spectral norm of
# dA = D^-1/2 dW D^-1/2, and |p| = 1. The bound sums the series from its second-order term on.
FIRST_ORDER = Formula(
    "walk-first-order",
    "|phat - p - delta|, when |dA| < gap = 1 - lambda_(n-1)",
    perturbation**2 / (spectral_gap * (spectral_gap - perturbation)),
    "derived",
)
ONE_STEP = Formula("walk-one-step", "|delta - dP' p|, for s = |delta|", modulus * shift, "derived")
CONTRACTION = Formula(
    "walk-contraction",
    "|phat - Phat' p| in L1, for s = |phat - p| in L1",
    contraction * shift,
    "derived",
)

"""The bounds on Algorithm 2. K stands for K_L, or for K at the bound on L where that is used."""

from dataclasses import replace

from sympy import Eq, Max, Min, Piecewise, floor, log

from bounds.framework.formulas import Formula
from bounds.framework.symbols import (
    dimension,
    diversity_dimension,
    epsilon0,
    omega,
    pseudo_dimension,
    regret,
    size,
    stages,
    threshold,
    width,
)
from bounds.paper.linear import INVERSE_CRITICAL_MARGIN, THEOREM_28

LEMMA_15 = Formula("lemma-15", "the fit's squared error on Q_l", width**2 - 1, "reconstructed")
LEMMA_18 = Formula("lemma-18", "T_l", diversity_dimension / threshold**2, "reconstructed")
THEOREM_19 = Formula(
    "theorem-19", "N", 4 ** (stages + 1) * width**2 * diversity_dimension / 3, "legible"
)
THEOREM_20 = Formula(
    "theorem-20",
    "R",
    2 ** (stages + 3) * width**2 * diversity_dimension + 2 ** (stages - 1) * omega,
    "derived",
)

STOPPING_RULE = Formula(
    "stopping-rule", "L, whatever the noise", Max(1, 2 + log(size / omega, 4)), "derived"
)
# |f* - 1/2| is half the margin, which turns Algorithm 1's 2 into 3, and its d into 4 omega.
_by_noise = 3 + log(Max(INVERSE_CRITICAL_MARGIN.subs(dimension, 4 * omega), 1 / epsilon0), 2)
LEMMA_21 = Formula(
    "lemma-21",
    "L",
    Piecewise((1, Eq(omega, 0)), (floor(Min(_by_noise, STOPPING_RULE.expression)), True)),
    "derived",
)
COROLLARY_22 = THEOREM_19.where(stages, LEMMA_21, id="corollary-22")
COROLLARY_22_REGRET = THEOREM_20.where(stages, LEMMA_21, id="corollary-22-regret")

# The regret sums |f* - 1/2| and the excess risk averages |2 f* - 1|: hence the 2.
_from_regret = THEOREM_28.expression.subs({dimension: pseudo_dimension, regret: 2 * regret})
THEOREM_3 = replace(THEOREM_28, expression=_from_regret).where(
    regret, COROLLARY_22_REGRET, id="theorem-3"
)

"""The bounds on Algorithm 1. K stands for K_L, or for K at the bound on L where that is used."""

from sympy import E, Max, Min, Rational, floor, log, sqrt

from bounds.framework.formulas import Formula
from bounds.framework.symbols import (
    alpha,
    batch_size,
    confidence,
    delta_prime,
    dimension,
    epsilon0,
    labels,
    margin,
    regret,
    size,
    stage_length,
    stages,
    threshold,
    width,
)
from bounds.paper.implicit import CriticalMargin, LongestGreedyStage

LEMMA_10 = Formula(
    "lemma-10", "T_l", 8 * dimension / threshold**2 * log(1 / threshold), "reconstructed"
)
STAGE_LOGDET_LOW = Formula(
    "stage-logdet-low", "logdet A, from below", stage_length * log(1 + threshold**2), "derived"
)
STAGE_LOGDET = Formula(
    "stage-logdet", "logdet A", dimension * log(1 + stage_length / dimension), "derived"
)
STAGE_GREEDY = Formula("stage-greedy", "T_l", LongestGreedyStage(dimension, threshold), "derived")

_per_stage = dimension * width**2 * log(2**stages * width)
THEOREM_11 = Formula("theorem-11", "N", Rational(32, 3) * _per_stage * 4**stages, "reconstructed")
THEOREM_12 = Formula(
    "theorem-12", "R", 64 * _per_stage * 2**stages + dimension * 2 ** (stages - 1), "legible"
)

MARGIN_COUNT = Formula(
    "margin-count", "the points with |m| <= eps", 3 * (size * margin**alpha + confidence), "derived"
)
LEMMA_13 = Formula(
    "lemma-13",
    "L",
    2 + log(Max(1 / CriticalMargin(dimension, size, alpha, delta_prime), 1 / epsilon0), 2),
    "reconstructed",
)

INVERSE_CRITICAL_MARGIN = sqrt(  # at least 1/eps*
    (3 * size / dimension) ** (2 / (alpha + 2)) + 3 * confidence / dimension
)
STAGES = Formula(
    "theorem-1-stages",
    "L",
    floor(2 + log(Min(sqrt(size / dimension), Max(INVERSE_CRITICAL_MARGIN, 1 / epsilon0)), 2)),
    "derived",
)
COROLLARY_14 = THEOREM_11.where(stages, STAGES, id="corollary-14")
COROLLARY_14_REGRET = THEOREM_12.where(stages, STAGES, id="corollary-14-regret")

_log_labellings = dimension * log(2 * E * size / dimension)  # on two samples of T points
LEMMA_27 = Formula(
    "lemma-27",
    "the regret on a second sample",
    3 * regret + 8 * confidence + 8 * _log_labellings,
    "legible",
)
THEOREM_28 = Formula(
    "theorem-28",
    "the excess risk",
    (4 * regret + 22 * confidence + 11 * _log_labellings) / size,
    "legible",
)
THEOREM_1 = THEOREM_28.where(regret, COROLLARY_14_REGRET, id="theorem-1")

COROLLARY_2 = Formula(
    "corollary-2", "the billed labels", labels + (batch_size - 1) * stages, "reconstructed"
)

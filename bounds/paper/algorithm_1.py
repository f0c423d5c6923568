"""Algorithm 1 under any noise, in the order of Appendix A: Lemma 8 to Theorem 12.

The pool has T points in d dimensions. Stage l has the width K_l and the threshold eps_l, and asks
for T_l labels. A run has L stages, N labels and the regret R. In a total, K stands for K_L.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Function, Min, Rational, exp, log

from bounds.framework.claims import Measurement, Measurements
from bounds.framework.conditions import condition, require
from bounds.framework.formulas import PRECISE, Formula, parameter
from bounds.framework.runs import about_algorithm_1
from bounds.framework.symbols import (
    ACCURACY,
    LINEAR_WIDTH,
    THRESHOLD,
    delta,
    dimension,
    size,
    stage,
    stage_length,
    stages,
    threshold,
    width,
)
from bounds.framework.views import Run
from bounds.paper import measures
from bounds.paper.algebra import (
    in_stage,
    over_stages,
    regret_of_queried,
    regret_of_remaining,
)
from bounds.paper.conditions import GOOD_EVENT, GUARANTEE, admissible, greedy, rising_width
from reference.active.information import log_determinant


@about_algorithm_1(
    "lemma-8",
    "likely",
    "In every stage l, the fit's error |(w_l - w*)'x| is at most 2^-l on the points left "
    "unqueried. This is the good event E.",
    replace(ACCURACY, id="lemma-8"),
    LINEAR_WIDTH,
    provenance="reconstructed",
    spends=(1, 0),
    printed=measures.UNCHANGED,
    needs=GUARANTEE,
    uses=("lemma-29",),
)
def lemma_8(run: Run) -> Measurements:
    return measures.fit_errors(run)


lemma_8.step(
    "Noise beyond K_l - 1 has, by Lemma 29, the chance delta/(l (l + 1)) over all T points.",
    lambda: (
        2 * size * exp(-((LINEAR_WIDTH.expression - 1) ** 2) / 2),
        delta / (stage * (stage + 1)),
    ),
)
lemma_8.step(
    "Those chances sum to less than delta.",
    lambda: (over_stages(delta / (stage * (stage + 1))), delta * (1 - 1 / (stages + 1))),
)


@about_algorithm_1(
    "lemma-9",
    "on-E",
    "The number of pseudo-labels that differ from the Bayes label, sgn w*'x, is 0.",
    provenance="legible",
    printed=measures.UNCHANGED,
    needs=GOOD_EVENT,
)
def lemma_9(run: Run) -> Measurements:
    return measures.wrong_pseudo_labels(run)


# Lemma 10 solves the two inequalities of stage-logdet, below, for the stage's length T_l.
LEMMA_10 = Formula(
    "lemma-10", "T_l", 8 * dimension / threshold**2 * log(1 / threshold), "reconstructed"
)


@condition("the stage's threshold eps_l is at most 1/3", late=True)
def small_threshold(threshold: float) -> None:
    require(threshold <= 1 / 3, "it needs a threshold of at most 1/3")


@about_algorithm_1(
    "lemma-10",
    "sure",
    "A stage asks for at most 8 d log(1/eps_l)/eps_l^2 labels, whatever the pool. Its threshold "
    "eps_l is 2^-l/K_l.",
    LEMMA_10,
    THRESHOLD,
    printed="The same bound, with no condition on eps_l: the paper's own width keeps it small "
    "enough.",
    needs=(admissible, small_threshold),
    uses=("stage-logdet",),
)
def lemma_10(run: Run) -> Measurements:
    for number in run.stages:
        threshold = run.threshold(number)
        if skipped := small_threshold.skips("stage length", threshold, stage=number):
            yield skipped
        else:
            bound = LEMMA_10(dimension=run.dimension, threshold=threshold)
            yield measures.stage_length(run, number, bound)


STAGE_LOGDET_LOW = Formula(
    "stage-logdet-low", "logdet A, from below", stage_length * log(1 + threshold**2), "derived"
)
STAGE_LOGDET = Formula(
    "stage-logdet", "logdet A", dimension * log(1 + stage_length / dimension), "derived"
)


@about_algorithm_1(
    "stage-logdet",
    "sure",
    "After a stage's T_l picks, logdet A is at least T_l log(1 + eps_l^2) and at most d log(1 + "
    "T_l/d). Each pick multiplies det A by more than 1 + eps_l^2, and the trace of A caps det A.",
    STAGE_LOGDET,
    STAGE_LOGDET_LOW,
    printed="Only within the proof of Lemma 10, with eps_l^2/2 for log(1 + eps_l^2).",
    needs=(admissible,),
)
def stage_logdet(run: Run) -> Measurements:
    for number in run.stages:
        picks = run.stages[number].queried
        rows = np.sqrt(picks.copies)[:, None] * run.features[picks.atoms]
        logdet = log_determinant(rows)
        least = STAGE_LOGDET_LOW(stage_length=picks.size, threshold=run.threshold(number))
        # Rows that rounding left a little longer than 1 count for that much more.
        length = max(picks.size, np.sum(rows**2))
        most = STAGE_LOGDET(dimension=run.dimension, stage_length=length)
        trivial = None if picks.size else 0
        yield Measurement("least logdet A", least, logdet, number, trivial)
        yield Measurement("logdet A", logdet, most, number, trivial)


_earlier = parameter("earlier_score", "b")
_picks = parameter("picks", "k", within="[1, inf)")
GREEDY_STEP = Formula(
    "greedy-step",
    "greedy's score k picks after one of at most b",
    Min(_earlier, (1 + _picks * _earlier / dimension) ** (dimension / _picks) - 1),
    "derived",
)


_SCORE_ROUNDING = 1e-9
_MORE_THAN_ANY_POOL = 2**62


@lru_cache(maxsize=100_000)
def greedy_score(step: int, dimension: float) -> float:
    """b(n), the most that greedy's n-th squared diversity can be: halve n, and recurse."""
    if step <= 2:
        return 1.0
    half = step // 2
    earlier = greedy_score(half + 1, dimension)
    return GREEDY_STEP(earlier_score=earlier, picks=step - half, dimension=dimension)


class LongestGreedyStage(Function):  # type: ignore[misc]
    """n - 1 for the first n with b(n) <= eps_l^2, from (d, eps_l)."""

    @staticmethod
    def _imp_(dimension: Any, threshold: Any) -> Any:
        def ended(step: int) -> bool:
            return bool(
                greedy_score(step, float(dimension)) * (1 + _SCORE_ROUNDING) <= threshold**2
            )

        allowed, too_many = 0, 1
        while not ended(too_many):
            if too_many > _MORE_THAN_ANY_POOL:
                return PRECISE.inf
            allowed, too_many = too_many, 2 * too_many
        while too_many - allowed > 1:
            middle = (allowed + too_many) // 2
            allowed, too_many = (allowed, middle) if ended(middle) else (middle, too_many)
        return allowed

    def _sympystr(self, _: Any) -> str:
        return "min{n: b(n) <= eps_l^2} - 1"

    def _latex(self, _: Any) -> str:
        return r"\min\lbrace n : b(n) \le \epsilon_\ell^2 \rbrace - 1"


STAGE_GREEDY = Formula("stage-greedy", "T_l", LongestGreedyStage(dimension, threshold), "derived")


@about_algorithm_1(
    "stage-greedy",
    "sure",
    "A greedy stage asks for at most about 2.5 d/eps_l^2 labels, with no logarithm. Its n-th "
    "score is at most b(n): b(1) = b(2) = 1, and b(n) is greedy-step from b(j + 1), with j = "
    "floor(n/2) and k = n - j.",
    STAGE_GREEDY,
    GREEDY_STEP,
    printed=measures.NOT_PRINTED,
    needs=(greedy,),
)
def stage_greedy(run: Run) -> Measurements:
    for number in run.stages:
        bound = STAGE_GREEDY(dimension=run.dimension, threshold=run.threshold(number))
        yield measures.stage_length(run, number, bound)


@condition("the first threshold eps_1 is at most 1/3, which means that K_1 >= 1.5")
def small_first_threshold(run: Run) -> None:
    require(run.threshold(1) <= 1 / 3, "it needs a threshold of at most 1/3, so K >= 1.5")


_per_stage = dimension * width**2 * log(2**stages * width)
THEOREM_11 = Formula("theorem-11", "N", Rational(32, 3) * _per_stage * 4**stages, "reconstructed")


@about_algorithm_1(
    "theorem-11",
    "sure",
    "The number of labels is at most (32/3) d K^2 4^L log(2^L K), where K is the last stage's "
    "width.",
    THEOREM_11,
    printed="The same bound, with no condition on the width, since the paper's own meets both.",
    needs=(admissible, small_first_threshold, rising_width),
    uses=("lemma-10",),
)
def theorem_11(run: Run) -> Measurements:
    yield measures.labels(run, THEOREM_11(dimension=run.dimension, **measures.totals(run)))


theorem_11.step(
    "Lemma 10, summed over the stages, is this bound times 1 - 4^-L.",
    lambda: (over_stages(in_stage(LEMMA_10.expression)), THEOREM_11.expression * (1 - 4**-stages)),
)


THEOREM_12 = Formula(
    "theorem-12", "R", 64 * _per_stage * 2**stages + dimension * 2 ** (stages - 1), "legible"
)


@about_algorithm_1(
    "theorem-12",
    "on-E",
    "The regret is at most 64 d K^2 2^L log(2^L K) + d 2^(L-1), where K is the last stage's width. "
    "The regret is the sum of |w*'x| over the wrongly labelled points.",
    THEOREM_12,
    printed="The same bound, with no condition on the width, since the paper's own meets both.",
    needs=(*GOOD_EVENT, admissible, small_first_threshold, rising_width),
    uses=("lemma-9", "lemma-10", "final-model"),
)
def theorem_12(run: Run) -> Measurements:
    yield measures.regret(run, THEOREM_12(dimension=run.dimension, **measures.totals(run)))


theorem_12.step(
    "The points left over cost the second term, and those queried the first times 1 - 2^-L.",
    lambda: (
        regret_of_queried(LEMMA_10.expression) / (1 - 2**-stages) + regret_of_remaining(dimension),
        THEOREM_12.expression,
    ),
)

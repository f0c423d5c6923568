"""Algorithm 1 asks for few labels, under any noise: Lemma 10 and Theorem 11.

The pool has T points in d dimensions. Stage l has the width K_l and the threshold eps_l, and asks
for T_l labels. A run has L stages and N labels. In a total, K stands for K_L.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Function, Min, Rational, log

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import PRECISE, Formula, parameter
from bounds.claims.links import Chain, Link, Reached, Terms, link
from bounds.claims.runs import about_algorithm_1
from bounds.claims.symbols import (
    THRESHOLD,
    dimension,
    stage_length,
    stages,
    threshold,
    width,
)
from bounds.claims.views import Run, once
from bounds.paper import measures
from bounds.paper.algebra import (
    in_stage,
    over_stages,
)
from bounds.paper.conditions import (
    admissible,
    greedy,
    rising_width,
)
from reference.base.arrays import Floats
from reference.classes.information import log_determinant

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
    quantities=("stage length",),
)
def lemma_10(run: Run) -> Measurements:
    for number in run.stages:
        threshold = run.threshold(number)
        if skipped := small_threshold.skips("stage length", threshold, stage=number):
            yield skipped
        else:
            bound = LEMMA_10(dimension=run.dimension, threshold=threshold)
            yield measures.stage_length(run, number, bound)


GAIN_OF_A_PICK = Formula("gain", "what a pick adds to logdet A", log(1 + threshold**2), "derived")
LEAST_GAIN = Formula("least-gain", "that gain, from below", threshold**2 / 2, "legible")
STAGE_LOGDET_LOW = Formula(
    "stage-logdet-low", "logdet A, from below", stage_length * GAIN_OF_A_PICK.expression, "derived"
)
STAGE_LOGDET = Formula(
    "stage-logdet", "logdet A", dimension * log(1 + stage_length / dimension), "derived"
)


@once
def _logdet_and_cap(run: Run, number: int) -> tuple[float, float]:
    """logdet A after the stage, and the most that its trace allows."""
    picks = run.stages[number].queried
    rows = run.weighted_rows(picks)
    # Rows that rounding left a little longer than 1 count for that much more.
    length = max(picks.size, np.sum(rows**2))
    return log_determinant(rows), STAGE_LOGDET(dimension=run.dimension, stage_length=length)


def least_scores(run: Run, number: int) -> Floats:
    """D_t^2 of each pick when it was made. In a counted run, that of each round's last copy."""
    picks = run.stages[number].queried
    first = run.scores_when_picked(picks)
    return first / (1 + (picks.copies - 1) * first)


@link(
    "picks",
    "Pick t had a diversity D_t above eps_l, and added log(1 + D_t^2) to logdet A. So T_l is at "
    "most logdet A divided by log(1 + eps_l^2).",
)
def picks(run: Run, number: int) -> Reached:
    gain, gains = (
        GAIN_OF_A_PICK(threshold=run.threshold(number)),
        np.log1p(least_scores(run, number)),
    )
    failure = "the pick added only {right} to logdet A, where the threshold asks for {left}"
    slack = gain * measures.drift(run, number)
    terms = Terms(gain, gains, failure, number, run.stages[number].queried.atoms, slack)
    logdet, _ = _logdet_and_cap(run, number)
    return Reached(logdet / gain, terms)


@link("logarithm", "log(1 + eps_l^2) is at least eps_l^2/2, so T_l is at most 2 logdet A/eps_l^2.")
def logarithm(run: Run, number: int) -> Reached:
    least, gain = (one(threshold=run.threshold(number)) for one in (LEAST_GAIN, GAIN_OF_A_PICK))
    failure = "eps_l^2/2 is {left}, above log(1 + eps_l^2) = {right}"
    logdet, _ = _logdet_and_cap(run, number)
    return Reached(logdet / least, Terms(least, gain, failure, number))


@link(
    "trace",
    "No point is longer than 1, so the trace of A is at most d + T_l, and logdet A is at most "
    "d log(1 + T_l/d).",
)
def trace(run: Run, number: int) -> Reached:
    logdet, cap = _logdet_and_cap(run, number)
    failure = "logdet A is {left}, above d log(1 + T_l/d) = {right}"
    return Reached(
        cap / LEAST_GAIN(threshold=run.threshold(number)), Terms(logdet, cap, failure, number)
    )


@link(
    "inversion",
    "So T_l is at most a multiple of its own logarithm. For eps_l <= 1/3 that forces "
    "log(1 + T_l/d) <= 4 log(1/eps_l), and T_l is at most 8 d log(1/eps_l)/eps_l^2.",
)
def inversion(run: Run, number: int) -> Reached:
    bound = LEMMA_10(dimension=run.dimension, threshold=run.threshold(number))
    failure = "2 d log(1 + T_l/d)/eps_l^2 is {left}, above the lemma's bound of {right}"
    return Reached(bound, Terms(trace(run, number).value, bound, failure, number))


LEMMA_10_LINKS = (picks, logarithm, trace, inversion)
lemma_10.chains.append(Chain("stage length", LEMMA_10_LINKS))


@about_algorithm_1(
    "stage-logdet",
    "sure",
    "After a stage's T_l picks, logdet A is at least T_l log(1 + eps_l^2) and at most d log(1 + "
    "T_l/d). Each pick multiplies det A by more than 1 + eps_l^2, and the trace of A bounds det A "
    "from above.",
    STAGE_LOGDET,
    STAGE_LOGDET_LOW,
    printed="It appears only within the proof of Lemma 10, with eps_l^2/2 in place of log(1 + "
    "eps_l^2).",
    needs=(admissible,),
    quantities=("least logdet A", "logdet A"),
)
def stage_logdet(run: Run) -> Measurements:
    for number in run.stages:
        length, (logdet, most) = run.stages[number].queried.size, _logdet_and_cap(run, number)
        least = STAGE_LOGDET_LOW(stage_length=length, threshold=run.threshold(number))
        trivial = None if length else 0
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
    """b(n), the most that the n-th greedy pick's squared diversity can be. Each call halves n."""
    if step <= 2:
        return 1.0
    half = step // 2
    earlier = greedy_score(half + 1, dimension)
    return GREEDY_STEP(earlier_score=earlier, picks=step - half, dimension=dimension)


class LongestGreedyStage(Function):  # type: ignore[misc]
    """A function of (d, eps_l), which gives n - 1 for the first n with b(n) <= eps_l^2."""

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
    "A greedy stage asks for at most about 2.5 d/eps_l^2 labels, with no logarithm. The squared "
    "diversity of its n-th pick is at most b(n), where b(1) = b(2) = 1. Each later b(n) is the "
    "formula greedy-step at b = b(j + 1), with j = floor(n/2) and k = n - j.",
    STAGE_GREEDY,
    GREEDY_STEP,
    printed=measures.NOT_PRINTED,
    needs=(greedy,),
    quantities=("stage length",),
)
def stage_greedy(run: Run) -> Measurements:
    for number in run.stages:
        bound = STAGE_GREEDY(dimension=run.dimension, threshold=run.threshold(number))
        yield measures.stage_length(run, number, bound)


@condition("the first threshold eps_1 is at most 1/3")
def small_first_threshold(run: Run) -> None:
    require(run.threshold(1) <= 1 / 3, "it needs a threshold of at most 1/3, so K >= 1.5")


PER_STAGE = dimension * width**2 * log(2**stages * width)
THEOREM_11 = Formula("theorem-11", "N", Rational(32, 3) * PER_STAGE * 4**stages, "reconstructed")


def _theorem_11_bound(run: Run) -> float:
    return THEOREM_11(dimension=run.dimension, **measures.totals(run))


@about_algorithm_1(
    "theorem-11",
    "sure",
    "The number of labels is at most (32/3) d K^2 4^L log(2^L K), where K is the last stage's "
    "width.",
    THEOREM_11,
    printed="The same bound with no condition on the width, which the paper's would meet.",
    needs=(admissible, small_first_threshold, rising_width),
    uses=("lemma-10",),
    quantities=("labels",),
)
def theorem_11(run: Run) -> Measurements:
    yield measures.labels(run, _theorem_11_bound(run))


def geometric_sum(before: Link, bound: Callable[[Run], float]) -> Link:
    """The last link of Theorems 11, 12, 19 and 20, from a sum over the stages to the `bound`."""

    @link(
        "sum",
        "Each K_l is at most K = K_L. With K in its place the stages' shares grow geometrically, "
        "so their sum is at most the theorem's bound.",
    )
    def total(run: Run) -> Reached:
        failure = "the sum over the stages is {left}, above the theorem's bound of {right}"
        summed = before(run)
        return Reached(bound(run), Terms(summed.value, bound(run), failure), note=summed.note)

    return total


def label_links(of_a_stage: Sequence[Link], bound: Callable[[Run], float]) -> list[Link]:
    """N is the sum of the T_l, so each of a lemma's values is summed over the stages."""
    summed = [one.summed(lambda _, lengths: sum(lengths.values())) for one in of_a_stage]
    return [*summed, geometric_sum(summed[-1], bound)]


theorem_11.chains.append(Chain("labels", label_links(LEMMA_10_LINKS, _theorem_11_bound)))
theorem_11.step(
    "Lemma 10, summed over the stages, is this bound times 1 - 4^-L.",
    lambda: (over_stages(in_stage(LEMMA_10.expression)), THEOREM_11.expression * (1 - 4**-stages)),
)

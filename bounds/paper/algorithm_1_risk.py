"""Algorithm 1 on new points: from its regret to its excess risk (Theorem 28), and Theorem 1."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bounds.claims.claims import Measurements
from bounds.claims.formulas import Formula
from bounds.claims.links import Chain, Link, Reached, Terms, link
from bounds.claims.runs import about_algorithm_1
from bounds.claims.symbols import (
    alpha,
    confidence,
    regret,
    size,
    stages,
)
from bounds.claims.views import Run
from bounds.paper import measures
from bounds.paper.algebra import (
    exponent,
    leading,
    survivor,
)
from bounds.paper.algorithm_1 import THEOREM_11
from bounds.paper.algorithm_1_rates import (
    COROLLARY_14,
    COROLLARY_14_REGRET,
    DOUBLING,
    IN_ADVANCE,
    STAGES,
    in_advance,
    margin_count_at,
)
from bounds.paper.algorithm_1_regret import (
    THEOREM_12,
    THEOREM_12_LINKS,
    cheap_survivors,
    too_many_to_stop,
)
from bounds.paper.concentration import LOG_LABELLINGS
from bounds.paper.conditions import (
    enough_points,
    known_risk,
    known_truth,
    named_model,
    risk_row,
    sampled,
    unless_good_event,
)
from reference.base.arrays import sign

THEOREM_28 = Formula(
    "theorem-28",
    "the excess risk",
    (4 * regret + 22 * confidence + 11 * LOG_LABELLINGS) / size,
    "legible",
)


def _risk_at(run: Run, regret: float) -> float:
    known = {"size": run.trace.size, "delta_prime": run.delta_prime}
    return THEOREM_28(regret=regret, dimension=run.dimension, **known)


@about_algorithm_1(
    "theorem-28",
    "likely",
    "For all w at once, the excess risk of sgn w'x is at most (4 R + 22 log(1/delta') "
    "+ 11 d log(2 e T/d))/T, where R is its regret on the pool. It is checked for the run's final "
    "w.",
    THEOREM_28,
    spends=(0, 2),
    printed="It is about one w, whose regret is at most a given level except with probability "
    "delta. The same bound then holds at that level, except with probability 3 delta.",
    needs=(sampled, known_truth, named_model, enough_points, known_risk),
    uses=("lemma-27",),
)
def theorem_28(run: Run) -> Measurements:
    yield risk_row(run, _risk_at(run, measures.final_regret(run)))


THEOREM_1 = THEOREM_28.where(regret, COROLLARY_14_REGRET, id="theorem-1")


@about_algorithm_1(
    "theorem-1",
    "likely",
    "The excess risk is at most of order (d/T)^((alpha + 1)/(alpha + 2)), and the number of "
    "labels of order d (T/d)^(2/(alpha + 2)), up to logarithms and terms in eps0. The number of "
    "stages is at most of order log(T/d). The paper leaves the constants unnamed, so we take them "
    "from its own lemmas.",
    THEOREM_1,
    STAGES,
    COROLLARY_14,
    spends=(1, 3),
    printed="The same orders, with unnamed constants, and with a chance of failure of delta.",
    needs=(*IN_ADVANCE, known_risk),
    uses=("lemma-13", "corollary-14", "theorem-28"),
)
def theorem_1(run: Run) -> Measurements:
    stages, known = in_advance(run)
    yield measures.stage_count(run, stages)
    yield measures.labels(run, COROLLARY_14(**known))
    yield risk_row(run, THEOREM_1(**known))


def risk_links(
    of_regret: Sequence[Link],
    risk_at: Callable[[Run, float], float],
    in_advance: Callable[[Run], tuple[float, float]],
) -> list[Link]:
    """The proof of Theorems 1 and 3, around that of Theorem 12 or 20.

    `risk_at` is Theorem 28's bound at a regret in margins. `in_advance` gives the theorem's bounds
    on L and on the excess risk.
    """

    def from_regret(run: Run, regret: float) -> float:
        return risk_at(run, regret / run.margin_unit)

    @link(
        "sample",
        "The pool is a random sample, so by Theorem 28 the excess risk is likely to be at most a "
        "bound that grows with the final model's own regret on the pool. Every later value is "
        "that bound, at a larger regret.",
    )
    def sample(run: Run) -> Reached:
        bound = risk_at(run, measures.final_regret(run))
        failure = "the excess risk is {left}, above Theorem 28's bound of {right}"
        return Reached(bound, Terms(measures.risk_of_run(run), bound, failure, likely=True))

    @link(
        "final-model",
        "On E the truth agrees with every pseudo-label, and so the final model does too. Its "
        "regret is therefore the run's regret R.",
    )
    def final_model(run: Run) -> Reached:
        on_e, labels = unless_good_event(run), sign(measures.final_margins(run))
        terms = [
            Terms(
                labels[stage.confident.atoms] != stage.pseudo_labels,
                0,
                "the final model contradicts the pseudo-label",
                number,
                stage.confident.atoms,
                doubt=on_e,
            )
            for number, stage in run.stages.items()
        ]
        own, regret = (
            run.margin_unit * measures.final_regret(run),
            measures.regret(run).highest_observed,
        )
        failure = "the final model's regret is {left}, and the run's is only {right}"
        return Reached(from_regret(run, regret), *terms, Terms(own, regret, failure, doubt=on_e))

    links = [one.through(from_regret) for one in of_regret]

    @link(
        "stages",
        "Stage L - 1 did not stop, so at least omega 4^(L-2) points were left after it, and on E "
        "they all have a small margin. By margin-count such points are likely to be few. That "
        "bounds L in advance, and gives the theorem's bound.",
    )
    def few_stages(run: Run) -> Reached:
        (most_stages, bound), before = in_advance(run), links[-1](run)
        terms = _outlasted(run, len(run.stages) - 1) if len(run.stages) > 1 else []
        unlucky = any(one.likely and one.failed.any() for one in terms)
        on_both = partial(Terms, doubt="margin-count failed" if unlucky else unless_good_event(run))
        terms += [
            on_both(
                len(run.stages), most_stages, "the run has {left} stages, and may have {right}"
            ),
            on_both(before.value, bound, "the last value is {left}, above the bound of {right}"),
        ]
        return Reached(bound, *terms, note=before.note)

    return [sample, final_model, *links, few_stages]


def _outlasted(run: Run, number: int) -> list[Terms]:
    """Many points outlasted this stage, each has a small margin, and margin-count bounds those."""
    points, small = run.stages[number].survivors, float(survivor(number))
    return [
        Terms(
            too_many_to_stop(run, number),
            points.size,
            "the run went on with {right} points left, but must stop with fewer than {left}",
            number,
        ),
        cheap_survivors(run, number),
        *margin_count_at(run, small / run.margin_unit),
    ]


def _theorem_1_bounds(run: Run) -> tuple[float, float]:
    stages, known = in_advance(run)
    return stages, THEOREM_1(**known)


theorem_1.chains.append(
    Chain("excess risk", risk_links(THEOREM_12_LINKS, _risk_at, _theorem_1_bounds))
)


# The exponents of Theorem 1, which hold up to logarithms. They are formulas with no claim.
RATE_LABELS = Formula("rate-labels", "the exponent of T in N", 2 / (alpha + 2), "legible")
RATE_STAGES = Formula("rate-stages", "the slope of L against log2 T", 1 / (alpha + 2), "legible")
# This is -(alpha + 1)/(alpha + 2), in a form that can take a hard margin's alpha = inf.
RATE_RISK = Formula(
    "rate-risk", "the exponent of T in the excess risk", 1 / (alpha + 2) - 1, "legible"
)
RATE_RISK_BY_LABELS = Formula(
    "rate-risk-by-labels", "the exponent of N in the excess risk", -(1 + alpha) / 2, "legible"
)
RATES = (RATE_LABELS, RATE_STAGES, RATE_RISK, RATE_RISK_BY_LABELS)


def _growth(expression: Any) -> Any:
    return exponent(leading(expression, DOUBLING), size)


theorem_1.step(
    "Up to logarithms, N grows as T^(2/(alpha + 2)).",
    lambda: (_growth(THEOREM_11.expression), RATE_LABELS.expression),
)
theorem_1.step(
    "2^L grows as T^(1/(alpha + 2)).", lambda: (_growth(2**stages), RATE_STAGES.expression)
)
theorem_1.step(
    "R/T, and so the excess risk, falls as T^(-(alpha + 1)/(alpha + 2)).",
    lambda: (_growth(THEOREM_12.expression / size), RATE_RISK.expression),
)
theorem_1.step(
    "So the excess risk falls as N^(-(1 + alpha)/2).",
    lambda: (RATE_RISK.expression / RATE_LABELS.expression, RATE_RISK_BY_LABELS.expression),
)

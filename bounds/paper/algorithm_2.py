"""Algorithm 2's labels and regret, under any noise: Lemma 18, and Theorems 19 and 20.

The symbols are those of `algorithm_1`, with Dim in place of d. The stopping rule's weight is omega.
In a total, K stands for K_L.
"""

from dataclasses import replace
from functools import partial

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import Formula
from bounds.claims.links import Chain, Reached, Terms, link
from bounds.claims.runs import about_algorithm_2
from bounds.claims.symbols import (
    diversity_dimension,
    omega,
    stages,
    threshold,
    width,
)
from bounds.claims.views import Run
from bounds.paper import measures
from bounds.paper.algebra import (
    in_stage,
    over_stages,
    regret_of_queried,
    regret_of_remaining,
)
from bounds.paper.algorithm_1 import label_links, least_scores
from bounds.paper.algorithm_1_regret import regret_links
from bounds.paper.conditions import (
    GOOD_EVENT,
    admissible,
    distance_from_class,
    rising_width,
)
from bounds.paper.dim_ranges import (
    against_dimension,
    dimension_of_pool,
    dimension_of_stage,
    dimension_ranges,
    is_one_value,
    sum_in_order,
)

_AS_PRINTED = "regret, as printed"
_BRACKETED = (
    "Dim is only bracketed, so the tests take its upper end, and the values take its lower end, "
    "raised to the sum over a stage's picks if that is larger"
)

LEMMA_18 = Formula("lemma-18", "T_l", diversity_dimension / threshold**2, "reconstructed")


@about_algorithm_2(
    "lemma-18",
    "sure",
    "A stage asks for at most Dim/eps_l^2 labels. Each pick adds more than eps_l^2 to Dim(F, "
    "Q_l), which is at most Dim(F, P).",
    LEMMA_18,
    printed=measures.UNCHANGED,
    needs=(admissible,),
    quantities=("stage length, by Dim(F, Q_l)", "stage length, by Dim(F, P)"),
)
def lemma_18(run: Run) -> Measurements:
    for number, stage in run.stages.items():
        length = measures.stage_length(run, number)
        bound = partial(LEMMA_18, threshold=run.threshold(number))
        for name, points in [("Q_l", stage.queried), ("P", run.pool)]:
            measurement = against_dimension(run, length, bound, points)
            yield replace(measurement, quantity=f"stage length, by Dim(F, {name})")


def _by_dimension(
    run: Run, number: int, before: float, ends: tuple[float, float], name: str
) -> Reached:
    """Lemma 18's bound at a range of Dim. Only the upper end can show that a term fails."""
    low, high = (LEMMA_18(diversity_dimension=end, threshold=run.threshold(number)) for end in ends)
    failure = f"the value before is {{left}}, and {name} allows at most {{right}}"
    note = "" if is_one_value(*ends) else _BRACKETED
    return Reached(low, Terms(before, high, failure, number), note=note)


@link(
    "picks",
    "Pick t had a diversity D_t above eps_l. So T_l is at most the sum of the D_t^2, divided by "
    "eps_l^2.",
)
def picks(run: Run, number: int) -> Reached:
    queried, threshold = run.stages[number].queried, run.threshold(number)
    failure = "the pick's squared diversity was only {right}, where the threshold asks for {left}"
    terms = Terms(threshold * threshold, least_scores(run, number), failure, number, queried.atoms)
    return Reached(sum_in_order(run, queried) / threshold / threshold, terms)


@link(
    "ordering", "That sum is at most Dim(F, Q_l), which is the largest over all orderings of Q_l."
)
def ordering(run: Run, number: int) -> Reached:
    before = picks(run, number).value
    return _by_dimension(run, number, before, dimension_of_stage(run, number), "Dim(F, Q_l)")


@link("subset", "Q_l is a part of the pool P, so Dim(F, Q_l) is at most Dim(F, P).")
def subset(run: Run, number: int) -> Reached:
    before = ordering(run, number).value
    return _by_dimension(run, number, before, dimension_of_pool(run), "Dim(F, P)")


LEMMA_18_LINKS = (picks, ordering, subset)
lemma_18.chains.append(Chain("stage length, by Dim(F, P)", LEMMA_18_LINKS))


def _at_lower_end(run: Run, formula: Formula, **known: float) -> float:
    return formula(diversity_dimension=dimension_of_pool(run)[0], **measures.totals(run), **known)


def labels_by_dimension(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, measures.labels(run), partial(formula, **known))


def regret_by_dimension(run: Run, formula: Formula, **known: float) -> Measurement:
    return against_dimension(run, measures.regret(run), partial(formula, **known))


THEOREM_19 = Formula(
    "theorem-19", "N", 4 ** (stages + 1) * width**2 * diversity_dimension / 3, "legible"
)


@about_algorithm_2(
    "theorem-19",
    "sure",
    "The number of labels is at most 4^(L+1) K^2 Dim/3, where K is the last stage's width.",
    THEOREM_19,
    printed=measures.UNCHANGED,
    needs=(admissible, rising_width),
    uses=("lemma-18",),
    quantities=("labels",),
)
def theorem_19(run: Run) -> Measurements:
    yield labels_by_dimension(run, THEOREM_19, **measures.totals(run))


theorem_19.chains.append(
    Chain("labels", label_links(LEMMA_18_LINKS, lambda run: _at_lower_end(run, THEOREM_19)))
)
theorem_19.step(
    "Lemma 18, summed over the stages, is this bound times 1 - 4^-L.",
    lambda: (over_stages(in_stage(LEMMA_18.expression)), THEOREM_19.expression * (1 - 4**-stages)),
)


THEOREM_20 = Formula(
    "theorem-20",
    "R",
    2 ** (stages + 3) * width**2 * diversity_dimension + 2 ** (stages - 1) * omega,
    "derived",
)
THEOREM_20_PRINTED = Formula(
    "theorem-20-printed", "R", 2 ** (stages + 4) * width**2 * diversity_dimension, "legible"
)


@condition("either omega is positive, or f* is in the class")
def right_if_stopped_at_once(run: Run) -> None:
    """A run at omega = 0 has one function, and is right only if that is f*.

    With F = {0} and f* = 1, the good event holds and the bound is 0, but every point is wrong.
    """
    require(run.omega or distance_from_class(run) == 0, "f* is not in the class")


@condition("for the paper's own form of the bound, omega <= 16 K^2 Dim", late=True)
def small_omega(run: Run) -> None:
    least_dimension, _ = next(dimension_ranges(run, run.pool))
    last_width = run.width(len(run.stages))
    require(
        run.omega / last_width / last_width <= 16 * least_dimension,
        "the printed form needs omega <= 16 K^2 Dim, for certain",
    )


@about_algorithm_2(
    "theorem-20",
    "on-E",
    "The regret is at most 2^(L+3) K^2 Dim + 2^(L-1) omega, where K is the last stage's width. The "
    "regret is the sum of |f* - 1/2| over the wrongly labelled points. The paper's printed form, "
    "2^(L+4) K^2 Dim, follows for omega = Dim and K >= 1/4, and is checked too.",
    THEOREM_20,
    THEOREM_20_PRINTED,
    printed="On E, the regret is at most 2^(L+4) K^2 Dim, with Dim itself in the stopping rule.",
    needs=(*GOOD_EVENT, right_if_stopped_at_once, admissible, rising_width, small_omega),
    uses=("lemma-17", "lemma-18", "final-model"),
    quantities=("regret", _AS_PRINTED),
)
def theorem_20(run: Run) -> Measurements:
    known = measures.totals(run)
    yield regret_by_dimension(run, THEOREM_20, omega=run.omega, **known)
    if skipped := small_omega.skips(_AS_PRINTED, run):
        yield skipped
    else:
        yield replace(regret_by_dimension(run, THEOREM_20_PRINTED, **known), quantity=_AS_PRINTED)


THEOREM_20_LINKS = regret_links(
    LEMMA_18_LINKS, lambda run: _at_lower_end(run, THEOREM_20, omega=run.omega)
)
theorem_20.chains.append(Chain("regret", THEOREM_20_LINKS))
theorem_20.step(
    "The points left over cost the bound's second term. The queried points cost its first term "
    "times 1 - 2^-L.",
    lambda: (
        regret_of_queried(LEMMA_18.expression) / (1 - 2**-stages) + regret_of_remaining(omega),
        THEOREM_20.expression,
    ),
)
theorem_20.step(
    "The printed form is reached at omega = 16 K^2 Dim.",
    lambda: (
        THEOREM_20.expression.subs(omega, 16 * width**2 * diversity_dimension),
        THEOREM_20_PRINTED.expression,
    ),
)

"""Algorithm 1's mistakes are cheap, under any noise: Theorem 12.

Stage l pseudo-labels the set C_l, and leaves the set P_l. A mistake at x costs u(x) = |w*'x|, and
u_l(x) is the same with stage l's fit in place of w*. Theorem 20 has the same links, with u(x) =
|f*(x) - 1/2|.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bounds.claims.claims import Measurements
from bounds.claims.conditions import NotApplicableError
from bounds.claims.formulas import Formula
from bounds.claims.links import Chain, Link, Reached, Terms, link
from bounds.claims.runs import UNFINISHED, about_algorithm_1
from bounds.claims.symbols import (
    ACCURACY,
    dimension,
    stages,
)
from bounds.claims.views import Run, once
from bounds.paper import measures
from bounds.paper.algebra import (
    fewest_to_go_on,
    regret_of_queried,
    regret_of_remaining,
    survivor,
)
from bounds.paper.algorithm_1 import (
    LEMMA_10,
    LEMMA_10_LINKS,
    PER_STAGE,
    geometric_sum,
    small_first_threshold,
)
from bounds.paper.conditions import GOOD_EVENT, admissible, rising_width, unless_good_event
from bounds.paper.measures import margin_slack, stage_fit, true_margins
from reference.base.arrays import Floats, sign

THEOREM_12 = Formula(
    "theorem-12", "R", 64 * PER_STAGE * 2**stages + dimension * 2 ** (stages - 1), "legible"
)


def _theorem_12_bound(run: Run) -> float:
    return THEOREM_12(dimension=run.dimension, **measures.totals(run))


@about_algorithm_1(
    "theorem-12",
    "on-E",
    "The regret is at most 64 d K^2 2^L log(2^L K) + d 2^(L-1), where K is the last stage's width. "
    "The regret is the sum of |w*'x| over the wrongly labelled points.",
    THEOREM_12,
    printed="The same bound with no condition on the width, which the paper's would meet.",
    needs=(*GOOD_EVENT, admissible, small_first_threshold, rising_width),
    uses=("lemma-9", "lemma-10", "final-model"),
    quantities=("regret",),
)
def theorem_12(run: Run) -> Measurements:
    yield measures.regret(run, _theorem_12_bound(run))


@once
def _costs(run: Run) -> Floats:
    """u on the atoms."""
    return run.margin_unit * np.abs(true_margins(run))


def _confidences(run: Run, number: int) -> Floats:
    """u_l on the atoms."""
    return run.margin_unit * np.abs(stage_fit(run, number))


def _of_the_fit(run: Run, number: int, failure: str) -> str:
    """If the trace leaves out its fit, a fault in the fit looks like a fault in C_l."""
    unknown = measures.unless_fit_given(run, number)
    return f"{failure}; but {unknown}, and the fault may lie in the fit" if unknown else failure


@link(
    "pseudo-labels",
    "At a point of C_l, the fit is more than 2^-l from a tie between the two labels, so on E its "
    "pseudo-label is the Bayes label, and the output keeps it. Only the queried points and those "
    "of P_L can be wrong.",
)
def pseudo_labels(run: Run) -> Reached:
    terms, on_e = [], unless_good_event(run)
    for number, stage in run.stages.items():
        points, given, kept = stage.confident.atoms, stage.pseudo_labels, run.output_on(stage)
        each = partial(Terms, stage=number, points=points)
        no_output = "" if kept.all() else measures.NO_OUTPUT
        terms += [
            each(
                ACCURACY(stage=number),
                _confidences(run, number)[points],
                _of_the_fit(
                    run,
                    number,
                    "it is pseudo-labelled at {right} from a tie, which is not above {left}",
                ),
                slack=margin_slack(number),
            ),
            each(
                given != sign(true_margins(run)[points]),
                0,
                "the pseudo-label is not the Bayes label",
                doubt=on_e,
            ),
            each(
                given != kept,
                0,
                "the output overrules the pseudo-label",
                # The ridge classifier labels every point afresh, and agrees only on E.
                doubt=no_output or (on_e if run.trace.final_rule == "ridge" else ""),
            ),
        ]
    exposed = [*(stage.queried for stage in run.stages.values()), run.last_stage.survivors]
    return Reached(sum(points.total(_costs(run)) for points in exposed), *terms)


def _regret_at_most(run: Run, lengths: dict[int, float], left: float) -> float:
    """If stage l queries `lengths[l]` points, which outlasted stage l - 1, and `left` remain."""
    queried = sum(survivor(number - 1) * length for number, length in lengths.items())
    return float(queried + survivor(len(run.stages)) * left)


def _lengths(run: Run) -> dict[int, float]:
    return {number: stage.queried.size for number, stage in run.stages.items()}


def cheap_survivors(run: Run, number: int) -> Terms:
    """On E, u <= 2^(1-l) on P_l."""
    points, most = run.stages[number].survivors.atoms, float(survivor(number))
    failure = "a mistake would cost {left}, above 2^(1-l) = {right}"
    slack, on_e = margin_slack(number), unless_good_event(run)
    return Terms(_costs(run)[points], most, failure, number, points, slack, doubt=on_e)


@link(
    "survivors",
    "At a point of P_l, the fit is within 2^-l of a tie, so on E a mistake there costs at most "
    "2^(1-l). Stage l queries T_l points of P_(l-1), so the regret is at most the sum of 2^(2-l) "
    "T_l, plus 2^(1-L) |P_L|.",
)
def survivors(run: Run) -> Reached:
    terms = []
    for number, stage in run.stages.items():
        points, slack = stage.survivors.atoms, margin_slack(number)
        near, most = _confidences(run, number)[points], ACCURACY(stage=number)
        failure = _of_the_fit(
            run, number, "it is not pseudo-labelled at {left} from a tie, which is above {right}"
        )
        terms += [Terms(near, most, failure, number, points, slack), cheap_survivors(run, number)]
    return Reached(_regret_at_most(run, _lengths(run), run.last_stage.left), *terms)


def too_many_to_stop(run: Run, number: int) -> float:
    """omega 4^(l-1)."""
    if not run.omega:
        raise NotApplicableError(
            "at omega = 0 the class has one function, and the run stops at once"
        )
    return float(fewest_to_go_on(run.omega, number))


@link(
    "stopping",
    "The run stopped because P_L had fewer than omega 4^(L-1) points, where omega is d for "
    "Algorithm 1. So those points cost at most omega 2^(L-1).",
)
def stopping(run: Run) -> Reached:
    last = len(run.stages)
    left, most = run.last_stage.left, too_many_to_stop(run, last)
    failure = "the run ended with {left} points left, but may stop only with fewer than {right}"
    # A trace with an output has ended, whether it should have or not.
    ended = run.is_finished or run.trace.classifier or run.trace.predictions is not None
    terms = Terms(left, most, failure, last, strict=True, doubt="" if ended else UNFINISHED)
    return Reached(_regret_at_most(run, _lengths(run), most), terms)


def regret_links(of_a_stage: Sequence[Link], bound: Callable[[Run], float]) -> list[Link]:
    """After the three links above, each of a lemma's values takes the place of T_l in turn."""

    def regret(run: Run, lengths: dict[int, float]) -> float:
        return _regret_at_most(run, lengths, too_many_to_stop(run, len(run.stages)))

    summed = [one.summed(regret) for one in of_a_stage]
    return [pseudo_labels, survivors, stopping, *summed, geometric_sum(summed[-1], bound)]


THEOREM_12_LINKS = regret_links(LEMMA_10_LINKS, _theorem_12_bound)
theorem_12.chains.append(Chain("regret", THEOREM_12_LINKS))
theorem_12.step(
    "The points left over cost the bound's second term. The queried points cost its first term "
    "times 1 - 2^-L.",
    lambda: (
        regret_of_queried(LEMMA_10.expression) / (1 - 2**-stages) + regret_of_remaining(dimension),
        THEOREM_12.expression,
    ),
)

"""The links of Theorems 12 and 20, which bound the regret.

Stage l pseudo-labels the set C_l, and leaves the set P_l. A mistake at x costs u(x), which is
|w*'x| for Algorithm 1 and |f*(x) - 1/2| for Algorithm 2.
"""

from functools import partial

import numpy as np

from bounds.claims.claim import UnmetError, why_unmet
from bounds.claims.proof import Reached, Terms
from bounds.claims.run import UNFINISHED, Run, StageView, once
from bounds.paper.conditions import accurate_fits
from bounds.paper.dim_ranges import dimension_of_pool
from bounds.paper.general_regret import theorem_20_bound
from bounds.paper.linear_regret import theorem_12_bound
from bounds.paper.observed import NO_OUTPUT, true_margins
from bounds.proofs.algebra import fewest_to_go_on, survivor
from bounds.proofs.fits import margin_slack, stage_fit, unless_fit_given
from bounds.proofs.labels import OF_LEMMA_10, OF_LEMMA_18, in_every_stage
from reference.base.arrays import Floats, sign


@once
def _costs(run: Run) -> Floats:
    """u on the atoms."""
    return run.margin_unit * np.abs(true_margins(run))


def _confidences(run: Run, stage: StageView) -> Floats:
    """u on the atoms, with the stage's fit in place of the truth."""
    return run.margin_unit * np.abs(stage_fit(run, stage))


def _of_the_fit(run: Run, stage: StageView, failure: str) -> str:
    """If the trace leaves out its fit, a fault in the fit looks like a fault in C_l."""
    unknown = unless_fit_given(run, stage)
    return f"{failure}; but {unknown}, and the fault may lie in the fit" if unknown else failure


@once
def pseudo_labels(run: Run) -> Reached:
    """At a point of C_l, the fit is more than 2^-l from a tie between the two labels, so on E its
    pseudo-label is the Bayes label, and the output keeps it. Only the queried points and those of
    P_L can be wrong."""
    terms, on_e = [], why_unmet(accurate_fits, run)
    too_near = "it is pseudo-labelled at {right} from a tie, which is not above {left}"
    # The ridge classifier labels every point afresh, and agrees only on E.
    afresh = on_e if run.trace.final_rule == "ridge" else ""
    for stage in run.stages:
        points, given, kept = stage.confident.atoms, stage.pseudo_labels, run.output_on(stage)
        each = partial(Terms, stage=stage.l, points=points)
        confidences, failure = _confidences(run, stage)[points], _of_the_fit(run, stage, too_near)
        bayes, no_output = sign(true_margins(run)[points]), "" if kept.all() else NO_OUTPUT
        terms += [
            each(2.0**-stage.l, confidences, failure, slack=margin_slack(run, stage)),
            each(given != bayes, 0, "the pseudo-label is not the Bayes label", doubt=on_e),
            each(
                given != kept, 0, "the output overrules the pseudo-label", doubt=no_output or afresh
            ),
        ]
    exposed = [*(stage.queried for stage in run.stages), run.stages[-1].survivors]
    return sum(points.total(_costs(run)) for points in exposed), terms


def _regret_at_most(lengths: list[float], left: float) -> float:
    """If each stage l queries so many points, which outlasted stage l - 1, and `left` remain."""
    queried = sum(survivor(l - 1) * length for l, length in enumerate(lengths, start=1))
    return float(queried + survivor(len(lengths)) * left)


def cheap_survivors(run: Run, stage: StageView) -> Terms:
    """On E, u <= 2^(1-l) on P_l."""
    points, most = stage.survivors.atoms, float(survivor(stage.l))
    failure = "a mistake would cost {left}, above 2^(1-l) = {right}"
    slack, on_e = margin_slack(run, stage), why_unmet(accurate_fits, run)
    return Terms(_costs(run)[points], most, failure, stage.l, points, slack, doubt=on_e)


@once
def survivors(run: Run) -> Reached:
    """At a point of P_l, the fit is within 2^-l of a tie, so on E a mistake there costs at most
    2^(1-l). Stage l queries T_l points of P_(l-1), so the regret is at most the sum of 2^(2-l) T_l,
    plus 2^(1-L) |P_L|."""
    terms, too_far = [], "it is not pseudo-labelled at {left} from a tie, which is above {right}"
    for stage in run.stages:
        points, slack = stage.survivors.atoms, margin_slack(run, stage)
        near, failure = _confidences(run, stage)[points], _of_the_fit(run, stage, too_far)
        terms += [Terms(near, 2.0**-stage.l, failure, stage.l, points, slack)]
        terms += [cheap_survivors(run, stage)]
    return _regret_at_most([one.labels for one in run.stages], run.stages[-1].survivors.size), terms


def too_many_to_stop(run: Run, l: int) -> float:
    """omega 4^(l-1)."""
    if not run.omega:
        raise UnmetError("at omega = 0 the class has one function, and the run stops at once")
    return float(fewest_to_go_on(run.omega, l))


def stopping(run: Run) -> Reached:
    """The run stopped because P_L had fewer than omega 4^(L-1) points, where omega is d for
    Algorithm 1. So those points cost at most omega 2^(L-1)."""
    left, most = run.stages[-1].survivors.size, too_many_to_stop(run, run.L)
    failure = "the run ended with {left} points left, but may stop only with fewer than {right}"
    # A trace with an output has ended, whether it should have or not.
    ended = run.is_finished or run.trace.classifier or run.trace.predictions is not None
    terms = Terms(left, most, failure, run.L, strict=True, doubt="" if ended else UNFINISHED)
    return _regret(run, [stage.labels for stage in run.stages]), [terms]


def _regret(run: Run, lengths: list[float]) -> float:
    return _regret_at_most(lengths, too_many_to_stop(run, run.L))


def _theorem_20_bound(run: Run) -> float:
    least_dimension, _ = dimension_of_pool(run)
    return theorem_20_bound(least_dimension, run.K, run.L, run.omega)


# After the first three links, each of a lemma's values takes the place of T_l in turn.
_FIRST = (pseudo_labels, survivors, stopping)
OF_THEOREM_12 = (
    *_FIRST,
    *in_every_stage(OF_LEMMA_10, _regret, lambda run: theorem_12_bound(run.d, run.K, run.L)),
)
OF_THEOREM_20 = (*_FIRST, *in_every_stage(OF_LEMMA_18, _regret, _theorem_20_bound))

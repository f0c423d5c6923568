"""The links of Lemmas 10 and 18, which bound a stage's length, and of Theorems 11 and 19.

An underscore at the end of a link's name is no part of its id.
"""

from collections.abc import Callable, Sequence
from functools import wraps

import numpy as np
from sympy import log

from bounds.claims.claim import SOLVER
from bounds.claims.formula import Real, formula
from bounds.claims.proof import Link, Reached, Terms, note_on
from bounds.claims.run import Run, StageView, once
from bounds.paper import dim_ranges, observed
from bounds.paper.general_labels import lemma_18_bound, theorem_19_bound
from bounds.paper.linear_labels import lemma_10_bound, most_logdet, theorem_11_bound
from bounds.proofs.fits import drift
from reference.base.arrays import Floats

_BRACKETED = (
    "Dim is only bracketed, so the tests take its upper end, and the values take its lower end, "
    "raised to the sum over a stage's picks if that is larger"
)


@formula("gain", "what a pick adds to logdet A")
def gain_of_a_pick(eps_l: Real) -> Real:
    return log(1 + eps_l**2)


@formula("least-gain", "that gain, from below", "legible")
def least_gain(eps_l: Real) -> Real:
    return eps_l**2 / 2


def _least_scores(run: Run, stage: StageView) -> Floats:
    """D_t^2 of each pick when it was made. In a counted run, that of each round's last copy."""
    first = run.scores_when_picked(stage.queried)
    return first / (1 + (stage.queried.copies - 1) * first)


@once
def picks(run: Run, stage: StageView) -> Reached:
    """Pick t had a diversity D_t above eps_l, and added log(1 + D_t^2) to logdet A. So T_l is at
    most logdet A divided by log(1 + eps_l^2)."""
    least, gains = gain_of_a_pick(stage.eps), np.log1p(_least_scores(run, stage))
    failure = "the pick added only {right} to logdet A, where the threshold asks for {left}"
    each = Terms(least, gains, failure, stage.l, stage.queried.atoms, least * drift(stage))
    # The copies of one round together add log(1 + copies D^2), with the D of the first.
    added = np.log1p(stage.queried.copies * run.scores_when_picked(stage.queried)).sum()
    logdet = observed.logdet(run, stage)
    failure = f"the picks' log(1 + D_t^2) sum to {added:.6g}, but logdet A is {logdet:.6g}"
    in_all = Terms(abs(added - logdet), 0, failure, stage.l, slack=SOLVER * added)
    return logdet / least, [each, in_all]


def logarithm(run: Run, stage: StageView) -> Reached:
    """log(1 + eps_l^2) is at least eps_l^2/2, so T_l is at most 2 logdet A/eps_l^2."""
    least, failure = least_gain(stage.eps), "eps_l^2/2 is {left}, above log(1 + eps_l^2) = {right}"
    terms = Terms(least, gain_of_a_pick(stage.eps), failure, stage.l)
    return observed.logdet(run, stage) / least, [terms]


@once
def trace(run: Run, stage: StageView) -> Reached:
    """No point is longer than 1, so the trace of A is at most d + T_l, and logdet A is at most
    d log(1 + T_l/d)."""
    most = most_logdet(observed.squared_lengths(run, stage), run.d)
    failure = "logdet A is {left}, above d log(1 + T_l/d) = {right}"
    terms = Terms(observed.logdet(run, stage), most, failure, stage.l)
    return most / least_gain(stage.eps), [terms]


def inversion(run: Run, stage: StageView) -> Reached:
    """So T_l is at most a multiple of its own logarithm. For eps_l <= 1/3 that forces
    log(1 + T_l/d) <= 4 log(1/eps_l), and T_l is at most 8 d log(1/eps_l)/eps_l^2."""
    (before, _), bound = trace(run, stage), lemma_10_bound(run.d, stage.eps)
    failure = "2 d log(1 + T_l/d)/eps_l^2 is {left}, above the lemma's bound of {right}"
    return bound, [Terms(before, bound, failure, stage.l)]


@once
def picks_(run: Run, stage: StageView) -> Reached:
    """Pick t had a diversity D_t above eps_l. So T_l is at most the sum of the D_t^2, divided by
    eps_l^2."""
    failure = "the pick's squared diversity was only {right}, where the threshold asks for {left}"
    least, scores = stage.eps * stage.eps, _least_scores(run, stage)
    value = dim_ranges.sum_in_order(run, stage.queried) / stage.eps / stage.eps
    return value, [Terms(least, scores, failure, stage.l, stage.queried.atoms)]


def ordering(run: Run, stage: StageView) -> Reached:
    """That sum is at most Dim(F, Q_l), which is the largest over all orderings of Q_l."""
    before, _ = picks_(run, stage)
    return _by_dimension(stage, before, dim_ranges.dimension_of_stage(run, stage), "Dim(F, Q_l)")


def subset(run: Run, stage: StageView) -> Reached:
    """Q_l is a part of the pool P, so Dim(F, Q_l) is at most Dim(F, P)."""
    before, _ = ordering(run, stage)
    return _by_dimension(stage, before, dim_ranges.dimension_of_pool(run), "Dim(F, P)")


def _by_dimension(stage: StageView, before: float, ends: dim_ranges.DimRange, name: str) -> Reached:
    """Lemma 18's bound at a range of Dim. Only the upper end can show that a term fails."""
    low, high = (lemma_18_bound(Dim, stage.eps) for Dim in ends)
    failure = f"the value before is {{left}}, and {name} allows at most {{right}}"
    note = "" if dim_ranges.is_one_value(*ends) else _BRACKETED
    return low, [Terms(before, high, failure, stage.l, note=note)]


def in_every_stage(
    of_a_stage: Sequence[Link],
    total: Callable[[Run, list[float]], float],
    bound: Callable[[Run], float],
) -> list[Link]:
    """A lemma's links in a theorem. Each gives the `total` of its values, and then comes `sum`."""

    def summed(link: Link) -> Link:
        @wraps(link)
        def in_all(run: Run) -> Reached:
            reached = [link(run, stage) for stage in run.stages]
            terms = [one for _, some in reached for one in some]
            return total(run, [value for value, _ in reached]), terms

        return in_all

    links = [summed(link) for link in of_a_stage]

    def sum_(run: Run) -> Reached:
        """Each K_l is at most K = K_L. With K in its place the stages' shares grow geometrically,
        so their sum is at most the theorem's bound."""
        failure = "the sum over the stages is {left}, above the theorem's bound of {right}"
        before, terms = links[-1](run)
        return bound(run), [Terms(before, bound(run), failure, note=note_on(terms))]

    return [*links, sum_]


def _labels(_: Run, lengths: list[float]) -> float:
    return sum(lengths)


OF_LEMMA_10 = (picks, logarithm, trace, inversion)
OF_LEMMA_18 = (picks_, ordering, subset)
OF_THEOREM_11 = in_every_stage(
    OF_LEMMA_10, _labels, lambda run: theorem_11_bound(run.d, run.K, run.L)
)
OF_THEOREM_19 = in_every_stage(
    OF_LEMMA_18,
    _labels,
    lambda run: theorem_19_bound(dim_ranges.dimension_of_pool(run)[0], run.K, run.L),
)

"""The links of Theorems 1 and 3, which go around those of Theorems 12 and 20."""

from functools import partial, wraps

import numpy as np

from bounds.claims.claim import why_unmet
from bounds.claims.proof import Link, Reached, Terms, note_on
from bounds.claims.run import Run, StageView
from bounds.paper import general_rates, linear_rates, observed
from bounds.paper.conditions import accurate_fits
from bounds.paper.dim_ranges import dimension_of_pool
from bounds.paper.linear_risk import theorem_1_bound, theorem_28_bound
from bounds.proofs.algebra import survivor
from bounds.proofs.regret import OF_THEOREM_12, OF_THEOREM_20, cheap_survivors, too_many_to_stop
from reference.base.arrays import sign


def _risk_at(run: Run, regret: float) -> float:
    """Theorem 28's bound, at a regret in the units of the run's own theorem."""
    capacity = run.d if run.trace.algorithm == "linear" else run.V
    return theorem_28_bound(regret / run.margin_unit, capacity, run.T, run.delta_prime)


def _as_risk(link: Link) -> Link:
    @wraps(link)
    def through_theorem_28(run: Run) -> Reached:
        regret, terms = link(run)
        return _risk_at(run, regret), terms

    return through_theorem_28


def sample(run: Run) -> Reached:
    """The pool is a random sample, so by Theorem 28 the excess risk is likely to be at most a bound
    that grows with the final model's own regret on the pool. Every later value is that bound, at a
    larger regret."""
    bound = _risk_at(run, run.margin_unit * observed.final_regret(run))
    failure = "the excess risk is {left}, above Theorem 28's bound of {right}"
    return bound, [Terms(observed.risk_of_run(run), bound, failure, likely=True)]


def final_model(run: Run) -> Reached:
    """On E the truth agrees with every pseudo-label, and so the final model does too. Its regret is
    therefore the run's regret R."""
    on_e = partial(Terms, doubt=why_unmet(accurate_fits, run))
    terms, labels = [], sign(observed.final_margins(run))
    for stage in run.stages:
        points, failure = stage.confident.atoms, "the final model contradicts the pseudo-label"
        terms.append(on_e(labels[points] != stage.pseudo_labels, 0, failure, stage.l, points))
    own, (_, regret, _) = run.margin_unit * observed.final_regret(run), observed.regret(run)
    failure = "the final model's regret is {left}, and the run's is only {right}"
    return _risk_at(run, regret), [*terms, on_e(own, regret, failure)]


def stages(run: Run) -> Reached:
    """Stage L - 1 did not stop, so at least omega 4^(L-2) points were left after it, and on E they
    all have a small margin. By margin-count such points are likely to be few. That bounds L in
    advance, and gives the theorem's bound."""
    if run.trace.algorithm == "linear":
        most, known = linear_rates.in_advance(run)
        bound, last = theorem_1_bound(**known), OF_THEOREM_12[-1]
    else:
        most = general_rates.lemma_21_bound(run.omega, **observed.noise(run))
        known = general_rates.in_advance(dimension_of_pool(run)[0], run)
        bound = general_rates.theorem_3_bound(pseudo_dimension=run.V, **known)
        last = OF_THEOREM_20[-1]
    before, earlier = _as_risk(last)(run)
    terms = _outlasted(run, run.stages[-2]) if run.L > 1 else []
    unlucky = any(one.likely and one.failed(run).any() for one in terms)
    doubt = "margin-count failed" if unlucky else why_unmet(accurate_fits, run)
    on_both = partial(Terms, doubt=doubt, note=note_on(earlier))
    return bound, [
        *terms,
        on_both(run.L, most, "the run has {left} stages, and may have {right}"),
        on_both(before, bound, "the last value is {left}, above the bound of {right}"),
    ]


def _outlasted(run: Run, stage: StageView) -> list[Terms]:
    """Many points outlasted this stage, each has a small margin, and margin-count bounds those."""
    failure = "the run went on with {right} points left, but must stop with fewer than {left}"
    many = Terms(too_many_to_stop(run, stage.l), stage.survivors.size, failure, stage.l)
    terms, level = [many, cheap_survivors(run, stage)], float(survivor(stage.l)) / run.margin_unit
    known = observed.noise(run)
    if level >= known.pop("epsilon0"):  # margin-count says nothing from there on
        return terms
    margins = np.abs(observed.true_margins(run)[run.pool.atoms]) + linear_rates.MARGIN_ROUNDING
    few = linear_rates.margin_count_bound(margin=level, **known)
    failure = (
        f"{{left}} points have a margin of at most {level:g}, and margin-count allows {{right}}"
    )
    return [*terms, Terms(run.pool.count(margins <= level), few, failure, strict=True, likely=True)]


OF_THEOREM_1 = (sample, final_model, *map(_as_risk, OF_THEOREM_12), stages)
OF_THEOREM_3 = (sample, final_model, *map(_as_risk, OF_THEOREM_20), stages)

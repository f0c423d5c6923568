"""How good one run's result is, from its trace and its pool alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bounds.claims.claim import UnmetError, require
from bounds.claims.run import DELTA_PRIME, REPEATS_A_POINT, UNFINISHED, AnyTrace, view
from bounds.ours.plausible import Ellipsoid, labelled, linear_or_finite, plausible
from bounds.ours.risk import expects_long_points, large_sample, risk_bound
from bounds.paper.conditions import named_model
from reference.base.arrays import Indices, ignoring_underflow, read_only
from reference.base.text import show_number


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """If the model is true, these bounds hold except with probability `delta`. It prints in words.

    model: "linear" or "finite".
    regret: bounds R, the sum over wrong points of |w*'x| (Algorithm 1) or |f* - 1/2| (Algorithm 2).
    in_doubt: the positions, or a counted pool's atoms, whose label may not be the Bayes label.
    wrong_points: bounds the number of points whose label is not the Bayes label.
    excess_risk: bounds the final model's excess risk, if the pool is a random sample. It may fail
        with a further probability `delta_prime`. In the linear model no new point may be longer
        than 1 either, unless the trace records `--scale longest`: the bound is then a larger one,
        which allows any length. It is None if the trace names no final model, or if T < d.
    model_refuted: true if the labels contradict the model, which has a chance of at most `delta`
        if the model is true. Each bound is then None, and every point is in doubt.
    least_norm: a lower bound on |w*|, given the labels. The linear model allows at most 1.
    """

    model: str
    regret: float | None
    in_doubt: Indices
    wrong_points: int | None
    excess_risk: float | None
    model_refuted: bool
    least_norm: float | None
    delta: float
    delta_prime: float
    _allows_long_points: bool = False

    def __repr__(self) -> str:
        regret, risk = (one and float(f"{one:.4g}") for one in (self.regret, self.excess_risk))
        return (
            f"Certificate(regret={regret}, in_doubt=<{len(self.in_doubt)} positions>, "
            f"excess_risk={risk}, model_refuted={self.model_refuted})"
        )

    def __str__(self) -> str:
        linear = self.model == "linear"
        model = "(1 + w'x)/2 with |w| <= 1" if linear else "a function of the class"
        lines = [f"Certificate (ours, not the paper's). It rests on the model: Pr[+1] is {model}."]
        if self.model_refuted:
            why = f"they need |w| >= {self.least_norm:.3g}" if linear else "a coin fits them better"
            lines += [f"The labels refute the model at level {self.delta:g}, since {why}."]
            return "\n  ".join([*lines, "So nothing is certified."])
        lines += [
            f"Except with probability {self.delta:g}, the regret is at most "
            f"{show_number(self.regret)} and at most {self.wrong_points:,} points differ from the "
            "Bayes label."
        ]
        if self.excess_risk is not None:
            short = linear and not self._allows_long_points
            lines += [
                f"Except with a further probability {self.delta_prime:g}, the excess risk is at "
                f"most {show_number(self.excess_risk)} if the pool is a random sample"
                + (" and no new point is longer than 1." if short else ".")
            ]
        lines += ["The labels do not refute the model, but that is no evidence for it."]
        return "\n  ".join(lines)


@ignoring_underflow
def certify(trace: AnyTrace, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Certificate:
    """Returns bounds on this run's regret and excess risk, and the points in doubt.

    A point is in doubt if its label from the run may differ from its Bayes label. The bounds are
    computed without knowing the truth. They hold for any width, and for any selector that fixes a
    stage's picks before it sees their labels. But they assume that the labels follow the linear
    model, with up to 1,000 features, or some function of a finite class. Any other run raises a
    ValueError.

    In the linear model, the bound on the excess risk also assumes that no new point is longer than
    1. It does not assume that if the trace's `source` has "scale": "longest".

    problem: a `Problem`, a bare pool or class, or the counted problem of a counted run.

    >>> import reference
    >>> problem = reference.problems.linear(2000, 2)
    >>> found = certify(reference.fast.run_linear(problem.pool, problem.labels), problem.pool)
    >>> found.regret < 20, len(found.in_doubt) < 400, found.model_refuted
    (True, True, False)
    """
    run = view(trace, problem, delta_prime)
    try:
        if run.repeats_a_point or not run.is_finished:
            raise UnmetError(REPEATS_A_POINT if run.repeats_a_point else UNFINISHED)
        require(linear_or_finite, run)
        require(labelled, run)
    except UnmetError as reason:
        raise UnmetError(f"this run has no certificate: {reason}") from None
    truths, in_doubt = plausible(run), run.pool.atoms
    regret = wrong_points = excess_risk = None
    if not truths.refutes_model:
        doubt = truths.doubt(*run.labelling)
        regret, wrong_points = run.margin_unit * doubt.cost, doubt.wrong_points
        in_doubt = np.unique(run.labelling[0].atoms[doubt.entries])
        if large_sample(run) and named_model(run):
            excess_risk = min(1.0, risk_bound(run))
    return Certificate(
        model="linear" if isinstance(truths, Ellipsoid) else "finite",
        regret=regret,
        in_doubt=read_only(in_doubt, np.int64),
        wrong_points=wrong_points,
        excess_risk=excess_risk,
        model_refuted=truths.refutes_model,
        least_norm=truths.least_norm if isinstance(truths, Ellipsoid) else None,
        delta=trace.delta,
        delta_prime=run.delta_prime,
        _allows_long_points=expects_long_points(run),
    )


def described(trace: AnyTrace, problem: Any) -> dict[str, Any] | None:
    """For the commands: the certificate's fields and its `text`, or None if the run has none."""
    try:
        found = certify(trace, problem)
    except UnmetError:
        return None
    public = {name: value for name, value in vars(found).items() if not name.startswith("_")}
    return {**public, "in_doubt": found.in_doubt.tolist(), "text": str(found)}

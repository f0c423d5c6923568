"""From the final model's regret on the pool to its excess risk: with the truth, then without it."""

import math

import numpy as np
from sympy import Rational, log

from bounds.claims.claim import Checks, claim
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.ours.plausible import (
    MODEL,
    Ellipsoid,
    finite_model,
    fixed_picks,
    linear_or_finite,
    plausible,
)
from bounds.paper import observed
from bounds.paper.concentration import log_labellings
from bounds.paper.conditions import enough_points, known_truth, named_model, sampled
from reference.base.arrays import Floats, sign

_PRICE = Rational(52, 25)  # 2.08, just above 1/log((1 + sqrt 5)/2)


@formula("risk-sharp", "the excess risk")
def sharp_risk_bound(R: Real, d: Real, T: Real, delta_prime: Real) -> Real:
    return (2 * R + _PRICE * (log_labellings(d, T) + log(1 / delta_prime))) / T


@formula("risk-sharp-finite", "the excess risk")
def finite_risk_bound(R: Real, F: Real, T: Real, delta_prime: Real) -> Real:
    return (2 * R + _PRICE * (log(F) + log(1 / delta_prime))) / T


def large_sample(run: Run) -> bool:
    """T >= d, or else F is finite and was fixed before the pool"""
    return finite_model(run) or enough_points(run)


@claim(
    "risk-sharp",
    "likely",
    sharp_risk_bound,
    finite_risk_bound,
    needs=[sampled, known_truth, named_model, linear_or_finite, large_sample],
    some_checks_need=[observed.known_risk],
    spends=(0, 1),
)
def risk_sharp(run: Run) -> Checks:
    """For all w at once, the excess risk of sgn w'x is at most
    (2 R + 2.08 (d log(2 e T/d) + log(1/delta')))/T, where R is the sum of |m| over the pool points
    that it gets wrong. For a finite class, log |F| takes the place of d log(2 e T/d). This sharpens
    Theorem 28.

    Its proof uses lemma-25.
    """
    R = observed.final_regret(run)
    if finite_model(run):
        bound = finite_risk_bound(R, len(run.values), run.T, run.delta_prime)
    else:
        bound = sharp_risk_bound(R, run.d, run.T, run.delta_prime)
    yield observed.risk_within(run, bound)


@formula("certified-risk", "the excess risk")
def certified_risk_bound(R: Real, d: Real, T: Real, j: Real, delta_prime: Real) -> Real:
    every_scale = log((j + 1) * (j + 2))  # scale j gets delta'/((j + 1)(j + 2))
    logarithms = log_labellings(d, T) + log(1 / delta_prime) + every_scale
    return (2 * R + _PRICE * 2**-j * logarithms) / T


def costliest_mistake(ellipsoid: Ellipsoid, weights: Floats) -> float:
    """rho, the largest |w*'x| at a point x of the unit ball where sgn w'x may be wrong.

    While w* leans towards w, sgn w'x errs only by the part of w* that is across w.
    """
    if not weights.any():
        return 1.0
    along = weights / np.abs(weights).max()  # so that no square underflows
    along /= np.linalg.norm(along)
    if along @ ellipsoid.centre < np.linalg.norm(along @ ellipsoid.axes):
        return 1.0
    across = np.eye(len(along)) - np.outer(along, along)
    reach = np.linalg.norm(across @ ellipsoid.centre) + np.linalg.norm(across @ ellipsoid.axes, 2)
    return min(1.0, float(reach))


short_points = (
    "in the linear model, no point of the whole distribution is longer than 1, or else the trace "
    "records --scale longest, and the bound then takes j = 0"
)


def expects_long_points(run: Run) -> bool:
    """The trace records a scaling that may leave a new point longer than 1. Only "rows" cannot."""
    source = getattr(run.trace, "source", None) or {}  # a counted trace has none
    return source.get("scale") not in (None, "rows")


def risk_bound(run: Run) -> float:
    """For the final model itself, which need not agree with the run's pseudo-labels."""
    truths = plausible(run)
    assert run.final_margins is not None
    cost = truths.doubt(run.pool, sign(run.final_margins[run.pool.atoms])).cost
    if not isinstance(truths, Ellipsoid):
        return finite_risk_bound(cost, len(run.values), run.T, run.delta_prime)
    assert run.trace.weights is not None
    # No margin is above 1, however long its point is.
    costliest = 1.0 if expects_long_points(run) else costliest_mistake(truths, run.trace.weights)
    if not costliest:
        return 2 * cost / run.T
    return certified_risk_bound(
        cost, run.d, run.T, math.floor(-math.log2(costliest)), run.delta_prime
    )


@claim(
    "certified-risk",
    "likely",
    certified_risk_bound,
    needs=[*MODEL, fixed_picks, sampled, short_points, linear_or_finite, large_sample, named_model],
    some_checks_need=[observed.known_risk],
    spends=(1, 1),
)
def certified_risk(run: Run) -> Checks:
    """The bound of risk-sharp still holds if R is replaced by the final model's certified regret,
    so it can be computed without knowing the truth. In the linear model, if no point of the
    distribution is longer than 1 and the ellipsoid shows that no mistake in the unit ball costs
    more than 2^-j, then the terms other than the regret shrink by that factor. In return,
    log((j + 1)(j + 2)) is added to log(1/delta').

    Its proof uses certified-regret, certified-class and risk-sharp.
    """
    yield observed.risk_within(run, risk_bound(run))

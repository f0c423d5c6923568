"""Bounds on how a random walk's stationary law p moves when its graph W changes by dW.

Lengths are |u|^2 = sum_i u_i^2 / p_i unless they are said to be L1.
"""

import numpy as np
from numpy.typing import ArrayLike

from bounds.claims.claims import Measurement, Measurements, define
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import Formula, parameter
from reference.base.arrays import Floats
from reference.base.inputs import dense
from reference.crowd.walk import PerturbedWalk

# The example that each claim is evaluated on by default.
_WEIGHTS = np.array([[4, 1, 1], [1, 2, 1], [1, 1, 1]])
_CHANGE = np.array([[-0.01, 0.01, 0], [0, 0, 0], [0, 0, 0]])
_SYMMETRIC_CHANGE = np.array([[-0.01, 0.01, 0], [0.01, -0.01, 0], [0, 0, 0]])


@condition("the walk mixes fast enough for its laws to be computed in floating point")
def computable(rounding: float) -> None:
    require(rounding < 1e-5, "the walk mixes too slowly, or is too uneven, for floating point")


@define(
    "walk-stationary",
    "sure",
    "The walk's stationary law p is proportional to D^1/2 v_n (Eq. 7), and so to the degrees, "
    "where v_n is the top eigenvector of D^-1/2 W D^-1/2.",
    provenance="legible",
    needs=(computable,),
)
def stationary(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Measurements:
    walk, rounding = _walk(weights, change)
    law = walk.law()
    yield Measurement("L1 of P' p - p", _l1(walk.transitions.T @ law - law), rounding)
    yield Measurement("L1 from the degrees", _l1(law - walk.degrees / walk.degrees.sum()), rounding)


perturbation = parameter("perturbation", "|dA|", r"\lVert dA \rVert", within="[0, inf)")
spectral_gap = parameter("spectral_gap", "gap", r"\mathrm{gap}", within="(0, 2]")


# phat = p + F dP' phat, where F = D^1/2 G D^-1/2 has norm 1 / gap, dP' has the spectral norm of
# dA = D^-1/2 dW D^-1/2, and |p| = 1. The bound sums the series from its second-order term on.
FIRST_ORDER = Formula(
    "walk-first-order",
    "|phat - p - delta|, when |dA| < gap = 1 - lambda_(n-1)",
    perturbation**2 / (spectral_gap * (spectral_gap - perturbation)),
    "derived",
)


@condition("the norm of dA is below the spectral gap")
def small_change(perturbation: float, gap: float) -> None:
    require(perturbation < gap, "it needs |dA| below the spectral gap; make the change smaller")


@define(
    "walk-first-order",
    "sure",
    "When a graph changes by dW, the shift phat - p of its stationary law is within |dA|^2 / (gap "
    "(gap - |dA|)) of delta = D^1/2 G D^-1/2 dP' p, which is Eq. 8 corrected. Here dA = D^-1/2 dW "
    "D^-1/2.",
    FIRST_ORDER,
    needs=(computable, small_change),
)
def first_order(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Measurements:
    walk, rounding = _walk(weights, change)
    bound = _second_order(walk) + rounding
    yield Measurement("error", _error(walk, walk.first_order_shift()), bound)


def _second_order(walk: PerturbedWalk) -> float:
    perturbation = float(np.linalg.norm(walk.normalised(walk.change), 2))
    gap = min(2.0, float(1 - walk.spectrum[0][-2]))
    small_change(perturbation, gap)
    return FIRST_ORDER(perturbation=perturbation, spectral_gap=gap)


@condition("the printed and the corrected form differ by more than twice the second-order bound")
def forms_differ(walk: PerturbedWalk, allowed: float) -> None:
    require(
        walk.length(walk.printed_shift() - walk.first_order_shift()) > 2 * allowed,
        "the two forms are too close to tell apart; use unequal degrees and a small change",
    )


@define(
    "walk-erratum",
    "sure",
    "Erratum: Eq. 8 as printed has dP' and D^-1/2 in the wrong order, so it misses the new "
    "stationary law by more than the second-order bound of walk-first-order. Our copy of the "
    "slides is damaged text, which may be the cause. It is right if all degrees are equal, or if "
    "dP is read as D^-1/2 dW D^-1/2.",
    provenance="derived",
    needs=(computable, small_change, forms_differ),
)
def erratum(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Measurements:
    walk, rounding = _walk(weights, change)
    allowed = _second_order(walk) + rounding
    forms_differ(walk, allowed)
    printed_error = _error(walk, walk.printed_shift())
    yield Measurement(
        "error allowed, below the printed form's", allowed, printed_error, strict=True
    )


@condition("the columns of the change dW sum to zero, as its rows do")
def balanced(walk: PerturbedWalk) -> None:
    sums = np.abs(walk.change.sum(axis=0))
    require((sums <= 1e-12 * walk.degrees).all(), "the columns of the change do not sum to 0")


@define(
    "walk-symmetric",
    "sure",
    "If both the rows and the columns of a graph's change dW sum to zero, as when it is symmetric, "
    "then the stationary law does not move at all.",
    provenance="derived",
    needs=(computable, balanced),
)
def symmetric(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Measurements:
    walk, rounding = _walk(weights, change, _SYMMETRIC_CHANGE)
    balanced(walk)
    yield Measurement("L1 of phat - p", _l1(walk.perturbed_law() - walk.law()), rounding)


modulus = parameter("modulus", "lambda_max", r"\lambda_{\max}", within="[0, 1]")
shift = parameter("shift", "s", within="[0, inf)")
ONE_STEP = Formula("walk-one-step", "|delta - dP' p|, for s = |delta|", modulus * shift, "derived")


@define(
    "walk-one-step",
    "sure",
    "One step of the perturbed walk misses delta, the first-order shift of the stationary law, by "
    "at most lambda_max |delta|, where lambda_max = max |lambda_k| over k < n. Along the k-th "
    "eigenvector, that step recovers the share 1 - lambda_k of the shift.",
    ONE_STEP,
    needs=(computable,),
)
def one_step(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Measurements:
    walk, rounding = _walk(weights, change)
    shift = walk.first_order_shift()
    modulus = min(1.0, float(np.abs(walk.spectrum[0][:-1]).max()))
    bound = ONE_STEP(modulus=modulus, shift=walk.length(shift))
    yield Measurement("error", walk.length(shift - walk.one_step_shift()), bound + rounding)


contraction = parameter("contraction", "tau", r"\tau", within="[0, 1]")
CONTRACTION = Formula(
    "walk-contraction",
    "|phat - Phat' p| in L1, for s = |phat - p| in L1",
    contraction * shift,
    "derived",
)


@define(
    "walk-contraction",
    "sure",
    "However large the change is, one step of the perturbed walk from the old stationary law "
    "leaves at most tau times the L1 distance to the new one, where tau is the largest total "
    "variation between two rows of the new transition matrix.",
    CONTRACTION,
    needs=(computable,),
)
def contracts(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Measurements:
    walk, rounding = _walk(weights, change)
    shift = walk.perturbed_law() - walk.law()
    bound = CONTRACTION(contraction=min(1.0, walk.contraction()), shift=_l1(shift))
    # No step of a chain moves a law away from the stationary one, so tau = 1 says nothing.
    trivial = _l1(shift)
    error = _l1(shift - walk.one_step_shift())
    yield Measurement("L1 error", error, bound + rounding, trivial=trivial)


CLAIMS = (stationary, first_order, erratum, symmetric, one_step, contracts)


def _walk(
    weights: ArrayLike | None, change: ArrayLike | None, example: ArrayLike = _CHANGE
) -> tuple[PerturbedWalk, float]:
    """The walk, and how far rounding may move its laws. Some of the claims are equalities."""
    if (weights is None) != (change is None):
        raise ValueError("give both weights and change, or neither for the example")
    if weights is None or change is None:
        weights, change = _WEIGHTS, example
    walk = PerturbedWalk(dense(weights, "weights"), dense(change, "change"))
    chains = walk.transitions, walk.transitions + walk.transition_change
    conditioning = max(
        np.linalg.cond(np.eye(len(chain)) - chain + 1 / len(chain)) for chain in chains
    )
    rounding = float(2e-12 * conditioning / np.sqrt(walk.degrees.min() / walk.degrees.sum()))
    computable(rounding)
    return walk, rounding


def _error(walk: PerturbedWalk, shift: Floats) -> float:
    return walk.length(walk.perturbed_law() - walk.law() - shift)


def _l1(vector: Floats) -> float:
    return float(np.abs(vector).sum())

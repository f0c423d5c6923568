"""Bounds on how a random walk's stationary law p moves when its graph W changes by dW.

Lengths are |u|^2 = sum_i u_i^2 / p_i unless they are said to be L1.
"""

import numpy as np
from numpy.typing import ArrayLike

from bounds.claims.claim import ARITHMETIC, Check, Checks, claim, require
from bounds.claims.formula import Real, formula
from reference.base.arrays import Floats
from reference.base.inputs import dense
from reference.crowd.walk import PerturbedWalk

_MOST_ROUNDING = 1e-5  # a check that allowed more would say too little

# The example that each claim is evaluated on by default.
_WEIGHTS = np.array([[4, 1, 1], [1, 2, 1], [1, 1, 1]])
_CHANGE = np.array([[-0.01, 0.01, 0], [0, 0, 0], [0, 0, 0]])
_SYMMETRIC_CHANGE = np.array([[-0.01, 0.01, 0], [0.01, -0.01, 0], [0, 0, 0]])


def computable(rounding: float) -> bool:
    """the walk mixes fast enough, and is even enough, to compute its laws in floating point"""
    return rounding < _MOST_ROUNDING


@claim("walk-stationary", "sure", needs=[computable], provenance="legible")
def stationary(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Checks:
    """The walk's stationary law p is proportional to D^1/2 v_n (Eq. 7), and so to the degrees,
    where v_n is the top eigenvector of D^-1/2 W D^-1/2.
    """
    walk, rounding = _walk(weights, change)
    law = walk.law()
    yield Check("L1 of P' p - p", _l1(walk.transitions.T @ law - law), rounding)
    yield Check("L1 from the degrees", _l1(law - walk.degrees / walk.degrees.sum()), rounding)


@formula("walk-first-order", "|phat - p - delta|, when |dA| < gap = 1 - lambda_(n-1)")
def first_order_bound(dA: Real, gap: Real) -> Real:
    # phat = p + F dP' phat, where F = D^1/2 G D^-1/2 has norm 1 / gap, dP' has the spectral norm of
    # dA = D^-1/2 dW D^-1/2, and |p| = 1. The bound sums the series from its second-order term on.
    return dA**2 / (gap * (gap - dA))


def small_change(perturbation: float, gap: float) -> bool:
    """the change is so small that the norm of dA is below the spectral gap"""
    return perturbation < gap


@claim("walk-first-order", "sure", first_order_bound, needs=[computable, small_change])
def first_order(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Checks:
    """When a graph changes by dW, the shift phat - p of its stationary law is within
    |dA|^2 / (gap (gap - |dA|)) of delta = D^1/2 G D^-1/2 dP' p, which is Eq. 8 corrected. Here
    dA = D^-1/2 dW D^-1/2.
    """
    walk, rounding = _walk(weights, change)
    bound = _second_order(walk) + rounding
    yield Check("error", _error(walk, walk.first_order_shift()), bound)


def _second_order(walk: PerturbedWalk) -> float:
    perturbation = float(np.linalg.norm(walk.normalised(walk.change), 2))
    gap = min(2.0, float(1 - walk.spectrum[0][-2]))
    require(small_change, perturbation, gap)
    return first_order_bound(perturbation, gap)


def forms_differ(walk: PerturbedWalk, allowed: float) -> bool:
    """the printed and the corrected form differ by more than twice the second-order bound, which
    takes unequal degrees and a small change
    """
    return walk.length(walk.printed_shift() - walk.first_order_shift()) > 2 * allowed


@claim("walk-erratum", "sure", needs=[computable, small_change, forms_differ])
def erratum(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Checks:
    """Erratum: Eq. 8 as printed has dP' and D^-1/2 in the wrong order, so it misses the new
    stationary law by more than the second-order bound of walk-first-order. Our copy of the slides
    is damaged text, which may be the cause. It is right if all degrees are equal, or if dP is read
    as D^-1/2 dW D^-1/2.
    """
    walk, rounding = _walk(weights, change)
    allowed = _second_order(walk) + rounding
    require(forms_differ, walk, allowed)
    printed_error = _error(walk, walk.printed_shift())
    yield Check("error allowed, below the printed form's", allowed, printed_error, strict=True)


def balanced(walk: PerturbedWalk) -> bool:
    """the columns of the change dW sum to zero, as its rows do"""
    return bool((np.abs(walk.change.sum(axis=0)) <= ARITHMETIC * walk.degrees).all())


@claim("walk-symmetric", "sure", needs=[computable, balanced])
def symmetric(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Checks:
    """If both the rows and the columns of a graph's change dW sum to zero, as when it is symmetric,
    then the stationary law does not move at all.
    """
    walk, rounding = _walk(weights, change, _SYMMETRIC_CHANGE)
    require(balanced, walk)
    yield Check("L1 of phat - p", _l1(walk.perturbed_law() - walk.law()), rounding)


@formula("walk-one-step", "|delta - dP' p|, for s = |delta|")
def one_step_bound(lambda_max: Real, shift: Real) -> Real:
    return lambda_max * shift


@claim("walk-one-step", "sure", one_step_bound, needs=[computable])
def one_step(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Checks:
    """One step of the perturbed walk misses delta, the first-order shift of the stationary law, by
    at most lambda_max |delta|, where lambda_max = max |lambda_k| over k < n. Along the k-th
    eigenvector, that step recovers the share 1 - lambda_k of the shift.
    """
    walk, rounding = _walk(weights, change)
    shift = walk.first_order_shift()
    modulus = min(1.0, float(np.abs(walk.spectrum[0][:-1]).max()))
    bound = one_step_bound(modulus, walk.length(shift))
    yield Check("error", walk.length(shift - walk.one_step_shift()), bound + rounding)


@formula("walk-contraction", "|phat - Phat' p| in L1, for s = |phat - p| in L1")
def contraction_bound(tau: Real, shift: Real) -> Real:
    return tau * shift


@claim("walk-contraction", "sure", contraction_bound, needs=[computable])
def contracts(weights: ArrayLike | None = None, change: ArrayLike | None = None) -> Checks:
    """However large the change is, one step of the perturbed walk from the old stationary law
    leaves at most tau times the L1 distance to the new one, where tau is the largest total
    variation between two rows of the new transition matrix.
    """
    walk, rounding = _walk(weights, change)
    shift = walk.perturbed_law() - walk.law()
    bound = contraction_bound(min(1.0, walk.contraction()), _l1(shift))
    error = _l1(shift - walk.one_step_shift())
    # No step of a chain moves a law away from the stationary one, so tau = 1 says nothing.
    yield Check("L1 error", error, bound + rounding, trivial=_l1(shift))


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
    rounding = float(
        2 * ARITHMETIC * conditioning / np.sqrt(walk.degrees.min() / walk.degrees.sum())
    )
    require(computable, rounding)
    return walk, rounding


def _error(walk: PerturbedWalk, shift: Floats) -> float:
    return walk.length(walk.perturbed_law() - walk.law() - shift)


def _l1(vector: Floats) -> float:
    return float(np.abs(vector).sum())

"""How rich a class is: bounds on Dim, on labellings and on covers. These claims need no run."""

from fractions import Fraction
from typing import Any

import numpy as np
from sympy import E, Eq, Piecewise, floor, log

from bounds.claims.claim import Check, Checks, claim, require
from bounds.claims.formula import Real, formula
from bounds.dimensions import covers, eluder
from reference.base.arrays import Floats
from reference.base.inputs import as_number, as_numbers
from reference.classes.built_in import is_inherited
from reference.classes.checked import as_function_class
from reference.classes.finite import FiniteClass
from reference.classes.information import log_determinant
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.diversity.dimension import diversity_dimension


@formula("remark-6", "Dim")
def remark_6_bound(logdet: Real, kappa: Real) -> Real:
    return Piecewise((logdet, Eq(kappa, 0)), (kappa / log(1 + kappa) * logdet, True))


def built_in(function_class: FunctionClass) -> bool:
    """the class is one of poolproof's own: linear, kernel or finite"""
    return is_inherited(function_class, "squared_diversity")


@claim("remark-6", "sure", remark_6_bound, needs=[built_in], about="any class")
def remark_6(function_class: FunctionClass) -> Checks:
    """For a linear or kernel class, Dim is at least logdet(I + G) and at most kappa/log(1 + kappa)
    times that, where G is the Gram matrix and kappa = max k(x, x) (corrected by erratum-5). For a
    finite class the upper bound holds with G = 2 Fc' Fc, where Fc is the table of values with each
    column centred, and with kappa = max D(x, {})^2.

    As printed: Dim <= logdet(I + G) for a kernel class, and a ridge of 1/2 for the linear class.
    Both are false (erratum-5).
    """
    require(built_in, as_function_class(function_class))
    dimension = diversity_dimension(function_class)  # first, since it refuses a large class
    logdet = log_determinant(_features(function_class))
    if isinstance(function_class, RidgeClass):
        yield Check("logdet(I + G), below Dim", logdet, dimension)
    largest = function_class.squared_diversity(np.arange(0)).max()
    bound = remark_6_bound(logdet, largest)
    yield Check("Dim", dimension, bound, trivial=function_class.size)


def _features(function_class: Any) -> Floats:
    if isinstance(function_class, FiniteClass):
        exact = function_class.exact_values()
        return np.asarray(np.sqrt(2) * (exact - exact.sum(axis=0) / len(exact)).astype(float).T)
    return np.asarray(function_class.features)


@formula("lemma-23-scale", "the scale of dim_E", "legible")
def lemma_23_scale(T: Real, eta: Real) -> Real:
    return T ** (-1 / (2 * eta))


@formula("lemma-23", "Dim")
def lemma_23_bound(dim_E: Real, T: Real, eta: Real) -> Real:
    return 2 ** (1 / eta) * (dim_E * floor(log(T, 2)) * (1 + log(T)) + T ** (1 - 1 / eta))


@claim("lemma-23", "sure", lemma_23_bound, lemma_23_scale, needs=["eta >= 1"], about="class")
def lemma_23(function_class: FiniteClass, eta: float = 1) -> Checks:
    """For every eta, Dim is at most 2^(1/eta) (dim_E floor(log2 T) (1 + log T) + T^(1 - 1/eta)),
    where dim_E is the eluder dimension at the scale T^(-1/(2 eta)). This is Eq. 4, with its
    constant.

    As printed: Dim is at most an unnamed constant times dim_E log^2 T + T^(1 - 1/eta), at the best
    eta.
    """
    T = as_function_class(function_class).size
    bound = lemma_23_on(function_class, T, eta)
    yield Check("Dim", diversity_dimension(function_class), bound, trivial=T)


def lemma_23_on(function_class: FiniteClass, T: int, eta: float) -> float:
    """For a pool of T points, each of which is one of the class's."""
    # Rounded to binary, a scale of 1/3 would count gaps of exactly 1/3 as wider than it.
    scale = Fraction(lemma_23_scale(T, eta)).limit_denominator(10**9)
    return lemma_23_bound(eluder.eluder_dimension(function_class, scale), T, eta)


# Section 5 draws a rate from Eq. 4. It is a formula with no claim.


@formula(
    "rate-dimension", "the exponent of T in Dim, if dim_E grows as (1/scale)^beta", "reconstructed"
)
def rate_of_dimension(beta: Real) -> Real:
    return beta / (2 + beta)


@formula("lemma-25", "the labellings", "reconstructed")
def lemma_25_bound(T: Real, d: Real) -> Real:
    return (E * T / d) ** d


def enough_rows(points: Floats) -> bool:
    """T >= d"""
    return len(points) >= int(points.shape[1])


@claim("lemma-25", "sure", lemma_25_bound, needs=[enough_rows], about="pool")
def lemma_25(pool: Any) -> Checks:
    """Halfspaces through the origin label T points in at most (e T/d)^d ways.

    As printed: The same.
    """
    points = as_numbers(pool, "pool", axes=2)
    require(enough_rows, points)
    T, d = points.shape
    yield Check("labellings", covers.count_labellings(points), lemma_25_bound(T, d), trivial=2**T)


@formula("lemma-26", "the size of a cover", "reconstructed")
def lemma_26_bound(T: Real, V: Real, r: Real) -> Real:
    return (E * T / (V * r)) ** V


@claim("lemma-26", "sure", lemma_26_bound, needs=["T >= V >= 1"], about="class")
def lemma_26(function_class: FiniteClass, radius: float) -> Checks:
    """On T points, a class of pseudo-dimension at most V has a cover of at most (e T/(V r))^V
    functions, for any radius 0 < r <= 1 in the sup norm.

    As printed: The same.
    """
    as_number(radius, "radius", "(0, 1]")
    V = max(1, covers.pseudo_dimension(function_class))
    bound = lemma_26_bound(function_class.size, V, radius)
    cover = covers.smallest_cover(function_class, radius)
    yield Check("smallest cover", len(cover), bound, trivial=len(function_class.values))

"""How rich a class is: bounds on Dim, on labellings and on covers. These claims need no run."""

from fractions import Fraction
from typing import Any

import numpy as np
from sympy import E, Eq, Piecewise, floor, log, solve

from bounds.claims.claims import Measurement, Measurements, define
from bounds.claims.conditions import Condition, condition, require
from bounds.claims.formulas import Formula, parameter
from bounds.claims.symbols import dimension, pseudo_dimension, size
from bounds.dimensions import covers, eluder
from bounds.paper import measures
from bounds.paper.algebra import exponent
from reference.base.arrays import Floats
from reference.base.inputs import as_number, as_numbers
from reference.classes.built_in import is_inherited
from reference.classes.checked import as_function_class
from reference.classes.finite import FiniteClass
from reference.classes.information import log_determinant
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.diversity.dimension import diversity_dimension

logdet = parameter("logdet", "logdet(I + G)", r"\log\det(I + G)", within="[0, inf)")
largest = parameter("largest", "kappa", r"\kappa", within="[0, inf)")
REMARK_6 = Formula(
    "remark-6",
    "Dim",
    Piecewise((logdet, Eq(largest, 0)), (largest / log(1 + largest) * logdet, True)),
    "derived",
)


@condition("the class is one of poolproof's own: linear, kernel or finite")
def built_in(function_class: FunctionClass) -> None:
    known = is_inherited(function_class, "squared_diversity")
    require(known, "it needs a linear, kernel or finite class")


@define(
    "remark-6",
    "sure",
    "For a linear or kernel class, Dim is at least logdet(I + G) and at most kappa/log(1 + kappa) "
    "times that, where G is the Gram matrix and kappa = max k(x, x) (corrected by erratum-5). For "
    "a finite class the upper bound holds with G = 2 Fc' Fc, where Fc is the table of values with "
    "each column centred, and with kappa = max D(x, {})^2.",
    REMARK_6,
    printed="Dim <= logdet(I + G) for a kernel class, and a ridge of 1/2 for the linear class. "
    "Both are false (erratum-5).",
    about="any class",
    needs=(built_in,),
    quantities=("logdet(I + G), below Dim", "Dim"),
)
def remark_6(function_class: FunctionClass) -> Measurements:
    built_in(as_function_class(function_class))
    dimension = diversity_dimension(function_class)  # first, since it refuses a large class
    logdet = log_determinant(_features(function_class))
    if isinstance(function_class, RidgeClass):
        yield Measurement("logdet(I + G), below Dim", logdet, dimension)
    largest = function_class.squared_diversity(np.arange(0)).max()
    bound = REMARK_6(logdet=logdet, largest=largest)
    yield Measurement("Dim", dimension, bound, trivial=function_class.size)


def _features(function_class: Any) -> Floats:
    if isinstance(function_class, FiniteClass):
        exact = function_class.exact_values()
        return np.asarray(np.sqrt(2) * (exact - exact.sum(axis=0) / len(exact)).astype(float).T)
    return np.asarray(function_class.features)


eluder_dimension = parameter("eluder_dimension", "dim_E", r"\mathrm{dim}_E", within="[0, inf)")
eta = parameter("eta", "eta", r"\eta", within="[1, inf)")
LEMMA_23_SCALE = Formula(
    "lemma-23-scale", "the scale of dim_E", size ** (-1 / (2 * eta)), "legible"
)
LEMMA_23 = Formula(
    "lemma-23",
    "Dim",
    2 ** (1 / eta)
    * (eluder_dimension * floor(log(size, 2)) * (1 + log(size)) + size ** (1 - 1 / eta)),
    "derived",
)


@define(
    "lemma-23",
    "sure",
    "For every eta, Dim is at most 2^(1/eta) (dim_E floor(log2 T) (1 + log T) + T^(1 - "
    "1/eta)), where dim_E is the eluder dimension at the scale T^(-1/(2 eta)). This is Eq. 4, "
    "with its constant.",
    LEMMA_23,
    LEMMA_23_SCALE,
    printed="Dim is at most an unnamed constant times dim_E log^2 T + T^(1 - 1/eta), at the best "
    "eta.",
    about="class",
    needs=(Condition("eta >= 1"),),
    quantities=("Dim",),
)
def lemma_23(function_class: FiniteClass, eta: float = 1) -> Measurements:
    size = as_function_class(function_class).size
    bound = lemma_23_bound(function_class, size, eta)
    yield Measurement("Dim", diversity_dimension(function_class), bound, trivial=size)


def lemma_23_bound(function_class: FiniteClass, size: int, eta: float) -> float:
    """For a pool of `size` points, each of which is one of the class's."""
    # Rounded to binary, a scale of 1/3 would count gaps of exactly 1/3 as wider than it.
    scale = Fraction(LEMMA_23_SCALE(size=size, eta=eta)).limit_denominator(10**9)
    found = eluder.eluder_dimension(function_class, scale)
    return LEMMA_23(size=size, eta=eta, eluder_dimension=found)


# Section 5 draws a rate from Eq. 4. It is a formula with no claim.
beta = parameter("beta", "beta", r"\beta", within="[0, inf)")
RATE_DIMENSION = Formula(
    "rate-dimension",
    "the exponent of T in Dim, if dim_E grows as (1/scale)^beta",
    beta / (2 + beta),
    "reconstructed",
)


def _balanced_exponent() -> Any:
    """One term's power of T falls with eta and the other's rises, so the best eta equates them."""
    without_logarithms = LEMMA_23.expression.replace(log, lambda _: 1)
    terms = without_logarithms.as_independent(eluder_dimension)[1].args
    growing = LEMMA_23_SCALE.expression**-beta
    first, second = (exponent(term.subs(eluder_dimension, growing), size) for term in terms)
    (best,) = solve(first - second, eta)
    return first.subs(eta, best)


lemma_23.step(
    "If dim_E grows as (1/scale)^beta, then at the best eta Dim grows at most as "
    "T^(beta/(2 + beta)), up to logarithms.",
    lambda: (_balanced_exponent(), RATE_DIMENSION.expression),
)


LEMMA_25 = Formula(
    "lemma-25", "the labellings", (E * size / dimension) ** dimension, "reconstructed"
)


@condition("T >= d")
def enough_rows(points: Floats) -> None:
    require(len(points) >= points.shape[1], "it needs T >= d")


@define(
    "lemma-25",
    "sure",
    "Halfspaces through the origin label T points in at most (e T/d)^d ways.",
    LEMMA_25,
    printed=measures.UNCHANGED,
    about="pool",
    needs=(enough_rows,),
    quantities=("labellings",),
)
def lemma_25(pool: Any) -> Measurements:
    points = as_numbers(pool, "pool", axes=2)
    size, dimension = points.shape
    enough_rows(points)
    bound = LEMMA_25(size=size, dimension=dimension)
    yield Measurement("labellings", covers.count_labellings(points), bound, trivial=2**size)


radius = parameter("radius", "r", within="(0, 1]")
LEMMA_26 = Formula(
    "lemma-26",
    "the size of a cover",
    (E * size / (pseudo_dimension * radius)) ** pseudo_dimension,
    "reconstructed",
)


@define(
    "lemma-26",
    "sure",
    "On T points, a class of pseudo-dimension at most V has a cover of at most (e T/(V "
    "r))^V functions, for any radius 0 < r <= 1 in the sup norm.",
    LEMMA_26,
    printed=measures.UNCHANGED,
    about="class",
    needs=(Condition("T >= V >= 1"),),
    quantities=("smallest cover",),
)
def lemma_26(function_class: FiniteClass, radius: float) -> Measurements:
    as_number(radius, "radius", "(0, 1]")
    capacity = max(1, covers.pseudo_dimension(function_class))
    bound = LEMMA_26(size=function_class.size, pseudo_dimension=capacity, radius=radius)
    cover = covers.smallest_cover(function_class, radius)
    yield Measurement("smallest cover", len(cover), bound, trivial=len(function_class.values))

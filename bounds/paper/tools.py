"""Claims about a distribution, or a sample of one. They need no run."""

import warnings
from fractions import Fraction
from typing import Any

import numpy as np

from bounds.dimensions.covers import count_labellings, smallest_cover
from bounds.dimensions.eluder import eluder_dimension
from bounds.dimensions.exact_inputs import exact_length
from bounds.dimensions.shattering import pseudo_dimension
from bounds.framework.claims import Measurement, Measurements, define, require
from bounds.framework.runs import DELTA_PRIME
from bounds.paper import classes, linear
from bounds.paper.conditions import truth_field
from reference.active.dimension import diversity_dimension
from reference.active.finite import FiniteClass
from reference.active.information import log_determinant
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.active.selection import as_function_class
from reference.numerics.rational import as_fraction
from reference.problems.problem import Problem, as_problem
from reference.support.arrays import Floats, sign
from reference.support.inputs import as_number, as_numbers
from reference.support.limits import refuse_above


@define(
    "remark-6",
    "sure",
    "For a linear or kernel class with Gram matrix G and kappa = max k(x, x), Dim lies between "
    "logdet(I + G) and this (corrected by erratum-5). For a finite class the upper bound holds "
    "with G = 2 Fc' Fc, for Fc the values with each column centred, and kappa = max D(x, {})^2.",
    classes.REMARK_6,
)
def remark_6(function_class: FunctionClass) -> Measurements:
    known = isinstance(as_function_class(function_class), FiniteClass | RidgeClass)
    require(known, "it needs a linear, kernel or finite class")
    dimension = diversity_dimension(function_class)  # first, since it refuses a large class
    logdet = log_determinant(_features(function_class))
    if isinstance(function_class, RidgeClass):
        yield Measurement("logdet(I + G), below Dim", logdet, dimension)
    largest = function_class.squared_diversity(np.arange(0)).max()
    bound = classes.REMARK_6(logdet=logdet, largest=largest)
    yield Measurement("Dim", dimension, bound, trivial=function_class.size)


def _features(function_class: Any) -> Floats:
    if isinstance(function_class, FiniteClass):
        exact = function_class.exact_values()
        return np.asarray(np.sqrt(2) * (exact - exact.sum(axis=0) / len(exact)).astype(float).T)
    return np.asarray(function_class.features)


@define(
    "lemma-23",
    "sure",
    "Eq. 4, with its constant: for every eta >= 1, the eluder dimension at the scale "
    "T^(-1/(2 eta)) bounds Dim.",
    classes.LEMMA_23,
    classes.LEMMA_23_SCALE,
)
def lemma_23(function_class: FiniteClass, eta: float = 1) -> Measurements:
    size = as_function_class(function_class).size
    bound = lemma_23_bound(function_class, size, eta)
    yield Measurement("Dim", diversity_dimension(function_class), bound, trivial=size)


def lemma_23_bound(function_class: FiniteClass, size: int, eta: float) -> float:
    """For a pool of `size` points, each of which is one of the class's."""
    # Rounded to binary, a scale of 1/3 would count gaps of exactly 1/3 as wider than it.
    scale = Fraction(classes.LEMMA_23_SCALE(size=size, eta=eta)).limit_denominator(10**9)
    eluder = eluder_dimension(function_class, scale)
    return classes.LEMMA_23(size=size, eta=eta, eluder_dimension=eluder)


@define(
    "lemma-25",
    "sure",
    "Halfspaces through the origin label T >= d points in only so many ways.",
    classes.LEMMA_25,
)
def lemma_25(pool: Any) -> Measurements:
    points = as_numbers(pool, "pool", axes=2)
    size, dimension = points.shape
    require(size >= dimension, "it needs T >= d")
    bound = classes.LEMMA_25(size=size, dimension=dimension)
    yield Measurement("labellings", count_labellings(points), bound, trivial=2**size)


@define(
    "lemma-26",
    "sure",
    "On T >= V >= 1 points, a class of pseudo-dimension at most V has a small cover of radius "
    "0 < r <= 1 in the sup norm.",
    classes.LEMMA_26,
)
def lemma_26(function_class: FiniteClass, radius: float) -> Measurements:
    as_number(radius, "radius", "(0, 1]")
    capacity = max(1, pseudo_dimension(function_class))
    bound = classes.LEMMA_26(size=function_class.size, pseudo_dimension=capacity, radius=radius)
    cover = smallest_cover(function_class, radius)
    yield Measurement("smallest cover", len(cover), bound, trivial=len(function_class.values))


MAX_SIGNS = 18
MAX_SWEPT_POINTS = 20_000
_QUADRATURE_ERROR = 1e-6


@define(
    "lemma-24",
    "sure",
    "Hoeffding: for fair signs sigma_t and a not 0, Pr[sum sigma_t a_t >= eps] is small. "
    "The signs are enumerated.",
    classes.LEMMA_24,
)
def lemma_24(coefficients: Any, level: float) -> Measurements:
    squared_length = np.sum(as_numbers(coefficients, "coefficients", axes=1) ** 2)
    refuse_above(len(coefficients), MAX_SIGNS, of="signs to be enumerated", instead="use fewer")
    least = exact_length(level, "level")
    require(squared_length > 0, "it needs a coefficient that is not 0")
    sums = [Fraction(0)]
    for coefficient in map(as_fraction, coefficients):
        sums = [total + step for total in sums for step in (coefficient, -coefficient)]
    tail = Fraction(sum(total >= least for total in sums), len(sums))
    bound = classes.LEMMA_24(margin=least, squared_length=squared_length)
    yield Measurement("tail probability", tail, bound, trivial=1)


@define(
    "lemma-27",
    "likely",
    "For T >= d and all w at once, the regret of sgn w'x on a second sample is bounded by its "
    "regret R on the first. The samples are the two halves of the pool. For d <= 2 every w is "
    "tried; otherwise give some as the rows of `weights`.",
    linear.LEMMA_27,
    spends=(0, 1),
)
def lemma_27(
    problem: Problem, weights: Any = None, delta_prime: float = DELTA_PRIME
) -> Measurements:
    problem = as_problem(problem)
    margins = 2 * truth_field(problem.truth, "probabilities") - 1
    require(problem.pool is not None, "the problem has no pool")
    size, dimension = problem.size // 2, problem.pool.shape[1]
    require(size >= dimension, "it needs T >= d in each half of the pool")
    if weights is None:
        require(dimension <= 2, "above two dimensions it needs weights to try")
        weights = _every_labelling(problem.pool)
    candidates = as_numbers(np.atleast_2d(weights), "weights", axes=2)
    if candidates.shape[1] != dimension:
        raise ValueError(f"weights must have {dimension} columns, as the pool has")

    def regrets(candidate: Floats) -> Floats:
        costs = np.abs(margins) * (sign(problem.pool @ candidate) != sign(margins))
        return np.asarray(costs[: 2 * size].reshape(2, size).sum(axis=1))

    first, second = np.array([regrets(candidate) for candidate in candidates]).T
    known = {"size": size, "dimension": dimension, "delta_prime": delta_prime}
    linear.LEMMA_27(regret=0, **known)  # checks the arguments, which `on_arrays` does not
    worst = np.argmax(second / linear.LEMMA_27.on_arrays(regret=first, **known))
    bound = linear.LEMMA_27(regret=first[worst], **known)
    trivial = np.abs(margins[size : 2 * size]).sum()
    yield Measurement("regret on the second half", second[worst], bound, trivial=trivial)


def _every_labelling(pool: Floats) -> Floats:
    """Zero, each w that is perpendicular to a point, and one from every gap between those."""
    if pool.shape[1] == 1:
        return np.array([[0.0], [1.0], [-1.0]])
    refuse_above(len(pool), MAX_SWEPT_POINTS, of="points to be swept", instead="give weights")
    normals = np.vstack([pool[:, ::-1] * [1, -1], pool[:, ::-1] * [-1, 1]])
    angles = np.unique(np.arctan2(normals[:, 1], normals[:, 0]))
    between = (angles + np.append(angles[1:], angles[0] + 2 * np.pi)) / 2
    return np.vstack([[0, 0], normals, np.column_stack([np.cos(between), np.sin(between)])])


@define(
    "lemma-29",
    "sure",
    "An s-sub-Gaussian xi reaches this size with probability at most delta. It takes a "
    "distribution from scipy.stats, whose moment generating function is first checked on a grid.",
    classes.LEMMA_29,
)
def lemma_29(distribution: Any, spread: float, delta: float) -> Measurements:
    if not all(hasattr(distribution, name) for name in ("cdf", "sf", "expect")):
        raise ValueError("distribution must come from scipy.stats, such as scipy.stats.norm(0, 1)")
    level = classes.LEMMA_29(spread=spread, delta=delta)
    # The proof needs the last of these rates; the others catch a spread that is plainly too small.
    rates = np.array([0.01, 0.1, 1, 2, level / spread]) / spread
    require(
        all(_is_dominated(distribution, spread, rate) for rate in [*rates, *-rates]),
        f"the distribution is not sub-Gaussian with s = {spread:g}",
    )
    atom = distribution.pmf(level) if hasattr(distribution, "pmf") else 0
    tail = distribution.cdf(-level) + distribution.sf(level) + atom
    yield Measurement("tail probability", float(tail), delta, trivial=1)


def _is_dominated(distribution: Any, spread: float, rate: float) -> bool:
    """E exp(rate xi) <= exp(rate^2 s^2 / 2)."""

    def ratio(value: Any) -> Any:
        # The cap keeps inf * 0 out of the far tail, and is still enough to fail on.
        return np.exp(np.minimum(rate * value - (rate * spread) ** 2 / 2, 700))

    with warnings.catch_warnings(action="ignore"):
        return bool(distribution.expect(ratio) <= 1 + _QUADRATURE_ERROR)

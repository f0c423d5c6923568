"""How far a sum or a sample strays from its mean. These claims need no run."""

import threading
import warnings
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from sympy import E, exp, log, sqrt

from bounds.claims.claim import SOLVER, Check, Checks, claim, require
from bounds.claims.formula import Real, formula
from bounds.claims.run import DELTA_PRIME
from bounds.dimensions.covers import exact_length
from bounds.paper.conditions import known_truth
from reference.base.arrays import Floats, sign
from reference.base.inputs import as_numbers
from reference.base.limits import refuse_above
from reference.base.progress import reported
from reference.base.rational import as_fraction
from reference.problems.problem import Problem, as_problem

MAX_SIGNS = 18
MAX_SWEPT_POINTS = 20_000


@formula("lemma-24", "the tail probability", "reconstructed")
def lemma_24_bound(eps: Real, a_squared: Real) -> Real:
    return exp(-(eps**2) / (2 * a_squared))


def some_coefficient(squared_length: float) -> bool:
    """some coefficient a_t is not 0"""
    return squared_length > 0


@claim("lemma-24", "sure", lemma_24_bound, needs=["eps >= 0", some_coefficient])
def lemma_24(coefficients: Any, level: float) -> Checks:
    """For fair signs sigma_t, the chance that sum sigma_t a_t >= eps is at most
    exp(-eps^2/(2 |a|^2)). This is Hoeffding's inequality, checked by enumerating the signs.

    As printed: The same.
    """
    squared_length = np.sum(as_numbers(coefficients, "coefficients", axes=1) ** 2)
    refuse_above(len(coefficients), MAX_SIGNS, of="signs to be enumerated", instead="use fewer")
    least = exact_length(level, "level")
    require(some_coefficient, squared_length)
    sums = [Fraction(0)]
    for coefficient in map(as_fraction, coefficients):
        steps = coefficient, -coefficient
        sums = [total + step for total in reported(sums, "sums extended") for step in steps]
    tail = Fraction(sum(total >= least for total in reported(sums, "sums compared")), len(sums))
    bound = lemma_24_bound(least, squared_length)
    yield Check("tail probability", tail, bound, trivial=1)


def log_labellings(d: Real, T: Real) -> Real:
    """The log of the number of ways in which halfspaces can label two samples of T points."""
    return d * log(2 * E * T / d)


@formula("lemma-27", "the regret on a second sample", "legible")
def lemma_27_bound(R: Real, d: Real, T: Real, delta_prime: Real) -> Real:
    return 3 * R + 8 * log(1 / delta_prime) + 8 * log_labellings(d, T)


def two_samples(problem: Problem) -> bool:
    """the problem has a pool, and each half of it has T >= d points"""
    return bool(problem.pool is not None and problem.size // 2 >= problem.pool.shape[1])


def weights_to_try(dimension: int, weights: Any) -> bool:
    """d <= 2, or else some weights are given"""
    return dimension <= 2 or weights is not None


@claim(
    "lemma-27",
    "likely",
    lemma_27_bound,
    needs=["both samples come from one distribution", known_truth, two_samples, weights_to_try],
    spends=(0, 1),
)
def lemma_27(problem: Problem, weights: Any = None, delta_prime: float = DELTA_PRIME) -> Checks:
    """For all w at once, the regret of sgn w'x on a second sample is at most
    3 R + 8 log(1/delta') + 8 d log(2 e T/d), where R is its regret on the first. The samples are
    the two halves of the pool. For d <= 2 every w is tried; otherwise give some as the rows of
    `weights`.

    As printed: The same.

    Its proof uses lemma-24 and lemma-25.
    """
    problem = as_problem(problem)
    require(known_truth, problem)
    require(two_samples, problem)
    size, dimension = problem.size // 2, problem.pool.shape[1]
    require(weights_to_try, dimension, weights)
    assert problem.truth is not None
    margins = 2 * problem.truth.probabilities - 1
    if weights is None:
        weights = _every_labelling(problem.pool)
    candidates = as_numbers(np.atleast_2d(weights), "weights", axes=2)
    if candidates.shape[1] != dimension:
        raise ValueError(f"weights must have {dimension} columns, as the pool has")

    def regrets(candidate: Floats) -> Floats:
        costs = np.abs(margins) * (sign(problem.pool @ candidate) != sign(margins))
        return np.asarray(costs[: 2 * size].reshape(2, size).sum(axis=1))

    first, second = np.array([regrets(one) for one in reported(candidates, "weights tried")]).T
    known = {"size": size, "dimension": dimension, "delta_prime": delta_prime}
    lemma_27_bound(regret=0, **known)  # checks the arguments, which `on_arrays` does not
    worst = np.argmax(second / lemma_27_bound.on_arrays(regret=first, **known))
    bound = lemma_27_bound(regret=first[worst], **known)
    trivial = np.abs(margins[size : 2 * size]).sum()
    yield Check("regret on the second half", second[worst], bound, trivial=trivial)


def _every_labelling(pool: Floats) -> Floats:
    """Zero, each w that is perpendicular to a point, and one from every gap between those."""
    if pool.shape[1] == 1:
        return np.array([[0.0], [1.0], [-1.0]])
    refuse_above(len(pool), MAX_SWEPT_POINTS, of="points to be swept", instead="give weights")
    normals = np.vstack([pool[:, ::-1] * [1, -1], pool[:, ::-1] * [-1, 1]])
    angles = np.unique(np.arctan2(normals[:, 1], normals[:, 0]))
    between = (angles + np.append(angles[1:], angles[0] + 2 * np.pi)) / 2
    return np.vstack([[0, 0], normals, np.column_stack([np.cos(between), np.sin(between)])])


@formula("lemma-29", "|xi|, except with probability delta", "reconstructed")
def lemma_29_bound(s: Real, delta: Real) -> Real:
    return sqrt(2 * s**2 * log(2 / delta))


_ONE_CHANGE_OF_FILTERS = threading.Lock()  # two threads would restore each other's warning filters


def sub_gaussian(expect: Callable[..., Any], spread: float, level: float) -> bool:
    """xi is s-sub-Gaussian"""
    # The proof needs the last of these rates; the others catch a spread that is plainly too small.
    rates = np.array([0.01, 0.1, 1, 2, level / spread]) / spread
    return all(_is_dominated(expect, spread, rate) for rate in [*rates, *-rates])


@claim("lemma-29", "sure", lemma_29_bound, needs=[sub_gaussian])
def lemma_29(distribution: Any, spread: float, delta: float) -> Checks:
    """The chance that an s-sub-Gaussian xi has |xi| >= s sqrt(2 log(2/delta)) is at most delta. The
    check takes a distribution from scipy.stats, and first tests its moment generating function on a
    grid.

    As printed: The same.
    """
    upper_tail, expect = _tail_and_expectation(distribution)
    level = lemma_29_bound(spread, delta)
    require(sub_gaussian, expect, spread, level)
    atom = distribution.pmf(level) if hasattr(distribution, "pmf") else 0
    tail = distribution.cdf(-level) + upper_tail(level) + atom
    yield Check("tail probability", float(tail), delta, trivial=1)


def _tail_and_expectation(distribution: Any) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """scipy has classic distributions, such as norm(), and newer ones, such as Normal()."""
    from scipy.integrate import quad  # slow to import

    try:
        median = distribution.median()
        upper_tail = getattr(distribution, "sf", None) or distribution.ccdf
    except (AttributeError, TypeError):
        median = np.nan
    if np.ndim(median) or np.isnan(median):
        raise ValueError(
            "distribution must come from scipy.stats and be that of one number, with valid "
            "parameters, such as scipy.stats.norm(0, 1) or scipy.stats.Normal()"
        )
    if hasattr(distribution, "expect"):
        return upper_tail, distribution.expect
    if hasattr(distribution, "pmf") and distribution.pmf(median):
        raise ValueError(
            "give a discrete distribution in its classic form, such as scipy.stats.binom"
        )
    # The integral is taken in the distribution's own units, or quad could step over all its mass.
    quantiles = np.array([distribution.icdf(share) for share in (0.0, 0.05, 0.5, 0.95, 1.0)])
    unit = quantiles[3] - quantiles[1]

    def expect(function: Callable[[Any], Any]) -> float:
        def weighted(step: float) -> Any:
            return function(value := median + unit * step) * distribution.pdf(value) * unit

        return float(
            sum(quad(weighted, *ends)[0] for ends in pairwise((quantiles - median) / unit))
        )

    return upper_tail, expect


def _is_dominated(expect: Callable[..., Any], spread: float, rate: float) -> bool:
    """E exp(rate xi) <= exp(rate^2 s^2 / 2)."""

    def ratio(value: Any) -> Any:
        # The cap avoids inf * 0 in the far tail, and is still large enough to fail the test.
        return np.exp(np.minimum(rate * value - (rate * spread) ** 2 / 2, 700))

    with _ONE_CHANGE_OF_FILTERS, warnings.catch_warnings(action="ignore"):
        return bool(expect(ratio) <= 1 + SOLVER)

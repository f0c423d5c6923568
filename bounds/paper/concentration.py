"""How far a sum or a sample strays from its mean. These claims need no run."""

import threading
import warnings
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from sympy import E, exp, log, sqrt

from bounds.claims.claims import Measurement, Measurements, define
from bounds.claims.conditions import Condition, condition, require
from bounds.claims.formulas import Formula, parameter
from bounds.claims.runs import DELTA_PRIME
from bounds.claims.symbols import confidence, delta, dimension, margin, regret, size
from bounds.dimensions.covers import exact_length
from bounds.paper import measures
from bounds.paper.conditions import known_truth
from reference.base.arrays import Floats, sign
from reference.base.inputs import as_numbers
from reference.base.limits import refuse_above
from reference.base.progress import reported
from reference.base.rational import as_fraction
from reference.problems.problem import Problem, as_problem

squared_length = parameter("squared_length", "|a|^2", r"\lVert a \rVert^2")
LEMMA_24 = Formula(
    "lemma-24", "the tail probability", exp(-(margin**2) / (2 * squared_length)), "reconstructed"
)
MAX_SIGNS = 18


@condition("some coefficient a_t is not 0")
def some_coefficient(squared_length: float) -> None:
    require(squared_length > 0, "it needs a coefficient that is not 0")


@define(
    "lemma-24",
    "sure",
    "For fair signs sigma_t, the chance that sum sigma_t a_t >= eps is at most "
    "exp(-eps^2/(2 |a|^2)). This is Hoeffding's inequality, checked by enumerating the signs.",
    LEMMA_24,
    printed=measures.UNCHANGED,
    needs=(Condition("eps >= 0"), some_coefficient),
)
def lemma_24(coefficients: Any, level: float) -> Measurements:
    squared_length = np.sum(as_numbers(coefficients, "coefficients", axes=1) ** 2)
    refuse_above(len(coefficients), MAX_SIGNS, of="signs to be enumerated", instead="use fewer")
    least = exact_length(level, "level")
    some_coefficient(squared_length)
    sums = [Fraction(0)]
    for coefficient in map(as_fraction, coefficients):
        steps = coefficient, -coefficient
        sums = [total + step for total in reported(sums, "sums extended") for step in steps]
    tail = Fraction(sum(total >= least for total in reported(sums, "sums compared")), len(sums))
    bound = LEMMA_24(margin=least, squared_length=squared_length)
    yield Measurement("tail probability", tail, bound, trivial=1)


LOG_LABELLINGS = dimension * log(2 * E * size / dimension)  # on two samples of T points
LEMMA_27 = Formula(
    "lemma-27",
    "the regret on a second sample",
    3 * regret + 8 * confidence + 8 * LOG_LABELLINGS,
    "legible",
)
MAX_SWEPT_POINTS = 20_000


@condition("the problem has a pool, and each half of it has T >= d points")
def two_samples(problem: Problem) -> None:
    require(problem.pool is not None, "the problem has no pool")
    require(problem.size // 2 >= problem.pool.shape[1], "it needs T >= d in each half of the pool")


@condition("d <= 2, or else some weights are given")
def weights_to_try(dimension: int, weights: Any) -> None:
    require(dimension <= 2 or weights is not None, "above two dimensions it needs weights to try")


@define(
    "lemma-27",
    "likely",
    "For all w at once, the regret of sgn w'x on a second sample is at most 3 R + 8 "
    "log(1/delta') + 8 d log(2 e T/d), where R is its regret on the first. The samples are the "
    "two halves of the pool. For d <= 2 every w is tried; otherwise give some as the rows of "
    "`weights`.",
    LEMMA_27,
    spends=(0, 1),
    printed=measures.UNCHANGED,
    needs=(
        Condition("both samples come from one distribution"),
        known_truth,
        two_samples,
        weights_to_try,
    ),
    uses=("lemma-24", "lemma-25"),
)
def lemma_27(
    problem: Problem, weights: Any = None, delta_prime: float = DELTA_PRIME
) -> Measurements:
    problem = as_problem(problem)
    known_truth(problem)
    two_samples(problem)
    size, dimension = problem.size // 2, problem.pool.shape[1]
    weights_to_try(dimension, weights)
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

    first, second = np.array(
        [regrets(candidate) for candidate in reported(candidates, "weights tried")]
    ).T
    known = {"size": size, "dimension": dimension, "delta_prime": delta_prime}
    LEMMA_27(regret=0, **known)  # checks the arguments, which `on_arrays` does not
    worst = np.argmax(second / LEMMA_27.on_arrays(regret=first, **known))
    bound = LEMMA_27(regret=first[worst], **known)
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


spread = parameter("spread", "s")
LEMMA_29 = Formula(
    "lemma-29",
    "|xi|, except with probability delta",
    sqrt(2 * spread**2 * log(2 / delta)),
    "reconstructed",
)
_QUADRATURE_ERROR = 1e-6
_ONE_CHANGE_OF_FILTERS = threading.Lock()  # two threads would restore each other's warning filters


@condition("xi is s-sub-Gaussian")
def sub_gaussian(expect: Callable[..., Any], spread: float, level: float) -> None:
    # The proof needs the last of these rates; the others catch a spread that is plainly too small.
    rates = np.array([0.01, 0.1, 1, 2, level / spread]) / spread
    require(
        all(_is_dominated(expect, spread, rate) for rate in [*rates, *-rates]),
        f"the distribution is not sub-Gaussian with s = {spread:g}",
    )


@define(
    "lemma-29",
    "sure",
    "The chance that an s-sub-Gaussian xi has |xi| >= s sqrt(2 log(2/delta)) is at most delta. "
    "The check takes a distribution from scipy.stats, and first tests its moment generating "
    "function on a grid.",
    LEMMA_29,
    printed=measures.UNCHANGED,
    needs=(sub_gaussian,),
)
def lemma_29(distribution: Any, spread: float, delta: float) -> Measurements:
    upper_tail, expect = _tail_and_expectation(distribution)
    level = LEMMA_29(spread=spread, delta=delta)
    sub_gaussian(expect, spread, level)
    atom = distribution.pmf(level) if hasattr(distribution, "pmf") else 0
    tail = distribution.cdf(-level) + upper_tail(level) + atom
    yield Measurement("tail probability", float(tail), delta, trivial=1)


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
        return bool(expect(ratio) <= 1 + _QUADRATURE_ERROR)

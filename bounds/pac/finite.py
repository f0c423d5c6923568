"""The bounds for any finite H: first for a consistent learner, then for any learner.

They are measured on hypotheses that err independently, where a union bound is nearly tight. A
point has M independent Bernoulli coordinates, the target is 0, and h_j(x) = x_j. Which counts of
mistakes are in an event is decided in fractions. For many hypotheses the probabilities are floats,
since the fraction for M = 3^10 has tens of millions of digits.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import scipy
from sympy import exp, log, sqrt

from bounds.claims.claim import Checks, claim, require
from bounds.claims.formula import Formula, Real, formula
from bounds.pac.exact import Number, as_epsilon, as_printed, as_samples, refuse_long_numbers
from bounds.pac.measuring import DELTA, EPSILON, probability, sample_size, sufficient, within_delta
from reference.base.inputs import as_choice, as_whole_number
from reference.base.limits import refuse_above

MAX_LOG10_HYPOTHESES = 100  # so that a chance too small for a float cannot matter
MAX_MINIMISER_SAMPLES = 1_000_000
MAX_BINOMIAL_BITS = 20_000_000_000

FAILURE = "the failure probability"
SIZE = "a sufficient m"


# A learner that returns a consistent member of H.


def consistent_failure(hypotheses: int, error: Number, samples: int) -> float:
    """The chance that some of M hypotheses, each with this true error, is consistent."""
    rate = as_printed(error, "error", "[0, 1]")
    return float(some_of(hypotheses, scipy.stats.binom.pmf(0, as_samples(samples), float(rate))))


@formula("pac-consistent", FAILURE, "legible")
def consistent_bound(ln_H: Real, m: Real, epsilon: Real) -> Real:
    return exp(ln_H - m * epsilon)


@formula("pac-consistent-sharp", FAILURE, "legible")
def sharp_consistent_bound(ln_H: Real, m: Real, epsilon: Real) -> Real:
    return exp(ln_H) * (1 - epsilon) ** m


def some_bad(error: Number, epsilon: Number) -> bool:
    """the hypotheses' error is above eps"""
    return as_printed(error, "error", "[0, 1]") > as_epsilon(epsilon)


@claim("pac-consistent", "sure", consistent_bound, sharp_consistent_bound, needs=[some_bad])
def consistent(
    hypotheses: int = 3**10, error: Number = 0.1001, samples: int = 149, epsilon: Number = EPSILON
) -> Checks:
    """The chance that some h in H with an error above eps is consistent with m examples is at most
    |H| (1 - eps)^m, which is at most |H| exp(-m eps). If the target is in H, |H| - 1 will do. Here
    H holds the target and |H| - 1 hypotheses that err independently.
    """
    log_size = log_of_size(hypotheses, least=2)
    require(some_bad, error, epsilon)
    exact = consistent_failure(hypotheses - 1, error, samples)
    eps = as_epsilon(epsilon)
    yield probability("failure", exact, consistent_bound(log_size, samples, eps))
    yield probability("failure, sharp", exact, sharp_consistent_bound(log_size, samples, eps))
    without_target = sharp_consistent_bound(log_of_size(hypotheses - 1), samples, eps)
    yield probability("failure, sharp, |H| - 1", exact, without_target)


@formula("pac-consistent-error", "R(h_S)", "legible")
def consistent_error_bound(ln_H: Real, m: Real, delta: Real) -> Real:
    return (ln_H + log(1 / delta)) / m


def error_below_1(error: Number) -> bool:
    """the bound on the error is below 1"""
    return error < 1


@claim("pac-consistent-error", "sure", consistent_error_bound, needs=[error_below_1])
def consistent_error(hypotheses: int = 3**10, samples: int = 149, delta: Number = DELTA) -> Checks:
    """Except with probability delta, the error of every h in H that is consistent with m examples
    is at most (ln|H| + ln(1/delta)) / m. Here all of H but the target errs independently at exactly
    that rate, which is the borderline of what counts as a failure.
    """
    error = _width(consistent_error_bound, log_of_size(hypotheses, least=2), samples, delta)
    require(error_below_1, error)
    yield within_delta("failure", consistent_failure(hypotheses - 1, error, samples), delta)


@formula("pac-consistent-size", SIZE, "legible")
def consistent_size_bound(ln_H: Real, epsilon: Real, delta: Real) -> Real:
    return (ln_H + log(1 / delta)) / epsilon


@formula("pac-consistent-size-sharp", SIZE)
def sharp_consistent_size_bound(ln_H: Real, epsilon: Real, delta: Real) -> Real:
    return (ln_H + log(1 / delta)) / -log(1 - epsilon)


@claim(
    "pac-consistent-size",
    "sure",
    consistent_size_bound,
    sharp_consistent_size_bound,
    needs=[some_bad],
)
def consistent_size(
    hypotheses: int = 3**10,
    error: Number = 0.1001,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Checks:
    """With (ln|H| + ln(1/delta)) / eps examples, the chance that a consistent learner's error is
    above eps is at most delta. The sharp form divides by -ln(1 - eps) in place of eps.
    """
    log_size = log_of_size(hypotheses, least=2)
    require(some_bad, error, epsilon)
    failure = partial(consistent_failure, hypotheses - 1, error)
    sizes = [consistent_size_bound, sharp_consistent_size_bound]
    return sufficient(failure, sizes, epsilon, delta, log_size=log_size)


def consistent_sample_size(
    log_size: Number, epsilon: Number, delta: Number, *, sharp: bool = False
) -> int:
    """Return a number m of examples that is enough to learn a finite class H.

    Except with probability delta, no h in H that fits all m has an error above epsilon.

    `log_size` is ln|H|. With `sharp`, (1 - eps)^m is not rounded up to exp(-m eps).

    >>> consistent_sample_size(10 * math.log(3), epsilon=0.1, delta=0.02)
    149
    """
    bound = sharp_consistent_size_bound if sharp else consistent_size_bound
    return sample_size(bound, epsilon, delta, log_size=log_size)


# One fixed hypothesis, whose number of mistakes m R_S is binomial.


def hoeffding_failure(
    error: Number, samples: int, epsilon: Number, *, side: str = "both"
) -> Fraction:
    """Pr[|R_S - R| >= epsilon] for a hypothesis of true error R, fixed before S is drawn.

    `side` is "both", "below" for R_S <= R - epsilon, or "above" for R_S >= R + epsilon.
    """
    rate, gap = as_printed(error, "error", "[0, 1]"), as_epsilon(epsilon)
    samples = as_samples(samples, least=1)
    as_choice(side, "side", ("both", "below", "above"))
    refuse_long_numbers(samples, samples * rate.denominator.bit_length(), MAX_BINOMIAL_BITS)
    low, high = samples * (rate - gap), samples * (rate + gap)
    ways = sum(
        count
        for mistakes, count in _binomial_counts(samples, rate)
        if (side != "above" and mistakes <= low) or (side != "below" and mistakes >= high)
    )
    return Fraction(ways, rate.denominator**samples)


def _binomial_counts(samples: int, rate: Fraction) -> Iterator[tuple[int, int]]:
    """Each number of mistakes j, with B(j; m, p) times the m-th power of p's denominator."""
    wrong, right = rate.numerator, rate.denominator - rate.numerator
    if right == 0:
        yield samples, 1
        return
    count = right**samples
    for mistakes in range(samples + 1):
        yield mistakes, count
        count = count * ((samples - mistakes) * wrong) // ((mistakes + 1) * right)


@formula("pac-hoeffding-one-sided", "each tail", "reconstructed")
def one_tail_bound(m: Real, epsilon: Real) -> Real:
    return exp(-2 * m * epsilon**2)


@formula("pac-hoeffding", "both tails", "reconstructed")
def hoeffding_bound(m: Real, epsilon: Real) -> Real:
    return 2 * one_tail_bound.of(m, epsilon)


@claim("pac-hoeffding", "sure", hoeffding_bound, one_tail_bound)
def hoeffding(error: Number = 0.5, samples: int = 100, epsilon: Number = EPSILON) -> Checks:
    """For one h, fixed before m examples are drawn, the chance that its empirical error R_S is eps
    or more away from its error R is at most 2 exp(-2 m eps^2), and half that on each side.
    """
    below = hoeffding_failure(error, samples, epsilon, side="below")
    above = hoeffding_failure(error, samples, epsilon, side="above")
    eps = as_epsilon(epsilon)
    yield probability("both tails", below + above, hoeffding_bound(samples, eps))
    yield probability("lower tail", below, one_tail_bound(samples, eps))
    yield probability("upper tail", above, one_tail_bound(samples, eps))


@formula("pac-hoeffding-size", SIZE)
def hoeffding_size_bound(epsilon: Real, delta: Real) -> Real:
    return log(2 / delta) / (2 * epsilon**2)


@claim("pac-hoeffding-size", "sure", hoeffding_size_bound)
def hoeffding_size(error: Number = 0.5, epsilon: Number = EPSILON, delta: Number = DELTA) -> Checks:
    """With ln(2/delta) / (2 eps^2) examples, the chance that one fixed h has an empirical error eps
    or more away from its error is at most delta.
    """
    size = sample_size(hoeffding_size_bound, epsilon, delta)
    yield within_delta(f"failure at m = {size}", hoeffding_failure(error, size, epsilon), delta)


# Every hypothesis at once, and so any learner.


def deviation_failure(
    hypotheses: int, error: Number, samples: int, width: Number, *, side: str = "both"
) -> float:
    """The chance that some of M hypotheses has |R_S - R| > width. The inequality is strict.

    `side` is "both", "below" for R_S < R - width, or "above" for R_S > R + width.
    """
    rate, gap = as_printed(error, "error", "[0, 1]"), as_printed(width, "width", "[0, inf)")
    samples = as_samples(samples, least=1)
    as_choice(side, "side", ("both", "below", "above"))
    fewest = max(0, math.ceil(samples * (rate - gap)))
    most = min(samples, math.floor(samples * (rate + gap)))
    below = 0.0 if side == "above" else scipy.stats.binom.cdf(fewest - 1, samples, float(rate))
    above = 0.0 if side == "below" else scipy.stats.binom.sf(most, samples, float(rate))
    return float(some_of(hypotheses, below + above))


@formula("pac-uniform", FAILURE, "reconstructed")
def uniform_bound(ln_H: Real, m: Real, epsilon: Real) -> Real:
    return exp(ln_H) * hoeffding_bound.of(m, epsilon)


@claim("pac-uniform", "sure", uniform_bound)
def uniform(
    hypotheses: int = 3**10, error: Number = 0.5, samples: int = 780, epsilon: Number = EPSILON
) -> Checks:
    """The chance that some h in H has an empirical error on m examples more than eps away from its
    error is at most 2 |H| exp(-2 m eps^2).
    """
    eps = as_epsilon(epsilon)
    exact = deviation_failure(hypotheses, error, samples, eps)
    yield probability("failure", exact, uniform_bound(log_of_size(hypotheses), samples, eps))


@formula("pac-uniform-width", "|R - R_S|", "reconstructed")
def uniform_width_bound(ln_H: Real, m: Real, delta: Real) -> Real:
    return sqrt((ln_H + log(2 / delta)) / (2 * m))


@formula("pac-uniform-width-one-sided", "R - R_S")
def one_sided_width_bound(ln_H: Real, m: Real, delta: Real) -> Real:
    return sqrt((ln_H + log(1 / delta)) / (2 * m))


def width_below_1(width: float) -> bool:
    """the width w is below 1"""
    return width < 1


@claim(
    "pac-uniform-width", "sure", uniform_width_bound, one_sided_width_bound, needs=[width_below_1]
)
def uniform_width(
    hypotheses: int = 100, error: Number = 0.5, samples: int = 200, delta: Number = 0.05
) -> Checks:
    """Except with probability delta, every h in H has an empirical error R_S within
    w = sqrt((ln|H| + ln(2/delta)) / (2m)) of its error R. For R - R_S alone, ln(1/delta) will do in
    place of ln(2/delta).
    """
    for quantity, bound, side in [
        ("failure", uniform_width_bound, "both"),
        ("failure, one side", one_sided_width_bound, "below"),
    ]:
        width = _width(bound, log_of_size(hypotheses), samples, delta)
        require(width_below_1, width)
        exact = deviation_failure(hypotheses, error, samples, width, side=side)
        yield within_delta(quantity, exact, delta)


@formula("pac-uniform-size", SIZE)
def uniform_size_bound(ln_H: Real, epsilon: Real, delta: Real) -> Real:
    return (ln_H + log(2 / delta)) / (2 * epsilon**2)


@claim("pac-uniform-size", "sure", uniform_size_bound)
def uniform_size(
    hypotheses: int = 3**10, error: Number = 0.5, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Checks:
    """With (ln|H| + ln(2/delta)) / (2 eps^2) examples, the chance that some h in H has an empirical
    error more than eps away from its error is at most delta.
    """
    size = sample_size(uniform_size_bound, epsilon, delta, log_size=log_of_size(hypotheses))
    exact = deviation_failure(hypotheses, error, size, epsilon)
    yield within_delta(f"failure at m = {size}", exact, delta)


def uniform_sample_size(log_size: Number, epsilon: Number, delta: Number) -> int:
    """Return a number of examples that is enough to estimate the error of every h in H at once.

    Except with probability delta, each error R is within epsilon of the error R_S on the sample.

    `log_size` is ln|H|, so 0 gives Hoeffding's size for one fixed hypothesis.

    >>> uniform_sample_size(0, epsilon=0.1, delta=0.02)
    231
    """
    return sample_size(uniform_size_bound, epsilon, delta, log_size=log_size)


def minimiser_failure(hypotheses: int, error: Number, best_error: Number, samples: int) -> float:
    """The chance that minimising R_S picks one of M hypotheses that have this true error.

    H holds one more, with `best_error`, and ties go against it.
    """
    rate = as_printed(error, "error", "[0, 1]")
    best = as_printed(best_error, "best_error", "[0, 1]")
    samples = as_samples(samples)
    refuse_above(samples, MAX_MINIMISER_SAMPLES, of="samples", instead="use the bound alone")
    mistakes = np.arange(samples + 1)
    matched = some_of(hypotheses, scipy.stats.binom.cdf(mistakes, samples, float(rate)))
    return min(1.0, math.fsum(scipy.stats.binom.pmf(mistakes, samples, float(best)) * matched))


@formula("pac-minimiser", "R(h_S) - min R")
def minimiser_bound(ln_H: Real, m: Real, delta: Real) -> Real:
    return 2 * uniform_width_bound.of(ln_H, m, delta)


@claim("pac-minimiser", "sure", minimiser_bound, needs=[error_below_1])
def minimiser(
    hypotheses: int = 100, best_error: Number = 0.35, samples: int = 200, delta: Number = 0.05
) -> Checks:
    """Except with probability delta, a minimiser of the empirical error has an error at most
    2 sqrt((ln|H| + ln(2/delta)) / (2m)) above the least in H. Here all of H but the best errs
    independently at exactly that rate, which is the borderline of what counts as a failure.
    """
    excess = _width(minimiser_bound, log_of_size(hypotheses, least=2), samples, delta)
    error = as_printed(best_error, "best_error", "[0, 1]") + Fraction(excess)
    require(error_below_1, error)
    exact = minimiser_failure(hypotheses - 1, error, best_error, samples)
    yield within_delta("failure", exact, delta)


def some_of(hypotheses: int, chance: Any) -> Any:
    """1 - (1 - chance)^M, without losing a small chance to rounding."""
    count = as_whole_number(hypotheses, "hypotheses")
    if count > 10**MAX_LOG10_HYPOTHESES:
        raise ValueError(
            f"hypotheses can be at most 10^{MAX_LOG10_HYPOTHESES}; use the bound alone"
        )
    with np.errstate(divide="ignore"):
        return np.abs(np.expm1(float(count) * np.log1p(-np.minimum(chance, 1.0))))


def log_of_size(hypotheses: int, *, least: int = 1) -> float:
    return math.log(as_whole_number(hypotheses, "hypotheses", least=least))


def _width(bound: Formula, log_size: float, samples: int, delta: Number) -> float:
    return bound(log_size, as_samples(samples, least=1), as_printed(delta, "delta"))

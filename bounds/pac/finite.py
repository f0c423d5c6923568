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

from bounds.claims.claims import Measurements, define
from bounds.claims.conditions import condition, require
from bounds.claims.formulas import Formula
from bounds.claims.symbols import delta
from bounds.pac.exact import Number, as_printed, as_samples, refuse_long_numbers
from bounds.pac.measuring import (
    DELTA,
    EPSILON,
    epsilon,
    log_size,
    probability,
    sample_size,
    samples,
    sufficient,
    within_delta,
)
from reference.base.inputs import as_choice, as_whole_number
from reference.base.limits import refuse_above

MAX_LOG10_HYPOTHESES = 100  # so that a chance too small for a float cannot matter
MAX_MINIMISER_SAMPLES = 1_000_000
MAX_BINOMIAL_BITS = 20_000_000_000


_FAILURE = "the failure probability"
_SIZE = "a sufficient m"


# A learner that returns a consistent member of H.


def consistent_failure(hypotheses: int, error: Number, samples: int) -> float:
    """The chance that some of M hypotheses, each with this true error, is consistent."""
    rate = as_printed(error, "error", "[0, 1]")
    return float(some_of(hypotheses, scipy.stats.binom.pmf(0, as_samples(samples), float(rate))))


CONSISTENT = Formula("pac-consistent", _FAILURE, exp(log_size - samples * epsilon), "legible")
CONSISTENT_SHARP = Formula(
    "pac-consistent-sharp", _FAILURE, exp(log_size) * (1 - epsilon) ** samples, "legible"
)


@condition("the hypotheses' error is above eps")
def some_bad(error: Number, epsilon: Number) -> None:
    bad = as_printed(error, "error", "[0, 1]") > as_printed(epsilon, "epsilon")
    require(bad, "it needs error > epsilon, or no hypothesis is bad")


@define(
    "pac-consistent",
    "sure",
    "The chance that some h in H with an error above eps is consistent with m examples is at most "
    "|H| (1 - eps)^m, which is at most |H| exp(-m eps). If the target is in H, |H| - 1 will do. "
    "Here H holds the target and |H| - 1 hypotheses that err independently.",
    CONSISTENT,
    CONSISTENT_SHARP,
    needs=(some_bad,),
)
def consistent(
    hypotheses: int = 3**10, error: Number = 0.1001, samples: int = 149, epsilon: Number = EPSILON
) -> Measurements:
    log_size = log_of_size(hypotheses, least=2)
    some_bad(error, epsilon)
    exact = consistent_failure(hypotheses - 1, error, samples)
    row = partial(probability, samples=samples, epsilon=epsilon)
    yield row("failure", exact, CONSISTENT, log_size=log_size)
    yield row("failure, sharp", exact, CONSISTENT_SHARP, log_size=log_size)
    yield row(
        "failure, sharp, |H| - 1", exact, CONSISTENT_SHARP, log_size=log_of_size(hypotheses - 1)
    )


_evidence = log_size + log(1 / delta)
CONSISTENT_ERROR = Formula("pac-consistent-error", "R(h_S)", _evidence / samples, "legible")


@condition("the bound on the error is below 1")
def error_below_1(error: Number) -> None:
    require(error < 1, "the bound on the error is 1 or more")


@define(
    "pac-consistent-error",
    "sure",
    "Except with probability delta, the error of every h in H that is consistent with m examples "
    "is at most (ln|H| + ln(1/delta)) / m. Here all of H but the target errs independently at "
    "exactly that rate, which is the borderline of what counts as a failure.",
    CONSISTENT_ERROR,
    needs=(error_below_1,),
)
def consistent_error(
    hypotheses: int = 3**10, samples: int = 149, delta: Number = DELTA
) -> Measurements:
    error = _width(CONSISTENT_ERROR, log_of_size(hypotheses, least=2), samples, delta)
    error_below_1(error)
    yield within_delta("failure", consistent_failure(hypotheses - 1, error, samples), delta)


CONSISTENT_SIZE = Formula("pac-consistent-size", _SIZE, _evidence / epsilon, "legible")
CONSISTENT_SIZE_SHARP = Formula(
    "pac-consistent-size-sharp", _SIZE, _evidence / -log(1 - epsilon), "derived"
)


@define(
    "pac-consistent-size",
    "sure",
    "With (ln|H| + ln(1/delta)) / eps examples, the chance that a consistent learner's error is "
    "above eps is at most delta. The sharp form divides by -ln(1 - eps) in place of eps.",
    CONSISTENT_SIZE,
    CONSISTENT_SIZE_SHARP,
    needs=(some_bad,),
)
def consistent_size(
    hypotheses: int = 3**10,
    error: Number = 0.1001,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Measurements:
    log_size = log_of_size(hypotheses, least=2)
    some_bad(error, epsilon)
    failure = partial(consistent_failure, hypotheses - 1, error)
    sizes = [CONSISTENT_SIZE, CONSISTENT_SIZE_SHARP]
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
    formula = CONSISTENT_SIZE_SHARP if sharp else CONSISTENT_SIZE
    return sample_size(formula, epsilon, delta, log_size=log_size)


# One fixed hypothesis, whose number of mistakes m R_S is binomial.


def hoeffding_failure(
    error: Number, samples: int, epsilon: Number, *, side: str = "both"
) -> Fraction:
    """Pr[|R_S - R| >= epsilon] for a hypothesis of true error R, fixed before S is drawn.

    `side` is "both", "below" for R_S <= R - epsilon, or "above" for R_S >= R + epsilon.
    """
    rate, gap = as_printed(error, "error", "[0, 1]"), as_printed(epsilon, "epsilon")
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


_one_tail = exp(-2 * samples * epsilon**2)
HOEFFDING_ONE_SIDED = Formula("pac-hoeffding-one-sided", "each tail", _one_tail, "reconstructed")
HOEFFDING = Formula("pac-hoeffding", "both tails", 2 * _one_tail, "reconstructed")


@define(
    "pac-hoeffding",
    "sure",
    "For one h, fixed before m examples are drawn, the chance that its empirical error R_S is eps "
    "or more away from its error R is at most 2 exp(-2 m eps^2), and half that on each side.",
    HOEFFDING,
    HOEFFDING_ONE_SIDED,
)
def hoeffding(error: Number = 0.5, samples: int = 100, epsilon: Number = EPSILON) -> Measurements:
    below = hoeffding_failure(error, samples, epsilon, side="below")
    above = hoeffding_failure(error, samples, epsilon, side="above")
    row = partial(probability, samples=samples, epsilon=epsilon)
    yield row("both tails", below + above, HOEFFDING)
    yield row("lower tail", below, HOEFFDING_ONE_SIDED)
    yield row("upper tail", above, HOEFFDING_ONE_SIDED)


HOEFFDING_SIZE = Formula("pac-hoeffding-size", _SIZE, log(2 / delta) / (2 * epsilon**2), "derived")


@define(
    "pac-hoeffding-size",
    "sure",
    "With ln(2/delta) / (2 eps^2) examples, the chance that one fixed h has an empirical error eps "
    "or more away from its error is at most delta.",
    HOEFFDING_SIZE,
)
def hoeffding_size(
    error: Number = 0.5, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    size = sample_size(HOEFFDING_SIZE, epsilon, delta)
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


UNIFORM = Formula("pac-uniform", _FAILURE, exp(log_size) * HOEFFDING.expression, "reconstructed")


@define(
    "pac-uniform",
    "sure",
    "The chance that some h in H has an empirical error on m examples more than eps away from its "
    "error is at most 2 |H| exp(-2 m eps^2).",
    UNIFORM,
)
def uniform(
    hypotheses: int = 3**10, error: Number = 0.5, samples: int = 780, epsilon: Number = EPSILON
) -> Measurements:
    exact = deviation_failure(hypotheses, error, samples, as_printed(epsilon, "epsilon"))
    values = {"log_size": log_of_size(hypotheses), "samples": samples, "epsilon": epsilon}
    yield probability("failure", exact, UNIFORM, **values)


_two_sided_evidence = log_size + log(2 / delta)
UNIFORM_WIDTH = Formula(
    "pac-uniform-width", "|R - R_S|", sqrt(_two_sided_evidence / (2 * samples)), "reconstructed"
)
UNIFORM_WIDTH_ONE_SIDED = Formula(
    "pac-uniform-width-one-sided", "R - R_S", sqrt(_evidence / (2 * samples)), "derived"
)


@condition("the width w is below 1")
def width_below_1(width: float) -> None:
    require(width < 1, "the width is 1 or more")


@define(
    "pac-uniform-width",
    "sure",
    "Except with probability delta, every h in H has an empirical error R_S within w = "
    "sqrt((ln|H| + ln(2/delta)) / (2m)) of its error R. For R - R_S alone, ln(1/delta) will do in "
    "place of ln(2/delta).",
    UNIFORM_WIDTH,
    UNIFORM_WIDTH_ONE_SIDED,
    needs=(width_below_1,),
)
def uniform_width(
    hypotheses: int = 100, error: Number = 0.5, samples: int = 200, delta: Number = 0.05
) -> Measurements:
    for quantity, formula, side in [
        ("failure", UNIFORM_WIDTH, "both"),
        ("failure, one side", UNIFORM_WIDTH_ONE_SIDED, "below"),
    ]:
        width = _width(formula, log_of_size(hypotheses), samples, delta)
        width_below_1(width)
        exact = deviation_failure(hypotheses, error, samples, width, side=side)
        yield within_delta(quantity, exact, delta)


UNIFORM_SIZE = Formula("pac-uniform-size", _SIZE, _two_sided_evidence / (2 * epsilon**2), "derived")


@define(
    "pac-uniform-size",
    "sure",
    "With (ln|H| + ln(2/delta)) / (2 eps^2) examples, the chance that some h in H has an empirical "
    "error more than eps away from its error is at most delta.",
    UNIFORM_SIZE,
)
def uniform_size(
    hypotheses: int = 3**10, error: Number = 0.5, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    size = sample_size(UNIFORM_SIZE, epsilon, delta, log_size=log_of_size(hypotheses))
    exact = deviation_failure(hypotheses, error, size, epsilon)
    yield within_delta(f"failure at m = {size}", exact, delta)


def uniform_sample_size(log_size: Number, epsilon: Number, delta: Number) -> int:
    """Return a number of examples that is enough to estimate the error of every h in H at once.

    Except with probability delta, each error R is within epsilon of the error R_S on the sample.

    `log_size` is ln|H|, so 0 gives Hoeffding's size for one fixed hypothesis.

    >>> uniform_sample_size(0, epsilon=0.1, delta=0.02)
    231
    """
    return sample_size(UNIFORM_SIZE, epsilon, delta, log_size=log_size)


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


MINIMISER = Formula("pac-minimiser", "R(h_S) - min R", 2 * UNIFORM_WIDTH.expression, "derived")


@define(
    "pac-minimiser",
    "sure",
    "Except with probability delta, a minimiser of the empirical error has an error at most 2 "
    "sqrt((ln|H| + ln(2/delta)) / (2m)) above the least in H. Here all of H but the best errs "
    "independently at exactly that rate, which is the borderline of what counts as a failure.",
    MINIMISER,
    needs=(error_below_1,),
)
def minimiser(
    hypotheses: int = 100, best_error: Number = 0.35, samples: int = 200, delta: Number = 0.05
) -> Measurements:
    excess = _width(MINIMISER, log_of_size(hypotheses, least=2), samples, delta)
    error = as_printed(best_error, "best_error", "[0, 1]") + Fraction(excess)
    error_below_1(error)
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


def _width(formula: Formula, log_size: float, samples: int, delta: Number) -> float:
    samples = as_samples(samples, least=1)
    return formula(log_size=log_size, samples=samples, delta=as_printed(delta, "delta"))

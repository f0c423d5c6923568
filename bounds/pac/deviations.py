"""The tails of one fixed hypothesis's empirical error: m R_S is binomial."""

from collections.abc import Iterator
from fractions import Fraction

from bounds.pac.rationals import Number, as_printed, as_samples, refuse_long_numbers
from reference.support.inputs import as_choice

MAX_BINOMIAL_BITS = 20_000_000_000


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

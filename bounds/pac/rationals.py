"""Numbers as fractions, because in floating point |60/100 - 0.5| >= 0.1 is false."""

from collections.abc import Mapping
from fractions import Fraction
from numbers import Rational
from typing import Any

from reference.numerics.rational import as_fraction
from reference.support.inputs import as_number, as_whole_number
from reference.support.limits import refuse_above

Number = float | Fraction

MAX_SAMPLES = 10**9
MAX_BITS = 1_000_000
MAX_BITS_IN_ALL = 200_000_000


def as_printed(value: Any, name: str, interval: str = "(0, 1)") -> Fraction:
    """A float counts as the shortest decimal that gives it, which is what its author typed."""
    as_number(value, name, interval)
    return as_fraction(value) if isinstance(value, Rational) else Fraction(str(value))


def as_samples(samples: Any, *, least: int = 0) -> int:
    count = as_whole_number(samples, "samples", least=least)
    refuse_above(count, MAX_SAMPLES, of="samples", instead="use the bound alone")
    return count


def refuse_long_numbers(terms: int, bits: int, limit: int = MAX_BITS_IN_ALL) -> None:
    """Refuse a sum of `terms` whole numbers, each `bits` long, that would take many seconds."""
    instead = "use fewer samples, a smaller problem or shorter decimals"
    refuse_above(bits, MAX_BITS, of="bits for an exact probability", instead=instead)
    refuse_above(terms * bits, limit, of="bits of exact arithmetic", instead=instead)


def power_sum(coefficients: Mapping[int, int], total: int, samples: int) -> Fraction:
    """The sum of c (w / total)^m over the items w: c, which is where inclusion-exclusion ends.

    (w / total)^m is the chance that all m draws fall in a set of weight w.
    """
    refuse_long_numbers(len(coefficients), samples * total.bit_length())
    top = sum(times * weight**samples for weight, times in coefficients.items() if times)
    return Fraction(top, total**samples)

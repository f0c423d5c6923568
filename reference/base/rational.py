"""Reads a number exactly."""

from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any


def as_fraction(value: Any) -> Fraction:
    """A float counts at its binary value; a `Fraction` or a `Decimal` at its own."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return Fraction(value if isinstance(value, Decimal) else float(value))

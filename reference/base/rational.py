"""Reads a number exactly."""

from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any


def as_fraction(value: Any) -> Fraction:
    """A float that prints in at most 12 digits stands for that decimal, and any other for itself.

    >>> as_fraction(0.7), as_fraction(2**-30)
    (Fraction(7, 10), Fraction(1, 1073741824))
    """
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        return Fraction(value)
    typed = Decimal(f"{float(value):.12g}")
    return Fraction(typed if float(typed) == float(value) else float(value))

"""The numerical constants, certified by interval arithmetic. Each also fails when made bolder."""

import re
from pathlib import Path

import pytest
import sympy
from mpmath import iv
from sympy import Rational, exp, log

from bounds.ours.risk import certified_risk_bound, finite_risk_bound, sharp_risk_bound
from bounds.paper.linear_rates import margin_count_bound
from tests.bounds.proofs.rates import (
    R,
    T,
    chernoff_exponent,
    confidence,
    count,
    margin_count_constants,
)

ERRATA = Path(__file__).parents[3] / "docs/paper.md"


def enclosure(term):
    """An interval that holds the value, with every rounding made outwards."""
    if term.is_Rational:
        return iv.mpf(term.p) / term.q
    if term is sympy.E:
        return +iv.e
    parts = [enclosure(part) for part in term.args]
    operations = {
        sympy.Add: lambda *terms: sum(terms),
        sympy.Mul: lambda *factors: iv.fprod(factors),
        sympy.Pow: pow,
        log: iv.log,
        exp: iv.exp,
    }
    return operations[term.func](*parts)


def is_certain(left, right):
    """left <= right, for every value in their intervals."""
    return enclosure(sympy.S(right - left)).a >= 0


def swaps_are_free(weight, price):
    """exp(b (p - w q)) + exp(b (q - w p)) <= 2 at the corners of the square, with b = 1/price."""
    return all(
        is_certain(exp((p - weight * q) / price) + exp((q - weight * p) / price), 2)
        for p in (0, 1)
        for q in (0, 1)
    )


@pytest.mark.parametrize(
    "formula",
    [sharp_risk_bound, finite_risk_bound, certified_risk_bound],
    ids=lambda formula: formula.id,
)
def test_the_sharper_risk_may_have_2_and_2_08_but_no_less(formula):
    halvings = {one: 0 for one in formula.expression.free_symbols if one.name == "halvings"}
    bound = (T * formula.expression.subs(halvings)).expand(log=False)
    weight, price = bound.coeff(R), bound.coeff(confidence)
    assert swaps_are_free(weight, price)
    assert not swaps_are_free(weight, price - Rational(1, 100))
    assert not swaps_are_free(weight - Rational(1, 100), price)


def margin_count_is_covered(factor, rate, last):
    """Chernoff's bounds sum to at most factor exp(-rate lambda), and so delta', up to `last`."""
    a, b = margin_count_constants()
    # The counts k > b lambda give a geometric series, which is largest if it starts at b lambda.
    ratio = exp(chernoff_exponent(a, b, count).diff(count))
    first_rate = -chernoff_exponent(a, b, b * confidence) / confidence
    return [
        is_certain(1, factor * (1 - ratio)),
        is_certain(rate, first_rate.expand(log=False)),
        # factor delta'^(rate - 1) rises with delta', so the last delta' decides.
        is_certain(1, rate) and is_certain(log(factor) + (rate - 1) * log(last), 0),
        is_certain(1 / a, last),  # from 1/a on, the martingale's bound takes over
    ]


def printed_constants():
    pattern = r"\$([\d.]+) e\^\{-([\d.]+)\\lambda\}\$.*?up to \$\\delta' = ([\d.]+)\$"
    found = re.search(pattern, ERRATA.read_text(encoding="utf-8"), flags=re.DOTALL)
    return [Rational(number) for number in found.groups()]


def test_the_constants_in_the_proof_of_margin_count_are_right():
    assert all(margin_count_is_covered(*printed_constants()))


def test_they_do_not_cover_a_smaller_margin_count(monkeypatch):
    smaller = Rational(99, 100) * margin_count_bound.expression
    monkeypatch.setitem(vars(margin_count_bound), "expression", smaller)
    assert not all(margin_count_is_covered(*printed_constants()))


@pytest.mark.parametrize(("position", "step"), [(0, "-0.001"), (1, "0.001"), (2, "0.01")])
def test_none_of_them_can_be_bolder_in_its_last_digit(position, step):
    constants = printed_constants()
    constants[position] += Rational(step)
    assert not margin_count_is_covered(*constants)[position]

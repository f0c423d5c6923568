"""The facts that the proofs assume, on drawn values, with real logarithms to 60 digits."""

from dataclasses import replace
from itertools import product
from random import Random

import mpmath
import pytest
import sympy
from hypothesis import settings
from sympy import Rational, log, sqrt

from tests.bounds.proofs import facts
from tests.bounds.proofs.facts import FACTS, x, y

ROUNDING = 1e-50
EDGES = [-2, -1, 0, 0.5, 1, 2]


def _values(letters):
    """Every mix of a few edges, where facts are tight, then values from 2^-10 to 2^10."""
    yield from product(EDGES, repeat=len(letters))
    random = Random(0)
    for _ in range(5 * settings().max_examples):
        drawn = [random.choice([-1, 1, 1, 1]) * 2 ** random.uniform(-10, 10) for _ in letters]
        yield drawn
        yield [round(value) for value in drawn]
        # A tangent is wrong first beside the point where it touches.
        yield [random.choice(EDGES) + value / 2**10 for value in drawn]


def _test_of(relation, letters):
    sides = sympy.lambdify(letters, list(relation.args), "mpmath")

    def holds(values):
        left, right = map(mpmath.mpf, sides(*values))  # a complex value is an error
        close = abs(left - right) <= ROUNDING * max(abs(left), abs(right))
        return {
            "==": close,
            "<=": close or left < right,
            ">=": close or left > right,
            ">": not close and left > right,
        }[relation.rel_op]

    return holds


def outcomes(fact):
    """Whether the fact's conclusion holds, at each drawn value that meets its conditions."""
    *conditions, conclusion = (_test_of(one, fact.letters) for one in [*fact.when, fact.then])
    with mpmath.workdps(60):
        drawn = ([mpmath.mpf(value) for value in values] for values in _values(fact.letters))
        return [conclusion(one) for one in drawn if all(holds(one) for holds in conditions)]


@pytest.mark.parametrize("fact", FACTS, ids=lambda fact: fact.name)
def test_the_fact_holds(fact):
    found = outcomes(fact)
    assert len(found) >= 50
    assert all(found)


@pytest.mark.parametrize(
    "wrong",
    [
        replace(facts.log_tangent, then=log(x) <= log(y) + Rational(99, 100) * (x / y - 1)),
        replace(facts.log_rises, then=log(y) > log(x)),
        replace(facts.power_rises, when=[x > 0, x <= y]),
        replace(facts.below_floor, when=[x <= y]),
        replace(facts.below_root, then=x <= sqrt(y) - Rational(1, 10**9)),
    ],
    ids=lambda fact: fact.name,
)
def test_a_wrong_fact_is_noticed(wrong):
    assert not all(outcomes(wrong))

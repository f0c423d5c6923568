from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import comb, exp

import numpy as np
import pytest

import bounds
from bounds.pac import chosen
from reference.pac import minimise_empirical_risk


@pytest.mark.parametrize(("error", "epsilon"), [("1/2", "1/4"), ("1/3", "1/6"), ("3/4", "1/2")])
def test_the_chance_is_that_of_the_minimiser_run_on_every_sample(error, epsilon):
    error, epsilon, total = Fraction(error), Fraction(epsilon), 0
    for cells in product((0, 1), repeat=8):
        predictions = np.reshape(cells, (2, 4))
        mistakes = int(predictions[minimise_empirical_risk(predictions, [0] * 4)].sum())
        if abs(Fraction(mistakes, 4) - error) >= epsilon:
            total += error ** sum(cells) * (1 - error) ** (8 - sum(cells))
    assert chosen.chosen_failure(2, error, 4, epsilon) == pytest.approx(float(total), rel=1e-12)


def test_the_chosen_hypothesis_breaks_hoeffdings_bound_and_keeps_the_uniform_one():
    tail = Fraction(sum(comb(200, mistakes) for mistakes in range(71)), 2**200)
    exact = float(1 - (1 - tail) ** 1000 + tail**1000)
    first, second = bounds.claim("pac-chosen").evaluate()
    assert (first.status, second.status, second.vacuous) == ("holds", "holds", False)
    assert (first.observed, first.bound) == pytest.approx((2 * exp(-9), exact))
    assert (second.observed, second.bound) == pytest.approx((exact, 2000 * exp(-9)))


def test_one_hypothesis_is_no_counterexample():
    rows = bounds.claim("pac-chosen").evaluate(hypotheses=1)
    assert [row.status for row in rows] == ["not-applicable", "holds"]


def test_each_row_can_fail(monkeypatch):
    tightened = replace(chosen.uniform_bound, expression=chosen.uniform_bound.expression / 25)
    monkeypatch.setattr(chosen, "uniform_bound", tightened)
    assert [row.status for row in chosen.chosen.evaluate()] == ["holds", "violated"]
    monkeypatch.setattr(chosen, "some_of", lambda _, chance: chance)  # as if h were fixed
    assert [row.status for row in chosen.chosen.evaluate()] == ["violated", "holds"]

"""How a formula is declared, evaluated and printed."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import mpmath
import numpy as np
import pytest
from sympy import E, exp, floor, log, sqrt

import bounds
from bounds.claims.formula import Formula, formula
from bounds.claims.letters import LETTERS, symbol, symbols

dimension, size, stages, threshold = symbols("d T L eps_l")


def of(expression, id="trial"):
    return Formula(id, "nothing", expression, "legible")


@pytest.mark.parametrize("letter", LETTERS)
def test_sympy_assumes_just_what_the_range_says(letter):
    _, within, _, _ = LETTERS[letter]
    least = float(within[1:].split(",")[0])
    assert least >= 0
    assert symbol(letter).is_nonnegative
    assert bool(symbol(letter).is_positive) == (least > 0 or within[0] == "(")


def test_a_keyword_has_one_letter():
    assert len({keyword for keyword, *_ in LETTERS.values()}) == len(LETTERS)


def test_a_formula_takes_its_letters_in_order_or_by_keyword():
    ratio = formula("ratio", "nothing")(lambda m, d: m / d)
    assert ratio(6, 3) == ratio(6, dimension=3) == ratio(dimension=3, samples=6) == 2
    assert ratio.of(dimension, size) == dimension / size
    with pytest.raises(ValueError, match="takes dimension, samples"):
        ratio(6, 3, 1)
    with pytest.raises(ValueError, match="given samples twice"):
        ratio(6, 3, samples=9)


def test_a_formula_is_frozen():
    with pytest.raises(FrozenInstanceError):
        of(size).expression = dimension


def test_a_formula_inside_another_is_evaluated_in_full_and_printed_by_name():
    nested = of(threshold**stages).where("L", of(size + 1, id="inner"), id="outer")
    assert (nested.id, nested.provenance) == ("outer", "derived")
    assert nested.parameters == {"size": "T", "threshold": "eps_l"}
    assert nested(size=3, threshold=3) == 81
    assert nested.text == "eps_l^L, where L is inner"
    assert nested.latex == r"\epsilon_\ell^{L}, \quad L = \text{inner}"
    assert repr(nested) == repr(Formula("outer", "nothing", nested.expression, "derived"))


def test_the_text_keeps_the_shape_of_the_expression():
    assert of(E * size).text == "T*e"
    # Both print as k, and must not cancel.
    first, second = symbols("k terms")
    assert of(first / second).text == "k/k"


def test_rounding_does_not_slip_at_a_whole_number():
    for power in range(1, 30):
        exponent = of(floor(log(size, 3)))
        found = [exponent(size=3**power + step) - power for step in (-1, 0, 1)]
        assert found == [-1, 0, 0]


def test_whole_numbers_are_not_rounded_to_floats():
    assert of(size - dimension)(size=10**30 + 1, dimension=10**30) == 1


@pytest.mark.parametrize("expression", [1 / (size - 2), sqrt(size - 3)], ids=str)
def test_a_pole_or_a_complex_value_is_refused(expression):
    with pytest.raises(ValueError, match="'trial' is not defined at"):
        of(expression)(size=2)


def test_missing_and_surplus_keywords_are_listed():
    with pytest.raises(ValueError, match=r"takes size; it was given none$"):
        of(size)()
    with pytest.raises(ValueError, match=r"takes no keywords; it was given size$"):
        of(E)(size=1)


def test_on_arrays():
    assert of(size / dimension).on_arrays(size=np.array([3, 6]), dimension=3).tolist() == [1, 2]


def test_threads_neither_set_mpmaths_precision_nor_depend_on_it(monkeypatch):
    stages = bounds.formula("lemma-13")  # it has a root that is found outside sympy
    known = {"dimension": 2, "size": 10**6, "alpha": 1, "delta_prime": 0.05, "epsilon0": 1}
    difference, changes = of(exp(log(size)) - dimension), []

    def work(_):
        small = difference(size=10**30 + 1, dimension=10**30)
        return small, stages(**known), bounds.pac.rectangle_sample_size(0.1, 0.02)

    expected = (1, work(0)[1], 212)  # 40 ln 200 = 211.9
    with mpmath.workdps(3), monkeypatch.context() as patch, ThreadPoolExecutor(4) as threads:
        for name in ("prec", "dps"):
            spy = property(getattr(mpmath.MPContext, name).fget, lambda *to: changes.append(to))
            patch.setattr(mpmath.MPContext, name, spy)
        assert set(threads.map(work, range(8))) == {expected}
    assert changes == []


def test_a_formula_and_a_claim_pickle_after_they_were_called():
    bound, claim = bounds.formula("lemma-10"), bounds.claim("lemma-25")
    value, report = bound(dimension=3, threshold=0.1), claim.evaluate([[1, 0], [0, 1]])
    bound, claim = pickle.loads(pickle.dumps((bound, claim)))
    assert bound(dimension=3, threshold=0.1) == value
    assert claim.evaluate([[1, 0], [0, 1]]) == report

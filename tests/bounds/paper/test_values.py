import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

from bounds import formula
from bounds.catalogue import FORMULAS


def test_the_acceptance_values():
    common = {"size": 10_000, "delta": 0.05}
    first, fourth = (formula("width-linear")(stage=stage, **common) for stage in (1, 4))
    threshold = formula("threshold")(stage=1, width=first)
    assert first == pytest.approx(6.2138982, abs=5e-8)
    assert threshold == pytest.approx(0.08046479, abs=5e-9)
    assert formula("lemma-10")(dimension=3, threshold=threshold) == pytest.approx(
        9340.9046, abs=5e-5
    )
    assert formula("theorem-11")(dimension=3, stages=4, width=fourth) == pytest.approx(
        1684185.87, abs=5e-3
    )
    assert formula("theorem-12")(dimension=3, stages=4, width=fourth) == pytest.approx(
        631593.70, abs=5e-3
    )
    covering = formula("width-covering")(stage=2, pseudo_dimension=2, **common)
    assert covering**2 == pytest.approx(388.93215, abs=5e-6)


@pytest.mark.parametrize(
    ("dimension", "threshold", "longest"),
    [(1, 0.1, 252), (2, 0.08, 800), (5, 0.04, 7937), (1, 2, 0), (1, 1, 2), (1, 1e-30, math.inf)],
)
def test_the_longest_greedy_stage(dimension, threshold, longest):
    assert formula("stage-greedy")(dimension=dimension, threshold=threshold) == longest


@pytest.mark.parametrize("dimension", [1, 3, 40])
def test_bisection_finds_the_first_step_that_a_scan_finds(dimension):
    scores = [math.nan, 1.0, 1.0]
    for step in range(3, 3000):
        earlier, picks = scores[step // 2 + 1], step - step // 2
        scores.append(
            min(earlier, math.expm1(dimension / picks * math.log1p(picks * earlier / dimension)))
        )
    for threshold in np.sqrt(np.geomspace(scores[-1] * 1.01, 0.99, 25)):
        first = next(
            step for step, score in enumerate(scores) if score * (1 + 1e-9) <= threshold**2
        )
        assert formula("stage-greedy")(dimension=dimension, threshold=threshold) == first - 1


def test_lemma_13_at_alpha_zero_in_closed_form():
    # 3 (T + 1) e^2 = d, so e = 1/16.
    known = {"dimension": 3, "size": 255, "alpha": 0, "delta_prime": math.exp(-1)}
    assert formula("lemma-13")(epsilon0=1, **known) == pytest.approx(6)
    assert formula("lemma-13")(epsilon0=1 / 64, **known) == pytest.approx(8)


def test_a_floor_at_a_whole_number_does_not_slip():
    known = {"dimension": 3, "alpha": 0, "epsilon0": 1, "delta_prime": 0.5}
    for power in range(1, 25):
        assert formula("theorem-1-stages")(size=3 * 4**power, **known) == 2 + power
        assert formula("theorem-1-stages")(size=3 * 4**power - 1, **known) == 1 + power


def test_a_hard_margin_and_huge_arguments():
    assert formula("margin-count")(
        size=9, margin=0.5, alpha=math.inf, delta_prime=math.exp(-2)
    ) == pytest.approx(6)
    assert formula("rate-risk")(alpha=math.inf) == -1
    assert formula("theorem-11")(dimension=1, stages=600, width=2) == math.inf
    assert formula("lemma-18")(diversity_dimension=Fraction(5, 4), threshold=Fraction(1, 10)) == 125


def test_number_text_and_latex_come_from_one_expression():
    lemma = formula("lemma-10")
    values = {
        symbol: {"dimension": 3, "threshold": sympy.Rational(2, 25)}[symbol.name]
        for symbol in lemma.expression.free_symbols
    }
    assert lemma(dimension=3, threshold=0.08) == pytest.approx(float(lemma.expression.subs(values)))
    assert str(lemma) == "8*d*log(1/eps_l)/eps_l^2"
    assert (
        lemma.latex == r"\frac{8 d \log{\left(\frac{1}{\epsilon_\ell} \right)}}{\epsilon_\ell^{2}}"
    )
    assert formula("corollary-22").text.endswith("where L is lemma-21")
    for one in FORMULAS.values():
        assert one.text
        assert one.latex.count("{") == one.latex.count("}")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"dimension": 3}, "takes dimension, threshold"),
        ({"dimension": 3, "threshold": 0.1, "size": 4}, "takes dimension, threshold"),
        ({"dimension": 3, "threshold": 0}, "threshold"),
        ({"dimension": "3", "threshold": 0.1}, "dimension"),
    ],
)
def test_bad_arguments_are_named(values, cause):
    with pytest.raises(ValueError, match=cause):
        formula("lemma-10")(**values)

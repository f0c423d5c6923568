"""The steps of the proofs that lead from one formula to the next, done by sympy."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sympy import (
    Max,
    Min,
    Rational,
    Symbol,
    expand_log,
    floor,
    log,
    oo,
    simplify,
    solve,
    summation,
)

import bounds
import reference
from bounds.framework.symbols import (
    ACCURACY,
    THRESHOLD,
    alpha,
    delta_prime,
    dimension,
    diversity_dimension,
    epsilon0,
    margin,
    omega,
    regret,
    size,
    stage,
    stages,
    threshold,
    width,
)
from bounds.paper.algorithm_1 import LEMMA_10, THEOREM_11, THEOREM_12
from bounds.paper.algorithm_1_rates import (
    EQUATION_7,
    INVERSE_CRITICAL_MARGIN,
    MARGIN_COUNT,
    RATE_LABELS,
    RATE_RISK,
    RATE_RISK_BY_LABELS,
    RATE_STAGES,
    STAGES,
    THEOREM_28,
)
from bounds.paper.algorithm_2 import (
    COROLLARY_22_REGRET,
    LEMMA_18,
    LEMMA_21,
    REMARK_5,
    THEOREM_3,
    THEOREM_19,
    THEOREM_20,
    zeta,
)

index = Symbol("index", integer=True, positive=True)


def over_stages(term):
    return summation(term.subs(stage, index), (index, 1, stages))


def is_zero(expression):
    return simplify(expand_log(expression, force=True)) == 0


# K_l and log(1/eps_l) never fall with l, so the last stage's values serve for all.
LAST_LOG = log(1 / THRESHOLD.expression.subs(stage, stages))
LINEAR_LENGTH = LEMMA_10.expression.subs(log(1 / threshold), LAST_LOG).subs(
    threshold, THRESHOLD.expression
)
NONLINEAR_LENGTH = LEMMA_18.expression.subs(threshold, THRESHOLD.expression)
# On E, a point that survives stage l has a true margin of at most the test plus the fit's error.
SURVIVOR = 2 * ACCURACY.expression


@pytest.mark.parametrize(
    ("length", "theorem"),
    [(LINEAR_LENGTH, THEOREM_11), (NONLINEAR_LENGTH, THEOREM_19)],
)
def test_stage_lengths_sum_to_the_label_bound(length, theorem):
    assert is_zero(over_stages(length) - theorem.expression * (1 - 4**-stages))


@pytest.mark.parametrize(
    ("length", "weight", "theorem"),
    [
        (LINEAR_LENGTH, dimension, THEOREM_12),
        (NONLINEAR_LENGTH, omega, THEOREM_20),
    ],
)
def test_queried_and_remaining_points_sum_to_the_regret_bound(length, weight, theorem):
    queried = over_stages(SURVIVOR.subs(stage, stage - 1) * length)
    remaining = SURVIVOR.subs(stage, stages) * weight * 4 ** (stages - 1)
    assert is_zero(queried - (theorem.expression - remaining) * (1 - 2**-stages))


def test_theorem_20_is_within_the_papers_form_from_a_width_of_one_quarter():
    printed = 2 ** (stages + 4) * width**2 * diversity_dimension
    spare = printed - THEOREM_20.expression.subs(omega, diversity_dimension)
    assert solve(spare, width) == [Rational(1, 4)]


def test_the_stopping_rule_and_the_margin_count_give_equation_7():
    # Stage L - 1 did not stop, so d 4^(L-2) points survived it, with margins of at most 2^(2-L).
    level = SURVIVOR.subs(stage, stages - 1)
    survivors = dimension * 4 ** (stages - 2)
    slack = (MARGIN_COUNT.expression.subs(margin, level) - survivors) * level**2
    assert is_zero((slack - (EQUATION_7.expression.subs(margin, level) - dimension)).expand())


def test_equation_7_gives_the_bound_on_the_critical_margin():
    # Eq. 7 over d eps^2 says what 1/eps^2 is. That grows with eps, which is at most `largest`.
    inverse_square = (EQUATION_7.expression / (dimension * margin**2)).expand()
    largest = (dimension / (3 * size)) ** (1 / (alpha + 2))
    assert is_zero(log(EQUATION_7.expression.subs({delta_prime: 1, margin: largest}) / dimension))
    bound = INVERSE_CRITICAL_MARGIN**2
    assert is_zero(inverse_square.subs(size, 0) - bound.subs(size, 0))
    leading = inverse_square.subs({delta_prime: 1, margin: largest}) / bound.subs(delta_prime, 1)
    assert is_zero(log(leading))


def stages_at(level, units):
    """The L at which survivors of stage L - 1, `units` margins to a unit, reach `level`."""
    (found,) = solve(log(units * SURVIVOR.subs(stage, stages - 1) / level), stages)
    return found


@pytest.mark.parametrize(
    "values",
    [(1, 10**6, 1, 1), (3, 50, 0, 1), (2, 10**9, 4, 0.01), (5, 10**4, 30, 0.9), (7, 3, 1, 1)],
)
def test_the_stage_bounds_are_where_survivors_reach_the_critical_margin(values):
    known = {
        **dict(zip((dimension, size, alpha, epsilon0), values, strict=True)),
        delta_prime: Rational(1, 20),
    }
    by_rule = 2 + log(size / dimension, 4)  # d 4^(L-2) <= T
    for formula, units, least in [(STAGES, 1, -oo), (LEMMA_21, 2, 1)]:
        critical = 1 / INVERSE_CRITICAL_MARGIN.subs(dimension, units**2 * dimension)
        by_noise = stages_at(margin, units).subs(margin, Min(critical, epsilon0).subs(known))
        expected = floor(Min(by_noise, Max(least, by_rule.subs(known))).evalf())
        assert formula.expression.subs(omega, dimension).subs(known).evalf() == pytest.approx(
            expected
        )


def exponent(expression, of):
    """The power of `of` in an expression that is a pure power of it."""
    return simplify(of * expand_log(log(expression), force=True).diff(of))


def at_the_stage_bound(expression, weight):
    """Up to logarithms and constants: K and log(2^L K) are held fixed, and delta' is 1."""
    grows_as = INVERSE_CRITICAL_MARGIN.subs(delta_prime, 1).subs(dimension, weight)
    without_logs = expression.replace(log, lambda _: 1)
    return simplify(without_logs.subs(stages, log(grows_as, 2)))


def test_the_exponents_of_the_rates():
    labels = exponent(at_the_stage_bound(THEOREM_11.expression, dimension), size)
    risk = exponent(at_the_stage_bound(THEOREM_12.expression, dimension) / size, size)
    assert is_zero(labels - RATE_LABELS.expression)
    assert is_zero(risk - RATE_RISK.expression)
    assert is_zero(risk / labels - RATE_RISK_BY_LABELS.expression)
    assert is_zero(
        exponent(at_the_stage_bound(2**stages, dimension), size) - RATE_STAGES.expression
    )


def test_remark_4_the_best_omega_is_of_the_order_of_dim():
    labels = at_the_stage_bound(THEOREM_19.expression, omega)
    assert is_zero(exponent(labels, omega) + RATE_LABELS.expression)
    risk = at_the_stage_bound(THEOREM_20.expression, omega)
    (best,) = solve(simplify(omega * risk.diff(omega) / risk), omega)
    assert not (best / diversity_dimension).has(diversity_dimension, size)
    assert is_zero(
        exponent(risk.subs(omega, diversity_dimension), diversity_dimension) + RATE_RISK.expression
    )


def test_remark_5():
    growing = {omega: size**zeta, diversity_dimension: size**zeta}
    labels = at_the_stage_bound(THEOREM_19.expression, omega).subs(growing)
    risk = at_the_stage_bound(THEOREM_20.expression, omega).subs(growing) / size
    assert is_zero(exponent(risk, size) / exponent(labels, size) - REMARK_5.expression)
    assert is_zero(REMARK_5.expression.subs(zeta, 0) - RATE_RISK_BY_LABELS.expression)


def test_theorem_3_pays_for_a_mistake_what_it_adds_to_the_risk():
    # One point with f* = 0.9, labelled -1: the chance of error is 0.9 where it could be 0.1.
    problem = reference.Problem(
        function_class=reference.FiniteClass([[0.9]]), truth=reference.Truth([0.9])
    )
    trace = reference.run_nonlinear(problem.function_class, [1], empty_stage="repaired")
    mistaken = replace(trace, predictions=np.array([-1]))
    row, _ = bounds.claim("theorem-20").evaluate(mistaken, problem)
    risk_per_regret = (0.9 - 0.1) / row.observed

    known = {"size": 500, "omega": 3, "alpha": 1, "epsilon0": 1, "delta_prime": 0.1, "width": 2}

    def rise_with_dim(formula, **more):
        low, high = (formula(diversity_dimension=dim, **known, **more) for dim in (1, 2))
        return high - low

    added_risk = risk_per_regret * rise_with_dim(COROLLARY_22_REGRET)
    price = THEOREM_28.expression.diff(regret).subs(size, known["size"])
    assert rise_with_dim(THEOREM_3, pseudo_dimension=7) == pytest.approx(float(price * added_risk))


def test_theorem_3_by_hand():
    # T = omega allows L = 2, so R = 2^5 * 3^2 * 5 + 2 * 8 = 1456, which is 2912 in margins.
    # V = 2 gives (8 e)^2 labellings of 16 points, and log(1/delta') = 1.
    found = THEOREM_3(
        size=8,
        omega=8,
        width=3,
        diversity_dimension=5,
        pseudo_dimension=2,
        alpha=1,
        epsilon0=1,
        delta_prime=1 / math.e,
    )
    assert found == pytest.approx((11_648 + 22 + 22 + 11 * math.log(64)) / 8, rel=1e-12)

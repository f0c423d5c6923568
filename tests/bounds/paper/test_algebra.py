"""The steps of the proofs that lead from one formula to the next, done by sympy."""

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

from bounds.framework.symbols import (
    alpha,
    delta_prime,
    dimension,
    diversity_dimension,
    epsilon0,
    margin,
    omega,
    pseudo_dimension,
    regret,
    size,
    stage,
    stages,
    threshold,
    width,
)
from bounds.framework.widths import ACCURACY, THRESHOLD
from bounds.paper import linear, nonlinear, rates
from bounds.paper.implicit import EQUATION_7
from bounds.paper.rates import zeta

index = Symbol("index", integer=True, positive=True)


def over_stages(term):
    return summation(term.subs(stage, index), (index, 1, stages))


def is_zero(expression):
    return simplify(expand_log(expression, force=True)) == 0


# K_l and log(1/eps_l) never fall with l, so the last stage's values serve for all.
LAST_LOG = log(1 / THRESHOLD.expression.subs(stage, stages))
LINEAR_LENGTH = linear.LEMMA_10.expression.subs(log(1 / threshold), LAST_LOG).subs(
    threshold, THRESHOLD.expression
)
NONLINEAR_LENGTH = nonlinear.LEMMA_18.expression.subs(threshold, THRESHOLD.expression)
# On E, a point that survives stage l has a true margin of at most the test plus the fit's error.
SURVIVOR = 2 * ACCURACY.expression


@pytest.mark.parametrize(
    ("length", "theorem"),
    [(LINEAR_LENGTH, linear.THEOREM_11), (NONLINEAR_LENGTH, nonlinear.THEOREM_19)],
)
def test_stage_lengths_sum_to_the_label_bound(length, theorem):
    assert is_zero(over_stages(length) - theorem.expression * (1 - 4**-stages))


@pytest.mark.parametrize(
    ("length", "weight", "theorem"),
    [
        (LINEAR_LENGTH, dimension, linear.THEOREM_12),
        (NONLINEAR_LENGTH, omega, nonlinear.THEOREM_20),
    ],
)
def test_queried_and_remaining_points_sum_to_the_regret_bound(length, weight, theorem):
    queried = over_stages(SURVIVOR.subs(stage, stage - 1) * length)
    remaining = SURVIVOR.subs(stage, stages) * weight * 4 ** (stages - 1)
    assert is_zero(queried - (theorem.expression - remaining) * (1 - 2**-stages))


def test_theorem_20_is_within_the_papers_form_from_a_width_of_one_quarter():
    printed = 2 ** (stages + 4) * width**2 * diversity_dimension
    spare = printed - nonlinear.THEOREM_20.expression.subs(omega, diversity_dimension)
    assert solve(spare, width) == [Rational(1, 4)]


def test_the_stopping_rule_and_the_margin_count_give_equation_7():
    # Stage L - 1 did not stop, so d 4^(L-2) points survived it, with margins of at most 2^(2-L).
    level = SURVIVOR.subs(stage, stages - 1)
    survivors = dimension * 4 ** (stages - 2)
    slack = (linear.MARGIN_COUNT.expression.subs(margin, level) - survivors) * level**2
    assert is_zero((slack - (EQUATION_7.expression.subs(margin, level) - dimension)).expand())


def test_equation_7_gives_the_bound_on_the_critical_margin():
    # Eq. 7 over d eps^2 says what 1/eps^2 is. That grows with eps, which is at most `largest`.
    inverse_square = (EQUATION_7.expression / (dimension * margin**2)).expand()
    largest = (dimension / (3 * size)) ** (1 / (alpha + 2))
    assert is_zero(log(EQUATION_7.expression.subs({delta_prime: 1, margin: largest}) / dimension))
    bound = linear.INVERSE_CRITICAL_MARGIN**2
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
    for formula, units, least in [(linear.STAGES, 1, -oo), (nonlinear.LEMMA_21, 2, 1)]:
        critical = 1 / linear.INVERSE_CRITICAL_MARGIN.subs(dimension, units**2 * dimension)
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
    grows_as = linear.INVERSE_CRITICAL_MARGIN.subs(delta_prime, 1).subs(dimension, weight)
    without_logs = expression.replace(log, lambda _: 1)
    return simplify(without_logs.subs(stages, log(grows_as, 2)))


def test_the_exponents_of_the_rates():
    labels = exponent(at_the_stage_bound(linear.THEOREM_11.expression, dimension), size)
    risk = exponent(at_the_stage_bound(linear.THEOREM_12.expression, dimension) / size, size)
    assert is_zero(labels - rates.LABELS.expression)
    assert is_zero(risk - rates.RISK.expression)
    assert is_zero(risk / labels - rates.RISK_BY_LABELS.expression)
    assert is_zero(
        exponent(at_the_stage_bound(2**stages, dimension), size) - rates.STAGES.expression
    )


def test_remark_4_the_best_omega_is_of_the_order_of_dim():
    labels = at_the_stage_bound(nonlinear.THEOREM_19.expression, omega)
    assert is_zero(exponent(labels, omega) + rates.LABELS.expression)
    risk = at_the_stage_bound(nonlinear.THEOREM_20.expression, omega)
    (best,) = solve(simplify(omega * risk.diff(omega) / risk), omega)
    assert not (best / diversity_dimension).has(diversity_dimension, size)
    assert is_zero(
        exponent(risk.subs(omega, diversity_dimension), diversity_dimension) + rates.RISK.expression
    )


def test_remark_5():
    growing = {omega: size**zeta, diversity_dimension: size**zeta}
    labels = at_the_stage_bound(nonlinear.THEOREM_19.expression, omega).subs(growing)
    risk = at_the_stage_bound(nonlinear.THEOREM_20.expression, omega).subs(growing) / size
    assert is_zero(exponent(risk, size) / exponent(labels, size) - rates.REMARK_5.expression)
    assert is_zero(rates.REMARK_5.expression.subs(zeta, 0) - rates.RISK_BY_LABELS.expression)


def test_theorem_3_is_theorem_28_for_twice_the_regret():
    doubled = {dimension: pseudo_dimension, regret: 2 * nonlinear.COROLLARY_22_REGRET.expression}
    assert (
        nonlinear.THEOREM_3.expression - linear.THEOREM_28.expression.subs(doubled)
    ).expand() == 0

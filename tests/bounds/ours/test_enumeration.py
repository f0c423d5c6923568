"""The likely claims' exact chances of failure, on tiny pools, and wrong constants that they expose.

A simulation at delta = 0.05 is too slack to tell a wrong constant from a right one.
"""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom
from sympy import Rational, log

import bounds
import reference
from bounds.claims import widths
from bounds.claims.letters import symbol
from bounds.claims.run import view
from bounds.ours import forecast, plausible, risk
from reference import FiniteClass, Problem, Truth, counted, fast

FAN = [[1, 0], [1, 0], [1, 0], [0.9, 0.1], [0.8, -0.2], [0.3, 0.4]]
# A pool with w*, or a class whose first row is f*; then the run's settings.
CASES = {
    "picks that follow the labels": (FAN, [0.3, -0.2], {"width": 0.9, "delta": 0.9}),
    "short rows": ([[0.02], [0.03]], [1], {"width": 50, "delta": 0.9}),
    "axes": (np.eye(6), [0] * 6, {"delta": 0.9}),
    "one point": ([[1]] * 7, [0], {"delta": 0.1}),
    "three rivals": ([[0.5] * 3, [1, 1, 1], [0, 1, 1], [0, 0, 1]], None, {"delta": 0.36}),
    "three rivals, caught": ([[0.5] * 3, [1, 1, 1], [0, 1, 1], [0, 0, 1]], None, {"delta": 0.45}),
    "a class with stages": (
        np.repeat([[0.6], [0.9], [0.4], [0.1]], 6, axis=1),
        None,
        {"width": 0.5, "omega": 0.3, "delta": 0.9},
    ),
}


@cache
def outcomes(name):
    """Every labelling of the pool: its chance, its run and the problem."""
    table, weights, given = CASES[name]
    table = np.array(table, dtype=float)
    if weights is None:
        subject, run = FiniteClass(table), reference.run_nonlinear
        problem = Problem(function_class=subject, truth=Truth(table[0]))
    else:
        subject, run = table, reference.run_linear
        problem = Problem(pool=table, truth=Truth((1 + table @ weights) / 2, weights=weights))
        given = {**given, "classifier": "ridge"}
    ups, every = problem.truth.probabilities, np.array([*product([-1, 1], repeat=problem.size)])
    chances = np.where(every > 0, ups, 1 - ups).prod(axis=1)
    return [(p, run(subject, y, **given), problem) for p, y in zip(chances, every, strict=True)]


def failure(claim_id, runs, delta_prime=0.05):
    claim, total = bounds.claim(claim_id), 0
    assert sum(chance for chance, *_ in runs) == pytest.approx(1)
    for chance, trace, problem in runs:
        statuses = {row.status for row in claim.rows(view(trace, problem, delta_prime))}
        assert statuses <= {"holds", "unlucky"}
        total += chance * ("unlucky" in statuses)
    return total


@pytest.mark.parametrize("name", CASES)
def test_no_claim_fails_more_often_than_delta(name):
    runs, allowed = outcomes(name), CASES[name][2]["delta"]
    if CASES[name][1] is None:
        assert failure("certified-class", runs) <= allowed
    else:
        assert failure("narrow-width", runs) <= allowed
        assert failure("certified-regret", runs) <= failure("ellipsoid", runs) <= allowed
    refuted = sum(chance for chance, *run in runs if bounds.certify(*run).model_refuted)
    assert refuted <= allowed


@pytest.mark.parametrize("name", ["picks that follow the labels", "a class with stages"])
def test_the_labels_change_what_is_asked_for(name):
    assert len({trace.label_count for _, trace, _ in outcomes(name)}) > 1


def test_the_chance_for_a_class_can_come_near_delta():
    assert failure("certified-class", outcomes("three rivals, caught")) == 3 / 8


def spoil(monkeypatch, module, name, change):
    formula = getattr(module, name)
    monkeypatch.setattr(module, name, replace(formula, expression=change(formula.expression)))


@pytest.mark.parametrize(
    ("claim_id", "module", "name", "change", "case"),
    [
        ("ellipsoid", plausible, "squared_radius", lambda e: e - Rational(1, 2), "short rows"),
        ("ellipsoid", plausible, "squared_radius", lambda e: e - symbol("growth") * 0.7, "axes"),
        (
            "ellipsoid",
            plausible,
            "squared_radius",
            lambda e: e - 2.0 * log(1 / symbol("delta")) * 0.999,
            "one point",
        ),
        ("narrow-width", widths, "narrow_width", lambda e: e / 2, "one point"),
        ("certified-class", plausible, "likelihood_ratio_bound", lambda e: e * 0.8, "three rivals"),
    ],
)
def test_a_wrong_constant_fails_too_often(claim_id, module, name, change, case, monkeypatch):
    spoil(monkeypatch, module, name, change)
    assert failure(claim_id, outcomes(case)) > CASES[case][2]["delta"]


@cache
def pools():
    """Every pool of 20 draws. The first function is wrong on a point that has the chance 1/4."""
    atoms = Problem(function_class=FiniteClass([[1, 0], [1, 1]]), truth=Truth([1, 1]))
    drawn = counted.draw(20, atoms, [3, 1])
    problems = [replace(drawn, counts=np.array([20 - rare, rare])) for rare in range(21)]
    runs = [counted.run(one, delta=1e-9) for one in problems]
    return list(zip(binom.pmf(range(21), 20, 1 / 4), runs, problems, strict=True))


@pytest.mark.parametrize("claim_id", ["risk-sharp", "certified-risk"])
def test_the_risk_over_every_pool(claim_id, monkeypatch):
    assert failure(claim_id, pools(), 0.5) == pytest.approx(0.75**20)
    assert failure(claim_id, pools(), 0.003) == 0
    spoil(monkeypatch, risk, "finite_risk_bound", lambda bound: bound / 3)
    assert failure(claim_id, pools(), 0.003) > 0.003


@cache
def linear_pools():
    """Every pool of 100 draws: 0, or x = 1 with the chance 1/5. Only the sure label -1 is asked."""
    atoms = Problem(pool=[[0], [1]], truth=Truth([0.5, 0], weights=[-1]))
    drawn = counted.draw(100, atoms, [4, 1])
    problems = [replace(drawn, counts=np.array([100 - ones, ones])) for ones in range(101)]
    runs = [counted.run(one, eta=0.9, delta=1e-12, classifier="ridge") for one in problems]
    return list(zip(binom.pmf(range(101), 100, 1 / 5), runs, problems, strict=True))


@pytest.mark.parametrize(
    ("claim_id", "name"),
    [("risk-sharp", "sharp_risk_bound"), ("certified-risk", "certified_risk_bound")],
)
def test_the_linear_risk_over_every_pool(claim_id, name, monkeypatch):
    """Only the pool of zeros has a risk, of 1/5. Its chance is twice what is allowed."""
    allowed = 0.8**100 / 2
    assert failure(claim_id, linear_pools(), allowed) == 0
    spoil(monkeypatch, risk, name, lambda bound: bound / 3.2)
    assert failure(claim_id, linear_pools(), allowed) > allowed + 1e-12


@cache
def label_counts():
    """Every count of +1 in the stages that decide N, on 300 copies of a point of margin 0.51.

    A stage's fit reads its own labels alone, so the first stages that go on are all alike.
    """
    truth = Truth([0.755] * 300, weights=[0.51], alpha=np.inf, epsilon0=0.505)
    problem = Problem(pool=np.ones((300, 1)), truth=truth)

    def run(*ups):
        left = iter([*ups, 0])

        def oracle(picks):
            return np.where(np.arange(len(picks)) < next(left), 1, -1)

        return fast.run_linear(problem.pool, oracle, delta=0.2, width="narrow", classifier="ridge")

    half = len(run().stages[0].queried) // 2
    first, second = (len(stage.queried) for stage in run(half).stages[:2])
    starts = [(binom.pmf(ups, first, 0.755), run(ups)) for ups in range(first + 1)]
    goes_on = sum(chance for chance, trace in starts if not len(trace.stages[0].confident))
    ends = [(chance, trace) for chance, trace in starts if len(trace.stages[0].confident)]
    ends += [(goes_on * binom.pmf(ups, second, 0.755), run(half, ups)) for ups in range(second + 1)]
    return [(chance, trace, problem) for chance, trace in ends]


@pytest.mark.thorough
def test_the_forecast_over_every_labelling(monkeypatch):
    assert 0 < failure("label-forecast", label_counts(), 0.01) <= 0.21
    longest = forecast.longest_stage
    monkeypatch.setattr(forecast, "longest_stage", lambda *given: 0.85 * longest(*given))
    assert failure("label-forecast", label_counts(), 0.01) > 0.21


def test_the_price_of_a_swap_is_just_enough():
    price = bounds.formula("risk-sharp-finite")(regret=0, functions=1, size=1, delta_prime=1 / np.e)
    first, second = np.meshgrid(*[np.linspace(0, 1, 21)] * 2)

    def worst(price):
        return (np.exp((first - 2 * second) / price) + np.exp((second - 2 * first) / price)).max()

    assert worst(price) <= 2 < worst(price - 0.01)

"""The longest greedy stage, and the forecast of a whole run's labels."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import bounds
import reference
from bounds.ours import forecast, greedy
from reference import fast, problems

LONGEST = bounds.formula("stage-greedy-2")


def test_the_worked_values():
    stages = [(1, 0.1), (2, 0.08), (5, 0.04), (1, 2), (1, 1e-30)]
    found = [LONGEST(dimension=dimension, threshold=eps) for dimension, eps in stages]
    assert found == [109, 327, 3163, 0, math.inf]
    found = [bounds.forecast_labels(size=size, dimension=2, alpha=1) for size in (10_000, 1e6)]
    assert (found, type(found[1])) == ([6744, 162617], int)
    assert bounds.forecast_labels(size=10_000, dimension=10, alpha=1) == 10_000


def first_stage(pool, threshold):
    trace = reference.run_linear(pool, np.ones(len(pool)), width=0.5 / threshold)
    return bounds.claim("stage-greedy-2").evaluate(trace, pool).rows[0]


def test_d_over_eps_squared_is_no_bound():
    row = first_stage([[1, 0], [0, 0.85], [-0.72, 0.68], [-0.72, -0.68]], 0.72)
    assert 2 / 0.72**2 < row.observed == 4 <= row.bound


def test_rows_that_rounding_left_too_long_are_allowed_for():
    row = first_stage(np.eye(3) * (1 + 2**-23), 1 + 1e-8)
    assert LONGEST(dimension=3, threshold=1 + 1e-8) < row.observed == 3 <= row.bound


def test_no_generated_stage_is_longer():
    ratios = []

    @settings(max_examples=60)
    @example(dimension=1, directions=12, threshold=0.25, seed=2)  # 16 picks, against a bound of 21
    @given(st.integers(1, 4), st.integers(1, 12), st.floats(0.25, 0.99), st.integers(0, 2**32))
    def holds(dimension, directions, threshold, seed):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(directions, dimension))
        rows *= (rng.choice([0.8, 0.9, 1, 1], directions) / np.linalg.norm(rows, axis=1))[:, None]
        row = first_stage(rows.repeat(20, axis=0), threshold)
        assert row.status == "holds"
        ratios.append(row.ratio)

    holds()
    assert max(ratios) > 0.75


def test_a_long_stage_comes_within_one_percent():
    assert 0.99 < first_stage(np.ones((2600, 1)), 0.02).ratio <= 1


@pytest.mark.parametrize(("dimension", "threshold"), [(1, 0.003), (50, 0.02), (100_000, 0.9)])
def test_strides_overstate_a_long_stage_by_under_one_percent(dimension, threshold, monkeypatch):
    in_strides = greedy.longest_stage(dimension, threshold)
    monkeypatch.setattr(greedy, "_MOST_SINGLE_STEPS", math.inf)
    assert 1 < in_strides / greedy.longest_stage.__wrapped__(dimension, threshold) < 1.01


@pytest.mark.parametrize("chance", [0, 1 / 64, 1 / 4, 1 / 2, 1])
@pytest.mark.parametrize("tail", [1e-12, 0.05, 0.9])
def test_the_quantile_against_rationals(chance, tail):
    exact = Fraction(chance)
    masses = [math.comb(60, n) * exact**n * (1 - exact) ** (60 - n) for n in range(61)]
    least = next(n for n in range(61) if sum(masses[n + 1 :]) <= tail)
    assert forecast._binomial_quantile(60, chance, tail) == least


@pytest.mark.parametrize(
    ("size", "chance", "tail"), [(10**10, 0.3, 1e-9), (2 * 10**10, 0.9, 0.05), (10**12, 2e-3, 0.9)]
)
def test_the_quantile_of_a_large_pool_against_a_sum_of_its_masses(size, chance, tail):
    reach = 10 * int(math.sqrt(size * chance * (1 - chance)))
    counts = np.arange(int(size * chance) - reach, int(size * chance) + reach)
    masses = np.cumprod((size - counts + 1) / counts * (chance / (1 - chance)))
    at_least = np.cumsum(masses[::-1])[::-1] / masses.sum()
    assert forecast._binomial_quantile(size, chance, tail) == counts[at_least > tail][-1]


def test_the_largest_pool_has_one_forecast_under_every_scipy():
    # Half of an even number of fair coins is their median, by symmetry.
    assert forecast._binomial_quantile(2**53, 0.5, 0.5) == 2**52
    # This is what betainc gives in scipy 1.17. Earlier versions are 2 million away.
    assert bounds.forecast_labels(size=2**53, dimension=2, alpha=0.01) == 8_026_676_521_649_130


def test_a_hard_margin_costs_only_the_stages_that_reach_it():
    # Margins of at least 1/4 may outlast stage 3, where they equal the bound, but not stage 4.
    widths = [bounds.formula("width-linear")(stage=n, size=1e9, delta=0.05) for n in range(1, 5)]
    stages = [LONGEST(dimension=3, threshold=2.0**-n / width) for n, width in enumerate(widths, 1)]
    known = {"size": 1e9, "dimension": 3, "alpha": math.inf, "epsilon0": 0.25}
    assert bounds.forecast_labels(**known) == sum(stages)


def test_the_limit_is_two_to_the_53():
    assert bounds.forecast_labels(size=2**53, dimension=2, alpha=0) == 2**53
    # The labels grow as T^(1/2) at alpha = 2, times a logarithm.
    small, large = (bounds.forecast_labels(size=2**n, dimension=2, alpha=2) for n in (43, 53))
    assert 32 < large / small < 40


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("size", value) for value in (0, 2.5, "9", math.inf)],
        ("dimension", 0),
        ("alpha", -1),
        ("alpha", math.nan),
        ("epsilon0", 2),
        ("delta", 0),
        ("delta_prime", 1),
        ("width", 2),
        ("width", "finite"),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        bounds.forecast_labels(**{"size": 100, "dimension": 2, "alpha": 1, name: value})


def test_a_pool_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="2\\^53"):
        bounds.forecast_labels(size=1e16, dimension=2, alpha=1)


@pytest.mark.parametrize("width", ["paper", "narrow"])
@pytest.mark.parametrize(
    "size", [10**4, *(pytest.param(10**n, marks=pytest.mark.thorough) for n in (5, 6))]
)
def test_the_forecast_is_within_three_times_the_real_count(size, width):
    problem = problems.linear(size, 2, alpha=1)
    trace = fast.run_linear(problem.pool, problem.labels, width=width)
    foreseen = bounds.forecast_labels(size=size, dimension=2, alpha=1, width=width)
    assert trace.label_count <= foreseen <= 3 * trace.label_count
    assert bounds.claim("label-forecast").evaluate(trace, problem).rows[0].bound == foreseen

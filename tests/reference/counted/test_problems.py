"""The samplers against exact laws, and the problems against their definitions."""

import math
from dataclasses import FrozenInstanceError
from functools import partial

import numpy as np
import pytest
from scipy import stats

from reference import (
    FiniteClass,
    LinearClass,
    Problem,
    Truth,
    counted,
    diversity_dimension,
    diversity_dimension_bracket,
)
from reference.counted import sampling
from reference.counted.sampling import binomial, multinomial
from reference.running.trace import Classifier

LIMIT = 2**53
ONE_POINT = Problem(pool=[[1.0]], truth=Truth([0.5]))
TWO_POINTS = Problem(pool=[[1], [-1]], truth=Truth([1, 0]))
BIG = counted.draw(1e7, ONE_POINT, [1])


def chi_square_p_value(draws, law):
    edges = np.unique(law.ppf(np.linspace(0.01, 0.99, 40)))
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    return stats.chisquare(observed, len(draws) * np.diff([0, *law.cdf(edges), 1])).pvalue


@pytest.mark.parametrize("mean", [100, 1000])
def test_a_rare_event_in_2_to_the_53_trials_is_poisson(mean):
    trials, chances = np.full(40_000, LIMIT), np.full(40_000, mean / LIMIT)
    rng = np.random.default_rng(0)
    assert chi_square_p_value(binomial(rng, trials, chances), stats.poisson(mean)) > 1e-3
    failures = LIMIT - binomial(rng, trials, 1 - chances)
    assert chi_square_p_value(failures, stats.poisson(mean)) > 1e-3


def test_a_common_event_is_normal_and_as_often_odd_as_even():
    draws = binomial(np.random.default_rng(0), np.full(20_000, LIMIT), np.full(20_000, 0.4))
    standard = (draws - 0.4 * LIMIT) / np.sqrt(0.24 * LIMIT)
    assert stats.kstest(standard, "norm").pvalue > 1e-3
    assert stats.binomtest(int((draws % 2).sum()), len(draws)).pvalue > 1e-3


def test_light_atoms_beside_a_heavy_one_get_their_share():
    masses = np.array([100 / LIMIT] * 9999 + [0.0, 1.0])
    counts = multinomial(np.random.default_rng(0), LIMIT, masses)
    assert (counts.sum(), counts[-2]) == (LIMIT, 0)
    assert chi_square_p_value(counts[:-2], stats.poisson(100)) > 1e-3


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
def test_the_ladder_meets_equation_2_within_one_rung(alpha):
    problem = counted.ladder(1e12, 3, alpha=alpha, rungs=8)
    margins = np.abs(problem.atoms.pool @ problem.truth.weights)
    assert np.linalg.norm(problem.atoms.pool, axis=1).max() <= 1 + 1e-15
    assert margins == pytest.approx(np.abs(2 * problem.truth.probabilities - 1), abs=1e-15)
    for level in np.geomspace(1e-6, 0.99, 50):
        mass = problem.masses[margins < level].sum()
        assert 2 ** (-alpha / 8) * level**alpha <= mass <= level**alpha


def test_only_small_margins_leave_the_axis_of_a_rare_direction():
    problem = counted.ladder(1e9, 3, rare=0.01)
    margins = problem.atoms.pool @ problem.truth.weights
    off_axis = np.linalg.norm(problem.atoms.pool - np.outer(margins, problem.truth.weights), axis=1)
    assert ((off_axis > 1e-9) == (np.abs(margins) <= 0.01)).all()


def test_the_fan_holds_the_truth_and_a_turn_of_it_at_every_scale():
    problem = counted.fan(1e6, margin=0.25)
    values, truth = problem.atoms.function_class.values, problem.truth
    weights = np.linalg.lstsq(problem.atoms.pool, 2 * values.T - 1)[0].T
    turns = np.angle((weights @ [1, 1j]) / (truth.weights @ [1, 1j]))
    scales = 2.0 ** -np.arange(28)
    assert sorted(turns) == pytest.approx(sorted([0, *scales, *-scales]), abs=1e-12)
    assert np.array_equal(values[np.abs(turns).argmin()], truth.probabilities)
    assert np.abs(2 * truth.probabilities - 1).min() == pytest.approx(0.25)
    assert (truth.alpha, truth.epsilon0, problem.atoms.size) == (np.inf, 0.25, 1024)


def test_excess_risk_is_the_mass_times_the_margin_of_the_wrong_atoms():
    truth = Truth([0.9, 0.4, 0.75])
    linear = counted.draw(5, Problem(pool=[[1], [0.5], [-1]], truth=truth), [2, 1, 1])
    assert linear.truth.excess_risk(Classifier(None, [1.0])) == pytest.approx(0.2 / 4 + 0.5 / 4)
    finite = FiniteClass([[1, 0, 1], [0, 0.4, 0.5]])
    problem = counted.draw(5, Problem(function_class=finite, truth=truth), [2, 1, 1])
    assert problem.truth.excess_risk(Classifier(None, function=1)) == pytest.approx(0.8 / 2)


@pytest.mark.parametrize("seed", range(6))
def test_the_bracket_holds_the_exact_dimension_of_the_expanded_pool(seed):
    values = np.random.default_rng(seed).integers(0, 9, (4, 4)) / 8
    atoms = Problem(function_class=FiniteClass(values), truth=Truth(values[0]))
    problem = counted.draw(14, atoms, [4, 2, 1, 0], seed=seed)
    expanded = FiniteClass(values.repeat(problem.counts, axis=1))
    low, high = problem.dimension_bracket
    assert 0.75 * diversity_dimension(expanded) < low <= diversity_dimension(expanded)
    assert high == pytest.approx(diversity_dimension_bracket(expanded)[1])


def test_the_linear_bracket_is_that_of_the_expanded_pool():
    problem = counted.ladder(500, 3, rungs=2)
    expanded = LinearClass(problem.atoms.pool.repeat(problem.counts, axis=0))
    assert problem.dimension_bracket == pytest.approx(diversity_dimension_bracket(expanded))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: counted.ladder(LIMIT + 1, 2), r"2\^53"),
        (lambda: counted.fan(1e300), r"2\^53"),
        (lambda: counted.ladder(2.5, 2), "whole number"),
        (lambda: counted.ladder(float("inf"), 2), "whole number"),
        (lambda: counted.ladder(10, 33), "limit is 32"),
        (lambda: counted.ladder(10, 2, rungs=10**9), "needs 17,000,000,000 atoms.* is 50,000;"),
        (lambda: counted.draw(10, ONE_POINT, [1], seed=-1), "seed"),
        (lambda: counted.ladder(10, 2, rare=0), "rare"),
        (lambda: counted.fan(10, alpha=1, margin=0.5), "not both"),
        (lambda: counted.fan(1e15, rungs=512), "pairs of functions.* is 20,000,000;"),
        (lambda: counted.draw(10, Problem(pool=[[1]]), [1]), "with a truth"),
        (lambda: counted.draw(10, Problem(pool=[[2]], truth=Truth([1])), [1]), "longer than 1"),
        (lambda: counted.draw(10, ONE_POINT, [0]), "not all 0"),
        (lambda: counted.draw(10, TWO_POINTS, [1, -0.5]), "none negative"),
        (lambda: counted.draw(10, ONE_POINT, [1, 1]), "must be 1 numbers"),
        (lambda: counted.run(ONE_POINT), "counted.ladder"),
        (lambda: counted.run(counted.ladder(1e7, 2), eta=0), "is 1,000,000; raise eta"),
        (lambda: counted.run(counted.ladder(1e7, 2), eta=1e-9), "raise eta"),
        (lambda: counted.run(counted.ladder(10, 2), eta=1), "eta"),
        (lambda: counted.run(counted.ladder(10, 2), omega=3), "Algorithm 2"),
        (lambda: counted.expand(counted.run(counted.fan(9)), counted.fan(9, seed=1)), "another"),
        (lambda: counted.expand(counted.run(BIG), BIG), "limit is 1,000,000;"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("gap", [1, 0.4, 0.01])
@pytest.mark.parametrize("copies", [1, 16, 17, 19, 40, 10**5])
def test_the_lower_end_on_one_atom_is_the_sum_over_its_copies(gap, copies):
    atom = Problem(function_class=FiniteClass([[0], [gap]]), truth=Truth([0]))
    low, _ = counted.draw(copies, atom, [1]).dimension_bracket
    dimension = math.fsum(1 / (gap**-2 + np.arange(copies)))  # every ordering is the same
    assert dimension - 2e-10 < low < dimension


def test_the_bracket_keeps_a_gap_of_one_float():
    atom = Problem(function_class=FiniteClass([[0.75], [0.75 + 2**-53]]), truth=Truth([0.75]))
    bracket = counted.draw(3, atom, [1]).dimension_bracket
    assert bracket == pytest.approx((3 * 2**-106, 3 * 2**-106), rel=1e-9, abs=0)


def test_the_defaults_are_the_documented_ones():
    ladder, fan = counted.ladder(1e6, 2), counted.fan(1e6)
    for problem, rungs in ((ladder, 256), (fan, 32)):
        assert abs(problem.atoms.pool[rungs] @ problem.truth.weights) == pytest.approx(0.5)
    assert ladder.counts.tolist() == counted.ladder(1e6, 2, seed=0).counts.tolist()
    assert fan.counts.tolist() == counted.fan(1e6, seed=0).counts.tolist()
    coin = partial(counted.draw, 1e9, TWO_POINTS, [1, 1])
    assert coin().counts[0] == coin(seed=0).counts[0] != coin(seed=1).counts[0]
    assert fan.atoms.function_class.pseudo_dimension_bound == 2  # it is linear, in the plane


@pytest.mark.parametrize(("size", "stages"), [(341, 2 + 5), (342, 3 + 5)])
def test_the_ladder_goes_ten_halvings_past_the_last_stage(size, stages):
    # At alpha = 3, (3 T)^(1/5) passes 2^2 between these sizes.
    assert counted.ladder(size, 2, alpha=3, rungs=1).atoms.size == stages + 10


def test_masses_may_be_in_any_units():
    for unit in (1e-320, 5e307):
        assert counted.draw(4, TWO_POINTS, [unit, 3 * unit]).masses.tolist() == [0.25, 0.75]


def test_a_linear_classifier_has_an_excess_risk_beside_a_finite_class():
    atoms = Problem(pool=[[1], [-1]], function_class=FiniteClass([[1, 0]]), truth=Truth([1, 0.75]))
    assert counted.draw(4, atoms, [3, 1]).truth.excess_risk(Classifier(None, [1.0])) == 0.5 / 4


def test_a_ladder_has_both_labels_and_w_star_gives_their_chances():
    problem = counted.ladder(100, 3, rungs=8)
    chances = problem.truth.probabilities
    assert chances == pytest.approx((1 + problem.atoms.pool @ problem.truth.weights) / 2)
    assert 0.3 < np.mean(chances > 0.5) < 0.7


def test_an_atom_whose_margin_is_just_rare_leaves_the_axis():
    problem = counted.ladder(100, 2, rare=0.5, rungs=1)
    off_axis = problem.atoms.pool[:2] @ (problem.truth.weights[::-1] * [-1, 1])
    assert (np.abs(off_axis) > 1e-9).tolist() == [False, True]  # at margins 1 and 1/2


@pytest.mark.parametrize("trials", [2, 3, 6, 7])
def test_halving_keeps_the_binomial_law_where_one_trial_would_show(trials, monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_FOR_NUMPY", 1)
    draws = binomial(np.random.default_rng(0), np.full(20_000, trials), np.full(20_000, 0.45))
    expected = 20_000 * stats.binom.pmf(range(trials + 1), trials, 0.45)
    assert stats.chisquare(np.bincount(draws), expected).pvalue > 1e-3


def test_a_problem_is_frozen_and_equal_only_to_itself():
    problem = counted.draw(4, TWO_POINTS, [1, 1])
    assert len({problem, problem, counted.draw(4, TWO_POINTS, [1, 1])}) == 2
    with pytest.raises(FrozenInstanceError):
        problem.counts = None


def test_neighbours_with_no_mass_get_nothing():
    assert multinomial(np.random.default_rng(0), 5, np.array([0, 0, 1.0])).tolist() == [0, 0, 5]

"""Exact failure probabilities against the learners themselves: on all samples, and at random."""

import math
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from bounds.pac.conjunctions import conjunction_chain_failure, conjunction_failure
from bounds.pac.exact import error_on_random_target, learner_failure
from bounds.pac.finite import consistent_failure, minimiser_failure
from bounds.pac.rectangles import rectangle_failure
from bounds.pac.universal import universal_failure
from reference.pac import (
    CNF,
    DNF,
    Conjunction,
    learn_cnf,
    learn_conjunction,
    learn_dnf,
    learn_rectangle,
    learn_subset,
    minimise_empirical_risk,
)
from tests.reference.pac.formulas import cube, literal_lists

uniform_bound = dict.fromkeys(product([0, 1], repeat=3), Fraction(1, 8))
SKEWED = {point: Fraction(at, 28) for at, point in enumerate(uniform_bound)}
RUNS = [1500, pytest.param(40_000, marks=pytest.mark.thorough)]


def over_all_samples(learn, target, distribution, samples, epsilon):
    points, chances = np.array(list(distribution)), np.array(list(distribution.values()))
    labels = target.predict(points)
    failure = 0
    for drawn in map(list, product(range(len(points)), repeat=samples)):
        wrong = learn(points[drawn], labels[drawn]).predict(points) != labels
        failure += math.prod(chances[drawn]) * (sum(chances[wrong]) > epsilon)
    assert 0 < failure < 1
    return failure


@pytest.mark.parametrize("length", range(4))
@pytest.mark.parametrize("samples", [3, pytest.param(4, marks=pytest.mark.thorough)])
def test_conjunctions_on_every_sample(length, samples):
    target = Conjunction(3, [-1, 2, 3][:length])
    expected = over_all_samples(learn_conjunction, target, uniform_bound, samples, Fraction(1, 10))
    assert conjunction_failure(3, length, samples, 0.1) == expected


@pytest.mark.parametrize("literals", [[], [-2]])
def test_the_chain_on_every_sample(literals):
    target, epsilon = Conjunction(3, literals), Fraction(1, 7)  # some errors are just this
    expected = over_all_samples(learn_conjunction, target, SKEWED, 3, epsilon)
    assert conjunction_chain_failure(target, 3, epsilon, SKEWED) == expected


@pytest.mark.parametrize(
    ("learn", "target"),
    [
        (partial(learn_dnf, terms=2), DNF(3, [[1, 2], [3]])),
        (partial(learn_cnf, clause_size=2), CNF(3, [[1, 2], [-1, 3]])),
        (learn_subset, DNF(3, [[1]])),
    ],
)
def test_subsets_stand_for_every_sample(learn, target):
    expected = over_all_samples(learn, target, SKEWED, 3, Fraction(1, 4))
    assert learner_failure(learn, target, 0.25, SKEWED)(3) == expected


def test_the_universal_class_on_every_sample():
    expected = over_all_samples(learn_subset, Conjunction(3, []), uniform_bound, 3, Fraction(5, 8))
    assert universal_failure(3, 3, 0.625) == expected
    failure = learner_failure(learn_subset, Conjunction(3, []), 0.1)
    assert universal_failure(3, 45, 0.1) == failure(45)


@given(
    literal_lists(4, 2),
    st.dictionaries(st.tuples(*[st.integers(0, 1)] * 4), st.integers(1, 9), min_size=1, max_size=6),
    st.integers(0, 40),
)
def test_the_chain_follows_the_learner_on_long_samples(literals, weights, samples):
    target = Conjunction(4, literals)
    expected = learner_failure(learn_conjunction, target, 0.1, weights)(samples)
    assert conjunction_chain_failure(target, samples, 0.1, weights) == expected


def test_to_give_no_answer_is_to_fail():
    assert learner_failure(lambda *_: None, Conjunction(2, [1]), 0.9)(10) == 1


@pytest.mark.parametrize("variables", [1, 2, pytest.param(3, marks=pytest.mark.thorough)])
def test_on_a_random_target_each_unseen_point_is_a_coin_toss(variables):
    unseen = (1 - Fraction(1, 2**variables)) ** 4
    assert error_on_random_target(learn_subset, variables, 4) == unseen / 2


def test_independent_hypotheses_on_every_sample():
    errors = [Fraction(2, 5), Fraction(2, 5), Fraction(1, 4)]
    consistent = picked = 0
    for table in cube(9).reshape(-1, 3, 3):
        chance = math.prod(
            error if wrong else 1 - error
            for error, row in zip(errors, table, strict=True)
            for wrong in row
        )
        consistent += chance * (0 in table[:2].sum(axis=1))
        picked += chance * (minimise_empirical_risk(table, [0, 0, 0]) != 2)
    assert consistent_failure(2, 0.4, 3) == pytest.approx(float(consistent), rel=1e-13)
    assert minimiser_failure(2, 0.4, 0.25, 3) == pytest.approx(float(picked), rel=1e-13)


def assert_frequency(fails, runs, exact):
    random = np.random.default_rng(0)
    failures = sum(bool(fails(random)) for _ in range(runs))
    assert 0.1 < exact < 0.9
    assert binomtest(failures, runs, float(exact)).pvalue > 1e-3


@pytest.mark.parametrize("runs", RUNS)
@pytest.mark.parametrize(("power", "samples"), [(1, 50), (2, 35)])
def test_rectangles_at_random(runs, power, samples):
    """Each coordinate has the distribution function x^power, and the target has mass 1/4."""

    def fails(random):
        points = random.random((samples, 2)) ** (1 / power)
        box = learn_rectangle(points, (np.abs(points**power - 0.45) <= 0.25).all(axis=1))
        sides = [(box.left, box.right), (box.bottom, box.top)]
        covered = math.prod(high**power - low**power if low < high else 0 for low, high in sides)
        return 0.25 - covered > 0.1

    assert_frequency(fails, runs, rectangle_failure(0.25, samples, 0.1))


@pytest.mark.parametrize("runs", RUNS)
def test_conjunctions_at_random(runs):
    def fails(random):
        points = random.integers(2, size=(30, 10))
        learned = learn_conjunction(points, points[:, :3].all(axis=1))
        return 2**-3 - (2 ** -len(learned.literals) if points[:, :3].all(1).any() else 0) > 0.1

    assert_frequency(fails, runs, conjunction_failure(10, 3, 30, 0.1))


@pytest.mark.parametrize("runs", RUNS)
def test_the_universal_class_at_random(runs):
    def fails(random):
        learned = learn_subset(random.integers(2, size=(40, 4)), np.ones(40))
        return np.mean(~learned.predict(cube(4))) > 0.1

    assert_frequency(fails, runs, universal_failure(4, 40, 0.1))


@pytest.mark.parametrize("runs", RUNS)
def test_the_minimiser_at_random(runs):
    def fails(random):
        table = random.random((21, 50)) < np.array([[0.4]] * 20 + [[0.25]])
        return minimise_empirical_risk(table, np.zeros(50)) != 20

    assert_frequency(fails, runs, minimiser_failure(20, 0.4, 0.25, 50))

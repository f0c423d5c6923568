"""Counted runs against the ordinary ones, the judge, closed forms and rational arithmetic."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import reference
from reference import FiniteClass, Problem, Truth, counted
from reference.classes.linear import RidgeClass
from reference.classes.svm import grouped_soft_margin
from reference.conformance import validate
from reference.counted.runs import _final_model
from reference.counted.selection import select_rounds
from reference.counted.trace import CountedStage, CountedTrace
from tests.examples import is_lively

LIMIT = 2**53
exact = np.frompyfunc(Fraction, 1, 1)


def few_functions(size, seed):
    points = np.linspace(0, 1, 41)
    values = np.clip(0.5 + 1.5 * (points - np.linspace(0.3, 0.7, 5)[:, None]), 0, 1)
    atoms = Problem(function_class=FiniteClass(values), truth=Truth(values[2]))
    return counted.draw(size, atoms, 1 + points, seed=seed)


def on_atoms(size, pool, probabilities, masses=None):
    atoms = Problem(pool=pool, truth=Truth(probabilities))
    return counted.draw(size, atoms, np.ones(len(pool)) if masses is None else masses)


SMALL = {
    "ladder": (lambda seed: counted.ladder(1500, 2, seed=seed, rungs=8), {}),
    "rare": (lambda seed: counted.ladder(900, 4, rare=0.5, seed=seed, rungs=4), {"width": 2}),
    "fan": (lambda seed: counted.fan(200, seed=seed, rungs=4), {"width": 1.5, "omega": 2}),
    "ramps": (lambda seed: few_functions(1500, seed), {"width": "finite", "delta": 0.3}),
    "printed": (lambda seed: few_functions(3000, seed), {"empty_stage": "repaired"}),
}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.thorough) for s in (1, 2))]
)
@pytest.mark.parametrize("name", SMALL)
def test_a_small_run_is_the_ordinary_one_when_greedy_and_admissible_otherwise(name, seed):
    make, settings = SMALL[name]
    problem = make(seed)
    trace, ordinary = counted.expand(counted.run(problem, eta=0, seed=seed, **settings), problem)
    assert is_lively(trace)
    assert validate(trace, ordinary, level="greedy")
    if trace.algorithm == "linear":
        expected = reference.fast.run_linear(ordinary.pool, ordinary.labels, **settings)
    else:
        expected = reference.fast.run_nonlinear(
            ordinary.function_class, ordinary.labels, **settings
        )
    for found, stage in zip(trace.stages, expected.stages, strict=True):
        assert found.queried.tolist() == stage.queried.tolist()
        assert found.confident.tolist() == stage.confident.tolist()
    assert (trace.selection, trace.function) == ("greedy", expected.function)
    assert trace.omega == pytest.approx(expected.omega)
    assert trace.pseudo_dimension == expected.pseudo_dimension

    result = counted.run(problem, eta=0.3, seed=seed, **settings)
    trace, ordinary = counted.expand(result, problem)
    assert (trace.selection, trace.label_count) == ("admissible", result.label_count)
    assert validate(trace, ordinary, level="admissible")
    assert not validate(trace, ordinary, level="greedy")


@pytest.mark.parametrize(
    ("problem", "settings", "kind"),
    [
        (on_atoms(30, [[1, 0], [0.6, 0.8]], [0.9, 0.2]), {}, "queried-labels"),
        (few_functions(30, 0), {}, "queried-labels"),
        (on_atoms(3000, [[1], [0.2]], [1, 0], [30, 1]), {"width": 2}, "soft-margin"),
        (few_functions(30, 0), {"width": 0.01}, "queried-labels"),
        (few_functions(30, 0), {"width": 0.01, "empty_stage": "repaired"}, "pseudo-labels"),
    ],
)
def test_every_kind_of_final_classifier_conforms(problem, settings, kind):
    if problem.atoms.function_class:
        settings = {"omega": 2, **settings}
    result = counted.run(problem, eta=0, **settings)
    assert result.classifier.kind == kind
    if kind == "soft-margin":  # with each atom counted once, w would be 0.8
        assert result.weights == pytest.approx([1])
    assert validate(*counted.expand(result, problem))


@pytest.mark.parametrize("scale", [1, 1e6, 1e12, 1e15])
def test_the_soft_margin_weighs_each_atom_by_its_copies(scale):
    # Each axis has its own hinge: w rises to the kink at 1/x of the row that outweighs the other.
    signed = np.array([[1, 0], [-0.5, 0], [0, 0.5], [0, -0.25]])
    weights = grouped_soft_margin(signed, (np.array([1, 8, 7, 2]) * scale).astype(int))
    assert weights == pytest.approx([-2, 2], rel=1e-4)


def test_a_soft_margin_over_10_to_the_15_copies_is_solved():
    problem = counted.ladder(1e15, 2, alpha=2)
    result = counted.run(problem, width=0.01)
    votes = sum(stage.confident * stage.pseudo_labels for stage in result.stages)
    signed = np.sign(votes)[:, None] * problem.atoms.pool

    def least_loss(turn):
        angle = math.atan2(*result.weights) + turn
        margins = signed @ [math.sin(angle), math.cos(angle)]
        return minimize_scalar(
            lambda size: size**2 / 2 + np.abs(votes) @ np.maximum(1 - size * margins, 0),
            bounds=(0, 1e4),
        ).fun

    assert result.final == "soft-margin"
    assert least_loss(0) < min(least_loss(-1e-3), least_loss(1e-3))


def test_a_few_wrong_copies_still_count_beside_10_to_the_15_right_ones():
    # The first row needs w_1 >= 2. The others lose 3 w_2 / 4 - w_2 / 2, against w_2^2 / 2.
    weights = grouped_soft_margin(
        np.array([[0.5, 0], [0, 0.5], [0, -0.25]]), np.array([10**15, 1, 3])
    )
    assert weights == pytest.approx([2, -0.25], rel=1e-4)


@pytest.mark.parametrize("eta", [0.02, 0.5])
@pytest.mark.parametrize(("size", "length"), [(200, 116), (10**12, 324), (LIMIT, 405)])
def test_the_first_stage_on_copies_of_one_point(size, length, eta):
    result = counted.run(on_atoms(size, [[1.0]], [1.0]), eta=eta)
    assert result.stages[0].queried.tolist() == [length]


@pytest.mark.parametrize("eta", [0.05, 0.9])
def test_orthogonal_atoms_are_picked_as_the_closed_form_says(eta):
    lengths, counts = [1, 0.5, 0.25, 1e-6], np.array([10**12, 10**12, 1000, 10**12])
    rounds = select_rounds(reference.LinearClass(np.diag(lengths)), counts, 3e-5, eta)
    wanted = math.ceil(1 / Fraction(3e-5) ** 2)
    assert np.bincount(*rounds.T, minlength=4).tolist() == [wanted - 1, wanted - 4, 1000, 0]


def test_a_finite_fit_tells_apart_functions_whose_raw_losses_tie():
    # A second atom on the boundary keeps the run going until T_l passes 10^13.
    values = 0.5 + np.array([[4e-7, 0.4], [0, 0], [-0.4, 0.4]])
    atoms = Problem(function_class=FiniteClass(values), truth=Truth(values[1]))
    result = counted.run(counted.draw(LIMIT, atoms, [1, 0]), width=2, omega=1)
    long = [stage for stage in result.stages if stage.queried.sum() > 10**14]
    assert long
    assert {stage.function for stage in long} == {1}


def inverse(matrix):
    (a, b), (c, d) = matrix
    return np.array([[d, -b], [-c, a]]) / (a * d - b * c)


class ExactLinear:
    def __init__(self, problem):
        self.points = exact(problem.atoms.pool)

    def scores(self, queried, atoms):
        points = self.points[atoms]
        return ((points @ self.inverse(queried)) * points).sum(axis=1)

    def inverse(self, queried):
        seen = self.points[queried > 0]
        return inverse(np.eye(2, dtype=object) + (seen.T * queried[queried > 0].tolist()) @ seen)

    def confidence(self, stage, number, pool):
        sums = (2 * stage.positive - stage.queried).astype(object) @ self.points
        weights = self.inverse(stage.queried) @ sums
        errors = self.points[pool > 0] @ (weights - exact(stage.weights))
        assert float(np.abs(errors).max()) * 2**number <= 1e-9
        return self.points @ weights


class ExactFinite:
    def __init__(self, problem):
        self.values = exact(problem.atoms.function_class.values)
        self.gaps = np.array(
            [(f - g) ** 2 for i, f in enumerate(self.values) for g in self.values[:i]]
        )

    def scores(self, queried, atoms):
        sums = 1 + self.gaps[:, queried > 0] @ queried[queried > 0].astype(object)
        return (self.gaps[:, atoms] / sums[:, None]).max(axis=0)

    def confidence(self, stage, number, pool):
        ones, zeros = stage.positive.astype(object), (stage.queried - stage.positive).astype(object)
        losses = (1 - self.values) ** 2 @ ones + self.values**2 @ zeros
        assert losses[stage.function] == losses.min()
        return self.values[stage.function] - Fraction(1, 2)


def thin_fan(seed):
    whole = counted.fan(LIMIT, alpha=0.5, seed=seed, rungs=1)
    values = whole.atoms.function_class.values
    by_distance = np.argsort(np.abs(values - whole.truth.probabilities).max(axis=1))
    finite = FiniteClass(values[by_distance[[30, 0, 56, 20]]])
    return counted.draw(LIMIT, Problem(function_class=finite, truth=whole.truth), whole.masses)


@pytest.mark.parametrize(
    ("problem", "oracle", "eta"),
    [
        (counted.ladder(LIMIT, 2, alpha=0.1, rungs=1), ExactLinear, 0.8),
        (thin_fan(0), ExactFinite, 0.8),
        pytest.param(
            counted.ladder(LIMIT, 2, rungs=3), ExactLinear, 0.1, marks=pytest.mark.thorough
        ),
        pytest.param(thin_fan(1), ExactFinite, 0.1, marks=pytest.mark.thorough),
    ],
)
def test_a_run_at_the_limit_replays_in_rationals(problem, oracle, eta):
    result, oracle = counted.run(problem, eta=eta), oracle(problem)
    assert len(result.stages) >= 15
    pool, slack = problem.counts, 1 + Fraction(1, 10**9)
    for number, stage in enumerate(result.stages, start=1):
        floor, queried = Fraction(stage.threshold) ** 2, np.zeros_like(pool)
        for step, (atom, copies) in enumerate(stage.rounds):
            best = oracle.scores(queried, queried < pool).max() if step % 8 == 0 else 0
            queried[atom] += copies - 1
            (last,) = oracle.scores(queried, [atom])
            assert last * slack > max(floor, (1 - Fraction(eta)) * best)
            queried[atom] += 1
        assert queried.tolist() == stage.queried.tolist()
        assert (queried <= pool).all()
        assert max(oracle.scores(queried, queried < pool), default=0) <= floor * slack
        confidence = oracle.confidence(stage, number, pool)
        confident = (pool - queried) * (np.abs(confidence) > Fraction(1, 2**number))
        assert confident.tolist() == stage.confident.tolist()
        assert ((confidence > 0) == (stage.pseudo_labels > 0))[confident > 0].all()
        pool = pool - queried - confident
        stops = int(pool.sum()) < Fraction(result.omega or 2) * 4 ** (number - 1)
        assert stops == (number == len(result.stages))


@pytest.mark.parametrize("alpha", [0.1, 0.5])
def test_the_svm_at_the_limit_has_the_margin_of_the_nearest_point_of_the_hull(alpha):
    problem = counted.ladder(LIMIT, 2, alpha=alpha, rungs=2)
    result = counted.run(problem, eta=0.5)
    votes = sum(stage.confident * stage.pseudo_labels for stage in result.stages)
    signed = exact((np.sign(votes)[:, None] * problem.atoms.pool)[votes != 0])

    def squared_distance(start, end):
        step = end - start
        share = min(1, max(0, -(start @ step) / (step @ step or 1)))
        return (start + share * step) @ (start + share * step)

    widest = math.sqrt(min(squared_distance(*pair) for pair in product(signed, repeat=2)))
    assert (result.final, widest < 1e-4) == ("pseudo-labels", True)
    assert float((signed @ exact(result.weights)).min()) == pytest.approx(widest, rel=1e-3)


def test_the_seed_alone_decides_a_run_and_labels_follow_the_truth():
    problem = counted.ladder(1e9, 2, rungs=8)
    result = counted.run(problem, seed=1)
    assert result == counted.run(counted.ladder(1e9, 2, rungs=8), seed=1)
    assert result != counted.run(problem, seed=2)
    last, chances = result.stages[-2], problem.truth.probabilities
    spreads = np.sqrt(last.queried * chances * (1 - chances))
    assert (np.abs(last.positive - last.queried * chances) <= 5 * spreads).all()
    assert not last.queried.flags.writeable


def test_the_default_seed_is_0():
    problem = on_atoms(10**4, [[1.0]], [0.9])
    assert counted.run(problem) == counted.run(problem, seed=0) != counted.run(problem, seed=1)


def test_a_function_with_no_loss_is_the_fit():
    atoms = Problem(function_class=FiniteClass([[0], [1]]), truth=Truth([1]))
    result = counted.run(counted.draw(10**4, atoms, [1]))
    assert (result.stages[0].function, result.function, result.pseudo_dimension) == (1, 1, 1)


def test_one_function_needs_no_labels():
    atoms = Problem(function_class=FiniteClass([[1, 0]]), truth=Truth([1, 0]))
    result = counted.run(counted.draw(10**4, atoms, [1, 1]))
    assert (result.label_count, result.pseudo_dimension) == (0, 1)


def final_model(points, classifier, *stages):
    """Each stage is its queried, positive and confident counts, then its fit."""
    linear = RidgeClass(points)
    stages = [
        CountedStage(*counts, np.sign(linear.features @ fit), np.empty((0, 2)), 1, fit, None)
        for *counts, fit in stages
    ]
    kind, model = _final_model(linear, stages, classifier)
    return kind, pytest.approx(model.weights, rel=1e-4)


def test_the_final_ridge_fit_is_scaled_only_if_it_leaves_the_ball():
    # n labels of +1 at x = 1/2 give w = (n/2)/(1 + n/4).
    assert final_model([[0.5]], "svm", ([1], [1], [0], [1])) == ("queried-labels", [0.4])
    assert final_model([[0.5]], "svm", ([16], [16], [0], [1])) == ("queried-labels", [1])


def test_the_soft_margin_counts_single_copies_of_either_sign():
    # The loss is w^2/2 + (1 - w/2) + (1 + w/4), which is least at w = 1/4.
    stages = ([0, 0], [0, 0], [1, 0], [1]), ([0, 0], [0, 0], [0, 1], [-1])
    assert final_model([[0.5], [0.25]], "svm", *stages) == ("soft-margin", [0.25])


def test_the_consistent_ridge_moves_least_where_it_has_most_labels():
    # The labels cancel, and A = diag(1 + 16/4, 1). The one confident copy, x = (0.6, 0.8), needs
    # w'x >= 1 - 1/2, and the nearest such w lies along A^-1 x = (0.12, 0.8).
    stage = [16, 0, 0], [8, 0, 0], [0, 1, 0], [0.6, 0.8]
    found = final_model([[0.5, 0], [0.6, 0.8], [1, 0]], "ridge", stage)
    assert found == ("consistent-ridge", np.array([0.12, 0.8]) * 0.5 / (0.072 + 0.64))


@pytest.mark.parametrize("point", [RidgeClass([[1]]), FiniteClass([[0], [1]])])
def test_a_round_takes_every_copy_that_eta_allows(point):
    # After n picks the score is 1/(1 + n). Three tenths of it are left up to 1 + n' = (1 + n)/0.3,
    # so rounds end after 3, 13 and 46 picks, and the score is above 0.105^2 for 90.
    rounds = select_rounds(point, np.array([1000]), threshold=0.105, eta=0.7)
    assert rounds[:, 1].cumsum().tolist() == [3, 13, 46, 90]
    assert len(select_rounds(point, np.array([1000]), threshold=1, eta=0.7)) == 0
    assert select_rounds(point, np.array([9]), threshold=0, eta=0.7).tolist() == [[0, 3], [0, 6]]


def test_runs_compare_by_value():
    problem = on_atoms(50, [[1], [-1]], [1, 0])
    result = counted.run(problem)
    assert result == counted.run(problem) != replace(result, predictions=[1, 1])
    with pytest.raises(TypeError, match="positional"):
        CountedTrace(0.1, **vars(result))


def test_a_run_expands_only_with_its_own_problem():
    result = counted.run(problem := on_atoms(10**4, [[1], [-1]], [1, 0]))
    with pytest.raises(ValueError, match=r"takes the result of counted\.run"):
        counted.expand(result, problem.atoms)
    with pytest.raises(ValueError, match="another pool"):  # it has enough copies for the picks
        counted.expand(result, on_atoms(10**4, [[1], [-1]], [1, 0], masses=[1, 2]))

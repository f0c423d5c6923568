"""Diversity, fits and final classifiers of the function classes."""

from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given

import reference
from reference import FiniteClass, KernelClass, LinearClass, problems, squared_diversity
from reference.classes.kernel_features import GaussianKernel
from reference.classes.linear import RidgeClass
from tests.examples import is_lively, seeds, tables

NONE = np.arange(0)


def inner_products(left, right):
    return left @ right.T


def test_algorithm_2_scores_linear_points_as_algorithm_1_does():
    problem = problems.linear(500, 4)
    first = reference.run_linear(problem.pool, problem.labels, width=2).stages[0]
    picked = problem.pool[first.queried]
    expected = [x @ np.linalg.solve(np.eye(4) + picked.T @ picked, x) for x in problem.pool]
    assert 20 < len(picked) < 250
    for function_class in [LinearClass(problem.pool), KernelClass(problem.pool, inner_products)]:
        assert squared_diversity(function_class, first.queried) == pytest.approx(
            expected, rel=1e-11
        )
        trace = reference.run_nonlinear(function_class, problem.labels, width=2)
        assert trace.stages[0].queried.tolist() == first.queried.tolist()


def test_linear_diversity_is_the_supremum_over_pairs_of_functions():
    pool, queried = problems.linear(30, 2).pool, [0, 1, 2, 3, 4, 4]
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    circle = FiniteClass((1 + np.column_stack([np.cos(angles), np.sin(angles)]) @ pool.T) / 2)
    exact = squared_diversity(LinearClass(pool), queried)
    assert squared_diversity(circle, queried) == pytest.approx(exact, rel=2e-4)


def test_kernel_diversity_and_fit_equal_the_gram_formulas():
    rng, kernel = np.random.default_rng(0), GaussianKernel(0.7)
    pool, fresh = rng.uniform(-1, 1, (400, 2)), rng.uniform(-1, 1, (50, 2))
    queried, labels = np.arange(0, 400, 5), rng.choice([-1, 1], 80)
    function_class = KernelClass(pool, kernel)
    assert function_class.features.shape[1] < 200
    inverse = np.linalg.inv(kernel(pool[queried], pool[queried]) + np.eye(80))
    across = kernel(pool, pool[queried])
    expected = 1 - np.diag(across @ inverse @ across.T)
    assert squared_diversity(function_class, queried) == pytest.approx(expected, rel=1e-10)
    model = function_class.fit(queried, labels)
    assert model.margins == pytest.approx(across @ inverse @ labels, abs=1e-10)
    off_pool = kernel(fresh, pool[queried]) @ inverse @ labels
    assert model.margins_at(fresh) == pytest.approx(off_pool, abs=1e-7)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda a, b: 2 * GaussianKernel(1)(a, b), "at most 1"),
        (lambda a, b: 1 - GaussianKernel(1)(a, b), "positive semidefinite"),
        (lambda a, b: a @ np.ones_like(b).T, "symmetric"),
        (lambda a, b: 1.0, "Gram matrix"),
        (lambda a, b: np.nan * a @ b.T, "NaN"),
        ("rbf", "must be a function"),
    ],
)
def test_a_bad_kernel_is_named(kernel, cause):
    with pytest.raises(ValueError, match=cause):
        KernelClass([[0.0], [0.5], [1.0]], kernel)


def test_a_kernel_of_too_high_a_rank_is_refused(monkeypatch):
    monkeypatch.setattr("reference.classes.kernel_features.MAX_RANK", 200)
    with pytest.raises(ValueError, match=r"limit of 200.*smoother"):
        KernelClass(np.arange(201.0)[:, None], GaussianKernel(0.01))


def test_a_logistic_grid_is_within_the_generalised_linear_bound():
    problem, radius, queried = problems.logistic_grid(200, directions=12), 4, np.arange(40)
    slope = np.exp(radius) / (1 + np.exp(radius)) ** 2
    picked = problem.pool[queried]
    inverse = np.linalg.inv(picked.T @ picked + np.eye(2) / (2 * radius * slope) ** 2)
    bound = np.diag(problem.pool @ inverse @ problem.pool.T) / (4 * slope) ** 2
    assert (squared_diversity(problem.function_class, queried) <= bound).all()


@given(seeds)
def test_the_linear_fit_is_least_squares_in_the_ball(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 12))
    pool, labels = problems.linear(count, 3, seed=seed).pool, rng.choice([-1, 1], count)
    weights = LinearClass(pool).fit(np.arange(count), labels).weights
    solved = cp.Variable(3)
    best = cp.Problem(cp.Minimize(cp.norm(pool @ solved - labels)), [cp.norm(solved) <= 1]).solve()
    assert np.linalg.norm(weights) <= 1 + 1e-12
    assert np.linalg.norm(pool @ weights - labels) == pytest.approx(best, abs=1e-6)


def test_tied_functions_go_to_the_lowest_row_despite_rounding():
    values = [[0.1, 0.2, 0.7], [0.7, 0.2, 0.1], [0.2, 0.7, 0.1]]
    for rows in (values, values[::-1]):
        assert FiniteClass(rows).fit(np.arange(3), -np.ones(3)).function == 0


def test_the_final_function_is_judged_by_pseudo_labels_then_labels_then_row():
    function_class = FiniteClass([[0, 1, 1], [1, 0, 0.4], [0.5, 0, 1], [1, 0, 1]])
    kind, model = function_class.final_model(
        np.array([0]), np.ones(1), np.array([1, 2]), np.ones(2)
    )
    assert (kind, model.function) == ("pseudo-labels", 2)
    kind, model = function_class.final_model(NONE, NONE, np.array([1, 2]), -np.ones(2))
    assert (kind, model.function) == ("queried-labels", 1)


@pytest.mark.parametrize(
    ("pool", "pseudo_labels", "kind", "weights"),
    [
        ([[0.3, 0], [0, -0.4], [0.5, 0.5]], [1, -1, 1], "pseudo-labels", [0.8, 0.6]),
        ([[0.5], [0.5], [0.5]], [1, 1, -1], "soft-margin", [0.5]),
        ([[0.5]] * 7, [1] * 6 + [-1], "soft-margin", [1.0]),  # 2 before it is scaled into the ball
    ],
)
def test_the_final_svm_in_closed_form(pool, pseudo_labels, kind, weights):
    found = RidgeClass(pool).final_model(np.arange(len(pool)), np.array(pseudo_labels), NONE, NONE)
    assert (found[0], found[1].weights) == (kind, pytest.approx(weights, abs=1e-5))


def test_without_pseudo_labels_the_final_model_fits_every_label():
    trace = reference.run_linear([[0.5], [0.1]], [1, -1], width=4)
    assert [len(stage.queried) for stage in trace.stages] == [1, 1]
    assert trace.classifier.kind == "queried-labels"
    assert trace.classifier.weights == pytest.approx([0.4 / 1.26])
    assert trace.classifier.predict([[-3], [0], [2]]).tolist() == [-1, 1, 1]
    assert reference.run_linear([[0.0, 0.0]], [-1]).weights.tolist() == [0, 0]


def test_points_keep_their_pseudo_labels_against_the_final_classifier():
    pool = [[1.0]] * 20 + [[0.4]] * 20
    trace = reference.run_linear(pool, [1] * 20 + [-1] * 20, width=0.75)
    assert (trace.final, trace.weights[0] > 0) == ("soft-margin", True)
    assert set(trace.predictions[trace.stages[1].confident]) == {-1}


def test_a_classifier_says_where_it_is_not_defined():
    finite = reference.run_nonlinear(FiniteClass([[0], [1]]), [1]).classifier
    assert finite.function == 1
    with pytest.raises(ValueError, match="only on its pool"):
        finite.predict([[0.5]])
    kernel = reference.run_nonlinear(KernelClass([[0.0], [2.0]], GaussianKernel(1)), [1, -1])
    assert kernel.classifier.predict([[0.9], [1.1]]).tolist() == [1, -1]
    with pytest.raises(ValueError, match="only on its pool"):
        replace(kernel, _margins_at=None).classifier.predict([[0.5, 0.5]])
    for trace in [kernel, reference.run_linear([[1]], [1])]:
        with pytest.raises(ValueError, match="1 columns"):
            trace.classifier.predict([[0.5, 0.5]])


@dataclass
class Constants:
    """A user's own class: every constant in [0, 1]."""

    size: int
    pseudo_dimension_bound: int = 1

    def squared_diversity(self, queried):
        return np.full(self.size, 1 / (1 + len(queried)))

    def fit(self, queried, labels):
        return reference.Model(np.full(self.size, np.mean(labels) if len(labels) else -1.0))

    def final_model(self, confident, pseudo_labels, queried, labels):
        return "pseudo-labels", self.fit(confident, pseudo_labels)

    def dimension_bracket(self):
        return np.log(self.size), 1 + np.log(self.size)

    def restrict(self, points):
        return Constants(len(points))


def test_a_users_own_class_runs():
    trace = reference.run_nonlinear(Constants(100), np.ones(100), width=1)
    assert is_lively(trace)
    assert [len(stage.queried) for stage in trace.stages] == [3, 15]
    assert (trace.function_class, trace.predictions.tolist()) == (None, [1] * 100)
    assert reference.diversity_dimension(Constants(3)) == pytest.approx(1 + 1 / 2 + 1 / 3)


@given(tables(functions=6, points=4), seeds)
def test_the_finite_fit_is_the_first_function_of_least_squared_loss(table, seed):
    labels = np.random.default_rng(seed).choice([-1, 1], len(table[0]))
    losses = [
        sum(
            (1 - value if label > 0 else value) ** 2 for value, label in zip(f, labels, strict=True)
        )
        for f in table
    ]
    model = FiniteClass(table).fit(np.arange(len(labels)), labels)
    assert model.function == losses.index(min(losses))
    assert ((1 + model.margins) / 2).tolist() == table[model.function]


@pytest.mark.parametrize(("least", "excess", "row"), [(1, 4e-13, 0), (1, 6e-13, 1), (0, 0.1, 1)])
def test_losses_within_a_relative_1e_12_tie(least, excess, row):
    function_class = FiniteClass([[least / 2 + excess / 2], [least / 2]])
    assert function_class.fit(np.arange(1), -np.ones(1)).function == row


def test_the_default_bounds_on_the_pseudo_dimension():
    bounds = [FiniteClass(np.zeros((rows, 9))).pseudo_dimension_bound for rows in (1, 2, 7, 8)]
    assert bounds == [0, 1, 2, 3]
    assert LinearClass(np.zeros((9, 4))).pseudo_dimension_bound == 4


def test_a_negative_bound_on_the_pseudo_dimension_is_refused():
    with pytest.raises(ValueError, match="0 or more"):
        FiniteClass([[0]], pseudo_dimension_bound=-1)


def test_a_class_keeps_its_features_read_only():
    function_class = LinearClass(np.eye(2))
    assert not function_class.features.flags.writeable
    assert not function_class.restrict(np.arange(1)).features.flags.writeable


def test_omega_may_be_zero_only_if_the_whole_bracket_is():
    assert Constants(1).dimension_bracket() == (0, 1)
    with pytest.raises(ValueError, match="omega"):
        reference.run_nonlinear(Constants(1), [1], omega=0)

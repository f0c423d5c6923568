"""The narrow width, a width of the user's own and the ridge classifier, wherever they run."""

import pickle
from itertools import combinations, product
from math import exp, log, sqrt

import numpy as np
import pytest

from reference import (
    FiniteClass,
    KernelClass,
    Learner,
    LinearClass,
    conformance,
    counted,
    fast,
    problems,
    run_linear,
    run_nonlinear,
)
from reference.algorithm_1 import paper_width
from reference.classes.kernel_features import GaussianKernel
from reference.classes.least_squares import nearest_consistent
from reference.running.ours import narrow_width
from tests.rough_runs import rough_run

PROBLEM = problems.linear(600, 2)


def widths(trace):
    return [0.5**number / stage.threshold for number, stage in enumerate(trace.stages, 1)]


@pytest.mark.parametrize(("dimension", "expected"), [(2, 3.6253671), (10, 5.2138982)])
def test_the_narrow_widths_worked_values(dimension, expected):
    found = narrow_width(1, size=10**4, delta=0.05, dimension=dimension)
    assert found == pytest.approx(expected, abs=5e-8)


def test_the_narrow_width_spends_each_stages_share_of_delta_by_the_better_tail():
    for size, d, delta in product([1, 10**4, 10**15], [1, 3, 40, 5000], [1, 0.05, 1e-200]):
        found = [narrow_width(stage, size=size, delta=delta, dimension=d) for stage in (1, 2, 30)]
        assert 1.5 < found[0] < found[1] < found[2]
        for stage, width in zip((1, 2, 30), found, strict=True):
            q = width**2
            tails = 2 * size * exp(-q / 2), exp(d / 2 * log(q / d) + (d - q) / 2) if q > d else 1
            assert min(tails) / delta == pytest.approx(1 / (stage * (stage + 1)), rel=1e-9)
            assert width < paper_width(stage, size, delta)


def test_the_narrow_width_saves_a_quarter_of_the_labels_in_two_dimensions():
    problem = problems.linear(10_000, 2)
    paper, narrow = (
        fast.run_linear(problem.pool, problem.labels, width=width, classifier="ridge")
        for width in ("paper", "narrow")
    )
    assert widths(narrow)[0] == pytest.approx(3.6253671)
    assert narrow.label_count < 0.75 * paper.label_count


def test_a_kernel_class_gets_the_union_bound_alone():
    kernel = KernelClass(PROBLEM.pool[:50], lambda x, z: x @ z.T)  # two features
    trace = run_nonlinear(kernel, PROBLEM.labels[:50], width="narrow")
    assert widths(trace)[0] == pytest.approx(sqrt(2 * log(2 * 50 * 2 / 0.05)))


@pytest.mark.parametrize("other", [FiniteClass([[0.1], [0.9]]), LinearClass([[1.0]])])
def test_no_other_class_of_algorithm_2_has_a_narrow_width(other):
    with pytest.raises(ValueError, match="needs Algorithm 1 or a KernelClass"):
        run_nonlinear(other, [1], width="narrow")


def test_a_users_width_is_asked_once_for_each_stage_and_recorded():
    answers = iter(np.linspace(1, 2, 11))
    trace = run_linear(PROBLEM.pool, PROBLEM.labels, width=lambda _: next(answers))
    assert len(trace.stages) > 2
    assert trace.width == pytest.approx((1, 1.1, 1.2, 1.3, 1.4)[: len(trace.stages)])
    assert widths(trace) == pytest.approx(trace.width)
    assert pickle.loads(pickle.dumps(trace)) == trace


def test_a_users_constant_function_gives_the_run_of_that_constant():
    kernel = KernelClass(PROBLEM.pool[:200], GaussianKernel(1.0))
    own, constant = (run_nonlinear(kernel, PROBLEM.labels[:200], width=k) for k in (lambda _: 1, 1))
    assert own.stages == constant.stages
    assert own.width == (1,) * len(own.stages)


@pytest.mark.parametrize("answer", [0, -1, np.nan, np.inf, None, "2", True])
def test_a_learner_survives_a_bad_answer_of_the_width(answer):
    answers = iter([1, answer, 2, 2, 2, 2, 2])
    learner = Learner.linear(PROBLEM.pool, width=lambda _: next(answers))
    batch = learner.ask()
    with pytest.raises(ValueError, match=r"width\(2\) must be a number in \(0, inf\)"):
        learner.tell(batch, PROBLEM.labels[batch])
    assert learner.trace.width == ()
    learner.tell(batch, PROBLEM.labels[batch])
    assert learner.trace.width == (1,)


@pytest.mark.parametrize("width", ["narrow", sqrt])
def test_the_fast_twin_and_a_pickled_learner_give_the_same_trace(width):
    settings = {"width": width, "classifier": "ridge", "batch_size": 100}
    expected = run_linear(PROBLEM.pool, PROBLEM.labels, **settings)
    learner = Learner.linear(PROBLEM.pool, **settings)
    while not learner.done:
        learner = pickle.loads(pickle.dumps(learner))
        learner.tell(learner.ask(), PROBLEM.labels[learner.ask()])
    assert expected.final == "consistent-ridge"
    assert learner.trace == expected == fast.run_linear(PROBLEM.pool, PROBLEM.labels, **settings)


def test_the_projections_worked_value():
    points = np.array([[sqrt(3), 0]])  # A = diag(4, 1)
    found = nearest_consistent(np.array([1.0, -1]), points, np.array([[0.6, 0.8]]), np.array([0.1]))
    assert found == pytest.approx([1.0616438, -0.6712329], abs=5e-8)


def test_the_projection_keeps_its_digits_where_a_would_be_singular():
    # The step is along the unseen direction (0.8, -0.6), where A is 1 beside 10^18.
    points, signed = 1e9 * np.array([[0.6, 0.8]]), np.array([[1.0, 0]])
    found = nearest_consistent(np.array([-0.3, 0.5]), points, signed, np.array([0.1]))
    assert found == pytest.approx([0.1, 0.2], abs=1e-7)


@pytest.mark.parametrize("angle", [1e-2, 1e-5, 1e-8])
def test_the_projection_reaches_the_tip_of_a_narrow_wedge(angle):
    signed = np.array([[1, angle], [-1, angle]])
    found = nearest_consistent(np.zeros(2), np.zeros((0, 2)), signed, np.array([0.1, 0.3]))
    assert found == pytest.approx([-0.1, 0.2 / angle], rel=1e-6)


def test_the_projection_finds_a_binding_row_outside_its_first_working_set():
    signed = np.array([[1.0, 0]] * 300 + [[-0.6, 0.8]])
    found = nearest_consistent(np.array([0, 0.5]), np.zeros((0, 2)), signed, np.full(301, 0.3))
    assert found == pytest.approx([0.3, 0.6])


def by_every_pair(trace, pool):
    """In the plane, at most two constraints bind. Returns the kind, whether any does, and w."""
    queried = pool[np.concatenate([stage.queried for stage in trace.stages])]
    labels = np.concatenate([stage.labels for stage in trace.stages])
    matrix, rows, least = np.eye(2) + queried.T @ queried, [], []
    for number, stage in enumerate(trace.stages, 1):
        rows += list(stage.pseudo_labels[:, None] * pool[stage.confident])
        least += list(np.abs(pool[stage.confident] @ stage.weights) - 0.5**number)
    rows, least, options = np.reshape(rows, (-1, 2)), np.array(least), []
    for count in range(3):
        for some in map(list, combinations(range(len(rows)), count)):
            system = np.block([[matrix, rows[some].T], [rows[some], np.zeros((count, count))]])
            w = np.linalg.solve(system, np.append(labels @ queried, least[some]))[:2]
            if (rows @ w >= least - 1e-11).all():
                options.append((w @ w + np.sum((labels - queried @ w) ** 2), count, w))
    if not options:
        return "plain-ridge", False, np.linalg.solve(matrix, labels @ queried)
    _, count, w = min(options, key=lambda option: option[0])
    return "consistent-ridge" if len(rows) else "queried-labels", count > 0, w


def test_the_ridge_classifier_is_the_constrained_minimiser_and_labels_every_point():
    met = set()
    for seed in range(40):
        trace, pool = rough_run(seed, size=45)
        kind, binds, w = by_every_pair(trace, pool)
        assert trace.final == kind
        assert trace.weights == pytest.approx(w / max(1, np.linalg.norm(w)), abs=1e-9)
        assert np.array_equal(trace.predictions, np.where(pool @ w >= 0, 1, -1))
        met.add((kind, binds))
    assert {("plain-ridge", False), ("consistent-ridge", False), ("consistent-ridge", True)} <= met


def test_without_pseudo_labels_the_two_classifiers_are_one():
    svm, ridge = (run_linear([[0.6, 0.8], [1, 0]], [1, -1], classifier=c) for c in ("svm", "ridge"))
    assert svm.classifier == ridge.classifier
    assert ridge.final == "queried-labels"


def test_a_counted_run_is_an_ordinary_one_with_these_settings_too():
    kinds = set()
    for seed, width in [(0, "narrow"), *product(range(25), [lambda stage: 0.6 + 0.05 * stage])]:
        problem = counted.ladder(600, dimension=2, seed=seed)
        result = counted.run(problem, eta=0, width=width, classifier="ridge", seed=seed)
        trace, ordinary = counted.expand(result, problem)
        assert conformance.validate(trace, ordinary)
        assert np.array_equal(trace.predictions, trace.classifier.predict(ordinary.pool))
        kinds.add(trace.final)
    assert {"consistent-ridge", "plain-ridge"} <= kinds


def test_a_counted_ridge_run_of_1e15_points_finds_the_truth():
    problem = counted.ladder(1e15, dimension=2, alpha=2)
    result = counted.run(problem, width="narrow", classifier="ridge")
    assert result.final == "consistent-ridge"
    assert problem.truth.excess_risk(result.classifier) < 1e-9


def test_a_classifier_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="classifier must be one of 'svm', 'ridge'"):
        run_linear([[1.0]], [1], classifier="Ridge")
    with pytest.raises(ValueError, match="classifier is Algorithm 1's"):
        counted.run(counted.fan(1000), classifier="ridge")

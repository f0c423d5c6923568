"""`bounds.certify`: worked values, the bounds against brute force, and the runs that it refuses."""

from dataclasses import replace
from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bounds
import reference
from bounds.claims.run import Points, view
from bounds.ours.plausible import Ellipsoid, plausible_weights
from bounds.ours.risk import costliest_mistake
from reference import FiniteClass, KernelClass, LinearClass, counted, fast, problems

TURNS = np.linspace(0, 2 * np.pi, 720, endpoint=False)
CIRCLE = np.column_stack([np.cos(TURNS), np.sin(TURNS)])


@pytest.fixture(scope="module")
def worked():
    pool = np.tile([[1, 0], [0.6, 0.8]], (300, 1))
    return reference.run_linear(pool, np.tile([1, 1, -1, -1, 1], 120)), pool


def test_the_worked_values(worked):
    trace, pool = worked
    run = view(trace, pool, 0.05)
    found = plausible_weights(run)
    assert [len(stage.queried) for stage in trace.stages] == [252, 348]
    assert found.centre == pytest.approx([0.1995842, 0.0997921], abs=5e-8)
    shape = [0.0442450, -0.0329612, -0.0329612, 0.0936868]
    assert (found.axes @ found.axes.T).ravel() == pytest.approx(shape, abs=5e-8)
    _, *regrets = found.regret_bounds(run.pool, np.ones(600))
    assert regrets == pytest.approx([6.456481, 16.693369], abs=5e-7)
    assert 1 / 4 < costliest_mistake(found, found.centre) <= 1 / 2
    certificate = bounds.certify(replace(trace, weights=found.centre), pool)
    assert certificate.excess_risk == pytest.approx(0.0554626, abs=5e-8)
    assert certificate.in_doubt.tolist() == list(range(600))
    assert repr(certificate) == (
        "Certificate(regret=6.456, in_doubt=<600 positions>, excess_risk=0.05546, "
        "model_refuted=False)"
    )


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.integers(1, 30), st.floats(0.001, 0.5))
def test_no_truth_in_the_ellipsoid_costs_more_than_is_certified(seed, size, spread):
    rng = np.random.default_rng(seed)
    pool = rng.choice(CIRCLE, size) * rng.choice([0, 0.1, 1, 1], (size, 1))
    found = Ellipsoid(pool, rng.uniform(-0.6, 0.6, 2), spread * rng.uniform(-1, 1, (2, 2)))
    truths = found.centre + CIRCLE @ found.axes.T
    truths = truths[np.linalg.norm(truths, axis=1) <= 1]
    weights = found.centre + rng.choice([0, 0.1, 1]) * rng.normal(size=2)
    labels, copies = np.where(pool @ weights >= 0, 1, -1), rng.integers(1, 9, size)
    entries, *regrets = found.regret_bounds(Points(np.arange(size), copies), labels)
    against = -labels * (truths @ pool.T)
    assert not (against[:, ~entries] >= 0).any()
    assert (against.clip(0) @ copies).max(initial=0) <= min(regrets) + 1e-12
    anywhere = -np.sign(CIRCLE @ weights) * (truths @ CIRCLE.T)
    assert anywhere.max(initial=0) <= costliest_mistake(found, weights) + 1e-12


def test_both_bounds_on_regret_can_be_attained():
    # In one dimension with c = 0, the truth -0.3 makes each of five labels +1 cost 0.3.
    found = Ellipsoid(np.ones((1, 1)), np.zeros(1), np.array([[0.3]]))
    _, *regrets = found.regret_bounds(Points.of_counts(np.array([5])), np.ones(1))
    assert regrets == pytest.approx([1.5, 1.5])


def test_a_points_length_does_not_decide_whether_it_is_in_doubt():
    pool = np.array([[1], [1e-200], [1e-320]])
    found = Ellipsoid(pool, np.array([0.1]), np.array([[-0.3]]))
    doubt = found.doubt(Points.listed(np.arange(3)), np.ones(3))
    assert (doubt.wrong_points, doubt.cost) == (3, pytest.approx(0.2))


def test_a_finite_class_against_likelihoods_in_rationals():
    sizes = set()
    for seed in range(30):
        rng = np.random.default_rng(seed)
        tenths, labels = rng.integers(1, 10, (6, 12)), rng.choice([-1, 1], 12)
        finite = FiniteClass(tenths / 10)
        trace = reference.run_nonlinear(finite, labels, delta=0.25)
        assert trace.label_count == 12
        likelihoods = [prod(map(int, row)) for row in np.where(labels > 0, tenths, 10 - tenths)]
        kept = tenths[[one >= Fraction(sum(likelihoods), 6 * 4) for one in likelihoods]]
        wrong = np.where(kept >= 5, 1, -1) != trace.predictions
        found = bounds.certify(trace, finite)
        assert found.model_refuted == (4 * max(likelihoods) < 5**12)  # the likelihood of a coin
        if found.model_refuted:
            assert (found.regret, found.wrong_points, found.excess_risk) == (None, None, None)
            assert len(found.in_doubt) == 12
            continue
        assert found.regret == pytest.approx((wrong * abs(kept - 5)).sum(axis=1).max() / 10)
        assert found.in_doubt.tolist() == np.flatnonzero(wrong.any(axis=0)).tolist()
        assert found.wrong_points == wrong.sum(axis=1).max()
        price = 2.08 * np.log(6 / 0.05)
        assert found.excess_risk == pytest.approx(min(1, (4 * found.regret + price) / 12))
        sizes.add(len(kept))
    assert len(sizes) >= 3


def test_four_ramps_leave_only_the_truth():
    problem = problems.ramps(5000)
    found = bounds.certify(fast.run_nonlinear(problem.function_class, problem.labels), problem)
    assert (found.regret, len(found.in_doubt), found.model_refuted) == (0, 0, False)
    assert found.excess_risk == pytest.approx(2.08 * np.log(4 / 0.05) / 5000)


def test_algorithm_2_counts_regret_in_f_but_risk_in_margins(worked):
    trace, pool = worked
    same = replace(trace, algorithm="nonlinear", function_class="linear", omega=2)
    first, second = bounds.certify(trace, pool), bounds.certify(same, LinearClass(pool))
    assert (second.regret, second.excess_risk) == (first.regret / 2, first.excess_risk)


@pytest.mark.parametrize(
    "problem",
    [counted.ladder(20_000, 3, rungs=8), counted.fan(6000, rungs=4)],
    ids=["ladder", "fan"],
)
def test_a_counted_run_gets_the_certificate_of_its_expansion(problem):
    result = counted.run(problem)
    ours, listed = bounds.certify(result, problem), bounds.certify(*counted.expand(result, problem))
    assert ours.regret > 0
    for name in ("regret", "excess_risk", "wrong_points"):
        assert getattr(ours, name) == pytest.approx(getattr(listed, name), rel=1e-9)
    atom_of = np.arange(problem.atoms.size).repeat(problem.counts)
    assert set(ours.in_doubt) == set(atom_of[listed.in_doubt])


def test_labels_that_the_model_cannot_give_refute_it():
    pool, labels = np.full((3000, 1), 0.2), np.ones(3000)  # only w = 5 would explain them
    found = bounds.certify(fast.run_linear(pool, labels), pool)
    assert found.model_refuted
    assert 1 < found.least_norm < 5
    assert "The labels refute the model" in str(found)
    assert "regret" not in str(found)
    for values, labels in [([0, 1], [1, -1] * 25), ([0.1, 0.3], [1] * 50)]:
        finite = FiniteClass(np.outer(values, np.ones(50)))
        assert bounds.certify(reference.run_nonlinear(finite, labels), finite).model_refuted


def test_a_pool_with_nothing_to_ask_or_fewer_points_than_features():
    nothing = bounds.certify(reference.run_linear(np.zeros((3, 2)), [1] * 3), np.zeros((3, 2)))
    assert (nothing.regret, nothing.excess_risk, nothing.model_refuted) == (0, 1, False)
    wide = bounds.certify(reference.run_linear(np.eye(2, 5), [1, -1]), np.eye(2, 5))
    assert (wide.regret, wide.excess_risk) == (pytest.approx(2, rel=0.1), None)


def test_a_run_that_is_not_covered_is_refused_with_its_cause(worked):
    trace, pool = worked
    kernel, wide = KernelClass(np.eye(3), lambda a, b: a @ b.T), np.eye(2, 1001)
    for run, problem, cause in [
        (replace(trace, stages=trace.stages[:1]), pool, "ends before"),
        (replace(trace, stages=trace.stages * 2), pool, "used twice"),
        (
            replace(trace, weights=None, predictions=None),
            pool,
            "only if the trace has a final classifier",
        ),
        (reference.run_nonlinear(kernel, [1] * 3), kernel, "linear model or a finite class"),
        (reference.run_linear(wide, [1, 1]), wide, "1,000 features"),
        (trace, pool[:5], "600 points"),
    ]:
        with pytest.raises(ValueError, match=cause):
            bounds.certify(run, problem)
    assert bounds.certify(replace(trace, weights=None), pool).excess_risk is None


@pytest.mark.parametrize("dimension", [2, 10])
def test_the_certified_regret_is_under_one_percent_of_the_worst(dimension):
    problem = problems.linear(10_000, dimension, alpha=1)
    trace = fast.run_linear(problem.pool, problem.labels, classifier="ridge")
    found, margins = bounds.certify(trace, problem.pool), problem.pool @ problem.truth.weights
    wrong = np.flatnonzero(trace.predictions != np.sign(margins))
    assert 0 < abs(margins[wrong]).sum() <= found.regret < abs(margins).sum() / 100
    assert set(wrong) <= set(found.in_doubt)
    assert problem.truth.excess_risk(trace.classifier) <= found.excess_risk < 0.02


def test_rare_long_points_break_the_bound_on_risk_so_the_certificate_rules_them_out():
    """Mass 1/T lies at (+-0.7, +-1e12). With a chance of 1/e the pool has none of it, as here."""
    corners = 0.7 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    truth = reference.Truth((1 + corners[:, 0]) / 2, weights=[1, 0])
    problem = counted.draw(1e10, reference.Problem(pool=corners, truth=truth), np.ones(4))
    trace = counted.run(problem, width=1e4, classifier="ridge")
    far = corners * [1, 1e12 / 0.7]
    risk = 0.7 * np.mean(np.sign(far @ trace.weights) != np.sign(far[:, 0])) / 1e10
    found = bounds.certify(trace, problem)
    assert risk == pytest.approx(3.5e-11)
    assert found.excess_risk < risk / 5
    assert "no new point is longer than 1" in str(found)
    assert any("longer than 1" in needed for needed in bounds.claim("certified-risk").needs)

    object.__setattr__(trace, "source", {"scale": "longest"})
    allowing = bounds.certify(trace, problem)
    assert allowing.excess_risk > risk
    assert "longer than 1" not in str(allowing)


@pytest.mark.parametrize(
    "name", ["narrow-width", "ellipsoid", "certified-regret", "certified-risk"]
)
def test_the_claims_that_need_fixed_picks_say_so(name):
    assert any("picks are fixed before" in needed for needed in bounds.claim(name).needs)

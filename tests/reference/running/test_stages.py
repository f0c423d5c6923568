"""Whole runs of both algorithms."""

from dataclasses import replace

import numpy as np
import pytest

from reference import FiniteClass, KernelClass, LinearClass, problems, run_linear, run_nonlinear
from tests import oracles
from tests.examples import is_lively


def test_algorithm_1_equals_the_rational_oracle():
    lively = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        pool = rng.integers(-9, 10, (36, 1 + seed % 3)) / 16
        labels = np.where(pool[:, 0] + rng.normal(0, 0.1, 36) > 0, 1, -1)
        width = [0.5, 1.0, 2.0][seed // 10]
        trace = run_linear(pool, labels, width=width)
        assert oracles.as_stages(trace) == oracles.algorithm_1(pool, labels, width)
        lively += is_lively(trace)
    assert lively >= 15


@pytest.mark.parametrize("empty_stage", ["paper", "repaired"])
def test_algorithm_2_equals_the_rational_oracle(empty_stage):
    lively = with_empty_stage = 0
    for seed in range(24):
        rng = np.random.default_rng(seed)
        values = (
            np.clip(rng.integers(0, 17, 40) + rng.integers(-5, 6, (3, 40)) // (1 + seed % 2), 0, 16)
            / 16
        )
        labels = np.where(rng.random(40) < values[1], 1, -1)
        width, omega = [0.5, 1.0, 2.0][seed % 3], [0.25, 1.0][seed // 12]
        trace = run_nonlinear(
            FiniteClass(values), labels, width=width, omega=omega, empty_stage=empty_stage
        )
        expected = oracles.algorithm_2(values, labels, width, omega, empty_stage == "repaired")
        assert oracles.as_stages(trace) == expected
        lively += is_lively(trace)
        with_empty_stage += any(not picks for picks, _ in expected)
    assert lively >= 12
    assert with_empty_stage >= 6


def first_width(trace, number=1):
    return 2.0**-number / trace.stages[number - 1].threshold


def test_the_published_widths():
    size, labels = 10_000, np.ones(10_000)
    linear = run_linear(np.zeros((size, 1)), labels)
    assert first_width(linear) == pytest.approx(6.2138982, abs=5e-8)
    assert linear.stages[0].threshold == pytest.approx(0.08046479, abs=5e-9)
    flat = FiniteClass(np.full((4, size), 0.5))
    assert first_width(run_nonlinear(flat, labels, omega=1), 2) ** 2 == pytest.approx(
        388.93215, abs=5e-6
    )
    kernel = KernelClass(np.zeros((size, 1)), lambda left, right: left @ right.T)
    assert first_width(run_nonlinear(kernel, labels, omega=1), 3) == first_width(linear, 3)


def test_the_finite_width_spends_delta_over_functions_and_stages():
    flat = FiniteClass(np.full((5, 100), 0.5))
    trace = run_nonlinear(flat, np.ones(100), omega=1, width="finite", delta=0.2)
    stages = np.arange(1, len(trace.stages) + 1)
    widths = np.array([first_width(trace, number) for number in stages])
    # Hoeffding's tail for each of 5 functions sums, over L stages, to delta (1 - 1/(L + 1)).
    spent = 5 * np.exp(-(widths**2 - 1) / 2)
    assert spent.cumsum() == pytest.approx(0.2 * stages / (stages + 1))


@pytest.mark.parametrize(("size", "stages"), [(1, 1), (2, 2), (7, 2), (8, 3), (31, 3), (32, 4)])
def test_the_stopping_rule_is_strict(size, stages):
    assert len(run_linear(np.zeros((size, 2)), np.ones(size)).stages) == stages


def test_a_class_of_no_dimension_stops_after_one_stage():
    for omega in ["bound", "exact", 0]:
        trace = run_nonlinear(FiniteClass([[0.1, 0.7]] * 3), [1, 1], omega=omega)
        assert (trace.omega, len(trace.stages), trace.predictions.tolist()) == (0, 1, [-1, 1])


def test_omega_is_the_upper_bound_the_exact_dimension_or_a_number():
    function_class = FiniteClass([[0, 0], [0, 1], [0.5, 0.5]])
    omegas = [
        run_nonlinear(function_class, [1, 1], omega=one).omega for one in ["bound", "exact", 3]
    ]
    assert omegas == [function_class.dimension_bracket()[1], 1.25, 3]
    assert omegas[0] > 1.25


@pytest.mark.parametrize(
    ("functions", "bound", "used"),
    [(1, None, 1), (7, None, 2), (8, None, 3), (64, None, 4), (8, 2, 2), (8, 0, 1)],
)
def test_v_lies_between_one_and_the_pool_size(functions, bound, used):
    function_class = FiniteClass(np.zeros((functions, 4)), pseudo_dimension_bound=bound)
    assert run_nonlinear(function_class, np.ones(4)).pseudo_dimension == used


def test_algorithm_2_tests_half_the_margin():
    pool, labels = [[1.0]] * 40 + [[0.4], [0.6]], np.ones(42)
    first, second = run_nonlinear(LinearClass(pool), labels, width=1, omega=1).stages[:2]
    assert (len(first.confident), second.weights) == (0, pytest.approx([1.0]))
    assert second.confident[-2:].tolist() == [39, 41]


RUNS = {
    "linear": (
        problems.linear(600, 3),
        lambda p, y, **more: run_linear(p.pool, y, width=1.5, **more),
    ),
    "finite": (
        problems.ramps(900),
        lambda p, y, **more: run_nonlinear(p.function_class, y, width=3, **more),
    ),
    "kernel": (
        problems.bumps(900),
        lambda p, y, **more: run_nonlinear(p.function_class, y, width=1, **more),
    ),
}


@pytest.fixture(params=RUNS, scope="module")
def lively_run(request):
    problem, run = RUNS[request.param]
    trace = run(problem, problem.labels)
    assert is_lively(trace)
    assert trace.label_count < 0.8 * trace.size
    return problem, run, trace


def test_labels_never_asked_for_change_nothing(lively_run):
    problem, run, trace = lively_run
    asked = np.concatenate([stage.queried for stage in trace.stages])
    unasked = np.setdiff1d(range(trace.size), asked)
    for replacement in [-problem.labels[unasked], "unknown", None]:
        labels = problem.labels.astype(object)
        labels[unasked] = replacement
        assert run(problem, labels.tolist()) == trace
    assert run(problem, -problem.labels) != trace


@pytest.mark.parametrize("batch_size", [1, 7, 10_000])
def test_any_batch_size_gives_the_same_stages(lively_run, batch_size):
    problem, run, trace = lively_run
    batches = []

    def oracle(indices):
        batches.append(indices.tolist())
        return problem.labels[indices]

    assert run(problem, oracle, batch_size=batch_size) == replace(trace, batch_size=batch_size)
    assert batches == [
        stage.queried[start : start + batch_size].tolist()
        for stage in trace.stages
        for start in range(0, len(stage.queried), batch_size)
    ]


def test_the_trace_records_its_run(lively_run):
    problem, _, trace = lively_run
    name = next(name for name, (one, _) in RUNS.items() if one is problem)
    assert (trace.function_class, trace.size, trace.delta) == (name, problem.size, 0.05)
    assert trace.algorithm == ("linear" if name == "linear" else "nonlinear")
    for stage in trace.stages:
        assert (stage.labels == problem.labels[stage.queried]).all()
        assert (trace.predictions[stage.confident] == stage.pseudo_labels).all()
        assert (stage.function is None) == (name != "finite") == (stage.weights is not None)


def test_a_trace_is_frozen(lively_run):
    _, _, trace = lively_run
    with pytest.raises(AttributeError):
        trace.delta = 1
    stage = trace.stages[0]
    for array in [
        stage.queried,
        stage.labels,
        stage.confident,
        stage.pseudo_labels,
        trace.predictions,
    ]:
        assert not array.flags.writeable

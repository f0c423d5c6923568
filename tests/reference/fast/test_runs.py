import inspect
import pickle
from unittest.mock import patch

import numpy as np
import pytest

import reference
from reference import FiniteClass, Learner, LinearClass, conformance, fast, problems
from reference.base.progress import listening
from reference.classes import selection
from reference.fast import linear
from reference.problems.synthetic import uniform_in_ball
from tests.reference.fast.pools import random_table, same_picks

POOL = uniform_in_ball(np.random.default_rng(0), 40, 2)
TABLE = random_table(np.random.default_rng(0), 3, 40)
LABELS = np.where(POOL[:, 0] > 0, 1, -1)


def assert_same_run(name, *arguments, **settings):
    expected = getattr(reference, name)(*arguments, **settings)
    with patch.object(selection, "select", None):  # so that a silent fallback cannot pass
        assert getattr(fast, name)(*arguments, **settings) == expected
    assert sum(len(stage.queried) > 0 for stage in expected.stages) >= 2
    assert any(len(stage.confident) for stage in expected.stages)


@pytest.mark.parametrize("name", fast.__all__)
def test_the_signatures_are_the_references(name):
    assert inspect.signature(getattr(fast, name)) == inspect.signature(getattr(reference, name))


def test_algorithm_1_as_printed():
    problem = problems.linear(12_000, 3)
    assert_same_run("run_linear", problem.pool, problem.labels)


@pytest.mark.thorough
def test_algorithm_1_on_100_000_points():
    problem = problems.linear(100_000, 10)
    assert_same_run("run_linear", problem.pool, problem.labels)


@pytest.mark.parametrize("make", [problems.ramps, problems.logistic_grid, problems.bumps])
def test_algorithm_2(make):
    problem = make(1_500)
    assert_same_run("run_nonlinear", problem.function_class, problem.labels, width=2, omega=1)


@pytest.mark.thorough
@pytest.mark.parametrize("make", [problems.ramps, problems.bumps])
def test_algorithm_2_as_printed(make):
    problem = make(20_000)
    assert_same_run("run_nonlinear", problem.function_class, problem.labels)


def test_every_setting_is_passed_on():
    problem = problems.linear(500, 2)
    words = np.where(problem.labels > 0, "yes", "no")
    settings = {"delta": 0.2, "width": 2, "batch_size": 7, "positive": "yes"}
    assert_same_run("run_linear", problem.pool, words, **settings)
    settings |= {"omega": 1, "empty_stage": "repaired"}
    assert_same_run("run_nonlinear", LinearClass(problem.pool), words, **settings)


def test_a_selector_of_your_own_is_used():
    def backwards(function_class, candidates, threshold):
        return candidates[::-1]

    for run, points in [(fast.run_linear, POOL), (fast.run_nonlinear, FiniteClass(TABLE))]:
        trace = run(points, LABELS, select=backwards)
        assert (trace.selection, trace.stages[0].queried[0]) == ("admissible", 39)


def test_a_learner_with_the_fast_selector_pickles():
    learner = Learner.linear(POOL, width=1, select=fast.select)
    while not learner.done:
        learner = pickle.loads(pickle.dumps(learner))
        learner.tell(learner.ask(), LABELS[learner.ask()])
    assert learner.trace == reference.run_linear(POOL, LABELS, width=1)


@pytest.mark.parametrize(
    ("name", "arguments", "settings"),
    [
        ("run_linear", (2 * POOL, LABELS), {}),
        ("run_linear", (POOL, LABELS[1:]), {}),
        ("run_linear", (POOL, LABELS), {"select": 0}),
        ("run_nonlinear", (TABLE, LABELS), {}),
        ("run_nonlinear", (FiniteClass(TABLE), LABELS), {"omega": -1}),
        ("select", (POOL, [0], 0.1), {}),
        ("select", (LinearClass(POOL), [0, 0], 0.1), {}),
        ("select", (FiniteClass(TABLE), [40], 0.1), {}),
        ("select", (LinearClass(POOL), [], np.nan), {}),
    ],
)
def test_bad_input_gets_the_references_error(name, arguments, settings):
    messages = []
    for package in (reference, fast):
        with pytest.raises(ValueError, match=r".") as error:
            getattr(package, name)(*arguments, **settings)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize("function_class", [LinearClass(POOL), FiniteClass(TABLE)])
def test_nothing_to_pick(function_class):
    assert same_picks(function_class, 0.1, []) == same_picks(function_class, np.inf) == []


@pytest.mark.parametrize(("base", "data"), [(LinearClass, POOL), (FiniteClass, TABLE)])
def test_a_diversity_of_your_own_is_respected(base, data):
    class Damped(base):
        def squared_diversity(self, queried):
            return super().squared_diversity(queried) / 4

    class Wrapped:
        def __init__(self, inner):
            self.inner = inner
            for name in set(dir(reference.FunctionClass)) - set(dir(self)):
                if not name.startswith("_"):
                    setattr(self, name, getattr(inner, name))

    plain = same_picks(base(data), 0.3)
    assert 0 < len(same_picks(Damped(data), 0.3)) < len(plain)
    assert same_picks(Wrapped(base(data)), 0.3) == plain


@pytest.mark.parametrize("make", [problems.bumps, problems.ramps])
def test_progress_is_reported_now_and_then(make):
    counts = []
    with listening(lambda activity, done, total: counts.append(done)):
        picks = fast.select(make(1_000).function_class, np.arange(1_000), 0)
    assert 2 < len(counts) < len(picks) / 10
    assert counts == sorted(counts)


def run_case(case, oracle):
    settings = {"delta": case["delta"], "width": case["width"]}
    if case["algorithm"] == "linear":
        return fast.run_linear(case["pool"], oracle, **settings)
    function_class = FiniteClass(case["values"], pseudo_dimension_bound=case["pseudo_dimension"])
    return fast.run_nonlinear(
        function_class, oracle, omega=case["omega"], empty_stage=case["empty_stage"], **settings
    )


@pytest.mark.slow
def test_the_conformance_kit_passes_both_algorithms():
    conformance.check_implementation(run_case)


@pytest.mark.parametrize("shortest", [linear._SHORTEST, 2])
def test_the_conformance_kit_passes_the_selector(monkeypatch, shortest):
    monkeypatch.setattr(linear, "_SHORTEST", shortest)
    conformance.check_selector(
        lambda pool, threshold: fast.select(LinearClass(pool), np.arange(len(pool)), threshold)
    )

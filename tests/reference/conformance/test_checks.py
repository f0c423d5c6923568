import itertools
import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

import reference
from reference.conformance import (
    Case,
    ConformanceError,
    case_strategy,
    check_implementation,
    check_selector,
    selection_strategy,
)
from reference.conformance.cases import reference_trace
from tests.reference.conformance import wrong
from tests.reference.conformance.correct import PredictionsOnly, RandomTies, pivoted_cholesky
from tests.reference.conformance.harness import CASES
from tests.reference.conformance.plain import Plain


def run_reference(case, oracle):
    assert "labels" not in case
    shared = {"delta": case["delta"], "width": case["width"]}
    if case["algorithm"] == "linear":
        return reference.run_linear(case["pool"], oracle, batch_size=50, **shared)
    finite = reference.FiniteClass(case["values"], pseudo_dimension_bound=case["pseudo_dimension"])
    own = {"omega": case["omega"], "empty_stage": case["empty_stage"]}
    return reference.run_nonlinear(finite, oracle, **shared, **own)


def select_reference(pool, threshold):
    return reference.select(reference.LinearClass(pool), np.arange(len(pool)), threshold)


def failure(check, program, **keywords):
    with pytest.raises(ConformanceError) as caught:
        check(program, **keywords)
    assert isinstance(caught.value, AssertionError)
    return caught.value


def test_the_reference_passes():
    check_implementation(run_reference)


@pytest.mark.parametrize("select", [select_reference, pivoted_cholesky])
def test_a_correct_selector_passes(select):
    check_selector(select)


@pytest.mark.parametrize(("program", "is_open"), [(PredictionsOnly, True), (Plain, False)])
def test_a_pass_says_what_it_did_not_judge(program, is_open, capsys):
    check_implementation(program.full, cases=[CASES["linear-not-separable"]])
    assert ("Not judged fully" in capsys.readouterr().err) == is_open


def test_a_failure_is_minimal_and_can_be_saved_and_replayed(tmp_path):
    run = wrong.FitsAllStages.minimal
    error = failure(check_implementation, run, cases=[CASES["linear-ball"]])
    case = error.case
    assert case.size < 20
    assert "linear-ball" in str(error)
    assert '"format": "poolproof-case"' in str(error)
    assert pickle.loads(pickle.dumps(error)).case == case

    case.save(tmp_path / "case.json")
    saved = [Case.load(tmp_path / "case.json")]
    assert failure(check_implementation, run, cases=saved).verdict == error.verdict
    check_implementation(Plain.minimal, cases=saved)
    for point in range(case.size):
        kept = np.arange(case.size) != point
        smaller = replace(case, pool=case.pool[kept], labels=case.labels[kept])
        verdict = reference.conformance.validate(
            run(smaller.to_json(), smaller.labels.take), smaller
        )
        assert verdict.rule != error.verdict.rule


def test_a_peek_through_the_oracle_is_found():
    class LastLabelBreaksTies(Plain):
        def choose(self, left, scores, floor):
            tied = left[scores == scores.max()]
            point = tied[0 if getattr(self, "last", 1) > 0 else -1]
            self.last = self.seen[point] = self.oracle(point)
            return point

        def ask(self, queried):
            return np.array([self.seen[point] for point in queried], dtype=int)

        def run(self):
            self.seen = {}
            return super().run()

    error = failure(check_implementation, LastLabelBreaksTies.minimal, algorithm="linear")
    assert error.verdict.rule == "peeking"
    again = failure(check_implementation, LastLabelBreaksTies.minimal, cases=[error.case])
    assert again.verdict.rule == "peeking"


def test_a_program_that_ignores_its_seed_is_not_accused_of_peeking():
    seeds = itertools.count()

    def run(case, oracle):
        return RandomTies.minimal(case | {"seed": next(seeds)}, oracle)

    cases = [CASES["linear-duplicates"]]
    error = failure(check_implementation, run, cases=cases)
    assert "peeking was not tested" in error.verdict.message
    assert "strict=False" in str(error)
    check_implementation(run, cases=cases, strict=False)


def never_stops(case, oracle):
    while True:
        oracle([])


@pytest.mark.parametrize(
    ("run", "rule", "words"),
    [
        (lambda case, oracle: case["labels"], "crash", "KeyError"),
        (lambda case, oracle: oracle([-1]), "crash", "outside the pool"),
        (never_stops, "crash", "ever stop"),
        (lambda case, oracle: None, "format", "NoneType"),
        (lambda case, oracle: Plain.minimal(case, lambda q: [1] * len(q)), "oracle", "never asked"),
        (wrong.AsksTwice.minimal, "oracle", "2 times"),
        (wrong.AsksForEverything.minimal, "oracle", "does not list"),
    ],
)
def test_a_programs_misbehaviour_is_a_failure_of_the_check(run, rule, words):
    error = failure(check_implementation, run, algorithm="linear")
    assert error.verdict.rule == rule
    assert words in str(error)


@pytest.mark.parametrize(
    ("select", "rule"),
    [
        (lambda pool, eps: pivoted_cholesky(pool, np.sqrt(eps)), "stage-ended-early"),
        (lambda pool, eps: list(pivoted_cholesky(pool, eps)) or [0], "pick-below-threshold"),
        (lambda pool, eps: sorted(pivoted_cholesky(pool, eps)), "pick-not-greedy"),
        (lambda pool, eps: [0, 0], "pick-repeated"),
        (lambda pool, eps: [len(pool)], "format"),
        (lambda pool, eps: 1 / 0, "crash"),
    ],
)
def test_a_wrong_selector_fails_on_a_tiny_pool(select, rule):
    error = failure(check_selector, select)
    assert (error.verdict.rule, error.case.size <= 2) == (rule, True)
    assert failure(check_selector, select, cases=[error.case]).verdict.rule == rule


def test_a_selectors_failure_shows_only_what_the_selector_was_given():
    calls = []
    error = failure(check_selector, lambda pool, eps: calls.append([pool.tolist(), eps]) or [])
    shown = json.loads(str(error).splitlines()[-1])
    assert list(shown) == ["pool", "threshold"]
    assert list(shown.values()) in calls
    assert shown["pool"] == error.case.pool.tolist()


class Tensor:
    """Like torch's. If it is on a device or needs a gradient, only `tolist` can read it."""

    def __init__(self, values, readable=True):
        self.values, self.readable = np.asarray(values), readable

    def __array__(self, dtype=None, copy=None):
        if not self.readable:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self.values

    def tolist(self):
        return self.values.tolist()


def test_a_program_may_return_tensors():
    def run(case, oracle):
        trace = Plain.full(case, lambda points: oracle(Tensor(points)))
        for part in (trace, *trace["stages"]):
            lists = {key for key, value in part.items() if isinstance(value, list)} - {"stages"}
            part.update({key: Tensor(part[key], readable=False) for key in lists})
        return trace

    cases = [CASES["linear-ball"]]
    assert check_implementation(run, cases=cases) == check_implementation(Plain.full, cases=cases)
    check_selector(lambda *given: Tensor(select_reference(*given)), cases=cases)


@pytest.mark.parametrize(
    ("check", "program"),
    [
        (check_selector, lambda pool, threshold: Tensor([0], readable=False)),
        (check_implementation, lambda case, oracle: oracle(Tensor([0], readable=False))),
    ],
)
def test_a_tensor_of_picks_that_numpy_cannot_read_is_told_what_to_do(check, program):
    error = failure(check, program, cases=[CASES["linear-one-point"]])
    assert ".detach().cpu()" in error.verdict.message


def test_a_selector_in_pool_order_is_admissible_only():
    def select(pool, threshold):
        matrix, picks = np.eye(pool.shape[1]), []
        for point, row in enumerate(pool):
            if row @ np.linalg.solve(matrix, row) > threshold**2:
                matrix += np.outer(row, row)
                picks.append(point)
        return picks

    check_selector(select, level="admissible")
    assert failure(check_selector, select).verdict.rule == "pick-not-greedy"


@pytest.mark.parametrize(
    "keywords",
    [
        {"algorithm": "quadratic"},
        {"level": 1},
        {"tolerance": -1},
        {"cases": []},
        {"run": None},
        {"seed": -1},
        {"draws": 1.5},
        {"draws": 10**9},
        {"draws": 5, "cases": [CASES["linear-ball"]]},
    ],
    ids=str,
)
def test_bad_arguments_are_not_blamed_on_the_program(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        check_implementation(**{"run": Plain.minimal} | keywords)


@pytest.mark.parametrize("algorithm", ["linear", "nonlinear"])
def test_generated_cases_reach_pseudo_labels_in_a_later_stage(algorithm):
    def is_rich(case):
        return any(len(stage.confident) for stage in reference_trace(case).stages[1:])

    case = find(
        case_strategy(algorithm),
        is_rich,
        settings=settings(max_examples=1000, phases=[Phase.generate]),
    )
    assert case.algorithm == algorithm


@given(selection_strategy())
def test_a_generated_selection_is_a_pool_in_the_ball_and_a_threshold(arguments):
    pool, threshold = arguments
    assert np.linalg.norm(pool, axis=1).max() <= 1 + 1e-15
    assert threshold > 0


USERS_SUITE = """
import numpy as np, reference

calls = []

def select(pool, threshold):
    calls.append(1)
    return reference.select(reference.LinearClass(pool), np.arange(len(pool)), threshold)

def test_right():
    reference.conformance.check_selector(select, draws=2)
    assert len(calls) > 100

def test_wrong():
    reference.conformance.check_selector(lambda x, eps: [] if x.shape[1] == 3 else select(x, eps))
"""


@pytest.mark.slow
def test_the_checks_behave_inside_a_users_own_suite(tmp_path):
    (tmp_path / "test_theirs.py").write_text(USERS_SUITE)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-W", "error"]
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "1 failed, 1 passed in" in result.stdout, result.stdout
    assert "rule stage-ended-early" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["test_theirs.py"]

"""What the first release stored and computed. It wrote version1/, which is never regenerated."""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import bounds
from reference import conformance, load_trace, problems, run_linear, run_nonlinear
from reference.conformance.cases import reference_trace
from tests.examples import is_lively

STORED = Path(__file__).parent / "version1"
LEARNERS = [
    *("algorithm-1", "algorithm-1-fast-words", "linear-class", "kernel-class"),
    *("finite-class", "finite-class-fractions"),
]


def stored(name):
    return json.loads((STORED / name).read_text())


def decisions(trace):
    return [
        [one.queried.tolist(), one.confident.tolist(), one.pseudo_labels.tolist(), one.function]
        for one in trace.stages
    ]


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_pickled_in_mid_stage_resumes(name):
    learner = pickle.loads((STORED / f"learners/{name}.pickle").read_bytes())
    labels = np.array(stored(f"learners/{name}.labels.json"))
    expected = load_trace(STORED / f"learners/{name}.trace.json")
    batch = learner.trace.batch_size
    assert learner.ask().tolist() == expected.stages[1].queried[batch : 2 * batch].tolist()
    while not learner.done:
        learner = pickle.loads(pickle.dumps(learner))
        learner.tell(learner.ask(), labels[learner.ask()])
    assert is_lively(expected)
    assert decisions(learner.trace) == decisions(expected)
    assert learner.trace.predictions.tolist() == expected.predictions.tolist()


def test_the_fixed_cases_give_the_same_runs():
    cases = {case.id: case for case in conformance.fixed_cases()}
    for name, expected in stored("fixed-cases.json").items():
        trace = reference_trace(cases[name])
        digest = hashlib.sha256(json.dumps(decisions(trace)).encode()).hexdigest()[:16]
        weights = None if trace.weights is None else pytest.approx(trace.weights.tolist(), abs=1e-5)
        found = {"final": trace.final, "function": trace.function, "weights": weights}
        assert expected == {"stages": digest, **found}, name


@pytest.mark.parametrize("algorithm", ["linear", "nonlinear"])
def test_a_run_gets_the_same_rows(algorithm):
    if algorithm == "linear":
        problem = problems.linear(3000, 2)
        trace = run_linear(problem.pool, problem.labels, batch_size=50)
    else:
        problem = problems.ramps(3000)
        settings = {"width": "finite", "empty_stage": "repaired", "batch_size": 50}
        trace = run_nonlinear(problem.function_class, problem.labels, **settings)
    rows = {(row.id, row.quantity, row.stage): row for row in bounds.check(trace, problem)}
    for *key, status, vacuous, observed, bound in stored(f"{algorithm}-rows.json"):
        row = rows[tuple(key)]
        assert (row.status, row.vacuous) == (status, vacuous), key
        assert (row.observed, row.bound) == pytest.approx((observed, bound), rel=1e-3), key

"""What the second release stored and computed. It wrote version2/, which is never regenerated."""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import bounds
from bounds.commands.entry import main
from reference import conformance, load_trace, save_trace
from reference.conformance.cases import reference_trace
from reference.files.traces import trace_to_json
from tests.examples import is_lively
from tests.released.test_release import decisions

STORED = Path(__file__).parent / "version2"
LEARNERS = ["narrow-ridge", "narrow-ridge-fast", "own-width-ridge", "kernel-narrow"]


def stored(name):
    return json.loads((STORED / name).read_text())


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
    found = learner.trace
    assert is_lively(expected)
    assert decisions(found) == decisions(expected)
    assert (found.width, found.final) == (expected.width, expected.final)
    assert found.predictions.tolist() == expected.predictions.tolist()


def test_a_trace_is_saved_again_as_it_was(tmp_path):
    paths = sorted(STORED.glob("**/*.trace.json"))
    assert len(paths) == 21
    for path in paths:
        save_trace(load_trace(path), tmp_path / "again.json")
        again = json.loads((tmp_path / "again.json").read_text())
        assert list(again.items()) == list(stored(path).items()), path.name


def test_the_kernel_case_opens_and_its_trace_conforms():
    case = conformance.Case.load(STORED / "kernel.case.json")
    trace = load_trace(STORED / "kernel.trace.json")
    assert case.to_json() == stored("kernel.case.json")
    assert is_lively(trace)
    assert conformance.validate(trace, case)


def test_an_expanded_counted_run_conforms():
    problem = conformance.Case.load(STORED / "counted.case.json").problem()
    assert conformance.validate(load_trace(STORED / "counted.trace.json"), problem, eta=0.1)


@pytest.mark.slow
def test_a_witness_measures_the_same():
    for name, expected in stored("witnesses.json").items():
        witness = bounds.load_witness(STORED / f"witnesses/{name}.json")
        assert [witness.observed, witness.bound] == pytest.approx(expected, rel=1e-4), name


def without_rounding_error(value):
    """Numbers keep six digits. A solver gives the weights, and test_release.py compares those."""
    if isinstance(value, dict):
        return [[key, without_rounding_error(value[key])] for key in value if key != "weights"]
    if isinstance(value, list):
        return [without_rounding_error(item) for item in value]
    return f"{value:.6g}" if isinstance(value, float) else value


def test_the_fixed_cases_give_the_same_traces():
    cases = {case.id: case for case in conformance.fixed_cases()}
    for name, expected in stored("fixed-cases.json").items():
        document = without_rounding_error(trace_to_json(reference_trace(cases[name])))
        assert hashlib.sha256(json.dumps(document).encode()).hexdigest()[:16] == expected, name


@pytest.mark.slow
def test_the_check_command_gives_the_same_rows(capsys):
    assert main(["check", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["claims"]
    rows = {(row["run"], row["id"], row["quantity"], row["stage"]): row for row in printed}
    for *key, status, vacuous, observed, bound in stored("check-rows.json"):
        row = rows[tuple(key)]
        assert (row["status"], row["vacuous"]) == (status, vacuous), key
        # Another numpy moves a counted run's picks a little, and with them the labels drawn.
        is_counted = row["run"] >= 2
        if not is_counted or row["quantity"] in {"labels", "stages"}:
            for name, value in (("observed", observed), ("bound", bound)):
                assert row[name] == (value and pytest.approx(value, rel=1e-3)), key

"""What the third release stored. It wrote version3/, which is never regenerated.

The learners on users' subclasses and the study folders in version1/ and version2/ are here too.
"""

import csv
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bounds
from bounds.commands.entry import main
from bounds.studies import run_study, tightness
from reference import load_trace, save_trace
from tests.examples import is_lively
from tests.released import users_code

RELEASED = Path(__file__).parent
STORED = RELEASED / "version3"
TABLES = json.loads((STORED / "tables.json").read_text())
LEARNERS = sorted(
    path.relative_to(RELEASED).with_suffix("").as_posix()
    for pattern in ("version3/learners/*.pickle", "version[12]/learners/subclass-*.pickle")
    for path in RELEASED.glob(pattern)
)
PAUSED = [name for name in LEARNERS if not name.endswith("-done")]
STUDIES = [
    "version1/studies/tightness",
    "version2/studies/asymptotics",
    "version3/studies/tightness",
]
SETTINGS = [
    *("algorithm", "size", "delta", "width", "batch_size", "selection"),
    *("omega", "pseudo_dimension", "empty_stage", "final_rule"),
]


def stored(name):
    return json.loads((STORED / name).read_text())


def stored_learner(name):
    """The learner, its labels, and the trace with which its release finished it."""
    learner = pickle.loads((RELEASED / f"{name}.pickle").read_bytes())
    labels = np.array(json.loads((RELEASED / f"{name}.labels.json").read_text()))
    return learner, labels, load_trace(RELEASED / f"{name}.trace.json")


def assert_same_fit(found, expected):
    assert found.function == expected.function
    if expected.weights is None:
        assert found.weights is None
    else:
        assert found.weights == pytest.approx(expected.weights, abs=1e-5)


def assert_same_stages(found, expected):
    for one, other in zip(found, expected, strict=True):
        for key in ("queried", "labels", "confident", "pseudo_labels"):
            assert getattr(one, key).tolist() == getattr(other, key).tolist(), key
        assert_same_fit(one, other)


def assert_same_run(found, expected):
    assert is_lively(expected)
    assert_same_stages(found.stages, expected.stages)
    assert_same_fit(found, expected)
    for key in (*SETTINGS, "final"):
        assert getattr(found, key) == getattr(expected, key), key
    assert found.predictions.tolist() == expected.predictions.tolist()


def test_no_stored_file_has_gone_missing():
    assert (len(LEARNERS), len(TABLES)) == (35, 16)


@pytest.mark.parametrize("name", PAUSED)
def test_a_learner_pickled_in_mid_stage_resumes(name, tmp_path):
    learner, labels, expected = stored_learner(name)
    finished, batch = len(learner.trace.stages), expected.batch_size
    assert finished >= 1
    assert_same_stages(learner.trace.stages, expected.stages[:finished])
    assert learner.ask().tolist() == expected.stages[finished].queried[batch : 2 * batch].tolist()
    while not learner.done:
        learner = pickle.loads(pickle.dumps(learner))
        learner.tell(learner.ask(), labels[learner.ask()])
    save_trace(learner.trace, tmp_path / "trace.json")
    assert_same_run(load_trace(tmp_path / "trace.json"), expected)


def test_a_finished_kernel_learner_still_labels_new_points(tmp_path):
    learner, _, expected = stored_learner("version3/learners/kernel-done")
    new = stored("learners/kernel-done.new-points.json")
    for one in (learner, pickle.loads(pickle.dumps(learner))):
        assert one.done
        assert not len(one.ask())
        assert one.trace.classifier.predict(new["points"]).tolist() == new["predictions"]
        save_trace(one.trace, tmp_path / "trace.json")
        assert_same_run(load_trace(tmp_path / "trace.json"), expected)


def test_a_subclass_of_learner_keeps_its_type_and_its_attributes():
    learner, labels, expected = stored_learner("version3/learners/own-learner")
    while not learner.done:
        learner = pickle.loads(pickle.dumps(learner))
        learner.tell(learner.ask(), labels[learner.ask()])
    assert type(learner) is users_code.CountingLearner
    assert learner.told == expected.label_count


def test_a_learner_remembers_the_names_of_its_columns():
    learner, labels, _ = stored_learner("version3/learners/algorithm-1-data-frame")
    while not learner.done:
        learner.tell(learner.ask(), labels[learner.ask()])
    with pytest.raises(ValueError, match="column 0 is 'sugar'"):
        learner.trace.classifier.predict(pd.DataFrame({"sugar": [0.1], "grams": [0.2]}))


@pytest.mark.parametrize(("name", "stray"), [("words", "eggs"), ("zero-one", -1)])
def test_a_learner_remembers_the_two_labels_that_it_has_seen(name, stray):
    learner, _, _ = stored_learner(f"version3/learners/algorithm-1-{name}")
    with pytest.raises(ValueError, match=str(stray)):
        learner.tell(learner.ask(), [stray] * len(learner.ask()))


@pytest.mark.parametrize("name", ["lemma-10", "own-run"])
def test_a_witness_measures_the_same(name):
    path = STORED / f"witnesses/{name}.json"
    if name == "own-run":
        near = bounds.conjecture("linear", users_code.error_of_the_fit, name="near")
        witness = bounds.load_witness(path, near, run=users_code.first_points)
    else:
        witness = bounds.load_witness(path)
    observed, bound, refutes = stored("witnesses.json")[name]
    assert (witness.observed, witness.bound) == pytest.approx((observed, bound))
    assert (witness.refutes, witness.own_run) == (refutes, name == "own-run")


def read_rows(folder):
    with (folder / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def stored_runs(folder):
    return {path.name: path.read_bytes() for path in folder.glob("runs/*")}


@pytest.mark.parametrize("name", STUDIES)
def test_a_finished_study_opens_whole(name, tmp_path):
    shutil.unpack_archive(RELEASED / f"{name}.zip", tmp_path)
    rows, runs = read_rows(tmp_path), stored_runs(tmp_path)
    (tmp_path / "rows.csv").unlink()
    results = run_study(Path(name).name, tmp_path)
    assert results.reused == results.run_count == len(runs)
    assert results.tables
    assert (read_rows(tmp_path), stored_runs(tmp_path)) == (rows, runs)


@pytest.mark.slow
def test_an_unfinished_study_resumes_unless_its_revision_has_risen(tmp_path):
    shutil.unpack_archive(STORED / "studies/tightness.zip", tmp_path)
    rows = read_rows(tmp_path)
    (tmp_path / "runs/00008.json").unlink()
    runs = stored_runs(tmp_path)
    with ThreadPoolExecutor(1) as executor:
        if tightness.REVISION > 1:
            with pytest.raises(ValueError, match="unfinished"):
                run_study("tightness", tmp_path, executor=executor)
        else:
            assert run_study("tightness", tmp_path, executor=executor).reused == 8
    assert runs.items() <= stored_runs(tmp_path).items()
    assert [row["quantity"] for row in read_rows(tmp_path)] == [row["quantity"] for row in rows]


def validate(name, pool):
    return main(["validate", str(STORED / f"tables/{name}.trace.json"), "--pool", str(pool)])


def table_of(name):
    """`run` holds the arguments with which `poolproof run` made the trace."""
    return STORED / "tables" / TABLES[name]["run"].split()[0]


@pytest.mark.parametrize("name", TABLES)
def test_a_trace_is_accepted_with_its_table(name):
    assert is_lively(load_trace(STORED / f"tables/{name}.trace.json"))
    assert validate(name, table_of(name)) == 0


@pytest.mark.parametrize("name", TABLES)
def test_a_trace_is_accepted_with_its_table_as_an_array(name, tmp_path):
    frame = pd.read_csv(table_of(name), index_col=0 if name == "index" else None)
    for form in TABLES[name]["arrays"]:
        if form == "records":
            array = np.rec.fromarrays([frame[key].tolist() for key in frame], names=list(frame))
        else:
            array = frame.to_numpy(float)
        np.save(tmp_path / "pool.npy", array)
        assert validate(name, tmp_path / "pool.npy") == 0, form


def test_a_trace_is_not_accepted_with_another_table(tmp_path):
    pd.read_csv(table_of("words"))[::-1].to_csv(tmp_path / "words.csv", index=False)
    assert validate("words", tmp_path / "words.csv") != 0

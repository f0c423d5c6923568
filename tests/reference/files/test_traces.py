import dataclasses
import gzip
import json
import pickle
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import reference
from reference.classes.kernel_features import GaussianKernel
from reference.files import formats
from reference.files.cases import Case
from reference.files.traces import load_trace, save_trace, trace_from_json, trace_to_json
from reference.running.trace import Stage, Trace

STORED = Path(__file__).parent / "version1"
POOL = np.random.default_rng(0).uniform(-0.7, 0.7, (60, 2))
SIGNS = np.where(POOL[:, 0] > 0, 1, -1)
RAMPS = reference.FiniteClass([np.clip(0.5 + POOL[:, 0] - c, 0, 1) for c in (-0.2, 0, 0.2)])


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())


def schema(kind):
    document = formats.schema(kind)
    jsonschema.Draft202012Validator.check_schema(document)
    return jsonschema.Draft202012Validator(document)


RUNS = {
    "linear": lambda: reference.run_linear(POOL, SIGNS, width=1.0, batch_size=7),
    "words": lambda: reference.run_linear(POOL, np.where(SIGNS > 0, "é", "b"), positive="é"),
    "finite": lambda: reference.run_nonlinear(RAMPS, SIGNS, width=0.5),
    "ball": lambda: reference.run_nonlinear(reference.LinearClass(POOL), SIGNS, width=1),
    "kernel": lambda: reference.run_nonlinear(
        reference.KernelClass(POOL, GaussianKernel(2)), SIGNS, width=1
    ),
    "one function": lambda: reference.run_nonlinear(reference.FiniteClass([[1, 0]]), [1, 0]),
    "not begun": lambda: reference.Learner.linear(POOL).trace,
}


@pytest.mark.parametrize("run", RUNS)
def test_every_trace_survives_a_file_and_fits_the_schema(tmp_path, run):
    save_trace(trace := RUNS[run](), path := tmp_path / "t.json")
    assert load_trace(path) == trace
    schema("trace").validate(json.loads(path.read_text()))


def test_stored_version_1_traces_keep_their_meaning():
    assert load_trace(STORED / "least.trace.json") == Trace(
        algorithm="linear",
        size=2,
        delta=0.05,
        width="paper",
        stages=[Stage([0, 1], [1, -1], [], [])],
    )
    full = Trace(
        algorithm="nonlinear", size=3, delta=0.1, width=0.25, omega=0.5, pseudo_dimension=1,
        empty_stage="paper", function_class="finite", selection="admissible", batch_size=2,
        positive="spam", source={"note": ["kept", 1]},
        stages=[Stage([], [], [], [], 2), Stage([0], [1], [1], [-1], 1, function=0)],
        final="pseudo-labels", function=0, predictions=[1, -1, 1],
    )  # fmt: skip
    assert load_trace(STORED / "full.trace.json") == full
    assert trace_to_json(full) == stored("full.trace")


CASES = {
    "linear.case": Case(
        id="two-points", algorithm="linear", pool=[[0.6, 0.8], [1, 0]], labels=[1, -1]
    ),
    "finite.case": Case(
        id="empty-stage",
        catches="skips an empty stage",
        seed=7,
        algorithm="nonlinear",
        delta=0.1,
        width=0.25,
        omega=0.5,
        pseudo_dimension=1,
        empty_stage="paper",
        exact=True,
        values=[[1, 0.25, 0.5], [0, 0.25, 0.75]],
        labels=[1, -1, 1],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_stored_version_1_cases_keep_their_meaning(tmp_path, name):
    case = CASES[name]
    assert Case.load(STORED / f"{name}.json") == case == pickle.loads(pickle.dumps(case))
    case.save(tmp_path / "c.json")
    assert json.loads((tmp_path / "c.json").read_text()) == stored(name)
    schema("case").validate(stored(name))
    assert case.problem().size == case.size
    assert not case.labels.flags.writeable


def changed(document, place, value):
    """A copy with `value` at a place such as "stages.1.labels"; `...` removes the key."""
    document = inner = json.loads(json.dumps(document))
    *way, last = (int(step) if step.isdigit() else step for step in place.split("."))
    for step in way:
        inner = inner[step]
    if value is ...:
        del inner[last]
    else:
        inner[last] = value
    return document


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("stages.0.queried", [0, 0]),
        ("stages.0.labels", [1, 0]),
        ("stages.0.queried", [1.0, 0.0]),
        ("stages", []),
        ("weights", [1, 2, 3]),
        ("weights", None),
        ("omega", "not for Algorithm 1"),
        ("source", "another program's own key"),
        ("stages.0.unknown", {"a": []}),
    ],
)
def test_a_well_formed_trace_loads_even_if_it_is_wrong(place, value):
    document = changed(stored("least.trace"), place, value)
    trace = trace_from_json(document)
    assert [stage.queried.tolist() for stage in trace.stages] == [
        stage["queried"] for stage in document["stages"]
    ]
    schema("trace").validate(document)


def test_a_list_that_go_writes_as_null_is_empty():
    document = stored("full.trace")
    document["stages"][0] |= dict.fromkeys(["queried", "labels", "confident", "pseudo_labels"])
    assert trace_from_json(document) == load_trace(STORED / "full.trace.json")
    schema("trace").validate(document)
    assert trace_from_json(document | {"stages": None}).stages == ()
    schema("trace").validate(document | {"stages": None})


def test_a_json_form_may_still_hold_numpy_values():
    document = stored("least.trace")
    document["stages"][0] |= {"queried": np.arange(2), "labels": (np.int8(1), np.float32(-1))}
    assert trace_from_json(document) == load_trace(STORED / "least.trace.json")


# The last entry says whether a JSON Schema can see the fault.
MALFORMED = [
    ("full.trace", "version", 3, "version 3", True),
    ("full.trace", "version", True, "version", True),
    ("full.trace", "format", "poolproof-case", "'poolproof-case'", True),
    ("full.trace", "size", 0, "size", True),
    ("full.trace", "size", 10**12, "the limit is 10,000,000", False),
    ("full.trace", "size", 10**400, "size: Input should be a finite number", False),
    ("full.trace", "delta", "0.1", "delta", True),
    ("full.trace", "delta", 1.5, "delta", True),
    ("full.trace", "width", True, "width", True),
    ("least.trace", "width", "finite", "width", True),
    ("full.trace", "width", -1, "width.number: Input should be greater than 0", True),
    ("full.trace", "width", None, "width", True),
    ("full.trace", "weights", [10**400], "weights.0", False),
    ("full.trace", "algorithm", ..., "algorithm", True),
    ("full.trace", "stages.1.labels", None, "stages.1.labels must be 1 long", False),
    ("linear.case", "labels", [1, True], "labels.1", True),
    ("linear.case", "labels", None, "labels", True),
    ("full.trace", "omega", "bound", "omega", True),
    ("full.trace", "empty_stage", ..., "empty_stage: Field required", True),
    ("full.trace", "stages", {}, "stages: Input should be a valid list", True),
    ("full.trace", "stages.1", [], "stages.1: Input should be a valid dictionary", True),
    ("full.trace", "stages.1.confident", ..., "stages.1.confident: Field required", True),
    (
        "full.trace",
        "stages.1.queried",
        [3],
        "stages.1.queried.0 must be a point from 0 to 2",
        False,
    ),
    ("full.trace", "stages.1.queried", [-1], "stages.1.queried.0", True),
    ("full.trace", "stages.1.queried", [0.5], "stages.1.queried.0", True),
    ("full.trace", "stages.1.queried", [[0]], "stages.1.queried.0", True),
    ("full.trace", "stages.1.labels", [True], "stages.1.labels.0", True),
    ("full.trace", "stages.1.labels", [2**70], "stages.1.labels.0", True),
    ("full.trace", "stages.1.labels", [], "stages.1.labels must be 1 long", False),
    ("full.trace", "stages.1.function", -1, "stages.1.function", True),
    ("full.trace", "weights", [float("nan")], "NaN", False),
    ("full.trace", "predictions", [1], "predictions must be 3 long", False),
    ("full.trace", "positive", [1], "positive", True),
    ("full.trace", "source.note", json.loads("[" * 99 + "]" * 99), "nested too deeply", False),
    ("linear.case", "version", 3, "version 3", True),
    ("linear.case", "seed", ..., "seed: Field required", True),
    ("linear.case", "id", 5, "id: Input should be a valid string (given 5)", True),
    ("linear.case", "pool", [], "pool: List should have at least 1 item", True),
    ("linear.case", "pool.1", [1], "row 1 must be 2 long", False),
    ("linear.case", "pool.1", [1, 1], "row 1 has length", False),
    ("linear.case", "pool.1", [True, 0], "pool.1.0", True),
    ("linear.case", "labels", [1, 0], "labels.1: Input should be -1 or 1 (given 0)", True),
    ("linear.case", "labels", [1], "it needs 2", False),
    ("finite.case", "values.0.0", 1.5, "values.0.0", True),
    ("finite.case", "exact", 1, "exact", True),
    ("finite.case", "pseudo_dimension", ..., "pseudo_dimension: Field required", True),
]


@pytest.mark.parametrize(
    ("name", "place", "value", "cause", "in_schema"), MALFORMED, ids=range(len(MALFORMED))
)
def test_a_malformed_file_names_its_fault(tmp_path, name, place, value, cause, in_schema):
    document, kind = changed(stored(name), place, value), name.partition(".")[2]
    (path := tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=rf"bad\.json: .*{re.escape(cause)}"):
        (load_trace if kind == "trace" else Case.load)(path)
    assert schema(kind).is_valid(document) != in_schema


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "the trace: Input should be a valid dictionary"),
        ('{"size": 1, "size": 2}', "twice"),
        (json.dumps(stored("least.trace"))[:-9], "cut short"),
        (json.dumps(stored("least.trace")).replace("0.05", "1e999"), "delta"),
    ],
    ids=range(6),
)
def test_broken_json_is_refused(tmp_path, text, cause):
    (tmp_path / "t").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load_trace(tmp_path / "t")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_may_be_gzipped_or_come_from_powershell(tmp_path, encoding):
    original = STORED / "full.trace.json"
    (tmp_path / "t").write_bytes(gzip.compress(original.read_text().encode(encoding)))
    assert load_trace(tmp_path / "t") == load_trace(original)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"omega": 1}, "has no omega"), ({"pool": None}, "needs pool"), ({"delta": 0}, "delta")],
)
def test_a_case_made_in_python_is_checked_too(change, cause):
    with pytest.raises(ValueError, match=cause):
        dataclasses.replace(CASES["linear.case"], **change)


@pytest.mark.parametrize("value", [Fraction(1, 3), np.True_, "0.5"])
def test_nothing_from_python_is_coerced_to_a_number(value):
    for key, given in [("delta", value), ("weights", [value])]:
        with pytest.raises(ValueError, match=f"^{key}.* should be a valid number"):
            trace_from_json(stored("least.trace") | {key: given})


def test_the_slow_libraries_wait_until_a_file_needs_them():
    code = (
        "import sys, bounds.commands.source_record; from reference.files import cases, traces;"
        "print({'pydantic', 'bs4'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

import argparse
import gzip
import hashlib
import json
import struct
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reference
from bounds.commands import run
from bounds.commands.dispatch import dispatch
from bounds.commands.sources import add_source_arguments, problem_for
from reference import conformance
from reference.base.labels import LabelCode
from reference.files.traces import load_trace
from reference.problems.problem import class_of_run
from reference.tables.pools import fingerprint

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

POOL = np.round(np.random.default_rng(2).uniform(-0.7, 0.7, (30, 2)), 3)
SIGNS = np.where(POOL[:, 0] > 0, 1, -1)
TEXT = "kind,x,y,age\n" + "".join(
    f"{'a' if sign > 0 else 'b'},{x},{y},{i % 7}\n"
    for i, ((x, y), sign) in enumerate(zip(POOL, SIGNS, strict=True))
)
VALUES = np.round([0.5 + POOL[:, 0] / 2, 0.5 + POOL[:, 1] / 2], 4)
SCALED = "--scale rows --intercept"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pool.csv").write_text(TEXT)
    np.savetxt("plain.csv", POOL, delimiter=",")
    np.savetxt("values.csv", VALUES, fmt="%.4f", delimiter=",")


def made(flags=""):
    flags += "" if "--values" in flags else " --ignore age"
    line = f"run pool.csv --label kind --positive a --width 1 --trace t {flags}"
    assert dispatch([run], line.split()) == 0
    return load_trace("t")


def find(trace, flags):
    add_source_arguments(parser := argparse.ArgumentParser(), truth=True)
    return problem_for(parser.parse_args(flags.split()), trace)


def signs_of(problem, trace):
    return LabelCode(trace.positive).encode(problem.labels)[0].tolist()


@pytest.mark.parametrize(
    ("flags", "later"),
    [
        ("", "--pool pool.csv"),
        (SCALED, "--pool pool.csv"),
        (SCALED, f"--pool pool.csv --label 0 {SCALED}"),
        (f"{SCALED} --write-case c", "--case c"),
        ("--algorithm nonlinear --scale longest", "--pool pool.csv"),
        ("--bandwidth 1.5", "--pool pool.csv"),
        (f"--bandwidth 1.5 {SCALED} --write-case c", "--case c"),
        ("--values values.csv", "--values values.csv --pool pool.csv"),
        ("--values values.csv --write-case c", "--case c"),
    ],
)
def test_a_recorded_trace_needs_no_flags_to_find_the_problem_that_reproduces_it(flags, later):
    trace = made(flags)
    problem, case = find(trace, later)
    assert (case is not None) == ("--case" in later)
    assert signs_of(problem, trace) == SIGNS.tolist()
    if trace.algorithm == "linear":
        again = reference.run_linear(problem.pool, SIGNS, width=1)
    else:
        again = reference.run_nonlinear(class_of_run(trace, problem), SIGNS, width=1)
    assert again.stages == trace.stages


def test_a_finite_class_needs_no_labels():
    problem, _ = find(made("--values values.csv --header yes"), "--values values.csv")
    assert problem.labels is None
    assert problem.function_class.values.tolist() == VALUES.tolist()


def test_the_same_numbers_saved_another_way_are_the_same_file():
    trace = made(SCALED)
    Path("copy.txt").write_text(TEXT.replace(",", ";").replace(".", ",").upper(), "utf-16")
    assert np.array_equal(
        find(trace, "--pool copy.txt")[0].pool, find(trace, "--pool pool.csv")[0].pool
    )


@pytest.mark.parametrize(
    ("change", "part"),
    [
        (lambda text: text.replace("0.", "0.0", 1), "features"),
        (lambda text: text.replace("\na,", "\nb,", 1), "labels"),
        (lambda text: text + "a,0,0,0\n", "features"),
        (lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]), "features"),
    ],
)
def test_a_different_pool_is_refused(change, part):
    trace = made(SCALED)
    Path("other.csv").write_text(change(TEXT))
    with pytest.raises(ValueError, match=rf"other\.csv: its {part} are not .*'pool\.csv'"):
        find(trace, "--pool other.csv")


def test_different_values_and_a_different_case_are_refused():
    np.savetxt("other.csv", VALUES[::-1])
    with pytest.raises(ValueError, match="its values are not"):
        find(made("--values values.csv"), "--values other.csv")
    made("--scale longest --write-case c")
    with pytest.raises(ValueError, match="its points are not"):
        find(made(SCALED), "--case c")


@pytest.mark.parametrize(
    ("flags", "later", "cause"),
    [
        ("", "", "give --pool pool.csv"),
        ("", "--values values.csv", "give --pool pool.csv"),
        ("--values values.csv", "--pool pool.csv", "give --values values.csv"),
        (SCALED, "--pool pool.csv --scale longest", "records another --scale"),
        ("", "--pool pool.csv --positive b", "its labels are not"),
        ("", "--pool pool.csv --bandwidth 1", "leave out --bandwidth"),
        ("--write-case c", "--case c --bandwidth 0", "leave out --bandwidth"),
        ("--write-case c", "--case c --pool pool.csv", "leave out --pool"),
    ],
)
def test_flags_that_contradict_the_trace_are_refused(flags, later, cause):
    with pytest.raises(ValueError, match=cause):
        find(made(flags), later)


@pytest.mark.parametrize("flag", ["--positive a", "--ignore age", "--ignore age --pool pool.csv"])
def test_a_flag_without_effect_is_refused(flag):
    with pytest.raises(ValueError, match=f"{flag.split()[0]} has no effect"):
        find(made("--values values.csv"), f"--values values.csv {flag}")


@pytest.mark.parametrize("flag", ["--header yes", "--decimal point"])
def test_only_a_layout_that_is_typed_now_is_refused_for_an_array(flag):
    trace = made(flag)
    np.save(
        "a.npy",
        np.rec.fromarrays([np.where(SIGNS > 0, "a", "b"), *POOL.T, SIGNS], names="kind,x,y,age"),
    )
    assert find(trace, "--pool a.npy")[0].pool.tolist() == POOL.tolist()
    Path("a.gz").write_bytes(gzip.compress(Path("a.npy").read_bytes()))
    for name in ("a.npy", "a.gz"):
        with pytest.raises(ValueError, match=f"{flag.split()[0]} is for text"):
            find(trace, f"--pool {name} {flag}")


def test_a_stored_run_is_scaled_as_it_was_though_a_new_one_would_be_refused(monkeypatch):
    noise = np.float32(0.1) + np.spacing(np.float32(0.1)) * (SIGNS > 0)
    np.save("a.npy", np.c_[POOL, noise, SIGNS])
    line = ["run", "a.npy", "--label", "-1", "--scale", "longest", "--trace", "t"]
    assert dispatch([run], line) == 2
    with monkeypatch.context() as as_in_a_release:
        as_in_a_release.setattr("reference.problems.scaling._refuse_widened_noise", lambda *_: None)
        assert dispatch([run], line) == 0
    trace = load_trace("t")
    assert conformance.validate(trace, find(trace, "--pool a.npy")[0])


def test_a_run_holds_few_copies_of_its_pool():
    problem = reference.problems.linear(100_000, 10)
    np.save("a.npy", np.c_[problem.pool, problem.labels])
    line = ["run", "a.npy", "--label", "-1", "--scale", "longest", "--fast"]
    assert dispatch([run], line) == 0  # what it imports is not counted
    tracemalloc.start()
    try:
        dispatch([run], line)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4.5 * problem.pool.nbytes


def test_a_value_that_is_a_rounding_step_outside_is_taken_as_0_or_1():
    rounded = VALUES.copy()
    rounded[0, :2] = 0.33 + 0.56 + 0.11, -1e-17
    np.savetxt("values.csv", rounded, delimiter=",")
    problem, _ = find(made("--values values.csv"), "--values values.csv")
    assert problem.function_class.exact_values()[0, :2].tolist() == [1, 0]


def test_which_word_is_positive_is_not_guessed_for_a_trace():
    trace = reference.run_linear(POOL, SIGNS)
    with pytest.raises(ValueError, match="give --positive"):
        find(trace, "--pool pool.csv --label kind --ignore age")
    Path("plain").write_text(TEXT.replace("\na,", "\nyes,").replace("\nb,", "\nno,"))
    assert (
        find(trace, "--pool plain --label kind --ignore age")[0].labels.tolist() == SIGNS.tolist()
    )


@pytest.mark.parametrize("header", [True, False])
def test_a_record_settles_what_is_refused_without_one(header):
    rows = [[0, 1, 2], [0.5, 0.25, 0.1], [0.1, 0.2, 0.3]][header:]
    Path("old.csv").write_text("0,1,2\n.5,.25,.1\n,,\n.1,.2,.3\n")
    source = {"scale": "rows", "files": {}, "fingerprints": {"features": fingerprint(rows)}}
    pool = reference.scale_to_unit_ball(rows, "rows")[0]
    trace = replace(reference.run_linear(pool, [1] * len(rows)), source=source)
    assert find(trace, "--pool old.csv")[0].pool.tolist() == pool.tolist()


def test_another_programs_trace_works_with_a_plain_table_or_with_flags():
    trace = replace(reference.run_linear(POOL, SIGNS), source={"program": "theirs"})
    problem, _ = find(trace, "--pool plain.csv")
    assert (problem.pool.tolist(), problem.labels) == (POOL.tolist(), None)
    problem, _ = find(trace, "--pool pool.csv --label kind --positive a --ignore age")
    assert (problem.pool.tolist(), problem.labels.tolist()) == (POOL.tolist(), SIGNS.tolist())
    with pytest.raises(ValueError, match="with --label if it holds the labels"):
        find(trace, "--pool pool.csv")
    with pytest.raises(ValueError, match=r"of 29 points, and plain\.csv has 30"):
        find(replace(trace, size=29), "--pool plain.csv")


def test_the_positive_label_of_a_python_run_is_used():
    trace = reference.run_linear(POOL, np.where(SIGNS > 0, "a", "b"), positive="a")
    problem, _ = find(trace, "--pool pool.csv --label kind --ignore age")
    assert signs_of(problem, trace) == SIGNS.tolist()


def test_a_class_that_the_trace_does_not_describe_is_not_guessed():
    finite = reference.run_nonlinear(reference.FiniteClass(VALUES), SIGNS)
    with pytest.raises(ValueError, match="give --values"):
        find(replace(finite, function_class=None), "--pool plain.csv")
    with pytest.raises(ValueError, match="does not record its kernel"):
        find(replace(finite, function_class="kernel"), "--pool plain.csv")


@pytest.mark.parametrize("damage", [{"scale": "huge"}, {"ignore": [1]}, {"fingerprints": 3}])
def test_a_damaged_record_is_refused(damage):
    trace = made()
    with pytest.raises(ValueError, match="the trace's source"):
        find(replace(trace, source=trace.source | damage), "--pool pool.csv")


TRUE = VALUES[0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(str, TRUE)),
        "p\n" + "\n".join(map(str, TRUE)),
        "sep=;\n" + "\n".join(map(str, TRUE)).replace(".", ","),
        "x,Probability\n" + "".join(f"7,{p}\n" for p in TRUE),
        ",".join(map(str, TRUE)),
        json.dumps(TRUE),
        json.dumps({"probabilities": TRUE}),
    ],
    ids=range(7),
)
def test_the_truth_may_be_a_column_or_json(text):
    Path("truth").write_text(text)
    truth = find(made(), "--pool pool.csv --truth truth")[0].truth
    assert (truth.probabilities.tolist(), truth.alpha) == (TRUE, None)


@pytest.mark.parametrize(("written", "alpha"), [(1, 1), ("inf", np.inf)])
def test_json_can_give_more_of_the_truth(written, alpha):
    document = {"probabilities": TRUE, "weights": [1, 0], "alpha": written, "epsilon0": 0.5}
    Path("truth").write_text(json.dumps(document), "utf-16")
    truth = find(made(), "--pool pool.csv --truth truth")[0].truth
    assert (truth.weights.tolist(), truth.alpha, truth.epsilon0) == ([1, 0], alpha, 0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.5\n0.5\n", "has 2 probabilities; it needs 30"),
        ("0.5\n1.5\n", r"probabilities\[1\] is 1.5"),
        ("0,5\n0,25\n", "2 columns of numbers"),
        ('{"probabilities": [1], "wieghts": [1]}', "no key 'wieghts'"),
        ('{"weights": [1]}', "probabilities: Field required"),
    ],
)
def test_a_truth_that_does_not_fit_is_refused(text, cause):
    Path("truth").write_text(text)
    with pytest.raises(ValueError, match=f"^truth.*{cause}"):
        find(made(), "--pool pool.csv --truth truth")


def test_rows_that_the_recorded_run_shortened_are_shortened_again():
    Path("old.csv").write_text("1.001,0\n0,0.5\n")
    pool = [[1, 0], [0, 0.5]]
    found = {"features": fingerprint([[1.001, 0], [0, 0.5]]), "points": fingerprint(pool)}
    trace = replace(
        reference.run_linear(pool, [1, -1]), source={"files": {}, "fingerprints": found}
    )
    assert find(trace, "--pool old.csv")[0].pool.tolist() == pool


def test_a_version_1_record_keeps_finding_its_file():
    def digest(shape, *numbers):
        packed = struct.pack(f"<{len(numbers)}d", *numbers)
        return "sha256:" + hashlib.sha256(shape + packed).hexdigest()

    source = {
        "label": "y",
        "scale": "longest",
        "files": {"pool": "old.csv"},
        "fingerprints": {"features": digest(b"2x1:", 0, 4), "labels": digest(b"2:", 1, -1)},
    }
    Path("old.csv").write_text("y,x\n1,-0.0\n0,4\n")
    trace = replace(reference.run_linear([[-1], [1]], [1, -1]), source=source)
    assert find(trace, "--pool old.csv")[0].pool.tolist() == [[-1], [1]]

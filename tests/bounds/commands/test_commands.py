"""`poolproof check`, `claims` and `dimension`, as a user types them."""

import json
from pathlib import Path

import numpy as np
import pytest

from bounds.catalogue import CLAIMS, ERRATA
from bounds.commands.entry import main
from reference import problems


@pytest.fixture
def poolproof(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        if status == 2:
            assert (out, err.count("\n")) == ("", 1)
            return err
        return json.loads(out) if "--json" in line else out

    return call


@pytest.mark.parametrize(
    "problem",
    [
        "linear --margin 0.2 --dimension 10",
        "ramps --omega 2",
        "logistic --width finite",
        "bumps --fast",
        "fan --margin 0.3 --omega 2 --all",
    ],
)
def test_each_problem_ends_with_a_sentence(poolproof, problem):
    printed = poolproof(f"check --size 600 --batch-size 50 --problem {problem}")
    assert "checks held" in printed
    assert "Not measured: the claims about the other algorithm." in printed
    assert printed.endswith("Nothing failed.\n")


@pytest.mark.parametrize("size", ["300", "1e9"])
def test_the_finite_width_runs_algorithm_2_only(poolproof, size):
    [run] = poolproof(f"check --width finite --size {size} --json")["runs"]
    assert (run["algorithm"], run["width"]) == ("nonlinear", "finite")


@pytest.fixture
def saved(poolproof):
    problem = problems.linear(2000, 2)
    np.savetxt("pool.csv", np.column_stack([problem.pool, problem.labels]), delimiter=",")
    np.savetxt("truth.csv", problem.truth.probabilities)
    poolproof("run pool.csv --label -1 --trace trace.json")


def statuses(result, claim_id):
    return {(row["status"], row["reason"]) for row in result["claims"] if row["id"] == claim_id}


@pytest.mark.usefixtures("saved")
def test_a_saved_trace_is_audited_with_and_without_its_truth(poolproof):
    unknown = poolproof("check trace.json --pool pool.csv --json")
    assert statuses(unknown, "lemma-10") == {("holds", "")}
    assert statuses(unknown, "lemma-9") == {
        ("not-applicable", "it applies only if the problem has a truth, which gives f*")
    }
    known = poolproof("check trace.json --pool pool.csv --truth truth.csv --json")
    assert statuses(known, "lemma-9") == {("holds", "")}


@pytest.mark.usefixtures("saved")
def test_a_violated_claim_exits_with_1(poolproof):
    trace = json.loads(Path("trace.json").read_text())
    trace["stages"][0]["pseudo_labels"][0] *= -1
    Path("trace.json").write_text(json.dumps(trace))
    printed = poolproof("check trace.json --pool pool.csv --truth truth.csv", 1)
    assert "Violated: lemma-9" in printed
    assert "pseudo-labels; validate the trace" in printed


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check --delta 2", "delta"),
        ("check --size 0", "size"),
        ("check --size 2.5", "whole number"),
        ("check --size 1e16", "2^53"),
        ("check --problem linear --size 1e12", "ladder and fan"),
        ("check --problem fan --dimension 3", "--dimension does not apply"),
        ("check --problem ladder --omega 3", "--omega does not apply"),
        ("check --width finite --problem linear", "width"),
        ("check --width narrow --omega -5", "--omega does not apply to linear or ladder"),
        ("check --width narrow --size 50 --empty-stage repaired", "--empty-stage does not apply"),
        ("check --width finite --classifier ridge", "--classifier does not apply"),
        ("check --width finite --size 50 --alpha -1", "--alpha does not apply"),
        ("check --size 50 --omega 0", "omega"),
        ("check --problem ramps --alpha 2", "--alpha does not apply"),
        ("check --pool pool.csv", "give TRACE too"),
        ("check trace.json --pool pool.csv --seed 0", "--seed is for the built-in"),
        ("check --level greedy", "--level is for a saved trace"),
        ("check --eta 0", "--eta is for a saved trace"),
        ("check --tolerance float32", "--tolerance is for a saved trace"),
        ("check trace.json --pool pool.csv --level admissible --eta 0.1", "no effect"),
        ("check trace.json", "--pool"),
        ("check missing.json --pool pool.csv", "missing.json"),
        ("claims lemma-99", "no claim"),
        ("dimension pool.csv", "[0,1]"),
        ("dimension truth.csv --scale 1/0", "--scale"),
        ("", "COMMAND"),
    ],
)
def test_bad_input_gets_one_line(poolproof, line, cause):
    assert cause in poolproof(line, 2)


@pytest.mark.slow
def test_every_claim_is_listed_and_explained(poolproof, monkeypatch):
    monkeypatch.setattr("bounds.claims.vacuity.POWERS", [4])  # one small size is enough here
    listed = poolproof("claims --json")
    assert [one["id"] for one in listed] == list(CLAIMS)
    assert {one["kind"] for one in listed} == {"sure", "on-E", "likely"}
    table = poolproof("claims")
    for one in listed:
        assert f"\n{one['id']} " in table
        explained = poolproof(f"claims {one['id']}")
        assert f"Kind: {one['kind']}" in explained
        assert f"Formula: {one['provenance']}" in explained
    assert "violated" in poolproof(f"claims {list(ERRATA)[-1]}")


def test_dimension_reads_decimals_exactly(poolproof):
    Path("class.csv").write_text("name;a;b\nf;0;0\ng;0;0,1\nh;0,1;0,1\n")
    result = poolproof("dimension class.csv --json")
    assert (result["diversity_dimension_exact"], result["eluder_dimension"]) == ("1/50", 2)
    assert result["pseudo_dimension"] == 1
    assert poolproof("dimension class.csv --scale 0.1 --json")["eluder_dimension"] == 0
    assert "Dim: 1/50 = 0.02" in poolproof("dimension class.csv")


def test_dimension_of_a_large_class_gives_the_bracket_and_the_limit(poolproof):
    np.savetxt("class.csv", problems.ramps(200).function_class.values, delimiter=",")
    text = poolproof("dimension class.csv")
    assert "Dim: between" in text
    assert "the limit is 131,072" in text
    assert "Pseudo-dimension: 1" in text

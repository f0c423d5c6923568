"""The certificate in `poolproof run` and `poolproof check TRACE`, and our claims in `claims`."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bounds
import reference
from bounds.commands.entry import main
from tests.bounds.ours.test_claims import OURS

RUN = "run pool.csv --label -1 --fast --trace run.json"
AUDIT = "check run.json --pool pool.csv"


@pytest.fixture
def poolproof(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, *paths):
        assert main([*line.split(), *map(str, paths)]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in line else out

    return call


def write(pool, labels):
    np.savetxt("pool.csv", np.column_stack([pool, labels]), delimiter=",", fmt="%.17g")


def test_both_commands_show_the_certificate_of_the_python_call(poolproof):
    problem = reference.problems.linear(1000, 2)
    write(problem.pool, problem.labels)
    shown = poolproof(f"{RUN} --json")["certificate"]
    found = bounds.certify(reference.load_trace("run.json"), problem.pool)
    assert (shown["regret"], shown["excess_risk"]) == (found.regret, found.excess_risk)
    assert (shown["in_doubt"], shown["model_refuted"]) == (found.in_doubt.tolist(), False)
    assert poolproof(f"{AUDIT} --json")["runs"][0]["certificate"] == shown
    assert "rests on the model" in str(found)
    assert all(str(found) in poolproof(line) for line in (RUN, AUDIT, f"{AUDIT} --all"))


def test_both_commands_say_when_the_labels_refute_the_model(poolproof):
    write(np.tile([0.2, -0.2], 500), np.tile([1, -1], 500))
    for line in (RUN, AUDIT):
        assert "The labels refute the model" in poolproof(line)
    assert poolproof(f"{RUN} --json")["certificate"]["model_refuted"] is True


def test_a_run_with_no_certificate_goes_on_without_one(poolproof):
    problem = reference.problems.linear(300, 2)
    write(problem.pool, problem.labels)
    assert poolproof(f"{RUN} --bandwidth 2 --width 2 --json")["certificate"] is None
    assert "Certificate" not in poolproof(AUDIT)
    poolproof(RUN)
    trace = reference.load_trace("run.json")
    no_output = dict.fromkeys(["final", "weights", "predictions"])
    reference.save_trace(replace(trace, stages=trace.stages[:1], **no_output), "run.json")
    assert poolproof(f"{AUDIT} --json")["runs"][0]["certificate"] is None


def test_claims_lists_ours_in_a_table_of_their_own(poolproof, monkeypatch):
    monkeypatch.setattr("bounds.claims.vacuity.POWERS", [4])
    others, ours, _ = poolproof("claims").split("\n\n")
    assert {line.split()[0] for line in ours.splitlines()[2:]} == OURS
    assert not {line.split()[0] for line in others.splitlines()} & OURS
    assert "not peer reviewed" in poolproof("claims ellipsoid")


@pytest.mark.parametrize(("scale", "least_norm"), [("longest", 54), ("rows", 0.86)])
def test_shuttle_refutes_the_model_under_one_scaling(poolproof, scale, least_norm):
    if not (path := Path(os.environ.get("POOLPROOF_DATA", ""), "shuttle.csv.gz")).exists():
        pytest.skip("set POOLPROOF_DATA to a folder that holds shuttle.csv.gz")
    line = f"run --label -1 --positive 1 --scale {scale} --intercept --fast --json"
    found = poolproof(line, path)["certificate"]
    assert found["least_norm"] == pytest.approx(least_norm, rel=0.01)
    assert found["model_refuted"] == (least_norm > 1)


@pytest.mark.parametrize("scale", ["longest", "rows"])
def test_the_risk_allows_for_long_new_points_where_the_scaling_does(poolproof, scale):
    """In one dimension no mistake costs anything inside the unit ball, and the regret here is 0."""
    points = np.tile([3.0, -3.0], 500)
    write(points, np.sign(points))
    at_j_0 = 2.08 * (np.log(2 * np.e * 1000) + np.log(2 / 0.05)) / 1000
    shown = poolproof(f"{RUN} --scale {scale} --json")["certificate"]
    assert shown["excess_risk"] == pytest.approx(at_j_0 if scale == "longest" else 0)
    assert poolproof(f"{AUDIT} --json")["runs"][0]["certificate"] == shown
    reference.save_trace(replace(reference.load_trace("run.json"), source=None), "run.json")
    told = poolproof(f"{AUDIT} --label -1 --scale {scale} --json")
    assert told["runs"][0]["certificate"] == shown

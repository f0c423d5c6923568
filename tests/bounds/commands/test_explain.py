"""`check --explain`, and the proof in words that `claims` prints."""

import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import bounds
import reference
from bounds.commands.entry import main

PROBLEM = reference.problems.linear(2000, 2)
TRACE = reference.fast.run_linear(PROBLEM.pool, PROBLEM.labels)


def saved(trace, folder):
    np.save(folder / "pool.npy", PROBLEM.pool)
    reference.save_trace(trace, folder / "trace.json")
    return ["check", str(folder / "trace.json"), "--pool", str(folder / "pool.npy")]


def test_a_built_in_run_gets_the_table_of_explain(capsys, tmp_path):
    flags = ["--problem", "linear", "--size", "2000", "--plot", str(tmp_path / "links.svg")]
    assert main(["check", "--explain", "theorem-12", *flags]) == 0
    assert str(bounds.explain("theorem-12", TRACE, PROBLEM)) in capsys.readouterr().out
    assert "theorem-12: inversion" in (tmp_path / "links.svg").read_text()


def test_of_several_runs_those_of_the_claims_algorithm_are_explained(capsys):
    assert main(["check", "--explain", "lemma-18", "--size", "3000", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    (run,) = found["runs"]
    assert [link["id"] for link in found["links"]] == ["picks", "ordering", "subset"]
    assert (run["algorithm"], run["explained"]["bound"]) == (
        "nonlinear",
        found["links"][-1]["value"],
    )


def test_a_violated_link_exits_with_1_where_every_bound_holds(capsys, tmp_path):
    stages = [replace(stage, threshold=None) for stage in TRACE.stages]
    trace = replace(TRACE, delta=0.1, stages=stages)  # which makes the last picks needless
    assert bounds.check(trace, PROBLEM.pool).ok
    command = saved(trace, tmp_path)
    assert main(command) == 1
    assert "Violated: lemma-10/picks, theorem-11/picks (in stage" in capsys.readouterr().out
    assert main([*command, "--explain", "theorem-11", "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert [link["id"] for link in found["links"] if link["status"] == "violated"] == ["picks"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--explain", "theorem-12"], "only if the problem has a truth"),
        (["--explain", "lemma-18"], "it is about the other algorithm"),
        (["--explain", "lemma-9"], "has no chain of links"),
        (["--explain", "lemma10"], "did you mean lemma-10"),
        (["--explain", "lemma-10", "--all"], "not allowed with"),
    ],
)
def test_what_cannot_be_explained_exits_with_2(flags, message, capsys, tmp_path):
    try:
        status = main([*saved(TRACE, tmp_path), *flags])
    except SystemExit as stop:
        status = stop.code
    assert (status, message in capsys.readouterr().err) == (2, True)


def test_claims_gives_the_links_sentences_in_order(capsys, monkeypatch):
    monkeypatch.setattr("bounds.claims.vacuity.POWERS", [4])  # one small size is enough here
    assert main(["claims", "theorem-12"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    links = bounds.explain("theorem-12", TRACE, PROBLEM).links
    assert " ".join(f"{link.id}: {link.says}" for link in links) in printed


def test_the_picture_has_a_bar_from_each_value_to_the_next():
    found = bounds.explain("theorem-11", TRACE, PROBLEM)
    axis = bounds.plot_ratios(found, axis=Figure().add_subplot())
    (bars,) = axis.collections
    ends = np.array(bars.get_segments())[:, :, 0] * found.bound
    values = [found.observed, *(link.value for link in found)]
    assert ends == pytest.approx(np.column_stack([values[:-1], values[1:]]))


@pytest.mark.parametrize("axis", [Figure(), Figure().subplots(1, 2)], ids=["figure", "array"])
def test_both_pictures_name_an_axis_that_is_none(axis):
    with pytest.raises(ValueError, match="axis must be one matplotlib Axes"):
        bounds.plot_ratios(bounds.explain("lemma-10", TRACE, PROBLEM), axis=axis)
    with pytest.raises(ValueError, match="axis must be one matplotlib Axes"):
        bounds.plot_stages(TRACE, axis=axis)

"""What the plots hold is read back from their artists, and compared with the run or the rows."""

import io
import json
import math
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import bounds
import reference
from bounds import plots
from bounds.claims.report import Report, Row
from bounds.commands import check
from bounds.commands.dispatch import dispatch
from reference import counted

PROBLEM = reference.problems.linear(600, 2)
TRACE = reference.run_linear(PROBLEM.pool, PROBLEM.labels, width=1)


@pytest.fixture
def axis():
    return Figure().add_subplot()


def marks(axis):
    return {line.get_label(): line.get_xydata() for line in axis.lines}


def bars(axis):
    return {one.get_label(): one.datavalues.tolist() for one in axis.containers}


def row(observed, bound, status="holds", quantity="labels", **more):
    return Row("claim", quantity, None, "sure", observed, bound, status, **more)


@pytest.mark.parametrize("given", [PROBLEM, PROBLEM.pool, reference.LinearClass(PROBLEM.pool)])
def test_each_point_is_drawn_once_in_the_stage_that_took_it(axis, given):
    assert bounds.plot_stages(TRACE, given, axis=axis) is axis
    drawn = marks(axis)
    assert len(TRACE.stages) > 2
    for number, stage in enumerate(TRACE.stages, start=1):
        assert np.array_equal(drawn[f"stage {number}, queried"], PROBLEM.pool[stage.queried])
        confident = drawn[f"stage {number}, pseudo-labelled"]
        assert np.array_equal(confident, PROBLEM.pool[stage.confident])
    assert sorted(np.vstack([*drawn.values()]).tolist()) == sorted(PROBLEM.pool.tolist())


def test_a_counted_run_has_the_bars_of_the_run_that_it_stands_for(axis):
    problem = counted.ladder(2000, dimension=3)
    run = counted.run(problem, width=1)
    trace, ordinary = counted.expand(run, problem)
    drawn = bars(bounds.plot_stages(run, problem, axis=axis))
    assert drawn == bars(bounds.plot_stages(trace, ordinary, axis=Figure().add_subplot()))
    assert drawn["queried"] == [len(stage.queried) for stage in trace.stages]
    assert sum(drawn["queried"] + drawn["pseudo-labelled"]) + drawn["left"][-1] == 2000


def test_every_kind_of_row_has_its_own_mark_and_place(axis):
    rows = [row(0, 5), row(1, 1000), row(1, 10, vacuous=True), row(None, None, "not-applicable")]
    rows += [row(3, 2, "violated", vacuous=True), row(1, 0, "violated", "regret", ours=True)]
    assert bounds.plot_ratios(Report(tuple(rows)), axis=axis) is axis
    ticks = {label.get_text(): label.get_position()[0] for label in axis.get_xticklabels()}
    drawn, (left, right) = marks(axis), axis.get_xlim()
    assert left < ticks["0"] < 0.001 < 1.5 < ticks[r"$\infty$"] < right
    np.testing.assert_allclose(drawn["holds"], [[ticks["0"], 0], [0.001, 0]])
    np.testing.assert_allclose(drawn["holds, vacuous"], [[0.1, 0]])
    np.testing.assert_allclose(drawn["violated"], [[1.5, 0], [ticks[r"$\infty$"], 1]])
    names = [label.get_text() for label in axis.get_yticklabels()]
    assert names == ["claim: labels", "claim (ours): regret"]
    looks = {(line.get_marker(), line.get_fillstyle()) for line in axis.lines[:3]}
    assert len(looks) == 3


@pytest.mark.filterwarnings("error")
def test_odd_runs_and_reports_are_drawn_and_no_setting_changes():
    before, figure = dict(dict.items(matplotlib.rcParams)), Figure()
    empty, odd, unstarted = figure.subplots(3)
    rows = [row(ratio, 1, quantity=r"$\nonsense$") for ratio in (5e-324, 1e308, -1, math.inf)]
    bounds.plot_ratios(Report(()), axis=empty)
    bounds.plot_ratios(Report(tuple(rows)), axis=odd)
    bounds.plot_stages(replace(TRACE, stages=()), axis=unstarted)
    figure.savefig(io.BytesIO(), format="svg")
    left, right = odd.get_xlim()
    assert [left < across < right for across, _ in marks(odd)["holds"]] == [True] * 4
    assert dict(dict.items(matplotlib.rcParams)) == before


def test_the_stages_of_a_trace_that_is_given_as_a_dict(tmp_path, axis):
    reference.save_trace(TRACE, tmp_path / "trace.json")
    given = json.loads((tmp_path / "trace.json").read_text())
    bounds.plot_stages(given, axis=axis)
    queried = [bar.get_height() for bar in axis.containers[0]]
    assert queried == [len(stage["queried"]) for stage in given["stages"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.plot_stages(PROBLEM), "trace must be a Trace or a counted run"),
        (lambda: bounds.plot_stages(TRACE, PROBLEM.pool[:5]), "600 points, but the problem has 5"),
        (lambda: bounds.plot_ratios(TRACE), "report must be a report"),
    ],
)
def test_wrong_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.thorough
def test_check_writes_both_plots_of_a_saved_trace(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    reference.save_trace(TRACE, "$a_$.json")
    np.savetxt("pool.csv", PROBLEM.pool, delimiter=",")
    line = "check $a_$.json --pool pool.csv --json --plot out.SVG"
    assert dispatch([check], line.split()) == 0
    assert json.loads(capsys.readouterr().out)["ok"]
    drawn = Path("out.SVG").read_text(encoding="utf-8")
    assert [text for text in ("$a_$.json", "stage 1, queried", "lemma-") if text not in drawn] == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--plot out.txt", "must end in .png, .pdf or .svg"),
        ("--plot nowhere/out.png", "there is no folder"),
        ("trace.json --pool pool.png --plot pool.png", "is also an input"),
    ],
)
def test_a_bad_file_is_refused_before_the_work(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(check, "_builtin_run", lambda *_: pytest.fail("the work began"))
    assert dispatch([check], ["check", *flags.split()]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_suffix_chooses_the_format(name, start, tmp_path):
    run = TRACE, PROBLEM, bounds.check(TRACE, PROBLEM)
    plots.write_plots(str(tmp_path / name), {"one": run, "two": run})
    assert (tmp_path / name).read_bytes().startswith(start)

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reference
from bounds.commands import check, run, validate
from bounds.commands.dispatch import dispatch
from reference import conformance
from reference.files.traces import save_trace
from tests.reference.conformance.harness import CASES, required_only, solved, with_stage

DATA = os.environ.get("POOLPROOF_DATA") and Path(os.environ["POOLPROOF_DATA"]).absolute()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def poolproof(line, *more):
    return dispatch([check, run, validate], [*line.split(), *more])


def test_a_trace_is_judged_against_its_case(capsys):
    case, trace = solved("linear-ball")
    case.save("case")
    save_trace(trace, "right")
    save_trace(with_stage(trace, 1, weights=[0.0, 0.0]), "wrong")
    save_trace(replace(trace, delta=0.1), "other")

    assert poolproof("validate right --case case") == 0
    assert capsys.readouterr().out.startswith("Conforms: 3 stages")
    assert poolproof("validate other --case case") == 1
    assert "rule settings" in capsys.readouterr().out
    assert poolproof("validate wrong --case case --json") == 1
    verdict = json.loads(capsys.readouterr().out)
    assert (verdict["conforms"], verdict["rule"], verdict["stage"]) == (False, "fit", 2)


def test_a_misspelt_key_is_refused_by_both_commands(capsys):
    case, trace = solved("linear-ball")
    case.save("case")
    Path("t").write_text(json.dumps(required_only(trace) | {"final_weights": [0, 0]}))
    assert poolproof("validate t --case case") == 1
    assert "(rule format): the key 'final_weights' looks like 'weights'" in capsys.readouterr().out
    assert poolproof("check t --case case") == 1
    assert "(rule format): the key 'final_weights' looks like 'weights'" in capsys.readouterr().out


def test_eta_reaches_the_judge_and_the_shortfall_is_reported(capsys):
    case, trace = solved("linear-near-ties")
    stage = trace.stages[0]
    case.save("case")
    save_trace(with_stage(trace, 0, queried=stage.queried[::-1], labels=stage.labels[::-1]), "t")
    assert poolproof("validate t --case case --eta 1e-4 --json") == 0
    assert 1e-6 < json.loads(capsys.readouterr().out)["shortfall"] < 1e-4
    assert poolproof("validate t --case case --eta 1e-6") == 1
    assert "This one run is within tolerance 'float32'" in capsys.readouterr().out


@pytest.mark.parametrize("picks", ["0,2", "pick\r\n0\r\n2\r\n", "0.0e+00 2.0e+00\n"])
def test_a_list_of_picks_is_judged_on_a_pool_of_any_scale(picks):
    Path("picks").write_text(picks)
    Path("pool").write_text("a,b,y\n30,0,1\n20,0,0\n0,2,1\n")
    Path("values").write_text("0,0,0\n1,0.9,0.5\n0,0,0.5\n")
    statuses = {
        "--pool pool --label y": 0,
        "--pool pool --label y --ridge 100": 1,
        "--pool pool --label y --threshold 0.1": 1,
        "--pool pool --label y --ridge 100 --bandwidth 100": 0,
        "--values values": 1,
        "--values values --ridge 0.25": 0,
    }
    assert {flags: poolproof(f"validate --picks picks {flags}") for flags in statuses} == statuses


def test_a_word_with_a_digit_in_a_row_of_picks_may_be_a_mistyped_pick(capsys):
    Path("picks").write_text("l1,0,2\n")
    Path("pool").write_text("a,b\n30,0\n20,0\n0,2\n")
    assert poolproof("validate --picks picks --pool pool") == 2
    assert "'l1' is not a finite number" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("picks", "flags", "cause"),
    [
        ("1\n3\n", "--picks picks --pool pool", "line 2 (row 1), column 0: a pick is a position"),
        ("0.5\n", "--picks picks --pool pool", "from 0 to 2, not 0.5"),
        ("step,pick\n1,0\n2,2\n", "--picks picks --pool pool", "one column or one row"),
        *(
            (picks, "--picks picks --pool pool", "as if the picks were wrapped")
            for picks in ("1,2\n0", "1,0\n2", "0,2,\n1", "pick\n1,2\n0")
        ),
        ("0, 2\n1", "--picks picks --pool pool", "line 1 has 2 cells where the table has 1"),
        ("0 2\n1", "--picks picks --pool pool", "line 1 has 2 cells where the table has 1"),
        (
            'pick\n0\n""\n2\n',
            "--picks picks --pool pool",
            "line 3 (row 1), column 'pick': the cell is empty",
        ),
        ("0,,2\n", "--picks picks --pool pool", "column 1: the cell is empty"),
        ("0,nan,2\n", "--picks picks --pool pool", "column 1: 'nan' is not a finite number"),
        ("about 0,1,2\n", "--picks picks --pool pool", "'about 0' is not a finite number"),
        ("0\n", "trace --pool pool --picks-header no", "goes with --picks"),
        ("0\n", "--picks picks --pool pool --level admissible --eta 0.1", "eta has no effect"),
        ("0\n", "--picks picks", "needs --pool"),
        ("0\n", "--pool pool", "either a TRACE or --picks"),
        ("0\n", "trace --pool pool --ridge 2", "--ridge goes with --picks"),
    ],
)
def test_picks_that_cannot_be_judged_are_refused(picks, flags, cause, capsys):
    Path("picks").write_text(picks)
    Path("pool").write_text("a,b\n30,0\n20,0\n0,2\n")
    assert poolproof(f"validate {flags}") == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("picks", "statuses"), [("0\n0\n2\n", [2, 0, 1]), ("0\n2\n", [0, 1, 0])])
def test_picks_under_a_lone_0_conform_as_they_stand_or_need_the_flag(picks, statuses):
    Path("picks").write_text(picks)
    Path("pool").write_text("a,b\n30,0\n20,0\n0,2\n")
    flags = ["", "--picks-header yes", "--picks-header no"]
    assert [poolproof(f"validate --picks picks --pool pool {flag}") for flag in flags] == statuses


def test_the_picks_of_pandas_are_read_beside_their_index(capsys):
    pd.Series([1, 2, 0]).to_csv("picks")
    Path("pool").write_text("20,0\n30,0\n0,2\n")
    assert poolproof("validate --picks picks --pool pool") == 0
    assert "3 picks" in capsys.readouterr().out


def test_picks_that_count_up_draw_no_advice(capsys):
    Path("picks").write_text("0,1,2\n")
    Path("pool").write_text("30,0\n0,2\n20,0\n")
    assert poolproof("validate --picks picks --pool pool") == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("values", ["0,1,2\n0,1,1\n", "0,1,2\n.5,1,.1\n", "0;1,000;1\n1;1;0\n"])
def test_no_advice_about_a_class_names_a_flag_that_describes_the_pool(values, capsys):
    Path("pool").write_text("y\n1\n0\n1\n")
    Path("values").write_text(values)
    poolproof("run pool --label y --values values")
    said = capsys.readouterr().err
    assert "values: " in said
    assert "--header" not in said
    assert "--decimal" not in said


def test_level_and_tolerance_reach_the_judge():
    case, trace = solved("linear-near-ties")
    stage = trace.stages[0]
    case.save("case")
    save_trace(with_stage(trace, 0, queried=stage.queried[::-1], labels=stage.labels[::-1]), "t")
    flags = [
        "",
        "--tolerance 1e-6",
        "--tolerance 1e-4",
        "--tolerance float32",
        "--level admissible",
    ]
    assert [poolproof(f"validate t --case case {flag}") for flag in flags] == [1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("name", "flag"), [("linear-ball", "--pool"), ("finite-ramps", "--values")]
)
def test_a_bare_table_will_do_and_the_verdict_says_what_it_took_on_trust(capsys, name, flag):
    case, trace = solved(name)
    np.savetxt("table.csv", case.values if case.pool is None else case.pool, delimiter=",")
    Path("t").write_text(json.dumps(required_only(trace)))
    assert poolproof(f"validate t {flag} table.csv") == 0
    out = capsys.readouterr().out
    assert "the trace's own settings" in out
    assert "labels could not be checked" in out


@pytest.mark.parametrize("flags", ["", "--algorithm nonlinear", "--bandwidth 3 --positive no"])
def test_the_traces_of_poolproof_run_conform(capsys, flags):
    case = CASES["linear-ball"]
    words = np.where(case.labels > 0, "yes", "no")
    rows = (f"{9 * x},{y},{word}\n" for (x, y), word in zip(case.pool, words, strict=True))
    Path("pool.csv").write_text("x,y,label\n" + "".join(rows))
    assert poolproof(f"run pool.csv --label label --scale rows --width 1 --trace t {flags}") == 0
    assert poolproof("validate t --pool pool.csv") == 0
    assert "could not be checked" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing --case case", "missing"),
        ("cut --case case", "not JSON"),
        ("t", "--pool"),
        ("t --case t", "format"),
        ("t --case case --tolerance loose", "float32"),
        ("t --case case --tolerance nan", "float32"),
    ],
)
def test_bad_input_is_one_line_and_status_2(capsys, line, cause):
    case, trace = solved("linear-one-point")
    case.save("case")
    save_trace(trace, "t")
    Path("cut").write_text("{")
    assert poolproof(f"validate {line}") == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize("scale", ["longest", "rows"])
@pytest.mark.parametrize("name", ["magic.dat", "shuttle.csv.gz"])
def test_runs_on_real_data_conform(capsys, name, scale):
    if not DATA or not (DATA / name).exists():
        pytest.skip(f"set POOLPROOF_DATA to a folder that holds {name}")
    path = str(DATA / name)
    assert poolproof(f"run --label -1 --scale {scale} --intercept --trace t", path) == 0
    capsys.readouterr()
    assert poolproof("validate t --pool", path) == 0
    assert "Not exercised" not in capsys.readouterr().out


def test_a_header_cannot_be_declared_for_picks_in_an_array(capsys):
    np.save("picks.npy", [0, 2])
    Path("pool").write_text("a,b\n30,0\n20,0\n0,2\n")
    assert poolproof("validate --picks picks.npy --pool pool") == 0
    assert poolproof("validate --picks picks.npy --pool pool --picks-header no") == 2
    assert "--picks-header is for text" in capsys.readouterr().err


def test_python_too_refuses_an_eta_without_effect():
    pool = [[0.6, 0.0], [0.0, 0.8]]
    for judge, arguments in [
        (conformance.validate, [reference.run_linear(pool, [1, -1]), pool]),
        (conformance.validate_picks, [pool, [1, 0]]),
        (conformance.check_selector, [reference.select]),
        (conformance.check_implementation, [print]),
    ]:
        with pytest.raises(ValueError, match="eta has no effect"):
            judge(*arguments, level="admissible", eta=0.1)

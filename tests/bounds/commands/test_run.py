import gzip
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reference
from bounds.commands import run as command
from bounds.commands.dispatch import dispatch
from reference.classes.kernel_features import GaussianKernel
from reference.files.cases import Case
from reference.files.traces import load_trace

POOL = np.round(np.random.default_rng(1).uniform(-0.7, 0.7, (80, 2)), 4)
SIGNS = np.where(POOL @ [1, 0.5] > 0, 1, -1)
VALUES = np.round([np.clip(0.5 + 2 * POOL[:, 0] + c * POOL[:, 1], 0, 1) for c in (0, 1, 2)], 3)


def table(pool, labels, header=""):
    rows = (",".join(map(str, [*row, label])) for row, label in zip(pool, labels, strict=True))
    return header + "".join(f"{row}\n" for row in rows)


CLEAN = table(POOL, np.where(SIGNS > 0, "yes", "no"), "x,y,label\n")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status(content, flags=""):
    Path("pool").write_bytes(content.encode() if isinstance(content, str) else content)
    return dispatch([command], ["run", "pool", "--label", "-1", "--trace", "t", *flags.split()])


def run(content, flags=""):
    assert status(content, flags) == 0
    return load_trace("t")


def refusal(capsys, content, flags=""):
    assert status(content, flags) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert not Path("t").exists()
    [line] = err.splitlines()
    return line


def same_run(trace, expected):
    assert any(len(stage.confident) for stage in expected.stages)  # or any labels would do
    assert trace.stages == expected.stages
    assert trace.predictions.tolist() == expected.predictions.tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.partition("\n")[2],
        table(POOL, SIGNS),
        table(POOL, (SIGNS > 0).astype(int)),
        table(POOL, SIGNS > 0),
        CLEAN.replace("yes", "YES", 9).replace("no", "No", 9),
        CLEAN.replace(",", "\t").replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", "  ").replace("\n", "\r"),
        ("My pool;;\n\n" + CLEAN.replace(",", ";").replace(".", ",")).encode("utf-8-sig"),
        gzip.compress(CLEAN.encode()),
        pd.DataFrame(POOL, index=np.random.default_rng(0).permutation(80)).assign(y=SIGNS).to_csv(),
    ],
    ids=range(11),
)
def test_a_table_in_any_form_gives_the_run_of_its_array(content):
    same_run(run(content, "--width 1"), reference.run_linear(POOL, SIGNS, width=1))
    assert Path("pool").read_bytes() == (content.encode() if isinstance(content, str) else content)


def test_numpy_files_give_the_run_of_their_arrays():
    single = POOL.astype(np.float32)
    np.save("a.npy", np.column_stack([POOL, SIGNS]))
    np.savez("a.npz", y=SIGNS > 0, X=single)
    same_run(
        run(Path("a.npy").read_bytes(), "--width 1"), reference.run_linear(POOL, SIGNS, width=1)
    )
    trace = run(Path("a.npz").read_bytes(), "--width 1 --label y")
    same_run(trace, reference.run_linear(single, SIGNS, width=1))


@pytest.mark.parametrize(
    ("flags", "function_class", "settings"),
    [
        ("--algorithm nonlinear --omega 1", reference.LinearClass(POOL), {"omega": 1}),
        ("--bandwidth 2", reference.KernelClass(POOL, GaussianKernel(2)), {}),
        (
            "--values values --empty-stage repaired --delta 0.5",
            reference.FiniteClass(VALUES),
            {"empty_stage": "repaired", "delta": 0.5},
        ),
    ],
)
def test_algorithm_2_runs_on_each_class(flags, function_class, settings):
    np.savetxt("values", VALUES, fmt="%.3f")
    trace = run(CLEAN, f"--width 0.5 {flags}")
    same_run(trace, reference.run_nonlinear(function_class, SIGNS, width=0.5, **settings))
    assert {name: getattr(trace, name) for name in settings} == settings


@pytest.mark.parametrize("flags", ["", "--bandwidth 2", "--values values"])
def test_fast_gives_the_same_run_without_the_plain_selector(monkeypatch, flags):
    np.savetxt("values", VALUES)
    plain = run(CLEAN, f"--width 0.7 {flags}")
    monkeypatch.setattr(command, "runs", None)
    same_run(run(CLEAN, f"--width 0.7 --fast {flags}"), plain)


def test_an_exact_omega_reads_its_values_exactly():
    Path("values").write_text("0,0\n0,1\n1/2,0.5\n")
    assert run("label\na\nb\n", "--values values --omega exact --label label").omega == 1.25


def test_equal_rows_are_different_points():
    assert run("1,1\n1,-1\n").stages[0].queried.tolist() == [0, 1]


@pytest.mark.parametrize(("size", "batches"), [(1, 3), (2, 2), (99, 1)])
def test_batches_keep_positions_in_the_original_pool(capsys, size, batches):
    trace = run("1,1\n.5,1\n.9,-1\n", f"--batch-size {size} --json")
    assert trace.stages[0].queried.tolist() == [0, 2, 1]
    assert json.loads(capsys.readouterr().out)["batch_count"] == batches


def test_the_larger_label_is_positive_and_the_command_says_so(capsys):
    assert run(CLEAN).positive == "yes"
    out, err = capsys.readouterr()
    assert err == ""
    assert "'yes' is +1, 'no' is -1" in out
    same_run(run(CLEAN, "--width 1 --positive NO"), reference.run_linear(POOL, -SIGNS, width=1))
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "content",
    [
        table(POOL[:9], ["a"] * 9),
        "0,0,1\n0.5,0,-1\n",
        "0,0,1\n",
        "0.5,1\n",
        table(np.eye(2, 9), [1, -1]),
        table(POOL[:9, [0, 0]], SIGNS[:9]),
    ],
    ids=["one class", "zero row", "only zero", "one point", "d > T", "low rank"],
)
@pytest.mark.parametrize("flags", ["", "--scale rows", "--algorithm nonlinear --scale longest"])
def test_a_degenerate_pool_finishes_and_names_its_classifier(capsys, content, flags):
    assert len(run(content, flags).predictions) == content.count("\n")
    assert "fitted to the queried labels" in capsys.readouterr().out


def test_100_000_equal_rows():
    # A T x T matrix would need 80 GB. Picks go on while 1/(1 + n) > 1/4.
    first = run("1,1\n" * 100_000, "--width 1").stages[0]
    assert (first.queried.tolist(), len(first.confident)) == ([0, 1, 2], 99_997)


def test_the_global_seed_does_not_matter():
    written = []
    for seed in (1, 2):
        np.random.seed(seed)  # noqa: NPY002
        run(CLEAN, "--width 1")
        written.append(Path("t").read_bytes())
    assert written[0] == written[1]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("0.1,1\nnan,0\n", "", "line 2 (row 1), column 0: 'nan'"),
        ("0.1,1\n-inf,0\n", "--scale rows", "line 2 (row 1), column 0: '-inf'"),
        ("0,0,1\n0.8,0.7,0\n", "", "(row 1): it has length 1.063014581, and no row may be longer"),
        ("0,0,1\n1.02,0,0\n", "", "--scale longest"),
        ("0.1,a\n0.2,b\n0.3,c\n", "--positive a", "'a', 'b', 'c'"),
        ("0.1,-1\n0.2,0\n0.3,1\n", "", "'-1', '0', '1'"),
        ("", "", "empty"),
        ("x,label\n", "", "empty"),
        ("1\n0\n", "", "no column of numbers"),
        (CLEAN, "--label z", "no column 'z'; give one of 'x', 'y', 'label'"),
        (CLEAN, "--delta 0", "delta"),
        (CLEAN, "--delta 1.5", "delta"),
        (CLEAN, "--delta nan", "delta"),
        (CLEAN, "--width wide", "width"),
        (CLEAN, "--batch-size 0", "batch_size"),
        (CLEAN, "--bandwidth 0", "bandwidth"),
        (CLEAN, "--omega 1", "--algorithm nonlinear"),
        (CLEAN, "--intercept", "add --scale"),
        (CLEAN, "--algorithm nonlinear --write-case c", "finite class"),
        (CLEAN, "--values bad", "line 1 (row 0), column 1: values must be in [0,1]"),
        (CLEAN, "--values turned", "3 columns and pool has 80 rows"),
        (CLEAN, "--values values --scale rows", "leave out --scale"),
        (CLEAN, "--values values --omega exact", "the limit is"),
        (CLEAN, "--values missing", "missing: No such file"),
        (CLEAN, "--trace pool", "also an input"),
        (CLEAN, "--values values --write-case values", "also an input"),
        (CLEAN, "--write-case t", "another output"),
        (CLEAN, "--write-case nowhere/c", "no folder"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_input_gets_one_line_and_writes_nothing(capsys, content, flags, cause):
    np.savetxt("values", VALUES)
    np.savetxt("turned", VALUES.T)
    Path("bad").write_text("0,1.5\n")
    assert cause in refusal(capsys, content, flags)
    assert Path("pool").read_text() == content


@pytest.mark.parametrize("form", ["%.3f", "%.6f", "%.6g", "%.12f", "%.18e", "float32", "float16"])
def test_unit_rows_are_accepted_in_the_precision_they_were_saved_in(form):
    unit = POOL / np.linalg.norm(POOL, axis=1, keepdims=True)
    rows = np.column_stack([unit, SIGNS])
    if form == "float16":
        np.save("saved.npy", rows.astype(form))
    elif form == "float32":
        Path("saved.npy").write_text(table(unit.astype(form), SIGNS))
    else:
        np.savetxt("saved.npy", rows, fmt=form)
    run(Path("saved.npy").read_bytes(), "--write-case c")
    np.testing.assert_allclose(Case.load("c").pool, unit, atol=1e-3)


def test_the_scaled_pool_is_written_as_a_case_that_gives_the_same_run():
    raw = POOL * [1000, 0.01] + [50, -3]
    trace = run(table(raw, SIGNS), "--scale longest --intercept --width 1 --write-case c")
    rows = np.column_stack([stats.zscore(raw), np.ones(80)])
    case = Case.load("c")
    np.testing.assert_allclose(case.pool, rows / np.linalg.norm(rows, axis=1).max())
    same_run(trace, reference.run_linear(case.pool, case.labels, width=case.width))
    by_record = (raw - trace.source["mean"]) / trace.source["spread"] / trace.source["longest"]
    np.testing.assert_allclose(by_record, case.pool[:, :2])


def test_the_summary_counts_what_the_trace_holds(capsys):
    noisy = SIGNS * np.where(np.arange(80) % 7, 1, -1)
    trace = run(table(POOL, noisy), "--width 2 --json")
    summary = json.loads(capsys.readouterr().out)
    assert summary["label_count"] == sum(row["queried"] for row in summary["stages"]) < 80
    errors = sum(guess != label for guess, label in zip(trace.predictions, noisy, strict=True))
    assert summary["error"] == errors / 80 > 0
    wrong = [
        sum(noisy[i] != y for i, y in zip(s.confident, s.pseudo_labels, strict=True))
        for s in trace.stages
    ]
    assert [row["wrong_pseudo_labels"] for row in summary["stages"]] == wrong
    assert sum(wrong) > 0
    pseudo_labelled = sum(row["confident"] for row in summary["stages"])
    assert summary["stages"][-1]["remaining"] == 80 - trace.label_count - pseudo_labelled


def test_a_column_can_be_ignored_and_one_of_ids_must_be(capsys):
    content = table(np.column_stack([np.arange(80), POOL]), SIGNS, "id,x,y,label\n")
    assert "use --ignore 'id'" in refusal(capsys, content, "--scale rows")
    same_run(run(content, "--ignore ID --width 1"), reference.run_linear(POOL, SIGNS, width=1))


def test_text_from_the_file_reaches_the_terminal_as_text(capsys):
    run(CLEAN.replace("x,", "[bold]\x1b[2J,").replace("yes", "y\x1b]0;t\x07"))
    out, err = capsys.readouterr()
    assert "[bold]\\x1b[2J" in out
    assert "\x1b" not in out + err


def test_a_long_plain_run_points_to_fast_once(capsys, monkeypatch):
    run(CLEAN)
    assert "--fast" not in capsys.readouterr().err
    monkeypatch.setattr(command, "_SECONDS_BEFORE_HINT", 0)
    run(CLEAN)
    assert capsys.readouterr().err.count("--fast") == 1


def test_progress_shows_on_a_terminal_and_ctrl_c_ends_cleanly():
    np.save("big.npy", np.random.default_rng(0).integers(0, 2, (100_000, 30)))
    Path("t").write_text('{"format": "poolproof-trace"}')
    program = (
        "import signal, sys; from bounds.commands import dispatch, run;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.exit(dispatch.dispatch([run]))"
    )
    flags = ["run", "big.npy", "--label", "0", "--scale", "rows", "--trace", "t"]
    terminal, stderr = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-c", program, *flags], stderr=stderr, env=environment
    ) as child:
        os.close(stderr)
        shown = b""
        while b"points picked" not in shown:
            shown += os.read(terminal, 4096)
        child.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    assert child.returncode == 130
    assert b"Traceback" not in shown
    assert Path("t").read_text() == '{"format": "poolproof-trace"}'
    assert sorted(path.name for path in Path().iterdir()) == ["big.npy", "t"]


@pytest.mark.parametrize(("flag", "kind"), [("--trace", "trace"), ("--write-case", "case")])
def test_a_file_sent_to_stdout_follows_what_was_there_and_stands_alone(capfd, flag, kind):
    os.write(1, b"hi\n")
    assert status(CLEAN, f"{flag} /dev/stdout") == 0
    out, err = capfd.readouterr()
    assert out.startswith("hi\n")
    assert json.loads(out[3:])["format"] == f"poolproof-{kind}"
    assert "Labels asked for" in err

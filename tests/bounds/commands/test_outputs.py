"""An output replaces only an empty file, or an earlier output of its own kind."""

import io
import json
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import bounds
import reference
from bounds.commands.crowd import write_predictions
from bounds.commands.entry import main
from reference.files.cases import Case
from reference.files.traces import save_trace

TABLE = b"a,y\n0.5,1\n-0.25,-1\n0.75,1\n"
RUN = "run feb.csv --label y"
CROWD = "crowd tasks.csv answers.csv --target ann --sweeps 20 --chains 1 --predictions out"
PLOT = "check --problem linear --size 20 --plot out."
COMMANDS = {
    "trace": f"{RUN} --trace out",
    "case": f"{RUN} --write-case out",
    "witness": "search lemma-18 --tries 2 --out out",
    "junit": "conform --case linear-one-point --junit out -- false",
    "predictions": CROWD,
    "png": f"{PLOT}png",
    "pdf": f"{PLOT}pdf",
    "svg": f"{PLOT}svg",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("feb.csv").write_bytes(TABLE)
    Path("tasks.csv").write_text("task,x\nt1,-1\nt2,0.5\nt3,1\n")
    Path("answers.csv").write_text("task,labeller,label\nt1,ann,-1\nt3,ann,1\n")


def output_of(kind):
    return Path(f"out.{kind}" if COMMANDS[kind].startswith(PLOT) else "out")


def refused(kind, content, capsys):
    output_of(kind).write_bytes(content)
    assert main(COMMANDS[kind].split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), output_of(kind).read_bytes()) == ("", 1, content)
    assert "exists and is not" in err
    assert "choose another name" in err


@pytest.mark.parametrize("kind", COMMANDS)
@pytest.mark.parametrize("content", [TABLE, b"\x00\xff", b'{"format": "poolproof-study"}', b"[1]"])
def test_another_kind_of_file_is_left_alone(kind, content, capsys):
    refused(kind, content, capsys)


@pytest.mark.slow
@pytest.mark.parametrize("kind", COMMANDS)
def test_an_empty_file_is_replaced_and_then_the_earlier_output(kind):
    output_of(kind).touch()
    for _ in range(2):
        before = output_of(kind).stat().st_ino
        assert main(COMMANDS[kind].split()) in (0, 1)
        assert output_of(kind).stat().st_ino != before


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("predictions", b"task,label,probability\r\nt1,yes,0.9\r\nt2,no,0.123456789012345\r\n"),
        ("predictions", b"task,label,probability\r\nt1,yes,0.12345678901234567\r\n"),
        ("predictions", b"task,label,probability\r\nt1,yes,0.123456789012345678,checked\r\n"),
        ("trace", json.dumps({"mine": {"format": "poolproof-trace"}}).encode()),
        ("trace", b'{"format": "poolproof-trace"}\n' * 2),
        ("trace", b'{"format": "poolproof-case"}'),
        ("junit", b'<?xml version="1.0"?><testsuites><testsuite name="pytest"/></testsuites>'),
        ("pdf", b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n a paper with our /Creator (poolproof check)"),
    ],
)
def test_a_users_file_that_looks_like_ours_is_left_alone(kind, content, capsys):
    refused(kind, content, capsys)


@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
def test_a_users_own_figure_is_left_alone(kind, capsys):
    Figure().savefig(drawn := io.BytesIO(), format=kind)
    refused(kind, drawn.getvalue(), capsys)


def test_any_predictions_of_ours_are_replaced():
    chances = {"t1": 0.0, 'a "b",\r\nc': 1.0, "=é": 0.5, "": 0.00012, "t5": 1e-300}
    rows = [{"task": task, "label": "a,b", "probability": p} for task, p in chances.items()]
    write_predictions("out", {"predictions": rows})
    assert main(CROWD.split()) == 0


def test_a_refused_output_stops_the_others_too():
    Path("jan.csv").write_bytes(TABLE)
    assert main(f"{RUN} --trace new --write-case jan.csv".split()) == 2
    assert not Path("new").exists()


def test_python_saves_by_the_same_rule():
    trace = reference.run_linear([[0.5]], [1])
    saves = {
        "trace": lambda path: save_trace(trace, path),
        "case": Case(id="one", algorithm="linear", pool=[[0.5]], labels=[1]).save,
        "witness": bounds.worst_case("lemma-18", tries=2).save,
    }
    for kind, save in saves.items():
        save(kind)
        save(kind)
    for kind, save in saves.items():
        for other in {"feb.csv", *saves} - {kind}:
            before = Path(other).read_bytes()
            with pytest.raises(ValueError, match=f"is not a poolproof {kind}"):
                save(other)
            assert Path(other).read_bytes() == before

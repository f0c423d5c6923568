import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from bounds.commands import study
from bounds.commands.dispatch import dispatch
from bounds.studies.framework import load_study
from bounds.studies.runner import conduct
from tests.bounds.studies.toy import TOY, VERSION_1, Inline, contents


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "stored")


def test_it_prints_the_tables_and_names_the_files(stored, capsys):
    assert dispatch([study], ["study", "pac", "--out", str(stored)]) == 0
    out, err = capsys.readouterr()
    assert ("pac-hoeffding" in out, str(stored / "summary.md") in out, err) == (True, True, "")


def test_json_holds_numbers_and_a_violation_is_status_1(stored, capsys):
    run = stored / "runs/00000.json"
    run.write_text(run.read_text().replace('"violations": 0', '"violations": 1', 1))
    assert dispatch([study], ["study", "pac", "--out", str(stored), "--json"]) == 1
    out, err = capsys.readouterr()
    document = json.loads(out)
    assert [document[key] for key in ("setting", "ok", "reused")] == ["quick", False, 6]
    assert 0 < document["tables"][0]["cells"][0][-1] < 1
    assert "violated" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nothing"], "invalid choice"),
        (["pac", "--full"], "holds the quick setting"),
        (["pac", "--workers", "0"], "--workers must be"),
        (["pac", "--workers", "99999"], "the limit is"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(stored, capsys, words, message):
    assert dispatch([study], ["study", *words, "--out", str(stored)]) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines()), message in err) == ("", 1, True)
    assert contents(stored) == contents(VERSION_1)


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
@pytest.mark.slow
def test_a_stopped_study_leaves_no_worker_and_resumes(tmp_path, how):
    script = "import sys; from bounds.commands.entry import main; sys.exit(main())"
    words = ["study", "rates", "--out", str(tmp_path), "--workers", "1"]
    with subprocess.Popen(
        [sys.executable, "-c", script, *words],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as process:
        try:
            while process.poll() is None and not any(tmp_path.glob("runs/*.json")):
                time.sleep(0.02)
            if how == "ctrl-c":
                os.killpg(process.pid, signal.SIGINT)  # a terminal tells the workers too
            else:
                process.kill()
            err = process.communicate(timeout=120)[1]  # a worker would hold the pipe open
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == (130 if how == "ctrl-c" else -9)
    assert "Traceback" not in err

    kept, executor = len(list(tmp_path.glob("runs/*.json"))), Inline()
    rest = replace(
        load_study("rates"),
        measure=lambda **run: [{"labels": 0, "stages": 0, "risk": 0}],
        tables=lambda rows: [],
        draw=TOY.draw,
    )
    results = conduct(rest, tmp_path, executor=executor)
    assert 0 < kept == results.reused == sum(row["labels"] > 0 for row in results.rows)
    assert 0 < len(executor.runs) == results.run_count - kept

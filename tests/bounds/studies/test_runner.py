import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from bounds.studies import run_study, runner
from bounds.studies.runner import Folder, conduct
from reference.base.progress import listening
from tests.bounds.studies.toy import DYING, THREADS, TOY, VERSION_1, Inline, contents


@pytest.fixture
def done(tmp_path):
    conduct(TOY, tmp_path / "done", executor=Inline())
    return tmp_path / "done"


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def refused(folder, message, study=TOY, **keywords):
    before, executor = contents(folder), Inline()
    with pytest.raises(ValueError, match=message):
        conduct(study, folder, executor=executor, **keywords)
    assert (contents(folder), executor.runs) == (before, [])


def test_it_writes_rows_a_figure_and_a_summary_in_which_text_stays_text(done):
    lines = (done / "rows.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("number,note,third", 9)
    assert lines[3:5] == ["1,'=a|b,0.333333", "1,plain,-0.333333"]
    assert (done / "pac.png").read_bytes().startswith(b"\x89PNG")
    assert "| =a\\|b | 8 |" in (done / "summary.md").read_text()


def test_the_order_in_which_runs_finish_changes_nothing(done, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "as_completed", reversed)
    with ThreadPoolExecutor(3) as executor:
        conduct(TOY, tmp_path / "backwards", executor=executor)
    assert contents(tmp_path / "backwards") == contents(done)


@pytest.mark.slow
def test_workers_have_one_thread_whatever_their_number_and_the_callers(tmp_path, monkeypatch):
    main = sys.modules["__main__"]
    for workers in (1, 2):
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", str(workers))
        results = conduct(THREADS, tmp_path / str(workers), workers=workers)
    assert {row["note"].split()[0] for row in results.rows} == {"1"}
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert (os.environ["OPENBLAS_NUM_THREADS"], sys.modules["__main__"]) == ("2", main)


def test_resuming_makes_only_the_missing_runs_and_counts_on_from_there(done):
    before, executor, reports = contents(done), Inline(), []
    for name in ("runs/00000.json", "runs/00002.json", "rows.csv", "summary.md"):
        (done / name).unlink()
    with listening(lambda _, count, total: reports.append((count, total))):
        results = conduct(TOY, done, executor=executor)
    assert executor.runs == [{"number": 0}, {"number": 2}]
    assert (results.reused, reports) == (2, [(2, 4), (3, 4), (4, 4)])
    assert contents(done) == before


def test_an_interruption_keeps_what_finished_and_withdraws_the_rest(tmp_path):
    class Stalling(Inline):
        def submit(self, function, *arguments):
            futures.append(Future() if futures else super().submit(function, *arguments))
            return futures[-1]

    def interrupt(_, count, total):
        if count:
            raise KeyboardInterrupt

    futures = []
    with listening(interrupt), pytest.raises(KeyboardInterrupt):
        conduct(TOY, tmp_path, executor=Stalling())
    assert [future.cancelled() for future in futures] == [False, True, True, True]
    assert conduct(TOY, tmp_path, executor=Inline()).reused == 1


def test_a_worker_that_dies_is_an_error_and_not_a_hang(tmp_path):
    with pytest.raises(ChildProcessError, match=r"a worker died.*0 of 4 runs are kept"):
        conduct(DYING, tmp_path, workers=1)


def test_another_study_or_setting_is_refused(done):
    refused(done, "holds the quick setting of the study 'pac'", replace(TOY, name="rates"))
    refused(done, "not the full setting", full=True)


@pytest.mark.parametrize("name", ["study.json", "rows.csv", "summary.md", "pac.png", "runs/mine"])
def test_a_users_file_of_the_same_name_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    refused(tmp_path, "choose another folder")


def test_other_files_may_share_the_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert conduct(TOY, tmp_path, executor=Inline()).run_count == 4
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("study.json", {"version": 2}, "version 2.*upgrade"),
        ("study.json", {"revision": 2}, "later revision"),
        ("study.json", {"runs": 4}, "runs: .*valid list"),
        ("runs/00001.json", {"version": 2}, "00001.json.*version 2"),
        ("runs/00001.json", {"run": {"number": 2}}, "not the run"),
        ("runs/00001.json", {"setting": "full"}, "not the run"),
        ("runs/00001.json", {"rows": []}, "rows: .*at least 1 item"),
        ("runs/00001.json", {"rows": [{"number": 1, "note": "", "third": "1"}]}, "rows.0.third"),
        ("runs/00001.json", {"rows": [{"number": 1, "third": 1.0}]}, "rows.0.note"),
        ("runs/00001.json", {"rows": [{"number": True, "note": ""}]}, "rows.0.number"),
    ],
)
def test_a_later_foreign_or_damaged_file_is_refused(done, name, changes, message):
    edit(done / name, **changes)
    refused(done, message)


@pytest.mark.parametrize("change", [{"revision": 2}, {"runs": lambda full: [{"number": 9}]}])
def test_a_changed_study_opens_finished_results_but_never_adds_to_them(done, change):
    later, executor = replace(TOY, **change), Inline()
    assert (len(conduct(later, done, executor=executor).rows), executor.runs) == (8, [])
    (done / "runs/00003.json").unlink()
    refused(done, "unfinished, and its runs are not those of this release", later)


def test_a_row_that_has_lost_a_number_which_the_study_shows_is_refused(done):
    edit(done / "runs/00001.json", rows=[{"number": 1, "note": "", "violations": 0}])
    study = replace(TOY, tables=lambda rows: [row["third"] for row in rows])
    with pytest.raises(ValueError, match="lack 'third'"):
        conduct(study, done, executor=Inline())


def test_of_two_studies_that_claim_a_folder_at_once_one_stops(tmp_path):
    first = Folder(tmp_path, TOY, full=False)
    edit(tmp_path / "study.json", study="rates")
    with pytest.raises(ValueError, match="another study has taken"):
        first.save(0, [])
    assert list(contents(tmp_path)) == ["study.json"]


@pytest.mark.parametrize(
    ("name", "out", "executor", "message"),
    [
        ("benchmark", "new", None, "study must be.*rates"),
        ("pac", "", None, "name of a folder"),
        ("pac", "file", None, "is a file"),
        ("pac", "new", 4, "must be a concurrent.futures.Executor"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, monkeypatch, name, out, executor, message):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("mine")
    with pytest.raises(ValueError, match=message):
        run_study(name, out, executor=executor)
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


def test_a_version_1_folder_opens_without_a_run(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "old")
    results = run_study("pac", folder, executor=Executor())  # which cannot run anything
    assert (results.reused, len(results.rows), results.ok) == (6, 72, True)
    assert contents(VERSION_1).items() <= contents(folder).items()


class KilledWorkerError(Exception):
    """Like Dask's, it is no BrokenExecutor."""


@pytest.mark.parametrize("fate", [Future.cancel, lambda f: f.set_exception(KilledWorkerError())])
def test_a_lost_executor_says_that_the_runs_are_kept(tmp_path, fate):
    class Failing(Inline):
        def submit(self, function, *arguments):
            if len(self.runs) < 2:
                return super().submit(function, *arguments)
            fate(future := Future())
            return future

    with pytest.raises(ChildProcessError, match="2 of 4 runs are kept"):
        conduct(TOY, tmp_path, executor=Failing())
    with ThreadPoolExecutor() as closed:
        pass
    with pytest.raises(ChildProcessError, match=r"after shutdown.*2 of 4 runs are kept"):
        conduct(TOY, tmp_path, executor=closed)
    assert conduct(TOY, tmp_path, executor=Inline()).reused == 2


def test_a_runs_own_error_is_not_blamed_on_the_executor(tmp_path):
    with ThreadPoolExecutor(1) as executor, pytest.raises(ZeroDivisionError):
        conduct(replace(TOY, measure=lambda number: 1 / 0), tmp_path, executor=executor)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_rows_that_local_processes_stored(tmp_path):
    from distributed import Client, LocalCluster

    on_loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **on_loopback) as cluster,
        Client(cluster) as client,
    ):
        results = run_study("pac", tmp_path / "new", executor=client.get_executor())
    stored = run_study("pac", shutil.copytree(VERSION_1, tmp_path / "old"))
    assert (results.reused, results.rows) == (0, stored.rows)


def test_a_script_needs_no_main_guard_and_workers_import_nothing_from_the_current_folder(tmp_path):
    (here := tmp_path / "here").mkdir()
    for name in ("select", "signal", "multiprocessing", "bounds"):
        (here / f"{name}.py").write_text("raise SystemExit('a file of the user was run')")
    script = tmp_path / "script.py"
    script.write_text(
        "from bounds.studies.workers import local_processes\n"
        "with local_processes(1) as executor:\n"
        "    print(executor.submit(abs, -3).result())\n"
    )
    done = subprocess.run([sys.executable, script], cwd=here, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3\n", "")


@pytest.mark.thorough
def test_a_dask_client_serves_as_an_executor(done, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(runner, "load_study", lambda _: TOY)
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(processes=False, n_workers=1, threads_per_worker=1, **local) as client:
        run_study("pac", tmp_path / "dask", executor=client)
    assert contents(tmp_path / "dask") == contents(done)


@pytest.mark.parametrize(
    ("executor", "cause"),
    [
        (ThreadPoolExecutor, "give an instance"),
        (SimpleNamespace(submit=lambda *_: "job 1"), "its submit gave no"),
    ],
)
def test_what_only_looks_like_an_executor_is_refused(tmp_path, executor, cause):
    with pytest.raises(ValueError, match=cause):
        run_study("pac", tmp_path, executor=executor)

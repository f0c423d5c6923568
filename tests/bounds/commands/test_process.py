"""The command as a process: signals, the environment's warning filters, and broken streams."""

import os
import select
import signal
import subprocess
import sys
import warnings
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from bounds.commands.dispatch import dispatch
from bounds.commands.entry import main
from tests.bounds.commands.test_conform import open_pipe, until_closed

ENDING = [signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP]
LINE = "poolproof: interrupted\n"
RUN = ["run", "t.csv", "--label", "y"]
MAIN = "from bounds.commands.entry import main\nsys.exit(main())"
SLOW = pytest.mark.thorough


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("t.csv").write_text("a,y\n0.5,1\n-0.25,-1\n0.75,1\n")
    before = [signal.signal(number, signal.SIG_DFL) for number in ENDING]  # CI may ignore some
    yield
    for number, handler in zip(ENDING, before, strict=True):
        signal.signal(number, handler)


@contextmanager
def started(words, prelude=""):
    script = f"import os, signal, sys, time\n{prelude}\n{MAIN}"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", script, *words]
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ending(process):
    err = process.communicate(timeout=120)[1]  # an orphaned worker would hold the pipe open
    return process.returncode, err


def names():
    return sorted(path.name for path in Path().iterdir())


def doing(work):
    command = SimpleNamespace(
        NAME="do", SUMMARY="", add_arguments=lambda _: None, execute=lambda _: work() or 0
    )
    return dispatch([command], ["do"])


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_ends_the_program_under_test_and_its_children(number):
    reader = open_pipe("pipe")
    script = "exec 3> pipe; sleep 90 & echo started >&3; sleep 91"
    with started(["conform", "--", "sh", "-c", script]) as process:
        select.select([reader], [], [], 60)
        process.send_signal(number)
        assert ending(process) == (130, LINE)
    assert until_closed(reader) == b"started\n"
    assert names() == ["pipe", "t.csv"]


def test_a_signal_just_as_the_program_starts_leaves_no_orphan(monkeypatch):
    programs = []

    class Signalled(subprocess.Popen):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            programs.append(self)
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(subprocess, "Popen", Signalled)
    assert main(["conform", "--", "sh", "-c", "sleep 9"]) == 130
    with programs[0] as program:
        assert program.returncode == -signal.SIGKILL


def test_sigterm_during_a_write_leaves_the_old_file_and_no_other():
    Path("trace.json").write_text('{"format": "poolproof-trace"}')
    slow_disk = "os.fsync = lambda _: (print('writing', flush=True), time.sleep(60))"
    with started([*RUN, "--trace", "trace.json"], slow_disk) as process:
        assert "writing\n" in process.stdout
        assert len(names()) == 3
        process.terminate()
        assert ending(process) == (130, LINE)
    assert names() == ["t.csv", "trace.json"]
    assert Path("trace.json").read_text() == '{"format": "poolproof-trace"}'


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("SIGINT", "numpy"),
        pytest.param("SIGTERM", "rich", marks=SLOW),
        pytest.param("SIGINT", "sympy", marks=SLOW),
    ],
)
def test_a_signal_while_modules_are_imported_gives_one_line(name, module):
    hook = (
        f"sys.addaudithook(lambda event, about: event == 'import' and about[0] == {module!r}"
        f" and signal.raise_signal(signal.{name}))"
    )
    with started(["claims"], hook) as process:
        assert ending(process) == (130, LINE)


@SLOW
@pytest.mark.parametrize("number", ENDING)
def test_a_signal_to_a_studys_whole_group_as_its_workers_start_gives_one_line(number):
    announce = (
        "from bounds.studies import runner; wait = runner.as_completed\n"
        "runner.as_completed = lambda runs: print('started', flush=True) or wait(runs)"
    )
    with started(["study", "rates", "--out", "out", "--workers", "2"], announce) as process:
        assert "started\n" in process.stdout
        select.select([], [], [], 0.1)  # into the workers' imports
        os.killpg(process.pid, number)
        status, err = ending(process)
    assert (status, err.count("\n"), "the same command resumes" in err) == (130, 1, True), err
    assert not list(Path().rglob("*.tmp"))


@pytest.mark.parametrize("number", ENDING)
def test_each_ending_signal_lets_the_work_clean_up(capsys, number):
    def work():
        try:
            signal.raise_signal(number)
        finally:
            print("cleaned")

    assert (doing(work), *capsys.readouterr()) == (130, "cleaned\n", LINE)
    assert {signal.getsignal(number) for number in ENDING} == {signal.SIG_DFL}


def test_under_nohup_a_hangup_is_ignored():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    assert doing(lambda: signal.raise_signal(signal.SIGHUP)) == 0


@pytest.mark.parametrize("action", ["error", "ignore", "always"])
def test_a_librarys_warnings_are_treated_as_by_default_too(capsys, action):
    def work():
        warnings.warn("overflow", RuntimeWarning, stacklevel=1)
        warnings.warn("old", DeprecationWarning, stacklevel=1)

    with warnings.catch_warnings(action=action):
        filters = list(warnings.filters)
        assert (doing(work), capsys.readouterr().err) == (0, "poolproof: warning: overflow\n")
        assert warnings.filters == filters


def test_a_closed_stdout_is_refused_in_one_line(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)  # as Python sets it
        assert main(RUN) == 2
    assert capsys.readouterr().err.startswith("poolproof: error: stdout is closed;")


def test_with_stderr_closed_a_warning_stays_out_of_the_json(monkeypatch, capsys):
    def warn(*_):
        warnings.warn("overflow", RuntimeWarning, stacklevel=1)

    with monkeypatch.context() as patch:
        patch.setattr("bounds.commands.run.check_outputs", warn)
        patch.setattr(sys, "stderr", None)
        assert main([*RUN, "--json"]) == 0
    assert capsys.readouterr().out.startswith("{")


@SLOW
@pytest.mark.parametrize(
    ("redirection", "status", "lines"),
    [(">&-", 2, 1), ("1< t.csv", 2, 1), ("2>&-", 0, 0), ("2< t.csv", 0, 0)],
)
def test_streams_that_cannot_be_written(redirection, status, lines):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-c", f"import sys\n{MAIN}"]
    done = subprocess.run([*command, *RUN], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, lines), done.stderr


@pytest.mark.parametrize("error", [KeyError("a\nb"), AssertionError(), BaseException("a panic")])
def test_an_unexpected_exception_is_one_line_and_no_verdict(error, capsys):
    def fail():
        raise error

    assert doing(fail) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"poolproof: error: unexpected {error!r} at line")


def test_a_library_that_cannot_be_imported_is_no_verdict(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "bounds.commands.dispatch", None)
    assert main(RUN) == 2
    assert "ModuleNotFoundError" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "picture"),
    [
        ("check --problem linear --size 50 --plot a.png", "a.png"),
        ("study pac --out a", "a/pac.png"),
    ],
)
def test_no_command_needs_the_backend_that_a_notebook_names(words, picture, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    with started(words.split()) as process:
        assert ending(process) == (0, "")
    assert Path(picture).read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_a_full_disk_is_named(capsys):
    assert main([*RUN, "--trace", "/dev/full"]) == 2
    assert "error: /dev/full: No space left" in capsys.readouterr().err
    with Path("/dev/full").open("w") as full, redirect_stdout(full):
        assert main(RUN) == 2
    assert "error: stdout: No space left" in capsys.readouterr().err

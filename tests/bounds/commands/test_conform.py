import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bounds.commands import conform
from bounds.commands.dispatch import dispatch
from reference.conformance import Case
from tests.reference.conformance.harness import CASES, leave_out_the_middle_cases, program_for
from tests.reference.conformance.plain import Plain

ROOT = Path(__file__).parents[3]
SOURCE = ROOT / "docs" / "examples" / "linear.c"
PLAIN = ROOT / "tests" / "reference" / "conformance" / "plain.py"
FEW = ["linear-one-point", "linear-all-zero", "linear-grid"]


def poolproof(*arguments):
    return dispatch([conform], ["conform", *map(str, arguments)])


def report(capsys, status, *arguments):
    assert poolproof("--json", *arguments) == status
    return json.loads(capsys.readouterr().out)


def rules(found):
    return [case["rule"] for case in found["cases"]]


@pytest.fixture(autouse=True)
def _quick_cases(request, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # where a failing case is saved
    if not request.node.get_closest_marker("thorough"):
        leave_out_the_middle_cases(monkeypatch)


@pytest.fixture
def few_cases(monkeypatch):
    monkeypatch.setattr(conform, "fixed_cases", lambda *_, **__: [CASES[name] for name in FEW])


@pytest.fixture
def build(tmp_path):
    """Compiles the C example, after replacing some of its text."""
    if shutil.which("cc") is None and not os.environ.get("CI"):
        pytest.skip("there is no C compiler")

    def compiled(old="", new=""):
        assert old in SOURCE.read_text()
        source, program = tmp_path / "linear.c", tmp_path / "the program; $HOME"
        header = "#include <unistd.h>\n" if "getpid" in new else ""
        source.write_text(header + SOURCE.read_text().replace(old, new))
        subprocess.run(["cc", "-std=c99", "-O2", "-o", program, source, "-lm"], check=True)
        return program

    return compiled


def test_the_c_example_conforms(build, capsys):
    assert poolproof("--algorithm", "linear", "--", build()) == 0
    out = capsys.readouterr().out
    count = sum(case.algorithm == "linear" for case in CASES.values())
    assert f"{count} of {count} cases conform" in out
    assert "No peeking was seen" in out


def test_a_program_for_one_algorithm_is_told_of_the_flag(build, capsys):
    assert poolproof("--", build()) == 1
    out = capsys.readouterr().out
    assert "stderr: the case lacks pool" in out
    assert "give --algorithm linear" in out


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("<= eps * eps", "<= eps", "stage-ended-early"),
        ("fabs(margin) <= ldexp", "fabs(margin) < ldexp", "confident-extra"),
        ("scores[i] > scores[best]", "scores[i] > scores[best] - 1e-14 * y[i]", "peeking"),
    ],
)
def test_the_c_example_with_one_slip_does_not(build, capsys, old, new, rule):
    found = report(capsys, 1, "--algorithm", "linear", "--", build(old, new))
    assert not found["conforms"]
    assert rule in rules(found)


def test_a_drawn_failure_names_its_seed_and_is_cut_down_and_replays(build, capsys):
    lane_lost = "for (int j = 0; j < d; j++) sum +=", "for (int j = !(d % 8); j < d; j++) sum +="
    drawn = "--algorithm", "linear", "--seed", 3, "--draws", 40
    assert poolproof(*drawn, "--", build(*lane_lost)) == 1
    out = capsys.readouterr().out
    assert "It is drawn with --seed 3" in out
    assert "features. No point or column can be dropped" in out
    name, path = re.findall(r"--case (\S+) replays it", out)
    assert Case.load(path).size < 10
    for case in (name, path):
        assert poolproof("--case", case, "--", build(*lane_lost)) == 1
        assert poolproof("--case", case, "--", build()) == 0


def test_single_precision_is_suggested_only_if_every_case_is_that_close(build, capsys, tmp_path):
    pool = [[0.9], [0.9 + 1e-8]]
    Case(id="close", algorithm="linear", pool=pool, labels=[1, 1]).save(tmp_path / "close.json")
    slight = "scores[i] > scores[best]", "scores[i] > scores[best] * (1 + 1e-6)"
    cases = ["--case", tmp_path / "close.json", "--case", "linear-ten-dimensions"]
    assert poolproof(*cases, "--", build(*slight)) == 1
    assert "Every case conforms at tolerance 'float32'" in capsys.readouterr().out
    assert (
        poolproof(
            *cases, "--", build(slight[0], slight[1].replace("1e-6", "1e-6 * (d > 5 ? 1e5 : 1)"))
        )
        == 1
    )
    assert "float32" not in capsys.readouterr().out


def test_level_and_tolerance_reach_the_judge(build):
    rough = build("scores[i] > scores[best]", "scores[i] > scores[best] * 1.0001")
    assert poolproof("--algorithm", "linear", "--", rough) == 1
    assert poolproof("--algorithm", "linear", "--tolerance", "1e-3", "--", rough) == 0
    tight = "--tolerance", "float32", "--case", "linear-near-ties"
    assert poolproof(*tight, "--", rough) == 1
    first = build("scores[i] > scores[best]", "scores[best] <= eps * eps")
    assert poolproof("--algorithm", "linear", "--level", "admissible", "--", first) == 0


def test_a_program_that_differs_between_runs_is_not_tested_for_peeking(build, capsys, tmp_path):
    by_chance = "scores[i] > scores[best] || (scores[i] == scores[best] && (getpid() + i) % 7 < 3)"
    program = build("scores[i] > scores[best]", by_chance)
    found = report(capsys, 0, "--algorithm", "linear", "--no-strict", "--", program)
    assert not found["peeking"]["tested"]

    strict = ["--junit", tmp_path / "out.xml", "--case", "linear-duplicates", "--"]
    found = report(capsys, 1, *strict, program)
    assert (found["conforms"], rules(found)) == (False, [None])
    assert outcomes(tmp_path / "out.xml") == {"peeking was tested": "failure"}
    assert poolproof(*strict, program) == 1
    out = capsys.readouterr().out
    assert "FAILED: peeking was not tested" in out
    assert "--no-strict" in out
    assert poolproof(*strict, build()) == 0
    assert outcomes(tmp_path / "out.xml") == {}


def outcomes(path):
    """The tests of a JUnit file that did not pass."""
    suite = ElementTree.parse(path).find("testsuite")
    found = {test.get("name"): test[0].tag for test in suite if len(test)}
    counts = [len(suite), *map(list(found.values()).count, ("failure", "skipped"))]
    assert [int(suite.get(key)) for key in ("tests", "failures", "skipped")] == counts
    return found


def test_chosen_cases_are_run_alone_and_tested_for_peeking(build, capsys, tmp_path):
    peeker = build("scores[i] > scores[best]", "scores[i] > scores[best] - 1e-14 * y[i]")
    tied, single = tmp_path / "tied.json", tmp_path / "single.json"
    replace(CASES["linear-grid"], id="mine").save(tied)
    replace(CASES["linear-one-point"], id="mine").save(single)
    chosen = ["--case", tied, "--case", "linear-all-zero", "--case", single, "--case", tied]
    found = report(capsys, 1, *chosen, "--", peeker)
    assert [case["id"] for case in found["cases"]] == [str(tied), "linear-all-zero", str(single)]
    assert rules(found) == ["peeking", None, None]


def test_a_failure_leads_with_the_rule_that_broke(build, capsys):
    assert poolproof("--case", "linear-ball", "--", build("<= eps * eps", "<= eps")) == 1
    out = capsys.readouterr().out
    assert out.startswith("FAILED linear-ball (rule stage-ended-early, stage 1, step ")
    assert CASES["linear-ball"].catches not in out


def test_users_text_stays_text_in_the_junit_file(tmp_path):
    CASES["linear-one-point"].save(case := tmp_path / 'é <a b="&">\x01.json')
    script = r"printf '</failure>]]>&amp;\033\000\357\277\276\377' >&2; exit 1"
    assert poolproof("--case", case, "--junit", tmp_path / "out.xml", "--", "sh", "-c", script) == 1
    name = str(case).replace("\x01", r"\x01")
    assert outcomes(tmp_path / "out.xml") == {name: "failure", "peeking was tested": "skipped"}
    failure = ElementTree.parse(tmp_path / "out.xml").find(".//failure")
    assert failure.get("type") == "crash"
    assert r"stderr: </failure>]]>&amp;\x1b\x00\ufffe" in failure.text


@pytest.mark.usefixtures("few_cases")
def test_the_junit_file_times_each_test_and_their_sum(tmp_path):
    script = 'if grep -q all-zero "$1"; then sleep 0.3; fi'
    assert poolproof("--junit", tmp_path / "out.xml", "--", "sh", "-c", script, "sh") == 1
    root = ElementTree.parse(tmp_path / "out.xml").getroot()
    seconds = {test.get("name"): float(test.get("time")) for test in root.iter("testcase")}
    assert seconds["linear-all-zero"] >= 0.3
    for total in (root, root.find("testsuite")):
        assert float(total.get("time")) == pytest.approx(sum(seconds.values()), abs=0.005)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk_names_the_junit_file(capsys):
    assert poolproof("--case", "linear-one-point", "--junit", "/dev/full", "--", "true") == 2
    assert "/dev/full: No space left" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"#!/bin/sh\r\nexit 0\r\n", "CRLF line ends"),
        (b"#! /usr/bin/env sh\r\nexit 0\r\n", "CRLF line ends"),
        (b"#!/no/such/interpreter\n", "an interpreter that exists"),
        (b"\xef\xbb\xbf#!/bin/sh\nexit 0\n", "must start with #!"),
        (b"exit 0\n", "must start with #!"),
    ],
)
def test_a_script_that_cannot_start_is_told_why(tmp_path, capsys, text, cause):
    (script := tmp_path / "script").write_bytes(text)
    script.chmod(0o755)
    assert poolproof("--case", "linear-one-point", "--", script) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_a_script_that_can_start_with_crlf_line_ends_is_run(tmp_path):
    text = f"#!/usr/bin/env -S {sys.executable}\n{PLAIN.read_text()}"
    (script := tmp_path / "script").write_text(text, newline="\r\n")
    script.chmod(0o755)
    assert poolproof("--case", "linear-one-point", "--", script) == 0


def test_the_junit_file_replaces_no_input(tmp_path, capsys):
    CASES["linear-one-point"].save(case := tmp_path / "case.json")
    before = case.read_bytes()
    assert poolproof("--case", case, "--junit", case, "--", "true") == 2
    assert poolproof("--junit", case, "--", "sh", case) == 2
    assert capsys.readouterr().err.count("is also an input") == 2
    assert case.read_bytes() == before


def test_a_junit_file_on_stdout_is_alone_there(capfd):
    assert poolproof("--case", "linear-one-point", "--junit", "/dev/stdout", "--", "false") == 1
    out, err = capfd.readouterr()
    assert ElementTree.fromstring(out).find("testsuite").get("failures") == "1"
    assert "0 of 1 cases conform" in err


@pytest.mark.thorough
def test_the_c_example_conforms_on_the_large_cases(build, capsys):
    found = report(capsys, 0, "--algorithm", "linear", "--large", "--strict", "--", build())
    assert {"linear-middle-long", "linear-large-long"} <= {case["id"] for case in found["cases"]}


@pytest.mark.thorough
def test_a_python_program_conforms_on_both_algorithms(capsys):
    assert report(capsys, 0, "--", sys.executable, PLAIN)["peeking"]["tested"]


def test_a_whole_check_takes_few_enough_runs_for_a_slow_starting_program(monkeypatch, capsys):
    runs = []

    def counted(case):
        runs.append(case.id)
        return program_for(Plain.minimal)(case)

    monkeypatch.setattr(conform, "ExternalProgram", lambda *_: counted)
    assert report(capsys, 0, "--", "any")["peeking"]["tested"]
    assert len(CASES) < len(runs) <= 120


@pytest.mark.usefixtures("few_cases")
@pytest.mark.parametrize(
    ("script", "rule", "words"),
    [
        ("echo oh dear >&2; exit 3", "crash", "stderr: oh dear"),
        ("kill -KILL $$", "crash", "signal 9"),
        ("echo '{}'", "format", "wrote no trace"),
        ('echo "{" > "$2"; echo half way >&2', "format", "stderr: half way"),
        ('cp "$1" "$2"', "format", "poolproof-trace"),
        ('mkdir "$2"', "format", "wrote no trace"),
        ('mkfifo "$2"', "format", "wrote no trace"),
        ("cat", "format", "wrote no trace"),
        (r"printf '\033[2J\377' >&2; exit 1", "crash", r"\x1b[2J"),
    ],
)
def test_a_broken_run_fails_its_case_and_the_others_still_run(capsys, script, rule, words):
    assert poolproof("--", "sh", "-c", script, "sh") == 1
    out = capsys.readouterr().out
    assert f"Rules broken: {rule} ({len(FEW)})" in out
    assert words in out
    assert "peeking was not tested" in out


@pytest.mark.usefixtures("few_cases")
def test_an_earlier_trace_does_not_pass_for_a_later_run(capsys):
    script = f'if grep -q one-point "$1"; then "{sys.executable}" "{PLAIN}" "$1" "$2"; fi'
    assert rules(report(capsys, 1, "--", "sh", "-c", script, "sh")) == [None, "format", "format"]


@pytest.mark.usefixtures("few_cases")
def test_only_the_end_of_a_flood_of_output_is_kept(capsys):
    script = "head -c 20000000 /dev/zero | tee /dev/stderr; echo; echo last words >&2; exit 1"
    notes = report(capsys, 1, "--", "sh", "-c", script)["cases"][0]["notes"]
    assert notes[-1].endswith("last words")
    assert sum(map(len, notes)) < 5000


def open_pipe(path):
    os.mkfifo(path)
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK)


def until_closed(reader):
    """What was written to the pipe, once no process holds it open."""
    text = b""
    while select.select([reader], [], [], 20)[0]:
        if not (block := os.read(reader, 1000)):
            os.close(reader)
            return text
        text += block
    pytest.fail("a process is still running")


@pytest.mark.usefixtures("few_cases")
@pytest.mark.parametrize(("ending", "rule"), [("wait", "timeout"), ("exit 1", "crash")])
def test_a_programs_children_end_with_it(tmp_path, capsys, ending, rule):
    # Each child holds the pipe open, so its end is seen as soon as they are all gone.
    reader = open_pipe(tmp_path / "pipe")
    script = f'exec 3> "$0"; echo started >&3; sleep 60 & {ending}'
    found = report(capsys, 1, "--timeout", 0.5, "--", "sh", "-c", script, tmp_path / "pipe")
    assert rules(found) == [rule] * len(FEW)
    assert until_closed(reader) == b"started\n" * len(FEW)


def test_terminating_the_command_ends_the_program_too(tmp_path):
    reader = open_pipe(tmp_path / "pipe")
    code = (
        "from bounds.commands import conform, dispatch;"
        "raise SystemExit(dispatch.dispatch([conform]))"
    )
    program = ["sh", "-c", 'exec 3> "$0"; echo started >&3; sleep 60', tmp_path / "pipe"]
    with subprocess.Popen([sys.executable, "-c", code, "conform", "--", *program]) as command:
        select.select([reader], [], [], 60)
        command.send_signal(signal.SIGTERM)
    assert command.returncode == 130
    assert until_closed(reader) == b"started\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "./no-such-program"], "no program"),
        (["--", SOURCE], "executable"),
        ([], "PROGRAM"),
        (["--timeout", "0", "--", "true"], "--timeout"),
        (["--algorithm", "quadratic", "--", "true"], "--algorithm"),
        (["--case", "linear-bal", "--", "true"], "neither a file nor the id"),
        (["--case", SOURCE, "--", "true"], "linear.c"),
        (["--case", "kernel-line", "--algorithm", "nonlinear", "--", "true"], "is a kernel case"),
        (["--junit", ROOT / "no" / "such.xml", "--", "true"], "no folder"),
    ],
)
def test_bad_input_is_one_line_and_status_2(capsys, arguments, cause):
    assert poolproof(*arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_it_gives_up_on_a_program_that_always_hangs(capsys, tmp_path):
    hangs = ["--timeout", 0.05, "--", "sh", "-c", "sleep 1000"]
    assert poolproof(*hangs) == 1
    words = f"Gave up after 3 time-outs in a row, with {len(CASES) - 3} of {len(CASES)} cases"
    assert words in capsys.readouterr().out
    found = report(capsys, 1, "--junit", tmp_path / "out.xml", *hangs)
    assert list(outcomes(tmp_path / "out.xml").values()).count("skipped") == len(CASES) - 3 + 1
    assert (rules(found), found["conforms"]) == (["timeout"] * 3, False)
    assert [case["id"] for case in found["cases"]] + found["not_run"] == list(CASES)


def test_time_outs_that_are_not_in_a_row_stop_nothing(monkeypatch, capsys):
    monkeypatch.setattr(conform, "fixed_cases", lambda *_, **__: [CASES[name] for name in FEW * 2])
    statuses = iter([None, None, 1, None, None, 1])
    monkeypatch.setattr(conform.ExternalProgram, "_run", lambda *_: (next(statuses), []))
    found = report(capsys, 1, "--", "true")
    assert (rules(found), found["not_run"]) == (["timeout", "timeout", "crash"] * 2, [])


def test_a_system_without_process_groups_is_told_so(monkeypatch, capsys):
    monkeypatch.delattr(os, "killpg")
    assert poolproof("--", "true") == 2
    assert "no process groups" in capsys.readouterr().err

"""`poolproof check` fails on wrong runs and wrong bounds, and never on a correct run."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reference
from bounds.commands.entry import main
from reference import conformance
from reference.files.cases import Case
from reference.files.traces import trace_to_json
from tests.reference.conformance import correct

ROOT = Path(__file__).parents[3]
PROBLEM = reference.problems.linear(1500, 2)
CASE = Case(id="own", algorithm="linear", width=2.0, pool=PROBLEM.pool, labels=PROBLEM.labels)
TRACE = reference.fast.run_linear(PROBLEM.pool, PROBLEM.labels, width=2.0)
NO_OUTPUT = dict.fromkeys(["final", "weights", "predictions"])


@pytest.fixture
def check(capsys, tmp_path, monkeypatch):
    """Returns what the JSON holds, once the text and the status are seen to agree with it."""
    monkeypatch.chdir(tmp_path)
    np.save("pool.npy", PROBLEM.pool)
    np.save("truth.npy", PROBLEM.truth.probabilities)
    CASE.save("case.json")

    def call(trace, flags="--case case.json --truth truth.npy"):
        document = trace if isinstance(trace, dict) else trace_to_json(trace)
        Path("trace.json").write_text(json.dumps(document, default=lambda value: value.tolist()))
        line = ["check", "trace.json", *flags.split()]
        status, text = main(line), capsys.readouterr()
        assert (main([*line, "--json"]), text.err) == (status, "")
        found = json.loads(capsys.readouterr().out)
        assert status == (0 if found["ok"] else 1)
        assert all(note in text.out for note in found["runs"][0]["notes"])
        return found

    return call


def ran(program, form="full"):
    return getattr(program, form)(CASE.to_json(), lambda points: CASE.labels[points])


def statuses(found, claim_id):
    return {row["status"] for row in found["claims"] if row["id"] == claim_id}


def with_first_stage(**changes):
    return replace(TRACE, stages=[replace(TRACE.stages[0], **changes), *TRACE.stages[1:]])


def narrower():
    """0.4 times the width, in a trace that does not say so."""
    trace = reference.fast.run_linear(PROBLEM.pool, PROBLEM.labels, width=0.8)
    return replace(trace, width=2.0, stages=[replace(one, threshold=None) for one in trace.stages])


def asking_nothing():
    nothing = {key: [] for key in ("queried", "labels", "confident", "pseudo_labels")}
    return trace_to_json(replace(TRACE, **NO_OUTPUT)) | {"stages": [nothing]}


@pytest.mark.parametrize("flags", ["--pool pool.npy", "--case case.json --explain lemma-10"])
@pytest.mark.parametrize(
    ("trace", "rule"),
    [
        (narrower(), "stage-ended-early"),
        (asking_nothing(), "stage-ended-early"),
        (replace(TRACE, stages=[], **NO_OUTPUT), "stopped-early"),
        (replace(TRACE, stages=TRACE.stages[:1]), "stopped-early"),
        (with_first_stage(threshold=0.3), "threshold"),
        (with_first_stage(weights=np.ones(3)), "fit"),
    ],
)
def test_a_wrong_run_gets_the_judges_verdict(check, trace, rule, flags):
    found = check(trace, flags)
    assert (found["ok"], found["runs"][0]["conforms"]) == (False, False)
    assert f"(rule {rule}" in found["runs"][0]["notes"][0]
    assert found["runs"][0].get("certificate") is None


def test_a_trace_must_have_the_settings_of_its_case(check):
    trace = reference.fast.run_linear(PROBLEM.pool, PROBLEM.labels, width=0.8)
    assert check(trace, "--pool pool.npy")["ok"]
    assert "rule settings is broken" in check(trace)["summary"]


def test_a_learners_unfinished_trace_is_judged_as_far_as_it_goes(check):
    learner = reference.Learner.linear(PROBLEM.pool, width=2.0)
    batch = learner.ask()
    learner.tell(batch, PROBLEM.labels[batch])
    found = check(learner.trace)
    assert (found["ok"], found["runs"][0]["finished"]) == (True, False)
    assert "unfinished" in found["summary"]
    (stage,) = learner.trace.stages
    wrong = replace(stage, confident=stage.confident[1:], pseudo_labels=stage.pseudo_labels[1:])
    assert not check(replace(learner.trace, stages=[wrong]))["ok"]


def test_the_level_is_the_traces_own_unless_a_flag_gives_another(check):
    silent = ran(correct.SmallestFirst)
    frank = silent | {"selection": "admissible"}
    assert not check(silent)["ok"]
    assert not check(frank, "--case case.json --level greedy")["ok"]
    for trace, flags in [(frank, ""), (silent, "--level admissible"), (silent, "--eta 0.999")]:
        found = check(trace, f"--case case.json {flags}")
        assert (found["ok"], statuses(found, "stage-greedy-2")) == (True, {"not-applicable"})
    assert statuses(check(TRACE), "stage-greedy-2") == {"holds"}


@pytest.mark.parametrize("form", ["minimal", "full"])
@pytest.mark.parametrize("program", [correct.PredictionsOnly, correct.Cholesky, correct.Rescaled])
def test_a_correct_program_passes_in_either_precision(check, program, form):
    assert check(ran(program, form))["ok"]
    single = ran(correct.in_float32(program), form)
    assert check(single, "--case case.json --truth truth.npy --tolerance float32")["ok"]


def test_the_links_allow_what_the_judge_allows(check):
    wider = reference.fast.run_linear(PROBLEM.pool, PROBLEM.labels, width=2.02)
    trace = replace(wider, width=2.0, stages=[replace(one, threshold=None) for one in wider.stages])
    assert "lemma-10/picks" in check(trace)["summary"]
    assert check(trace, "--case case.json --truth truth.npy --tolerance 0.03")["ok"]


@pytest.mark.slow
@pytest.mark.parametrize("case", conformance.fixed_cases(), ids=lambda case: case.id)
def test_the_reference_passes_on_every_fixed_case(check, case):
    case.save("fixed.json")
    assert check(conformance.cases.reference_trace(case), "--case fixed.json")["ok"]


def halved(file, formula):
    return f"bounds/paper/{file}.py", f"return {formula}\n", f"return ({formula}) / 2\n"


MISTAKES = {
    "lemma 10": halved("linear_labels", "8 * d * log(1 / eps_l) / eps_l**2"),
    "theorem 11": halved("linear_labels", "32 * d * K**2 * 4**L * log(2**L * K) / 3"),
    "theorem 12": ("bounds/paper/linear_regret.py", "return 64 * d", "return 32 * d"),
    "lemma 18": halved("general_labels", "Dim / eps_l**2"),
    "theorem 19": halved("general_labels", "4 ** (L + 1) * K**2 * Dim / 3"),
    "theorem 20": ("bounds/paper/general_regret.py", "return 2 ** (L + 3)", "return 2 ** (L + 2)"),
}
for number in (1, 2):
    for name, (right, wrong) in {
        "threshold doubled": ("eps = 2.0**-l", "eps = 2 * 2.0**-l"),
        "margin test halved": ("> 2.0**-l]", "> 2.0**-l / 2]"),
        "stop at 4^l": ("/ 4 ** (l - 1)", "/ 4**l"),
        "no T in the width": ("(l + 1) * T)", "(l + 1))") if number == 1 else ("T**2", "1"),
    }.items():
        MISTAKES[f"algorithm {number}, {name}"] = f"reference/algorithm_{number}.py", right, wrong


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_default_command_fails_on_a_planted_mistake(mistake, tmp_path):
    for package in ("bounds", "reference"):
        shutil.copytree(ROOT / package, tmp_path / package)
    file, right, wrong = MISTAKES[mistake]
    source = (tmp_path / file).read_text()
    assert right in source
    (tmp_path / file).write_text(source.replace(right, wrong))
    script = "from bounds.commands.entry import main; raise SystemExit(main(['check']))"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines()[-1].startswith("FAILED")

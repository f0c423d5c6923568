"""`poolproof check` with no trace: which runs it makes, and what it says of them."""

import contextlib
import io
import json
import re

import pytest

from bounds.commands import check
from bounds.commands.entry import main
from bounds.proofs.chains import CHAINS


def printed(line):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(line.split()) == 0
    return out.getvalue()


@pytest.fixture(scope="module")
def default():
    """The output in each form, from one set of runs."""
    runs, run = {}, check._builtin_run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            check,
            "_builtin_run",
            lambda name, flags: runs.get(name) or runs.setdefault(name, run(name, flags)),
        )
        return printed("check").splitlines(), json.loads(printed("check --json"))


def test_every_run_has_several_stages_and_saves_labels(default):
    runs = default[1]["runs"]
    assert [run["algorithm"] for run in runs] == ["linear", "nonlinear"] * 2
    for run in runs:
        assert (run["width"], len(run["stages"]) >= 3) == ("paper", True)
        assert sum(stage["confident"] for stage in run["stages"]) >= run["size"] / 3
        assert sum(stage["queried"] for stage in run["stages"]) == run["label_count"]
        assert run["label_count"] <= run["size"] / 2
    assert [run["conforms"] for run in runs] == [True, True, None, None]
    papers = [row for row in default[1]["claims"] if not row["ours"]]
    skipped = {row["id"] for row in papers if row["status"] != "holds"}
    assert skipped == {"corollary-2", "corollary-2-rate", "remark-7", "remark-7-rate"}


def test_every_proof_is_measured_and_its_links_are_counted(default):
    result = default[1]
    assert {link["claim"] for link in result["links"]} == set(CHAINS)
    assert {link["status"] for link in result["links"]} == {"holds"}
    steps = sum(row["paper"] == "step" for row in result["claims"])
    assert int(re.search(r"proofs: (\d+) of \1 ", result["summary"])[1]) > steps


def test_the_summary_names_what_was_not_measured(default):
    lines = default[1]["summary"].splitlines()
    assert lines[0].endswith("Not judged, as a counted run lists no points: ladder, fan.")
    left_out = " ".join(line for line in lines if line.startswith("Not measured"))
    assert all(name in left_out for name in ["corollary-2,", "consistent-ridge", "lemma-29"])
    assert "lemma-10" not in left_out


@pytest.mark.parametrize("number", [11, 12, 1, 19, 20, 3])
def test_each_theorem_could_have_failed_on_more_than_its_stages(default, number):
    rows = [row for row in default[1]["claims"] if row["id"] == f"theorem-{number}"]
    telling = {row["quantity"] for row in rows if row["observed"] and not row["vacuous"]}
    assert telling == {row["quantity"] for row in rows} != {"stages"}


def test_the_table_has_a_line_for_each_quantity_with_its_closest_run(default):
    lines, result = default
    assert len(lines) <= 70
    assert "\n".join(lines).endswith(result["summary"])
    rows = [row for row in result["claims"] if row["observed"] is not None]
    for name, quantity in {(row["id"], row["quantity"]) for row in rows}:
        same = [row for row in rows if (row["id"], row["quantity"]) == (name, quantity)]
        best = max((row for row in same if not row["vacuous"]), key=lambda row: row["ratio"])
        [line] = [
            line for line in lines if line.startswith(f"{name} ") and f"  {quantity}  " in line
        ]
        *_, ratio, _, run = line.split()
        assert float(ratio) == pytest.approx(best["observed"] / (best["bound"] or 1), rel=0.01)
        assert run in result["runs"][best["run"]]["problem"]


@pytest.mark.parametrize(
    ("flags", "problems"),
    [
        ("--size 3e2", ["linear", "ramps"]),
        ("--size 1e12 --margin 0.5", ["ladder", "fan"]),
        ("--problem ladder --size 500 --alpha 3", ["ladder"]),
    ],
)
def test_the_size_chooses_the_problems(flags, problems):
    runs = json.loads(printed(f"check --json {flags}"))["runs"]
    for problem, run in zip(problems, runs, strict=True):
        assert problem in run["problem"]
        assert run["size"] == float(flags.split("--size ")[1].split()[0])


def test_all_gives_every_row():
    line = "check --problem linear --size 2000"
    rows = json.loads(printed(f"{line} --json"))["claims"]
    stages = sum(row["id"] == "lemma-10" for row in rows)
    assert printed(f"{line} --all").count("\nlemma-10 ") == stages > 1
    assert printed(line).count("\nlemma-10 ") == 1

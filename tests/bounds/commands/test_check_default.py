"""`poolproof check` with no trace: which runs it makes, and what it says of them."""

import contextlib
import io
import json

import pytest

from bounds.commands import check
from bounds.commands.entry import main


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
    papers = [row for row in default[1]["claims"] if not row["ours"]]
    skipped = {row["id"] for row in papers if row["status"] != "holds"}
    batches = {"corollary-2", "corollary-2-rate", "remark-7", "remark-7-rate"}
    assert skipped == batches | {"stage-greedy"}  # a counted run is not greedy


@pytest.mark.parametrize("number", [11, 12, 1, 19, 20, 3])
def test_each_theorem_could_have_failed_on_more_than_its_stages(default, number):
    rows = [row for row in default[1]["claims"] if row["id"] == f"theorem-{number}"]
    telling = {row["quantity"] for row in rows if row["observed"] and not row["vacuous"]}
    assert telling == {row["quantity"] for row in rows} != {"stages"}


def test_one_screen_has_a_line_for_each_quantity_with_its_closest_run(default):
    lines, result = default
    assert len(lines) <= 60
    assert lines[-1] == result["summary"]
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

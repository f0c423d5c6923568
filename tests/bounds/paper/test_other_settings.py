"""Which of the paper's claims apply under settings that are not the paper's, and with what K_l."""

import json
from dataclasses import replace

import numpy as np
import pytest

import bounds
from bounds.claims.run import view
from bounds.claims.widths import narrow_width
from bounds.commands import check, run
from bounds.commands.dispatch import dispatch
from reference import Problem, Truth, counted, fast, load_trace, problems
from tests.bounds.paper.drawn_cells import kernel_run
from tests.rough_runs import rough_run

PROBLEM, BUMPS = problems.linear(3000, 2), problems.bumps(300)
RAMPS = problems.ramps(3000)
GUARANTEE = "at least the paper's in every stage"


def linear(**settings):
    return fast.run_linear(PROBLEM.pool, PROBLEM.labels, **settings), PROBLEM


def finite(**settings):
    return fast.run_nonlinear(RAMPS.function_class, RAMPS.labels, **settings), RAMPS


def kernel(**settings):
    return fast.run_nonlinear(BUMPS.function_class, BUMPS.labels, **settings), BUMPS


def kernel_on_one_point(width="paper", **_):
    return kernel_run(np.zeros((300, 1)), 1, 0.4, width)


def set_aside(trace, problem, words):
    report = bounds.check(trace, problem)
    assert report.ok
    return {row.id for row in report if words in (row.reason or "")}


@pytest.mark.parametrize(("dimension", "expected"), [(2, 3.6253671), (10, 5.2138982)])
def test_the_narrow_formulas_worked_values(dimension, expected):
    found = narrow_width(stage=1, size=10**4, delta=0.05, dimension=dimension)
    assert found == pytest.approx(expected, abs=5e-8)


@pytest.mark.parametrize("make", [linear, kernel])
@pytest.mark.parametrize("width", ["narrow", lambda stage: 1 + 1 / stage])
def test_the_claims_use_the_runs_own_thresholds(make, width):
    trace, problem = make(width=width)
    seen = view(trace, problem, 0.05)
    found = [stage.eps for stage in seen.stages]
    assert found == pytest.approx([stage.threshold for stage in trace.stages], rel=1e-12)


def test_the_claims_that_spend_delta_apply_under_the_narrow_width_but_not_a_smaller_own_one():
    assert not set_aside(*linear(width="narrow"), GUARANTEE)
    own = set_aside(*linear(width=lambda stage: 3 + stage), GUARANTEE)
    assert own >= {"lemma-8", "corollary-14", "theorem-1"}
    assert own == set_aside(*linear(width=4), GUARANTEE)


@pytest.mark.parametrize(
    ("make", "ids"),
    [
        (linear, ["lemma-8", "corollary-14", "theorem-1", "corollary-2-rate"]),
        (finite, ["lemma-15", "lemma-16", "corollary-22", "theorem-3", "remark-7-rate"]),
        (kernel_on_one_point, ["lemma-16"]),
    ],
)
def test_a_width_of_at_least_the_papers_in_every_stage_keeps_the_guarantee(make, ids):
    trace, _ = make()
    papers = [2.0**-n / stage.threshold for n, stage in enumerate(trace.stages, start=1)]
    assert len(papers) > 1

    def statuses(width):
        report = bounds.check(*make(width=width, batch_size=10))
        return {row.status for claim_id in ids for row in report[claim_id]}

    def times_the_papers(factor):
        return lambda n: factor * papers[n - 1] if n <= len(papers) else 2 * papers[-1]

    assert statuses(1.1 * papers[-1]) == statuses(times_the_papers(1)) == {"holds"}
    # The first of these is enough for stage 1 alone.
    assert statuses(papers[0]) == statuses(times_the_papers(0.999)) == {"not-applicable"}


@pytest.mark.parametrize("width", [50, lambda stage: 50 + stage])
@pytest.mark.parametrize(
    ("problem", "in_advance", "on_the_run"),
    [
        (counted.ladder(1e15, 2, alpha=4, rungs=4), "corollary-14", ["theorem-11", "theorem-12"]),
        (counted.fan(1e15, alpha=4, rungs=4), "corollary-22", ["theorem-19", "theorem-20"]),
    ],
)
def test_a_bound_in_advance_covers_the_runs_own_width(problem, in_advance, on_the_run, width):
    repair = {"empty_stage": "repaired"} if in_advance == "corollary-22" else {}
    report = bounds.check(counted.run(problem, eta=0.5, width=width, **repair), problem)
    for row, theorem in zip(report[in_advance], on_the_run, strict=True):
        assert (row.status, row.vacuous) == ("holds", False)
        assert row.bound >= report[theorem][0].bound


def test_a_width_that_falls_voids_the_sums_over_stages():
    def falling(stage):
        return 5 if stage == 1 else 4.9

    assert set_aside(*linear(width=falling), "not fall") >= {"theorem-11", "theorem-12"}
    assert not set_aside(*linear(width=lambda _: 5), "not fall")
    falls = kernel(width=lambda stage: 1 + 1 / stage, omega=0.5)
    assert "theorem-19" in set_aside(*falls, "not fall")


def test_a_ridge_run_is_charged_for_its_models_own_labels():
    trace, pool = next(one for one in map(rough_run, range(30)) if one[0].final == "plain-ridge")
    problem = Problem(pool=pool, truth=Truth(probabilities=(1 + pool[:, 0]) / 2))
    _, labels = view(replace(trace, predictions=None), problem, 0.05).labelling
    assert np.array_equal(labels, np.sign(pool @ trace.weights))
    assert set_aside(trace, problem, "some hyperplane fits") == {"final-model"}
    lie = replace(trace, final="consistent-ridge")
    assert {row.id for row in bounds.check(lie, problem) if row.status == "violated"} == {
        "final-model"
    }


def test_so_is_a_counted_one():
    problem = counted.ladder(600, dimension=2)
    runs = (counted.run(problem, width=0.7, classifier="ridge", seed=seed) for seed in range(99))
    result = next(one for one in runs if one.final == "plain-ridge")
    points, labels = view(result, problem, 0.05).labelling
    assert points.size == 600
    assert np.array_equal(labels, result.classifier.predict(problem.atoms.pool[points.atoms]))


FLAGS = ["--width", "narrow", "--classifier", "ridge"]


def test_check_takes_the_flags_and_leaves_out_the_finite_classes(capsys):
    assert dispatch([check], ["check", "--size", "2000", "--json", *FLAGS]) == 0
    (found,) = json.loads(capsys.readouterr().out)["runs"]
    assert (found["width"], found["classifier"]) == ("narrow", "ridge")
    assert found["final"] == "consistent-ridge"


def test_run_takes_them_too_but_writes_no_case_of_them(tmp_path, capsys):
    np.savetxt(tmp_path / "t.csv", np.column_stack([PROBLEM.pool, PROBLEM.labels]), delimiter=",")
    command = ["run", str(tmp_path / "t.csv"), "--label", "-1", "--fast", *FLAGS]
    assert dispatch([run], [*command, "--trace", str(tmp_path / "t.json")]) == 0
    assert "held to agree with the pseudo-labels" in capsys.readouterr().out
    expected, _ = linear(width="narrow", classifier="ridge")
    assert replace(load_trace(tmp_path / "t.json"), source=None) == expected
    for flags in (["--write-case", str(tmp_path / "c.json")], ["--algorithm", "nonlinear"]):
        assert dispatch([run], command + flags) == 2
    assert not (tmp_path / "c.json").exists()

"""The claims on counted runs: the rows of the same run written out, and counts kept exact."""

from dataclasses import replace

import numpy as np
import pytest

import bounds
from reference import FiniteClass, Problem, Truth, counted, problems

SMALL = {
    "ladder": (lambda: counted.ladder(20_000, 2, rungs=8), {"batch_size": 50}),
    "greedy": (lambda: counted.ladder(1500, 3, alpha=2, rungs=4), {"eta": 0, "width": 2}),
    "hard margin": (lambda: counted.ladder(20_000, 2, margin=0.25), {}),
    "fan": (lambda: counted.fan(6000, rungs=4), {"width": "finite", "batch_size": 7}),
    "narrow fan": (lambda: counted.fan(2000, alpha=2, rungs=2), {"width": 1, "omega": 1}),
}


def assert_same_rows(result, problem):
    ours, listed = bounds.check(result, problem), bounds.check(*counted.expand(result, problem))
    for row, expected in zip(ours, listed, strict=True):
        for name, value in vars(expected).items():
            close = pytest.approx(value, rel=1e-8, abs=1e-14) if isinstance(value, float) else value
            assert getattr(row, name) == close, row
    return ours


@pytest.mark.parametrize("name", SMALL)
def test_a_counted_run_gets_the_rows_of_its_expansion(name):
    make, settings = SMALL[name]
    problem = make()
    result = counted.run(problem, **settings)
    assert len(result.stages) >= 2
    assert sum(row.status == "holds" for row in assert_same_rows(result, problem)) >= 15
    assert_same_rows(replace(result, predictions=-result.predictions), problem)


def constants(size):
    atoms = Problem(function_class=FiniteClass([[0], [1]]), truth=Truth([1]))
    return counted.draw(size, atoms, [1])


def asking(result, labels):
    counts = {"queried": [labels], "positive": [labels], "confident": [0], "rounds": [[0, labels]]}
    return replace(result, stages=(replace(result.stages[0], **counts),))


@pytest.mark.parametrize(("picks", "status"), [(20, "holds"), (21, "violated")])
def test_dim_is_narrowed_on_counts_too(picks, status):
    problem = constants(100)  # Dim is the harmonic number 5.187, and eps_1^2 is 1/4
    result = asking(counted.run(problem, width=1, omega=100), picks)
    assert assert_same_rows(result, problem)["lemma-18"][1].status == status


def test_a_bound_is_vacuous_if_the_true_dim_could_make_it_so():
    # Theorem 19 gives 16 K^2 Dim/3 = 48 Dim, and Dim is between 6.4 and 8.5 for both sizes.
    for size, vacuous in [(350, True), (450, False)]:
        problem = constants(size)
        result = counted.run(problem, width=3, omega=size)
        (row,) = bounds.claim("theorem-19").evaluate(result, problem)
        assert (row.bound < size, row.vacuous) == (True, vacuous)


def test_one_point_in_two_to_the_53_is_counted():
    atoms = Problem(pool=[[1.0], [-1.0]], truth=Truth([1, 0], weights=[1]))
    problem = replace(counted.draw(2**53, atoms, [1, 1]), counts=np.array([2**53 - 1, 1]))
    result = counted.run(problem)
    assert result.stages[0].confident[1] == 1
    flipped = replace(result, stages=(replace(result.stages[0], pseudo_labels=[1, 1]),))
    report = bounds.check(flipped, problem)
    assert [report[name][0].observed for name in ("lemma-9", "theorem-12")] == [1, 1]
    assert report["lemma-9"][0].status == "violated"


@pytest.mark.parametrize(
    ("problem", "theorems"),
    [
        (counted.ladder(2**53, 2, alpha=2, rungs=8), ["theorem-11", "theorem-12", "theorem-1"]),
        (counted.fan(2**53, alpha=2, rungs=4), ["theorem-19", "theorem-20", "theorem-3"]),
    ],
)
def test_at_the_limit_the_theorems_hold_and_could_have_failed(problem, theorems):
    report = bounds.check(counted.run(problem), problem)
    assert report.ok
    for name in theorems:
        assert {(row.status, row.vacuous) for row in report[name]} == {("holds", False)}


def test_a_counted_run_needs_its_own_problem():
    problem = counted.ladder(1000, 2, rungs=2)
    result = counted.run(problem)
    for trace, other, cause in [
        (result, problems.linear(1000, 2), "counted problem"),
        (counted.expand(result, problem)[0], problem, "result of counted.run"),
        (result, counted.ladder(1000, 2, rungs=2, seed=1), "another pool"),
    ]:
        with pytest.raises(ValueError, match=cause):
            bounds.check(trace, other)

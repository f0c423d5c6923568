"""The cases that are made on demand, against programs that break only at their sizes."""

from dataclasses import replace

import numpy as np
import pytest

from reference import fast
from reference.conformance import ConformanceError, check_implementation, fixed_cases, validate
from reference.conformance.axes import extremes
from reference.conformance.cases import case_named, reference_trace
from reference.conformance.generated import DEFAULT, LARGE, generate
from reference.conformance.programs import as_program, try_case
from tests.reference.conformance.correct import ShermanMorrison
from tests.reference.conformance.harness import CASES, first_failure
from tests.reference.conformance.test_programs import IN_FLOAT32, RIGHT
from tests.reference.conformance.wrong_at_scale import WRONG_AT_SCALE

AT_SCALE = [r for r in DEFAULT + LARGE if r.kind != "kernel"]
# Each takes up to a minute there: those that round the most, and one in float64.
ON_LARGE_CASES = ("Plain32", "NormalisedUpdates32", "ShermanMorrison")


def ids(cases):
    return {case.id for case in cases}


def slow_if(slow, *values, id):
    return pytest.param(*values, id=id, marks=[pytest.mark.thorough] * slow)


@pytest.fixture
def no_extremes(monkeypatch):
    monkeypatch.setattr(extremes, "DEFAULT", ())
    monkeypatch.setattr(extremes, "LARGE", ())


@pytest.mark.usefixtures("no_extremes")
def test_large_and_kernel_cases_come_only_on_request():
    added = ids(fixed_cases()) - set(CASES)
    assert added == {"linear-middle-long", "linear-middle-wide", "finite-middle-long"}
    assert ids(fixed_cases(large=True)) == set(CASES) | ids(AT_SCALE)
    assert {case.to_json()["version"] for case in fixed_cases()} == {1}
    assert ids(fixed_cases("kernel", large=True)) == ids(DEFAULT + LARGE) - ids(AT_SCALE)


def test_a_case_that_comes_out_otherwise_is_refused():
    with pytest.raises(RuntimeError, match="checksum"):
        generate(replace(DEFAULT[0], noise=DEFAULT[0].noise + 1))


@pytest.mark.parametrize("recipe", [slow_if(r in LARGE, r, id=r.id) for r in AT_SCALE])
def test_the_twin_conforms_and_every_range_of_rows_matters(recipe):
    case = generate(recipe)
    trace = reference_trace(case, fast.select)
    assert validate(trace, case).conforms
    assert recipe.size % 2 == recipe.columns % 2 == 1
    assert trace.stages[0].queried[0] == case.size - 1
    for key, rows in (("queried", 256), ("confident", 64)):
        points = np.concatenate([getattr(stage, key) for stage in trace.stages])
        assert np.diff([-1, *np.sort(points), case.size]).max() <= rows
    if case.size > 20_000:
        assert any(len(s.queried) > 4096 and len(s.confident) for s in trace.stages[:-1])


@pytest.mark.parametrize(
    "name", [slow_if(r in LARGE, r.id, id=r.id) for r in AT_SCALE if r.id.endswith("wide")]
)
def test_every_column_matters_to_the_first_picks(name):
    pool = case_named(name).pool

    def first_picks(rows):
        program = ShermanMorrison({"algorithm": "linear", "pool": rows, "seed": 0}, None, False)
        return program.select(0.1)

    whole = first_picks(pool)
    for column in range(pool.shape[1]):
        assert first_picks(pool * (np.arange(pool.shape[1]) != column)) != whole


@pytest.mark.parametrize(
    ("program", "name", "last", "rules"),
    [slow_if("large" in m[1], *m, id=f"{m[0].__name__}-{m[1]}") for m in WRONG_AT_SCALE],
)
def test_a_mistake_of_scale_is_rejected_from_the_required_keys(program, name, last, rules):
    # Cut short to save time. If the mistake went unseen, the rule would be stopped-early.
    short = type("Short", (program,), {"stops": lambda _, number, left: number == last})
    case = case_named(name)
    verdict = validate(short.minimal(case.to_json(), case.labels.take), case)
    assert verdict.rule in rules, verdict


@pytest.mark.thorough
def test_the_shipped_cases_catch_no_mistake_of_scale():
    programs = {(m[0].__name__, case_named(m[1]).algorithm): m[0] for m in WRONG_AT_SCALE}
    for (name, algorithm), program in programs.items():
        assert first_failure(program.minimal, algorithm, peeking=False) is None, name


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("program", "name"),
    [
        pytest.param(program, r.id, id=f"{program.__name__}-{r.id}")
        for program, algorithm in RIGHT + IN_FLOAT32
        for r in AT_SCALE
        if algorithm in (None, r.kind) and (r in DEFAULT or program.__name__ in ON_LARGE_CASES)
    ],
)
def test_a_correct_program_passes(program, name):
    trial = try_case(as_program(program.full), case_named(name), "greedy", program.dtype.__name__)
    assert trial.verdict, trial.verdict


@pytest.mark.usefixtures("no_extremes")
def test_large_reaches_the_python_check(monkeypatch):
    monkeypatch.setattr("reference.conformance.cases.shipped_cases", list)
    monkeypatch.setattr("reference.conformance.generated.DEFAULT", ())
    with pytest.raises(ConformanceError, match="First seen on case finite-large-class"):
        check_implementation(lambda *_: None, algorithm="nonlinear", large=True)

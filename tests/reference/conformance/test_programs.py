"""The kit against programs that are known to be right, and known to be wrong."""

import pytest

from reference.conformance import check_implementation
from reference.judge.verdict import RULES
from tests.reference.conformance import correct, page
from tests.reference.conformance.harness import first_failure
from tests.reference.conformance.wrong import WRONG

RIGHT = [(program, None) for program in correct.FOR_BOTH]
RIGHT += [(program, "linear") for program in correct.FOR_LINEAR]
ONLY_FLOAT64 = (correct.Lapack, correct.LazyHeap)
IN_FLOAT32 = [(correct.in_float32(p), name) for p, name in RIGHT if p not in ONLY_FLOAT64]
# These two are off by less than float32's tolerance on a squared diversity.
TOO_FINE_FOR_FLOAT32 = {"PlusOneDropped-nonlinear", "LooseTies-linear", "LooseTies-nonlinear"}


def name_of(value):
    return getattr(value, "name", getattr(value, "__name__", None))


@pytest.mark.parametrize("keys", ["minimal", "full"])
@pytest.mark.parametrize(("program", "algorithm"), RIGHT, ids=name_of)
@pytest.mark.slow
def test_a_correct_program_passes(program, algorithm, keys):
    assert first_failure(getattr(program, keys), algorithm) is None


@pytest.mark.parametrize("keys", ["minimal", "full"])
@pytest.mark.parametrize(("program", "algorithm"), IN_FLOAT32, ids=name_of)
@pytest.mark.slow
def test_a_float32_program_passes_under_its_tolerance(program, algorithm, keys):
    run = getattr(program, keys)
    assert first_failure(run, algorithm, tolerance="float32", peeking=False) is None


def test_a_float32_program_fails_under_the_other():
    assert first_failure(correct.in_float32(correct.Plain).full, "linear") is not None


@pytest.mark.thorough
@pytest.mark.parametrize("keys", ["minimal", "full"])
@pytest.mark.parametrize(("program", "algorithm"), RIGHT + IN_FLOAT32, ids=name_of)
def test_a_correct_program_passes_the_generated_cases_too(program, algorithm, keys):
    run, tolerance = getattr(program, keys), program.dtype.__name__
    draws = 0 if program is correct.Lapack else None  # it builds a T x T matrix
    check_implementation(run, algorithm=algorithm, tolerance=tolerance, draws=draws)


@pytest.mark.parametrize("algorithm", ["linear", "nonlinear"])
def test_smallest_first_passes_at_the_admissible_level_only(algorithm):
    run = correct.SmallestFirst.full
    assert first_failure(run, algorithm, level="admissible") is None
    assert first_failure(run, algorithm).verdict.rule == "pick-not-greedy"


@pytest.mark.parametrize("mistake", WRONG, ids=name_of)
def test_a_wrong_program_breaks_a_rule_that_points_at_its_cause(mistake):
    for run in mistake.runs:
        failure = first_failure(run, mistake.algorithm)
        assert failure is not None, run
        assert failure.verdict.rule in mistake.rules, failure.verdict


@pytest.mark.thorough
def test_float32s_tolerance_hides_only_the_finest_mistakes():
    missed = {
        mistake.name
        for mistake in WRONG
        if first_failure(mistake.runs[-1], mistake.algorithm, tolerance="float32") is None
    }
    assert missed == TOO_FINE_FOR_FLOAT32


def test_every_rule_of_the_run_itself_catches_some_wrong_program():
    caught = {first_failure(m.program.full, m.algorithm).verdict.rule for m in WRONG}
    assert set(RULES) - caught == {"threshold", "final-kind", "crash", "timeout", "pool-changed"}


def test_the_manual_shows_todays_tables():
    text = page.PAGE.read_text(encoding="utf-8")
    assert page.regenerated(text) == text, "run python -m tests.reference.conformance.page"

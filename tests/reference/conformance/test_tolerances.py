"""The tolerance "float32": single precision passes with room, and coarser arithmetic does not."""

from dataclasses import replace

import numpy as np
import pytest

from reference import FiniteClass
from reference.conformance import (
    ConformanceError,
    check_selector,
    fixed_cases,
    validate,
    validate_picks,
)
from reference.conformance.cases import case_named, is_large
from reference.conformance.programs import as_program, try_case
from reference.judge import rules
from reference.judge.picks import COARSER_NOTE
from tests.reference.conformance import correct
from tests.reference.conformance.harness import solved
from tests.reference.conformance.test_kernel_cases import Gram, Updated
from tests.reference.conformance.test_programs import IN_FLOAT32


def tenth_of(tolerance):
    parts = (getattr(tolerance, part) / 10 for part in ("diversity", "margin", "loss"))
    return rules.Tolerance(*parts, most=tolerance.most and tenth_of(tolerance.most))


@pytest.fixture
def tenth(monkeypatch):
    monkeypatch.setitem(rules.TOLERANCES, "tenth", tenth_of(rules.TOLERANCES["float32"]))
    return "tenth"


def bfloat16(values):
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


# Dividing the pool by the root of r gives the scores of ridge r.
COARSE = {"float16": np.float16, "bfloat16": bfloat16, "ridge 1.002": lambda x: x / 1.002**0.5}


def selector(rounded, ridge=1.0):
    """Sherman-Morrison in single precision, on a pool that `rounded` has been through."""

    def select(pool, threshold, budget=np.inf):
        pool = np.float32(rounded(pool))
        inverse = np.eye(pool.shape[1], dtype=np.float32) / np.float32(ridge)
        scores, picks = (pool @ inverse * pool).sum(axis=1), []
        while len(picks) < budget and scores.max() > threshold**2:
            picks.append(best := int(scores.argmax()))
            direction = inverse @ pool[best]
            scale = 1 + direction @ pool[best]
            inverse -= np.outer(direction, direction) / scale
            scores -= (pool @ direction) ** 2 / scale
            scores[best] = -np.inf
        return picks

    return select


@pytest.mark.parametrize("name", COARSE)
def test_coarse_picks_need_a_number_as_the_tolerance(name):
    # An error shows only where it decides a race. At step 2, the last row leads by 1e-4.
    pool = np.array([[1, 0], [0.902, 0], [0, 0.902 * (1.0001 / 2) ** 0.5]])
    assert validate_picks(pool, selector(np.float32)(pool, 0.1), tolerance="float32")
    picks = selector(COARSE[name])(pool, 0.1)
    assert validate_picks(pool, picks, tolerance=0.02)
    assert validate_picks(pool, picks, tolerance="float32").rule == "pick-not-greedy"


@pytest.mark.slow
@pytest.mark.parametrize("name", COARSE)
def test_a_coarse_selector_fails_its_check(name, monkeypatch):
    monkeypatch.undo()  # the whole kit
    monkeypatch.setattr("reference.conformance.shrinking._MOST_TRIALS", 0)
    with pytest.raises(ConformanceError):
        check_selector(selector(COARSE[name]), tolerance="float32")


@pytest.mark.parametrize("name", COARSE)
def test_a_coarse_run_is_rejected(name):
    case = case_named("linear-ten-dimensions")
    document = case.to_json() | {"pool": COARSE[name](case.pool)}
    trace = correct.in_float32(correct.ShermanMorrison).full(document, case.labels.take)
    assert validate(trace, case, tolerance=0.02)
    verdict = validate(trace, case, tolerance="float32")
    assert not verdict
    assert verdict.notes.count(COARSER_NOTE) == 1


def test_a_selector_that_drops_the_last_of_300_features_fails():
    pool = np.random.default_rng(0).normal(size=(40, 300))
    pool *= np.linspace(0.99, 1, 40)[:, None] / np.linalg.norm(pool, axis=1, keepdims=True)
    assert validate_picks(pool, selector(np.float32)(pool, 0.5), tolerance="float32")
    picks = selector(lambda rows: rows[:, :-1])(pool, 0.5)
    assert validate_picks(pool, picks, tolerance=0.02)
    assert validate_picks(pool, picks, tolerance="float32").rule == "pick-not-greedy"


def test_a_selector_whose_threshold_is_nine_thousandths_high_fails():
    pool, select = np.ones((200, 1)), selector(np.float32)
    assert validate_picks(pool, select(pool, 0.1), threshold=0.1, tolerance="float32")
    picks = select(pool, 0.1009)
    assert validate_picks(pool, picks, threshold=0.1, tolerance=0.02)
    verdict = validate_picks(pool, picks, threshold=0.1, tolerance="float32")
    assert verdict.rule == "stage-ended-early"


def test_a_number_is_suggested_for_a_score_too_small_to_add_to_1_and_not_for_a_gross_error():
    for length, suggested in [(1e-4, True), (0.5, False)]:
        verdict = validate_picks([[length]], [], threshold=1e-6, tolerance="float32")
        assert (verdict.rule, COARSER_NOTE in verdict.notes) == ("stage-ended-early", suggested)


PROGRAMS = [
    (p, kind) for p, name in IN_FLOAT32 for kind in ([name] if name else ["linear", "nonlinear"])
]
PROGRAMS += [(correct.in_float32(program), "kernel") for program in (Gram, Updated)]


@pytest.mark.thorough
@pytest.mark.parametrize(("program", "kind"), PROGRAMS, ids=lambda p: getattr(p, "__name__", p))
def test_a_single_precision_program_has_tenfold_room(program, kind, tenth):
    for case in fixed_cases(kind):
        for run in (program.minimal, program.full):
            verdict = try_case(as_program(run), case, "greedy", tenth).verdict
            assert verdict, (case.id, verdict)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("program", "kind"),
    [
        (correct.Plain, None),
        (correct.ShermanMorrison, "linear"),
        (correct.NormalisedUpdates, "linear"),
        (correct.Cholesky, "linear"),
        (Updated, "kernel"),
    ],
)
def test_each_way_of_scoring_has_tenfold_room_on_the_large_cases(program, kind, tenth):
    run = as_program(correct.in_float32(program).full)
    for case in filter(is_large, fixed_cases(kind, large=True)):
        verdict = try_case(run, case, "greedy", tenth).verdict
        assert verdict, (case.id, verdict)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "name"),
    [
        (correct.NormalisedUpdates, "linear-large-picks-17001"),
        (correct.Cholesky, "linear-large-features-1031"),
    ],
)
def test_there_is_tenfold_room_where_rounding_errors_pile_up_most(program, name, tenth):
    run = as_program(correct.in_float32(program).full)
    assert try_case(run, case_named(name), "greedy", tenth).verdict


@pytest.mark.parametrize("name", ["linear-ball", "linear-uneven-columns", "finite-ramps"])
def test_a_few_single_precision_runs_have_tenfold_room(name, tenth):
    run = as_program(correct.in_float32(correct.Plain).full)
    assert try_case(run, case_named(name), "greedy", tenth).verdict


def test_functions_that_are_close_together_magnify_rounding(tenth):
    values = np.array([[0.7, 0.3], [0.7 + 1e-4, 0.3 + 1.0001e-4]])
    pick = np.diff(np.float32(values), axis=0).argmax()
    assert not validate_picks(FiniteClass(values), [pick], tolerance=1e-5)
    assert validate_picks(FiniteClass(values), [pick], tolerance=tenth)


def test_an_svm_that_is_short_by_a_thousandth_is_rejected():
    case, trace = solved("linear-ball")
    across = np.array([-trace.weights[1], trace.weights[0]])
    short = replace(trace, weights=trace.weights + 2e-3 * across, predictions=None)
    assert validate(short, case, tolerance=0.02)
    assert validate(short, case, tolerance="float32").rule == "final-model"


@pytest.mark.parametrize("tolerance", ["float32", "float32-tight"])
def test_a_failure_once_the_picks_span_the_space_is_put_down_to_conditioning(tolerance):
    pool = np.random.default_rng(0).normal(size=(200, 6)) * 30
    picks = selector(np.float32, ridge=1e-4)(pool, 0, budget=10)
    verdict = validate_picks(pool, picks, ridge=1e-4, tolerance=tolerance)
    assert verdict.step == 7
    assert "probably conditioning" in str(verdict)
    for other in (
        validate_picks(pool, picks, ridge=1e-4),
        validate_picks(pool, picks[::-1], ridge=1e-4, tolerance=tolerance),
        validate_picks(pool / 1e4, picks, tolerance=tolerance),
        validate_picks([[1.0], [0.0]], [0, 1], threshold=0.5, tolerance=tolerance),
    ):
        assert not other
        assert "conditioning" not in str(other)

"""Lists of picks, budgets, shortfalls, and what a failure says of single precision."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.linalg.lapack import dpstrf

import reference
from reference import counted
from reference.conformance import (
    ConformanceError,
    check_implementation,
    check_selector,
    validate,
    validate_picks,
)
from reference.judge.replay import FLOAT32_NOTE
from tests.reference.conformance.harness import CASES, solved, with_stage
from tests.reference.conformance.plain import Plain

SOME = [CASES["linear-ball"], CASES["linear-near-ties"]]


def lapack(pool, k, ridge=1.0):
    return dpstrf(pool @ pool.T + ridge * np.eye(len(pool)))[1][:k] - 1


def exact_scores(pool, picks, ridge):
    """Before each pick, the scores of all points in rationals, with 0 for those picked."""
    rows = np.vectorize(Fraction, otypes=[object])(pool)
    inverse = np.eye(rows.shape[1], dtype=int).astype(object) / Fraction(ridge)
    for step, pick in enumerate(picks):
        scores = (rows @ inverse * rows).sum(axis=1)
        scores[picks[:step]] = 0
        yield scores
        direction = inverse @ rows[pick]
        inverse = inverse - np.outer(direction, direction) / (1 + scores[pick])


RNG = np.random.default_rng(0)
ODD = {
    "columns in odd units": (RNG.normal(size=(12, 4)) * [1e-6, 1, 1e3, 1e7], 1e-12),
    "rows in odd units": (RNG.normal(size=(12, 3)) * 10.0 ** RNG.integers(-4, 4, (12, 1)), 1e-3),
    "far from the origin": (RNG.normal(size=(12, 3)) + 1e4, 1),
    "tiny": (RNG.normal(size=(12, 3)) * 1e-30, 1e-60),
    "a huge ridge": (RNG.normal(size=(12, 3)), 1e30),
    "hardly any ridge": (RNG.normal(size=(12, 3)), 1e-40),
    "copies": (np.repeat(RNG.normal(size=(3, 5)), 4, axis=0), 1e-14),
    "wide": (RNG.integers(0, 2, (6, 15)) * 0.37, 1e-8),
    "short rows among long": (RNG.normal(size=(12, 5)) * np.resize([1e9, 1e-3, 1], (12, 1)), 1),
}


@pytest.mark.parametrize("name", ODD)
def test_shortfalls_in_odd_units_are_those_of_rational_arithmetic(name):
    pool, ridge = ODD[name]
    picks = np.random.default_rng(1).permutation(len(pool)).tolist()
    steps = zip(picks, exact_scores(pool, picks, ridge), strict=True)
    shortfalls = [float(1 - scores[pick] / scores.max()) for pick, scores in steps]
    verdict = validate_picks(pool, picks, ridge=ridge, level="admissible")
    assert verdict.shortfall == pytest.approx(max(shortfalls), abs=1e-10)
    assert verdict.mean_shortfall == pytest.approx(np.mean(shortfalls), abs=1e-10)
    first = next(step for step, size in enumerate(shortfalls, 1) if size > 1e-9)
    assert validate_picks(pool, picks, ridge=ridge).step == first


def greedy_in_long_doubles(pool, count, ridge):
    """The picks of a pivoted Cholesky factorisation, and every point's score at every step."""
    pool = pool.astype(np.longdouble)
    picks, factor = [], np.zeros((count, len(pool)), np.longdouble)
    scores = [np.square(pool).sum(axis=1)]
    for step in range(count):
        picks.append(pick := int(scores[-1].argmax()))
        column = pool @ pool[pick] - factor[:step, pick] @ factor[:step]
        factor[step] = column / np.sqrt(ridge + scores[-1][pick])
        scores.append(scores[-1] - factor[step] ** 2)
        scores[-1][pick] = -np.inf
    return picks, np.array(scores[:-1]) / ridge


@pytest.mark.parametrize("shape", [(300, 80), pytest.param((3000, 768), marks=pytest.mark.slow)])
def test_near_misses_on_embeddings_are_judged_as_in_higher_precision(shape):
    pool, ridge = np.random.default_rng(0).normal(size=shape), 1e-4
    picks, scores = greedy_in_long_doubles(pool, len(pool) // 10, ridge)
    assert validate_picks(pool, picks, ridge=ridge).shortfall == 0
    shares = scores / scores.max(axis=1, keepdims=True)
    unpicked = np.setdiff1d(np.arange(len(pool)), picks)
    by_step = unpicked[shares[:, unpicked].argmax(axis=0).argsort()]
    for rival in by_step[[0, len(by_step) // 2, -1]]:
        step = shares[:, rival].argmax()
        for lead, wrong_step in [(0.99e-9, None), (1.01e-9, step + 1)]:
            # Lengthened, this point leads the pick at one step, by about the tolerance.
            planted = pool.copy()
            planted[rival] *= float(np.sqrt((1 + lead) / shares[step, rival]))
            verdict = validate_picks(planted, picks, ridge=ridge)
            assert verdict.step == wrong_step
            assert verdict.shortfall == pytest.approx(lead, abs=1e-13)


def test_lapacks_pivots_are_greedy_for_their_own_ridge_only():
    pool = np.random.default_rng(0).normal(scale=30, size=(300, 8))
    picks = lapack(pool, 100, ridge=5.0)
    assert validate_picks(pool, picks, ridge=5)
    assert validate_picks(pool, picks, ridge=5000).rule == "pick-not-greedy"
    assert validate_picks(pool, [*picks, picks[3]], ridge=5).rule == "pick-repeated"
    assert validate_picks(pool, [])
    assert validate_picks(np.zeros((3, 2)), [2, 0, 1])


def test_a_threshold_fixes_the_length():
    pool = [[3.0, 0.0], [0.0, 2.0], [1.0, 0.0]]  # at ridge 4 the picks score 9/4, 1 and 1/13
    rules = [validate_picks(pool, range(k), ridge=4, threshold=0.5).rule for k in (1, 2, 3)]
    assert rules == ["stage-ended-early", None, "pick-below-threshold"]


def test_a_pass_that_judged_no_score_says_so():
    pool = [[3.0], [1.0]]
    assert "Not exercised" in str(validate_picks(pool, [1], level="admissible"))
    assert "Not exercised" in str(validate_picks(pool, []))
    assert not validate_picks(pool, [1, 0], level="admissible", threshold=0.5).notes
    assert not validate_picks(pool, [0]).notes


def test_a_ridge_replaces_the_one_of_a_finite_class():
    finite = reference.FiniteClass([[0, 0, 0], [1, 0.9, 0.5], [0, 0, 0.5]])
    verdict = validate_picks(finite, [0, 1], ridge=0.25)
    assert (verdict.step, verdict.found, verdict.allowed) == pytest.approx((2, 0.81 / 1.25, 1))
    assert validate_picks(finite, [0, 1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"picks": [1, 3]}, "holds 3, outside"),
        ({"picks": [0.5]}, "whole numbers"),
        ({"picks": {2, 0}}, "no order"),
        ({"pool": [[np.nan]]}, "NaN"),
        ({"ridge": 0}, "ridge"),
        ({"ridge": 1e120}, "within a factor"),
        ({"ridge": 1e-30}, "at least 9e-20"),
        ({"threshold": -1}, "threshold"),
        ({"eta": 1}, "eta"),
    ],
    ids=str,
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        validate_picks(**{"pool": [[1, 1], [2, 2], [3, 3]], "picks": [2]} | arguments)


def test_eta_allows_a_shortfall_and_nothing_else():
    pool = [[1.0, 0.0], [0.0, 0.9]]
    verdict = validate_picks(pool, [1, 0], eta=0.2)
    assert (verdict.shortfall, verdict.mean_shortfall) == pytest.approx((0.19, 0.095))
    assert verdict.deviations == {"diversity": 0}
    assert "0.19 at worst, and 0.095 on average" in str(verdict)
    assert validate_picks(pool, [1, 0], eta=0.18).rule == "pick-not-greedy"
    assert validate_picks(pool, [1, 0], eta=0.5, threshold=0.91).rule == "pick-below-threshold"
    assert validate_picks(pool, [0], eta=0.5, threshold=0.89).rule == "stage-ended-early"


def test_a_counted_run_falls_short_by_no_more_than_its_eta():
    problem = counted.ladder(20_000, dimension=3)
    run = counted.expand(counted.run(problem, eta=0.1), problem)
    verdict = validate(*run, eta=0.1)
    assert verdict
    assert 0 < verdict.mean_shortfall < verdict.shortfall <= 0.1
    assert validate(*run, level="admissible").shortfall == verdict.shortfall
    assert validate(*run, eta=0.99 * verdict.shortfall).rule == "pick-not-greedy"


def blurred(error):
    return lambda pool, k: lapack(pool * (1 + error * np.cos(np.arange(len(pool))))[:, None], k)


def failure(select, **keywords):
    with pytest.raises(ConformanceError) as caught:
        check_selector(select, cases=SOME, **keywords)
    return caught.value


@pytest.mark.parametrize(
    ("select", "rule"),
    [
        (lambda pool, k: lapack(pool, k - 1), "stage-ended-early"),
        (lambda pool, k: lapack(pool, k + 1), "format"),
        (lambda pool, k: np.argsort(-np.square(pool).sum(axis=1))[:k], "pick-not-greedy"),
    ],
)
def test_a_selector_with_a_budget_must_be_greedy_and_keep_to_it(select, rule):
    assert failure(select, budget=True).verdict.rule == rule


def test_a_passing_check_returns_its_deviations_and_shortfall():
    rough = blurred(0.1)
    assert max(check_selector(lapack, budget=True, cases=SOME).values()) < 1e-12
    worst = check_selector(rough, budget=True, level="admissible", cases=SOME)["shortfall"]
    assert check_selector(rough, budget=True, eta=worst, cases=SOME)["diversity"] < 1e-12
    assert failure(rough, budget=True, eta=0.9 * worst).verdict.rule == "pick-not-greedy"
    assert 0 < check_implementation(Plain.full, cases=SOME)["margin"] < 1e-12


def test_a_failure_says_whether_single_precision_would_explain_it():
    case, trace = solved("linear-ball")
    for error, said in [(1e-6, True), (1e-3, False)]:
        verdict = validate(with_stage(trace, 0, weights=trace.stages[0].weights + error), case)
        assert (verdict.rule, FLOAT32_NOTE in verdict.notes) == ("fit", said)
    for error, said in [(1e-6, True), (1e-3, False)]:
        verdict = validate_picks([[1.0], [1 + error]], [0])
        assert (verdict.rule, FLOAT32_NOTE in verdict.notes) == ("pick-not-greedy", said)
    assert FLOAT32_NOTE not in str(failure(blurred(1e-3), budget=True))
    assert FLOAT32_NOTE not in str(failure(lambda pool, k: range(k), budget=True))

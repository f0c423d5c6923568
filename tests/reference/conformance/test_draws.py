"""The drawn cases: what they reach, whom they reject, and what a failure then says."""

import hashlib
import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given

from reference.conformance import (
    Case,
    ConformanceError,
    check_implementation,
    check_selector,
    checks,
    selection_strategy,
    validate_picks,
)
from reference.conformance.cases import case_named
from reference.conformance.drawn import Draw, draws_of
from reference.conformance.shrinking import Diagnosis
from tests.reference.conformance import correct
from tests.reference.conformance.correct import ShermanMorrison
from tests.reference.conformance.harness import CASES
from tests.reference.conformance.plain import Plain
from tests.reference.conformance.test_kernel_cases import Gram, Updated

SLOW, THOROUGH = pytest.mark.slow, pytest.mark.thorough
made_once = cache(Draw.case)


@pytest.fixture(autouse=True)
def _draws_alone(monkeypatch):
    """The fixed cases have tests of their own. One stays, for the test of peeking."""
    names = {"linear": "linear-grid", "nonlinear": "finite-ties", "kernel": "kernel-line"}
    monkeypatch.setattr(checks, "fixed_cases", lambda kind, **_: [case_named(names[kind])])
    monkeypatch.setattr(Draw, "case", made_once)


@pytest.fixture
def no_shrinking(monkeypatch):
    monkeypatch.setattr(checks, "diagnose", lambda failure, _: Diagnosis(failure, [""]))


def rank_one(pool, threshold, most=np.inf):
    inverse, scores, picks = np.eye(pool.shape[1]), (pool**2).sum(axis=1), []
    while len(picks) < most and scores.max() > threshold**2:
        picks.append(best := int(scores.argmax()))
        direction = inverse @ pool[best]
        scale = 1 + direction @ pool[best]
        inverse -= np.outer(direction, direction) / scale
        scores -= (pool @ direction) ** 2 / scale
        scores[best] = -1
    return picks


def failure(check, program, **keywords):
    with pytest.raises(ConformanceError) as caught:
        check(program, **keywords)
    return caught.value


# The stream


@pytest.mark.parametrize(
    ("kind", "checksum"),
    [("linear", "28faecbc4743"), ("nonlinear", "0d3de4f7ab67"), ("kernel", "52a1d679267b")],
)
def test_the_draws_are_the_same_on_every_machine(kind, checksum):
    digest = hashlib.sha256()
    for case in (Draw(kind, 0, number).case() for number in range(1, 13)):
        table = case.values if case.pool is None else case.pool
        digest.update(f"{case.seed} {case.delta} {case.width} {case.omega}".encode())
        digest.update(table.astype("<f8").tobytes() + case.labels.astype("i1").tobytes())
    assert digest.hexdigest()[:12] == checksum


def test_more_draws_add_cases_and_another_seed_changes_them():
    def sizes(seed, draws):
        return {one.sizes for one in draws_of(["linear"], seed, draws, cases_given=False)}

    assert sizes(0, 40) < sizes(0, 80)
    assert len(sizes(0, 80) & sizes(1, 80)) < 8


@pytest.mark.parametrize("seed", range(20))
def test_every_seed_reaches_round_sizes_and_ordinary_caps(seed):
    draws = draws_of(["linear"], seed, None, cases_given=False)
    rows, features, picks = np.array([one.sizes for one in draws if one.sizes]).T
    assert (rows.max() > 100_000, features.max() > 512, picks.max() > 4_096) == (True,) * 3
    assert min((rows % 64 == 0).sum(), (features % 8 == 0).sum()) >= 2


def test_a_selector_with_a_budget_gets_no_pool_that_is_too_large_for_a_square_matrix():
    sizes = []

    def select(pool, count):
        sizes.append(len(pool))
        return rank_one(pool, 0, count)

    check_selector(select, budget=True, draws=24)
    assert 4_000 < max(sizes) <= 6_000


# Mistakes


def keyed_by_shape():
    lengths = {}

    def select(pool, threshold):
        first = lengths.setdefault(pool.shape, (pool**2).sum(axis=1))
        picks = rank_one(pool, threshold)
        return [int(first.argmax()), *picks[1:]] if picks else []

    return select


def scales_in_place(pool, threshold):
    picks = rank_one(pool, threshold)
    pool /= threshold
    return picks


def only_if(condition):
    return lambda pool, eps: rank_one(pool, eps)[: -1 if condition(pool, eps) else None]


WRONG_SELECTORS = {
    "512 features": lambda pool, eps: rank_one(pool[:, :512], eps),
    "4,096 picks": lambda pool, eps: rank_one(pool, eps, most=4_096),
    "100,000 rows": lambda pool, eps: rank_one(pool[:100_000], eps),
    "16-bit indices": lambda pool, eps: np.array(rank_one(pool, eps), int).astype(np.uint16),
    "C order": lambda pool, eps: rank_one(pool.ravel("K").reshape(pool.shape), eps),
    "changes the pool": scales_in_place,
    "cache": keyed_by_shape(),
    "last lane": lambda pool, eps: rank_one(pool[:, : -1 if pool.shape[1] % 8 == 0 else None], eps),
    "empty last block": only_if(lambda pool, _: len(pool) % 64 == 0),
    "wide and long": only_if(lambda pool, _: len(pool) > 256 and pool.shape[1] > 64),
    "wide and tiny": only_if(lambda pool, eps: eps < 1e-5 and pool.shape[1] > 64),
    "long and sparse": only_if(lambda pool, _: len(pool) > 256 and (pool != 0).mean() < 0.1),
}


@SLOW
@pytest.mark.usefixtures("no_shrinking")
@pytest.mark.parametrize("name", WRONG_SELECTORS)
def test_a_wrong_selector_is_rejected(name):
    rule = failure(check_selector, WRONG_SELECTORS[name]).verdict.rule
    assert (rule == "pool-changed") == (name == "changes the pool")
    assert rule not in ("crash", "format")


class RoundedDelta(ShermanMorrison):
    def width(self, number, size, delta):
        return super().width(number, size, max(round(delta, 6), 1e-6))


class SquareOfSizeIn32Bits(Plain):
    def covering_square(self, union, size, dimension):
        wrapped = abs((size * size + 2**31) % 2**32 - 2**31) or 1
        return super().covering_square(union, wrapped**0.5, dimension)


def fits_first(program, count):
    class FitsFirstLabels(program):
        def stage_model(self, queried, labels):
            return Plain.stage_model(self, queried[:count], labels[:count])

    return FitsFirstLabels.minimal


def finishes_on_first(program, count):
    class FinishesOnFirst(program):
        def final_model(self, confident, pseudo_labels):
            return super().final_model(confident[:count], pseudo_labels[:count])

    return FinishesOnFirst.full


WRONG_PROGRAMS = {
    "rounded delta": (RoundedDelta.minimal, "linear"),
    "T^2 in 32 bits": (SquareOfSizeIn32Bits.minimal, "nonlinear"),
    "ridge fit to 4,096": (fits_first(ShermanMorrison, 4_096), "linear"),
    "finite fit to 256": (fits_first(Plain, 256), "nonlinear"),
    "finite fit to 2,048": (fits_first(Plain, 2_048), "nonlinear"),
    "SVM on 2,048": (finishes_on_first(ShermanMorrison, 2_048), "linear"),
    "best function on 256": (finishes_on_first(Plain, 256), "nonlinear"),
    "best function on 4,096": (finishes_on_first(Plain, 4_096), "nonlinear"),
}


@THOROUGH
@pytest.mark.usefixtures("no_shrinking")
@pytest.mark.parametrize("name", WRONG_PROGRAMS)
def test_a_wrong_program_is_rejected(name):
    run, algorithm = WRONG_PROGRAMS[name]
    assert failure(check_implementation, run, algorithm=algorithm).verdict.rule != "crash"


# What a failure says


def test_a_failure_names_its_seed_is_cut_down_and_replays(tmp_path):
    select = WRONG_SELECTORS["last lane"]
    error = failure(check_selector, select, seed=7)
    assert (error.case.size < 10, error.case.pool.shape[1] % 8) == (True, 0)
    assert "No point or column can be dropped" in str(error)
    assert "earlier call" not in str(error)
    draws = int(re.search(r"seed=7 and draws=(\d+)", str(error))[1])
    assert failure(check_selector, select, seed=7, draws=draws).case == error.case
    error.case.save(tmp_path / "case.json")
    saved = [Case.load(tmp_path / "case.json")]
    assert failure(check_selector, select, cases=saved).verdict == error.verdict


@SLOW
@pytest.mark.parametrize(("name", "cap"), [("100,000 rows", 100_000), ("512 features", 512)])
def test_a_failure_at_a_cap_is_cut_down_to_the_cap(name, cap):
    error = failure(check_selector, WRONG_SELECTORS[name])
    short, long = sorted(error.case.pool.shape)
    assert short <= 2
    assert cap < long < 1.25 * cap
    assert "may need so large a case" in str(error)


def test_a_failure_that_needs_an_earlier_call_says_so_and_replays_in_a_fresh_program():
    error = failure(check_selector, keyed_by_shape())
    assert "needs an earlier call" in str(error)
    assert error.case.size < 10
    assert failure(check_selector, keyed_by_shape(), cases=[error.case]).verdict == error.verdict


def test_a_selector_may_insist_on_c_order():
    def select(pool, threshold):
        assert pool.flags.c_contiguous
        return rank_one(pool, threshold)

    check_selector(select, draws=2)


@SLOW
def test_running_out_of_memory_is_met_on_the_largest_pool_and_names_the_way_out():
    refused = []

    def select(pool, threshold):
        if len(pool) > 6_000:
            refused.append(len(pool))
            raise MemoryError
        return rank_one(pool, threshold)

    assert "draws=0" in str(failure(check_selector, select))
    assert min(refused) > 100_000


def test_single_precision_is_suggested_only_if_every_case_is_that_close():
    def high_by(share):
        return lambda pool, eps: rank_one(pool, eps * (1 + share(pool)))

    close = Case(id="close", algorithm="linear", pool=[[0.5 + 1e-8]], labels=[1], width=1)
    cases = [close, CASES["linear-ball"]]
    slight = failure(check_selector, high_by(lambda _: 1e-7), cases=cases)
    assert "Every case conforms at tolerance 'float32'" in str(slight)
    gross = failure(check_selector, high_by(lambda x: 1e-7 if x.shape[1] == 1 else 1), cases=cases)
    assert "float32" not in str(gross)


def test_a_long_check_shows_progress_and_a_short_one_is_silent(monkeypatch, capsys):
    check_selector(rank_one, draws=1)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(checks, "_SECONDS_BETWEEN_REPORTS", 0)
    check_selector(rank_one, draws=1)
    assert "poolproof: cases run: 2 of 3" in capsys.readouterr().err


# Correct programs


@given(selection_strategy())
def test_no_drawn_gap_is_too_fine_for_a_selector_that_adds_the_ridge_to_its_scores(arguments):
    pool, threshold = arguments
    assert validate_picks(pool, correct.pivoted_cholesky(pool, threshold), threshold=threshold)


@SLOW
@pytest.mark.parametrize(
    ("program", "algorithm"),
    [
        (correct.in_float32(ShermanMorrison), "linear"),
        (correct.RandomTies, "nonlinear"),
        (Gram, "kernel"),
        (correct.in_float32(Updated), "kernel"),
    ],
)
def test_a_correct_program_passes(program, algorithm):
    check_implementation(program.full, algorithm=algorithm, tolerance=program.dtype.__name__)


@pytest.mark.parametrize(
    "seed", [pytest.param(0, marks=SLOW), *(pytest.param(s, marks=THOROUGH) for s in range(1, 21))]
)
def test_a_correct_selector_passes(seed):
    check_selector(correct.downdated_diagonal, seed=seed)
    made_once.cache_clear()

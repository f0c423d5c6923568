"""The judge of picks, against one that scores the whole pool at every step."""

import numpy as np
import pytest

from reference import FiniteClass, fast
from reference.classes.linear import RidgeClass
from reference.judge import diversities, sweep
from reference.judge.picks import PickJudge
from reference.judge.rules import as_tolerance
from reference.judge.verdict import BrokenRuleError
from reference.problems.synthetic import uniform_in_ball

TOLERANCE = 1e-9


def pick_by_pick(function_class, in_pool, picks, threshold, level, eta):
    """The first rule broken with its step and values, or None; and the shortfalls up to there."""
    free, shortfalls, floor = in_pool.copy(), [], threshold**2
    for step, point in enumerate(picks, start=1):
        if not free[point]:
            rule = "pick-repeated" if in_pool[point] else "pick-unavailable"
            return (rule, step, None, None), shortfalls
        scores = function_class.squared_diversity(picks[: step - 1])
        score, best = scores[point], scores[free].max()
        shortfalls.append(1 - score / best if best else 0)
        if score <= floor * (1 - TOLERANCE):
            return ("pick-below-threshold", step, score, floor), shortfalls
        if level == "greedy" and score < best * (1 - eta) * (1 - TOLERANCE):
            return ("pick-not-greedy", step, score, best), shortfalls
        free[point] = False
    best = function_class.squared_diversity(picks)[free].max(initial=0)
    if best > floor * (1 + TOLERANCE):
        return ("stage-ended-early", len(picks) + 1, best, floor), shortfalls
    return None, shortfalls


def assert_same(function_class, in_pool, picks, threshold, level="greedy", eta=0):
    expected, shortfalls = pick_by_pick(function_class, in_pool, picks, threshold, level, eta)
    judge, found = PickJudge(level, eta, as_tolerance(TOLERANCE)), None
    try:
        judge.judge(function_class, in_pool, picks, threshold)
    except BrokenRuleError as broken:
        found = tuple(getattr(broken.verdict, key) for key in ("rule", "step", "found", "allowed"))
    assert (found and found[:2]) == (expected and expected[:2])
    if expected and expected[2] is not None:
        assert found[2:] == pytest.approx(expected[2:], rel=1e-10)
    assert np.concatenate([[], *judge.shortfalls]) == pytest.approx(shortfalls, abs=1e-11)
    return found and found[0]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class UsersClass:
    def __init__(self, pool):
        self.size, self.squared_diversity = len(pool), RidgeClass(pool).squared_diversity


CLASSES = {
    "ball": lambda rng: RidgeClass(uniform_in_ball(rng, 500, 3)),
    "line": lambda rng: RidgeClass(uniform_in_ball(rng, 400, 1)),
    "unit rows": lambda rng: RidgeClass(unit(rng.normal(size=(300, 6)))),
    "uneven": lambda rng: RidgeClass(uniform_in_ball(rng, 400, 4) * [1, 0.3, 0.05, 0]),
    "copies": lambda rng: RidgeClass(rng.choice(uniform_in_ball(rng, 9, 3), 300)),
    "wide": lambda rng: RidgeClass(uniform_in_ball(rng, 30, 45)),
    "finite": lambda rng: FiniteClass(rng.random((5, 120))),
    "finite ties": lambda rng: FiniteClass(rng.integers(0, 3, (4, 120)) / 2),
    "own": lambda rng: UsersClass(uniform_in_ball(rng, 50, 2)),
}


def select(function_class, in_pool, threshold, choose):
    free, picks = in_pool.copy(), np.arange(0)
    while (scores := function_class.squared_diversity(picks) * free).max() > threshold**2:
        picks = np.append(picks, choose(scores, np.flatnonzero(scores > threshold**2)))
        free[picks[-1]] = False
    return picks


def spoiled(picks, in_pool, rng):
    at, unpicked = rng.integers(1, len(picks)), np.setdiff1d(np.flatnonzero(in_pool), picks)
    yield picks[:at]
    yield np.delete(picks, at)
    yield np.r_[picks[: at - 1], picks[at], picks[at - 1], picks[at + 1 :]]
    yield np.insert(picks, at, picks[at // 2])
    yield np.insert(picks, at, in_pool.argmin())
    yield np.append(picks, unpicked)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(1, 8))]
)
@pytest.mark.parametrize("name", CLASSES)
def test_right_and_wrong_picks_get_the_verdict_of_the_pick_by_pick_judge(name, seed, monkeypatch):
    # Small pools then go through every bound, split and seam that large ones do.
    for constant, value in [("SCORES_WORTH_A_BOUND", 0), ("POINTS_AT_ONCE", 37), ("PIECES", 4)]:
        monkeypatch.setattr(sweep, f"_{constant}", value)
    monkeypatch.setattr(sweep, "_STEPS_AT_ONCE", 3)
    monkeypatch.setattr(diversities, "_CELLS_AT_ONCE", 150)
    rng = np.random.default_rng(seed)
    function_class, threshold = CLASSES[name](rng), 0.17
    in_pool = np.arange(function_class.size) % 7 != 3
    stage = function_class, in_pool

    greedy = select(*stage, threshold, lambda scores, _: scores.argmax())
    assert assert_same(*stage, greedy, threshold) is None
    rules = {assert_same(*stage, wrong, threshold) for wrong in spoiled(greedy, in_pool, rng)}
    assert rules >= {"stage-ended-early", "pick-repeated", "pick-unavailable"}
    for choose in (lambda _, above: rng.choice(above), lambda s, above: above[s[above].argmin()]):
        poor = select(*stage, threshold, choose)
        assert assert_same(*stage, poor, threshold, "admissible") is None
        assert assert_same(*stage, poor, threshold) == "pick-not-greedy"
        assert_same(*stage, poor, threshold, eta=0.5)


@pytest.mark.parametrize("dimension", [2, 10])
def test_one_rival_hidden_in_a_large_pool_is_found(dimension):
    rng = np.random.default_rng(0)
    pool = uniform_in_ball(rng, 20_000, dimension) * 0.99
    picks = fast.select(RidgeClass(pool), np.arange(len(pool)), 0.02 * dimension**0.5)
    assert len(picks) > 2000
    judge = PickJudge("greedy", 0, as_tolerance(TOLERANCE))
    for step in rng.integers(0, len(picks), 3).tolist():
        # A slightly longer twin of one pick beats it, and hardly any pick before it.
        linear = RidgeClass(np.vstack([pool, pool[picks[step]] * (1 + 1e-8)]))
        with pytest.raises(BrokenRuleError, match="point 20000 has") as caught:
            judge.judge(linear, np.ones(20_001, bool), picks, None)
        assert caught.value.verdict.step == step + 1

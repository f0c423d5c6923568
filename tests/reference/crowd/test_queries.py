import numpy as np
import pytest

from reference import crowd
from reference.crowd.model import Observations, Prior, draw_state
from tests.reference.crowd import tiny


def run(oracle, **changes):
    settings = {"count": 2, "sweeps": 30, "seed": 0} | changes
    return crowd.run_queries(tiny.sampled().thinned(100), oracle, 0, **settings)


def test_the_ranking_holds_each_unobserved_pair_once_with_the_best_first():
    ranking = crowd.rank_queries(tiny.sampled(), 0)
    assert sorted(query[:2] for query in ranking) == tiny.CANDIDATES
    assert (np.diff([query.score for query in ranking]) < 0).all()
    only = crowd.rank_queries(tiny.sampled(), 0, labellers=[2, 2])
    assert only == [query for query in ranking if query.labeller == 2]


@pytest.mark.parametrize("method", ["one-step", "importance"])
def test_the_loop_asks_each_pair_once_and_stops_when_none_is_left(method):
    asked = []

    def oracle(task, labeller):
        asked.append((task, labeller))
        return task % 2 == 0

    queries, posterior = run(oracle, count=99, method=method)
    assert [query[:2] for query in queries] == asked
    assert asked[0][1] == 0
    assert sorted(asked) == tiny.CANDIDATES
    assert posterior.data.labels[11:].tolist() == [(-1) ** task for task, _ in asked]
    assert len(posterior.samples(0)) == 30


def test_the_answers_move_the_posterior():
    chances = [
        run(lambda *_, label=label: label, count=4, sweeps=300, labellers=[0])[1].predict(
            [[1, 1]], 0
        )
        for label in (-1, 1)
    ]
    assert chances[0] + 0.25 < chances[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "oracle gave 'yes'"),
        ({"method": "exact"}, "method must be"),
        ({"utility": "gain"}, "utility must be"),
        ({"labellers": [7]}, "no labeller 7"),
        ({"labellers": 0}, "must be a list"),
        ({"count": -1}, "count"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        run(lambda *_: "yes", **changes)


@pytest.mark.parametrize(
    ("tasks", "labellers", "dimension", "method", "message"),
    [
        (2000, 1001, 1, "importance", "2,002,000 task-labeller pairs"),
        (2, 2, 201, "one-step", "402 coefficients"),
        (1000, 501, 1, "naive", "1,002,000 sweeps"),
    ],
)
def test_too_large_a_ranking_is_refused(tasks, labellers, dimension, method, message):
    data = Observations(np.ones((tasks, dimension)), labellers, [], [], [])
    state = draw_state(Prior(2), labellers, dimension, np.random.default_rng(0))
    with pytest.raises(ValueError, match=message):
        crowd.rank_queries(crowd.Posterior.of([state], data, Prior(2)), 0, method=method)


def test_an_oracle_may_not_give_both_minus_one_and_zero():
    answers = iter([-1, 0])
    with pytest.raises(ValueError, match="both -1 and 0"):
        run(lambda *_: next(answers))

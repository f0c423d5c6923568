"""What the search finds within its default budget. Each search stops as soon as it is there."""

from itertools import islice, pairwise

import numpy as np
import pytest

import bounds
import reference
from bounds.search.climb import TRIES, Search
from bounds.search.moves import Moves
from bounds.search.trials import Goal
from bounds.search.witness import confirm
from tests import oracles

pytestmark = pytest.mark.thorough

# Ratios of instances that were made by hand.
BY_HAND = {
    "lemma-10": 0.1136,
    "theorem-11": 0.0852,
    "theorem-12": 0.0434,
    "lemma-18": 0.9992,
    "theorem-19": 0.7494,
    "theorem-20": 0.1992,
}


def first_witness(claim, enough, level="greedy", seed=0):
    goal = Goal(claim, None)
    search = Search(goal, Moves(goal, level, seed))
    for _ in islice(search.steps(), TRIES):
        if search.records and enough(search.records[-1]):
            witness = confirm(goal, search.records[-1].instance, level)
            print(f"{witness!r} after {search.tried} tries")
            return witness
    pytest.fail(f"the best ratio is {search.records[-1].ratio}")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("claim_id", BY_HAND)
def test_the_search_matches_instances_made_by_hand(claim_id, seed):
    target = 0.97 * BY_HAND[claim_id]
    witness = first_witness(bounds.claim(claim_id), lambda best: best.ratio >= target, seed=seed)
    assert target <= witness.ratio <= 1
    assert not witness.refutes


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("claim_id", ["lemma-10", "theorem-11"])
def test_admissible_picks_go_well_past_greedy(claim_id, seed):
    claim, target = bounds.claim(claim_id), 2 * BY_HAND[claim_id]
    witness = first_witness(claim, lambda best: best.ratio >= target, "admissible", seed)
    assert target <= witness.ratio <= 1
    assert not reference.conformance.validate(witness.trace, witness.problem, level="greedy")


def refutation(about, measure, seed=0):
    witness = first_witness(bounds.conjecture(about, measure), lambda best: best.broken, seed=seed)
    assert witness.refutes
    return witness


def test_a_greedy_stage_can_be_longer_than_d_over_its_squared_threshold():
    def measure(trace, problem):
        dimension = problem.pool.shape[1]
        return [(len(stage.queried), dimension / stage.threshold**2) for stage in trace.stages]

    witness = refutation("linear", measure, seed=1)
    pool, threshold = witness.problem.pool, witness.trace.stages[0].threshold
    picks = oracles.greedy(
        oracles.linear_scores, oracles.rational(pool), range(len(pool)), threshold
    )
    assert len(picks) > pool.shape[1] / threshold**2


def greedy_sum(function_class):
    return reference.ordering_sum(function_class, reference.greedy_ordering(function_class))


def test_dim_can_be_more_than_1_4_times_greedys_sum():
    witness = refutation(
        "class", lambda given: (reference.diversity_dimension(given), 1.4 * greedy_sum(given))
    )
    function_class = witness.problem.function_class
    table = oracles.rational(function_class.values)

    def total(order):
        return sum(oracles.finite_scores(table, order[:t], [x])[0] for t, x in enumerate(order))

    greedy = oracles.greedy(oracles.finite_scores, table, range(function_class.size), 0)
    assert total(list(reference.widest_ordering(function_class))) > 1.4 * total(greedy)


def _stages_lengthen(trace, _):
    left, pairs = trace.size, []
    for before, stage in pairwise(trace.stages):
        left -= len(before.queried) + len(before.confident)
        if len(stage.queried) < left:
            pairs.append((len(before.queried), len(stage.queried) + 1))
    return pairs


def _fits_in_the_ball(trace, _):
    return [(np.linalg.norm(stage.weights), 1.5) for stage in trace.stages]


FALSE = {
    "a stage that leaves points is at most one label shorter than the last": (
        "linear",
        _stages_lengthen,
    ),
    "a stage's weights are no longer than 1.5": ("linear", _fits_in_the_ball),
    "dim_E <= |F| - 1": (
        "class",
        lambda given: (bounds.eluder_dimension(given, 0), len(given.values) - 1),
    ),
    "Dim <= 1.2 times the lower end of its bracket": (
        "class",
        lambda given: (reference.diversity_dimension(given), 1.2 * given.dimension_bracket()[0]),
    ),
    "Dim <= 2 dim_E": (
        "class",
        lambda given: (reference.diversity_dimension(given), 2 * bounds.eluder_dimension(given, 0)),
    ),
}


@pytest.mark.parametrize("statement", FALSE)
def test_other_false_statements_are_refuted(statement):
    about, measure = FALSE[statement]
    witness = refutation(about, measure)
    given = [witness.trace, witness.problem] if witness.trace else [witness.problem.function_class]
    assert not bounds.conjecture(about, measure).evaluate(*given).ok

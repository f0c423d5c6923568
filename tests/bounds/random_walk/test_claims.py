import numpy as np
import pytest
from hypothesis import given

from bounds.random_walk import claims
from reference.crowd.walk import PerturbedWalk
from tests.reference.crowd.graphs import DIRECTION, WEIGHTS, walks

each_claim = pytest.mark.parametrize("claim", claims.CLAIMS, ids=lambda claim: claim.id)
CORRECT, PRINTED = PerturbedWalk.first_order_shift, PerturbedWalk.printed_shift
one_step_bound = PerturbedWalk.one_step_shift

BUGS = {
    "walk-stationary": {
        "law": lambda walk: walk.spectrum[1][:, -1] / walk.spectrum[1][:, -1].sum()
    },
    "walk-first-order": {"first_order_shift": PRINTED},
    "walk-erratum": {"first_order_shift": PRINTED, "printed_shift": CORRECT},
    "walk-symmetric": {"perturbed_law": lambda walk: walk.law() + PRINTED(walk)},
    "walk-one-step": {"one_step_shift": lambda walk: walk.transition_change @ walk.law()},
    "walk-contraction": {"one_step_shift": lambda walk: one_step_bound(walk) / 2},
}


def statuses(claim, *arguments):
    return {row.status for row in claim.evaluate(*arguments)}


@each_claim
def test_it_holds_on_the_example_and_says_something(claim):
    assert {(row.status, row.vacuous) for row in claim.evaluate()} == {("holds", False)}


@each_claim
def test_it_is_violated_by_a_planted_bug(claim, monkeypatch):
    for method, wrong in BUGS[claim.id].items():
        monkeypatch.setattr(PerturbedWalk, method, wrong)
    assert statuses(claim) == {"violated"}


@given(walks())
def test_none_is_violated_on_any_graph(walk):
    for claim in claims.CLAIMS:
        assert claim.evaluate(walk.weights, walk.change).ok
    for claim in (claims.stationary, claims.one_step, claims.contracts):
        assert statuses(claim, walk.weights, walk.change) == {"holds"}


def test_the_bounds_are_attained_on_two_nodes():
    weights, change = [[9, 1], [1, 9]], [[-0.5, 0.5], [0, 0]]
    for claim in (claims.one_step, claims.contracts):
        (row,) = claim.evaluate(weights, change)
        assert (row.status, row.observed) == ("holds", pytest.approx(row.bound))


def test_the_second_order_bound_is_its_geometric_series():
    bound = claims.first_order.formulas[0](perturbation=0.1, spectral_gap=0.5)
    assert bound == pytest.approx(sum(0.2**order for order in range(2, 40)))


def test_the_corrected_error_and_its_bound_shrink_as_the_square_and_the_printed_error_does_not():
    def shrinkage(claim):
        (large,), (small,) = (claim.evaluate(WEIGHTS, size * DIRECTION) for size in (0.01, 0.001))
        return large.observed / small.observed, large.bound / small.bound

    assert shrinkage(claims.first_order) == pytest.approx((100, 100), rel=0.03)
    assert shrinkage(claims.erratum) == pytest.approx((100, 10), rel=0.03)


@pytest.mark.parametrize(
    ("claim", "weights", "change", "reason"),
    [
        (claims.first_order, WEIGHTS, 4 * DIRECTION, "spectral gap"),
        (claims.erratum, np.ones((3, 3)), 0.01 * DIRECTION, "unequal degrees"),
        (claims.symmetric, WEIGHTS, 0.01 * DIRECTION, "columns"),
        (claims.one_step, [[1, 1e-17], [1e-17, 1]], np.zeros((2, 2)), "floating point"),
    ],
)
def test_outside_its_conditions_it_does_not_apply(claim, weights, change, reason):
    (row,) = claim.evaluate(weights, change)
    assert row.status == "not-applicable"
    assert reason in row.reason


def test_half_a_walk_is_refused():
    with pytest.raises(ValueError, match="both"):
        claims.stationary.evaluate(WEIGHTS)

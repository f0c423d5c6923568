import numpy as np
import pytest
from hypothesis import given

from reference.crowd.walk import PerturbedWalk
from tests.reference.crowd.graphs import DIRECTION, SYMMETRIC, WEIGHTS, three_nodes, walks


def test_the_three_node_law_and_its_shift():
    assert three_nodes(0.01).law() == pytest.approx(np.array([6, 4, 3]) / 13)
    assert three_nodes(0.01).first_order_shift() == pytest.approx(
        np.array([-0.22, 0.2, 0.02]) / 169
    )


@pytest.mark.parametrize(
    ("size", "errors"),
    [(0.01, ["7.32e-06", "2.74e-04", "1.06e-03"]), (0.001, ["7.34e-08", "2.80e-05", "1.06e-04"])],
)
def test_only_the_corrected_formula_has_a_second_order_error(size, errors):
    walk = three_nodes(size)
    shifts = walk.first_order_shift(), walk.printed_shift(), walk.one_step_shift()
    true_shift = walk.perturbed_law() - walk.law()
    assert [f"{np.abs(true_shift - shift).sum():.2e}" for shift in shifts] == errors


@given(walks())
def test_the_perturbed_law_is_the_limit_of_the_walk(walk):
    moves = walk.weights + walk.change
    for _ in range(40):
        moves = moves / moves.sum(axis=1, keepdims=True)
        moves = moves @ moves
    assert walk.perturbed_law() == pytest.approx(moves[0])


@given(walks())
def test_the_first_order_shift_solves_the_linearised_balance(walk):
    shift = walk.first_order_shift()
    assert shift - walk.transitions.T @ shift == pytest.approx(walk.one_step_shift(), abs=1e-12)
    assert shift.sum() == pytest.approx(0, abs=1e-12)


def test_the_printed_formula_is_right_for_equal_degrees():
    walk = PerturbedWalk([[4, 1, 2], [1, 3, 3], [2, 3, 2]], 0.1 * DIRECTION)
    assert walk.printed_shift() == pytest.approx(walk.first_order_shift())


@given(walks())
def test_the_printed_formula_is_right_with_da_for_dp(walk):
    misread = PerturbedWalk(walk.weights, walk.change)
    misread.transition_change = walk.normalised(walk.change)
    assert misread.printed_shift() == pytest.approx(walk.first_order_shift(), abs=1e-12)


def test_a_symmetric_change_moves_nothing_but_the_printed_formula():
    walk = PerturbedWalk(WEIGHTS, 0.5 * SYMMETRIC)
    assert walk.perturbed_law() == pytest.approx(walk.law())
    assert np.abs(walk.printed_shift()).sum() > 0.01


def test_the_contraction_and_the_length():
    # Rows 0 and 2 of Phat are (3, 2, 1) / 6 and (2, 2, 2) / 6, and row 1 is (1, 2, 1) / 4.
    assert three_nodes(1).contraction() == pytest.approx(1 / 4)
    assert three_nodes(1).length(np.array([0, 2, 0])) == pytest.approx(13**0.5)


@pytest.mark.parametrize(
    ("weights", "change", "message"),
    [
        (WEIGHTS, DIRECTION[:2], "square"),
        (WEIGHTS + DIRECTION, DIRECTION, "symmetric"),
        (WEIGHTS - 1, 0 * DIRECTION, "positive"),
        (WEIGHTS, np.eye(3), "sum to 0"),
        (WEIGHTS, 5 * DIRECTION, "negative"),
        (WEIGHTS, [[2, -1, -1], [0, 0, 0], [0, 0, 0]], "cuts"),
        (WEIGHTS, np.full((3, 3), np.nan), "NaN"),
    ],
)
def test_what_the_theory_excludes_is_refused(weights, change, message):
    with pytest.raises(ValueError, match=message):
        PerturbedWalk(weights, change)

"""Ranks and kernels are judged at the precision that their numbers really have."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from reference import KernelClass, g_optimal_design, scale_to_unit_ball, squared_diversity

SHARES = np.array([[0.1, 0.9], [0.3, 0.7], [0.6, 0.4], [0.8, 0.2], [0.45, 0.55]])
SINGLE, ONES, DOUBLE = np.float32(SHARES), np.ones(5), np.sqrt([2, 3, 5, 7, 11])


@pytest.mark.parametrize(
    "pool",
    [
        np.column_stack([ONES, SINGLE])[:3],
        np.column_stack([ONES, SINGLE]).tolist(),
        np.column_stack([ONES, SINGLE, DOUBLE]),
        np.float16(np.column_stack([ONES, SHARES])),
        np.column_stack([ONES, np.float16(SHARES)]),
        pd.DataFrame(SINGLE).assign(constant=1, other=DOUBLE),
        pd.DataFrame(np.float16(SHARES)).assign(constant=np.float32(1)),
    ],
)
def test_a_rank_that_narrow_floats_decide_is_in_doubt(pool):
    with pytest.raises(ValueError, match="rank is in doubt"):
        g_optimal_design(pool)


def test_an_exact_constant_does_not_put_a_double_precision_rank_in_doubt(recwarn):
    assert g_optimal_design(np.c_[ONES, 1 + 1e-8 * DOUBLE]).value == pytest.approx(2, rel=1e-5)
    assert not recwarn.list


@pytest.mark.parametrize("column", [[293.25, 293.5, 294], [1, 1 + 1 / 128, 1 + 1 / 64]])
def test_short_binary_fractions_are_not_taken_for_half_precision(column, recwarn):
    assert g_optimal_design(np.c_[ONES[:3], column]).value == pytest.approx(2, rel=1e-5)
    assert not recwarn.list


def test_scaling_refuses_to_magnify_widened_rounding():
    constant = np.float32([0.3, 0.3, np.nextafter(np.float32(0.3), 1), 0.3, 0.3])
    with pytest.raises(ValueError, match="feature 1 varies no more than rounding"):
        scale_to_unit_ball(np.column_stack([DOUBLE, constant]))


def laplace(left, right):
    squares = (left**2).sum(axis=1)[:, None] - 2 * left @ right.T + (right**2).sum(axis=1)
    return np.exp(-np.sqrt(np.maximum(squares, 0)))


def test_a_kernel_with_distances_from_the_expanded_square_is_taken():
    kernel_class = KernelClass([[170.4, 60.7], [171.4, 60.7], [170.4, 60.7]], laplace)
    expected = [0.5, 1 - np.exp(-2) / 2, 0.5]
    assert squared_diversity(kernel_class, [0]) == pytest.approx(expected, abs=1e-5)


def test_a_kernel_whose_rounding_depends_on_the_shape_of_the_call_is_refused():
    """BLAS sums a block and a column in other orders. Unchecked, D^2 would be 100 here."""

    def unsteady(left, right):
        return np.exp(-cdist(left, right)) * (0.01 if len(right) > 1 else 1)

    with pytest.raises(ValueError, match="different values of k"):
        KernelClass([[0.0], [50.0]], unsteady)


@pytest.mark.parametrize("offset", [170, 5000])
@pytest.mark.parametrize("dimension", [1, 2, 10])
def test_it_agrees_with_exact_distances_on_repeated_and_close_points(dimension, offset):
    rng = np.random.default_rng(dimension)
    pool = offset + rng.normal(size=(50, dimension))[rng.integers(50, size=150)]
    pool[::2] += 1e-7 * rng.normal(size=(75, dimension))
    across = np.exp(-cdist(pool[:20], pool))
    expected = 1 - np.sum(across * np.linalg.solve(across[:, :20] + np.eye(20), across), axis=0)
    found = squared_diversity(KernelClass(pool, laplace), range(20))
    assert found == pytest.approx(expected, abs=2e-7 * offset)


@pytest.mark.parametrize(
    "kernel",
    [
        lambda a, b: 1.0 * (cdist(a, b) <= 1),
        lambda a, b: np.exp(-(cdist(a, b) ** 2.03) / 100),
        lambda a, b: -np.outer(*([{170: 1, 171: 0, 172: 1}[x] for x in c[:, 0]] for c in (a, b))),
    ],
)
def test_an_indefinite_kernel_is_refused_there_all_the_same(kernel):
    with pytest.raises(ValueError, match=r"not (positive semidefinite|symmetric)"):
        KernelClass([[170], [171], [172]], kernel)


@pytest.mark.parametrize("offset", [0, 10, 30, 100, 200, 1000])
@pytest.mark.parametrize(("size", "dimension"), [(200, 1), (200, 2), (15, 2), (100, 8)])
def test_a_noisy_kernel_is_right_to_a_percent_or_refused(size, dimension, offset):
    def expanded(left, right):
        left, right = np.float32(left), np.float32(right)
        squares = (left**2).sum(axis=1)[:, None] - 2 * left @ right.T + (right**2).sum(axis=1)
        return np.exp(-np.maximum(squares, 0) / 2)

    pool = offset + np.random.default_rng(0).normal(size=(size, dimension)) / dimension**0.5
    across = np.exp(-(cdist(pool[::2], pool) ** 2) / 2)
    solved = np.linalg.solve(across[:, ::2] + np.eye(len(across)), across)
    try:
        found = squared_diversity(KernelClass(pool, expanded), range(0, size, 2))
    except ValueError as refusal:
        found = str(refusal)
    if isinstance(found, str):
        assert offset >= 30
        assert "centre the points" in found
    else:
        assert found == pytest.approx(1 - np.sum(across * solved, axis=0), rel=0.01)

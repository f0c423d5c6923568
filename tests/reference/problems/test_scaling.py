import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from reference.problems.scaling import scale_to_unit_ball

POOL = np.random.default_rng(0).normal([5, -300, 0], [1, 100, 1e-3], (40, 3))


def test_a_pool_worked_by_hand():
    pool = [[0, 0.1], [2, 0.1], [4, 0.1]]  # the first column standardises to 0 and +-sqrt(3/2)
    scaled, _ = scale_to_unit_ball(pool, intercept=True)
    side, up = np.sqrt(3 / 5), np.sqrt(2 / 5)
    np.testing.assert_allclose(scaled, [[-side, 0, up], [0, 0, up], [side, 0, up]])
    assert scale_to_unit_ball(pool, "rows")[0].tolist() == [[-1, 0], [0, 0], [1, 0]]


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_the_methods_shrink_z_scores_in_any_unit(unit):
    scores = stats.zscore(POOL)
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    np.testing.assert_allclose(scale_to_unit_ball(POOL * unit)[0], scores / lengths.max())
    np.testing.assert_allclose(scale_to_unit_ball(POOL * unit, "rows")[0], scores / lengths)


@pytest.mark.parametrize("method", ["longest", "rows"])
def test_new_points_are_scaled_as_the_pool_was(method):
    scaled, scaling = scale_to_unit_ball(POOL, method, intercept=True)
    np.testing.assert_array_equal(scaling.apply(POOL[3:5]), scaled[3:5])
    with pytest.raises(ValueError, match="4 columns"):
        scaling.apply(scaled)


@pytest.mark.parametrize(
    "form", [pd.DataFrame, sparse.csr_array, np.ndarray.tolist, np.asfortranarray]
)
def test_any_form_of_a_matrix_gives_the_same_pool(form):
    np.testing.assert_array_equal(scale_to_unit_ball(form(POOL))[0], scale_to_unit_ball(POOL)[0])


def test_equal_rows_become_zero():
    assert not scale_to_unit_ball([[0.1, 7]] * 3)[0].any()


@pytest.mark.parametrize("pool", [[], [[1], [np.nan]], [[1.7e308], [1.7e308], [-1.7e308]]])
def test_what_cannot_be_scaled_is_refused(pool):
    with pytest.raises(ValueError, match=r"pool|too large"):
        scale_to_unit_ball(pool)


SHARES = np.random.default_rng(0).dirichlet(np.ones(30), 4)


@pytest.mark.parametrize(
    "column",
    [
        *(np.array([0.3, 0.1 + 0.2, 0.3, 0.3]) * unit for unit in (1, -(2.0**600), 2.0**-600)),
        np.cumsum(SHARES, axis=1)[:, -1],
        np.cumsum(SHARES.astype(np.float32), axis=1)[:, -1],
    ],
)
@pytest.mark.parametrize("method", ["longest", "rows"])
def test_a_column_that_only_rounding_varies_is_constant(column, method):
    assert np.ptp(column) > 0
    assert not scale_to_unit_ball(column[:, None], method)[0].any()
    pool = np.column_stack([column, np.array([0, 0, 2, 2], dtype=column.dtype)])
    assert scale_to_unit_ball(pool, method)[0].tolist() == [[0, -1], [0, -1], [0, 1], [0, 1]]


@pytest.mark.parametrize(
    "column",
    [[2**52, 2**52 + 2], np.float32([2**23, 2**23 + 2]), [1, 1 + 2**-45], [1e-300, 3e-300]],
)
def test_a_small_true_difference_is_kept(column):
    assert scale_to_unit_ball(np.array(column)[:, None])[0].ravel() == pytest.approx([-1, 1])

"""Inputs that have broken similar software."""

import tracemalloc
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from reference import (
    FiniteClass,
    Learner,
    LinearClass,
    Problem,
    problems,
    run_linear,
    run_nonlinear,
)
from reference.base.labels import LabelCode
from tests.examples import is_lively

PROBLEM = problems.linear(300, 3)
POOL, LABELS = PROBLEM.pool.astype(np.float32).astype(float), PROBLEM.labels
SHUFFLED = np.random.default_rng(0).permutation(300)
TRACE = run_linear(POOL, LABELS, width=1.5)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ((LABELS > 0).astype(int), None),
        (LABELS > 0, None),
        (LABELS.astype(float)[:, None], None),
        (np.where(LABELS > 0, "cat", "dog"), "cat"),
        (np.where(LABELS > 0, 0, 1), np.int64(0)),
        (pd.Series(LABELS, index=SHUFFLED), None),
        (pd.Series(np.where(LABELS > 0, "g", "h"), dtype="category"), "g"),
    ],
)
def test_any_coding_of_the_labels_gives_the_same_run(labels, positive):
    assert is_lively(TRACE)
    assert run_linear(POOL, labels, width=1.5, positive=positive) == replace(
        TRACE, positive=positive
    )


@pytest.mark.parametrize(
    ("labels", "positive", "cause"),
    [
        (["a", "b", "a"], None, "'a', 'b'; say which"),
        ([1, 2, 1], None, "1, 2; say which"),
        ([0, -1, 0], None, "0, -1; say which"),
        ([-1.0, False, -1.0], None, "-1.0, False; say which"),
        (["a", "b", "c"], "a", "'a', 'b', 'c'; there can be only two"),
        ([-1, 0, 1], None, "-1, 0, 1; there can be only two"),
        (["a", "b", "a"], "A", "'a', 'b', and positive='A'"),
        ([1, None, 1], None, "None"),
        (["a", pd.NA, "a"], "a", "NA"),
        ([1, 1], None, "needs 3"),
        (lambda indices: [1], None, "needs 3"),
    ],
)
def test_bad_labels_are_listed(labels, positive, cause):
    with pytest.raises(ValueError, match=cause):
        run_linear(np.ones((3, 1)), labels, positive=positive)


@pytest.mark.parametrize(
    "convert",
    [
        lambda pool: pd.DataFrame(pool, index=SHUFFLED),
        lambda pool: pd.DataFrame(pool).convert_dtypes(),
        sparse.csr_matrix,
        sparse.coo_array,
        np.ndarray.tolist,
        np.asfortranarray,
        lambda pool: pool.astype(np.float32),
        lambda pool: np.broadcast_to(pool, pool.shape),
        lambda pool: [list(map(Fraction, row)) for row in pool],
    ],
)
def test_any_container_gives_the_same_run(convert):
    assert run_linear(convert(POOL.copy()), LABELS, width=1.5) == TRACE


def test_two_labels_of_one_sign_are_refused_when_the_second_is_met():
    learner = Learner.linear([[1.0], [-0.9]], batch_size=1)
    learner.tell([0], [0])
    with pytest.raises(ValueError, match="positive="):
        learner.tell([1], [-1])
    assert run_linear([[1.0], [-0.9]], [0, -1], positive=0).stages[0].labels.tolist() == [1, -1]


def test_a_stored_learner_that_has_met_both_goes_on():
    assert LabelCode(met=(0, -1)).encode(np.array([-1, 0]))[0].tolist() == [-1, -1]


def test_the_input_is_never_changed():
    pool, labels = np.asfortranarray(POOL), LABELS.copy()
    run_linear(pool, labels, width=1.5)
    assert pool.flags.writeable
    assert labels.flags.writeable
    assert (pool == POOL).all()
    assert (labels == LABELS).all()


def test_the_global_seed_does_not_matter():
    np.random.seed(99)  # noqa: NPY002
    assert run_linear(POOL, LABELS, width=1.5) == TRACE
    assert (problems.linear(300, 3).pool == PROBLEM.pool).all()


@pytest.mark.parametrize(
    ("pool", "cause"),
    [
        ([[0], [np.nan]], "pool row 1 holds NaN"),
        ([[0], [-np.inf]], "pool row 1 holds NaN or infinity"),
        ([[0], [None]], "pool row 1 holds None"),
        ([[0, 0], [0.8, 0.61]], "pool row 1 has length 1.006.*scale_to_unit_ball"),
        ([[0], [1e300]], "pool row 1 has length"),
        ([], "pool is empty"),
        (np.zeros((0, 2)), "pool is empty"),
        ([0.5, 0.5], "table of rows"),
        ([[0], [0, 1]], "differ in length"),
        ([["0"], ["1"]], "not real numbers"),
        ([[1j], [0]], "not real numbers"),
        (np.zeros((2, 5001)), "5,001 features, and the limit is 5,000"),
        (sparse.csr_matrix((10**6, 10**4)), "cells for pool"),
    ],
)
def test_a_bad_pool_is_named(pool, cause):
    with pytest.raises(ValueError, match=cause):
        run_linear(pool, [1, 1])


@pytest.mark.parametrize("precision", [np.float16, np.float32, np.float64])
def test_rounding_past_one_is_accepted(precision):
    pool = np.random.default_rng(0).standard_normal((200, 7)).astype(precision)
    pool /= np.linalg.norm(pool, axis=1, keepdims=True)
    assert (np.linalg.norm(pool.astype(np.longdouble), axis=1) > 1).any()
    assert run_linear(pool, np.ones(200), width=1).label_count > 0
    assert LinearClass(Problem(pool=pool).pool).size == 200


@pytest.mark.parametrize(
    "setting",
    [
        *({"delta": value} for value in [0, 1.5, np.nan, "0.1", True]),
        *({"width": value} for value in [0, -1, np.inf, "wide", None]),
        *({"batch_size": value} for value in [0, 2.5, True]),
        *({"omega": value} for value in [0, -1, np.inf, "large"]),
        {"empty_stage": "fixed"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        run_nonlinear(FiniteClass([[0], [1]]), [1], **setting)


def test_a_bad_class_is_named():
    with pytest.raises(ValueError, match=r"values\[1\]\[0\] is 1.5"):
        FiniteClass([[0], [1.5]])
    with pytest.raises(ValueError, match="pseudo_dimension_bound"):
        FiniteClass([[0]], pseudo_dimension_bound=-1)
    with pytest.raises(ValueError, match="must be a FiniteClass"):
        run_nonlinear([[0], [1]], [1])
    with pytest.raises(ValueError, match="needs a FiniteClass"):
        run_nonlinear(LinearClass([[1]]), [1], width="finite")
    with pytest.raises(ValueError, match="width"):
        run_linear([[1]], [1], width="finite")


@pytest.mark.parametrize(
    "pool",
    [np.zeros((1, 3)), [[1]], np.eye(40)[:3], np.outer(np.linspace(0.1, 1, 60), [0.6, 0.8, 0])],
    ids=["zero row", "one point", "d > T", "low rank"],
)
@pytest.mark.parametrize("width", ["paper", 1])
def test_degenerate_pools_of_one_class_finish(pool, width):
    labels = np.ones(len(pool))
    linear = run_linear(pool, labels, width=width, delta=1)
    for trace in [linear, run_nonlinear(LinearClass(pool), labels, width=width)]:
        confident = any(len(stage.confident) for stage in trace.stages)
        assert trace.classifier.kind == ("pseudo-labels" if confident else "queried-labels")
        assert (trace.predictions == 1).all()


def test_many_equal_rows_need_no_square_matrix():
    pool = np.full((100_000, 2), 0.5)
    tracemalloc.start()
    trace = run_linear(pool, np.ones(len(pool)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(trace.stages[0].confident) > 99_000
    assert peak < len(pool) ** 2 / 100

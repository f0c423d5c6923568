"""A masked value is missing, wherever an array is taken. What lies under the mask is never used."""

from dataclasses import replace

import numpy as np
import pytest

import reference
from reference import FiniteClass, KernelClass, Learner, LinearClass, Model, crowd, pac, run_linear
from tests.reference.classes.test_checked import own_class

POOL = [[1.0], [0.9]]
ROWS = np.ma.array([[1.0], [0.0]], mask=[[0], [1]])
FLAT = np.ma.array([1, 0], mask=[0, 1])
FOUR = np.ma.array(np.ones(4), mask=[0, 1, 0, 0])
TRACE = run_linear(POOL, [1, 0])

TAKERS = {
    "pool": lambda: run_linear(ROWS, [1, 1]),
    "a list of masked rows": lambda: run_linear(list(ROWS), [1, 1]),
    "nested lists": lambda: run_linear([[1], [np.ma.masked]], [1, 1]),
    "problem": lambda: reference.Problem(pool=ROWS),
    "scaling": lambda: reference.scale_to_unit_ball(ROWS),
    "design": lambda: reference.g_optimal_design(ROWS),
    "new points": lambda: TRACE.classifier.predict(ROWS),
    "predictions": lambda: replace(TRACE, predictions=FLAT),
    "values": lambda: FiniteClass(ROWS),
    "truth": lambda: reference.Truth(FLAT),
    "candidates": lambda: reference.select(LinearClass(POOL), FLAT, 0.1),
    "told indices": lambda: Learner.linear(POOL).tell(FLAT, [1, 1]),
    "selector": lambda: run_linear(POOL, [1, 1], select=lambda *_: FLAT),
    "kernel": lambda: KernelClass([[1], [0]], lambda x, z: np.ma.masked_where(x == 0, x) * z.T),
    "diversity": lambda: reference.select(own_class(squared_diversity=lambda _: FOUR), range(4), 0),
    "fit": lambda: reference.run_nonlinear(own_class(fit=lambda *_: Model(FOUR)), np.ones(4)),
    "PAC points": lambda: pac.learn_conjunction(ROWS, [1, 1]),
    "PAC predictions": lambda: pac.minimise_empirical_risk(ROWS, [1]),
    "crowd features": lambda: crowd.fit(ROWS, [[1], [-1]], components=1, sweeps=2, seed=0),
}
LABEL_TAKERS = {
    "array": lambda: run_linear(POOL, FLAT),
    "column": lambda: run_linear(POOL, ROWS),
    "list": lambda: run_linear(POOL, list(FLAT)),
    "words": lambda: run_linear(POOL, np.ma.masked_equal(["a", "?"], "?"), positive="a"),
    "oracle": lambda: run_linear(POOL, lambda indices: FLAT[indices]),
    "told": lambda: Learner.linear(POOL).tell([0, 1], FLAT),
    "problem": lambda: run_linear(POOL, reference.Problem(pool=POOL, labels=FLAT).labels),
    "PAC": lambda: pac.learn_conjunction([[0], [1]], FLAT),
}


@pytest.mark.parametrize("name", TAKERS)
def test_a_masked_value_is_refused_by_row(name):
    with pytest.raises(ValueError, match="row 1 holds a masked value"):
        TAKERS[name]()


@pytest.mark.parametrize("name", LABEL_TAKERS)
def test_a_masked_label_is_missing(name):
    with pytest.raises(ValueError, match=r"labels holds .*None"):
        LABEL_TAKERS[name]()


def test_a_mask_on_nothing_that_is_read_changes_nothing():
    problem = reference.problems.linear(300, 2)
    trace = run_linear(problem.pool, problem.labels, width=1.5)
    unasked = ~np.isin(range(300), np.concatenate([stage.queried for stage in trace.stages]))
    labels = np.ma.array(problem.labels, mask=unasked)
    assert unasked.any()
    assert run_linear(np.ma.array(problem.pool, mask=False), labels, width=1.5) == trace


@pytest.mark.parametrize("form", [np.ma.array, list])
@pytest.mark.parametrize("hidden", [1, np.nan])
def test_in_a_crowd_a_masked_label_is_unobserved(form, hidden):
    def samples(labels):
        return crowd.fit([[1], [-1], [2]], labels, components=1, sweeps=6, seed=0).samples(0)

    masked = np.ma.array([[1, hidden], [-1, 1], [hidden, -1]], mask=[[0, 1], [0, 0], [1, 0]])
    np.testing.assert_array_equal(samples(form(masked)), samples([[1, 0], [-1, 1], [0, -1]]))

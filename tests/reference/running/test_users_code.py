"""A user's kernel, selector, oracle or class may write to what it gets, and may work in float32."""

import numpy as np
import pytest

import reference
from reference import KernelClass, Learner, LinearClass, Model, problems, run_nonlinear
from reference.classes.kernel_features import GaussianKernel
from tests.examples import is_lively

PROBLEM = problems.linear(300, 2)
GAUSSIAN = GaussianKernel(1.0)


def scribbling(function):
    """Compiled code often needs a writable buffer. This also spoils each one after use."""

    def scribbler(*arguments):
        result = function(*arguments)
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                argument[...] = 0
        return result

    return scribbler


class Plain(LinearClass):
    def _model(self, weights):
        return Model(self.features @ weights, weights, margins_at=lambda rows: rows @ weights)


class Scribbler(LinearClass):
    squared_diversity = scribbling(LinearClass.squared_diversity)
    restrict = scribbling(LinearClass.restrict)
    fit = scribbling(LinearClass.fit)
    final_model = scribbling(LinearClass.final_model)

    def _model(self, weights):
        margins_at = scribbling(lambda rows: rows @ weights)
        return Model(self.features @ weights, weights, margins_at=margins_at)


def test_a_kernel_may_write_to_its_arguments():
    found, expected = (
        run_nonlinear(KernelClass(PROBLEM.pool, kernel), PROBLEM.labels, width=1)
        for kernel in (scribbling(GAUSSIAN), GAUSSIAN)
    )
    assert found == expected
    for _ in range(2):
        assert (found.classifier.predict(PROBLEM.pool) == expected.predictions).all()


def test_so_may_a_class_a_selector_and_an_oracle():
    select, oracle = scribbling(reference.select), scribbling(PROBLEM.labels.take)
    select.selection = "greedy"
    expected = run_nonlinear(Plain(PROBLEM.pool), PROBLEM.labels, width=1)
    found = run_nonlinear(
        Scribbler(PROBLEM.pool), oracle, width=1, omega=expected.omega, select=select
    )
    assert is_lively(expected)
    assert found == expected
    assert (found.classifier.predict(PROBLEM.pool) == expected.predictions).all()


def test_so_may_the_fit_of_a_learners_empty_stage():
    learner = Learner.nonlinear(Scribbler([[0.01]]), width=1, empty_stage="repaired", omega=2)
    assert [len(stage.queried) for stage in learner.trace.stages] == [0]


ROUNDED = {
    "float32": (lambda x, z: GAUSSIAN(x, z).astype(np.float32), 1e-6),
    "widened": (lambda x, z: GAUSSIAN(x, z).astype(np.float32).tolist(), 1e-6),
    "throughout": (lambda x, z: np.exp(-(np.float32(x[:, None] - z) ** 2).sum(axis=2) / 2), 2e-6),
    "float16": (lambda x, z: GAUSSIAN(x, z).astype(np.float16), 8e-3),
}


@pytest.mark.parametrize("name", ROUNDED)
def test_a_kernel_is_taken_to_its_own_precision(name):
    kernel, error = ROUNDED[name]
    for seed in range(20):
        pool = np.random.default_rng(seed).uniform(-1, 1, (100, 2))
        features = KernelClass(pool, kernel).features
        assert np.abs(features @ features.T - GAUSSIAN(pool, pool)).max() < error


def test_exact_values_that_fit_in_float32_lose_no_small_direction():
    assert KernelClass([[1, 0], [0, 2**-15]], lambda x, z: x @ z.T).features.shape == (2, 2)


@pytest.mark.parametrize(("precision", "excess"), [(np.float32, 1e-2), (np.float64, 1e-5)])
def test_more_than_rounding_is_still_refused(precision, excess):
    def kernel(left, right):  # a correlation above 1, between rows that no one block holds
        values = np.where(left == right.T, 0.9, 0.9 * (1 + excess))
        return values.astype(precision)

    with pytest.raises(ValueError, match="not positive semidefinite"):
        KernelClass(np.repeat([[0], [1]], 128, axis=0), kernel)

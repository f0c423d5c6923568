"""An input past a limit is refused before it is made dense or factorised."""

import numpy as np
import pytest
import scipy.linalg
from scipy import sparse

import reference
from reference import conformance, counted, crowd
from reference.base.limits import TooLargeError


class NeverDense(sparse.csr_matrix):
    def toarray(self, *_, **__):
        assert 1 in self.shape, "the whole matrix was made dense"
        return super().toarray()


def identity(rows, columns):
    return NeverDense(sparse.eye(rows, columns))


LATE = {
    "points in a design": lambda: reference.g_optimal_design(identity(20_001, 20_000)),
    "dimensions": lambda: reference.compare_designs(identity(2000, 2000), 5),
    "features": lambda: reference.run_linear(identity(1000, 400_000), np.ones(1000)),
    "20,000 features": lambda: conformance.validate_picks(identity(20_000, 20_000), [0]),
    "coefficients": lambda: crowd.fit(
        identity(20_000, 20_000), [[1]], components=1, sweeps=2, seed=0
    ),
}


@pytest.mark.parametrize("cause", LATE)
def test_a_sparse_matrix_is_refused_as_it_is(cause):
    with pytest.raises(TooLargeError, match=cause):
        LATE[cause]()


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_a_design_of_high_rank_is_refused_without_a_factorisation(form, monkeypatch):
    rng = np.random.default_rng(0)
    units = 10.0 ** rng.integers(-30, 30, 120)
    monkeypatch.setattr(scipy.linalg, "qr", lambda *_, **__: pytest.fail("it was factorised"))
    with pytest.raises(TooLargeError, match="41 dimensions or more"):
        reference.g_optimal_design(
            form(rng.normal(size=(200, 41)) @ rng.normal(size=(41, 120)) * units)
        )
    with pytest.raises(pytest.fail.Exception, match="factorised"):
        reference.g_optimal_design(
            form(rng.normal(size=(200, 40)) @ rng.normal(size=(40, 120)) * units)
        )


def test_a_class_too_large_to_expand_is_refused_before_it_is_copied(monkeypatch):
    finite = reference.FiniteClass(np.linspace(0.9, 1, 600)[:, None])
    problem = counted.draw(
        1e6, reference.Problem(function_class=finite, truth=reference.Truth([1])), [1]
    )
    result = counted.run(problem, width=1)
    monkeypatch.setattr(finite, "restrict", lambda _: pytest.fail("it was copied"))
    with pytest.raises(TooLargeError, match="600,000,000 values"):
        counted.expand(result, problem)

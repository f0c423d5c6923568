"""A subclass gets the reference's picks, whatever it overrides."""

import numpy as np
import pytest

import reference
from reference import FiniteClass, LinearClass, fast
from tests.reference.fast.pools import same_picks

POOL = reference.problems.linear(60, 3).pool
TABLE = np.random.default_rng(0).random((4, 60))


class HeavierRidge(LinearClass):
    def squared_diversity(self, queried):
        picked = self.features[queried]
        inverse = np.linalg.inv(5 * np.eye(3) + picked.T @ picked)
        return (self.features @ inverse * self.features).sum(axis=1)


class HalvedWhenRestricted(LinearClass):
    def restrict(self, points):
        return LinearClass(self.features[points] / 2)


class LinearWhenRestricted(FiniteClass):
    def restrict(self, points):
        return LinearClass(POOL[points])


def patched_instance():
    function_class = LinearClass(POOL)
    function_class.squared_diversity = lambda queried: (POOL**2).sum(axis=1) / (1 + len(queried))
    return function_class


@pytest.mark.parametrize(
    "function_class",
    [
        *(kind(POOL) for kind in (HeavierRidge, HalvedWhenRestricted)),
        LinearWhenRestricted(TABLE),
        patched_instance(),
    ],
    ids=lambda one: type(one).__name__,
)
def test_an_override_is_followed(function_class):
    assert same_picks(function_class, 0.2)


def test_a_fit_of_its_own_keeps_the_speed(monkeypatch):
    class OwnFit(LinearClass):
        def fit(self, queried, labels):
            return self._model(np.zeros(3))

    expected = reference.select(LinearClass(POOL), range(60), 0.3).tolist()
    monkeypatch.delattr(reference.classes.selection, "select")
    assert fast.select(OwnFit(POOL), range(60), 0.3).tolist() == expected

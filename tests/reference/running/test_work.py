"""Work inside the limits fits the job, and says how far it is. Steps are counted, never timed."""

from fractions import Fraction

import numpy as np
import pytest

import bounds
import reference
from reference import FiniteClass, KernelClass, LinearClass, diversity_dimension, fast, pac
from reference.base import progress
from reference.classes.kernel_features import GaussianKernel
from reference.diversity.large_tables import LargeTable
from tests import oracles

RNG = np.random.default_rng(0)
NARROW = RNG.uniform(-0.4, 0.4, (20, 6))
WIDE = NARROW @ np.linalg.qr(RNG.normal(size=(300, 6)))[0].T  # the same points, turned
SMALL = FiniteClass(RNG.random((5, 4)))
MEDIUM = FiniteClass(RNG.random((8, 10)))
MANY = FiniteClass(RNG.random((300, 3)))


@pytest.mark.parametrize("runs", [reference, fast])
def test_a_few_wide_points_are_picked_without_a_wide_matrix(runs, monkeypatch):
    labels = np.sign(NARROW[:, 0])
    expected = reference.run_linear(NARROW, labels, width=1)
    sizes, invert = [], np.linalg.inv
    monkeypatch.setattr(
        np.linalg, "inv", lambda matrix: sizes.append(len(matrix)) or invert(matrix)
    )
    found = runs.run_linear(WIDE, labels, width=1)
    assert sum(size > 20 for size in sizes) == 2  # the one stage's fit, and the output
    assert 0 < len(expected.stages[0].queried) < 20
    assert oracles.as_stages(found)[0] == oracles.as_stages(expected)[0]  # d decides the stop
    assert WIDE @ found.stages[0].weights == pytest.approx(NARROW @ expected.stages[0].weights)


def test_dim_of_wide_points_is_found_in_their_span(monkeypatch):
    exact = oracles.dimension(oracles.linear_scores, NARROW[:3], 3)
    sizes, eye = [], np.eye
    monkeypatch.setattr(np, "eye", lambda size: sizes.append(size) or eye(size))
    assert diversity_dimension(LinearClass(WIDE[:3])) == pytest.approx(exact, rel=1e-13)
    assert max(sizes) == 3


def test_exact_dim_spends_fractions_on_the_best_ordering_alone(monkeypatch):
    asked, exact = [], LargeTable.squared_diversity

    def counted(self, counts, points):
        asked.extend(points)
        return exact(self, counts, points)

    monkeypatch.setattr(LargeTable, "squared_diversity", counted)
    diversity_dimension(FiniteClass(np.random.default_rng(1).random((16, 10))))
    assert 10 <= len(asked) < 100  # of 5,120 steps


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0], [1, 3, 0, 2]])
def test_fractions_decide_between_orderings_that_floats_cannot(order):
    tiny = Fraction(1, 10**30)
    row = [Fraction(1, 3) + tiny * step for step in (0, 1, 1, 5)]
    table = [[0] * 4, [row[x] for x in order], [row[x] / 7 for x in order]]
    expected = oracles.dimension(oracles.finite_scores, table, 4)
    assert diversity_dimension(FiniteClass(table)) == expected


LOOPS = {
    "functions compared for Dim's bracket": SMALL.dimension_bracket,
    "blocks of pairs compared": lambda: fast.select(MANY, range(3), 0.5),
    "pairs of functions": lambda: diversity_dimension(MEDIUM),
    "subsets searched": lambda: diversity_dimension(LinearClass(NARROW[:3])),
    "features of the kernel": lambda: KernelClass(NARROW, GaussianKernel(1)),
    "scales tried": lambda: bounds.eluder_dimension(MEDIUM, 0.1),
    "first cuts tried": lambda: bounds.pseudo_dimension(SMALL),
    "clauses tested": lambda: pac.learn_cnf([[0, 1]], [1], 2),
    "terms tried": lambda: pac.learn_dnf([[0, 1]], [1], 2),
}


def activities(work):
    heard = set()
    with progress.listening(lambda activity, *_: heard.add(activity)):
        work()
    return heard


@pytest.mark.parametrize("activity", LOOPS)
def test_a_long_loop_reports(activity, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert activity in activities(LOOPS[activity])


def test_a_quick_loop_is_quiet(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 3600)
    assert not activities(SMALL.dimension_bracket)


def test_the_exact_designs_count_their_subsets(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    heard = []
    with progress.listening(lambda *report: heard.append(report)):
        reference.compare_designs([[1], [0.5], [0.25]], budget=1)
    assert heard[-1] == ("subsets tried for the exact designs", 3, 3)

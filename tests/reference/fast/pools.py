"""Seeded pools and tables that are hard on a short cut, and the comparison that the tests share."""

import numpy as np

import reference
from reference import fast
from reference.problems.synthetic import uniform_in_ball


def unit_rows(rng, size, dimension):
    pool = uniform_in_ball(rng, size, dimension)
    return pool / np.linalg.norm(pool, axis=1, keepdims=True)


def copies(rng, size, dimension):
    return rng.choice(uniform_in_ball(rng, 1 + size // 8, dimension), size)


def all_equal(rng, size, dimension):
    return uniform_in_ball(rng, 1, dimension).repeat(size, axis=0)


def one_hot(rng, size, dimension):
    return rng.choice(np.eye(dimension), size)


def mostly_zero(rng, size, dimension):
    return uniform_in_ball(rng, size, dimension) * (rng.random((size, 1)) < 0.3)


def low_rank(rng, size, dimension):
    basis = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0][: 1 + dimension // 2]
    return uniform_in_ball(rng, size, len(basis)) @ basis * 0.99


def uneven_columns(rng, size, dimension):
    return uniform_in_ball(rng, size, dimension) * 0.3 ** np.arange(dimension)


def uneven_rows(rng, size, dimension):
    return uniform_in_ball(rng, size, dimension) * 10 ** rng.uniform(-4, 0, (size, 1))


def near_ties(rng, size, dimension):
    """Copies whose scores differ by a share of 0, 0.7, 1.4 or 2.1 times the width of a tie."""
    return copies(rng, size, dimension) * (1 - 0.35e-12 * rng.integers(4, size=(size, 1)))


POOLS = [
    uniform_in_ball,
    unit_rows,
    copies,
    all_equal,
    one_hot,
    mostly_zero,
    low_rank,
    uneven_columns,
    uneven_rows,
    near_ties,
]


def random_table(rng, functions, size):
    return rng.random((functions, size))


def binary_table(rng, functions, size):
    return rng.integers(2, size=(functions, size))


def repeated_functions(rng, functions, size):
    return rng.choice(rng.integers(5, size=(3, size)) / 4, functions)


def ramps(rng, functions, size):
    """A pair's gap is the same, up to rounding, wherever neither function is clipped."""
    return np.clip(0.5 + 1.5 * (rng.random(size) - rng.uniform(0.3, 0.7, (functions, 1))), 0, 1)


def near_tie_table(rng, functions, size):
    # A round step would put some gaps exactly on the edge of a tie, where the last bit decides.
    step = 8**-0.5 * 1e-12
    return binary_table(rng, functions, size) * (1 - step * rng.integers(4, size=size))


TABLES = [random_table, binary_table, repeated_functions, ramps, near_tie_table]


def same_picks(function_class, threshold, candidates=None):
    """Asserts that both selectors make the same picks, and returns them."""
    candidates = np.arange(function_class.size) if candidates is None else candidates
    expected = reference.select(function_class, candidates, threshold)
    found = fast.select(function_class, candidates, threshold)
    np.testing.assert_array_equal(found, expected, strict=True)
    return found.tolist()

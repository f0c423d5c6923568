"""Inputs that several test modules share."""

from fractions import Fraction
from itertools import product

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def tables(functions, points, steps=8):
    """Small classes with values in eighths, where ties and repeated points are common."""
    value = st.integers(0, steps).map(lambda step: Fraction(step, steps))
    return st.integers(1, points).flatmap(
        lambda size: st.lists(
            st.lists(value, min_size=size, max_size=size), min_size=1, max_size=functions
        )
    )


def known_classes(n, a):
    """Name, table, Dim, eluder dimension at a scale below a, and pseudo-dimension."""
    singletons = [[a * (x == j) for x in range(n)] for j in range(n)]
    square = a * a
    return [
        ("constants", [[0] * n, [a] * n], sum(square / (1 + k * square) for k in range(n)), 1, 1),
        ("cube", [list(f) for f in product([0, a], repeat=n)], n * square, n, n),
        ("singletons and zero", [*singletons, [0] * n], n * square, n, 1),
        ("singletons", singletons, (n - 1) * square + square / (1 + square), n - 1, 1),
        ("thresholds", [[a * (x < j) for x in range(n)] for j in range(n + 1)], n * square, n, 1),
    ]


def parities(k):
    return [[(mask & x).bit_count() % 2 for x in range(1, 2**k)] for mask in range(2**k)]


def admissible_selector(choose):
    """A selector that lets `choose` pick among the scores of the points above the threshold."""

    def select(function_class, candidates, threshold):
        picks = []
        while True:
            scores = function_class.squared_diversity(np.array(picks, dtype=int))
            allowed = np.setdiff1d(candidates[scores[candidates] > threshold**2], picks)
            if not len(allowed):
                return picks
            picks.append(allowed[choose(scores[allowed])])

    return select


def is_lively(trace):
    """The run got past stage 1 and pseudo-labelled something, so a test on it is not vacuous."""
    return len(trace.stages) >= 2 and any(len(stage.confident) for stage in trace.stages)

"""Boolean formulas evaluated the slow way, and strategies that draw them."""

from itertools import product

import numpy as np
from hypothesis import strategies as st


def cube(variables):
    return np.array(list(product([0, 1], repeat=variables)))


def holds(literal, point):
    return point[literal - 1] == 1 if literal > 0 else point[-literal - 1] == 0


def dnf_labels(terms, points):
    return [any(all(holds(one, point) for one in term) for term in terms) for point in points]


def cnf_labels(clauses, points):
    return [all(any(holds(one, point) for one in group) for group in clauses) for point in points]


def every_term(variables):
    """The 3^n satisfiable conjunctions, and one that is always false."""
    signs = product([-1, 0, 1], repeat=variables)
    terms = [[sign * at for at, sign in enumerate(row, 1) if sign] for row in signs]
    return [*terms, [1, -1]]


def literal_lists(variables, most, least=0):
    literals = [sign * at for at in range(1, variables + 1) for sign in (1, -1)]
    return st.lists(st.sampled_from(literals), min_size=least, max_size=most)


def samples(variables):
    points = cube(variables)
    rows = st.lists(st.integers(0, len(points) - 1), max_size=14)
    return rows.map(lambda chosen: points[np.array(chosen, dtype=int)])

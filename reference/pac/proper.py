"""Learning a k-term DNF by a k-term DNF. Unless RP = NP, no learner does this efficiently.

The exhaustive learner comes first, and then the reason: with three terms, it can colour graphs.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from reference.base.arrays import Mask
from reference.base.frames import column_names
from reference.base.inputs import as_indices, as_whole_number
from reference.base.limits import refuse_above
from reference.base.progress import report_progress
from reference.pac.boolean import (
    DNF,
    Literals,
    as_bits,
    as_labels,
    every_literal,
    some_term_holds,
    truth,
)

COLOURS = 3
MAX_TRIES = 50_000
MAX_CELLS_READ = 1_000_000_000
MAX_VERTICES = 200


def learn_dnf(points: Any, labels: Any, terms: int) -> DNF | None:
    """Return a consistent DNF of at most `terms` (k) terms, or None if there is none.

    Some term must accept the first positive example that none accepts yet. So try each term in
    turn, delete from it the literals that the example falsifies, and go on unless the term now
    accepts a negative example. This misses no solution, and can take exponential time.

    >>> print(learn_dnf([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], terms=2))
    (not x1 and x2) or (x1 and not x2)
    """
    bits = as_bits(points)
    positive = as_labels(labels, len(bits), points)
    as_whole_number(terms, "terms")
    positives, negatives = bits[positive], bits[~positive]
    always_false = every_literal(bits.shape[1])

    tries = 0
    formulas: list[tuple[Literals, ...]] = [()]
    while formulas:
        formula = formulas.pop()
        missed = positives[~some_term_holds(formula, positives)]
        if len(missed) == 0:
            return DNF(bits.shape[1], formula)._named(column_names(points))
        # Unused terms are all alike, so it is enough to try one of them.
        candidates = (*formula, always_false) if len(formula) < terms else formula
        for place, term in reversed(list(enumerate(candidates))):
            tries += 1
            _refuse_a_long_search(tries, bits.size)
            report_progress("terms tried", tries)
            widened = tuple(compress(term, truth(term, missed[:1])[0]))
            if not some_term_holds((widened,), negatives).any():
                formulas.append((*formula[:place], widened, *formula[place + 1 :]))
    return None


def _refuse_a_long_search(tries: int, cells_for_each: int) -> None:
    instead = "use a smaller problem, or learn_dnf_as_cnf if a k-CNF will do"
    refuse_above(tries, MAX_TRIES, of="tries or more", instead=instead)
    refuse_above(tries * cells_for_each, MAX_CELLS_READ, of="cells read or more", instead=instead)


def colour_graph(vertices: int, edges: Any) -> tuple[int, ...] | None:
    """Return a colour 0, 1 or 2 for each vertex so that neighbours differ, or None if none will do.

    `edges` are pairs of vertices, which are numbered from 0.

    >>> colour_graph(3, [(0, 1), (1, 2), (0, 2)])
    (0, 1, 2)
    """
    points, labels = colouring_sample(vertices, edges)
    formula = learn_dnf(points, labels, COLOURS)
    if formula is None:
        return None
    # A term that accepted both ends of an edge would accept that edge's example too.
    accepts = [some_term_holds([term], points[labels]) for term in formula.terms]
    return tuple(np.argmax(accepts, axis=0).tolist())


def colouring_sample(vertices: int, edges: Any) -> tuple[Mask, Mask]:
    """Points and labels that have a consistent 3-term DNF just if the graph is 3-colourable.

    A vertex is a positive example, 0 only there. An edge is a negative one, 0 only at its ends.
    """
    as_whole_number(vertices, "vertices")
    refuse_above(vertices, MAX_VERTICES, of="vertices", instead="use a graph library")
    if not isinstance(edges, Iterable):
        raise ValueError(f"edges must be a list of pairs of vertices, not {edges!r}")
    zeros = [[vertex] for vertex in range(vertices)] + [_ends(edge, vertices) for edge in edges]
    points = np.ones((len(zeros), vertices), dtype=bool)
    for point, places in zip(points, zeros, strict=True):
        point[places] = False
    return points, np.arange(len(zeros)) < vertices


def _ends(edge: Any, vertices: int) -> list[int]:
    try:
        first, second = as_indices(edge, "edge", vertices, repeats=True, any_order=True).tolist()
    except ValueError:
        raise ValueError(
            f"the edge {edge!r} must be a pair of vertices from 0 to {vertices - 1}"
        ) from None
    return [first, second]

"""Why proper learning is hard: a learner of 3-term DNF by 3-term DNF can colour graphs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from reference.pac.boolean import DNF, some_term_holds
from reference.pac.proper import learn_dnf
from reference.support.arrays import Mask
from reference.support.inputs import as_indices, as_whole_number
from reference.support.limits import refuse_above

COLOURS = 3
MAX_VERTICES = 200


def colour_graph(vertices: int, edges: Any) -> tuple[int, ...] | None:
    """A colour 0, 1 or 2 for each vertex, different across each edge; None if there is no way.

    `edges` are pairs of vertices, which are numbered from 0.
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


def colouring_formula(colours: Sequence[int]) -> DNF:
    """The other direction: a colour's term is the conjunction over all other colours' vertices."""
    terms = (
        tuple(vertex + 1 for vertex, own in enumerate(colours) if own != colour)
        for colour in range(COLOURS)
    )
    return DNF(len(colours), tuple(terms))


def _ends(edge: Any, vertices: int) -> list[int]:
    try:
        first, second = as_indices(edge, "edge", vertices, repeats=True).tolist()
    except ValueError:
        raise ValueError(
            f"the edge {edge!r} must be a pair of vertices from 0 to {vertices - 1}"
        ) from None
    return [first, second]

from itertools import combinations, compress, product

import pytest

from reference.pac import colour_graph


def proper(colours, edges):
    return all(colours[one] != colours[other] for one, other in edges)


@pytest.mark.parametrize(
    ("vertices", "colourable"), [(4, 63), pytest.param(5, 958, marks=pytest.mark.thorough)]
)
def test_a_consistent_dnf_exists_just_if_the_graph_is_colourable(vertices, colourable):
    pairs = list(combinations(range(vertices), 2))
    colourings = list(product(range(3), repeat=vertices))
    found = 0
    for present in product([0, 1], repeat=len(pairs)):
        edges = list(compress(pairs, present))
        colours = colour_graph(vertices, edges)
        assert (colours is not None) == any(proper(one, edges) for one in colourings)
        if colours is not None:
            found += 1
            assert colours in colourings
            assert proper(colours, edges)
    assert found == colourable


@pytest.mark.parametrize("rim", [5, 6, 9, 10])
def test_a_wheel_is_colourable_just_if_its_rim_is_even(rim):
    edges = [edge for at in range(rim) for edge in [(at, (at + 1) % rim), (at, rim)]]
    assert (colour_graph(rim + 1, edges) is not None) == (rim % 2 == 0)


def test_a_loop_cannot_be_coloured():
    assert colour_graph(2, [(1, 1)]) is None


@pytest.mark.parametrize("edges", [[(0, 3)], [(0, -1)], [(0, 1, 2)], [0, 1], [("a", "b")], None])
def test_a_bad_edge_is_refused(edges):
    with pytest.raises(ValueError, match="of vertices"):
        colour_graph(3, edges)


def test_a_huge_graph_is_refused():
    with pytest.raises(ValueError, match="limit is 200"):
        colour_graph(10**6, [])

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.pac import learn_rectangle, learn_subset, minimise_empirical_risk
from tests.reference.pac.formulas import cube, samples

# A coarse grid, so that many points lie on an edge.
GRID = list(product(range(5), repeat=2))
SIDES = [(low, high) for low in range(5) for high in range(low, 5)]


def inside(across, up, points):
    return [across[0] <= x <= across[1] and up[0] <= y <= up[1] for x, y in points]


@given(st.sampled_from(SIDES), st.sampled_from(SIDES), st.lists(st.sampled_from(GRID)))
def test_the_learned_rectangle_is_the_intersection_of_all_consistent_ones(across, up, points):
    labels = inside(across, up, points)
    learned = learn_rectangle(np.reshape(points, (-1, 2)), labels)
    assert learned.predict(np.reshape(points, (-1, 2))).tolist() == labels
    consistent = [one for one in product(SIDES, SIDES) if inside(*one, points) == labels]
    common = np.all([inside(*one, GRID) for one in consistent], axis=0) & any(labels)
    assert learned.predict(GRID).tolist() == common.tolist()


def test_rectangles_are_in_the_plane():
    with pytest.raises(ValueError, match="3 columns; it needs 2"):
        learn_rectangle([[0, 0, 0]], [1])
    with pytest.raises(ValueError, match="NaN"):
        learn_rectangle([[0, np.nan]], [1])


@given(st.sets(st.tuples(*[st.integers(0, 1)] * 3)), samples(3))
def test_a_learned_subset_is_the_part_of_the_target_that_was_seen(target, points):
    learned = learn_subset(points, [tuple(point) in target for point in points])
    accepted = cube(3)[learned.predict(cube(3))]
    assert set(map(tuple, accepted)) == target & set(map(tuple, points))


@given(st.lists(st.tuples(*[st.sampled_from([-1, 1])] * 4), min_size=2))
def test_the_minimiser_is_the_first_with_the_fewest_mistakes(rows):
    labels, *predictions = rows
    agreement = [np.dot(row, labels) for row in predictions]
    as_bits = [label > 0 for label in labels]
    assert minimise_empirical_risk(predictions, as_bits) == agreement.index(max(agreement))


@pytest.mark.parametrize(
    ("predictions", "message"),
    [([], "a row for each"), ([[0.5, 1]], "use 0 and 1"), ([[0, 1, 1]], "needs 3")],
)
def test_bad_predictions_are_named(predictions, message):
    with pytest.raises(ValueError, match=message):
        minimise_empirical_risk(predictions, [0, 1])

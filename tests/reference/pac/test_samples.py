"""What every learner does with a sample that is mixed up, or that nothing in its class fits."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

from reference import pac

POINTS = pd.DataFrame({"a": [1, 0, 0, 1], "b": [0, 1, 0, 1]}, index=[3, 0, 2, 1])
LABELS = pd.Series([1, 0, 0, 0], index=POINTS.index)
GROWING = {
    "rectangle": pac.learn_rectangle,
    "conjunction": pac.learn_conjunction,
    "1-CNF": partial(pac.learn_cnf, clause_size=1),
    "DNF as CNF": partial(pac.learn_dnf_as_cnf, terms=1),
}
LEARNERS = GROWING | {
    "subset": pac.learn_subset,
    "DNF": partial(pac.learn_dnf, terms=1),
    "expanded DNF": lambda points, labels: pac.learn_dnf(points, labels, 1).to_cnf(),
}


@pytest.mark.parametrize("name", GROWING)
def test_xor_is_refused(name):
    with pytest.raises(ValueError, match=r"is consistent with this sample.*row 2"):
        GROWING[name](POINTS, [1, 1, 0, 0])


def test_no_subset_gives_one_point_both_labels():
    with pytest.raises(ValueError, match=r"no subset is consistent.*row 2"):
        pac.learn_subset([[0], [1], [1]], [0, 1, 0])


@pytest.mark.parametrize("name", LEARNERS)
def test_labels_in_another_order_are_refused(name):
    with pytest.raises(ValueError, match="another order"):
        LEARNERS[name](POINTS, LABELS.sort_index())
    for labels in (LABELS, LABELS.set_axis(list("wxyz"))):
        assert LEARNERS[name](POINTS, labels).predict(POINTS).tolist() == LABELS.tolist()


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_the_minimiser_refuses_labels_in_another_order(form):
    predictions = form([1 - LABELS, LABELS])
    assert pac.minimise_empirical_risk(predictions, LABELS) == 1
    with pytest.raises(ValueError, match="another order"):
        pac.minimise_empirical_risk(predictions, LABELS.sort_index())


@pytest.mark.parametrize("labels", [LABELS, 0 * LABELS])
@pytest.mark.parametrize("name", LEARNERS)
def test_columns_in_another_order_are_refused_after_a_pickle(name, labels):
    learned = pickle.loads(pickle.dumps(LEARNERS[name](POINTS, labels)))
    with pytest.raises(ValueError, match="same order"):
        learned.predict(POINTS[["b", "a"]])


@pytest.mark.parametrize("name", LEARNERS)
def test_a_strict_error_state_changes_nothing(name):
    points = POINTS * 1e-320 if name == "rectangle" else POINTS
    with np.errstate(all="raise"):
        assert LEARNERS[name](points, LABELS).predict(points).tolist() == LABELS.tolist()

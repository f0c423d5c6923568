"""Whatever learns from a DataFrame takes the next one by position, and warns if its names moved."""

import pickle

import numpy as np
import pandas as pd
import pytest

import reference
from reference import crowd, pac

FRAME = pd.DataFrame({"a": [1, 0, 0, 1], "b": [0, 1, 1, 0]})
LABELS = [1, -1, -1, 1]


def crowd_prediction(frame):
    posterior = crowd.fit(frame, np.c_[LABELS], components=1, sweeps=2, seed=0)
    return lambda points: posterior.predict(points, 0)


def class_prediction(function_class):
    return reference.run_nonlinear(function_class, LABELS).classifier.predict


LEARNERS = {
    "scaling": lambda frame: pickle.loads(
        pickle.dumps(reference.scale_to_unit_ball(frame)[1].apply)
    ),
    "crowd": crowd_prediction,
    "Algorithm 1": lambda frame: reference.run_linear(frame, LABELS).classifier.predict,
    "ridge": lambda frame: (
        reference.fast.run_linear(frame, LABELS, classifier="ridge").classifier.predict
    ),
    "linear class": lambda frame: class_prediction(reference.LinearClass(frame)),
    "kernel class": lambda frame: class_prediction(reference.KernelClass(frame, np.inner)),
    "rectangle": lambda frame: pac.learn_rectangle(frame, LABELS).predict,
    "conjunction": lambda frame: pac.learn_conjunction(frame, LABELS).predict,
    "subset": lambda frame: pac.learn_subset(frame, LABELS).predict,
    "CNF": lambda frame: pac.learn_cnf(frame, LABELS, 1).predict,
    "DNF": lambda frame: pac.learn_dnf(frame, LABELS, 1).predict,
}


@pytest.mark.parametrize("name", LEARNERS)
def test_columns_in_another_order_are_taken_by_position_with_a_warning(name, recwarn):
    apply, swapped = LEARNERS[name](FRAME), FRAME[["b", "a"]]
    by_position = apply(swapped.to_numpy())
    apply(FRAME)
    apply(pd.DataFrame(FRAME.to_numpy()))
    assert not recwarn.list
    with pytest.warns(UserWarning, match="takes 'b' for 'a', 'a' for 'b'"):
        np.testing.assert_array_equal(apply(swapped), by_position)


@pytest.mark.parametrize(("first", "then"), [([0, 1], [1, 0]), (["a", "b"], ["a", "c"])])
def test_numbered_columns_that_moved_and_other_columns_draw_the_warning(first, then):
    _, scaling = reference.scale_to_unit_ball(FRAME.set_axis(first, axis=1))
    with pytest.warns(UserWarning, match=f"'{then[1]}' for '{first[1]}'"):
        scaling.apply(FRAME.set_axis(then, axis=1))

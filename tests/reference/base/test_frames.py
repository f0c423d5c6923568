"""DataFrames and Series go by position, unless their names show a mix-up."""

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
def test_columns_in_another_order_are_refused(name):
    apply = LEARNERS[name](FRAME)
    for same in (FRAME, pd.DataFrame(FRAME.to_numpy())):
        np.testing.assert_array_equal(apply(same), apply(FRAME.to_numpy()))
    with pytest.raises(ValueError, match="column 0 is 'b', but it was 'a'"):
        apply(FRAME[["b", "a"]])


@pytest.mark.parametrize(("first", "then"), [([0, 1], [1, 0]), (["a", "b"], ["a", "c"])])
def test_so_are_numbered_columns_that_moved_and_other_columns(first, then):
    _, scaling = reference.scale_to_unit_ball(FRAME.set_axis(first, axis=1))
    with pytest.raises(ValueError, match="give the same columns"):
        scaling.apply(FRAME.set_axis(then, axis=1))


def test_a_saved_trace_knows_its_columns(tmp_path):
    reference.save_trace(reference.run_linear(FRAME, LABELS), tmp_path / "run.json")
    predict = reference.load_trace(tmp_path / "run.json").classifier.predict
    assert predict(FRAME).tolist() == LABELS
    with pytest.raises(ValueError, match="give the same columns"):
        predict(FRAME[["b", "a"]])


X = pd.DataFrame({"a": [0.9, -0.8, 0.7, -0.6]}, index=[3, 0, 2, 1])
Y = pd.Series([1, 0, 1, 0], index=X.index)
TABLE = pd.DataFrame([[1, 0, 1, 0], [0, 1, 0, 1]], columns=X.index)
PAIRINGS = {
    "pool": lambda y: reference.run_linear(X, y),
    "linear class": lambda y: reference.run_nonlinear(reference.LinearClass(X), y),
    "kernel class": lambda y: reference.run_nonlinear(reference.KernelClass(X, np.inner), y),
    "finite class": lambda y: reference.run_nonlinear(reference.FiniteClass(TABLE), y),
    "oracle": lambda y: reference.run_linear(X, lambda batch: y[y.index.isin(X.index[batch])]),
    "problem": lambda y: reference.Problem(pool=X, labels=y),
    "truth": lambda y: reference.Problem(pool=X, truth=reference.Truth(y)),
}


@pytest.mark.parametrize("name", PAIRINGS)
def test_an_index_in_another_order_is_refused(name):
    PAIRINGS[name](Y)
    with pytest.raises(ValueError, match=r"the same keys as the .*, but in another order"):
        PAIRINGS[name](Y.sort_index())


def test_an_index_with_other_keys_goes_by_position():
    assert reference.run_linear(X, Y.set_axis(list("wxyz"))) == reference.run_linear(X, Y)


def test_the_batch_counts_as_an_index():
    pool, labels = [[0.7], [-0.9], [0.8], [0.1]], pd.Series([1, 0, 1, 1])
    learner = reference.Learner.linear(pool, batch_size=3)
    batch = learner.ask()
    with pytest.raises(ValueError, match="the same keys as the batch"):
        learner.tell(batch, labels[labels.index.isin(batch)])
    answers = pd.DataFrame({"point": batch, "label": labels[batch].to_numpy()})
    learner.tell(answers["point"], answers["label"])
    learner.tell(learner.ask(), labels[learner.ask()])
    assert learner.trace == reference.run_linear(pool, labels, batch_size=3)

"""Sets, blank labels and tensors, wherever an array is taken."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bounds
import reference
from reference import FiniteClass, Learner, LinearClass, conformance, crowd, pac, run_linear

POOL = [[1.0], [0.9], [0.8], [0.7]]
TRACE = run_linear(POOL, [1, 1, 0, 0])

ORDERED = {
    "picks": lambda given: conformance.validate_picks(POOL, given),
    "ordering": lambda given: reference.ordering_sum(LinearClass(POOL), given),
    "told indices": lambda given: Learner.linear(POOL, batch_size=2).tell(given, [1, 0]),
    "told labels": lambda given: Learner.linear(POOL, batch_size=2).tell([0, 1], given),
    "selector": lambda given: run_linear(POOL, [1] * 4, select=lambda *_: given),
    "labels": lambda given: run_linear(POOL[:2], given),
    "oracle": lambda given: run_linear(POOL[:2], lambda _: given),
    "stage": lambda given: replace(TRACE.stages[0], queried=given),
    "truth": lambda given: reference.Truth(given),
    "PAC labels": lambda given: pac.learn_conjunction([[0], [1]], given),
}


@pytest.mark.parametrize("name", ORDERED)
@pytest.mark.parametrize("kind", [set, frozenset])
def test_a_set_is_refused_where_order_matters(name, kind):
    with pytest.raises(ValueError, match="a set, which has no order"):
        ORDERED[name](kind([1, 0]))


def test_a_set_will_do_where_order_does_not_matter():
    linear = LinearClass(POOL)
    assert reference.select(linear, {3, 1}, 0).tolist() == [1, 3]
    assert reference.squared_diversity(linear, {0, 1})[0] == pytest.approx(1 / 2.81)
    assert pac.colour_graph(2, {frozenset([0, 1])}) == (0, 1)
    learner = Learner.linear(POOL, batch_size=1)
    learner.tell({0}, [1])
    assert learner.ask().tolist() == [1]


@pytest.mark.parametrize("blank", ["", " \t", "\N{NBSP}", b"", np.str_(""), "nan", "N/A", "<NA>"])
def test_a_blank_answer_is_missing_and_leaves_the_learner_as_it_was(blank):
    learner = Learner.linear(POOL, batch_size=2, positive="spam")
    before = pickle.dumps(learner)
    with pytest.raises(ValueError, match="missing"):
        learner.tell([0, 1], ["spam", blank])
    assert pickle.dumps(learner) == before
    learner.tell([0, 1], ["spam", "ham"])
    learner.tell([2, 3], ["ham", "spam"])
    assert learner.trace.stages[0].labels.tolist() == [1, -1, -1, 1]
    for labels in (["spam", blank], lambda _: ["spam", blank]):
        with pytest.raises(ValueError, match="missing"):
            run_linear(POOL[:2], labels, positive="spam")


@pytest.mark.parametrize("words", [("+", "-"), ("some", "None"), ("NA", "EU")])
def test_a_dash_none_and_the_positive_label_are_classes_as_in_a_table(words):
    assert run_linear(POOL[:2], words, positive=words[0]).stages[0].labels.tolist() == [1, -1]


@pytest.mark.parametrize("word", ["NA", "?", "null", "missing", "-", "--", " n/a", b"?"])
def test_a_word_for_a_gap_is_refused_and_the_learner_then_takes_the_real_class(word):
    with pytest.raises(ValueError, match="the label is missing"):
        run_linear(POOL, ["spam", word, word, "spam"], positive="spam", batch_size=1)
    learner = Learner.linear(POOL, batch_size=2, positive="spam")
    with pytest.raises(ValueError, match="the label is missing"):
        learner.tell([0, 1], ["spam", word])
    learner.tell([0, 1], ["spam", "ham"])


@pytest.mark.parametrize(("labels", "positive"), [(["spam"] * 4, "spma"), ([1, 1, 1, None], "1")])
def test_a_positive_label_that_never_occurs_is_refused(labels, positive):
    with pytest.raises(ValueError, match="is none of those"):
        run_linear(POOL, labels, positive=positive)


def test_a_unit_row_that_was_bfloat16_runs():
    assert run_linear(np.float32([[0.6015625, 0.80078125]]), [1]).predictions.tolist() == [1]


@pytest.mark.parametrize("kind", [float, object, np.float32])
def test_a_probability_a_rounding_step_outside_is_taken_as_1_or_0(kind):
    above = np.nextafter(np.float32(1), 2) if kind is np.float32 else 0.33 + 0.56 + 0.11
    table = np.array([[above, 0.5], [-1e-17, 0.5]], dtype=kind)
    assert FiniteClass(table).values.tolist() == [[1, 0.5], [0, 0.5]]
    assert reference.diversity_dimension(FiniteClass(table)) == 1
    assert reference.Truth(table[:, 0]).probabilities.tolist() == [1, 0]


@pytest.mark.parametrize("step", [1, 2048])
@pytest.mark.parametrize("form", [list, np.array, lambda rows: pd.DataFrame(rows).assign(x=0.5)])
def test_whole_numbers_that_floats_cannot_tell_apart_are_not_scaled_to_0(step, form):
    rows = [[1_700_000_000_000_000_000 + step * k] for k in range(3)]
    with pytest.raises(ValueError, match="subtract its least value"):
        reference.scale_to_unit_ball(form(rows))
    assert not reference.scale_to_unit_ball(form(rows[:1] * 3))[0].any()


def test_decimals_typed_in_python_are_exact():
    assert bounds.eluder_dimension(FiniteClass([[0.7], [0.8]]), 0.1) == 0
    assert len(bounds.smallest_cover(FiniteClass([[0.7], [0.8]]), 0.1)) == 1


TINY = np.array([[1e-200, 0.5], [0.3, 1e-170], [0.5, -0.5], [-0.9, 1e-5]] * 10)
SIGNS, SMALL = np.sign(TINY[:, 0]), FiniteClass([[0, 1e-200], [1e-170, 0], [1, 0.3]])
UNDERFLOWING = {
    "scaling": lambda: reference.scale_to_unit_ball([[1, 1e-5], [2, 0.5], [3, 0.7]])[0],
    "Algorithm 1": lambda: run_linear(TINY, SIGNS, width=1).classifier.predict(TINY),
    "Algorithm 2": lambda: reference.fast.run_nonlinear(SMALL, [1, -1]).predictions,
    "learner": lambda: Learner.linear(TINY).ask(),
    "Dim": lambda: reference.diversity_dimension(LinearClass(TINY[:4])),
    "judge": lambda: conformance.validate(run_linear(TINY, SIGNS), TINY).conforms,
    "claims": lambda: len(bounds.check(run_linear(TINY, SIGNS), TINY)),
}


@pytest.mark.parametrize("name", UNDERFLOWING)
def test_a_caller_may_have_numpy_raise(name):
    with np.errstate(all="raise"):
        found = UNDERFLOWING[name]()
    np.testing.assert_array_equal(found, UNDERFLOWING[name]())


@pytest.mark.parametrize("take", [FiniteClass, LinearClass, reference.g_optimal_design])
def test_a_blank_among_numbers_is_the_value_that_is_blamed(take):
    with pytest.raises(ValueError, match="row 1 holds '', which is no number"):
        take([[0.5, 0], [0.25, ""]])


class Tensor:
    """It fails as torch's does if it requires a gradient, or holds bfloat16."""

    def __init__(self, error):
        self.error = error

    def __array__(self, *_, **__):
        raise self.error


TAKERS = {
    **ORDERED,
    "pool": lambda given: run_linear(given, [1]),
    "rows": lambda given: run_linear([given, given], [1, 1]),
    "values": FiniteClass,
    "design": reference.g_optimal_design,
    "scaling": reference.scale_to_unit_ball,
    "new points": TRACE.classifier.predict,
    "kernel": lambda given: reference.KernelClass(POOL, lambda *_: given),
    "crowd": lambda given: crowd.fit([[1]], given, components=1, sweeps=2, seed=0),
}


@pytest.mark.parametrize("name", TAKERS)
@pytest.mark.parametrize("error", [RuntimeError("requires grad"), TypeError("BFloat16")])
def test_a_tensor_that_numpy_cannot_read_is_told_how_to_be_converted(name, error):
    with pytest.raises(ValueError, match=rf"\({error}\).*\.detach\(\)\.cpu\(\).*\.float\(\)"):
        TAKERS[name](Tensor(error))


def test_labels_may_be_a_list_of_tensors_with_no_axes():
    class Scalar:
        def __init__(self, value):
            self.shape, self.tolist = (), lambda: value

    assert run_linear(POOL, [Scalar(label) for label in (1, 1, 0, 0)]) == TRACE

"""What a run hands back: frozen, compared by value, and complete about its settings."""

from dataclasses import FrozenInstanceError, fields, replace

import numpy as np
import pytest

from reference import FiniteClass, Learner, Model, Trace, run_linear, run_nonlinear
from reference.diversity.design import Design
from reference.running.ours import OwnWidth
from reference.running.runs import linear_setup
from reference.running.trace import Classifier, Settings, Stage

SETTINGS = {"algorithm": "linear", "size": 2, "delta": 0.1, "width": "paper"}
PAIR = [1.0, -1.0]
RECORDS = {
    "stage": lambda: Stage([0, 1], PAIR, [], []),
    "settings": lambda: Settings(**SETTINGS),
    "trace": lambda: Trace(**SETTINGS, stages=[], weights=PAIR),
    "classifier": lambda: Classifier("pseudo-labels", PAIR),
    "design": lambda: Design(PAIR, 1.0, 0.0, None),
}
PARTS = {
    "model": lambda: Model(np.array(PAIR)),
    "setup": lambda: linear_setup([[1]], delta=0.1, width=1),
    "width": lambda: OwnWidth(float),
}


@pytest.mark.parametrize("name", RECORDS | PARTS)
def test_it_is_frozen(name):
    record = (RECORDS | PARTS)[name]()
    with pytest.raises(FrozenInstanceError):
        setattr(record, fields(record)[0].name, None)


@pytest.mark.parametrize("name", RECORDS)
def test_records_are_compared_by_value(name):
    record = RECORDS[name]()
    assert record == RECORDS[name]()
    assert record != replace(record, **{fields(record)[0].name: [1, 0]})


def test_models_can_be_compared_although_they_hold_arrays():
    first, second = PARTS["model"](), PARTS["model"]()
    assert [first, second].index(second) == 1


@pytest.mark.parametrize("name", ["trace", "classifier"])
def test_the_function_that_predicts_is_neither_compared_nor_shown(name):
    plain = RECORDS[name]()
    predicting = replace(plain, _margins_at=np.sum)
    assert (predicting, repr(predicting)) == (plain, repr(plain))


def test_settings_and_stages_are_given_by_keyword():
    with pytest.raises(TypeError):
        Settings(*SETTINGS.values())
    with pytest.raises(TypeError):
        Trace((), **SETTINGS)


@pytest.mark.parametrize(
    "known", [{"final": "soft-margin"}, {"weights": PAIR}, {"function": 0}], ids=str
)
def test_any_part_of_the_output_makes_a_classifier(known):
    expected = Classifier(known.get("final"), known.get("weights"), known.get("function"))
    assert Trace(**SETTINGS, stages=(), **known).classifier == expected


def test_every_way_to_start_has_the_same_delta():
    pool, table = [[1]], FiniteClass([[0], [1]])
    runs = [run_linear(pool, [1]), run_nonlinear(table, [1])]
    waiting = [Learner.linear(pool).trace, Learner.nonlinear(table).trace]
    assert [trace.delta for trace in runs + waiting] == [0.05] * 4


def test_algorithm_1_records_zero_weights_for_an_empty_stage():
    (stage,) = run_linear([[0.0, 0.0]], [1]).stages
    assert (stage.queried.tolist(), stage.weights.tolist()) == ([], [0, 0])


def test_traces_with_the_same_settings_can_differ():
    trace = RECORDS["trace"]()
    assert trace != replace(trace, stages=[RECORDS["stage"]()])


@pytest.mark.parametrize(("empty_stage", "function"), [("paper", None), ("repaired", 0)])
def test_algorithm_2_records_a_function_for_an_empty_stage_only_if_repaired(empty_stage, function):
    (stage,) = run_nonlinear(FiniteClass([[1]]), [1], empty_stage=empty_stage).stages
    assert (len(stage.queried), stage.function) == (0, function)


@pytest.mark.parametrize(("copies", "weight"), [(1, 0.4), (16, 1)])
def test_final_weights_are_scaled_only_if_they_leave_the_ball(copies, weight):
    # n labels of +1 at x = 1/2 give w = (n/2)/(1 + n/4).
    assert run_linear([[0.5]] * copies, [1] * copies).weights == pytest.approx([weight])


def test_own_widths_that_remember_their_answers_are_told_apart():
    assert len({OwnWidth(float), OwnWidth(float)}) == 2

import io
import math
import pickle

import numpy as np
import pytest

import reference
from reference import Learner, problems, run_linear, run_nonlinear
from reference.base import pickles
from tests.examples import is_lively

LINEAR, RAMPS, BUMPS = problems.linear(300, 2), problems.ramps(400), problems.bumps(500)


@pytest.mark.parametrize(
    ("start", "run", "subject", "labels", "width"),
    [
        (Learner.linear, run_linear, LINEAR.pool, LINEAR.labels, 1.5),
        (Learner.nonlinear, run_nonlinear, RAMPS.function_class, RAMPS.labels, 3),
        (Learner.nonlinear, run_nonlinear, BUMPS.function_class, BUMPS.labels, 1),
    ],
)
def test_pickling_at_every_step_gives_the_unbroken_run(start, run, subject, labels, width):
    learner = start(subject, width=width, batch_size=25)
    while not learner.done:
        assert learner.trace.classifier is None
        batch = learner.ask()[::-1]
        learner = pickle.loads(pickle.dumps(learner))
        learner.tell(batch, labels[batch])
    trace = pickle.loads(pickle.dumps(learner)).trace
    assert is_lively(trace)
    assert trace == run(subject, labels, width=width, batch_size=25)
    assert not trace.stages[0].queried.flags.writeable


def test_picks_are_positions_in_the_original_pool():
    learner, asked = Learner.linear([[1], [0.5], [0.9]], batch_size=1), []
    while not learner.done:
        asked += learner.ask().tolist()
        learner.tell(learner.ask(), [1])
    assert asked == [0, 2, 1]


def test_a_short_batch_then_an_empty_one():
    learner = Learner.linear([[1], [1]], batch_size=5)
    learner.ask()[:] = 9
    assert learner.ask().tolist() == learner.ask().tolist() == [0, 1]
    learner.tell([0, 1], [1, -1])
    finished = learner.trace
    learner.tell(learner.ask(), [])
    assert (learner.done, learner.ask().tolist(), learner.trace) == (True, [], finished)


@pytest.mark.parametrize(
    ("indices", "labels", "cause"),
    [
        ([2, 4], [1, 1], "4, which is not in the batch"),
        ([0, 1], [1, 1], "0, which is not in the batch"),
        ([2, 2], [1, 1], "twice"),
        ([2, 3], [1], "needs 2"),
        ([2], [1], "1 of the batch's 2"),
        ([2, 3], [1, 0], "only two values"),
        ([2, 3], [1, "yes"], "positive="),
        ([2, 3], [1, np.nan], "nan"),
    ],
)
def test_a_bad_answer_leaves_the_learner_unchanged(indices, labels, cause):
    learner = Learner.linear(np.ones((6, 1)), batch_size=2)
    learner.tell([0, 1], [1, -1])
    before = pickle.dumps(learner)
    with pytest.raises(ValueError, match=cause):
        learner.tell(indices, labels)
    assert pickle.dumps(learner) == before


def test_an_interrupted_selection_loses_no_state():
    calls = []

    def select(function_class, candidates, threshold):
        calls.append(threshold)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return candidates[:1]

    learner = Learner.linear([[0.1]] * 3, select=select)
    with pytest.raises(KeyboardInterrupt):
        learner.tell([0], [1])
    learner.tell([0], [1])
    assert (len(learner.trace.stages), learner.ask().tolist()) == (1, [1])


def test_a_random_fit_is_made_once_for_each_stage():
    class Noisy(reference.LinearClass):
        def fit(self, queried, labels):
            fits.append(rng.normal(scale=0.1, size=self.size))
            return reference.Model(super().fit(queried, labels).margins + fits[-1])

    problem = reference.problems.linear(600, 2)
    rng, fits = np.random.default_rng(0), []
    expected = reference.run_nonlinear(Noisy(problem.pool), problem.labels, width=1, omega=1)
    rng, fits = np.random.default_rng(0), []
    learner = Learner.nonlinear(Noisy(problem.pool), width=1, omega=1)
    while not learner.done:
        learner.tell(learner.ask(), problem.labels[learner.ask()])
    assert len(fits) == len(expected.stages) > 2
    assert learner.trace == expected


def modules_named_in(data):
    named = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(module)
            return super().find_class(module, name)

    Listing(io.BytesIO(data)).load()
    return {module for module in named if module.split(".")[0] in {"reference", "bounds"}}


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("select", [None, reference.select, reference.fast.select])
@pytest.mark.parametrize("family", ["linear", "ramps", "bumps"])
def test_a_pickle_names_no_module_of_ours_but_reference(family, select, protocol):
    sizes = (200, 2) if family == "linear" else (200,)
    problem = getattr(reference.problems, family)(*sizes)
    start = Learner.linear if family == "linear" else Learner.nonlinear
    learner = start(problem.function_class or problem.pool, width=math.sqrt, select=select)
    while not learner.done:
        assert modules_named_in(pickle.dumps(learner, protocol)) == {"reference"}
        learner.tell(learner.ask(), problem.labels[learner.ask()])
    assert modules_named_in(pickle.dumps(learner, protocol)) == {"reference"}


def test_a_pickle_of_a_later_version_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(pickles, "VERSION", pickles.VERSION + 1)
        data = pickle.dumps(Learner.linear([[1.0]]))
    with pytest.raises(ValueError, match="upgrade poolproof"):
        pickle.loads(data)

"""A final model that contradicts its pseudo-labels is told so, and one that has to is not."""

from dataclasses import replace

import numpy as np
import pytest

import bounds
import reference
from reference import FiniteClass, Trace, counted, problems
from reference.classes.linear import RidgeClass
from reference.running.trace import Stage


def verdict(trace, problem):
    (row,) = bounds.claim("final-model").evaluate(trace, problem)
    return row.status


def pseudo_labelling(function_class, labels, algorithm):
    """A trace that gives these pseudo-labels, and the class's own final model for them."""
    every, none = np.arange(len(labels)), np.arange(0)
    kind, model = function_class.final_model(every, np.array(labels), none, none)
    final = {"final": kind, "weights": model.weights, "function": model.function}
    stages = [Stage(none, none, every, labels)]
    return Trace(algorithm=algorithm, size=len(labels), delta=0.1, width=1, stages=stages, **final)


def test_a_negated_classifier_is_told_so_without_any_truth():
    problem = problems.linear(3000, 2)
    trace = reference.fast.run_linear(problem.pool, problem.labels)
    assert verdict(trace, problem.pool) == "holds"
    for change in [
        {"weights": -trace.weights},
        {"weights": -trace.weights, "final": None},
        {"weights": -trace.weights, "final": "soft-margin"},
        {"weights": 0 * trace.weights},
        {"predictions": -trace.predictions},
    ]:
        report = bounds.check(replace(trace, **change), problem.pool)
        assert not report.ok
        assert "own pseudo-labels" in str(report)


def test_a_counted_run_is_told_so_too():
    problem = counted.ladder(1e12, 2, rungs=4)
    result = counted.run(problem)
    (row,) = bounds.claim("final-model").evaluate(replace(result, weights=-result.weights), problem)
    assert row.observed == sum(stage.confident.sum() for stage in result.stages)
    assert (row.status, verdict(result, problem)) == ("violated", "holds")


@pytest.mark.parametrize("final", ["soft-margin", None])
def test_a_soft_margin_may_contradict_most_pseudo_labels(final):
    pool = [[1.0], [0.1], [0.1]]
    trace = replace(pseudo_labelling(RidgeClass(pool), [1, -1, -1], "linear"), final=final)
    assert trace.weights[0] > 0
    assert verdict(trace, pool) == "holds"
    assert verdict(replace(trace, weights=-trace.weights), pool) == "violated"


def test_a_finite_class_may_contradict_as_few_as_it_must():
    function_class = FiniteClass([[0, 0, 1], [0, 1, 1], [1, 0, 1]])
    trace = pseudo_labelling(function_class, [1, 1, 1], "nonlinear")
    found = [verdict(replace(trace, function=row), function_class) for row in range(3)]
    assert found == ["violated", "holds", "holds"]

"""Traces with settings that are not the paper's: their files, and what the judge makes of them."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product

import jsonschema
import numpy as np
import pytest

import bounds
from reference import KernelClass, LinearClass, Problem, problems, run_linear, run_nonlinear
from reference.classes.kernel_features import GaussianKernel
from reference.classes.linear import RidgeClass
from reference.conformance import validate
from reference.files.cases import Case
from reference.files.formats import schema
from reference.files.traces import trace_from_json, trace_to_json
from reference.judge import rules
from reference.judge.verdict import NOT_JUDGED
from reference.running.ours import narrow_width
from reference.running.trace import Settings
from tests.rough_runs import rough_run

PROBLEM = problems.linear(600, 2)


def run(**settings):
    return run_linear(PROBLEM.pool, PROBLEM.labels, **settings)


@cache
def rough_runs():
    """Each with its pool, the plain refit c, and whether a constraint moved w away from c."""
    found = []
    for trace, pool in map(rough_run, range(30)):
        picked = pool[np.concatenate([stage.queried for stage in trace.stages])]
        labels = np.concatenate([stage.labels for stage in trace.stages])
        refit = np.linalg.solve(np.eye(2) + picked.T @ picked, labels @ picked)
        turn = abs(np.linalg.det([refit / np.linalg.norm(refit), trace.weights]))
        found.append((trace, pool, refit, turn > 0.01 * np.linalg.norm(trace.weights)))
    return found


@pytest.mark.parametrize(
    ("settings", "version"),
    [
        ({"width": 1, "classifier": "svm"}, 1),
        ({"width": "narrow"}, 2),
        ({"width": lambda stage: 1 + stage / 7}, 2),
        ({"width": 1, "classifier": "ridge"}, 2),
    ],
)
def test_only_a_trace_that_uses_something_new_is_of_version_2(settings, version):
    document = trace_to_json(trace := run(**settings))
    assert document["version"] == version
    assert ("final_rule" in document) == (settings.get("classifier") == "ridge")
    jsonschema.validate(document, schema("trace"))
    assert trace_from_json(document) == trace
    assert validate(document, PROBLEM)
    if version == 2:
        with pytest.raises(ValueError, match="version must be 2 with this width or final_rule"):
            trace_from_json(document | {"version": 1})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": [1.0]}, "with one entry for each stage, not 1"),
        ({"width": [1.0, 0, 1.0]}, "width.list.1: Input should be greater than 0"),
        ({"final_rule": "lasso"}, "final_rule: Input should be"),
    ],
)
def test_a_malformed_setting_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        trace_from_json(trace_to_json(run(width=lambda _: 1)) | change)


def test_the_judges_narrow_width_is_the_references():
    for size, d, delta, stage in product([1, 10**9], [1, 2, 30, 3000], [1, 0.05, 1e-200], [1, 9]):
        settings = Settings(algorithm="linear", size=size, delta=delta, width="narrow")
        found = rules.width(settings, RidgeClass(np.zeros((1, d))), stage)
        assert found == pytest.approx(
            narrow_width(stage, size=size, delta=delta, dimension=d), 1e-12
        )


def without_thresholds(trace, **changes):
    return replace(trace, stages=[replace(s, threshold=None) for s in trace.stages], **changes)


def test_a_run_under_another_width_than_it_names_is_rejected_by_its_picks():
    def first_term(stage):
        return narrow_width(stage, size=600, delta=0.05, dimension=None)

    assert not validate(without_thresholds(run(width=first_term), width="narrow"), PROBLEM)
    assert not validate(without_thresholds(run(width="narrow"), width="paper"), PROBLEM)
    own = run(width=lambda stage: 1 + stage / 4)
    verdict = validate(without_thresholds(own, width=own.width[:1] * len(own.width)), PROBLEM)
    assert verdict.stage == 2
    assert validate(replace(own, width=own.width[1:]), PROBLEM).rule == "format"


def test_a_kernel_run_has_the_first_term_and_no_other_class_has_any():
    pool, labels = PROBLEM.pool[:60], PROBLEM.labels[:60]
    kernel = KernelClass(pool, GaussianKernel(3.0))
    assert validate(run_nonlinear(kernel, labels, width="narrow"), kernel)
    other = replace(run_nonlinear(LinearClass(pool), labels), width="narrow")
    for judge in (validate, bounds.check):
        with pytest.raises(ValueError, match="needs Algorithm 1 or a"):
            judge(other, pool)


def test_a_case_calls_for_the_papers_classifier():
    case = Case(id="one", algorithm="linear", width=1, pool=PROBLEM.pool, labels=PROBLEM.labels)
    assert validate(run(width=1, classifier="ridge"), case).rule == "settings"


def test_every_kind_of_ridge_run_conforms_with_whatever_part_of_its_output():
    kinds = Counter()
    for trace, pool, _, binds in rough_runs():
        stages = [replace(stage, weights=None) for stage in trace.stages]
        assert validate(replace(trace, weights=trace.weights * 7), pool)
        assert validate(replace(trace, stages=stages, weights=None, final=None), pool)
        single = replace(trace, weights=trace.weights.astype(np.float32))
        assert validate(single, pool, tolerance="float32")
        kinds[trace.final, binds] += 1
    assert min(kinds["plain-ridge", False], kinds["consistent-ridge", True]) >= 2


def test_a_ridge_prediction_that_may_go_either_way_without_weights_is_said_to():
    trace, pool, _, _ = next(one for one in rough_runs() if one[3])
    across = np.array([-trace.weights[1], trace.weights[0]])
    # One more point, too short to be picked or pseudo-labelled, lies on the classifier's boundary.
    pool = np.vstack([pool, 1e-6 * across / np.linalg.norm(across)])
    for prediction in (-1, 1):
        predictions = np.append(trace.predictions, prediction)
        longer = replace(trace, size=len(pool), predictions=predictions, weights=None)
        verdict = validate(longer, pool)
        assert verdict, verdict
        assert NOT_JUDGED in str(verdict)


def test_weights_that_are_turned_by_a_degree_are_rejected():
    turn = np.array([[1, 0.017], [-0.017, 1]])
    for (trace, pool, _, _), matrix in product(rough_runs(), (turn, turn.T, -np.eye(2))):
        wrong = replace(trace, weights=matrix @ trace.weights, predictions=None)
        assert validate(wrong, pool).rule == "final-model"


def test_the_plain_refit_is_rejected_where_a_constraint_binds():
    for trace, pool, refit, _ in filter(lambda one: one[3], rough_runs()):
        wrong = replace(trace, weights=refit, predictions=None)
        assert validate(wrong, pool).rule == "final-model"
        assert not validate(replace(wrong, final="plain-ridge"), pool)


def test_the_kind_must_say_whether_a_hyperplane_fits():
    for trace, pool, _, _ in rough_runs():
        other = "plain-ridge" if trace.final == "consistent-ridge" else "consistent-ridge"
        assert validate(replace(trace, final=other), pool).rule == "final-kind"


def test_a_ridge_run_may_not_keep_a_pseudo_label_against_its_model():
    for trace, pool, _, _ in filter(lambda one: one[0].final == "plain-ridge", rough_runs()):
        kept = trace.predictions.copy()
        for stage in trace.stages:
            kept[stage.confident] = stage.pseudo_labels
        for weights in (trace.weights, None):
            wrong = replace(trace, predictions=kept, weights=weights)
            assert validate(wrong, pool).rule == "predictions"


def test_neither_classifier_passes_for_the_other():
    svm, ridge = run(width=2), run(width=2, classifier="ridge")
    assert validate(replace(svm, final_rule="ridge", final=None), PROBLEM).rule == "final-model"
    assert validate(replace(ridge, final_rule="svm", final=None), PROBLEM).rule == "final-model"


class Scribbler:
    """A user's class that, like much compiled code, writes to the arrays that it is handed."""

    def __init__(self, inner):
        self.inner, self.size, self.pseudo_dimension_bound = inner, inner.size, 2
        self.squared_diversity = inner.squared_diversity
        self.dimension_bracket = inner.dimension_bracket

    def restrict(self, points):
        return Scribbler(self.inner.restrict(points))

    def fit(self, *arrays):
        return self._spoiling(self.inner.fit(*arrays), arrays)

    def final_model(self, *arrays):
        return self._spoiling(self.inner.final_model(*arrays), arrays)

    def _spoiling(self, result, arrays):
        for array in arrays:
            array[...] = 0
        return result


def test_the_judge_and_the_claims_hand_a_users_class_copies():
    own = Scribbler(LinearClass(PROBLEM.pool))
    problem = Problem(function_class=own, labels=PROBLEM.labels, truth=PROBLEM.truth)
    trace = run_nonlinear(own, PROBLEM.labels, width=2)
    assert validate(trace, problem)
    assert {row.status for row in bounds.check(trace, problem) if row.id == "lemma-17"} == {"holds"}

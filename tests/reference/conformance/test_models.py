"""Fits and final classifiers, for every kind of class."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from reference.classes import least_squares, svm
from reference.classes.kernel_features import GaussianKernel
from reference.conformance import case_strategy, validate
from reference.judge import optima
from reference.judge.final import judge_final
from reference.judge.rules import TOLERANCES, Replay
from reference.judge.verdict import NOT_JUDGED, BrokenRuleError
from reference.running.trace import Stage
from tests.reference.conformance.harness import CASES, solved, with_stage


def without_models(trace):
    stages = [replace(stage, weights=None, function=None) for stage in trace.stages]
    return replace(trace, stages=stages, weights=None, function=None)


def predicted_by(weights, trace, pool):
    predictions = np.where(pool @ weights >= 0, 1, -1)
    for stage in trace.stages:
        predictions[stage.confident] = stage.pseudo_labels
    return replace(trace, weights=weights, predictions=predictions)


def turned(weights, angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) @ weights


class OwnClass:
    """A user's class: it has the protocol's methods, and no base that the judge knows."""

    def __init__(self, values):
        self.inner = reference.FiniteClass(values)
        self.size, self.pseudo_dimension_bound = self.inner.size, 2
        for name in ("squared_diversity", "fit", "final_model", "dimension_bracket", "restrict"):
            setattr(self, name, getattr(self.inner, name))


CLASSES = {
    "linear": reference.LinearClass,
    "kernel": lambda pool: reference.KernelClass(pool, GaussianKernel(2.0)),
    "own": lambda pool: OwnClass(
        (1 + np.array([turned([1, 0], a) for a in range(6)]) @ pool.T) / 2
    ),
}


@pytest.mark.parametrize("kind", CLASSES)
def test_algorithm_2_is_judged_on_every_kind_of_class(kind):
    case = CASES["linear-ball"]
    function_class = CLASSES[kind](case.pool)
    problem = reference.Problem(function_class=function_class, labels=case.labels)
    trace = reference.run_nonlinear(function_class, case.labels, width=0.8, omega=0.5)
    at, stage = next((i, s) for i, s in enumerate(trace.stages) if len(s.confident) > 1)
    assert validate(trace, problem)
    assert validate(without_models(trace), problem)
    assert ("the class's own" in str(validate(trace, problem))) == (kind == "own")

    other = {"function": 5 - stage.function} if kind == "own" else {"weights": stage.weights * 0.99}
    edits = {
        "fit": other,
        "stage-ended-early": {"queried": stage.queried[:-1], "labels": stage.labels[:-1]},
        "confident-missing": {"confident": [], "pseudo_labels": []},
        "pseudo-labels": {"pseudo_labels": -stage.pseudo_labels},
    }
    for rule, edit in edits.items():
        assert validate(with_stage(trace, at, **edit), problem).rule == rule
    negated = replace(trace, predictions=-trace.predictions)
    assert validate(negated, problem).rule == "predictions"
    assert validate(replace(trace, final="queried-labels"), problem).rule == "final-kind"


@pytest.mark.parametrize("kind", ["linear", "kernel"])
@given(case=case_strategy("linear"), empty_stage=st.sampled_from(["paper", "repaired"]))
def test_the_reference_conforms_on_generated_pools(kind, case, empty_stage):
    function_class = CLASSES[kind](case.pool)
    settings = {"width": case.width, "omega": 0.1, "empty_stage": empty_stage}
    trace = reference.run_nonlinear(function_class, case.labels, **settings)
    assert validate(trace, function_class)
    assert validate(without_models(trace), function_class)


def test_any_least_squares_fit_in_the_ball_will_do():
    # Stage 2 queries two points on the first axis, with opposite labels. The second weight is free.
    linear = reference.LinearClass([[0.95, 0.0], [0.95, 0.0], [0.0, 0.6]])
    trace = reference.run_nonlinear(linear, [1, -1, 1], width=0.39, omega=0.5)
    trace = replace(trace, final=None, weights=None, predictions=None)
    assert [len(stage.queried) for stage in trace.stages] == [0, 2]
    tilted = with_stage(trace, 1, weights=[0, 0.9], confident=[2], pseudo_labels=[1])
    assert validate(tilted, linear)
    assert NOT_JUDGED not in str(validate(tilted, linear))
    verdict = validate(without_models(tilted), linear)
    assert verdict
    assert f"{NOT_JUDGED} some pseudo-labels" in str(verdict)
    assert validate(with_stage(tilted, 1, weights=[0, 1.01]), linear).rule == "fit"
    assert validate(with_stage(tilted, 1, weights=[0.01, 0.9]), linear).rule == "fit"
    assert validate(with_stage(tilted, 1, weights=[0, 0.5]), linear).rule == "confident-extra"
    assert validate(with_stage(trace, 0, weights=[0, 0.1]), linear).rule == "fit"


def test_one_minimiser_must_explain_the_whole_confident_set():
    finite = reference.FiniteClass([[0.8, 0.76, 0.74], [0.8, 0.74, 0.76], [0.4, 0.76, 0.76]])
    trace = reference.run_nonlinear(finite, [1, 1, 1], width=1, omega=1)
    trace = replace(without_models(trace), final=None, predictions=None)
    for confident, function, conforms in [
        ([1], None, True),
        ([2], None, True),
        ([1, 2], None, False),
        ([], None, False),
        ([2], 1, True),
        ([2], 0, False),
        ([1, 2], 2, False),
        ([1], 3, False),
    ]:
        change = {"confident": confident, "pseudo_labels": [1] * len(confident)}
        edited = with_stage(trace, 1, function=function, **change)
        assert validate(edited, finite).conforms == conforms, (confident, function)


@pytest.mark.parametrize("name", ["linear-ball", "linear-not-separable", "linear-long-final-fit"])
def test_the_final_weights_count_by_direction(name):
    case, trace = solved(name)
    for scale in (1e-200, 0.3, 1e200):
        assert validate(replace(trace, weights=scale * trace.weights), case)
    for weights in (-trace.weights, 0 * trace.weights, turned(trace.weights, 0.2), [1.0]):
        assert validate(replace(trace, weights=weights), case).rule == "final-model"


def test_the_svm_may_differ_as_solvers_do_and_no_more():
    case, trace = solved("linear-ball")
    for angle, conforms in ((6e-5, True), (-6e-5, True), (0.01, False), (-0.01, False)):
        moved = predicted_by(turned(trace.weights, angle), trace, case.pool)
        assert validate(moved, case).conforms == conforms


@pytest.mark.parametrize("name", ["linear-ball", "linear-not-separable", "finite-final-apart"])
def test_predictions_without_their_model_need_one_that_explains_them(name):
    case, trace = solved(name)
    assert validate(without_models(trace), case)
    for point, prediction in [(trace.stages[1].queried[0], None), (0, 0)]:
        predictions = trace.predictions.copy()
        predictions[point] = -predictions[point] if prediction is None else prediction
        verdict = validate(replace(without_models(trace), predictions=predictions), case)
        assert (verdict.rule, verdict.point) == ("predictions", point)


def test_no_flipped_prediction_of_a_soft_margin_passes_in_silence():
    case, trace = solved("linear-not-separable")
    assert NOT_JUDGED not in str(validate(trace, case))
    passes = 0
    for point in np.argsort(np.abs(case.pool @ trace.weights))[:12]:
        predictions = trace.predictions.copy()
        predictions[point] *= -1
        flipped = replace(trace, predictions=predictions)
        assert validate(flipped, case).rule == "predictions"
        if verdict := validate(without_models(flipped), case):
            assert any(note.startswith(f"{NOT_JUDGED} some predictions") for note in verdict.notes)
            passes += 1
    assert passes


@pytest.mark.parametrize("name", ["linear-ball", "linear-many-stages", "finite-ramps"])
def test_a_run_without_its_models_is_judged_fully_if_no_point_is_in_doubt(name):
    case, trace = solved(name)
    assert NOT_JUDGED not in str(validate(without_models(trace), case))


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-7, 1e-9, 1e-12, 0])
def test_the_references_svm_is_accepted_however_narrow_the_margin(gap):
    linear = reference.LinearClass([[0.6, gap], [0.6, -gap], [0.3, 2 * gap]])
    stage = Stage(queried=[], labels=[], confident=[0, 1, 2], pseudo_labels=[1, -1, 1])
    kind, model = linear.final_model(stage.confident, stage.pseudo_labels, [], [])
    output = {"stages": [stage], "final": kind, "weights": model.weights}
    trace = reference.Trace(algorithm="linear", size=3, delta=0.05, width=1.0, **output)
    replay = Replay(trace, linear, TOLERANCES["float64"])
    judge_final(replay, trace)
    with pytest.raises(BrokenRuleError):
        judge_final(replay, replace(trace, weights=[-1.0, 0.0]))


def test_the_widest_margin_is_found_among_many_equal_rows():
    signed = np.vstack([np.tile([[1.0, 0.0], [0.0, 0.9]], (50_000, 1)), [[-0.6, 0.8]]])
    assert optima.widest_separator(signed).direction == pytest.approx(np.array([1, 2]) / np.sqrt(5))


@pytest.mark.parametrize("seed", range(4))
def test_the_judges_optima_are_as_good_as_a_conic_solvers(seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-1, 1, (300, 4)) * [0.5, 0.5, 0.1, 0.01]
    clean = np.sign(points @ random.normal(size=4))
    noisy = clean * random.choice([1, -1], 300, p=[0.9, 0.1])

    signed = clean[:, None] * points
    ours = optima.widest_separator(signed).direction
    assert (signed @ ours).min() == pytest.approx((signed @ svm.hard_margin(signed)).min(), 1e-4)
    signed = noisy[:, None] * points
    best = optima.hinge_objective(signed, theirs := svm.soft_margin(signed))
    weights, multipliers = optima.least_hinge(signed)
    assert optima.hinge_objective(signed, weights) == pytest.approx(best, 1e-5)
    assert best * (1 - 1e-4) < optima.hinge_bound(signed, multipliers) <= best
    assert optima.at_best_scale(signed, 7 * theirs) == pytest.approx(theirs, 1e-3)
    expected = least_squares.least_squares_in_ball(points, noisy)
    assert optima.in_ball(points, noisy)[0] == pytest.approx(expected)

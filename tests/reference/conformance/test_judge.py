import copy
import inspect
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import reference
from reference import algorithm_1, algorithm_2
from reference.classes import finite, linear
from reference.conformance import case_strategy, validate
from reference.conformance.cases import reference_trace
from reference.conformance.programs import as_program, try_case
from reference.files.traces import trace_to_json
from reference.judge import rules
from reference.running import ours
from reference.running.trace import Settings
from tests.reference.conformance.harness import CASES, required_only, solved, with_stage


@given(case_strategy())
def test_the_reference_conforms_on_generated_cases(case):
    assert validate(reference_trace(case), case).conforms


@pytest.mark.parametrize("name", ["linear-ball", "finite-ramps"])
def test_every_form_of_trace_and_problem_gives_the_same_answer(name):
    case, trace = solved(name)
    problem = case.problem()
    bare = problem.function_class or case.pool
    short = replace(trace, stages=trace.stages[:-1])
    for subject in (case, case.to_json(), problem, bare):
        for form in (lambda t: t, trace_to_json, required_only):
            assert validate(form(trace), subject)
            assert validate(form(short), subject).rule == "stopped-early"


def test_the_judges_widths_are_the_published_values():
    one = Settings(algorithm="linear", size=10_000, delta=0.05, width="paper")
    two = replace(one, algorithm="nonlinear", pseudo_dimension=2)
    assert rules.width(one, None, 1) == pytest.approx(6.2138982, abs=1e-7)
    assert rules.threshold(one, None, 1) == pytest.approx(0.08046479, abs=1e-8)
    assert rules.width(two, None, 2) ** 2 == pytest.approx(388.93215, abs=1e-5)


@pytest.mark.parametrize("name", ["linear-printed-line", "finite-union-run", "finite-printed-run"])
def test_the_judge_calls_none_of_the_references_rules(name, monkeypatch):
    case, trace = solved(name)
    for owner in (finite.FiniteClass, linear.RidgeClass):
        for method in ("squared_diversity", "fit", "final_model"):
            monkeypatch.setattr(owner, method, lambda *_: 1 / 0)
    plain = [*vars(algorithm_1).values(), *vars(algorithm_2).values(), ours.finite_width]
    for function in plain:
        if inspect.isfunction(function) and function.__module__.startswith("reference."):
            monkeypatch.setattr(function, "__code__", (lambda *_, **__: 1 / 0).__code__)
    assert validate(trace, case)


def test_a_verdict_places_the_fault_and_gives_both_values():
    pool = [[0.9, 0.0], [0.0, 0.8], [0.7, 0.0]]
    trace = reference.run_linear(pool, [1, 1, 1], width=1.5)
    assert trace.stages[0].queried.tolist() == [0, 1, 2]
    verdict = validate(with_stage(trace, 0, queried=[0, 2, 1]), pool)
    assert not verdict
    assert (verdict.rule, verdict.stage, verdict.step, verdict.point) == (
        "pick-not-greedy",
        1,
        2,
        2,
    )
    assert (verdict.found, verdict.allowed) == pytest.approx((0.49 / 1.81, 0.64))
    assert "pick-not-greedy, stage 1, step 2" in str(verdict)
    assert "point 1 has 0.64" in str(verdict)


def test_a_pass_gives_its_deviation_and_says_what_it_did_not_see():
    pool = [[0.9 * (1 - 1e-4), 0.0], [0.0, 0.9]]
    trace = required_only(with_stage(reference.run_linear(pool, [1, 1]), 0, queried=[0, 1]))
    assert validate(trace, pool, tolerance=1e-4).rule == "pick-not-greedy"
    verdict = validate(trace, pool, tolerance=3e-4)
    assert verdict.deviations["diversity"] == pytest.approx(2e-4, rel=1e-3)
    for remark in ("one stage only", "nothing pseudo-labelled", "delta 0.05", "labels could not"):
        assert remark in str(verdict)
    assert validate(*reversed(solved("linear-ball"))).notes == ()


@pytest.mark.parametrize(
    ("length", "allowed"),
    [(0.5 * (1 + 1e-8), [[0]]), (0.5 * (1 + 1e-11), [[0], []]), (0.5 * (1 - 1e-8), [[]])],
)
def test_a_point_within_tolerance_of_the_threshold_may_go_either_way(length, allowed):
    pool = [[length, 0.0]]
    trace = required_only(reference.run_linear(pool, [1], width=1))
    for picks in ([0], []):
        trace["stages"][0] |= {"queried": picks, "labels": [1] * len(picks)}
        assert validate(trace, pool).conforms == (picks in allowed)


def test_a_point_on_the_boundary_may_go_either_way_unless_the_case_is_exact():
    case, trace = solved("finite-exact-first-stage")
    first = required_only(trace)["stages"][0]
    first |= {"confident": [2, 3, 4, 5], "pseudo_labels": [1, -1, 1, -1]}
    eager = required_only(trace) | {"stages": [first]}
    assert validate(eager, replace(case, exact=False))
    assert validate(eager, case, tolerance="float32").rule == "confident-extra"


@pytest.mark.parametrize(
    "change",
    [
        {"delta": 0.0501},
        {"width": "paper"},
        {"omega": 1.5},
        {"pseudo_dimension": 2},
        {"empty_stage": "repaired"},
        {"algorithm": "linear"},
        {"size": 201},
        {"function_class": "kernel"},
    ],
    ids=str,
)
def test_a_trace_cannot_choose_its_own_rules_against_a_case(change):
    case, trace = solved("finite-ramps")
    verdict = validate(required_only(trace) | change, case, tolerance="float32")
    assert (verdict.rule, verdict.found) == ("settings", *change.values())


def test_a_setting_may_be_rounded_to_float32_under_that_tolerance():
    case, trace = solved("linear-ball")
    rounded = replace(trace, delta=float(np.float32(case.delta)))
    assert validate(rounded, case, tolerance="float32")
    assert validate(rounded, case).rule == "settings"


def test_a_traces_own_selection_does_not_lower_the_level():
    case, trace = solved("linear-near-ties")
    stage = trace.stages[0]
    backwards = with_stage(trace, 0, queried=stage.queried[::-1], labels=stage.labels[::-1])
    verdict = validate(replace(backwards, selection="admissible"), case)
    assert verdict.rule == "pick-not-greedy"
    assert "level 'admissible'" in str(verdict)
    assert validate(backwards, case, level="admissible")


def test_raw_labels_are_mapped_by_positive_and_unasked_ones_do_not_matter():
    case = CASES["linear-ball"]
    words = np.where(case.labels > 0, "yes", "no").astype(object)
    trace = reference.run_linear(case.pool, words, width=case.width, positive="yes")
    unasked = np.concatenate([stage.confident for stage in trace.stages])
    words[unasked[:3]] = [None, "perhaps", float("nan")]
    problem = reference.Problem(pool=case.pool, labels=words)
    assert validate(trace, problem)
    assert validate(trace, case)
    assert validate(replace(trace, positive="no"), problem).rule == "labels"


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"threshold": 0.3}, "threshold"),
        ({"labels": [1]}, "format"),
        ({"queried": [-1] * 5}, "format"),
        ({"weights": [np.nan, 0]}, "format"),
        ({"weights": [1e308, -1e308]}, "fit"),
        ({"weights": [0.5]}, "fit"),
        ({"labels": [0] * 5}, "labels"),
        ({"confident": [1, 1], "pseudo_labels": [1, 1]}, "confident-unavailable"),
    ],
    ids=str,
)
def test_a_stage_built_with_anything_in_it_gets_a_verdict(change, rule):
    case, trace = solved("linear-ball")
    assert validate(with_stage(trace, 0, **change), case.pool).rule == rule


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"trace": "trace.json"}, "load_trace"),
        ({"trace": {"format": "poolproof-trace", "version": 3}}, "version 3"),
        ({"problem": [[0.5, 0.5]]}, "150 points"),
        ({"level": "strict"}, "level"),
        ({"tolerance": "float16"}, "tolerance"),
        ({"tolerance": 1}, "tolerance"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    case, trace = solved("linear-ball")
    with pytest.raises(ValueError, match=cause):
        validate(**{"trace": trace, "problem": case} | arguments)


def test_importing_the_kit_and_validating_load_no_slow_library():
    code = (
        "import sys, reference.conformance as kit; from reference.conformance import cases;"
        "case = kit.fixed_cases('nonlinear')[5];"
        "assert kit.validate(cases.reference_trace(case), case);"
        "assert not {'hypothesis', 'cvxpy', 'sympy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


WITHOUT_TIES = ["linear-ball", "linear-uneven-columns", "finite-scattered", "finite-many-stages"]
LABELS_OF = {"queried": "labels", "confident": "pseudo_labels"}


@settings(max_examples=max(400, settings().max_examples))
@given(st.sampled_from(WITHOUT_TIES), st.data())
def test_any_one_edit_of_a_correct_trace_is_rejected(name, data):
    case, trace = solved(name)
    document = required_only(trace)
    before, listed = copy.deepcopy(document), document["stages"]

    def position(items, extra=0):
        assume(len(items) + extra)
        return data.draw(st.integers(0, len(items) + extra - 1))

    edit = data.draw(st.sampled_from(["drop", "add", "change", "relabel"]))
    key = data.draw(st.sampled_from(["queried", "confident", "stages"]))
    if key == "stages":
        other = data.draw(st.sampled_from([*listed, {name: [] for name in listed[0]}]))
        at = position(listed, extra=edit == "add")
        listed[at : at + (edit != "add")] = [] if edit == "drop" else [other]
    else:
        stage = listed[position(listed)]
        points, labels = stage[key], stage[LABELS_OF[key]]
        at, point = position(points, extra=edit == "add"), position(case.labels)
        if edit == "relabel":
            labels[at] *= -1
        else:
            span = slice(at, at + (edit != "add"))
            points[span] = [] if edit == "drop" else [point]
            labels[span] = [] if edit == "drop" else [int(case.labels[point])]
    assume(document != before)
    assert not validate(document, case).conforms


MISSPELT = {
    "predictions": "prediction Predictions PREDICTIONS predictons perdictoins final_predictions "
    "finalPredictions preds predicted pool_predictions predictions_list",
    "weights": "weight final_weights final-weights FinalWeights wieghts waighs weights_final "
    "svm_weights weight_vector",
    "final": "Final finale fnial final_kind",
    "threshold": "thresholds treshold threshhold thresh stage_threshold thresholdValue",
}


@pytest.mark.parametrize(
    ("known", "key"), [(known, key) for known, keys in MISSPELT.items() for key in keys.split()]
)
def test_a_misspelt_key_is_refused_unless_the_right_one_is_there_too(known, key):
    case, trace = solved("linear-ball")
    document = trace_to_json(trace)
    holder = document["stages"][1] if known == "threshold" else document
    holder[key] = holder[known]
    assert validate(document, case)
    del holder[known]
    verdict = validate(document, case)
    assert verdict.rule == "format"
    assert f"{key!r} looks like {known!r}" in verdict.message


@pytest.mark.parametrize("value", [3, 0.5, "float32", True, [1, -1], {"a": 1}], ids=str)
def test_ordinary_extra_keys_are_allowed(value):
    keys = (
        "seconds version_info comment host seed id scores time program epsilon_squared threads "
        "duration position positives resources source_file selection_time prediction_time margins "
        "function_calls n_functions threshold_squared cache_size batches final_loss stage is_final "
        "final_stage iterations solution remaining name notes width_used"
    )
    case, trace = solved("linear-ball")
    extra = dict.fromkeys(keys.split(), value) | {"precision": "float32", 7: value}
    document = required_only(trace) | extra
    document["stages"][0] |= extra
    verdict = validate(document, case)
    assert verdict, verdict


def test_a_file_with_misspelt_keys_loads_and_is_refused_by_whatever_judges_it(tmp_path):
    case, trace = solved("linear-ball")
    wrong = {"prediction": (-trace.predictions).tolist(), "final_weights": [0, 0]}
    document = required_only(trace) | wrong
    (tmp_path / "trace.json").write_text(json.dumps(document))
    loaded = reference.load_trace(tmp_path / "trace.json")
    assert loaded.label_count == trace.label_count
    assert validate(loaded, case).rule == "format"
    program = as_program(lambda *_: document, judge_queries=False)
    assert try_case(program, case, "greedy", "float64").verdict.rule == "format"
    assert "'prediction' looks" in str(validate(loaded, case))
    assert "'final_weights' looks" in str(validate(loaded, case))


@pytest.mark.parametrize(("width", "rule"), [(1, "stage-ended-early"), (4, "pick-below-threshold")])
def test_a_wrong_width_is_suggested_if_the_picks_are_greedy_and_no_threshold_is_given(width, rule):
    pool = np.linspace(1, 0.5, 100)[:, None]
    trace = replace(reference.run_linear(pool, np.ones(100), width=width), width=2.0)
    assert validate(trace, pool).rule == "threshold"
    verdict = validate(required_only(trace), pool)
    assert verdict.rule == rule
    assert "Stage 1 has K_l = 2 and eps_l = 2^-l / K_l = 0.25." in str(verdict)
    recorded = validate(with_stage(trace, 0, threshold=0.25), pool)
    assert (recorded.rule, "wrong width" in str(recorded)) == (rule, False)


def test_a_poor_pick_is_not_put_down_to_the_width():
    pool = [[1.0], [0.1]]
    trace = with_stage(reference.run_linear(pool, [1, 1], width=1), 0, queried=[1], labels=[1])
    verdict = validate(required_only(trace), pool)
    assert (verdict.rule, "wrong width" in str(verdict)) == ("pick-below-threshold", False)

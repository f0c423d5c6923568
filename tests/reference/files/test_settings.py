"""Every setting reaches the trace, its file and the commands, or a test here fails."""

import json
from dataclasses import fields, replace
from inspect import signature

import pytest

import reference
from bounds.commands.algorithm_flags import ALGORITHM_FLAGS
from reference import FiniteClass, Learner, counted, fast, load_trace, save_trace
from reference.files.traces import trace_to_json
from reference.running.trace import Settings


def no_picks(function_class, candidates, threshold):
    return []


# For each keyword, a value that is not its default.
UNUSUAL = {
    "delta": 0.25,
    "width": 1.5,
    "classifier": "ridge",
    "omega": 3.0,
    "empty_stage": "repaired",
    "batch_size": 2,
    "positive": -1,
    "select": no_picks,
}
POOL, LABELS = [[0.6, 0.0], [1.0, 0.0], [0.0, 0.8]], [1, 1, -1]
SUBJECTS = {"linear": POOL, "nonlinear": FiniteClass([[0, 0, 1], [1, 1, 0]])}


def keywords(function):
    return {
        name: one.default
        for name, one in signature(function).parameters.items()
        if one.kind is one.KEYWORD_ONLY
    }


def runner(algorithm, package=reference):
    return getattr(package, f"run_{algorithm}")


def settings_of(trace):
    return {setting.name: getattr(trace, setting.name) for setting in fields(Settings)}


EVERY_KEYWORD = [(one, name) for one in SUBJECTS for name in keywords(runner(one))]


def unusual_run(algorithm, name, package=reference):
    assert name in UNUSUAL, f"give {name} a value in UNUSUAL"
    return runner(algorithm, package)(SUBJECTS[algorithm], LABELS, **{name: UNUSUAL[name]})


@pytest.mark.parametrize(("algorithm", "name"), EVERY_KEYWORD)
def test_a_keyword_is_carried_through_a_file_and_back(algorithm, name, tmp_path):
    trace = unusual_run(algorithm, name)
    assert settings_of(trace) != settings_of(runner(algorithm)(SUBJECTS[algorithm], LABELS))
    save_trace(trace, tmp_path / "run.json")
    assert settings_of(load_trace(tmp_path / "run.json")) == settings_of(trace)


@pytest.mark.parametrize("setting", fields(Settings), ids=lambda setting: setting.name)
def test_those_runs_take_every_setting_away_from_its_default(setting):
    assert any(getattr(unusual_run(*one), setting.name) != setting.default for one in EVERY_KEYWORD)


@pytest.mark.parametrize(("algorithm", "name"), EVERY_KEYWORD)
def test_a_learner_and_a_fast_run_record_the_same(algorithm, name):
    expected = settings_of(unusual_run(algorithm, name))
    learner = getattr(Learner, algorithm)(SUBJECTS[algorithm], **{name: UNUSUAL[name]})
    assert settings_of(learner.trace) == expected
    assert settings_of(unusual_run(algorithm, name, fast)) == expected


@pytest.mark.parametrize("algorithm", SUBJECTS)
def test_every_way_in_has_the_same_keywords_and_defaults(algorithm):
    plain, quick = runner(algorithm), runner(algorithm, fast)
    assert keywords(getattr(Learner, algorithm)) == keywords(plain)
    assert signature(quick) == signature(plain)
    assert f"`reference.run_{algorithm}`" in quick.__doc__
    # A command reads the positive label from the table, and a selector is code.
    for name in keywords(plain).keys() - {"positive", "select"}:
        assert name in ALGORITHM_FLAGS
        assert keywords(counted.run)[name] == keywords(plain)[name]


def test_a_setting_at_its_default_is_not_written():
    trace = reference.run_linear(POOL, LABELS)
    assert "final_rule" not in trace_to_json(trace)
    assert '"final_rule": "ridge"' in json.dumps(trace_to_json(replace(trace, final_rule="ridge")))

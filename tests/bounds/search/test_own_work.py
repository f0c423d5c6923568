"""A researcher's own conjectures, their own algorithm, and what the reports tell them."""

import json
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import bounds
import reference
from bounds.commands.entry import main
from reference import fast
from reference.conformance import Case
from reference.files.traces import trace_to_json
from tests.bounds.search.stored import FOLDER

PROBLEM = reference.problems.linear(1500, 2)
TRACE = fast.run_linear(PROBLEM.pool, PROBLEM.labels)
MISLED = fast.run_linear(PROBLEM.pool, -PROBLEM.labels)


def right(case, oracle, select=fast.select):
    settings = {name: case[name] for name in ("delta", "width")} | {"select": select}
    if case["algorithm"] == "linear":
        return reference.run_linear(case["pool"], oracle, **settings)
    finite = reference.FiniteClass(case["values"])
    own = {"omega": case["omega"], "empty_stage": case["empty_stage"]}
    return reference.run_nonlinear(finite, oracle, **settings, **own)


def too_small(case, oracle):
    return trace_to_json(right(case, oracle, lambda on, left, eps: fast.select(on, left, eps / 4)))


def always(observed, bound, **keywords):
    return bounds.conjecture("linear", lambda *_: (observed, bound), **keywords)


def test_an_on_e_conjecture_is_set_aside_where_e_fails():
    false = always(2, 1, name="mine", kind="on-E")
    rows = [false.evaluate(*run)["mine"][0] for run in [(TRACE, PROBLEM), (MISLED, PROBLEM)]]
    assert [(row.kind, row.status) for row in rows] == [
        ("on-E", "violated"),
        ("on-E", "not-applicable"),
    ]
    assert "good event" in rows[1].reason
    assert "has a truth" in false.evaluate(TRACE, PROBLEM.pool).rows[0].reason


def test_the_search_keeps_to_e():
    def wrong_pseudo_labels(trace, problem):
        bayes = np.where(problem.truth.probabilities >= 0.5, 1, -1)
        return sum(np.sum(one.pseudo_labels != bayes[one.confident]) for one in trace.stages), 0.5

    sure, on_e = (
        bounds.conjecture("linear", wrong_pseudo_labels, kind=one) for one in ("sure", "on-E")
    )
    assert bounds.worst_case(sure, tries=40).refutes
    assert not bounds.worst_case(on_e, tries=40).refutes


def test_a_likely_conjecture_is_unlucky_and_is_held_against_its_chance():
    def agrees(trace, problem):
        return -trace.weights @ problem.truth.weights, 0

    likely = bounds.conjecture("linear", agrees, name="leans", kind="likely", allowed=0.1)
    good, bad = likely.evaluate(TRACE, PROBLEM), likely.evaluate(MISLED, PROBLEM)
    assert (bad.ok, bad.rows[0].status) == (True, "unlucky")
    others = [
        always(2, 1).evaluate(TRACE, PROBLEM),
        always(1, 2, name="true").evaluate(TRACE, PROBLEM),
    ]
    rates = bounds.failure_rates([*others, *[good] * 9, bad])
    assert [(one.id, one.failures, one.runs, one.allowed, one.ok) for one in rates] == [
        ("leans", 1, 10, 0.1, True),
        ("conjecture", 1, 1, 0, False),
    ]
    assert not bounds.failure_rates([good] * 5 + [bad] * 5)[0].ok
    with pytest.raises(ValueError, match="leans may fail by chance"):
        bounds.worst_case(likely)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"kind": "probable"}, "kind must be"),
        ({"kind": "likely"}, "needs allowed"),
        ({"kind": "likely", "allowed": 2}, "allowed must be"),
        ({"allowed": 0.1}, "allowed is for kind='likely'"),
        ({"name": "lemma-10"}, "the id of a claim"),
        ({"name": 5}, "name must be"),
        ({"about": "class", "kind": "on-E"}, "about runs"),
    ],
)
def test_a_conjecture_that_makes_no_sense_is_refused(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        bounds.conjecture(**{"about": "linear", "measure": max} | keywords)


def test_a_conjecture_refuses_a_problem_of_another_size():
    with pytest.raises(ValueError, match="1500 points, but the problem has 1499"):
        always(1, 2).evaluate(TRACE, PROBLEM.pool[1:])
    ladders = [reference.counted.ladder(size, 2, rungs=2) for size in (1e4, 1e5)]
    with pytest.raises(ValueError, match="another pool"):
        always(1, 2).evaluate(reference.counted.run(ladders[0]), ladders[1])


def test_a_misspelt_quantity_is_refused_long_before_the_tries_are_spent():
    tried = []
    counting = bounds.conjecture("class", lambda given: tried.append(given) or (0, 1))
    with pytest.raises(ValueError, match="has no quantity 'obsrved'; it has 'observed'"):
        bounds.worst_case(counting, quantity="obsrved")
    assert len(tried) <= 200


def without_classifier(case, oracle):
    document = trace_to_json(right(case, oracle))
    return {k: v for k, v in document.items() if k not in {"final", "weights", "predictions"}}


def test_without_a_final_classifier_a_witness_shows_the_regret_that_check_shows():
    witness = bounds.worst_case("theorem-12", run=without_classifier, tries=5)
    (row,) = bounds.check(witness.trace, witness.problem)["theorem-12"]
    assert witness.observed == row.observed > 0
    assert "each point without a label counts as wrong" in row.reason
    assert "each point without a label counts as wrong" in str(witness)


def test_a_search_whose_runs_never_meet_a_condition_names_it(monkeypatch):
    def at_width_1(case, oracle):
        return right(dict(case) | {"width": 1}, oracle)

    monkeypatch.setattr("bounds.search.climb._TRIES_TO_MEET_THE_CONDITIONS", 5)
    with pytest.raises(ValueError, match="the first threshold eps_1 is at most 1/3"):
        bounds.worst_case("theorem-11", run=at_width_1, tries=5)


@pytest.mark.slow
def test_a_right_implementation_has_the_known_worst_case_of_lemma_10():
    witness = bounds.worst_case("lemma-10", run=right, tries=60)
    assert not witness.refutes
    assert witness.ratio == pytest.approx(9 / (72 * math.log(3)), rel=1e-3)
    assert "the judge has not vetted it" in str(witness)
    assert bounds.worst_case("lemma-18", run=right, tries=100).ratio > 0.99


@pytest.mark.slow
def test_a_threshold_four_times_too_small_refutes_lemma_10_and_the_witness_replays(
    tmp_path, capsys
):
    witness = bounds.worst_case("lemma-10", run=too_small, tries=100)
    assert witness.refutes
    witness.save(path := tmp_path / "own.json")
    assert str(bounds.load_witness(path, run=too_small)) == str(witness)
    with pytest.raises(ValueError, match=r"pass that algorithm to bounds\.load_witness as run"):
        bounds.load_witness(path)
    assert main(["search", "lemma-10", "--replay", str(path)]) == 2
    # The release that knows nothing of `run` must refuse this file, and only this kind.
    reference_witness = bounds.load_witness(FOLDER / "lemma-10.stage-length.greedy.json")
    assert (witness.to_json()["version"], reference_witness.to_json()["version"]) == (2, 1)


def test_a_variant_may_ask_for_labels_that_it_does_not_list():
    def peeking(case, oracle):
        oracle(range(len(case["pool"])))
        return right(case, oracle)

    assert bounds.worst_case("lemma-10", run=peeking, tries=3).own_run


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (lambda case, oracle: 1 / 0, "ZeroDivisionError"),
        (lambda case, oracle: None, "the result cannot be read"),
        (lambda case, oracle: TRACE, "the trace is of 1500 points"),
        (lambda case, oracle: replace(right(case, oracle), stages=()), "no finished stage"),
    ],
)
def test_an_error_in_the_users_code_names_the_instance(run, cause):
    with pytest.raises(
        ValueError, match=rf"{cause}.*\nThe instance is Algorithm 1 with T = "
    ) as error:
        bounds.worst_case("lemma-10", run=run, tries=1)
    assert isinstance(error.value.__cause__, ZeroDivisionError) == (cause == "ZeroDivisionError")


@pytest.mark.parametrize(
    ("claim", "run", "cause"),
    [("lemma-25", right, "no use for run"), ("lemma-10", 5, "a function")],
)
def test_a_run_that_cannot_be_used_is_refused(claim, run, cause):
    with pytest.raises(ValueError, match=cause):
        bounds.worst_case(claim, run=run)


def test_a_trace_and_a_case_may_be_dicts():
    document = json.loads(json.dumps(trace_to_json(TRACE)))
    case = Case(id="one", algorithm="linear", pool=PROBLEM.pool, labels=PROBLEM.labels).to_json()
    assert bounds.check(document, PROBLEM) == bounds.check(TRACE, PROBLEM)
    assert bounds.explain("lemma-10", document, case) == bounds.explain("lemma-10", TRACE, PROBLEM)
    assert bounds.claim("lemma-8").evaluate(document, PROBLEM).rows[0].status == "holds"
    labels = bounds.conjecture("linear", lambda trace, _: (trace.label_count, 0))
    assert labels.evaluate(document, PROBLEM).rows[0].observed == TRACE.label_count
    with pytest.raises(ValueError, match="Field required"):
        bounds.check({"stages": []}, PROBLEM)


def test_a_refusal_says_how_to_state_a_schedule_of_ones_own():
    pool = np.ones((200, 1))
    own = fast.run_linear(pool, [1] * 200, width=lambda stage: 0.5 / 0.12)
    misstated = replace(own, width=2.0)
    for measure in (bounds.check, partial(bounds.explain, "lemma-10")):
        with pytest.raises(ValueError, match=r"threshold 0\.12, .* width 2 .* as a list"):
            measure(misstated, pool)
    assert bounds.check(replace(misstated, width=[0.5 / 0.12]), pool).ok


def test_a_row_says_which_end_of_dims_bracket_it_shows():
    ramps = reference.problems.ramps(1000)
    low, high = reference.diversity_dimension_bracket(ramps.function_class)
    trace = fast.run_nonlinear(ramps.function_class, ramps.labels, width=3)
    factor = 4 ** (len(trace.stages) + 1) / 3
    (holds,) = bounds.claim("theorem-19").evaluate(trace, ramps)
    assert ("lower end" in holds.reason, holds.bound) == (True, pytest.approx(factor * 9 * low))
    unrecorded = tuple(replace(stage, threshold=None) for stage in trace.stages)
    narrow = replace(trace, width=0.1, stages=unrecorded)
    (fails,) = bounds.claim("theorem-19").evaluate(narrow, ramps)
    assert ("upper end" in fails.reason, fails.bound) == (True, pytest.approx(factor * high / 100))


def edited(tmp_path, name="lemma-10.stage-length.greedy", **changes):
    document = json.loads((FOLDER / f"{name}.json").read_text()) | changes
    (path := tmp_path / "edited.json").write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(("weight", "impossible"), [(-1, True), (1, False), (-0.99, False)])
def test_a_witness_says_if_its_labels_have_probability_0(weight, impossible, tmp_path):
    path = edited(tmp_path, points=[[1]], labels=[1], weights=[weight])
    assert ("9 of 9 have probability 0" in str(bounds.load_witness(path))) == impossible


def test_a_witness_of_many_picks_has_short_lines():
    witness = bounds.load_witness(FOLDER / "theorem-11.labels.admissible.json")
    shuffled = replace(witness.trace.stages[-1], queried=witness.trace.stages[-1].queried[::-1])
    trace = replace(witness.trace, stages=(*witness.trace.stages[:-1], shuffled))
    assert len(shuffled.queried) > 100
    assert max(map(len, str(replace(witness, trace=trace)).splitlines())) < 160


@pytest.mark.parametrize(
    ("claim", "name", "settings"),
    [
        ("lemma-26", "remark-6.dim.greedy", {}),
        ("lemma-26", "lemma-26.smallest-cover.greedy", {"radius": "wide"}),
        ("lemma-10", "lemma-10.stage-length.greedy", {"width": 1e-300}),
        ("lemma-10", "lemma-10.stage-length.admissible", {"width": 1e-300, "picks": "in order"}),
        ("lemma-10", "lemma-10.stage-length.admissible", {"width": 2, "picks": "random"}),
        ("theorem-19", "theorem-19.labels.greedy", {"omega": True}),
    ],
)
def test_a_witness_that_does_not_fit_exits_with_2(claim, name, settings, tmp_path, capsys):
    path = edited(tmp_path, name, settings=settings)
    with pytest.raises(ValueError, match=r"edited\.json"):
        bounds.load_witness(path, claim)
    assert main(["search", claim, "--replay", str(path)]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1

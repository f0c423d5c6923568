"""Stored witnesses, and searches of a few tries. `test_strength` has the long ones."""

import json
import math
from dataclasses import replace
from fractions import Fraction
from functools import wraps
from itertools import islice

import numpy as np
import pytest

import bounds
import reference
from bounds.claims.formula import Formula
from bounds.commands.entry import main
from bounds.search import witness as witness_module
from bounds.search.climb import Search
from bounds.search.instances import Instance
from bounds.search.moves import Moves
from bounds.search.trials import Goal
from reference.base.progress import listening
from tests.bounds.search.stored import FOLDER, SEARCHABLE, rows_of, witnesses

lemma_10_bound = FOLDER / "lemma-10.stage-length.greedy.json"


def test_every_searchable_claim_has_a_witness_for_each_quantity():
    """If not, run `python -m tests.bounds.search.stored ID`."""
    stored = {(one.claim, one.quantity) for one in witnesses()}
    assert {claim_id for claim_id, _ in stored} == set(SEARCHABLE)
    assert {(row.id, row.quantity) for one in witnesses() for row in rows_of(one)} == stored


def with_bounds(claim, change):
    @wraps(claim.measure)
    def measure(*arguments, **keywords):
        for part in claim.measure(*arguments, **keywords):
            yield replace(part, bound=change(part))

    return replace(claim, measure=measure)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_witness_holds_and_breaks_a_bound_just_below_it(path):
    witness = bounds.load_witness(path)
    assert not witness.refutes
    assert "violated" not in {row.status for row in rows_of(witness)}
    if witness.bound:
        factor = witness.ratio * (1 - 1e-6)
        lower = with_bounds(bounds.claim(witness.claim), lambda part: np.max(part.bound) * factor)
    else:
        lower = with_bounds(bounds.claim(witness.claim), lambda part: -1)
    assert bounds.load_witness(path, lower).refutes


@pytest.mark.parametrize(("factor", "ok"), [(0.044, True), (0.043, False)])
def test_check_notices_a_constant_of_theorem_12_that_is_24_times_too_small(factor, ok, monkeypatch):
    witness, evaluate = (
        bounds.load_witness(FOLDER / "theorem-12.regret.greedy.json"),
        Formula.__call__,
    )
    assert witness.bound == pytest.approx(256 * 1.5001**2 * math.log(4 * 1.5001) + 2)

    def mistyped(formula, *values, **named):
        return evaluate(formula, *values, **named) * (factor if formula.id == "theorem-12" else 1)

    monkeypatch.setattr(Formula, "__call__", mistyped)
    assert bounds.check(witness.trace, witness.problem).ok == ok


def test_a_witness_is_short_and_is_the_references_own_run(tmp_path):
    witness = bounds.worst_case("lemma-10", tries=40)
    assert (
        repr(witness)
        == "Witness('lemma-10', 'stage length', ratio=0.1138, refutes=False, 9 points)"
    )
    assert np.abs(witness.problem.pool).tolist() == [[1]] * 9
    assert witness.trace == reference.run_linear(
        witness.problem.pool, witness.problem.labels, width=1.5001
    )
    witness.save(tmp_path / "saved.json")
    again = bounds.load_witness(tmp_path / "saved.json")
    assert (str(again), again.trace) == (str(witness), witness.trace)


def test_a_longer_search_extends_a_shorter_one(monkeypatch):
    monkeypatch.setattr("bounds.search.climb.shrink", lambda goal, trial, tries: trial)

    def tried(tries, seed):
        seen = []

        def measure(function_class):
            seen.append(function_class.values.tolist())
            return function_class.values.std(), 1

        bounds.worst_case(bounds.conjecture("class", measure), tries=tries, seed=seed)
        return seen[:tries]

    assert tried(150, seed=0)[:60] == tried(60, seed=0) != tried(60, seed=1)


def test_the_quick_run_of_a_try_is_the_real_one():
    goal, pseudo_labelled = Goal(bounds.claim("lemma-9"), None), 0
    search = Search(goal, Moves(goal, "admissible", 0))
    for trial in filter(None, islice(search.steps(), 45)):
        real, _ = trial.instance.run(real=True)
        if goal.is_clear(trial):
            assert real.stages == trial.trace.stages
            assert real.weights == pytest.approx(trial.trace.weights, abs=1e-3)
            pseudo_labelled += real.final == "pseudo-labels"
    assert pseudo_labelled >= 3


def test_a_conjecture_is_evaluated_and_refuted(tmp_path):
    few = bounds.conjecture("nonlinear", lambda trace, _: (trace.label_count, 2))
    three = reference.FiniteClass(np.eye(3))
    assert not few.evaluate(reference.run_nonlinear(three, [1, 1, 1]), three).ok
    (row,) = few.evaluate(reference.run_linear(np.eye(3), [1, 1, 1]), np.eye(3))
    assert row.status == "not-applicable"
    witness = bounds.worst_case(few, tries=5)
    assert witness.refutes
    assert witness.observed == witness.trace.label_count > 2
    witness.save(tmp_path / "few.json")
    assert bounds.load_witness(tmp_path / "few.json", few).refutes
    with pytest.raises(ValueError, match="pass the conjecture"):
        bounds.load_witness(tmp_path / "few.json")


@pytest.mark.parametrize(
    ("pair", "refutes"),
    [
        ((1 + 1e-10, 1.0), False),
        ((1 + 1e-8, 1.0), True),
        ((1 + Fraction(1, 10**8), 1), True),
        ((10**30 + 1, 10**30), True),
        ((-1, -2), True),
        ([(0, 1), np.array([3, 2])], True),
    ],
)
def test_rounding_refutes_nothing(pair, refutes):
    assert bounds.worst_case(bounds.conjecture("class", lambda _: pair), tries=2).refutes == refutes


@pytest.mark.parametrize("pair", [(1e-15, 0), (1e-15, 0.0), (0.0, 0), (2e-13, 1e-13)])
def test_near_a_bound_of_0_the_search_and_a_report_agree(pair):
    claim = bounds.conjecture("class", lambda _: pair)
    witness = bounds.worst_case(claim, tries=2)
    (row,) = claim.evaluate(witness.problem.function_class)
    assert witness.refutes == (row.status == "violated") == (pair[0] > pair[1])
    assert witness.ratio == row.ratio


@pytest.mark.parametrize("level", ["greedy", "admissible"])
@pytest.mark.parametrize(
    ("claim_id", "width"),
    [("lemma-10", "paper"), ("lemma-10", 1.7654321), ("lemma-18", "finite"), ("lemma-18", 1000)],
)
def test_every_try_and_the_witness_have_the_given_width(claim_id, width, level, tmp_path):
    claim, widths = bounds.claim(claim_id), set()

    @wraps(claim.measure)
    def measure(run):
        widths.add(run.trace.width)
        return claim.measure(run)

    witness = bounds.worst_case(replace(claim, measure=measure), level=level, tries=50, width=width)
    witness.save(tmp_path / "saved.json")
    assert widths == {width} == {bounds.load_witness(tmp_path / "saved.json").trace.width}


@pytest.mark.parametrize(("width", "algorithm"), [("narrow", "linear"), ("finite", "nonlinear")])
def test_a_claim_about_either_algorithm_keeps_to_the_one_with_that_width(width, algorithm):
    trace = bounds.worst_case("final-model", tries=10, width=width).trace
    assert (trace.algorithm, trace.width) == (algorithm, width)


def test_a_tie_in_the_printed_decimals_refutes_nothing():
    """As fractions, the binary 0.3 - 0.1 is a little below 0.2."""

    def second_gap_is_no_wider(given):
        first, second = (Fraction(high) - Fraction(low) for low, high in given.values.T)
        return second, first

    goal = Goal(bounds.conjecture("class", second_gap_is_no_wider), None)
    ones = np.ones(2, np.int64)
    tie = Instance("class", np.array([[0.1, 0.3], [0, 0.2]]), ones, ones, 0, {})
    witness = witness_module.confirm(goal, tie, "greedy")
    assert witness.observed > witness.bound
    assert not witness.refutes


def test_the_logarithm_of_zero_is_at_most_itself():
    same = bounds.conjecture("class", lambda _: (-math.inf, -math.inf))
    assert same.evaluate(reference.FiniteClass([[0]])).ok


def test_an_error_in_a_measure_that_yields_is_its_own():
    lazy = bounds.conjecture("class", lambda _: ((math.log(n), 1) for n in [0]))
    with pytest.raises(ValueError, match=r"domain|positive"):
        lazy.evaluate(reference.FiniteClass([[0]]))


@pytest.mark.parametrize(("tries", "patience"), [(9, 2), (2, 9)])
def test_rare_conditions_get_the_whole_budget_and_show_progress(tries, patience, monkeypatch):
    monkeypatch.setattr("bounds.search.climb._TRIES_TO_MEET_THE_CONDITIONS", patience)
    monkeypatch.setattr("reference.base.progress._QUIET_SECONDS", 0)
    heard = []
    with listening(lambda *report: heard.append(report)), pytest.raises(ValueError, match="of 9 "):
        bounds.worst_case(bounds.conjecture("class", lambda _: []), tries=tries)
    assert len(heard) >= 9


def test_a_run_that_the_judge_rejects_is_no_witness(monkeypatch):
    verdict = reference.conformance.Verdict(False, "planted")
    monkeypatch.setattr(witness_module, "validate", lambda *_, **__: verdict)
    with pytest.raises(ValueError, match="no instance"):
        bounds.worst_case(bounds.conjecture("linear", lambda *_: (2, 1)), tries=1)


def test_progress_counts_the_tries(monkeypatch):
    monkeypatch.setattr("reference.base.progress._QUIET_SECONDS", 0)
    heard = []
    with listening(lambda *report: heard.append(report)):
        bounds.worst_case("remark-6", tries=3)
    assert heard[:3] == [("instances tried", done, 3) for done in range(3)]


@pytest.mark.parametrize(
    ("claim", "options", "cause"),
    [
        ("theorem-1", {}, "may fail by chance"),
        ("lemma-24", {}, "not about a run or a class"),
        ("lemma-99", {}, "no claim"),
        ("lemma-10", {"level": "any"}, "level"),
        ("lemma-10", {"tries": 0}, "tries"),
        ("remark-6", {"quantity": "dim"}, "has no quantity 'dim'; it has .*'Dim'"),
        ("lemma-10", {"width": "finite"}, "width for lemma-10 must be 'narrow', 'paper' or a"),
        ("lemma-18", {"width": "narrow"}, "width for lemma-18 must be 'finite', 'paper' or a"),
        ("lemma-10", {"width": "narrow", "run": print}, "must be 'paper' or a"),
        ("lemma-10", {"width": 0}, "width for lemma-10 must be"),
        ("lemma-10", {"width": [2, 3]}, "width for lemma-10 must be"),
        ("lemma-10", {"width": math.sqrt}, "width for lemma-10 must be"),
        ("remark-6", {"width": "paper"}, "no use for width"),
        ("theorem-11", {"width": 1}, "conditions of theorem-11: .* eps_1 is at most 1/3"),
        (bounds.conjecture("class", lambda _: []), {}, "conditions of .*returned no pair"),
        (bounds.conjecture("class", lambda _: True), {}, "two numbers"),
        (bounds.conjecture("class", lambda _: (math.nan, 1)), {}, "two numbers"),
        (bounds.conjecture("class", lambda _: (1, 10**400)), {}, "range of floats"),
        (bounds.conjecture("class", lambda _: {5, 1}), {}, "two numbers"),
        (bounds.conjecture("class", lambda _: {1: 2, 0: 3}), {}, "two numbers"),
        # Two stages' lengths and then their bounds, which would pass for two pairs.
        (bounds.conjecture("class", lambda _: ([2, 1], np.array([5, 6]))), {}, "two numbers"),
    ],
)
def test_bad_input_is_named(claim, options, cause, monkeypatch):
    monkeypatch.setattr("bounds.search.climb._TRIES_TO_MEET_THE_CONDITIONS", 5)
    with pytest.raises(ValueError, match=cause):
        bounds.worst_case(claim, **{"tries": 5} | options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"settings": {"width": 1.5}}, "within rounding error"),
        ({"settings": {"width": 1}}, "does not meet the conditions"),
        ({"settings": {"speed": 1}}, "unknown setting 'speed'"),
        ({"copies": [9, 9]}, "for each point"),
        ({"copies": [10**9]}, "the limit"),
        ({"weights": [1, 0]}, "a weight for each feature"),
        ({"weights": [5]}, "no longer than 1"),
        ({"about": "class"}, "not about"),
        ({"version": 3}, "upgrade"),
        ({"claim": 5}, "claim: Input should be a valid string"),
        ({"quantity": "labels"}, "has no quantity"),
    ],
)
def test_an_edited_file_is_measured_afresh_or_refused(change, cause, tmp_path):
    (path := tmp_path / "edited.json").write_text(
        json.dumps(json.loads(lemma_10_bound.read_text()) | change)
    )
    with pytest.raises(ValueError, match=cause):
        bounds.load_witness(path)


def test_the_command_searches_saves_and_replays(tmp_path, capsys, monkeypatch):
    out = str(tmp_path / "witness.json")
    assert main(["search", "theorem-11", "--tries", "20", "--out", out, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["ratio"] == found["observed"] / found["bound"] > 0.08
    assert main(["search", "lemma-10", "--replay", out]) == 0
    assert "a ratio of 0.1138" in capsys.readouterr().out
    assert main(["search", "lemma-10", "--replay", out, "--seed", "1"]) == 2
    mistyped = with_bounds(bounds.claim("lemma-10"), lambda part: part.bound / 10)
    monkeypatch.setitem(bounds.catalogue.CLAIMS, "lemma-10", mistyped)
    assert main(["search", "lemma-10", "--replay", out]) == 1
    assert "This refutes it." in capsys.readouterr().out


def test_a_witness_saved_to_stdout_is_all_that_goes_there(capfd):
    assert main(["search", "lemma-18", "--tries", "5", "--out", "/dev/stdout"]) == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["format"] == "poolproof-witness"
    assert "This does not refute it." in err

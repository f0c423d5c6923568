"""Each claim's check catches a doctored trace or, where nothing can break it, a tightened bound."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bounds
import reference
from bounds.catalogue import CLAIMS
from bounds.claims.formula import Formula
from reference import FiniteClass, LinearClass, Problem, Trace, Truth
from reference.files.traces import trace_to_json
from reference.running.trace import Stage
from tests.examples import admissible_selector

SIZE = 1_000_000  # below this, asking for every label still satisfies the theorems
EVERYTHING, NOTHING = np.arange(SIZE), np.arange(0)
CERTAIN = Truth(
    np.ones(SIZE),
    weights=[1],
    alpha=np.inf,
    epsilon0=1,
    excess_risk=lambda final: float(final.function == 0 or np.any(final.weights == -1)),
)
ONES = Problem(pool=np.ones((SIZE, 1)), truth=CERTAIN)
CONSTANTS = Problem(function_class=FiniteClass(np.repeat([[0], [1]], SIZE, axis=1)), truth=CERTAIN)


def stage(queried, confident=NOTHING, pseudo_label=1, **fit):
    return Stage(
        queried, np.ones(len(queried)), confident, np.full(len(confident), pseudo_label), **fit
    )


def doctored_run(algorithm, flaw):
    """One true stage on a million certain points, but for the flaw."""
    right, wrong = (
        ({"weights": [1]}, {"weights": [-1]})
        if algorithm == 1
        else ({"function": 1}, {"function": 0})
    )
    few, many, rest = EVERYTHING[:100], EVERYTHING[:2000], EVERYTHING[100:]
    stages, final = [stage(few, rest, **right)], right
    match flaw:
        case "asks for every label":
            stages = [stage(EVERYTHING, **right)]
        case "wrong fit":
            stages = [stage(few, rest, **wrong)]
        case "wrong pseudo-labels":
            stages = [stage(few, rest, -1, **right)]
        case "wrong final classifier":
            stages, final = [stage(many, **right)], wrong
        case "never stops":
            stages = [stage(few[[number]], **right) for number in range(12)]
    settings = {"algorithm": "linear", "width": "paper"}
    if algorithm == 2:
        settings = {
            "algorithm": "nonlinear",
            "width": "finite",
            "omega": 15,
            "pseudo_dimension": 1,
            "empty_stage": "paper",
        }
    trace = Trace(size=SIZE, delta=0.05, batch_size=10, stages=stages, **settings, **final)
    return trace, ONES if algorithm == 1 else CONSTANTS


CAUGHT = {
    (1, "asks for every label"): [
        "lemma-10: stage length",
        "stage-greedy: stage length",
        "stage-logdet: least logdet A",
        "theorem-11: labels",
        "corollary-14: labels",
        "theorem-1: labels",
        "corollary-2-rate: billed labels",
    ],
    (1, "wrong fit"): ["lemma-8: fit error"],
    (1, "wrong pseudo-labels"): [
        "lemma-9: wrong pseudo-labels",
        "final-model: pseudo-labels contradicted",
    ],
    (1, "wrong final classifier"): [
        "theorem-12: regret",
        "corollary-14: regret",
        "theorem-1: excess risk",
    ],
    (1, "never stops"): ["lemma-13: stages", "theorem-1: stages"],
    (2, "asks for every label"): [
        "lemma-18: stage length, by Dim(F, Q_l)",
        "lemma-18: stage length, by Dim(F, P)",
        "theorem-19: labels",
        "corollary-22: labels",
        "remark-4: labels",
        "theorem-3: labels",
        "remark-7-rate: billed labels",
    ],
    (2, "wrong fit"): ["lemma-15: squared error on Q_l", "lemma-16: fit error"],
    (2, "wrong pseudo-labels"): ["lemma-17: wrong pseudo-labels"],
    (2, "wrong final classifier"): [
        "theorem-20: regret",
        "theorem-20: regret, as printed",
        "corollary-22: regret",
        "remark-4: regret",
        "theorem-3: excess risk",
    ],
    (2, "never stops"): ["lemma-21: stages", "theorem-3: stages"],
}


def failures(report):
    for row in report:
        assert row.reason or row.status != "violated"
        assert row.status != ("violated" if row.kind == "likely" else "unlucky")
    return {f"{row.id}: {row.quantity}" for row in report if row.status in {"violated", "unlucky"}}


@pytest.mark.parametrize("algorithm", [1, 2])
def test_the_undoctored_trace_passes(algorithm):
    assert not failures(bounds.check(*doctored_run(algorithm, None)))


@pytest.mark.parametrize(("algorithm", "flaw"), CAUGHT)
def test_a_doctored_trace_is_caught(algorithm, flaw):
    report = bounds.check(*doctored_run(algorithm, flaw))
    assert failures(report) >= set(CAUGHT[algorithm, flaw])
    # A wrong fit is only bad luck. Every other flaw breaks a claim that allows for none.
    assert report.ok == (flaw == "wrong fit")


def test_smallest_first_passes_lemma_10_and_fails_stage_greedy():
    pool, labels = np.geomspace(0.05, 1, 3000)[:, None], np.ones(3000)
    trace = reference.run_linear(pool, labels, width=5, select=admissible_selector(np.argmin))
    assert bounds.check(trace, pool)["stage-greedy"][0].status == "not-applicable"
    report = bounds.check(replace(trace, selection="greedy"), pool)
    assert (report["lemma-10"][0].status, report["lemma-10"][0].vacuous) == ("holds", False)
    assert failures(report) == {"stage-greedy: stage length", "stage-greedy-2: stage length"}
    assert bounds.check(reference.run_linear(pool, labels, width=5), pool).ok


def test_first_fit_picks_in_a_dict_are_told_that_they_pass_for_greedy():
    pool, labels = np.geomspace(0.05, 1, 3000)[:, None], np.ones(3000)
    trace = reference.run_linear(pool, labels, width=5, select=admissible_selector(lambda _: 0))
    written = trace_to_json(trace)
    assert bounds.check(written, pool).ok
    del written["selection"]
    violated = [row for row in bounds.check(written, pool) if row.status == "violated"]
    assert "stage-greedy-2" in {row.id for row in violated}
    assert all("set its selection to 'admissible'" in row.reason for row in violated)


def test_a_pool_that_is_no_fair_sample_is_caught():
    pool, labels = np.repeat([[0.0], [1.0]], 1000, axis=0), np.ones(2000)
    truth = Truth((1 + pool[:, 0]) / 2, alpha=1, epsilon0=1, excess_risk=lambda _: 0.5)
    problem = Problem(pool=pool, truth=truth)
    report = bounds.check(reference.run_linear(pool, labels), problem)
    assert failures(report) == {
        "margin-count: points of small margin",
        "theorem-28: excess risk",
        "risk-sharp: excess risk",
    }
    assert failures(bounds.claim("lemma-27").evaluate(problem))
    finite = FiniteClass([truth.probabilities, 1 - truth.probabilities])
    trace = reference.fast.run_nonlinear(finite, labels)
    report = bounds.check(trace, Problem(function_class=finite, truth=truth))
    assert "theorem-28-general: excess risk" in failures(report)


def batched(run, subject):
    return run(subject, [1], batch_size=10), subject


# What each claim is given, and the factor on its formula at which the check must notice.
TIGHTENED = {
    "corollary-2": (lambda: batched(reference.run_linear, [[1]]), 0.99),
    "remark-7": (lambda: batched(reference.run_nonlinear, LinearClass([[1]])), 0.99),
    "stage-logdet": (lambda: batched(reference.run_linear, [[1]]), 1 - 1e-9),
    "remark-6": (lambda: [FiniteClass([[0], [0.5]])], 1 - 1e-9),
    "lemma-23": (lambda: [FiniteClass([[0], [1]])], 0.49),
    "lemma-24": (lambda: [[1], 1], 0.8),
    "lemma-25": (lambda: [[[1]]], 0.7),
    "lemma-26": (lambda: [FiniteClass([[0], [1]]), 0.9], 0.6),
    "lemma-29": (lambda: [stats.norm(), 1, 0.05], 0.7),
}


@pytest.mark.parametrize("claim_id", TIGHTENED)
def test_a_tightened_bound_is_caught(claim_id, monkeypatch):
    arguments, factor = TIGHTENED[claim_id]
    claim, evaluate = bounds.claim(claim_id), Formula.__call__
    assert {row.status for row in claim.evaluate(*arguments())} == {"holds"}

    def tightened(formula, *in_order, **values):
        return evaluate(formula, *in_order, **values) * (
            factor if formula.expression == claim.formulas[0].expression else 1
        )

    monkeypatch.setattr(Formula, "__call__", tightened)
    assert failures(claim.evaluate(*arguments()))
    assert not claim.evaluate(*arguments()).ok


def test_no_claim_of_the_paper_is_left_out():
    covered = {name.split(":")[0] for names in CAUGHT.values() for name in names}
    covered |= {*TIGHTENED, "margin-count", "theorem-28", "theorem-28-general", "lemma-27"}
    covered.remove("stage-greedy")  # which is our own
    assert covered == {name for name, one in CLAIMS.items() if ".paper." in one.measure.__module__}

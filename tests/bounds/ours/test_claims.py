"""Each of our claims catches a doctored trace, and reports keep them apart from the paper's."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bounds
import reference
from bounds.catalogue import CLAIMS
from reference import Problem, Truth, fast, problems
from tests.bounds.paper.test_can_fail import failures

OURS = {name for name, claim in CLAIMS.items() if claim.ours}
LINEAR, RAMPS = problems.linear(6000, 2, alpha=2), problems.ramps(3000)


def honest(problem):
    if problem is RAMPS:
        return fast.run_nonlinear(problem.function_class, problem.labels)
    return fast.run_linear(problem.pool, problem.labels, width="narrow", classifier="ridge")


def doctored(flaw):
    problem = RAMPS if "class" in flaw else LINEAR
    trace = honest(problem)
    match flaw:
        case "labels of another truth":
            trace = honest(replace(problem, labels=-problem.labels))
        case "labels of another class member":
            trace = fast.run_nonlinear(
                problem.function_class, problem.function_class.values[0] > 0.5
            )
        case "no fair sample":
            problem = replace(problem, truth=replace(problem.truth, excess_risk=lambda _: 0.1))
        case "asks for every label":
            nothing = {"confident": [], "pseudo_labels": []}
            whole = replace(trace.stages[0], queried=range(6000), labels=problem.labels, **nothing)
            trace = replace(trace, stages=[whole])
        case "final weights turned round":
            trace = replace(trace, weights=-trace.weights)
        case "final weights too short":
            trace = replace(trace, weights=trace.weights * 0.9)
    return trace, problem


CAUGHT = {
    "labels of another truth": [
        "narrow-width: fit error over D",
        "ellipsoid: distance to w*",
        "certified-regret: regret",
        "certified-regret: wrong points not in doubt",
        "certified-risk: excess risk",
    ],
    "labels of another class member": [
        "certified-class: likelihood ratio",
        "certified-class: regret",
    ],
    "no fair sample": ["risk-sharp: excess risk", "certified-risk: excess risk"],
    "asks for every label": [
        "stage-greedy: stage length",
        "stage-greedy-2: stage length",
        "label-forecast: labels",
    ],
    "final weights turned round": ["consistent-ridge: pseudo-labels contradicted"],
    "final weights too short": ["consistent-ridge: distance to w*"],
}


@pytest.mark.parametrize("flaw", CAUGHT)
def test_a_doctored_trace_is_caught(flaw):
    assert failures(bounds.check(*doctored(flaw))) >= set(CAUGHT[flaw])


def test_every_claim_holds_on_an_honest_run_and_can_fail():
    rows = [row for problem in (LINEAR, RAMPS) for row in bounds.check(honest(problem), problem)]
    assert not failures(rows)
    assert {
        row.id for row in rows if row.ours and row.status == "holds" and not row.vacuous
    } == OURS
    assert {name.split(":")[0] for names in CAUGHT.values() for name in names} == OURS
    assert all(CLAIMS[name].statement for name in OURS)


def test_a_report_lists_and_counts_our_results_apart():
    report = bounds.check(fast.run_linear(LINEAR.pool, LINEAR.labels), LINEAR)
    table, notes, summary = str(report).split("\n\n")
    papers, ours = table.split("\nOur own results,")
    assert not {line.split()[0] for line in papers.splitlines()} & OURS
    assert {line.split()[0] for line in ours.splitlines()[1:]} <= OURS
    assert "Not applicable, of our own: consistent-ridge (" in notes
    count = sum(row.ours and row.status == "holds" and not row.vacuous for row in report)
    assert f"Our own results: {count} of {count} checks held" in summary


def test_consistent_ridge_on_generated_runs_where_a_constraint_may_bind():
    """Stages that are too narrow and too lucky: E holds, but later labels pull c off course."""
    moved = []

    @settings(max_examples=100)
    @given(st.integers(0, 2**32), st.floats(0.3, 1), st.floats(0.6, 2))
    def holds(seed, length, width):
        rng = np.random.default_rng(seed)
        angles = rng.uniform(-1.6, 1.6, 5)
        pool = np.column_stack([np.cos(angles), np.sin(angles)]).repeat(rng.integers(1, 9, 5), 0)
        truth = Truth((1 + length * pool[:, 0]) / 2, weights=[length, 0])
        labels = rng.random(len(pool)) < truth.probabilities
        trace = reference.run_linear(pool, labels, width=width, classifier="ridge")
        report = bounds.claim("consistent-ridge").evaluate(trace, Problem(pool=pool, truth=truth))
        assert report.ok
        moved.extend(row.ratio < 0.999 for row in report if row.quantity == "distance to w*")

    holds()
    assert len(moved) >= 25
    assert any(moved)


def test_rounding_in_a_fit_of_zero_violates_nothing():
    problem = Problem(pool=[[0.25], [0.25]], truth=Truth([0.5, 0.5], weights=[0]))
    trace = reference.run_linear(problem.pool, [1, -1], classifier="ridge")
    statuses = [
        bounds.claim("consistent-ridge").evaluate(replace(trace, weights=[weight]), problem).ok
        for weight in (1e-16, 1e-4)
    ]
    assert statuses == [True, False]

"""Failure rates are held against the reports' deltas, and the default width keeps them low."""

from dataclasses import replace

import numpy as np
import pytest

import bounds
import reference
from bounds.claims import widths
from reference import algorithm_2

PROBLEM = reference.problems.linear(200, 2, seed=0)
RUNS = 40


def trace_at(delta):
    return reference.run_linear(PROBLEM.pool, PROBLEM.labels, delta=delta)


def allowed(reports, **given):
    return {rate.id: rate.allowed for rate in bounds.failure_rates(reports, **given)}


def test_the_reports_own_deltas_are_allowed_unless_others_are_given():
    report = bounds.check(trace_at(0.9), PROBLEM, delta_prime=0.01)
    assert allowed([report])["lemma-8"] == 0.9
    assert allowed([report])["theorem-1"] == pytest.approx(0.93)  # delta + 3 delta'
    assert allowed([report], delta=0.2)["theorem-1"] == pytest.approx(0.23)
    assert allowed([report], delta_prime=0.02)["theorem-1"] == pytest.approx(0.96)


def test_a_report_of_one_claim_has_its_deltas_too():
    assert allowed([bounds.claim("lemma-8").evaluate(trace_at(0.3), PROBLEM)]) == {"lemma-8": 0.3}
    assert allowed([bounds.claim("lemma-27").evaluate(PROBLEM, None, 0.4)]) == {"lemma-27": 0.4}


def test_reports_at_several_deltas_are_allowed_their_mean():
    reports = [bounds.check(trace_at(delta), PROBLEM) for delta in (0.1, 0.1, 0.7)]
    assert allowed(reports)["lemma-8"] == pytest.approx(0.3)


def test_one_violation_of_a_sure_claim_is_shown_and_is_not_ok():
    good = bounds.check(trace_at(0.05), PROBLEM)
    assert all(rate.ok and rate.allowed for rate in bounds.failure_rates([good]))
    sure = next(row for row in good if (row.kind, row.status) == ("sure", "holds"))
    bad = replace(good, rows=(replace(sure, status="violated"), *good.rows))
    *likely, last = bounds.failure_rates([bad] + [good] * 99)
    assert (last.id, last.failures, last.runs, last.allowed) == (sure.id, 1, 100, 0)
    assert not last.ok
    assert all(rate.ok for rate in likely)


def rate_of_lemma_15():
    """F = {1/2, 1} and f* = 1/2. A short stage often sees mostly +1, and so fits the constant 1."""
    values = np.array([[0.5], [1.0]]).repeat(2000, axis=1)
    constants, truth = reference.FiniteClass(values), reference.Truth(values[0])
    reports = []
    for labels in np.random.default_rng(0).choice([-1, 1], size=(RUNS, 2000)):
        problem = reference.Problem(function_class=constants, labels=labels, truth=truth)
        trace = reference.fast.run_nonlinear(constants, labels, width="paper")
        reports.append(bounds.claim("lemma-15").evaluate(trace, problem))
    (rate,) = bounds.failure_rates(reports)
    assert rate.runs == RUNS
    return rate


def test_the_default_width_of_algorithm_2_keeps_lemma_15_within_delta():
    rate = rate_of_lemma_15()
    assert rate.failures <= rate.allowed * RUNS


def test_a_tenth_of_that_width_does_not_even_if_the_formula_agrees(monkeypatch):
    in_runs, in_claims = algorithm_2.paper_width, widths.covering_width
    monkeypatch.setattr(algorithm_2, "paper_width", lambda *given: in_runs(*given) / 10)
    monkeypatch.setattr(widths, "covering_width", lambda *given: in_claims(*given) / 10)
    assert not rate_of_lemma_15().ok

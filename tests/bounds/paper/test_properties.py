"""Every sure and on-E claim on generated input, with a count that shows the runs did something."""

import pytest
from hypothesis import settings

import bounds
from bounds.catalogue import CLAIMS
from bounds.claims.report import Report, Row
from tests.bounds.paper import generated
from tests.bounds.paper.search import search
from tests.examples import is_lively


@pytest.mark.parametrize("algorithm", ["linear", "nonlinear"])
def test_claims_hold_on_runs_that_are_not_vacuous(algorithm):
    examples = settings().max_examples
    tally = search(getattr(generated, f"{algorithm}_runs")(), examples)
    search(generated.public_runs(algorithm), examples, tally)
    search(getattr(generated, f"counted_{algorithm}_runs")(), 3 * examples // 2, tally)
    assert tally.lively >= tally.runs / 2
    for claim in CLAIMS.values():
        about = claim.about in {algorithm, "run"}
        if about and claim.kind != "likely" and claim.id != "consistent-ridge":  # these use the SVM
            assert tally.could_fail[claim.id] >= tally.runs / 4, claim.id


@pytest.mark.parametrize("claim_id", generated.ARGUMENTS)
def test_claims_about_classes_and_distributions(claim_id):
    examples = settings().max_examples
    if claim_id in generated.BITING:  # most other draws are vacuous, so these must outnumber them
        tally = search(generated.evaluations(claim_id, generated.BITING), examples)
        search(generated.evaluations(claim_id), examples // 2, tally)
    else:
        tally = search(generated.evaluations(claim_id), examples)
    assert tally.could_fail[claim_id] >= tally.runs / 2


def test_likely_claims_fail_no_more_often_than_they_may():
    drawn = list(generated.printed_width_reports(range(settings().max_examples // 2)))
    traces = [trace for trace, _ in drawn if trace is not None]
    assert sum(map(is_lively, traces)) >= len(traces) / 2
    rates = bounds.failure_rates(report for _, report in drawn)
    assert {rate.id for rate in rates} == {
        claim.id for claim in CLAIMS.values() if claim.kind == "likely" and any(claim.spends)
    }
    assert all(rate.ok for rate in rates)


def reports_of(claim_id, statuses):
    return [Report((Row(claim_id, "", 1, "likely", 0, 1, status),)) for status in statuses]


def test_the_interval_is_clopper_and_pearsons():
    statuses = ["holds"] * 20 + ["not-applicable", "undecided"]
    (never,) = bounds.failure_rates(reports_of("theorem-1", statuses), delta=0.1, delta_prime=0.01)
    assert (never.runs, never.low, never.allowed) == (20, 0, pytest.approx(0.13))
    assert never.high == pytest.approx(1 - 0.025 ** (1 / 20))
    (always,) = bounds.failure_rates(reports_of("lemma-8", ["unlucky"] * 5))
    assert (always.failures, always.low, always.ok) == (5, pytest.approx(0.025 ** (1 / 5)), False)

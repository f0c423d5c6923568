import math

import pytest

import bounds
from bounds.claims.claim import Check, claim
from bounds.claims.report import Report, Row, closest, summary


def row(name, observed, bound, status="holds", *, stage=None, vacuous=False):
    return Row(name, "labels", stage, "sure", observed, bound, status, vacuous=vacuous)


@pytest.mark.parametrize(
    ("observed", "bound", "ratio"),
    [(1, 4, 0.25), (0, 0, 0), (3, 0, math.inf), (3, math.inf, 0), (None, None, None)],
)
def test_the_ratio_is_observed_over_bound(observed, bound, ratio):
    assert row("a", observed, bound).ratio == ratio


def test_a_repeat_counts_once_in_a_run_and_a_vacuous_check_not_at_all():
    stages = [row("d", 1, 2, stage=number) for number in (1, 2)]
    report = Report((row("a", 1, 2), row("b", 1, 2), row("c", 1, 9, vacuous=True), *stages))
    assert summary(report).startswith("Other claims: 3 of 3 checks held")
    assert summary(report, report).startswith("Other claims: 6 of 6 checks held")
    assert summary(report).endswith("always vacuous: c.")


def test_a_report_that_could_not_fail_says_so():
    assert summary(Report((row("a", 1, 9, vacuous=True),))).startswith("No check could have")


def test_every_claim_that_fails_is_named():
    failed = Report((row("a", 3, 2, "violated"), row("b", 3, 2, "unlucky"), row("c", 3, 2)))
    assert "0 of 1 checks held" in summary(failed)  # a repeat that holds hides no failure
    assert summary(failed).endswith("Violated: a.\nUnlucky, which is no failure: b.")


def test_a_claim_is_named_as_not_measured_only_if_no_run_measured_it():
    unmet = Report(tuple(row(name, None, None, "not-applicable") for name in "ab"))
    assert summary(unmet, Report((row("a", 1, 2),))).endswith("were not met: b.")


@pytest.mark.parametrize(
    ("heading", "ids"),
    [
        ("The paper's numbered statements", "lemma-10 theorem-1 remark-4 corollary-2-rate"),
        ("The steps of their proofs", "stage-logdet margin-count final-model corollary-2"),
        ("Our own results", "stage-greedy ellipsoid"),
        ("Other claims", "erratum-1 pac-consistent walk-stationary"),
    ],
)
def test_each_claim_is_counted_under_its_own_heading(heading, ids):
    for name in ids.split():
        measured = bounds.claim(name).row(Check("labels", 1, 2), None)
        assert summary(Report((measured,))).startswith(f"{heading}: 1 of 1 ")


def test_a_users_claim_is_not_the_papers_whatever_its_name():
    own = claim("lemma-10", "sure")(lambda: [Check("labels", 1, 2)])
    assert summary(own.evaluate()).startswith("Other claims: 1 of 1 ")


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        (row("a", 2, 4), row("a", 3, 9)),
        (row("a", 1, 9), row("a", 8, 9, vacuous=True)),
        (row("a", 2, 2, "violated"), row("a", 3, 3)),
        (row("a", 2, 2, "violated"), row("a", 9, 3, "undecided")),
    ],
)
def test_the_closest_row_is_a_failure_or_else_the_nearest_that_could_fail(worse, better):
    assert closest({"first": Report((better,)), "second": Report((worse,))}).endswith("second")

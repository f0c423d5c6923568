import math

import pytest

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
    assert summary(report).startswith("3 of 3 checks held")
    assert summary(report, report).startswith("6 of 6 checks held")
    assert summary(report).endswith("untested: c.")


def test_a_report_that_could_not_fail_says_so():
    assert summary(Report((row("a", 1, 9, vacuous=True),))).startswith("No check could have")


def test_every_claim_that_fails_is_named():
    failed = Report((row("a", 3, 2, "violated"), row("b", 3, 2, "unlucky"), row("c", 1, 2)))
    assert summary(failed).startswith("1 of 2 checks held")
    assert summary(failed).endswith("violated: a; unlucky: b.")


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

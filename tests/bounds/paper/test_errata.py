import pytest

import bounds

# For each printed statement that fails, what is observed and what it allows.
PRINTED = {
    "erratum-1": [(1, 0.1), (366_995, 19_112)],
    "erratum-2": [(100, 1)],
    "erratum-3": [(100, 13.8), (4, 3.40)],
    "erratum-4": [(100, 31.3)],
    "erratum-5": [(4, 2), (1, 0.693)],
    "erratum-6": [(1, 0.5)],
}


@pytest.mark.parametrize("erratum", PRINTED)
def test_the_printed_statement_fails_and_the_corrected_one_holds(erratum):
    rows = bounds.claim(erratum).evaluate().rows
    printed = [row for row in rows if row.quantity.startswith("as printed")]
    corrected = [row for row in rows if row.quantity.startswith("corrected")]
    assert [row.status for row in printed] == ["violated"] * len(PRINTED[erratum])
    assert [row.status for row in corrected] == ["holds"] * len(printed)
    for row, (observed, bound) in zip(printed, PRINTED[erratum], strict=True):
        assert (row.observed, row.bound) == (observed, pytest.approx(bound, rel=4e-3))

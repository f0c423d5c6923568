import numpy as np
import pytest
from scipy.stats import binom

import bounds
import reference
from bounds.paper import errata

# For each printed statement that fails, what is observed and what it allows.
PRINTED = {
    "erratum-1": [(1, 0.1), (366_995, 19_112), (10**12, 32_859), (0.09562108, 3.286e-8)],
    "erratum-2": [(100, 1)],
    "erratum-3": [(100, 13.8), (4, 3.97), (0.33, 0.2)],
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


def test_erratum_1s_counted_run_is_the_plain_run_at_omega_equal_to_dim():
    size, gap = 10**4, 0.01
    twins = reference.FiniteClass(np.repeat([[1], [1 - gap]], size, axis=1))
    dimension = np.sum(gap**2 / (1 + np.arange(size) * gap**2))
    plain = reference.fast.run_nonlinear(twins, np.ones(size), delta=0.1, omega=dimension)
    assert errata._labels_on_near_twins(size, "paper")[0] == plain.label_count == 5659


def test_erratum_3s_runs_meet_the_papers_hypotheses_and_fail_with_a_chance_above_2_delta():
    """The run goes on to stage 4 if stage 3's labels average nearer to 0.625 than to 0.6275."""
    run = errata._constants([0, 1, 0.625, 0.6275], 0.6275, 10**6)
    assert (run.trace.width, run.trace.pseudo_dimension) == ("paper", 1)
    assert run.omega == pytest.approx(np.sum(1 / np.arange(1, 10**6 + 1)), rel=1e-9)
    asked = run.stages[2].labels
    assert binom.cdf(np.floor(0.62625 * asked), asked, 0.6275) == pytest.approx(0.35, abs=0.01)

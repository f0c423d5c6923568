"""Under "float32" the kit leaves out the scores that single precision cannot add to 1."""

import numpy as np
import pytest
from scipy.linalg.lapack import spstrf

from reference import conformance


def pivoted_cholesky(pool, threshold):
    rows = pool.astype(np.float32)
    if (rows**2).sum(axis=1).max() <= threshold**2:  # LAPACK always takes a first pivot
        return []
    gram = rows @ rows.T + np.eye(len(rows), dtype=np.float32)
    _, pivots, count, _ = spstrf(gram, tol=1 + threshold**2)
    return pivots[:count] - 1


@pytest.mark.slow
def test_lapack_in_single_precision_passes_but_not_at_the_smallest_thresholds(monkeypatch):
    # Its matrix has an entry for each pair of points.
    small = [case for case in conformance.fixed_cases("linear") if case.size <= 1500]
    monkeypatch.setattr("reference.conformance.checks.fixed_cases", lambda *_, **__: small)
    conformance.check_selector(pivoted_cholesky, tolerance="float32")
    monkeypatch.setattr("reference.conformance.cases._FINEST_FLOAT32_SCORE", 0)
    with pytest.raises(conformance.ConformanceError):
        conformance.check_selector(pivoted_cholesky, tolerance="float32")

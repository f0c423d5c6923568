"""At a coarse tolerance, the kit leaves out the scores that single precision cannot add to 1."""

import numpy as np
import pytest
from scipy.linalg.lapack import spstrf

from reference import conformance
from reference.conformance import generated
from reference.conformance.axes.extremes import DEFAULT
from reference.conformance.cases import shipped_cases, suits
from tests.reference.conformance.correct import downdated_diagonal

EXTREMES = {extreme.id: extreme for extreme in DEFAULT}
RECIPES = generated.DEFAULT + generated.LARGE


def pivoted_cholesky(pool, threshold):
    rows = pool.astype(np.float32)
    if (rows**2).sum(axis=1).max() <= threshold**2:  # LAPACK always takes a first pivot
        return []
    gram = rows @ rows.T + np.eye(len(rows), dtype=np.float32)
    _, pivots, count, _ = spstrf(gram, tol=1 + threshold**2)
    return pivots[:count] - 1


@pytest.mark.slow
@pytest.mark.parametrize("tolerance", [0.02, 1e-3])
def test_lapack_in_single_precision_passes_but_not_at_the_smallest_thresholds(
    monkeypatch, tolerance
):
    monkeypatch.undo()  # the cases on the axes too
    # Its matrix has an entry for each pair of points.
    small = [case for case in conformance.fixed_cases("linear") if case.size <= 1500]
    monkeypatch.setattr("reference.conformance.checks.fixed_cases", lambda *_, **__: small)
    conformance.check_selector(pivoted_cholesky, tolerance=tolerance, draws=0)
    monkeypatch.setattr("reference.conformance.cases._FINEST_FLOAT32_SCORE", 0)
    with pytest.raises(conformance.ConformanceError):
        conformance.check_selector(pivoted_cholesky, tolerance=tolerance, draws=0)


def test_a_diagonal_that_is_lowered_in_single_precision_passes_a_long_stage(monkeypatch):
    long = [EXTREMES["linear-picks-2101"].case()]
    monkeypatch.setattr("reference.conformance.checks.fixed_cases", lambda *_, **__: long)
    deviations = conformance.check_selector(
        lambda pool, threshold: downdated_diagonal(np.float32(pool), threshold), tolerance=0.02
    )
    assert deviations["diversity"] > 0


@pytest.mark.parametrize(
    ("tolerance", "used"),
    [("float64", True), ("float32", True), (1e-5, True), (1e-4, False), (0.02, False)],
)
def test_only_a_coarse_number_leaves_out_the_smallest_thresholds(tolerance, used):
    assert suits(EXTREMES["linear-threshold-2.5e-13"].case(), tolerance) == used


def test_no_shipped_case_is_left_out():
    assert [case.id for case in shipped_cases() if not suits(case, 0.02)] == []


@pytest.mark.slow
def test_no_case_with_a_recipe_is_left_out():
    assert all(suits(recipe.case(), 0.02) for recipe in RECIPES)


def test_the_small_threshold_of_a_stage_without_picks_leaves_no_case_out():
    assert suits(EXTREMES["linear-rows-5003"].case(), 0.02)

import numpy as np
import pytest
from matplotlib.figure import Figure

from bounds.studies import asymptotics
from bounds.studies.framework import column, grouped
from docs.scripts.redraw import published
from reference import Problem, Truth, counted

SERIES = grouped(published("asymptotics"), "problem", "dimension", "noise")


def test_an_exponents_interval_covers_the_true_one_95_times_in_100():
    rng, sizes = np.random.default_rng(0), np.geomspace(1e4, 1e16, 8)
    covered = 0
    for _ in range(400):
        risks = sizes**-0.6 * rng.lognormal(size=8)
        rows = [{"size": size, "risk": risk} for size, risk in zip(sizes, risks, strict=True)]
        found = asymptotics.exponent([*rows, {"size": 5, "risk": 0}], "risk")
        covered += found.low < -0.6 < found.high
    assert 368 <= covered <= 392


def test_passive_ridge_errs_as_least_squares_on_that_many_random_labels():
    """At a margin of 0, a weight is the mean of its atom's labels: N p of them, of variance 1."""
    atoms = Problem(pool=np.eye(2), truth=Truth([0.5, 0.5], weights=[0, 0]))
    problem = counted.draw(1e12, atoms, masses=[0.99, 0.01])
    weights = [asymptotics.passive_ridge(problem, 10**6, seed).weights for seed in range(200)]
    assert np.std(weights, axis=0) == pytest.approx([990_000**-0.5, 10_000**-0.5], rel=0.15)


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
@pytest.mark.parametrize("setting", [("ladder", 2), ("ladder", 5), ("fan", 2)], ids=str)
def test_the_published_exponents_are_the_papers(setting, alpha):
    series = SERIES[*setting, f"alpha = {alpha}"]
    assert asymptotics.exponent(series, "labels").value == pytest.approx(2 / (alpha + 2), abs=0.03)
    risk = asymptotics.exponent(series, "risk")
    assert risk.low < -(alpha + 1) / (alpha + 2) < risk.high


def test_the_runs_on_a_rare_direction_pseudo_label_points_off_the_axis():
    rows = grouped(published("asymptotics"), "problem")["rare direction"]
    assert 2.0 ** -min(column(rows, "stages")) <= asymptotics._RARE / 4
    assert all(column(rows, "risk"))


def test_the_figure_sets_each_bound_beside_what_happened():
    asymptotics.draw(figure := Figure(), published("asymptotics"))
    [axes] = [axes for axes in figure.axes if axes.get_title() == r"rare direction, $\alpha = 2$"]
    rows = SERIES["rare direction", 2, "alpha = 2"]
    expected = [column(rows, name) for name in ("risk", "risk_bound", "passive")]
    assert [list(line.get_ydata()) for line in axes.lines] == expected

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from bounds.studies import asymptotics, baselines
from bounds.studies.framework import column, grouped, load_study, measured
from bounds.studies.presentation import read_rows
from bounds.studies.runner import conduct
from docs.scripts.redraw import published
from reference import Problem, Truth, counted
from reference.classes.linear import RidgeClass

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
    expected = [column(rows, name) for name in ("risk", "risk_bound", "passive", "uncertainty")]
    assert [list(line.get_ydata()) for line in axes.lines] == expected


def test_uncertainty_sampling_on_counts_asks_what_it_does_on_the_listed_pool():
    """Each atom's label is certain, so both see the same labels."""
    rng, rounds = np.random.default_rng(0), [20, 35, 110, 70]
    points = rng.uniform(-0.7, 0.7, (12, 2))
    labels = np.where(points @ [1, 0.3] > 0, 1, -1)
    problem = counted.draw(400, Problem(pool=points, truth=Truth((1 + labels) / 2)), np.ones(12))
    first, _ = asymptotics.least_certain(problem, rounds[:1], seed=0)
    atoms = np.repeat(np.arange(12), problem.counts)
    places = np.concatenate([np.flatnonzero(atoms == atom)[: first[atom]] for atom in range(12)])
    listed = baselines.least_certain(RidgeClass(points[atoms]), labels[atoms], places, rounds[1:])
    asked, positive = asymptotics.least_certain(problem, rounds, seed=0)
    assert asked.sum() == sum(rounds)
    assert asked.tolist() == np.bincount(atoms[listed], minlength=12).tolist()
    assert positive.tolist() == (asked * (labels > 0)).tolist()


@pytest.mark.slow
def test_a_run_on_a_rare_direction_still_gives_its_published_row():
    row, study = SERIES["rare direction", 2, "alpha = 1"][0], load_study("asymptotics")
    run = {name: row[name] for name in study.runs(True)[0]}
    [found] = measured(study.measure, study.columns, run)
    for name in ("labels", "risk", "passive", "uncertainty"):
        assert found[name] == pytest.approx(row[name], rel=1e-3)


def test_a_folder_from_before_the_second_rival_opens_but_gains_no_runs(tmp_path):
    rows = SERIES["rare direction", 2, "alpha = 1"][:7]
    older = [{name: row[name] for name in row if name != "uncertainty"} for row in rows]
    study = replace(
        load_study("asymptotics"),
        runs=lambda _: [{"place": place} for place in range(7)],
        measure=lambda place: [rows[place]],
        draw=lambda *_: None,
    )
    with ThreadPoolExecutor(1) as executor:
        first = replace(study, measure=lambda place: [older[place]], revision=1)
        conduct(first, tmp_path, executor=executor)
        assert json.loads((tmp_path / "runs/00000.json").read_text())["rows"] == older[:1]
        opened = conduct(study, tmp_path, executor=executor)
        assert opened.rows == read_rows(tmp_path / "rows.csv", study) == older
        assert opened.tables[1].cells[0][-2:] == [None, None]
        (tmp_path / "runs/00006.json").unlink()
        with pytest.raises(ValueError, match="unfinished"):
            conduct(study, tmp_path, executor=executor)

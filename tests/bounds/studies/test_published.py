"""docs/results.md says what the stored rows say, and those are what the code gives today."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from bounds.studies import rates, run_study
from bounds.studies.framework import QUESTIONS, column, grouped, load_study, measured
from bounds.studies.presentation import write_figure
from docs.scripts.redraw import DOCS, PAGE, TABLE, published, with_tables

each_study = pytest.mark.parametrize("name", QUESTIONS)


def rows_of(run, rows):
    wanted = {"claim": run["claim_id"]} if "claim_id" in run else run
    return [row for row in rows if wanted.items() <= row.items()]


def test_the_pages_tables_are_those_of_the_rows():
    page = PAGE.read_text(encoding="utf-8")
    assert {name for _, name, _ in TABLE.findall(page)} == {"asymptotics", "baselines"}
    assert with_tables(TABLE.sub(r"\1", page)) == page


@pytest.mark.parametrize(
    ("name", "header", "places"),
    [("rates", "labels", [0, 1, 2]), ("batch", "billed/N", [3, 5]), ("design", "greedy", [10])],
)
def test_the_pages_prose_quotes_the_studys_table(name, header, places):
    section = PAGE.read_text(encoding="utf-8").split(f"## `{name}`")[1].split("\n##")[0]
    table = load_study(name).tables(published(name))[0]
    for place in places:
        assert f"{table.cells[place][table.headers.index(header)].value:#.3g}" in section


@each_study
def test_the_rows_are_the_whole_full_setting_and_hold_no_violation(name):
    rows, runs = published(name), load_study(name).runs(True)
    assert all(rows_of(runs[place], rows) for place in (0, len(runs) // 2, -1))
    assert len(grouped(rows, *(runs[0].keys() & rows[0].keys() or ["claim"]))) == len(runs)
    assert not any(row.get("violations") for row in rows)
    assert all(table.cells for table in load_study(name).tables(rows))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.thorough] * (name in {"tightness", "crowd"}))
        for name in QUESTIONS
    ],
)
def test_the_first_run_still_gives_its_rows(name):
    """If not, raise the study's revision and publish it again."""
    study = load_study(name)
    run = study.runs(True)[0]
    stored = [
        row | {key: pytest.approx(row[key], rel=1e-3) for key in row if type(row[key]) is float}
        for row in rows_of(run, published(name))
    ]
    assert measured(study.measure, study.columns, run) == stored


def drawn(name, title, label):
    """The points of the lines with this label, in the study's panel with this title."""
    load_study(name).draw(figure := Figure(layout="constrained"), published(name))
    [axes] = [axes for axes in figure.axes if axes.get_title() == title]
    return np.concatenate([line.get_xydata() for line in axes.lines if line.get_label() == label])


def where(name, **wanted):
    return [row for row in published(name) if wanted.items() <= row.items()]


@pytest.mark.parametrize(
    ("name", "title", "label", "wanted", "across", "height"),
    [
        (
            "rates",
            "Algorithm 2: median labels",
            "four ramps",
            {"algorithm": 2, "problem": "four ramps"},
            "size",
            lambda row: row["labels"],
        ),
        (
            "batch",
            "billed labels over labels asked for",
            "Algorithm 2",
            {"algorithm": 2},
            "batch_size",
            lambda row: row["billed"] / row["labels"],
        ),
        (
            "design",
            "tiny",
            "random",
            {"pool": "tiny", "design": "random"},
            "budget",
            lambda row: row["g_value"] / row["least_g_value"],
        ),
        (
            "dimension",
            "ramps",
            "Lemma 23",
            {"function_class": "ramps", "quantity": "Lemma 23"},
            "size",
            lambda row: row["value"],
        ),
        (
            "pac",
            "pac-universal",
            "exact",
            {"claim": "pac-universal"},
            "samples",
            lambda row: row["exact"],
        ),
    ],
    ids=["rates", "batch", "design", "dimension", "pac"],
)
def test_a_figures_line_passes_through_the_medians_of_its_rows(
    name, title, label, wanted, across, height
):
    rows = where(name, **wanted)
    medians = [
        (place, np.median([height(row) for row in rows if row[across] == place]))
        for place in sorted(set(column(rows, across)))
    ]
    np.testing.assert_allclose(drawn(name, title, label), medians)


def test_the_baselines_figure_sets_each_rivals_risk_against_the_labels():
    sizes = grouped(where("baselines", dimension=10, alpha=1), "size").values()
    medians = [[np.median(column(rows, key)) for key in ("labels", "random")] for rows in sizes]
    found = drawn("baselines", r"$d = 10$, $\alpha = 1$", "random sampling")
    np.testing.assert_allclose(found, medians)


def test_the_crowd_figure_marks_the_models_mean_error_in_its_row():
    rows = where("crowd", experiment="shapes", quantity="model_error")
    means = drawn("crowd", "test error on the stand-in", "mean")
    np.testing.assert_allclose(means[3], (np.mean(column(rows, "value")), 3))


def test_the_tightness_figure_shows_the_largest_ratios_that_are_not_vacuous():
    quantities = grouped(where("tightness", delta=0.05), "claim", "quantity").values()
    telling = [rows for rows in quantities if any(row["vacuous"] < row["checks"] for row in rows)]
    largest = sorted(max(column(rows, "largest_ratio")) for rows in telling)
    found = drawn("tightness", "how close runs came", "not always")[:, 0]
    np.testing.assert_allclose(found, [ratio for ratio in largest if ratio > 0])


@each_study
@pytest.mark.slow
def test_the_written_figure_looks_like_the_published_one(name, tmp_path):
    """Thumbnails, since matplotlib's releases place text a little differently."""
    thumbnails = []
    write_figure(tmp_path / "new.png", load_study(name), published(name))
    for path in (tmp_path / "new.png", DOCS / "figures" / f"study-{name}.png"):
        assert path.stat().st_size > 10_000
        with Image.open(path) as image:
            thumbnails.append(np.ravel(image.convert("L").resize((32, 16))))
    assert np.corrcoef(thumbnails)[0, 1] > 0.9


@pytest.mark.parametrize("alpha", [1, 2])
def test_algorithm_1s_label_exponent_is_within_a_tenth_of_the_papers(alpha):
    series = grouped(published("rates"), "algorithm", "problem")[1, f"alpha = {alpha}"]
    found = rates.exponent(rates.fitted_sizes(series), "labels")
    assert 2 / (alpha + 2) - 0.1 < found.low <= found.high < 2 / (alpha + 2) + 0.1


def test_the_page_gives_the_means_of_the_crowds_rows():
    page = PAGE.read_text(encoding="utf-8")
    for (_, quantity), rows in grouped(published("crowd"), "experiment", "quantity").items():
        if quantity != "rank_correlation":
            assert f"{abs(np.mean(column(rows, 'value'))):.3f} " in page, quantity


@pytest.mark.thorough
@each_study
def test_the_quick_setting_runs(name, tmp_path):
    results = run_study(name, tmp_path)
    assert results.ok
    assert all(table.cells for table in results.tables)

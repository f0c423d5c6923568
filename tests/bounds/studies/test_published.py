"""docs/studies.md says what the stored rows say, and those are what the code gives today."""

import numpy as np
import pytest

from bounds.studies import rates, run_study
from bounds.studies.framework import QUESTIONS, column, grouped, load_study
from bounds.studies.presentation import write_figure
from bounds.studies.runner import measured
from docs.scripts.redraw import DOCS, PAGE, TABLE, published, with_tables

each_study = pytest.mark.parametrize("name", QUESTIONS)


def rows_of(run, rows):
    wanted = {"claim": run["claim_id"]} if "claim_id" in run else run
    return [row for row in rows if wanted.items() <= row.items()]


def test_the_pages_tables_are_those_of_the_rows():
    page = PAGE.read_text(encoding="utf-8")
    assert {name for _, name, _ in TABLE.findall(page)} == set(QUESTIONS)
    assert with_tables(TABLE.sub(r"\1", page)) == page


@each_study
def test_the_rows_are_the_whole_full_setting_and_hold_no_violation(name):
    rows, runs = published(name), load_study(name).runs(True)
    assert all(rows_of(runs[place], rows) for place in (0, len(runs) // 2, -1))
    assert len(grouped(rows, *(runs[0].keys() & rows[0].keys() or ["claim"]))) == len(runs)
    assert not any(row.get("violations") for row in rows)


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


@each_study
def test_the_figure_is_drawn_from_the_rows_and_is_small(name, tmp_path):
    write_figure(tmp_path / "new.png", load_study(name), published(name))
    for path in (tmp_path / "new.png", DOCS / "figures" / f"study-{name}.png"):
        assert 10_000 < path.stat().st_size < 150_000


@pytest.mark.parametrize("alpha", [1, 2])
def test_algorithm_1s_label_exponent_is_within_a_tenth_of_the_papers(alpha):
    series = grouped(published("rates"), "algorithm", "problem")[1, f"alpha = {alpha}"]
    found = rates.exponent(rates.fitted_sizes(series), "labels")
    assert 2 / (alpha + 2) - 0.1 < found.low <= found.high < 2 / (alpha + 2) + 0.1


def test_the_crowd_page_gives_the_means_of_these_rows():
    page = (DOCS / "crowd.md").read_text(encoding="utf-8")
    for (_, quantity), rows in grouped(published("crowd"), "experiment", "quantity").items():
        if quantity != "rank_correlation":
            assert f"{abs(np.mean(column(rows, 'value'))):.3f} " in page, quantity


@pytest.mark.thorough
@each_study
def test_the_quick_setting_runs(name, tmp_path):
    results = run_study(name, tmp_path)
    assert results.ok
    assert all(table.cells for table in results.tables)

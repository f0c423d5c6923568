"""The example notebook runs, and results show well in any notebook."""

import ast
import json
from pathlib import Path

import numpy as np
from bs4 import BeautifulSoup
from matplotlib import pyplot

import bounds
import reference
from bounds.claims.report import Report, Row
from reference import counted

NOTEBOOK = json.loads((Path(__file__).parents[2] / "docs/tour.ipynb").read_text(encoding="utf-8"))
CELLS = [cell for cell in NOTEBOOK["cells"] if cell["cell_type"] == "code"]
OUTPUTS = [output for cell in CELLS for output in cell["outputs"]]
FIGURES = 4


def stored(kind):
    return ["".join(one["data"][kind]) for one in OUTPUTS if kind in one.get("data", ())]


def test_the_notebook_is_stored_with_the_outputs_of_one_whole_run():
    assert [cell["execution_count"] for cell in CELLS] == list(range(1, len(CELLS) + 1))
    assert [
        one for one in OUTPUTS if one["output_type"] == "error" or one.get("name") == "stderr"
    ] == []
    assert len(stored("image/png")) == FIGURES


def test_the_notebook_runs_and_its_sentences_are_true():
    pyplot.switch_backend("agg")
    names, shown = {}, []
    for cell in CELLS:
        code = ast.parse("".join(cell["source"]))
        last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
        exec(compile(code, cell["id"], "exec"), names)
        if last:
            shown.append(eval(ast.unparse(last), names))
    figures = len(pyplot.get_fignums())
    pyplot.close("all")
    assert figures == FIGURES
    # If this fails, run the notebook again, as docs/contributing.md says.
    assert [one._repr_html_() for one in shown if hasattr(one, "_repr_html_")] == stored(
        "text/html"
    )
    assert max(len(repr(value)) for value in shown) < 200
    assert (names["verdict"].conforms, names["shortcut"].rule) == (True, "pick-not-greedy")
    small, huge = bounds.check(names["trace"], names["problem"]), names["report"]
    for claim in ("theorem-11", "theorem-12"):
        assert (small[claim][0].vacuous, huge[claim][0].vacuous) == (True, False)
    assert huge.ok
    assert not names["certificate"].model_refuted
    assert names["witness"].refutes


def test_reprs_are_one_short_line():
    problem, fan = reference.problems.linear(400, 2), counted.fan(1e4, rungs=2)
    trace, run = reference.run_linear(problem.pool, problem.labels), counted.run(fan)
    results = [trace, trace.stages[0], trace.classifier, problem, problem.truth]
    results += [fan, run, run.stages[0], reference.Learner.linear(problem.pool)]
    results += [reference.problems.bumps(50), reference.LinearClass(problem.pool)]
    results += [reference.conformance.Case(id="a", algorithm="linear", **_data(problem))]
    results += [reference.compare_designs(problem.pool[:6], 2)["greedy"]]
    results += [bounds.check(trace, problem), bounds.claim("theorem-1")]
    for text in map(repr, results):
        assert len(text) < 250, text
        assert "\n" not in text
        assert " at 0x" not in text
    assert f"label_count={trace.label_count}" in repr(trace)
    assert repr(reference.FiniteClass(np.zeros((3, 7)))) == "FiniteClass(values=<3 x 7 array>)"


def _data(problem):
    return {"pool": problem.pool, "labels": problem.labels}


def test_a_report_is_a_table_in_which_text_stays_text():
    odd = "<b>a</b> &amp; $b$"
    measured = Row(odd, odd, 2, "sure", 3.0, 4.0, "holds")
    report = Report((measured, Row("other", "", None, "sure", None, None, "not-applicable", odd)))
    page = BeautifulSoup(report._repr_html_(), "html.parser")
    assert {tag.name for tag in page.find_all()} == {"div", "table", "tr", "th", "td", "p"}
    cells = [cell.text for cell in page.find_all("td")]
    assert cells == [odd, odd, "2", "sure", "3", "4", "0.75", "holds"]
    assert page.p.text == f"Not applicable: other ({odd})."


def test_a_report_has_a_length_and_is_true_even_without_rows():
    assert len(Report((Row("a", "", None, "sure", 1.0, 0.0, "violated"),) * 3)) == 3
    assert (len(Report(())), bool(Report(()))) == (0, True)


def test_a_formula_shows_as_mathematics():
    formula = bounds.formula("lemma-10")
    assert formula._repr_latex_() == rf"$\displaystyle {formula.latex}$"

"""The five plain files stand alone, are short, and are the code that runs."""

import doctest
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bounds
import reference
from tests.test_layout import ROOT, imported_by

PLAIN = [
    *(f"reference/{name}.py" for name in ("algorithm_1", "algorithm_2", "dim", "g_optimal")),
    "bounds/eluder.py",
]
LINEAR, RAMPS = reference.problems.linear(300, 2), reference.problems.ramps(300)
TABLE = reference.FiniteClass([[0, 0, 0], [1, 0, 0], [1, 1, 0.5]])


@pytest.mark.parametrize("name", PLAIN)
def test_it_is_short_and_imports_nothing_of_ours(name):
    source = (ROOT / name).read_text()
    assert len(source.splitlines()) <= 160
    assert not {one.split(".")[0] for one in imported_by(source)} & {"reference", "bounds"}


@pytest.mark.parametrize("name", PLAIN)
def test_its_example_runs_in_an_empty_folder(name, tmp_path):
    copy = Path(shutil.copy(ROOT / name, tmp_path))
    assert doctest.DocTestParser().get_examples(copy.read_text())
    script = (
        "import doctest, sys\n"
        "sys.modules['reference'] = sys.modules['bounds'] = None\n"  # so that neither imports
        f"import {copy.stem} as alone\n"
        "sys.exit(doctest.testmod(alone).failed)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def functions_run(work, name):
    run = set()

    def listen(frame, event, _):
        if event == "call" and Path(frame.f_code.co_filename) == ROOT / name:
            run.add(frame.f_code.co_name)

    sys.setprofile(listen)
    try:
        work()
    finally:
        sys.setprofile(None)
    return run


def finish(learner, labels):
    while not learner.done:
        learner.tell(learner.ask(), labels[learner.ask()])


FIRST = {"stages", "paper_width", "greedy", "squared_diversity", "ridge", "classifier"}
SECOND = {"stages", "paper_width", "greedy", "squared_diversity", "fit", "classifier"}
CALLS = {
    "run_linear": (lambda: reference.run_linear(LINEAR.pool, LINEAR.labels), 0, FIRST),
    "its SVM": (
        lambda: reference.run_linear(LINEAR.pool, LINEAR.labels, width=1),
        0,
        {"hard_margin"},
    ),
    "Learner.linear": (
        lambda: finish(reference.Learner.linear(LINEAR.pool), LINEAR.labels),
        0,
        FIRST,
    ),
    "run_nonlinear": (
        lambda: reference.run_nonlinear(RAMPS.function_class, RAMPS.labels),
        1,
        SECOND,
    ),
    "Learner.nonlinear": (
        lambda: finish(reference.Learner.nonlinear(RAMPS.function_class), RAMPS.labels),
        1,
        SECOND,
    ),
    "diversity_dimension": (lambda: reference.diversity_dimension(TABLE), 2, {"dim"}),
    "compare_designs": (
        lambda: reference.compare_designs(LINEAR.pool[:8], 3),
        3,
        {"classical", "relaxed"},
    ),
    "eluder_dimension": (lambda: bounds.eluder_dimension(TABLE, 0.25), 4, {"eluder_sequence"}),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_public_function_executes_the_plain_file(call):
    work, place, expected = CALLS[call]
    assert functions_run(work, PLAIN[place]) >= expected

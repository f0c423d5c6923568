"""The shipped cases, and the scripts that made them."""

from pathlib import Path

import numpy as np
import pytest

from reference import conformance
from reference.conformance import validate
from reference.conformance.cases import case_named
from reference.conformance.peeking import PEEKING_CASES
from tests.reference.conformance.case_makers import finite_edges, linear_edges, make
from tests.reference.conformance.harness import CASES, solved

FILES = sorted((Path(conformance.__file__).parent / "vectors").glob("*.json"))


def test_there_are_enough_cases_each_named_and_explained_in_little_space():
    assert len(FILES) == len(CASES) >= 40
    assert {path.stem for path in FILES} == set(CASES)
    assert all(map(case_named, PEEKING_CASES))
    assert all(case.catches for case in CASES.values())
    assert sum(path.stat().st_size for path in FILES) < 2_000_000


@pytest.mark.parametrize("name", CASES)
def test_the_reference_conforms(name):
    case, trace = solved(name)
    assert validate(trace, case).conforms


def test_settings_survive_printing_with_six_digits():
    for case in CASES.values():
        for value in (case.delta, case.width, case.omega, case.pseudo_dimension):
            assert not isinstance(value, float) or float(f"{value:g}") == value


def test_exact_cases_are_dyadic():
    exact = [
        case.pool if case.values is None else case.values for case in CASES.values() if case.exact
    ]
    assert len(exact) >= 3
    assert all((table * 32 % 1 == 0).all() for table in exact)


@pytest.mark.parametrize(
    ("name", "stages"), [("at-1", 2), ("under-1", 1), ("at-2", 3), ("under-2", 2)]
)
@pytest.mark.parametrize("family", ["linear", "finite"])
def test_the_stopping_cases_stand_on_either_side_of_the_edge(family, name, stages):
    assert len(solved(f"{family}-stop-{name}")[1].stages) == stages


def test_the_cases_reach_every_kind_of_ending():
    traces = [solved(name)[1] for name in CASES]
    assert {t.final for t in traces} == {"pseudo-labels", "soft-margin", "queried-labels"}
    for algorithm in ("linear", "nonlinear"):
        own = [trace for trace in traces if trace.algorithm == algorithm]
        assert max(len(trace.stages) for trace in own) >= 7
        assert any(t.width == "paper" and len(t.stages[1].confident) for t in own if t.stages[1:])


def test_the_files_of_the_edge_cases_are_what_the_script_makes():
    for made in [*linear_edges.cases(), *finite_edges.cases()]:
        shipped = CASES[made.id].to_json()
        for key, value in made.to_json().items():
            if key in ("pool", "values"):
                np.testing.assert_allclose(shipped[key], value, rtol=1e-14)
            else:
                assert shipped[key] == value


@pytest.mark.thorough
def test_the_script_makes_a_file_for_every_case(tmp_path):
    make.main(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [path.name for path in FILES]

"""The cases that a program is tried on: those that ship with the package, and generated ones.

The shipped cases are the JSON files in `vectors/`. In generated ones, numbers lie on a coarse grid
and widths are small, so that ties, duplicates and several stages are common in a few dozen points,
and nothing is drawn that only breaks floating point. Hypothesis is imported only to generate them.
"""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from reference.active.finite import FiniteClass
from reference.active.runs import run_linear, run_nonlinear
from reference.active.trace import Trace
from reference.files.cases import Case
from reference.support.arrays import Floats
from reference.support.inputs import as_choice

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


ALGORITHMS = ("linear", "nonlinear")


def fixed_cases(algorithm: str | None = None) -> list[Case]:
    """Returns the shipped cases for "linear", for "nonlinear" or for both, smallest first.

    >>> {case.algorithm for case in fixed_cases("linear")}
    {'linear'}
    """
    return [case for case in _load() if case.algorithm in as_algorithms(algorithm)]


def as_algorithms(algorithm: str | None) -> tuple[str, ...]:
    return ALGORITHMS if algorithm is None else (as_choice(algorithm, "algorithm", ALGORITHMS),)


@cache
def _load() -> list[Case]:
    entries = (files("reference.conformance") / "vectors").iterdir()
    texts = (entry.read_bytes() for entry in entries if entry.name.endswith(".json"))
    cases = [Case.from_json(json.loads(text)) for text in texts]
    return sorted(cases, key=lambda case: (case.size, case.id))


def reference_trace(case: Case) -> Trace:
    """One of the runs that the definition allows on this case."""
    if case.algorithm == "linear":
        return run_linear(case.pool, case.labels, delta=case.delta, width=case.width)
    finite = case.problem().function_class
    assert isinstance(finite, FiniteClass)
    assert case.omega is not None
    assert case.empty_stage is not None
    return run_nonlinear(
        finite,
        case.labels,
        omega=case.omega,
        empty_stage=case.empty_stage,
        delta=case.delta,
        width=case.width,
    )


_MOST_POINTS = 40
_GRID = 16
_WIDTHS = (1.0, 0.5, 0.75, 1.5, 2.5, "paper")


def case_strategy(algorithm: str | None = None) -> "SearchStrategy[Case]":
    """Returns a hypothesis strategy of small cases for "linear", for "nonlinear" or for both."""
    from hypothesis import strategies as st

    shared = {
        "id": st.just("generated"),
        "seed": st.integers(0, 2**16),
        "delta": st.sampled_from([0.05, 0.5, 0.001]),
    }
    linear = st.builds(
        _linear_case,
        _labelled_rows(-_GRID, most_columns=4),
        width=st.sampled_from(_WIDTHS),
        **shared,
    )
    nonlinear = st.builds(
        _finite_case,
        _labelled_rows(0, most_columns=6),
        width=st.sampled_from([*_WIDTHS, "finite"]),
        omega=st.sampled_from([1.0, 0.25, 0.03125, 2.5]),
        pseudo_dimension=st.integers(1, 3),
        empty_stage=st.sampled_from(["paper", "repaired"]),
        **shared,
    )
    by_name = {"linear": linear, "nonlinear": nonlinear}
    return st.one_of([by_name[name] for name in as_algorithms(algorithm)])


def selection_strategy() -> "SearchStrategy[tuple[Floats, float]]":
    """Returns a hypothesis strategy of pairs: a pool in the unit ball, and a threshold eps_l."""
    from hypothesis import strategies as st

    pools = _labelled_rows(-_GRID, most_columns=4).map(lambda rows: _pool(np.array(rows)))
    return st.tuples(pools, st.sampled_from([0.5, 0.25, 0.7, 0.35, 0.15, 0.05, 1.25]))


def _labelled_rows(least: int, most_columns: int) -> "SearchStrategy[list[tuple[int, ...]]]":
    """One row for each point: its label, then whole numbers up to the size of the grid."""
    from hypothesis import strategies as st

    def rows(shape: tuple[int, int]) -> "SearchStrategy[list[tuple[int, ...]]]":
        row = st.tuples(st.sampled_from([1, -1]), *[st.integers(least, _GRID)] * shape[1])
        return st.lists(row, min_size=shape[0], max_size=_MOST_POINTS)

    # Left to themselves, lists are too short to outlast stage 1.
    return st.tuples(st.sampled_from([1, 10, 25]), st.integers(1, most_columns)).flatmap(rows)


def _pool(table: Any) -> Floats:
    points = table[:, 1:] / _GRID
    return np.asarray(points / np.maximum(1, np.linalg.norm(points, axis=1, keepdims=True)))


def _linear_case(rows: list[tuple[int, ...]], **settings: Any) -> Case:
    table = np.array(rows)
    return Case(algorithm="linear", pool=_pool(table), labels=table[:, 0], **settings)


def _finite_case(rows: list[tuple[int, ...]], pseudo_dimension: int, **settings: Any) -> Case:
    table = np.array(rows)
    return Case(
        algorithm="nonlinear",
        values=table[:, 1:].T / _GRID,
        labels=table[:, 0],
        pseudo_dimension=min(pseudo_dimension, len(rows)),
        exact=True,
        **settings,
    )

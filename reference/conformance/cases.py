"""The cases that a program is tried on: the fixed ones, and those that hypothesis draws.

The fixed cases are the JSON files in `vectors/`, and those of `generated`. In drawn ones, numbers
lie on a coarse grid and widths are small, so that ties, duplicates and several stages are common in
a few dozen points, and nothing is drawn that only breaks floating point.
"""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from reference.active.runs import run_linear, run_nonlinear
from reference.active.selection import Selector
from reference.active.trace import Trace
from reference.conformance import generated
from reference.files.cases import Case
from reference.support.arrays import Floats
from reference.support.inputs import as_choice

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


ALGORITHMS = ("linear", "nonlinear", "kernel")
_UNLESS_TOLD = ("linear", "nonlinear")  # a program need not know the format of a kernel case


def fixed_cases(algorithm: str | None = None, *, large: bool = False) -> list[Case]:
    """Returns the fixed cases, smallest first.

    algorithm: "linear", "nonlinear" (finite classes) or "kernel". None is the first two.
    large: add the cases of up to 70,001 points, 129 features or 389 functions.

    >>> {case.algorithm for case in fixed_cases("linear")}
    {'linear'}
    """
    kinds = as_algorithms(algorithm)
    recipes = generated.DEFAULT + (generated.LARGE if large else ())
    cases = [case for case in shipped_cases() if case.algorithm in kinds]
    cases += [generated.generate(recipe) for recipe in recipes if recipe.kind in kinds]
    return sorted(cases, key=lambda case: (case.size, case.id))


def case_named(name: str) -> Case | None:
    """The fixed case with this id, of any kind and size."""
    for recipe in generated.DEFAULT + generated.LARGE:
        if recipe.id == name:
            return generated.generate(recipe)
    return next((case for case in shipped_cases() if case.id == name), None)


def as_algorithms(algorithm: str | None) -> tuple[str, ...]:
    return _UNLESS_TOLD if algorithm is None else (as_choice(algorithm, "algorithm", ALGORITHMS),)


@cache
def shipped_cases() -> list[Case]:
    entries = (files("reference.conformance") / "vectors").iterdir()
    texts = (entry.read_bytes() for entry in entries if entry.name.endswith(".json"))
    cases = [Case.from_json(json.loads(text)) for text in texts]
    return sorted(cases, key=lambda case: (case.size, case.id))


def reference_trace(case: Case, select: Selector | None = None) -> Trace:
    """One of the runs that the definition allows on this case."""
    if case.algorithm == "linear":
        return run_linear(case.pool, case.labels, delta=case.delta, width=case.width, select=select)
    function_class = case.problem().function_class
    assert function_class is not None
    assert case.omega is not None
    assert case.empty_stage is not None
    return run_nonlinear(
        function_class,
        case.labels,
        omega=case.omega,
        empty_stage=case.empty_stage,
        delta=case.delta,
        width=case.width,
        select=select,
    )


_MOST_POINTS = 40
_GRID = 16
_WIDTHS = (1.0, 0.5, 0.75, 1.5, 2.5, "paper")


def case_strategy(algorithm: str | None = None) -> "SearchStrategy[Case]":
    """Returns a hypothesis strategy of small cases. `algorithm` is as for `fixed_cases`."""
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
    second = {
        "omega": st.sampled_from([1.0, 0.25, 0.03125, 2.5]),
        "empty_stage": st.sampled_from(["paper", "repaired"]),
    }
    nonlinear = st.builds(
        _finite_case,
        _labelled_rows(0, most_columns=6),
        width=st.sampled_from([*_WIDTHS, "finite"]),
        pseudo_dimension=st.integers(1, 3),
        **second,
        **shared,
    )
    kernel = st.builds(
        _kernel_case,
        _labelled_rows(-_GRID, most_columns=3),
        width=st.sampled_from(_WIDTHS),
        bandwidth=st.sampled_from([1.0, 0.5, 3.0]),
        **second,
        **shared,
    )
    by_name = {"linear": linear, "nonlinear": nonlinear, "kernel": kernel}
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


def _kernel_case(rows: list[tuple[int, ...]], **settings: Any) -> Case:
    table = np.array(rows)
    settings |= {"algorithm": "nonlinear", "kernel": "gaussian", "pseudo_dimension": 1}
    return Case(pool=table[:, 1:] / _GRID, labels=table[:, 0], **settings)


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

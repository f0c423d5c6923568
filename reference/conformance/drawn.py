"""The cases that hypothesis draws: small ones, and crossings of two or three axes.

In a small case, numbers lie on a coarse grid and widths are small. So ties, duplicates and several
stages are common in a few dozen points, and nothing is drawn that only breaks floating point.
A crossing starts from such a case, and enlarges it along two or three axes at once.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from reference.base.arrays import Floats
from reference.conformance.axes import moves
from reference.conformance.cases import as_algorithms
from reference.files.cases import Case

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Rows = list[tuple[int, ...]]

_MOST_POINTS = 40
_GRID = 16
_WIDTHS = (1.0, 0.5, 0.75, 1.5, 2.5, "paper")

# The values that a crossing may take on each axis. "units" is a factor on the whole pool.
_FAR_VALUES: dict[str, tuple[float, ...]] = {
    "features": (67, 131, 301),
    "sparsity": (0.08, 0.01),
    "rows": (263, 1_031),
    "delay": (4, 6, 8),
    "units": (4e-6,),
    "nearness": (1e-4, 1e-8),
}
_AXES_OF = {
    "linear": tuple(_FAR_VALUES),
    "nonlinear": ("features", "rows", "delay", "units", "nearness"),
    "kernel": ("features", "sparsity", "delay", "units"),
}
_MOST_POINTS_CROSSED = 12
_WIDTHS_CROSSED = (0.72, 1.44)  # these keep every eps_l^2 away from the grid's squared lengths


def case_strategy(algorithm: str | None = None) -> "SearchStrategy[Case]":
    """Returns a hypothesis strategy of cases. `algorithm` is as for `fixed_cases`."""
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
    small = {"linear": linear, "nonlinear": nonlinear, "kernel": kernel}
    return st.one_of(
        [small[kind] | _crossings(kind, _AXES_OF[kind]) for kind in as_algorithms(algorithm)]
    )


def selection_strategy() -> "SearchStrategy[tuple[Floats, float]]":
    """Returns a hypothesis strategy of pairs: a pool in the unit ball, and a threshold eps_l."""
    from hypothesis import strategies as st

    pools = _labelled_rows(-_GRID, most_columns=4).map(lambda rows: _pool(np.array(rows)))
    small = st.tuples(pools, st.sampled_from([0.5, 0.25, 0.7, 0.35, 0.15, 0.05, 1.25]))
    # A selector sees one stage only, so there is nothing to delay.
    crossings = _crossings("linear", tuple(axis for axis in _FAR_VALUES if axis != "delay"))
    return small | crossings.map(
        lambda case: (moves.pool_of(case).copy(), moves.threshold_at(case, 1))
    )


def _crossings(kind: str, axes: tuple[str, ...]) -> "SearchStrategy[Case]":
    from hypothesis import strategies as st

    def values(chosen: list[str]) -> "SearchStrategy[dict[str, float]]":
        return st.fixed_dictionaries({axis: st.sampled_from(_FAR_VALUES[axis]) for axis in chosen})

    core = st.builds(
        _linear_case,
        _labelled_rows(-_GRID, most_columns=3, sizes=(1, 5, 9), most=_MOST_POINTS_CROSSED),
        id=st.just("generated"),
        width=st.sampled_from(_WIDTHS_CROSSED),
    )
    far = st.lists(st.sampled_from(axes), min_size=2, max_size=3, unique=True).flatmap(values)
    return st.builds(_crossed, core, st.just(kind), far)


def _crossed(case: Case, kind: str, far: dict[str, float]) -> Case:
    """Makes a small linear case into one of this kind, with these values on these axes.

    Values that would be slow to run together are lowered.
    """
    if kind == "kernel":
        case = moves.as_kernel(case, bandwidth=0.5)
    # 0 features or rows means that none are added. A sparse pool needs features to leave empty.
    features = int(far.get("features", 131 if "sparsity" in far else 0))
    stage, rows = int(far.get("delay", 1)), int(far.get("rows", 0))
    if kind == "linear" and stage > 1:  # Algorithm 1 needs d 4^(l-2) points to reach stage l
        features, stage = min(features, 37), min(stage, 4 if features else 6)
    elif rows:
        features = min(features, 67 if kind == "linear" else 19)

    case = moves.rescaled(moves.delayed(case, stage - 1), far.get("units", 1))
    if "nearness" in far:
        case = moves.with_borderline_points(case, far["nearness"], stage)
    columns = moves.pool_of(case).shape[1]
    if kind == "linear" and stage > 1:
        rows = max(rows, max(features, columns) * 4 ** (stage - 2))
    if rows:
        case = moves.with_points(case, case.size + rows)
    if kind == "nonlinear":  # a finite class has functions where a pool has features
        functions = max(min(features, 37), columns + 1)
        case = moves.with_functions(moves.as_finite(case), functions)
    elif features:
        used = max(int(far.get("sparsity", 1) * features), columns)
        case = moves.with_features(case, features, used)
    if kind != "linear" and stage > 1:
        case = moves.with_stages(case, stage)
    return case


def _labelled_rows(
    least: int, most_columns: int, sizes: tuple[int, ...] = (1, 10, 25), most: int = _MOST_POINTS
) -> "SearchStrategy[Rows]":
    """Draws a row for each point: its label, then whole numbers from `least` to the grid's size.

    There are at least as many rows as one of the `sizes`, and at most `most`.
    """
    from hypothesis import strategies as st

    def rows(shape: tuple[int, int]) -> "SearchStrategy[Rows]":
        row = st.tuples(st.sampled_from([1, -1]), *[st.integers(least, _GRID)] * shape[1])
        return st.lists(row, min_size=shape[0], max_size=most)

    # Left to themselves, lists are too short to outlast stage 1.
    return st.tuples(st.sampled_from(sizes), st.integers(1, most_columns)).flatmap(rows)


def _pool(table: Any) -> Floats:
    points = table[:, 1:] / _GRID
    return np.asarray(points / np.maximum(1, np.linalg.norm(points, axis=1, keepdims=True)))


def _linear_case(rows: Rows, **settings: Any) -> Case:
    table = np.array(rows)
    return Case(algorithm="linear", pool=_pool(table), labels=table[:, 0], **settings)


def _kernel_case(rows: Rows, **settings: Any) -> Case:
    table = np.array(rows)
    settings |= {"algorithm": "nonlinear", "kernel": "gaussian", "pseudo_dimension": 1}
    return Case(pool=table[:, 1:] / _GRID, labels=table[:, 0], **settings)


def _finite_case(rows: Rows, pseudo_dimension: int, **settings: Any) -> Case:
    table = np.array(rows)
    return Case(
        algorithm="nonlinear",
        values=table[:, 1:].T / _GRID,
        labels=table[:, 0],
        pseudo_dimension=min(pseudo_dimension, len(rows)),
        exact=True,
        **settings,
    )

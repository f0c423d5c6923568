"""Hypothesis strategies for a user's own tests. The checks do not use them.

Most of what they draw is small and on a coarse grid, which Hypothesis can shrink. The rest are the
kit's drawn cases, with up to about a thousand points.
"""

from functools import partial
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.conformance.cases import as_algorithms
from reference.conformance.drawn import GRID, GRID_SETTINGS, MOST_ON_THE_GRID, Draw, grid_case
from reference.conformance.planted import Sizes
from reference.conformance.selectors import threshold_of
from reference.files.cases import Case

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_MOST_WORK = 1e7
_MOST_ROWS = 1_100
_MOST_COLUMNS = 301


def case_strategy(algorithm: str | None = None) -> "SearchStrategy[Case]":
    """Returns a hypothesis strategy of cases. `algorithm` is as for `fixed_cases`."""
    from hypothesis import strategies as st

    return st.one_of([_on_the_grid(kind) | _drawn(kind) for kind in as_algorithms(algorithm)])


def selection_strategy() -> "SearchStrategy[tuple[Floats, float]]":
    """Returns a hypothesis strategy of pairs: a pool in the unit ball, and a threshold eps_l."""
    from hypothesis import strategies as st

    pools = _on_the_grid("linear").map(lambda case: np.array(case.pool))
    small = st.tuples(pools, st.sampled_from([0.5, 0.25, 0.7, 0.35, 0.15, 0.05, 1.25]))
    drawn = _drawn("linear", for_selector=True)
    return small | drawn.map(lambda case: (np.array(case.pool), threshold_of(case)))


def _on_the_grid(kind: str) -> "SearchStrategy[Case]":
    from hypothesis import strategies as st

    most_rows, most_columns = MOST_ON_THE_GRID[kind]

    def table(shape: tuple[int, int]) -> "SearchStrategy[Indices]":
        row = st.tuples(st.sampled_from([1, -1]), *[st.integers(-GRID, GRID)] * shape[1])
        return st.lists(row, min_size=shape[0], max_size=most_rows).map(np.array)

    # Left to themselves, lists are too short to outlast stage 1.
    tables = st.tuples(st.sampled_from([1, 10, 25]), st.integers(1, most_columns)).flatmap(table)
    settings = {name: st.sampled_from(options) for name, options in GRID_SETTINGS[kind].items()}
    make = partial(grid_case, kind, id="generated")
    return st.builds(make, tables, seed=st.integers(0, 2**16), **settings)


def _drawn(kind: str, for_selector: bool = False) -> "SearchStrategy[Case]":
    from hypothesis import strategies as st

    def first_quick_case(seed: int) -> Case:
        draws = (Draw(kind, seed, number, for_selector, _MOST_ROWS) for number in count(2))
        return next(one for one in draws if one.sizes and _is_quick(one.sizes)).case()

    return st.integers(0, 2**32).map(first_quick_case)


def _is_quick(sizes: Sizes) -> bool:
    columns = sizes.columns
    return columns <= _MOST_COLUMNS and sizes.contenders * sizes.rows * columns**2 <= _MOST_WORK

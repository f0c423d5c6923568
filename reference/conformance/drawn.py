"""The drawn cases. Each follows from its seed and its number, so more draws only add cases.

Every fifth is small, with numbers on a coarse grid, so that ties and duplicates are common. In the
others, the sizes and the settings are drawn independently, and `planted` fills in the numbers.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reference.base.arrays import Indices
from reference.base.inputs import as_whole_number
from reference.base.limits import refuse_above
from reference.conformance.cases import DRAWN
from reference.conformance.planted import Sizes, planted_case
from reference.conformance.programs import AGAIN
from reference.conformance.stream import Stream, rounded
from reference.files.cases import Case

DRAWS = 100  # for each algorithm
_MOST_DRAWS = 10_000
MOST_FOR_A_SQUARE = 6_000  # a program may build a T x T matrix on a pool of up to this many points

_LARGEST = {
    "linear": Sizes(rows=2**18, columns=2**11, picks=10_000),
    "nonlinear": Sizes(rows=2**18, columns=2**10, picks=10_000),
    "kernel": Sizes(rows=2**8, columns=2**11, picks=2**7),
}
# A selector makes one stage, and its pool is not written as JSON, so it can be given more.
_MOST_WORK, _MOST_WORK_FOR_A_SELECTOR = 6e8, 1.2e9
_MOST_CELLS, _MOST_CELLS_FOR_A_SELECTOR = 1.5e6, 9e6
_MOST_GAPS = 1e7  # in a table of points by pairs of functions
# Steps of these lengths spread the three sizes evenly, so that a few dozen draws reach every range.
_STEPS = np.array([0.8191725134, 0.6710436067, 0.5497004779])

GRID = 16
MOST_ON_THE_GRID = {"linear": (40, 4), "nonlinear": (40, 6), "kernel": (40, 3)}  # rows, columns
_WIDTHS = (1.0, 0.5, 0.75, 1.5, 2.5, "paper")
_SHARED = {"delta": (0.05, 0.5, 0.001), "width": _WIDTHS}
_SECOND = _SHARED | {"omega": (1.0, 0.25, 0.03125, 2.5), "empty_stage": ("paper", "repaired")}
GRID_SETTINGS: dict[str, dict[str, Any]] = {
    "linear": _SHARED,
    "nonlinear": _SECOND | {"width": (*_WIDTHS, "finite"), "pseudo_dimension": (1, 2, 3)},
    "kernel": _SECOND | {"bandwidth": (1.0, 0.5, 3.0), "pseudo_dimension": (1,)},
}


@dataclass(frozen=True)
class Draw:
    """Names a drawn case, and makes it on demand.

    A case for a selector has all that it tests in stage 1. `most_rows` lowers the range of sizes.
    """

    kind: str
    seed: int
    number: int
    for_selector: bool = False
    most_rows: int | None = None

    @property
    def id(self) -> str:
        return (
            f"{DRAWN}{self.kind}-{self.seed}-{self.number}{AGAIN if self.number % 7 == 0 else ''}"
        )

    @cached_property
    def sizes(self) -> Sizes | None:
        """None for a case on the grid.

        While the case would be too much work, two of the sizes fall. The one that was drawn
        furthest out stays, and so each size reaches the end of its range.
        """
        if self.number % 5 == 1:
            return None
        largest = _LARGEST[self.kind]
        largest = largest._replace(rows=min(largest.rows, self.most_rows or largest.rows))
        start = Stream(f"{self.kind} {self.seed}").shares(3)
        how_far = (start + (self.number - (self.number + 4) // 5) * _STEPS) % 1
        falls = np.array([0.9, 0.97, 1])[how_far.argsort().argsort()]
        while True:
            stream = Stream(f"{self.id} sizes")
            rows, columns, picks = (
                _often_round(stream, most**far) for most, far in zip(largest, how_far, strict=True)
            )
            sizes = Sizes(rows, columns, picks).made_possible(self.kind, self.most_rows)
            if self._can_afford(sizes) or np.median(how_far) < 0.01:
                return sizes
            how_far *= falls

    def _can_afford(self, sizes: Sizes) -> bool:
        """Work is counted in the multiplications of a simple program, whose inverses are quick."""
        rows, columns, _ = sizes
        work, cells = _MOST_WORK, _MOST_CELLS
        if self.for_selector:
            work, cells = _MOST_WORK_FOR_A_SELECTOR, _MOST_CELLS_FOR_A_SELECTOR
        if self.kind == "nonlinear":
            gaps = rows * (math.comb(columns, 2) + 2)
            return gaps <= _MOST_GAPS and 2 * gaps * sizes.contenders <= work
        each_pick = 2 * rows * (columns + 2) + columns**2 * (rows + columns) / 30
        return self.kind == "kernel" or (
            rows * columns <= cells and each_pick * sizes.contenders <= work
        )

    @property
    def rows(self) -> int:
        """At most."""
        return MOST_ON_THE_GRID[self.kind][0] if self.sizes is None else self.sizes.rows

    def case(self) -> Case:
        stream = Stream(self.id)
        names = {"id": self.id, "seed": int(stream.share() * 2**16)}
        if self.sizes is not None:
            return planted_case(stream, self.kind, self.sizes, self.for_selector, names)
        rows, columns = (1 + int(stream.share() * most) for most in MOST_ON_THE_GRID[self.kind])
        table = np.column_stack([stream.signs(rows), stream.whole(GRID, rows, columns)])
        settings = {name: stream.choice(them) for name, them in GRID_SETTINGS[self.kind].items()}
        return grid_case(self.kind, table, **names, **settings)


def draws_of(
    kinds: Sequence[str], seed: int, draws: int | None, *, cases_given: bool, **shape: Any
) -> list[Draw]:
    """The draws of a check, in the order in which they run. `shape` is passed to each `Draw`.

    Large pools come last, and the largest of them first. A program that needs T x T numbers is then
    refused the memory at once, where a pool of middling size would take all that the machine has.
    """
    seed = as_whole_number(seed, "seed", least=0)
    count = DRAWS if draws is None else as_whole_number(draws, "draws", least=0)
    refuse_above(count, _MOST_DRAWS, of="draws", instead="check again with another seed")
    if cases_given and (seed or draws):
        raise ValueError("no case is drawn when you name the cases; leave out seed and draws")
    numbers = range(1, 1 if cases_given else count + 1)
    chosen = [Draw(kind, seed, number, **shape) for number in numbers for kind in kinds]
    large = [one for one in chosen if one.rows > MOST_FOR_A_SQUARE]
    others = [one for one in chosen if one.rows <= MOST_FOR_A_SQUARE]
    return others + sorted(large, key=lambda one: -one.rows)


def draw_named(name: str) -> Draw | None:
    """The draw with this id, if it is one."""
    if found := re.match(rf"{DRAWN}({'|'.join(_LARGEST)})-([0-9]+)-([0-9]+)", name):
        named = Draw(found[1], int(found[2]), int(found[3]))
        return named if named.id == name else None
    return None


def _often_round(stream: Stream, size: float) -> int:
    """About half the time, the size moves to a power of 2, next to one, or to a single digit."""
    power = 2 ** round(math.log2(size))
    round_sizes = [power, power, max(power - 1, 1), power + 1, round(rounded(size, digits=1))]
    return stream.choice(round_sizes + [round(size)] * 4)


def grid_case(kind: str, table: Indices, **settings: Any) -> Case:
    """Each row of the table is a point: its label, and then whole numbers from -GRID to GRID."""
    labels, points = table[:, 0], table[:, 1:] / GRID
    if kind == "linear":
        pool = points / np.maximum(1, np.sqrt((points**2).sum(axis=1, keepdims=True)))
        return Case(algorithm="linear", pool=pool, labels=labels, **settings)
    settings["pseudo_dimension"] = min(settings["pseudo_dimension"], len(labels))
    if kind == "kernel":
        settings |= {"kernel": "gaussian", "pool": points}
    else:
        settings |= {"exact": True, "values": np.abs(points.T)}
    return Case(algorithm="nonlinear", labels=labels, **settings)

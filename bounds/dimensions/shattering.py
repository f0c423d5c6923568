"""Pollard's pseudo-dimension: the most points on which f(x) >= level(x) takes every pattern."""

from dataclasses import dataclass
from fractions import Fraction

from bounds.dimensions.exact_inputs import exact_table
from reference.active.finite import FiniteClass
from reference.support.limits import TooLargeError

MAX_SPLITS = 3_000_000

_INSTEAD = "floor(log2 |F|) is an upper bound that needs no search"


@dataclass(frozen=True)
class ShatteredSet:
    points: tuple[int, ...]
    levels: tuple[Fraction, ...]


def pseudo_dimension(function_class: FiniteClass) -> int:
    """Return the pseudo-dimension of the class on its pool.

    >>> thresholds = FiniteClass([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]])
    >>> pseudo_dimension(thresholds)
    1
    """
    return len(shattered_set(function_class).points)


def shattered_set(function_class: FiniteClass) -> ShatteredSet:
    """Return a largest shattered set, with the level at each of its points."""
    values = exact_table(function_class, instead=_INSTEAD)
    # A point and a level cut the functions in two. A set of functions is an integer's bits.
    cuts: dict[int, tuple[int, Fraction]] = {}
    for point, column in enumerate(values.T):
        at_level: dict[Fraction, int] = {}
        for row, value in enumerate(column):
            at_level[value] = at_level.get(value, 0) | 1 << row
        above = 0
        for level in sorted(at_level, reverse=True)[:-1]:
            above |= at_level[level]
            cuts.setdefault(above, (point, level))

    best: list[int] = []
    splits = 0

    def extend(chosen: list[int], cells: list[int], candidates: list[int]) -> None:
        """`cells` are the functions of each pattern so far; a further cut must split them all."""
        nonlocal best, splits
        best = max(best, chosen, key=len)
        room = min(cell.bit_count() for cell in cells).bit_length() - 1
        if len(chosen) + room <= len(best):
            return
        if (splits := splits + len(cells) * len(candidates)) > MAX_SPLITS:
            raise TooLargeError(
                f"the pseudo-dimension of {len(values):,} functions on {values.shape[1]:,} points "
                f"needs more than the limit of {MAX_SPLITS:,} steps; it is at least {len(best)}, "
                f"and {_INSTEAD}"
            )
        for cell in cells:
            candidates = [cut for cut in candidates if 0 != cut & cell != cell]
        for place, cut in enumerate(candidates):
            if len(chosen) + room > len(best):
                halves = [half for cell in cells for half in (cell & cut, cell & ~cut)]
                extend([*chosen, cut], halves, candidates[place + 1 :])

    extend([], [(1 << len(values)) - 1], list(cuts))
    return ShatteredSet(tuple(cuts[cut][0] for cut in best), tuple(cuts[cut][1] for cut in best))

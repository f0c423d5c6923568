"""Greedy selection for a finite class, on a tree of each pair's widest gaps.

D(x, Q)^2 is the largest, over pairs f, g, of the gap (f - g)(x)^2 over 1 + the pair's sum of gaps
on Q. A pick changes the sums, never the gaps. So the best score in any range of points follows from
each pair's widest gap in that range, and a tree of ranges leads to the first point that ties with
the best, however many do.
"""

import math

import numpy as np

from reference.active.selection import TIE
from reference.fast.gap_tree import GapTree
from reference.support.arrays import Floats, Indices
from reference.support.progress import report_progress

_REPORT_EVERY = 256


def finite_picks(values: Floats, floor: float) -> Indices:
    """One stage's picks from all the columns of `values`, while a score is above `floor`."""
    if len(values) < 2:
        return np.arange(0)
    tree = GapTree(values)
    sums = np.zeros(len(tree.widest))
    above_floor = math.nextafter(floor, math.inf)
    picks: list[int] = []
    while True:
        divisors = 1 + sums
        scores = tree.widest / divisors
        best = scores.item(scores.argmax())
        if best <= floor:
            return np.array(picks, dtype=np.int64)
        tied = max(best * (1 - TIE), above_floor)
        pairs = (scores >= tied).nonzero()[0]
        pick, gaps = tree.pop_first(pairs, divisors[pairs], tied)
        sums += gaps
        picks.append(pick)
        if len(picks) % _REPORT_EVERY == 1:
            report_progress("points picked in this stage", len(picks))

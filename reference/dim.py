"""Dim(F, P), which measures how rich a class of functions F is on a pool of points P.

The squared diversity D^2(x, Q) says how much is still unknown at a point x once the points Q have
been queried. It is large if two functions f and g of the class are close on Q and yet differ at x:

    D^2(x, Q) = the largest (f - g)(x)^2 / (1 + the sum of (f - g)(z)^2 over z in Q).

Put the pool in some order, and add up each point's D^2 given the points before it. Dim is the
largest sum that any order gives.

The distinct points are numbered from 0, and the pool holds `copies[x]` copies of the point x.
Likewise a subset Q is a tuple of counts: it holds `Q[x]` copies of x.

Here are three functions on two points. Taking the point 0 first gives 1/4 + 1, and taking the
point 1 first gives only 1 + 1/5.

>>> gaps = squared_gaps([[0, 0], [0, 1], [0.5, 0.5]])
>>> dim(lambda Q: squared_diversity(gaps, Q), copies=[1, 1])
(Fraction(5, 4), (0, 1))
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations

Number = Fraction | float
Subset = tuple[int, ...]  # how many copies of each point it holds
Ordering = tuple[int, ...]  # points, from the first to the last


def squared_gaps(values: Iterable[Sequence[Number]]) -> list[list[Fraction]]:
    """For each pair f, g, a row of (f - g)(x)^2. `values[f][x]` is the function f at x."""
    return [
        [(Fraction(f_x) - Fraction(g_x)) ** 2 for f_x, g_x in zip(f, g, strict=True)]
        for f, g in combinations(values, 2)
    ]


def squared_diversity(gaps: list[list[Fraction]], Q: Subset) -> dict[int, Fraction]:
    """D^2(x, Q) of each point x, exactly, for the finite class that has these squared gaps."""
    largest = dict.fromkeys(range(len(Q)), Fraction(0))
    for pair in gaps:
        denominator = 1 + sum(count * gap for count, gap in zip(Q, pair, strict=True))
        for x, gap in enumerate(pair):
            largest[x] = max(largest[x], gap / denominator)
    return largest


def dim(
    D2: Callable[[Subset], Mapping[int, Number]], copies: Sequence[int]
) -> tuple[Number, Ordering]:
    """Dim, and an ordering of the pool that attains it.

    The class may be of any kind: `D2(Q)` maps each point x to be tried after Q to D^2(x, Q).

    D^2 does not depend on the order within Q. So a best ordering of a subset is a best ordering of
    that subset less one point, followed by that point. It is therefore enough to grow the subsets
    a point at a time, and to keep for each only its best sum and the ordering that gave it.
    """
    empty = (0,) * len(copies)
    best: dict[Subset, tuple[Number, Ordering]] = {empty: (0, ())}
    for _ in range(sum(copies)):
        larger: dict[Subset, tuple[Number, Ordering]] = {}
        for Q in sorted(best):  # a tie goes to the first subset in this order
            total, ordering = best[Q]
            for x, diversity in D2(Q).items():
                if Q[x] == copies[x]:
                    continue  # the pool has no more copies of x
                Q_and_x = (*Q[:x], Q[x] + 1, *Q[x + 1 :])
                new_total = total + diversity
                if Q_and_x not in larger or new_total > larger[Q_and_x][0]:
                    larger[Q_and_x] = new_total, (*ordering, x)
        best = larger
    return best[tuple(copies)]

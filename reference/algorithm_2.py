"""Algorithm 2: classify a pool of points with few labels, given any class F of functions.

The model is that the point x has the label y = +1 with the chance f*(x), and otherwise y = -1, for
an unknown function f* in F. F is a `Table`, or any object with the same members. The pool has T
points. A set of points is an array of their positions, and `ask(Q)` buys the labels of the set Q.
Begin with `stages`, which is the whole algorithm. This file needs only numpy.

>>> x = np.linspace(0, 1, 4001)
>>> F = Table(np.array([np.where(x > cut, 0.9, 0.1) for cut in (0.3, 0.5, 0.7)]))
>>> run = list(stages(F, ask=lambda Q: sign(x[Q] - 0.5), omega=10, width=lambda *_: 2))
>>> [(len(stage.queried), len(stage.confident)) for stage in run]
[(30, 0), (126, 3845)]
>>> kind, f = classifier(F, run)
>>> kind, f.function
('pseudo-labels', 1)
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import e, log, sqrt
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
TIE = 1e-12  # values within this share of the best are tied, and the first wins


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted function f. Only its margins are required."""

    margins: Array  # 2 f(x) - 1 at each point of the pool
    weights: Array | None = None  # these name f, if it is linear
    function: int | None = None  # this names f, if it is a row of a table
    margins_at: Callable[[Array], Array] | None = None  # gives 2 f(x) - 1 for new points


class Stage(NamedTuple):
    queried: Array  # Q, the points whose labels were bought
    labels: Array
    confident: Array  # C, the points that were given the fit's sign for free
    pseudo_labels: Array
    threshold: float  # eps
    model: Model  # f, the fit


def sign(margins: Array) -> Array:
    return np.where(margins >= 0, 1, -1)


class Table:
    """A finite class: values[f, x] is function f at point x. Every search is exhaustive."""

    def __init__(self, values: Array) -> None:
        self.values = values
        # The pseudo-dimension is the most points on which F can make every pattern of high and
        # low. To do that on V points takes 2^V functions.
        self.pseudo_dimension_bound = len(values).bit_length() - 1

    @property
    def size(self) -> int:
        return int(self.values.shape[1])

    def squared_diversity(self, queried: Array) -> Array:
        """D(x, Q)^2 for each x. It is large where two functions differ, though they agree on Q.

        It is the largest, over f and g, of (f - g)(x)^2 / (1 + the sum over Q of (f - g)^2).
        """
        largest = np.zeros(self.size)
        for f in range(1, len(self.values)):
            gaps = (self.values[:f] - self.values[f]) ** 2  # a row for each earlier function g
            gaps /= 1 + gaps[:, queried].sum(axis=1, keepdims=True)
            largest = np.maximum(largest, gaps.max(axis=0))
        return largest

    def fit(self, queried: Array, labels: Array) -> Model:
        """The f with the least squared error against (1 + y)/2."""
        losses = ((self.values[:, queried] - (1 + labels) / 2) ** 2).sum(axis=1)
        f = int(np.argmax(losses <= losses.min() * (1 + TIE)))
        return Model(2 * self.values[f] - 1, function=f)

    def final_model(
        self, confident: Array, pseudo_labels: Array, queried: Array, labels: Array
    ) -> tuple[str, Model]:
        """The f with the fewest errors on the pseudo-labels. The queried labels settle a tie."""
        errors = [
            (np.sum(signs[confident] != pseudo_labels), np.sum(signs[queried] != labels))
            for signs in (sign(row - 0.5) for row in self.values)
        ]
        f = errors.index(min(errors))
        kind = "pseudo-labels" if len(confident) else "queried-labels"
        return kind, Model(2 * self.values[f] - 1, function=f)


def paper_width(l: int, T: int, delta: float, V: float) -> float:
    """K in stage l. With the chance 1 - delta, no fit errs by more than K times the diversity."""
    union = log(l * (l + 1)) - log(delta)  # stage l may fail with the chance delta / (l (l + 1))
    cover = V * log(e * T**2 / V)  # e^cover functions match all of F to within 1/T
    return sqrt(8 * (log(2) + union + cover) + 2 * (8 + sqrt(8 * (log(8 * T**2) + union))) + 1)


def greedy(F: Any, P: Array, eps: float) -> Iterator[int]:
    """Yield the most diverse point of P, again and again, until none is more diverse than eps."""
    Q = P[:0]
    while len(P):
        scores = F.squared_diversity(Q)[P]
        if scores.max() <= eps * eps:
            return
        best = np.argmax((scores >= scores.max() * (1 - TIE)) & (scores > eps * eps))
        Q, P = np.append(Q, P[best]), np.delete(P, best)
        yield Q[-1]


def stages(
    F: Any,
    ask: Callable[[Array], Array],
    omega: float,
    delta: float = 0.05,
    width: Callable[[int, int, float, float], float] = paper_width,
    select: Callable[[Any, Array, float], Iterable[int]] = greedy,
    repaired: bool = False,
) -> Iterator[Stage]:
    """Yield stages l = 1, 2, ... in turn. P holds the points with no label or pseudo-label yet.

    omega: a larger one stops the run sooner. The paper takes Dim, which `dim.py` computes.
    repaired: a stage with no labels takes the first f in F, and not the paper's constant 1/2.
    """
    T, V = F.size, max(1, min(F.size, F.pseudo_dimension_bound))
    P = np.arange(T)
    for l in count(1):
        eps = 2.0**-l / width(l, T, delta, V)  # so that the fit errs by at most 2^-l
        Q = np.fromiter(select(F, P, eps), int)  # 1. Pick, before any label is seen.
        y = ask(Q)  # 2. Buy one batch of labels.
        f = F.fit(Q, y) if len(Q) or repaired else Model(np.zeros(T))  # 3. Fit to them alone.
        P = P[~np.isin(P, Q)]
        C = P[np.abs(f.margins[P]) / 2 > 2.0**-l]  # 4. Pseudo-label where |f - 1/2| > 2^-l.
        P = P[~np.isin(P, C)]
        yield Stage(Q, y, C, sign(f.margins[C]), eps, f)
        # 5. Stop once fewer than omega 4^(l-1) points are left. At omega = 0 that would be never.
        if len(P) / 4 ** (l - 1) < omega or omega == 0:
            return


def classifier(F: Any, run: Sequence[Stage]) -> tuple[str, Model]:
    """How the output was trained, and its f. A point with no pseudo-label gets its sign."""
    kind, f = F.final_model(
        np.concatenate([stage.confident for stage in run]),
        np.concatenate([stage.pseudo_labels for stage in run]),
        np.concatenate([stage.queried for stage in run]),
        np.concatenate([stage.labels for stage in run]),
    )
    return kind, f

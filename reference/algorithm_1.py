"""Algorithm 1: classify a pool of points, while buying few labels, in a few large batches.

The pool X has T rows and d columns. Each row is a point x, no longer than 1. The model is that x
has the label y = +1 with the chance (1 + w*'x)/2 for an unknown vector w*, and otherwise y = -1.
A set of points is an array of row numbers, and `ask(Q)` buys the labels of the set Q.
Begin with `stages`, which is the whole algorithm. This file needs only numpy and cvxpy.

>>> X = np.linspace(-1, 1, 1001)[:, None]
>>> run = list(stages(X, ask=lambda Q: sign(X[Q, 0])))
>>> [(len(stage.queried), len(stage.confident)) for stage in run]
[(116, 408), (238, 144), (72, 0), (12, 0)]
>>> classifier(X, run)
('pseudo-labels', array([1.]))
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
TIE = 1e-12  # scores within this share of the best are tied, and the first point wins


class Stage(NamedTuple):
    queried: Array  # Q, the points whose labels were bought
    labels: Array
    confident: Array  # C, the points that were given the fit's sign for free
    pseudo_labels: Array
    threshold: float  # eps
    weights: Array  # w, the fit


def paper_width(l: int, T: int, delta: float) -> float:
    """K in stage l. With the chance 1 - delta, no fit errs by more than K times the diversity."""
    return sqrt(2 * (log(2 * l * (l + 1) * T) - log(delta))) + 1


def inverse(Z: Array) -> Array:
    """A^-1, where A = I + the sum of z z' over the rows z of Z."""
    return np.linalg.inv(np.eye(Z.shape[1]) + Z.T @ Z)


def squared_diversity(X: Array, Z: Array) -> Array:
    """x' A^-1 x for each row x of X. It is large where the picked rows Z say little about x."""
    return np.asarray(np.einsum("ij,ij->i", X @ inverse(Z), X))


def greedy(X: Array, P: Array, eps: float) -> Iterator[int]:
    """Yield the most diverse point of P, again and again, until none is more diverse than eps."""
    points, picked = X[P], P[:0]
    while len(picked) < len(P):
        scores = squared_diversity(points, points[picked])
        scores[picked] = 0
        if scores.max() <= eps * eps:
            return
        best = np.argmax((scores >= scores.max() * (1 - TIE)) & (scores > eps * eps))
        picked = np.append(picked, best)
        yield P[best]


def ridge(Z: Array, y: Array) -> Array:
    """The fit to the labels y of the rows Z, which is A^-1 times the sum of y z."""
    return np.asarray(inverse(Z) @ (y @ Z))


def sign(margins: Array) -> Array:
    return np.where(margins >= 0, 1, -1)


def stages(
    X: Array,
    ask: Callable[[Array], Array],
    delta: float = 0.05,
    width: Callable[[int, int, float], float] = paper_width,
    select: Callable[[Array, Array, float], Iterable[int]] = greedy,
) -> Iterator[Stage]:
    """Yield stages l = 1, 2, ... in turn. P holds the points with no label or pseudo-label yet."""
    T, d = X.shape
    P = np.arange(T)
    for l in count(1):
        eps = 2.0**-l / width(l, T, delta)  # so that the fit errs by at most 2^-l
        Q = np.fromiter(select(X, P, eps), int)  # 1. Pick, before any label is seen.
        y = ask(Q)  # 2. Buy one batch of labels.
        w = ridge(X[Q], y)  # 3. Fit to this stage's labels alone.
        margins = X @ w
        P = P[~np.isin(P, Q)]
        C = P[np.abs(margins[P]) > 2.0**-l]  # 4. Pseudo-label where that error cannot flip a sign.
        P = P[~np.isin(P, C)]
        yield Stage(Q, y, C, sign(margins[C]), eps, w)
        if len(P) / 4 ** (l - 1) < d:  # 5. Stop once fewer than d 4^(l-1) points are left.
            return


def solve(program: Any) -> None:
    program.solve(solver="CLARABEL")
    if program.status not in ("optimal", "optimal_inaccurate"):
        raise ValueError(f"the solver ended with the status {program.status}")


def hard_margin(signed: Array, solve: Callable[[Any], None] = solve) -> Array | None:
    """The unit w with the widest margin on the rows y x, or None if no w gets every sign right.

    Few rows matter, so this solves on a sample, and adds the rows that do worse until none does.
    """
    import cvxpy as cp

    sample = np.arange(0, len(signed), 1 + len(signed) // 200)
    while True:
        rows = signed[sample] / (np.abs(signed[sample]).max() or 1)
        w, margin = cp.Variable(signed.shape[1]), cp.Variable()
        solve(cp.Problem(cp.Maximize(margin), [rows @ w >= margin, cp.norm(w) <= 1]))
        margins = signed @ w.value
        if margins[sample].min() <= 0:
            return None
        worse = np.flatnonzero(margins < margins[sample].min() * (1 - 1e-7))
        if len(worse) == 0:
            return np.asarray(w.value / np.linalg.norm(w.value))
        sample = np.union1d(sample, worse[np.argsort(margins[worse])[:200]])


def soft_margin(signed: Array, solve: Callable[[Any], None] = solve) -> Array:
    """The w with the least |w|^2/2 plus the sum of the hinge losses max(0, 1 - y w'x)."""
    import cvxpy as cp

    w = cp.Variable(signed.shape[1])
    solve(cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(cp.pos(1 - signed @ w)))))
    return np.asarray(w.value)


def classifier(
    X: Array,
    run: Sequence[Stage],
    hard: Callable[[Array], Array | None] = hard_margin,
    soft: Callable[[Array], Array] = soft_margin,
) -> tuple[str, Array]:
    """How the output was trained, and its w. A point with no pseudo-label gets the sign of w'x."""
    signed = np.vstack([stage.pseudo_labels[:, None] * X[stage.confident] for stage in run])
    if len(signed) == 0:
        Z = np.vstack([X[stage.queried] for stage in run])
        kind, w = "queried-labels", ridge(Z, np.concatenate([stage.labels for stage in run]))
    elif (separator := hard(signed)) is not None:  # the only case that the paper considers
        kind, w = "pseudo-labels", separator
    else:
        kind, w = "soft-margin", soft(signed)
    return kind, w / max(1, float(np.linalg.norm(w)))

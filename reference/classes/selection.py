"""The inner loop of both algorithms: pick the most diverse point until none is diverse enough."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Floats, Indices
from reference.base.class_checks import diversity_of, require_members
from reference.base.inputs import as_indices, as_number
from reference.base.progress import report_progress
from reference.classes.protocol import FunctionClass

Selector = Callable[[FunctionClass, Indices, float], ArrayLike]

TIE = 1e-12  # values within this share of the best are tied, and the lowest index wins


def squared_diversity(function_class: FunctionClass, queried: ArrayLike) -> Floats:
    """Returns the squared diversity D(x, Q)^2 of every pool point x from the queried points Q.

    >>> from reference import LinearClass
    >>> squared_diversity(LinearClass([[1, 0], [0, 1]]), queried=[0]).tolist()
    [0.5, 1.0]
    """
    function_class = as_function_class(function_class)
    queried = as_indices(queried, "queried", function_class.size, repeats=True, any_order=True)
    return diversity_of(function_class, queried)


def select(function_class: FunctionClass, candidates: ArrayLike, threshold: float) -> Indices:
    """Returns one stage's picks Q_l, in order. Each is the most diverse candidate left.

    Picking ends when no diversity is above `threshold`, which is eps_l and not its square.

    >>> from reference import LinearClass
    >>> select(LinearClass([[0.9, 0], [1, 0], [0, 0.8]]), [0, 1, 2], threshold=0.7).tolist()
    [1, 2]
    """
    candidates, floor = selection_inputs(function_class, candidates, threshold)
    on_candidates = function_class.restrict(candidates.copy())
    picks = np.arange(0)
    while len(picks) < len(candidates):
        scores = diversity_of(on_candidates, picks)
        scores[picks] = 0
        if scores.max() <= floor:
            break
        picks = np.append(picks, best_pick(scores, floor))
        report_progress("points picked in this stage", len(picks))
    return candidates[picks]


def best_pick(scores: Floats, floor: float) -> int:
    """The first position whose score ties with the largest and is above `floor`."""
    if math.isnan(largest := scores.max()):
        raise ValueError("the class's squared_diversity holds NaN")
    return int(np.argmax((scores >= largest * (1 - TIE)) & (scores > floor)))


def selection_inputs(
    function_class: FunctionClass, candidates: ArrayLike, threshold: float
) -> tuple[Indices, float]:
    """The candidates in pool order, and eps_l^2, which a pick's score must exceed."""
    size = as_function_class(function_class).size
    positions = as_indices(candidates, "candidates", size, any_order=True)
    threshold = as_number(threshold, "threshold", "[0, inf]")
    return np.sort(positions), threshold * threshold


def as_function_class(value: Any) -> FunctionClass:
    require_members(value)
    return cast(FunctionClass, value)


# A trace says "greedy" only if its selector does. Any other is taken to be merely admissible.
select.selection = "greedy"  # type: ignore[attr-defined]

"""One stage's picks, for any class: the plain `greedy` with checked input, and with progress."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from reference import algorithm_1, algorithm_2
from reference.algorithm_1 import TIE as TIE
from reference.base.arrays import Floats, Indices, ignoring_underflow
from reference.base.inputs import as_indices, as_number
from reference.base.progress import report_progress
from reference.classes.built_in import is_inherited
from reference.classes.checked import Checked, as_function_class
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass

Selector = Callable[[FunctionClass, Indices, float], ArrayLike]
Function = TypeVar("Function", bound=Selector)

OUR_SELECTORS: dict[str, Selector] = {}  # by the names that pickles know them by


def greedy_selector(name: str) -> Callable[[Function], Function]:
    """Marks a selector of ours. A trace says "greedy" only if its selector does."""

    def mark(selector: Function) -> Function:
        vars(selector)["selection"] = "greedy"
        OUR_SELECTORS[name] = selector
        return selector

    return mark


@ignoring_underflow
def squared_diversity(function_class: FunctionClass, queried: ArrayLike) -> Floats:
    """Returns the squared diversity D(x, Q)^2 of every pool point x from the queried points Q.

    >>> from reference import LinearClass
    >>> squared_diversity(LinearClass([[1, 0], [0, 1]]), queried=[0]).tolist()
    [0.5, 1.0]
    """
    checked = Checked(as_function_class(function_class))
    queried = as_indices(queried, "queried", checked.size, repeats=True, any_order=True)
    return checked.squared_diversity(queried)


@greedy_selector("plain")
@ignoring_underflow
def select(function_class: FunctionClass, candidates: ArrayLike, threshold: float) -> Indices:
    """Returns one stage's picks Q_l, in order. Each is the most diverse candidate left.

    Picking ends when no diversity is above `threshold`, which is eps_l and not its square.

    >>> from reference import LinearClass
    >>> select(LinearClass([[0.9, 0], [1, 0], [0, 0.8]]), [0, 1, 2], threshold=0.7).tolist()
    [1, 2]
    """
    candidates, threshold = selection_inputs(function_class, candidates, threshold)
    narrowed, all_of_them = function_class.restrict(candidates.copy()), np.arange(len(candidates))
    if isinstance(narrowed, RidgeClass) and is_inherited(narrowed, "squared_diversity"):
        greedy = algorithm_1.greedy(narrowed.in_span().features, all_of_them, threshold)
    else:
        greedy = algorithm_2.greedy(Checked(narrowed), all_of_them, threshold)
    picks = []
    for pick in greedy:
        picks.append(pick)
        report_progress("points picked in this stage", len(picks))
    return candidates[picks]


def selection_inputs(
    function_class: FunctionClass, candidates: ArrayLike, threshold: float
) -> tuple[Indices, float]:
    """The candidates in pool order, and the threshold, both checked."""
    size = as_function_class(function_class).size
    positions = as_indices(candidates, "candidates", size, any_order=True)
    return np.sort(positions), as_number(threshold, "threshold", "[0, inf]")


def best_pick(scores: Floats, floor: float) -> int:
    """Greedy's choice, for its twins: the first score that ties with the best, above `floor`."""
    return int(np.argmax((scores >= scores.max() * (1 - TIE)) & (scores > floor)))

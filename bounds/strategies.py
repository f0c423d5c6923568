"""Problems for property tests, on which the paper's main bounds are not vacuous.

At the paper's width, a bound on a whole run says nothing unless the pool is enormous. These
problems have a hard margin and a small width, so a run ends within a few short stages, and some
thousands of points are enough. The labels are honest draws from the truth.
"""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from reference.base.arrays import Floats, Indices
from reference.base.inputs import as_choice
from reference.classes.finite import FiniteClass
from reference.problems.problem import Problem, Truth
from reference.problems.synthetic import points_with_margins

Drawn = tuple[Problem, dict[str, Any]]

# Each choice shrinks towards its first value.
_SEEDS = st.integers(0, 2**32 - 1)
_LEAST_MARGINS = st.sampled_from([0.8, 0.7, 0.6, 0.5, 0.9])
_DISTINCT_POINTS = st.sampled_from([3, 12, 100, None])  # with None, no point is repeated
_WIDTHS = st.sampled_from([1.5, 1.6, 1.8, 2.0])  # Theorems 11 and 12 need at least 1.5


def problem_strategy(algorithm: str) -> st.SearchStrategy[Drawn]:
    """Returns a Hypothesis strategy that draws (problem, settings), for "linear" or "nonlinear".

    The problem has labels and a `Truth`. The settings are keywords for `run_linear` or
    `run_nonlinear`. Most draws give Lemma 10 and Theorems 11 and 12, or else Lemma 18 and Theorems
    19 and 20, a check that is not vacuous.
    """
    as_choice(algorithm, "algorithm", ["linear", "nonlinear"])
    return _linear() if algorithm == "linear" else _nonlinear()


@st.composite
def _linear(draw: st.DrawFn) -> Drawn:
    """Points of the unit ball, on both sides of a gap around the true hyperplane."""
    dimension = draw(st.integers(1, 3))
    size = draw(st.integers(2_500, 4_000)) * dimension
    least, rng = draw(_LEAST_MARGINS), np.random.default_rng(draw(_SEEDS))
    margins = _margins(rng, least, size)
    points, weights = points_with_margins(rng, margins, dimension)
    rows = _rows(rng, draw(_DISTINCT_POINTS), size)
    problem = _labelled(rng, margins[rows], least, weights, pool=points[rows])
    return problem, {"width": draw(_WIDTHS)}


@st.composite
def _nonlinear(draw: st.DrawFn) -> Drawn:
    """A finite class, in which each rival of f* differs from it on some share of the points."""
    functions, size = draw(st.integers(2, 5)), draw(st.integers(10_000, 15_000))
    least, rng = draw(_LEAST_MARGINS), np.random.default_rng(draw(_SEEDS))
    margins, best = _margins(rng, least, size), draw(st.integers(0, functions - 1))
    differs = rng.random((functions, size)) < draw(st.sampled_from([1, 0.5, 0.1]))
    differs[best] = False
    values = np.where(differs, rng.random((functions, size)), (1 + margins) / 2)
    rows = _rows(rng, draw(_DISTINCT_POINTS), size)
    problem = _labelled(rng, margins[rows], least, function_class=FiniteClass(values[:, rows]))
    return problem, {
        "width": draw(_WIDTHS),
        "omega": draw(st.sampled_from(["bound", 1.0, 10.0])),
        "empty_stage": draw(st.sampled_from(["paper", "repaired"])),
    }


def _margins(rng: np.random.Generator, least: float, size: int) -> Floats:
    """Values of 2 f* - 1, none of them nearer to 0 than `least`."""
    return np.asarray(rng.uniform(least, 1, size) * rng.choice([-1, 1], size))


def _rows(rng: np.random.Generator, distinct: int | None, size: int) -> Indices:
    return np.arange(size) if distinct is None else rng.integers(distinct, size=size)


def _labelled(
    rng: np.random.Generator,
    margins: Floats,
    least: float,
    weights: Floats | None = None,
    **points: Any,
) -> Problem:
    truth = Truth((1 + margins) / 2, weights=weights, alpha=np.inf, epsilon0=least)
    labels = np.where(rng.random(len(margins)) < truth.probabilities, 1, -1)
    return Problem(**points, labels=labels, truth=truth)

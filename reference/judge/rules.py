"""The threshold, confident and stopping rules, restated for the judge, and its tolerances.

Nothing in the judge calls the algorithms' own code for a rule, or a mistake there would pass.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import log, sqrt

import numpy as np

from reference.base.arrays import Floats, Indices
from reference.base.inputs import as_choice_or_positive, as_number
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.running.trace import Settings


def width(settings: Settings, function_class: FunctionClass, stage: int) -> float:
    """K_l. T is the size of the original pool in every stage."""
    assert not callable(settings.width)
    if isinstance(settings.width, tuple):
        return settings.width[stage - 1]
    if not isinstance(settings.width, str):
        return settings.width
    log_size = log(settings.size)
    log_union = log(stage) + log(stage + 1) - log(settings.delta)  # of l (l + 1) / delta
    if settings.width == "finite":
        if not isinstance(function_class, FiniteClass):
            raise ValueError("a trace with width 'finite' needs the FiniteClass that it ran on")
        return sqrt(1 + 2 * (log_union + log(len(function_class.values))))
    if settings.width == "narrow":
        square = 2 * (log(2) + log_union + log_size)
        if settings.algorithm == "linear":
            square = _within_ellipsoid(square, _feature_count(function_class), log_union)
        elif not isinstance(function_class, KernelClass):
            raise ValueError("a trace with width 'narrow' needs Algorithm 1 or a KernelClass")
        return sqrt(square)
    if settings.algorithm == "linear" or isinstance(function_class, KernelClass):
        return 1 + sqrt(2 * (log(2) + log_union + log_size))
    dimension = settings.pseudo_dimension or 1
    log_cover = dimension * (1 + 2 * log_size - log(dimension))  # of (e T / (V gamma))^V
    square = 8 * (log(2) + log_union + log_cover) + 1
    square += 2 * (8 + sqrt(8 * (log(8) + log_union + 2 * log_size)))  # gamma T is 1
    if square <= 0:
        raise ValueError(f"pseudo_dimension {dimension:g} gives no K_l; it need not exceed size")
    return sqrt(square)


def _feature_count(function_class: FunctionClass) -> int:
    """Algorithm 1's d."""
    assert isinstance(function_class, RidgeClass)
    return int(function_class.features.shape[1])


def _within_ellipsoid(square: float, dimension: int, log_union: float) -> float:
    """The least q from d to `square` at which Chernoff's tail (q/d)^(d/2) e^((d-q)/2) is small
    enough, or else `square`. Newton's steps fall to it from above, since the log is concave.
    """
    while square > dimension:
        spare = (square - dimension - dimension * log(square / dimension)) / 2 - log_union
        if not (lower := square - 2 * spare / (1 - dimension / square)) < square:
            break
        square = lower
    return square


def threshold(settings: Settings, function_class: FunctionClass, stage: int) -> float:
    """eps_l."""
    return 0.5**stage / width(settings, function_class, stage)


def confident_margin(settings: Settings, stage: int) -> float:
    """What |margin| must exceed. Algorithm 2 tests |f - 1/2|, which is half of |2 f - 1|."""
    return 0.5**stage * (1 if settings.algorithm == "linear" else 2)


def fewest_to_go_on(replay: Replay, stage: int) -> float:
    """omega 4^(l-1): with fewer points left after stage l, the run stops. At omega = 0 it must."""
    if replay.settings.algorithm == "linear":
        omega = float(_feature_count(replay.function_class))
    else:
        omega = replay.settings.omega or 0.0
    return omega * 2.0 ** (stage - 1) * 2.0 ** (stage - 1) if omega else float("inf")


@dataclass(frozen=True)
class Replay:
    """What one run is judged by, the largest deviations met so far, and what was left open."""

    settings: Settings
    function_class: FunctionClass
    tolerance: Tolerance
    exact: bool = False
    deviations: dict[str, float] = field(default_factory=dict)
    left_open: set[str] = field(default_factory=set)  # parts that no one model had to explain

    def excuse(self, quantity: str, deviation: float) -> None:
        self.deviations[quantity] = max(self.deviations.get(quantity, 0.0), float(deviation))

    def fitting(self, count: int) -> Replay:
        """The same replay, with the tolerance for a fit to `count` labels."""
        return replace(self, tolerance=self.tolerance.on_fit(count))


@dataclass(frozen=True)
class Tolerance:
    """How far a correct program may stray through rounding. Every allowance is in this file."""

    diversity: float  # relative, on a squared diversity
    margin: float  # absolute, on a margin or a weight
    loss: float  # absolute, on a fit's squared loss, for each queried point
    most: Tolerance | None = None  # if given, the three grow as rounding errors do, up to these

    def on_picks(self, conditioning: Floats, steps: Indices) -> Floats:
        """The allowance on a squared diversity at each of these steps, which count from 1."""
        most = (self.most or self).diversity
        return np.asarray(np.minimum(self.diversity * (conditioning + steps), most))

    def on_fit(self, count: int) -> Tolerance:
        """The tolerance for a fit to `count` labels.

        The fit's sums have that many terms, and A's condition number is at most `count` + 1.
        """
        most, growth = self.most or self, 1 + count / 4
        return Tolerance(
            self.diversity,
            margin=min(self.margin * growth, most.margin),
            loss=min(self.loss * growth, most.loss),
        )


_SINGLE = 64 * 2.0**-24  # 64 times the relative error of one rounding to float32
FLOAT32_CAPS = Tolerance(diversity=2e-2, margin=2e-3, loss=1e-4)
FLOAT32 = Tolerance(diversity=_SINGLE, margin=_SINGLE, loss=_SINGLE, most=FLOAT32_CAPS)
PRECISIONS = ("float64", "float32")
TOLERANCES = {
    "float64": Tolerance(diversity=1e-9, margin=1e-9, loss=1e-9),
    "float32": FLOAT32,
    "float32-tight": FLOAT32,  # a second spelling
}

# These come from iterative solvers and from printing, whatever the arithmetic.
SVM_OBJECTIVE = 1e-3  # relative, on the final SVM's margin or soft-margin objective
SVM_MARGIN = 1e-4  # absolute, on that margin, where this is the larger allowance
SVM_RESOLUTION = 1e-6  # pseudo-labels with a narrower margin may count as not separable
RIDGE_DISTANCE = 1e-5  # the least relative allowance on the ridge classifier's |w - c|_A
BALL_FIT = 1e-7  # the least allowance on the loss and length of a fit inside the unit ball
RECORDED_THRESHOLD = 1e-5  # the least relative allowance on a stage's own record of eps_l
RECORDED_SETTING = 1e-6  # the most relative allowance on a setting repeated from the case


def as_tolerance(value: str | float) -> Tolerance:
    """A row of the table, or one number for all three."""
    if isinstance(value, str) and value in TOLERANCES:
        return TOLERANCES[value]
    number = as_number(as_choice_or_positive(value, "tolerance", PRECISIONS), "tolerance", "(0, 1)")
    return Tolerance(number, number, number)

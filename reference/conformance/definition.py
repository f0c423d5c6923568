"""The threshold, confident and stopping rules, written out again for the judge.

Nothing in the judge calls the algorithms' own code for a rule, or a mistake there would pass.
"""

from dataclasses import dataclass, field
from math import log, sqrt

from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.active.trace import Settings
from reference.conformance.tolerances import Tolerance


@dataclass(frozen=True)
class Replay:
    """What one run is judged by, and the largest deviations met so far."""

    settings: Settings
    function_class: FunctionClass
    level: str
    tolerance: Tolerance
    exact: bool = False
    deviations: dict[str, float] = field(default_factory=dict)

    def excuse(self, quantity: str, deviation: float) -> None:
        self.deviations[quantity] = max(self.deviations.get(quantity, 0.0), float(deviation))


def width(settings: Settings, function_class: FunctionClass, stage: int) -> float:
    """K_l. T is the size of the original pool in every stage."""
    if not isinstance(settings.width, str):
        return settings.width
    log_size = log(settings.size)
    log_union = log(stage) + log(stage + 1) - log(settings.delta)  # of l (l + 1) / delta
    if settings.width == "finite":
        if not isinstance(function_class, FiniteClass):
            raise ValueError("a trace with width 'finite' needs the FiniteClass that it ran on")
        return sqrt(1 + 2 * (log_union + log(len(function_class.values))))
    if settings.algorithm == "linear" or isinstance(function_class, KernelClass):
        return 1 + sqrt(2 * (log(2) + log_union + log_size))
    dimension = settings.pseudo_dimension or 1
    log_cover = dimension * (1 + 2 * log_size - log(dimension))  # of (e T / (V gamma))^V
    square = 8 * (log(2) + log_union + log_cover) + 1
    square += 2 * (8 + sqrt(8 * (log(8) + log_union + 2 * log_size)))  # gamma T is 1
    if square <= 0:
        raise ValueError(f"pseudo_dimension {dimension:g} gives no K_l; it need not exceed size")
    return sqrt(square)


def threshold(settings: Settings, function_class: FunctionClass, stage: int) -> float:
    """eps_l."""
    return 0.5**stage / width(settings, function_class, stage)


def confident_margin(settings: Settings, stage: int) -> float:
    """What |margin| must exceed. Algorithm 2 tests |f - 1/2|, which is half of |2 f - 1|."""
    return 0.5**stage * (1 if settings.algorithm == "linear" else 2)


def fewest_to_go_on(replay: Replay, stage: int) -> float:
    """omega 4^(l-1): with fewer points left after stage l, the run stops. At omega = 0 it must."""
    if replay.settings.algorithm == "linear":
        assert isinstance(replay.function_class, RidgeClass)
        omega = float(replay.function_class.features.shape[1])
    else:
        omega = replay.settings.omega or 0.0
    return omega * 2.0 ** (stage - 1) * 2.0 ** (stage - 1) if omega else float("inf")

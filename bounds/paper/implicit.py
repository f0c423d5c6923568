"""Two quantities with no closed form, as sympy functions that solve for them."""

from functools import lru_cache
from typing import Any

import mpmath
import sympy
from sympy import Min

from bounds.framework.formulas import Formula, parameter
from bounds.framework.symbols import alpha, confidence, dimension, margin, size

EQUATION_7 = Formula(
    "equation-7",
    "d, at eps = eps*",
    3 * (size * margin ** (alpha + 2) + confidence * margin**2),
    "reconstructed",
)

_earlier = parameter("earlier_score", "b")
_picks = parameter("picks", "k", within="[1, inf)")
GREEDY_STEP = Formula(
    "greedy-step",
    "greedy's score k picks after one of at most b",
    Min(_earlier, (1 + _picks * _earlier / dimension) ** (dimension / _picks) - 1),
    "derived",
)

_SCORE_ROUNDING = 1e-9
_MORE_THAN_ANY_POOL = 2**62


class CriticalMargin(sympy.Function):  # type: ignore[misc]
    """eps*, the root of Eq. 7, from (d, T, alpha, delta'); at most 1, as every margin is."""

    @staticmethod
    def _imp_(dimension: Any, size: Any, alpha: Any, delta_prime: Any) -> Any:
        known = {"size": float(size), "alpha": float(alpha), "delta_prime": float(delta_prime)}
        # Bisection, since at alpha = inf the equation jumps at 1, where it has no value.
        low, high = 0.0, 1.0
        while low < (middle := (low + high) / 2) < high:
            if EQUATION_7(margin=middle, **known) <= dimension:
                low = middle
            else:
                high = middle
        return mpmath.mpf(low)

    def _sympystr(self, _: Any) -> str:
        return "eps*"

    def _latex(self, _: Any) -> str:
        return r"\epsilon_*"


class LongestGreedyStage(sympy.Function):  # type: ignore[misc]
    """n - 1 for the first n with b(n) <= eps_l^2, from (d, eps_l)."""

    @staticmethod
    def _imp_(dimension: Any, threshold: Any) -> Any:
        def ended(step: int) -> bool:
            return bool(
                greedy_score(step, float(dimension)) * (1 + _SCORE_ROUNDING) <= threshold**2
            )

        allowed, too_many = 0, 1
        while not ended(too_many):
            if too_many > _MORE_THAN_ANY_POOL:
                return mpmath.inf
            allowed, too_many = too_many, 2 * too_many
        while too_many - allowed > 1:
            middle = (allowed + too_many) // 2
            allowed, too_many = (allowed, middle) if ended(middle) else (middle, too_many)
        return allowed

    def _sympystr(self, _: Any) -> str:
        return "min{n: b(n) <= eps_l^2} - 1"

    def _latex(self, _: Any) -> str:
        return r"\min\lbrace n : b(n) \le \epsilon_\ell^2 \rbrace - 1"


@lru_cache(maxsize=100_000)
def greedy_score(step: int, dimension: float) -> float:
    """b(n), the most that greedy's n-th squared diversity can be: halve n, and recurse."""
    if step <= 2:
        return 1.0
    half = step // 2
    earlier = greedy_score(half + 1, dimension)
    return GREEDY_STEP(earlier_score=earlier, picks=step - half, dimension=dimension)

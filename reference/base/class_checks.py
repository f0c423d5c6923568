"""Checks what a function class or a selector returns, since either may be a user's own."""

import math
from typing import Any, TypeVar

import numpy as np

from reference.base.arrays import Floats, Indices, refuse_masked
from reference.base.inputs import as_choice, as_indices

AnyModel = TypeVar("AnyModel")

MEMBERS = (
    *("size", "pseudo_dimension_bound", "squared_diversity", "fit", "final_model"),
    *("dimension_bracket", "restrict"),
)
FINAL_KINDS = ("pseudo-labels", "soft-margin", "queried-labels")


def require_members(value: Any) -> None:
    missing = [name for name in MEMBERS if not hasattr(value, name)]
    if len(missing) > len(MEMBERS) / 2:
        raise ValueError(
            "function_class must be a FiniteClass(values), a LinearClass(pool), a "
            f"KernelClass(pool, kernel) or your own FunctionClass, not {type(value).__name__}"
        )
    if missing:
        raise ValueError(f"{type(value).__name__} lacks {', '.join(missing)} of FunctionClass")


def as_model(model: AnyModel, size: int) -> AnyModel:
    margins = getattr(model, "margins", None)
    if not isinstance(margins, np.ndarray) or margins.shape != (size,):
        raise ValueError(f"a class must fit a Model whose margins are an array of {size} numbers")
    refuse_masked(margins, "the fitted Model's margins")
    if not np.isfinite(margins).all():
        raise ValueError("the class fitted a Model whose margins hold NaN or infinity")
    return model


def as_final_model(final: tuple[str, AnyModel], size: int) -> tuple[str, AnyModel]:
    kind, model = final
    return as_choice(kind, "the kind of a final model", FINAL_KINDS), as_model(model, size)


def diversity_of(function_class: Any, queried: Indices) -> Floats:
    """The class's D^2. Either side may write to the array that it gets."""
    scores = function_class.squared_diversity(queried.copy())
    refuse_masked(scores, "the class's squared_diversity")
    return np.array(scores)


def as_picks(picks: Any, candidates: Indices, size: int) -> Indices:
    queried = as_indices(picks, "the selector's result", size)
    if (strays := queried[~np.isin(queried, candidates)]).size:
        raise ValueError(f"the selector picked point {strays[0]}, which is not a candidate")
    return queried


def as_bracket(bracket: tuple[float, float]) -> tuple[float, float]:
    low, high = map(float, bracket)
    if not 0 <= low <= high < math.inf:
        raise ValueError(
            f"dimension_bracket gave ({low}, {high}), and must give finite 0 <= low <= high; "
            "(0, size) is always true"
        )
    return low, high

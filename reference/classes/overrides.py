"""What a built-in class does differently once a user has overridden a part of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from reference.base.arrays import Floats, Indices, sign
from reference.base.class_checks import diversity_of
from reference.classes.information import ROUNDING
from reference.classes.kinds import kind_of
from reference.classes.protocol import FunctionClass, Model
from reference.running.trace import Settings

_COMPARED_SIZES = (0, 1, 2, 4, 16, 64, 256)


def same_diversity(own: FunctionClass, base: FunctionClass) -> bool:
    """Whether the override gives the same D^2 as its base does, on a few trial sets Q."""
    for size in {min(size, base.size) for size in _COMPARED_SIZES}:
        queried = np.linspace(0, base.size - 1, size).astype(np.int64)
        found, expected = diversity_of(own, queried), diversity_of(base, queried)
        if not np.allclose(found, expected, rtol=1e-9, atol=0):
            return False
    return True


def bracket_of_any_class(function_class: FunctionClass) -> tuple[float, float]:
    """Any point may come first, and no point's D^2 is ever more than it is with Q empty."""
    scores = diversity_of(function_class, np.arange(0))
    return float(scores.max(initial=0)) * (1 - ROUNDING), float(scores.sum()) * (1 + ROUNDING)


def restrict_own_diversity(restricted: object, points: Indices) -> None:
    """A function that was set on the instance still counts positions in the whole pool."""
    whole: Any = vars(restricted).get("squared_diversity")

    def on_points(queried: Indices) -> Floats:
        scores: Floats = np.asanyarray(whole(points[queried]))
        return scores[points]

    if whole is not None:
        vars(restricted)["squared_diversity"] = on_points


def truly_named(settings: Settings, function_class: FunctionClass, final: Model) -> Settings:
    """A trace may call its class "linear" only if the output's labels are those of sign(w'x)."""
    ridge = kind_of(function_class, "functions").ridge
    if ridge is None or settings.function_class != "linear" or final.weights is None:
        return settings
    if kind_of(ridge, "final_model").name is not None:
        return settings
    fits = np.shape(final.weights) == ridge.features.shape[1:]
    if fits and np.array_equal(sign(ridge.features @ final.weights), sign(final.margins)):
        return settings
    return replace(settings, function_class=None)

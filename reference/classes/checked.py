"""Checks what a function class returns, since it may be a user's own."""

from typing import Any, cast

import numpy as np

from reference.base.arrays import Floats, Indices, Signs, refuse_masked
from reference.base.inputs import as_choice
from reference.classes.protocol import FunctionClass, Model

FINAL_KINDS = ("pseudo-labels", "soft-margin", "queried-labels")

_MEMBERS = [name for name in vars(FunctionClass) if not name.startswith("_")]


def as_function_class(value: Any) -> FunctionClass:
    missing = [name for name in _MEMBERS if not hasattr(value, name)]
    if len(missing) > len(_MEMBERS) / 2:
        raise ValueError(
            "function_class must be a FiniteClass(values), a LinearClass(pool), a "
            f"KernelClass(pool, kernel) or your own FunctionClass, not {type(value).__name__}"
        )
    if missing:
        raise ValueError(f"{type(value).__name__} lacks {', '.join(missing)} of FunctionClass")
    return cast(FunctionClass, value)


class Checked:
    """Stands between a class and its caller. The class gets copies, which it may write to."""

    def __init__(self, function_class: FunctionClass) -> None:
        self.function_class, self.size = function_class, function_class.size
        self.pseudo_dimension_bound = function_class.pseudo_dimension_bound

    def squared_diversity(self, queried: Indices) -> Floats:
        given = self.function_class.squared_diversity(queried.copy())
        refuse_masked(given, "the class's squared_diversity")
        scores = np.array(given)
        if scores.shape != (self.size,):
            raise ValueError(f"the class's squared_diversity must give {self.size} numbers")
        if (scores != scores).any():
            raise ValueError("the class's squared_diversity holds NaN")
        return scores

    def fit(self, queried: Indices, labels: Signs) -> Model:
        return self._checked(self.function_class.fit(queried.copy(), labels.copy()))

    def final_model(
        self, confident: Indices, pseudo_labels: Signs, queried: Indices, labels: Signs
    ) -> tuple[str, Model]:
        kind, model = self.function_class.final_model(
            confident.copy(), pseudo_labels.copy(), queried.copy(), labels.copy()
        )
        return as_choice(kind, "the kind of a final model", FINAL_KINDS), self._checked(model)

    def dimension_bracket(self) -> tuple[float, float]:
        low, high = map(float, self.function_class.dimension_bracket())
        if not 0 <= low <= high < np.inf:
            raise ValueError(
                f"dimension_bracket gave ({low}, {high}), and must give finite 0 <= low <= high; "
                "(0, size) is always true"
            )
        return low, high

    def _checked(self, model: Model) -> Model:
        margins = getattr(model, "margins", None)
        if not isinstance(margins, np.ndarray) or margins.shape != (self.size,):
            raise ValueError(
                f"a class must fit a Model whose margins are an array of {self.size} numbers"
            )
        refuse_masked(margins, "the fitted Model's margins")
        if not np.isfinite(margins).all():
            raise ValueError("the class fitted a Model whose margins hold NaN or infinity")
        return model

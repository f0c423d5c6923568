"""Connects a run's checked arguments to the plain loops, and makes a trace of what they yield."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reference import algorithm_1, algorithm_2
from reference.base.arrays import Floats, Indices, Signs, sign
from reference.base.inputs import as_indices
from reference.base.pickles import Stored
from reference.classes import svm
from reference.classes.checked import Checked
from reference.classes.protocol import Model
from reference.classes.selection import OUR_SELECTORS, Selector
from reference.running import ours
from reference.running.trace import Settings, Stage, Trace


@dataclass(frozen=True, eq=False)
class Setup(Stored):
    """The arguments of a run. Algorithm 1's `function_class` is its pool, as a `RidgeClass`."""

    settings: Settings
    function_class: Any
    select: Selector

    def width(self, stage: int, *_: object) -> float:
        """K_l. The plain loops also pass T and delta, which the settings hold already."""
        settings, rule = self.settings, self.settings.width
        size, delta, is_kernel = settings.size, settings.delta, settings.function_class == "kernel"
        if callable(rule):
            return rule(stage)
        if isinstance(rule, float):
            return rule
        if rule == "narrow":
            dimension = None if is_kernel else self.function_class.features.shape[1]
            return ours.narrow_width(stage, size=size, delta=delta, dimension=dimension)
        if rule == "finite":
            return ours.finite_width(stage, functions=len(self.function_class.values), delta=delta)
        if settings.pseudo_dimension is None or is_kernel:
            return algorithm_1.paper_width(stage, size, delta)
        return algorithm_2.paper_width(stage, size, delta, settings.pseudo_dimension)

    def stages(
        self,
        ask: Callable[[Indices], Signs],
        select: Selector | None = None,
        proxy: Checked | None = None,
    ) -> Iterator[Stage]:
        """The records of the plain loop's stages. A replay brings its own `select` and `proxy`."""
        settings, selector = self.settings, select or self.select

        def pick(_: object, pool: Indices, threshold: float) -> list[int]:
            picks = selector(self.function_class, pool.copy(), threshold)
            queried = as_indices(picks, "the selector's result", settings.size)
            if (strays := queried[~np.isin(queried, pool)]).size:
                raise ValueError(f"the selector picked point {strays[0]}, which is not a candidate")
            return list(queried)

        shared: dict[str, Any] = {"delta": settings.delta, "width": self.width, "select": pick}
        if settings.algorithm == "linear":
            for stage in algorithm_1.stages(self.function_class.features, ask, **shared):
                yield Stage(*stage)
            return
        assert settings.omega is not None
        proxy, repaired = proxy or Checked(self.function_class), settings.empty_stage == "repaired"
        for general in algorithm_2.stages(proxy, ask, settings.omega, repaired=repaired, **shared):
            yield Stage(*general[:-1], general.model.weights, general.model.function)

    def output(self, stages: Sequence[Any]) -> tuple[str, Model]:
        """How the final classifier was trained, and that classifier."""
        if self.settings.algorithm == "nonlinear":
            return algorithm_2.classifier(Checked(self.function_class), stages)
        points = self.function_class.features
        train = _ridge_classifier if self.settings.final_rule == "ridge" else svm.classifier
        kind, weights = train(points, stages)
        return kind, Model(points @ weights, weights)

    def trace(self, stages: Sequence[Stage], kind: str, model: Model) -> Trace:
        """The record of a finished run. Only our ridge classifier overrules a pseudo-label."""
        settings, predictions = self.settings, sign(model.margins)
        if settings.function_class == "linear" and not self._is_linear(model):
            settings = replace(settings, function_class=None)
        if settings.final_rule != "ridge":
            for stage in stages:
                predictions[stage.confident] = stage.pseudo_labels
        return Trace(
            **settings.recorded(len(stages)),
            stages=tuple(stages),
            final=kind,
            weights=model.weights,
            function=model.function,
            predictions=predictions,
            _margins_at=model.margins_at,
            column_names=getattr(self.function_class, "_column_names", None),
        )

    def _is_linear(self, model: Model) -> bool:
        """Whether sign(w'x) gives its labels, as a trace of the linear class promises."""
        points = self.function_class.features
        return model.weights is None or (
            np.shape(model.weights) == points.shape[1:]
            and np.array_equal(sign(points @ model.weights), sign(model.margins))
        )

    def __getstate__(self) -> dict[str, Any]:
        names = (name for name, selector in OUR_SELECTORS.items() if selector is self.select)
        return vars(self) | {"select": next(names, self.select)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        select = state["select"]
        vars(self).update(
            state, select=OUR_SELECTORS[select] if isinstance(select, str) else select
        )


def _ridge_classifier(points: Floats, stages: Sequence[Any]) -> tuple[str, Floats]:
    queried = points[np.concatenate([stage.queried for stage in stages])]
    refit = algorithm_1.ridge(queried, np.concatenate([stage.labels for stage in stages]))
    fits = [(stage.weights, points[stage.confident]) for stage in stages]
    return ours.consistent_ridge(refit, queried, fits)

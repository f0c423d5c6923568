"""All that differs between Algorithm 1 and Algorithm 2. The loop itself is in `stages`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from reference.active import selection, widths
from reference.active.dimension import diversity_dimension, diversity_dimension_bracket
from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.active.linear import RidgeClass
from reference.active.protocol import FunctionClass
from reference.active.selection import Selector, as_function_class
from reference.active.trace import Settings
from reference.support.inputs import as_choice, as_choice_or_positive, as_number, as_whole_number
from reference.support.labels import plain


@dataclass(frozen=True)
class Algorithm:
    settings: Settings
    function_class: FunctionClass
    select: Selector
    width: Callable[[int], float]  # K_l, from l
    omega: float  # the weight in the stopping rule
    confidence_per_margin: float  # the paper tests |w'x| = |margin|, but |f - 1/2| = |margin|/2
    fits_empty_stage: bool


def algorithm_1(
    pool: Any, *, width: str | float, select: Selector | None, **shared: Any
) -> Algorithm:
    function_class = RidgeClass(pool)
    settings = Settings(
        algorithm="linear",
        width=as_choice_or_positive(width, "width", ["paper"]),
        **_shared_settings(function_class, select, **shared),
    )
    return Algorithm(
        settings,
        function_class,
        select or selection.select,
        width=stage_width(settings, function_class),
        omega=function_class.features.shape[1],
        confidence_per_margin=1.0,
        fits_empty_stage=True,  # with no labels, the ridge fit is the paper's w = 0
    )


def algorithm_2(
    function_class: FunctionClass,
    *,
    width: str | float,
    select: Selector | None,
    omega: str | float,
    empty_stage: str,
    **shared: Any,
) -> Algorithm:
    function_class = as_function_class(function_class)
    settings = Settings(
        algorithm="nonlinear",
        width=as_choice_or_positive(width, "width", ["paper", "finite"]),
        empty_stage=as_choice(empty_stage, "empty_stage", ["paper", "repaired"]),
        **_shared_settings(function_class, select, **shared),
        pseudo_dimension=max(1, min(function_class.size, function_class.pseudo_dimension_bound)),
        omega=(omega := _omega(omega, function_class)),
    )
    return Algorithm(
        settings,
        function_class,
        select or selection.select,
        width=stage_width(settings, function_class),
        omega=omega,
        confidence_per_margin=0.5,
        fits_empty_stage=empty_stage == "repaired",
    )


def stage_width(settings: Settings, function_class: FunctionClass) -> Callable[[int], float]:
    size, delta = settings.size, settings.delta
    if not isinstance(settings.width, str):
        return partial(widths.constant_width, width=settings.width)
    if settings.width == "finite":
        if not isinstance(function_class, FiniteClass):
            raise ValueError("width='finite' needs a FiniteClass; use width='paper'")
        return partial(widths.finite_width, functions=len(function_class.values), delta=delta)
    if settings.pseudo_dimension is None or isinstance(function_class, KernelClass):
        return partial(widths.linear_width, size=size, delta=delta)
    return partial(
        widths.covering_width, size=size, delta=delta, pseudo_dimension=settings.pseudo_dimension
    )


def _omega(omega: str | float, function_class: FunctionClass) -> float:
    if (
        not isinstance(omega, str)
        and omega == 0
        and diversity_dimension_bracket(function_class)[1] == 0
    ):
        return 0.0
    match as_choice_or_positive(omega, "omega", ["bound", "exact"]):
        case "bound":
            return diversity_dimension_bracket(function_class)[1]
        case "exact":
            return float(diversity_dimension(function_class))
        case number:
            return float(number)


def class_name(function_class: FunctionClass) -> str | None:
    """What a trace calls the class; None for a user's own."""
    names = {FiniteClass: "finite", KernelClass: "kernel", RidgeClass: "linear"}
    return next((name for kind, name in names.items() if isinstance(function_class, kind)), None)


def _shared_settings(
    function_class: FunctionClass,
    select: Selector | None,
    *,
    delta: float,
    batch_size: int | None,
    positive: Hashable,
) -> dict[str, Any]:
    if select is not None and not callable(select):
        raise ValueError("select must be a function of (function_class, candidates, threshold)")
    level = getattr(select or selection.select, "selection", "admissible")
    return {
        "size": function_class.size,
        "function_class": class_name(function_class),
        "selection": as_choice(level, "select.selection", ["greedy", "admissible"]),
        "delta": as_number(delta, "delta", "(0, 1]"),
        "batch_size": None if batch_size is None else as_whole_number(batch_size, "batch_size"),
        "positive": plain(positive),
    }

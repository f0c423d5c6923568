"""Algorithms 1 and 2. First comes their shared loop, then its steps, then what differs.

The picks are made in `selection`. Diversities and fits are computed by the class of functions, as
in `linear` and `finite`. What comes from `sharper` is not the paper's, and no default run reaches
it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import ldexp, log, sqrt

import numpy as np

from reference.base.arrays import Floats, Indices, Mask, Signs, sign
from reference.base.class_checks import as_final_model, as_model, as_picks
from reference.classes.kinds import kind_of
from reference.classes.linear import RidgeClass
from reference.classes.overrides import truly_named
from reference.classes.protocol import FunctionClass, Model
from reference.classes.selection import Selector
from reference.running import ours as sharper
from reference.running.trace import Settings, Stage, Trace


@dataclass(frozen=True)
class Algorithm:
    """All that the loop needs to know. `algorithm_1` and `algorithm_2` fill it in."""

    settings: Settings
    function_class: FunctionClass
    select: Selector
    width: Callable[[int], float]  # gives K_l for the stage l
    omega: float  # the weight in the stopping rule
    confidence_per_margin: float  # the paper tests |w'x| = |margin|, but |f - 1/2| = |margin|/2
    fits_empty_stage: bool


def run(algorithm: Algorithm, oracle: Callable[[Indices], Signs]) -> Trace:
    """Run either algorithm. In stage l = `number`, `pool` is P_(l-1) and `queried` is Q_l."""
    pool = np.arange(algorithm.settings.size)
    stages = []
    for number in count(1):
        queried = select_queries(algorithm, number, pool)
        labels = oracle(queried)
        model = fit(algorithm, queried, labels)
        stages.append(pseudo_label(algorithm, number, pool, queried, labels, model))
        pool = without(pool, stages[-1])
        if should_stop(algorithm, number, len(pool)):
            break
    return conclude(algorithm, stages)


def threshold(algorithm: Algorithm, number: int) -> float:
    """eps_l = 2^-l / K_l. Stages count from 1."""
    return 2.0**-number / algorithm.width(number)


def select_queries(algorithm: Algorithm, number: int, pool: Indices) -> Indices:
    """Q_l, in pick order. It starts empty in every stage, and no label is seen."""
    picks = algorithm.select(algorithm.function_class, pool.copy(), threshold(algorithm, number))
    return as_picks(picks, pool, algorithm.settings.size)


def fit(algorithm: Algorithm, queried: Indices, labels: Signs) -> Model:
    """The model of this stage's labels alone."""
    size = algorithm.settings.size
    if len(queried) or algorithm.fits_empty_stage:
        return as_model(algorithm.function_class.fit(queried.copy(), labels.copy()), size)
    return Model(margins=np.zeros(size))  # the constant 1/2, which need not be in F


def is_confident(algorithm: Algorithm, number: int, margins: Floats) -> Mask:
    """Where the fit is further from the boundary than its error, 2^-l, can be."""
    return algorithm.confidence_per_margin * np.abs(margins) > 2.0**-number


def pseudo_label(
    algorithm: Algorithm, number: int, pool: Indices, queried: Indices, labels: Signs, model: Model
) -> Stage:
    """Finish the stage: each unqueried point where the fit is confident gets the fit's sign."""
    unqueried = np.setdiff1d(pool, queried, assume_unique=True)
    confident = unqueried[is_confident(algorithm, number, model.margins[unqueried])]
    return Stage(
        queried=queried,
        labels=labels,
        confident=confident,
        pseudo_labels=sign(model.margins[confident]),
        threshold=threshold(algorithm, number),
        weights=model.weights,
        function=model.function,
    )


def without(pool: Indices, *stages: Stage) -> Indices:
    """P_l: the points of the pool that these stages neither queried nor pseudo-labelled."""
    for stage in stages:
        pool = pool[~np.isin(pool, np.append(stage.queried, stage.confident), kind="table")]
    return pool


def should_stop(algorithm: Algorithm, number: int, left: int) -> bool:
    """Whether |P_l| < omega 4^(l-1). At omega = 0 that never happens, so stop at once."""
    return algorithm.omega == 0 or left < ldexp(algorithm.omega, 2 * (number - 1))


def conclude(algorithm: Algorithm, stages: Sequence[Stage]) -> Trace:
    """Train on the pseudo-labels, and label with the result every point that has none."""
    if algorithm.settings.final_rule == "ridge":
        return sharper.conclude_with_ridge(algorithm.settings, algorithm.function_class, stages)
    confident = np.concatenate([stage.confident for stage in stages])
    pseudo_labels = np.concatenate([stage.pseudo_labels for stage in stages])
    queried = np.concatenate([stage.queried for stage in stages])
    labels = np.concatenate([stage.labels for stage in stages])
    final = algorithm.function_class.final_model(
        confident.copy(), pseudo_labels.copy(), queried, labels
    )
    kind, model = as_final_model(final, algorithm.settings.size)
    settings = truly_named(algorithm.settings, algorithm.function_class, model)
    predictions = sign(model.margins)
    predictions[confident] = pseudo_labels
    return Trace(
        **settings.recorded(len(stages)),
        stages=tuple(stages),
        final=kind,
        weights=model.weights,
        function=model.function,
        predictions=predictions,
        _margins_at=model.margins_at,
        _columns=getattr(algorithm.function_class, "_column_names", None),
    )


def algorithm_1(settings: Settings, linear: RidgeClass, select: Selector) -> Algorithm:
    """The algorithm for the linear model, f*(x) = (1 + w'x)/2 in d dimensions."""
    return Algorithm(
        settings,
        linear,
        select,
        width=stage_width(settings, linear),
        omega=linear.features.shape[1],
        confidence_per_margin=1.0,
        fits_empty_stage=True,  # with no labels, the ridge fit is the paper's w = 0
    )


def algorithm_2(settings: Settings, function_class: FunctionClass, select: Selector) -> Algorithm:
    """The algorithm for a truth f* that lies in any class F."""
    assert settings.omega is not None
    return Algorithm(
        settings,
        function_class,
        select,
        width=stage_width(settings, function_class),
        omega=settings.omega,
        confidence_per_margin=0.5,
        fits_empty_stage=settings.empty_stage == "repaired",
    )


def stage_width(settings: Settings, function_class: FunctionClass) -> Callable[[int], float]:
    """K_l as a function of l. In every width, `size` is T, the size of the original pool."""
    size, delta, kind = settings.size, settings.delta, kind_of(function_class, "functions")
    if callable(settings.width):
        return settings.width
    if not isinstance(settings.width, str):
        assert not isinstance(settings.width, tuple)
        return partial(constant_width, width=settings.width)
    if settings.width == "narrow":
        dimension = None if kind.name == "kernel" else function_class.pseudo_dimension_bound
        return partial(sharper.narrow_width, size=size, delta=delta, dimension=dimension)
    if settings.width == "finite" and kind.finite is not None:
        return partial(finite_width, functions=len(kind.finite.values), delta=delta)
    if settings.pseudo_dimension is None or kind.name == "kernel":
        return partial(linear_width, size=size, delta=delta)
    return partial(
        covering_width, size=size, delta=delta, pseudo_dimension=settings.pseudo_dimension
    )


def linear_width(stage: int, *, size: int, delta: float) -> float:
    """Algorithm 1's K_l, which serves the kernel class too."""
    return sqrt(2 * (log(2 * stage * (stage + 1) * size) - log(delta))) + 1


def covering_width(stage: int, *, size: int, delta: float, pseudo_dimension: float) -> float:
    """Algorithm 2's K_l, at the scale gamma = 1/T, so that 2 gamma T = 2."""
    log_cover = pseudo_dimension * (1 + log(size**2 / pseudo_dimension))  # (e T / (V gamma))^V
    union = log(stage * (stage + 1)) - log(delta)
    return sqrt(
        8 * (log(2) + union + log_cover) + 2 * (8 + sqrt(8 * (log(8 * size**2) + union))) + 1
    )


def finite_width(stage: int, *, functions: int, delta: float) -> float:
    """Our own K_l. A union bound over a finite F gives the same guarantee with a smaller width."""
    return sqrt(1 + 2 * (log(stage * (stage + 1) * functions) - log(delta)))


def constant_width(stage: int, *, width: float) -> float:
    """The same K in every stage. This gives up the claims that hold with probability 1 - delta."""
    return width

"""The public run functions, which check a user's arguments and then start the plain loops."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from reference.base.arrays import ignoring_underflow
from reference.base.inputs import as_choice, as_choice_or_positive, as_number, as_whole_number
from reference.base.labels import as_oracle, plain
from reference.classes import selection
from reference.classes.built_in import is_inherited, keys_of, name_in_traces
from reference.classes.checked import as_function_class
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.classes.selection import Selector
from reference.diversity.dimension import diversity_dimension, diversity_dimension_bracket
from reference.running.ours import OwnWidth
from reference.running.setup import Setup
from reference.running.trace import Settings, Trace, Width


def run_linear(
    pool: Any,
    labels: Any,
    *,
    delta: float = 0.05,
    width: Width = "paper",
    classifier: str = "svm",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 1 on `pool`, which has one point to a row and no row longer than 1.

    Returns the `Trace` of the run: its stages, its final classifier and a label for every point.

    labels: one for each point, or a function from an array of positions to their labels.
    delta: the chance, at most, that some stage's fit is further off than the analysis allows.
    width: the rule for K_l, the factor by which stage l allows its fit's error to exceed a point's
        diversity. A larger width is safer, and costs more labels. It is "paper", or our smaller
        "narrow", which has the same guarantee. You may also give a number, or a function from l to
        K_l, but then `delta` guarantees nothing.
    classifier: the paper's "svm", or our "ridge", which is fitted to all the queried labels.
    batch_size: the most labels asked for at once. The stages are the same for any size.
    positive: the label that means +1, unless labels are -1/+1, 0/1 or booleans.
    select: replaces `reference.select`, and takes the same arguments.

    >>> from reference import problems
    >>> problem = problems.linear(size=2000, dimension=2)
    >>> trace = run_linear(problem.pool, problem.labels)
    >>> [(len(stage.queried), len(stage.confident)) for stage in trace.stages]
    [(260, 807), (579, 37), (303, 0)]
    """
    setup = linear_setup(pool, delta, width, classifier, batch_size, positive, select)
    return _run(setup, labels)


def run_nonlinear(
    function_class: FunctionClass,
    labels: Any,
    *,
    omega: str | float = "bound",
    empty_stage: str = "paper",
    delta: float = 0.05,
    width: Width = "paper",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 2 on a function class. Returns a `Trace`; `run_linear` has the shared arguments.

    omega: the run stops once stage l leaves fewer than omega 4^(l-1) points. The paper takes Dim
        for it, which "exact" computes. "bound" takes an upper bound on Dim, and you may also give a
        number.
    empty_stage: a stage with no queries uses f = 1/2 ("paper") or the first f in F ("repaired").
    width: may also be "finite", a smaller K_l with the same guarantee, for a `FiniteClass`.
        "narrow" needs a `KernelClass`.

    >>> from reference import problems
    >>> problem = problems.ramps(size=2000)
    >>> trace = run_nonlinear(problem.function_class, problem.labels, width="finite")
    >>> trace.label_count, trace.classifier.function
    (721, 1)
    """
    setup = nonlinear_setup(
        function_class, omega, empty_stage, delta, width, batch_size, positive, select
    )
    return _run(setup, labels)


@ignoring_underflow
def _run(setup: Setup, labels: Any) -> Trace:
    settings = setup.settings
    keys = keys_of(setup.function_class)
    ask = as_oracle(labels, settings.size, settings.batch_size, settings.positive, keys)
    stages = list(setup.stages(ask))
    return setup.trace(stages, *setup.output(stages))


def linear_setup(
    pool: Any,
    delta: float,
    width: Width,
    classifier: str = "svm",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Setup:
    """Checks the arguments of `run_linear`."""
    linear = RidgeClass(pool)
    width = _width(width, ["paper", "narrow"])
    shared = _settings("linear", linear, delta, width, batch_size, positive, select)
    settings = replace(shared, final_rule=as_choice(classifier, "classifier", ["svm", "ridge"]))
    return Setup(settings, linear, select or selection.select)


def nonlinear_setup(
    function_class: FunctionClass,
    omega: str | float,
    empty_stage: str,
    delta: float,
    width: Width,
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Setup:
    """Checks the arguments of `run_nonlinear`."""
    function_class = as_function_class(function_class)
    width = _width(width, ["paper", "finite", "narrow"])
    name = name_in_traces(function_class)
    if width == "finite" and name != "finite":
        raise ValueError("width='finite' needs a FiniteClass; use width='paper'")
    if width == "narrow" and name != "kernel":
        raise ValueError("width='narrow' needs Algorithm 1 or a KernelClass; use width='paper'")
    settings = replace(
        _settings("nonlinear", function_class, delta, width, batch_size, positive, select),
        empty_stage=as_choice(empty_stage, "empty_stage", ["paper", "repaired"]),
        pseudo_dimension=max(1, min(function_class.size, function_class.pseudo_dimension_bound)),
        omega=_omega(omega, function_class),
    )
    return Setup(settings, function_class, select or selection.select)


def _settings(
    algorithm: str,
    function_class: FunctionClass,
    delta: float,
    width: Width,
    batch_size: int | None,
    positive: Hashable,
    select: Selector | None,
) -> Settings:
    if select is not None and not callable(select):
        raise ValueError("select must be a function of (function_class, candidates, threshold)")
    level = getattr(select or selection.select, "selection", "admissible")
    return Settings(
        algorithm=algorithm,
        size=function_class.size,
        function_class=name_in_traces(function_class),
        width=width,
        selection=as_choice(level, "select.selection", ["greedy", "admissible"]),
        delta=as_number(delta, "delta", "(0, 1]"),
        batch_size=None if batch_size is None else as_whole_number(batch_size, "batch_size"),
        positive=plain(positive),
    )


def _width(width: Width, rules: list[str]) -> Width:
    return OwnWidth(width) if callable(width) else as_choice_or_positive(width, "width", rules)


def _omega(omega: str | float, function_class: FunctionClass) -> float:
    if omega == 0 and diversity_dimension_bracket(function_class)[1] == 0:
        return 0.0  # a trace's omega is 0 where Dim is
    omega = as_choice_or_positive(omega, "omega", ["bound", "exact"])
    if omega == "exact":
        return float(diversity_dimension(function_class))
    if omega != "bound":
        return float(omega)
    has_own_diversity = not is_inherited(function_class, "squared_diversity")
    if has_own_diversity and is_inherited(function_class, "dimension_bracket"):
        raise ValueError(
            "this class has a squared_diversity of its own, so its base's bound on Dim "
            "does not hold; write its dimension_bracket too, or give omega a number"
        )
    return diversity_dimension_bracket(function_class)[1]

"""What runs: the algorithms, their problems, their files and the conformance kit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reference import algorithm_1, algorithm_2, fast, problems
from reference.base.pickles import unpickle as unpickle
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.linear import LinearClass
from reference.classes.protocol import FunctionClass, Model
from reference.classes.selection import select, squared_diversity
from reference.diversity.dimension import (
    diversity_dimension,
    diversity_dimension_bracket,
    greedy_ordering,
    ordering_sum,
    widest_ordering,
)
from reference.problems.problem import Problem, Truth
from reference.problems.scaling import scale_to_unit_ball
from reference.running.learner import Learner
from reference.running.old_pickles import register_old_names
from reference.running.runs import run_linear, run_nonlinear
from reference.running.trace import Trace

if TYPE_CHECKING:
    from reference import conformance, counted, crowd, pac
    from reference.diversity.design import compare_designs, g_optimal_design
    from reference.files.traces import load_trace, save_trace

__all__ = [
    "FiniteClass",
    "FunctionClass",
    "KernelClass",
    "Learner",
    "LinearClass",
    "Model",
    "Problem",
    "Trace",
    "Truth",
    "algorithm_1",
    "algorithm_2",
    "compare_designs",
    "conformance",
    "counted",
    "crowd",
    "diversity_dimension",
    "diversity_dimension_bracket",
    "fast",
    "g_optimal_design",
    "greedy_ordering",
    "load_trace",
    "ordering_sum",
    "pac",
    "problems",
    "run_linear",
    "run_nonlinear",
    "save_trace",
    "scale_to_unit_ball",
    "select",
    "squared_diversity",
    "widest_ordering",
]

register_old_names()


def __getattr__(name: str) -> Any:
    """What is slow to import loads on first use."""
    if name in ("conformance", "counted", "crowd", "pac"):
        return import_module(f"reference.{name}")
    if name in ("compare_designs", "g_optimal_design"):
        return getattr(import_module("reference.diversity.design"), name)
    if name in ("load_trace", "save_trace"):
        return getattr(import_module("reference.files.traces"), name)
    raise AttributeError(f"module 'reference' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

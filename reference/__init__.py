"""What runs: the algorithms, their problems, their files and the conformance kit."""

from reference import problems
from reference.active.dimension import diversity_dimension, diversity_dimension_bracket
from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.active.learner import Learner
from reference.active.linear import LinearClass
from reference.active.protocol import FunctionClass, Model
from reference.active.runs import run_linear, run_nonlinear
from reference.active.selection import select, squared_diversity
from reference.active.trace import Trace
from reference.problems.known import Problem, Truth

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
    "diversity_dimension",
    "diversity_dimension_bracket",
    "problems",
    "run_linear",
    "run_nonlinear",
    "select",
    "squared_diversity",
]

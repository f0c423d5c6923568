"""What runs: the algorithms, their problems, their files and the conformance kit."""

from reference import conformance, crowd, fast, pac, problems
from reference.active.design import compare_designs, g_optimal_design
from reference.active.dimension import diversity_dimension, diversity_dimension_bracket
from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.active.learner import Learner
from reference.active.linear import LinearClass
from reference.active.protocol import FunctionClass, Model
from reference.active.runs import run_linear, run_nonlinear
from reference.active.selection import select, squared_diversity
from reference.active.trace import Trace
from reference.files.scaling import scale_to_unit_ball
from reference.files.traces import load_trace, save_trace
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
    "compare_designs",
    "conformance",
    "crowd",
    "diversity_dimension",
    "diversity_dimension_bracket",
    "fast",
    "g_optimal_design",
    "load_trace",
    "pac",
    "problems",
    "run_linear",
    "run_nonlinear",
    "save_trace",
    "scale_to_unit_ball",
    "select",
    "squared_diversity",
]

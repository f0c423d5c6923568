"""The flags that `check` and `run` share. Each is a keyword of `run_linear` or `run_nonlinear`."""

import argparse
from inspect import signature
from typing import Any

from bounds.commands.sources import flag, word_or_number
from reference import run_linear, run_nonlinear

# A flag that is left out is not passed on, so the defaults are those of the functions.
_FLAGS: dict[str, dict[str, Any]] = {
    "delta": {"type": float, "help": "the chance allowed that some stage's fit is inaccurate"},
    "width": {
        "type": word_or_number,
        "help": "how far a fit may be from the truth; a smaller width asks for fewer labels. Give "
        "paper, narrow (Algorithm 1 or a kernel), finite (a finite class), or a number, which "
        "guarantees nothing",
    },
    "classifier": {
        "choices": ["svm", "ridge"],
        "help": "Algorithm 1's final classifier: the paper's svm, or our ridge",
    },
    "batch_size": {"type": int, "metavar": "B", "help": "ask for at most B labels at once"},
    "omega": {
        "type": word_or_number,
        "help": "the weight in Algorithm 2's stopping rule: an upper bound on Dim (bound), Dim "
        "itself (exact), or a number",
    },
    "empty_stage": {
        "choices": ["paper", "repaired"],
        "help": "what Algorithm 2 fits in a stage that queries nothing: the constant 1/2 (paper), "
        "or the class's first function (repaired)",
    },
}
_LINEAR, _NONLINEAR = signature(run_linear).parameters, signature(run_nonlinear).parameters

ALGORITHM_FLAGS = list(_FLAGS)
ONLY_ALGORITHM_1 = [name for name in _FLAGS if name not in _NONLINEAR]
ONLY_ALGORITHM_2 = [name for name in _FLAGS if name not in _LINEAR]
BOTH_ALGORITHMS = [name for name in _FLAGS if name in _LINEAR and name in _NONLINEAR]


def add_algorithm_arguments(group: argparse._ActionsContainer) -> None:
    for name, options in _FLAGS.items():
        default = {**_LINEAR, **_NONLINEAR}[name].default
        text = options["help"] + ("" if default is None else f" (default: {default})")
        group.add_argument(flag(name), **options | {"help": text})
    group.add_argument("--fast", action="store_true", help="make the same picks in less time")

"""What the makers of cases share."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from reference.conformance.cases import reference_trace
from reference.files.cases import Case
from reference.running.trace import Trace

NEAR = 1e-6  # far above rounding in float64, and far below any mistake in a formula
COARSE = 0.0125  # its square is just past the tolerance for float32


def linear(name: str, catches: str, pool: Any, labels: Any, **settings: Any) -> Case:
    return _case(name, catches, labels, algorithm="linear", pool=pool, **settings)


def finite(name: str, catches: str, values: Any, labels: Any, **settings: Any) -> Case:
    settings = {"omega": 1, "pseudo_dimension": 1, "empty_stage": "paper"} | settings
    return _case(name, catches, labels, algorithm="nonlinear", values=values, **settings)


def _case(name: str, catches: str, labels: Any, **fields: Any) -> Case:
    seed = zlib.crc32(name.encode()) % 10_000
    return Case(id=name, catches=catches, seed=seed, labels=labels, **fields)


def first_that(
    wanted: Callable[[Trace], object], make: Callable[[np.random.Generator], Case]
) -> Case:
    """The first seed's case whose run does what the case is for."""
    for seed in range(200):
        if wanted(reference_trace(case := make(np.random.default_rng(seed)))):
            return case
    raise ValueError(f"no seed makes {case.id} do what it is for; change its sizes or its width")


def is_busy(trace: Trace, stages: int = 3) -> bool:
    """At least so many stages query something, and all but one of that many pseudo-label."""
    querying = [stage for stage in trace.stages if len(stage.queried)]
    labelling = sum(len(stage.confident) > 0 for stage in querying)
    return len(querying) >= stages and labelling >= stages - 1

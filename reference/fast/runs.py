"""The reference's own runs, with another default selector."""

from collections.abc import Hashable
from typing import Any

from reference.active import runs
from reference.active.protocol import FunctionClass
from reference.active.selection import Selector
from reference.active.trace import Trace
from reference.fast import selection


def run_linear(
    pool: Any,
    labels: Any,
    *,
    delta: float = 0.05,
    width: str | float = "paper",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 1, with the arguments and the result of `reference.run_linear`."""
    return runs.run_linear(
        pool,
        labels,
        delta=delta,
        width=width,
        batch_size=batch_size,
        positive=positive,
        select=selection.select if select is None else select,
    )


def run_nonlinear(
    function_class: FunctionClass,
    labels: Any,
    *,
    omega: str | float = "bound",
    empty_stage: str = "paper",
    delta: float = 0.05,
    width: str | float = "paper",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 2, with the arguments and the result of `reference.run_nonlinear`."""
    return runs.run_nonlinear(
        function_class,
        labels,
        omega=omega,
        empty_stage=empty_stage,
        delta=delta,
        width=width,
        batch_size=batch_size,
        positive=positive,
        select=selection.select if select is None else select,
    )

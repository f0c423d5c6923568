"""The one place where a convex program is handed to a solver."""

import weakref
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any

# Shorter steps stay further from the boundary, which is where the solver stalls.
_ATTEMPTS: tuple[dict[str, Any], ...] = (
    {},
    {"max_step_fraction": 0.9},
    {"max_step_fraction": 0.7, "equilibrate_enable": False},
)


class SolverError(ArithmeticError, ValueError):
    """The solver found no answer. As a ValueError, it ends a command with one line and status 2."""


def solve(program: Any, *, large: bool = False, **settings: Any) -> None:
    """Solve a cvxpy problem. Callers recompute what they need from the variables' values.

    The solver is deaf to Ctrl-C, so a `large` program gets a thread, which is left to end alone.
    """
    import cvxpy as cp

    # cvxpy's own step warns of inexact answers, and a filter would be shared by every thread.
    # The reference is weak so that the solver's memory is freed as soon as the program is dropped.
    program.unpack_results = partial(_unpack_quietly, weakref.proxy(program))
    for caution in _ATTEMPTS:
        attempt = partial(program.solve, solver="CLARABEL", warm_start=False, **settings, **caution)
        try:
            if large:
                _in_a_thread(attempt)
            else:
                attempt()
            status = program.status
        except cp.SolverError:
            status = "solver_error"
        if status in {"optimal", "optimal_inaccurate"}:
            return
    raise SolverError(
        f"the solver failed {len(_ATTEMPTS)} times, last with status {status!r}; "
        "rescaling the features may help"
    )


def _unpack_quietly(program: Any, solution: Any, chain: Any, inverse_data: Any) -> None:
    import cvxpy as cp

    if (solved := chain.invert(solution, inverse_data)).status in cp.settings.ERROR:
        raise cp.SolverError(solved.status)
    program.unpack(solved)


def _in_a_thread(work: Callable[[], object]) -> None:
    with ThreadPool(1) as thread:  # unlike an executor's, it never delays an exit
        result = thread.apply_async(work)
        while not result.ready():
            result.wait(0.1)  # one long wait can sleep through a signal
        result.get()

"""Hands a convex program to the solver, and tries again with more care if that fails."""

import warnings
from typing import Any

# Shorter steps stay further from the boundary, which is where the solver stalls.
_ATTEMPTS: tuple[dict[str, Any], ...] = (
    {},
    {"max_step_fraction": 0.9},
    {"max_step_fraction": 0.7, "equilibrate_enable": False},
)


class SolverError(ArithmeticError, ValueError):
    """The solver found no answer. As a ValueError, it ends a command with one line and status 2."""


def solve(program: Any, **settings: Any) -> None:
    """Solve a cvxpy problem. Callers recompute what they need from the variables' values."""
    import cvxpy as cp

    for caution in _ATTEMPTS:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                program.solve(solver="CLARABEL", warm_start=False, **settings, **caution)
            status = program.status
        except cp.SolverError:
            status = "solver_error"
        if status in {"optimal", "optimal_inaccurate"}:
            return
    raise SolverError(
        f"the solver failed {len(_ATTEMPTS)} times, last with status {status!r}; "
        "rescaling the features may help"
    )

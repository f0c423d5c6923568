"""Hands a convex program to the solver, and tries again with more care if that fails."""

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
    """Solve a cvxpy problem. Callers recompute what they need from the variables' values.

    These are the steps of `program.solve`, less its warning about an inexact answer. To silence
    that would change the filters of every thread.
    """
    data, chain, inverse = program.get_problem_data("CLARABEL", solver_opts=settings)
    for caution in _ATTEMPTS:
        answer = chain.solve_via_data(program, data, solver_opts=settings | caution)
        solution = chain.invert(answer, inverse)
        if solution.status in {"optimal", "optimal_inaccurate"}:
            program.unpack(solution)
            return
    raise SolverError(
        f"the solver failed {len(_ATTEMPTS)} times, last with status {solution.status!r}; "
        "rescaling the features may help"
    )

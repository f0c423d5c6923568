"""The one place where a convex program is handed to a solver."""

import warnings
from typing import Any


def solve(program: Any) -> None:
    """Solve a cvxpy problem. Callers recompute what they need from the variables' values."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Solution may be inaccurate")
        program.solve(solver="CLARABEL")
    if program.status not in {"optimal", "optimal_inaccurate"}:
        raise ArithmeticError(f"the solver ended with status {program.status!r}")

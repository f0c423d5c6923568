"""Seeded synthetic problems whose truth is known."""

from reference.problems.curves import bumps, logistic_grid, ramps
from reference.problems.halfspaces import linear

__all__ = ["bumps", "linear", "logistic_grid", "ramps"]

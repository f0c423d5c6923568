"""Seeded synthetic problems whose truth is known."""

from reference.problems.synthetic import bumps, linear, logistic_grid, ramps

__all__ = ["bumps", "linear", "logistic_grid", "ramps"]

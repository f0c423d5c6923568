"""Selectors that make the reference's picks sooner, and the two algorithms run with them."""

from reference.fast.selection import run_linear, run_nonlinear, select

__all__ = ["run_linear", "run_nonlinear", "select"]

"""Many runs: failure rates, exponents, timings and figures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bounds.studies.runner import run_study

__all__ = ["run_study"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that neither --help nor a new worker waits for it.
    if name == "run_study":
        return import_module("bounds.studies.runner").run_study
    raise AttributeError(f"module 'bounds.studies' has no attribute {name!r}")

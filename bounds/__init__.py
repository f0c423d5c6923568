"""What the theory promises about a run. Names load on first use, since sympy is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bounds.claims.catalogue import check, claim, formula

__all__ = ["check", "claim", "formula"]

_HOMES = {
    "check": "bounds.claims.catalogue",
    "claim": "bounds.claims.catalogue",
    "formula": "bounds.claims.catalogue",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bounds' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

"""What the theory promises about a run. Names load on first use, since sympy is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bounds import pac, studies
    from bounds.catalogue import check, claim, explain, failure_rates, formula
    from bounds.dimensions.covers import pseudo_dimension, shattered_set, smallest_cover
    from bounds.dimensions.eluder import eluder_dimension, eluder_dimension_bracket, eluder_sequence
    from bounds.ours.certificate import certify
    from bounds.ours.forecast import forecast_labels
    from bounds.plots import plot_ratios, plot_stages
    from bounds.search.climb import worst_case
    from bounds.search.conjectures import conjecture
    from bounds.search.witness import load_witness
    from bounds.strategies import problem_strategy

__all__ = [
    "certify",
    "check",
    "claim",
    "conjecture",
    "eluder_dimension",
    "eluder_dimension_bracket",
    "eluder_sequence",
    "explain",
    "failure_rates",
    "forecast_labels",
    "formula",
    "load_witness",
    "pac",
    "plot_ratios",
    "plot_stages",
    "problem_strategy",
    "pseudo_dimension",
    "shattered_set",
    "smallest_cover",
    "studies",
    "worst_case",
]

_HOMES = {
    "bounds.catalogue": ("check", "claim", "explain", "failure_rates", "formula"),
    "bounds.dimensions.covers": ("pseudo_dimension", "shattered_set", "smallest_cover"),
    "bounds.dimensions.eluder": ("eluder_dimension", "eluder_dimension_bracket", "eluder_sequence"),
    "bounds.plots": ("plot_ratios", "plot_stages"),
    "bounds.ours.certificate": ("certify",),
    "bounds.ours.forecast": ("forecast_labels",),
    "bounds.search.climb": ("worst_case",),
    "bounds.search.conjectures": ("conjecture",),
    "bounds.search.witness": ("load_witness",),
    "bounds.strategies": ("problem_strategy",),
}


def __getattr__(name: str) -> Any:
    if name in ("pac", "studies"):
        return import_module(f"bounds.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'bounds' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

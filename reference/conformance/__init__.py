"""Judges another implementation: would the definition allow its runs?"""

from reference.conformance.checks import ConformanceError, check_implementation, check_selector
from reference.conformance.fixed import fixed_cases
from reference.conformance.judge import validate
from reference.conformance.strategies import case_strategy, selection_strategy
from reference.conformance.verdict import Verdict
from reference.files.cases import Case

__all__ = [
    "Case",
    "ConformanceError",
    "Verdict",
    "case_strategy",
    "check_implementation",
    "check_selector",
    "fixed_cases",
    "selection_strategy",
    "validate",
]

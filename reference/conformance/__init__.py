"""Judges another implementation: would the definition allow its runs?"""

from reference.conformance.cases import fixed_cases
from reference.conformance.checks import ConformanceError, check_implementation, check_selector
from reference.conformance.drawn import case_strategy, selection_strategy
from reference.conformance.judge.bare_picks import validate_picks
from reference.conformance.judge.replay import validate
from reference.conformance.judge.verdict import Verdict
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
    "validate_picks",
]

"""Judges another implementation: would the definition allow its runs?"""

from reference.conformance.cases import fixed_cases
from reference.conformance.checks import ConformanceError, check_implementation, check_selector
from reference.conformance.strategies import case_strategy, selection_strategy
from reference.files.cases import Case
from reference.judge.bare_picks import validate_picks
from reference.judge.replay import validate
from reference.judge.verdict import Verdict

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

"""Judges another implementation: would the definition allow its runs?"""

from reference.conformance.judge import validate
from reference.conformance.verdict import Verdict
from reference.files.cases import Case

__all__ = ["Case", "Verdict", "validate"]

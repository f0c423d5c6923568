"""The bounds of Mohri's "Learning with Finite Hypothesis Sets". Sizes are not yet rounded up."""

from typing import Any

from sympy import exp, log, sqrt

from bounds.framework.formulas import Formula, Provenance, parameter
from bounds.framework.symbols import delta

epsilon = parameter("epsilon", "eps", r"\epsilon", within="(0, 1)")
samples = parameter("samples", "m", within="[0, inf)")
log_size = parameter("log_size", "ln|H|", r"\ln\lvert H \rvert", within="[0, inf)")
variables = parameter("variables", "n", within="[1, inf)")
terms = parameter("terms", "k", within="[1, inf)")
clause_size = parameter("clause_size", "k", within="[1, inf)")
clauses = parameter("clauses", "M", within="[1, inf)")
positives = parameter("positives", "N", within="[2, inf)")
share = parameter("share", "u", within="(0, 1]")

_FAILURE = "the failure probability"
_SIZE = "a sufficient m"

# A learner that returns a consistent member of H.
CONSISTENT = Formula("pac-consistent", _FAILURE, exp(log_size - samples * epsilon), "legible")
CONSISTENT_SHARP = Formula(
    "pac-consistent-sharp", _FAILURE, exp(log_size) * (1 - epsilon) ** samples, "legible"
)
_evidence = log_size + log(1 / delta)
CONSISTENT_ERROR = Formula("pac-consistent-error", "R(h_S)", _evidence / samples, "legible")
CONSISTENT_SIZE = Formula("pac-consistent-size", _SIZE, _evidence / epsilon, "legible")
CONSISTENT_SIZE_SHARP = Formula(
    "pac-consistent-size-sharp", _SIZE, _evidence / -log(1 - epsilon), "derived"
)

# Any learner.
_one_tail = exp(-2 * samples * epsilon**2)
_two_sided_evidence = log_size + log(2 / delta)
HOEFFDING_ONE_SIDED = Formula("pac-hoeffding-one-sided", "each tail", _one_tail, "reconstructed")
HOEFFDING = Formula("pac-hoeffding", "both tails", 2 * _one_tail, "reconstructed")
UNIFORM = Formula("pac-uniform", _FAILURE, exp(log_size) * HOEFFDING.expression, "reconstructed")
UNIFORM_WIDTH = Formula(
    "pac-uniform-width", "|R - R_S|", sqrt(_two_sided_evidence / (2 * samples)), "reconstructed"
)
UNIFORM_WIDTH_ONE_SIDED = Formula(
    "pac-uniform-width-one-sided", "R - R_S", sqrt(_evidence / (2 * samples)), "derived"
)
UNIFORM_SIZE = Formula("pac-uniform-size", _SIZE, _two_sided_evidence / (2 * epsilon**2), "derived")
HOEFFDING_SIZE = Formula(
    "pac-hoeffding-size", _SIZE, UNIFORM_SIZE.expression.subs(log_size, 0), "derived"
)
MINIMISER = Formula("pac-minimiser", "R(h_S) - min R", 2 * UNIFORM_WIDTH.expression, "derived")


def _with(
    general: Formula, values: dict[Any, Any], id: str, source: Provenance = "derived"
) -> Formula:
    return Formula(id, general.bounds_on, general.expression.subs(values), source)


# Rectangles: the sample must hit four strips of mass eps/4, as if to rule out four hypotheses.
_strips = {log_size: log(4), epsilon: epsilon / 4}
RECTANGLES = _with(CONSISTENT, _strips, "pac-rectangles", "reconstructed")
RECTANGLES_SHARP = _with(CONSISTENT_SHARP, _strips, "pac-rectangles-sharp", "reconstructed")
RECTANGLES_SIZE = _with(CONSISTENT_SIZE, _strips, "pac-rectangles-size", "reconstructed")
RECTANGLES_SIZE_SHARP = _with(CONSISTENT_SIZE_SHARP, _strips, "pac-rectangles-size-sharp")

_gaps, _depth = positives - 1, -log(share)
SMALL_BOX = Formula(
    "pac-small-box",
    "exactly, the chance that the box around N uniform points covers less than u of a square",
    positives**2 * share**_gaps * (1 + _gaps * (_depth - 2))
    + _gaps**2 * share**positives * (1 + positives * (_depth + 2)),
    "derived",
)

# Boolean classes. "Always false" adds one to 3^n and 3^(nk); leaving out the target takes it off.
_conjunctions = {log_size: variables * log(3)}
_subsets = {log_size: 2**variables * log(2)}
_dnf = {log_size: variables * terms * log(3)}
_cnf = {log_size: clauses * log(2)}
CONJUNCTIONS = _with(CONSISTENT, _conjunctions, "pac-conjunctions")
CONJUNCTIONS_SIZE = _with(CONSISTENT_SIZE, _conjunctions, "pac-conjunctions-size", "legible")
UNIVERSAL = _with(CONSISTENT, _subsets, "pac-universal")
UNIVERSAL_SIZE = _with(CONSISTENT_SIZE, _subsets, "pac-universal-size", "legible")
DNF = _with(CONSISTENT, _dnf, "pac-dnf")
DNF_SIZE = _with(CONSISTENT_SIZE, _dnf, "pac-dnf-size", "legible")
CNF = _with(CONSISTENT, _cnf, "pac-cnf")
CNF_SIZE = _with(CONSISTENT_SIZE, _cnf, "pac-cnf-size")
CNF_CLAUSES = Formula("pac-cnf-clauses", "M", (2 * variables) ** clause_size, "legible")

UNIVERSAL_FLOOR = Formula(
    "pac-universal-floor",
    "the expected error, from below",
    (1 - 2**-variables) ** samples / 2,
    "derived",
)
UNIVERSAL_NECESSARY = Formula(
    "pac-universal-necessary",
    "a necessary m",
    (2**variables - 1) * log(1 / (2 * (epsilon + delta))),
    "derived",
)

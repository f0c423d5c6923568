"""The exponents of the paper's rates, which hold up to logarithms."""

from bounds.framework.formulas import Formula, parameter
from bounds.framework.symbols import alpha

zeta = parameter("zeta", "zeta", r"\zeta", within="[0, 1)")  # Dim grows as T^zeta

LABELS = Formula("rate-labels", "the exponent of T in N", 2 / (alpha + 2), "legible")
STAGES = Formula("rate-stages", "the slope of L against log2 T", 1 / (alpha + 2), "legible")
# This is -(alpha + 1)/(alpha + 2), in a form that can take a hard margin's alpha = inf.
RISK = Formula("rate-risk", "the exponent of T in the excess risk", 1 / (alpha + 2) - 1, "legible")
RISK_BY_LABELS = Formula(
    "rate-risk-by-labels", "the exponent of N in the excess risk", -(1 + alpha) / 2, "legible"
)
REMARK_5 = Formula(
    "remark-5",
    "the exponent of N in the excess risk, if Dim grows as T^zeta",
    -(1 - zeta) * (1 + alpha) / (2 + zeta * alpha),
    "derived",
)

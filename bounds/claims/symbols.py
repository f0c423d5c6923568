"""The paper's symbols, and what it defines from them: a stage's width, accuracy and threshold.

A symbol is passed to a formula by the keyword that comes first.
"""

from sympy import E, LambertW, Min, exp, log, re, sqrt

from bounds.claims.formulas import Formula, parameter

size = parameter("size", "T", within="[1, inf)")
dimension = parameter("dimension", "d")
stage = parameter("stage", "l", r"\ell", within="[1, inf)")
stages = parameter("stages", "L", within="[1, inf)")
width = parameter("width", "K")
threshold = parameter("threshold", "eps_l", r"\epsilon_\ell")
delta = parameter("delta", "delta", r"\delta", within="(0, 1]")
delta_prime = parameter("delta_prime", "delta'", r"\delta'", within="(0, 1)")
alpha = parameter("alpha", "alpha", r"\alpha", within="[0, inf]")
epsilon0 = parameter("epsilon0", "eps0", r"\epsilon_0", within="(0, 1]")
margin = parameter("margin", "eps", r"\epsilon", within="[0, inf)")

diversity_dimension = parameter("diversity_dimension", "Dim", r"\mathrm{Dim}", within="[0, inf)")
pseudo_dimension = parameter("pseudo_dimension", "V")
functions = parameter("functions", "|F|", r"\lvert F \rvert", within="[1, inf)")
omega = parameter("omega", "omega", r"\omega", within="[0, inf)")

labels = parameter("labels", "N", within="[0, inf)")
stage_length = parameter("stage_length", "T_l", r"T_\ell", within="[0, inf)")
batch_size = parameter("batch_size", "B", within="[1, inf)")
regret = parameter("regret", "R", within="[0, inf)")

confidence = log(1 / delta_prime)  # the price of a claim that may fail with probability delta'

_union = stage * (stage + 1) / delta  # stage l may fail with probability delta / (l (l + 1))
_scale = 1 / size  # gamma
_log_cover = pseudo_dimension * log(E * size / (pseudo_dimension * _scale))

LINEAR_WIDTH = Formula("width-linear", "K_l", sqrt(2 * log(2 * _union * size)) + 1, "reconstructed")
COVERING_WIDTH = Formula(
    "width-covering",
    "K_l",
    sqrt(
        8 * (log(2 * _union) + _log_cover)
        + 2 * _scale * size * (8 + sqrt(8 * log(8 * _union * size**2)))
        + 1
    ),
    "reconstructed",
)
FINITE_WIDTH = Formula("width-finite", "K_l", sqrt(1 + 2 * log(_union * functions)), "derived")
# Ours, not the paper's. The second term is the root q > d of q - d - d log(q/d) = 2 log(_union).
_by_points = 2 * log(2 * _union * size)
_by_ellipsoid = -dimension * re(LambertW(-exp(-1 - 2 * log(_union) / dimension), -1))
NARROW_WIDTH = Formula("width-narrow", "K_l", sqrt(Min(_by_points, _by_ellipsoid)), "derived")
NARROW_KERNEL_WIDTH = Formula("width-narrow-kernel", "K_l", sqrt(_by_points), "derived")

ACCURACY = Formula("accuracy", "a stage's error off its queries", 2**-stage, "legible")
THRESHOLD = Formula("threshold", "eps_l", ACCURACY.expression / width, "legible")

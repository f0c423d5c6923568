"""The confidence width K_l, and the threshold and accuracy of a stage."""

from sympy import E, log, sqrt

from bounds.framework.formulas import Formula
from bounds.framework.symbols import delta, functions, pseudo_dimension, size, stage, width

_union = stage * (stage + 1) / delta  # stage l may fail with probability delta / (l (l + 1))
_scale = 1 / size  # gamma
_log_cover = pseudo_dimension * log(E * size / (pseudo_dimension * _scale))

LINEAR = Formula("width-linear", "K_l", sqrt(2 * log(2 * _union * size)) + 1, "reconstructed")
COVERING = Formula(
    "width-covering",
    "K_l",
    sqrt(
        8 * (log(2 * _union) + _log_cover)
        + 2 * _scale * size * (8 + sqrt(8 * log(8 * _union * size**2)))
        + 1
    ),
    "reconstructed",
)
FINITE = Formula("width-finite", "K_l", sqrt(1 + 2 * log(_union * functions)), "derived")

ACCURACY = Formula("accuracy", "a stage's error off its queries", 2**-stage, "legible")
THRESHOLD = Formula("threshold", "eps_l", ACCURACY.expression / width, "legible")

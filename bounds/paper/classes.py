"""The bounds on a class of functions, and on the tail of a distribution."""

from sympy import E, Eq, Piecewise, exp, floor, log, sqrt

from bounds.framework.formulas import Formula, parameter
from bounds.framework.symbols import delta, dimension, margin, pseudo_dimension, size

logdet = parameter("logdet", "logdet(I + G)", r"\log\det(I + G)", within="[0, inf)")
largest = parameter("largest", "kappa", r"\kappa", within="[0, inf)")
eluder_dimension = parameter("eluder_dimension", "dim_E", r"\mathrm{dim}_E", within="[0, inf)")
eta = parameter("eta", "eta", r"\eta", within="[1, inf)")
radius = parameter("radius", "r", within="(0, 1]")
squared_length = parameter("squared_length", "|a|^2", r"\lVert a \rVert^2")
spread = parameter("spread", "s")

REMARK_6 = Formula(
    "remark-6",
    "Dim",
    Piecewise((logdet, Eq(largest, 0)), (largest / log(1 + largest) * logdet, True)),
    "derived",
)
LEMMA_23_SCALE = Formula(
    "lemma-23-scale", "the scale of dim_E", size ** (-1 / (2 * eta)), "legible"
)
LEMMA_23 = Formula(
    "lemma-23",
    "Dim",
    2 ** (1 / eta)
    * (eluder_dimension * floor(log(size, 2)) * (1 + log(size)) + size ** (1 - 1 / eta)),
    "derived",
)
LEMMA_24 = Formula(
    "lemma-24", "the tail probability", exp(-(margin**2) / (2 * squared_length)), "reconstructed"
)
LEMMA_25 = Formula(
    "lemma-25", "the labellings", (E * size / dimension) ** dimension, "reconstructed"
)
LEMMA_26 = Formula(
    "lemma-26",
    "the size of a cover",
    (E * size / (pseudo_dimension * radius)) ** pseudo_dimension,
    "reconstructed",
)
LEMMA_29 = Formula(
    "lemma-29",
    "|xi|, but for a chance delta",
    sqrt(2 * spread**2 * log(2 / delta)),
    "reconstructed",
)

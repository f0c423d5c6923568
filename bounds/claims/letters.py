"""Every letter that a formula may use: its keyword for callers, its range, and how it prints."""

from typing import Any

import sympy

POSITIVE, FROM_0, FROM_1 = "(0, inf)", "[0, inf)", "[1, inf)"

# letter: (keyword, range, text, LaTeX)
LETTERS = {
    "T": ("size", FROM_1, "T", "T"),
    "d": ("dimension", POSITIVE, "d", "d"),
    "l": ("stage", FROM_1, "l", r"\ell"),
    "L": ("stages", FROM_1, "L", "L"),
    "K": ("width", POSITIVE, "K", "K"),
    "eps_l": ("threshold", POSITIVE, "eps_l", r"\epsilon_\ell"),
    "T_l": ("stage_length", FROM_0, "T_l", r"T_\ell"),
    "N": ("labels", FROM_0, "N", "N"),
    "B": ("batch_size", FROM_1, "B", "B"),
    "R": ("regret", FROM_0, "R", "R"),
    "delta": ("delta", "(0, 1]", "delta", r"\delta"),
    "delta_prime": ("delta_prime", "(0, 1)", "delta'", r"\delta'"),
    "alpha": ("alpha", "[0, inf]", "alpha", r"\alpha"),
    "eps0": ("epsilon0", "(0, 1]", "eps0", r"\epsilon_0"),
    "eps": ("margin", FROM_0, "eps", r"\epsilon"),
    # General classes
    "Dim": ("diversity_dimension", FROM_0, "Dim", r"\mathrm{Dim}"),
    "V": ("pseudo_dimension", POSITIVE, "V", "V"),
    "F": ("functions", FROM_1, "|F|", r"\lvert F \rvert"),
    "omega": ("omega", FROM_0, "omega", r"\omega"),
    "zeta": ("zeta", "[0, 1)", "zeta", r"\zeta"),
    "logdet": ("logdet", FROM_0, "logdet(I + G)", r"\log\det(I + G)"),
    "kappa": ("largest", FROM_0, "kappa", r"\kappa"),
    "dim_E": ("eluder_dimension", FROM_0, "dim_E", r"\mathrm{dim}_E"),
    "eta": ("eta", FROM_1, "eta", r"\eta"),
    "beta": ("beta", FROM_0, "beta", r"\beta"),
    "r": ("radius", "(0, 1]", "r", "r"),
    # Concentration
    "a_squared": ("squared_length", POSITIVE, "|a|^2", r"\lVert a \rVert^2"),
    "s": ("spread", POSITIVE, "s", "s"),
    # Our own results
    "b": ("earlier_score", POSITIVE, "b", "b"),
    "k": ("picks", FROM_1, "k", "k"),
    "j": ("halvings", FROM_0, "j", "j"),
    "growth": ("growth", FROM_0, "logdet(M/A_1)", r"\log\det(M A_1^{-1})"),
    # PAC learning
    "epsilon": ("epsilon", "(0, 1)", "eps", r"\epsilon"),
    "m": ("samples", FROM_0, "m", "m"),
    "ln_H": ("log_size", FROM_0, "ln|H|", r"\ln\lvert H \rvert"),
    "n": ("variables", FROM_1, "n", "n"),
    "M": ("clauses", FROM_1, "M", "M"),
    "u": ("share", "(0, 1]", "u", "u"),
    "terms": ("terms", FROM_1, "k", "k"),
    "clause_size": ("clause_size", FROM_1, "k", "k"),
    "positives": ("positives", "[2, inf)", "N", "N"),
    # The crowd model's random walk
    "dA": ("perturbation", FROM_0, "|dA|", r"\lVert dA \rVert"),
    "gap": ("spectral_gap", "(0, 2]", "gap", r"\mathrm{gap}"),
    "lambda_max": ("modulus", "[0, 1]", "lambda_max", r"\lambda_{\max}"),
    "shift": ("shift", FROM_0, "s", "s"),
    "tau": ("contraction", "[0, 1]", "tau", r"\tau"),
}
RANGES = {keyword: within for keyword, within, _, _ in LETTERS.values()}
TEXTS = {keyword: text for keyword, _, text, _ in LETTERS.values()}
LATEX = {keyword: latex for keyword, _, _, latex in LETTERS.values()}


def symbol(letter: str) -> Any:
    """The letter's sympy symbol. It is named by its keyword, and knows whether it can be 0."""
    keyword, within, _, _ = LETTERS[letter]
    if within.startswith("[0,"):
        return sympy.Symbol(keyword, nonnegative=True)
    return sympy.Symbol(keyword, positive=True)


def symbols(letters: str) -> list[Any]:
    return [symbol(letter) for letter in letters.split()]

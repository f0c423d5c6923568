"""How many labels Algorithm 1 will ask for, known in advance: in a greedy stage, then in all."""

import math
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import count

import numpy as np
from sympy.utilities.lambdify import implemented_function

from bounds.claims.claims import Measurements
from bounds.claims.formulas import Formula
from bounds.claims.runs import DELTA_PRIME, about_algorithm_1
from bounds.claims.symbols import LINEAR_WIDTH, NARROW_WIDTH, THRESHOLD, dimension, threshold
from bounds.claims.views import Run
from bounds.paper import measures
from bounds.paper.conditions import GUARANTEE, LOW_NOISE, greedy
from reference.base.inputs import as_choice, as_number, as_whole_number
from reference.base.limits import refuse_above
from reference.counted.problems import MAX_SIZE, as_size

_TIE = 1 + 1e-9  # tau: a greedy pick may fall short of the best score by this factor
_MOST_SINGLE_STEPS = 100_000
_STRIDES = 5_000
_LARGEST_VARIANCE = 1e9  # past this, betainc loses digits in scipy before 1.17


@lru_cache(maxsize=10_000)
def longest_stage(dimension: float, threshold: float, longest: float = 1.0) -> float:
    """g(d, eps), for rows of squared length up to `longest`. It counts picks from the last.

    `score` is the least that the best score can have been, and `growth` the least that the picks
    since then added to logdet A. A long stage is counted in strides, with the score held for each:
    that can only overstate g, and does so by under 1%.
    """
    score, growth, picks = threshold * threshold, 0.0, 0
    if dimension > score * 2**62:
        return math.inf
    stride = 1 if dimension <= score * _MOST_SINGLE_STEPS else int(dimension / score / _STRIDES)
    while score < _TIE * longest:
        picks += stride
        growth += stride * math.log1p(score / _TIE)
        mean = growth / dimension
        least = dimension * math.expm1(mean) / picks if mean < 100 else math.inf
        if least > score:
            score = least
    return picks


_g = implemented_function("g", lambda *values: longest_stage(*map(float, values)))
STAGE_GREEDY_2 = Formula("stage-greedy-2", "T_l", _g(dimension, threshold), "derived")


@about_algorithm_1(
    "stage-greedy-2",
    "sure",
    "A greedy stage asks for at most g(d, eps_l) labels, which is little more than d/eps_l^2. To "
    "compute g, start from r = eps_l^2 and Y = 0, and count the steps until r >= 1. Step k adds "
    "log(1 + r) to Y, and raises r to d (exp(Y/d) - 1)/k. Ties get an allowance of 1e-9.",
    STAGE_GREEDY_2,
    needs=(greedy,),
    ours=True,
    quantities=("stage length",),
)
def stage_greedy_2(run: Run) -> Measurements:
    # Rounding may have left a row a little longer than 1.
    longest = max(1.0, float(np.einsum("ij,ij->i", run.features, run.features).max()))
    for number in run.stages:
        bound = longest_stage(run.dimension, run.threshold(number), longest)
        yield measures.stage_length(run, number, bound)


def _binomial_quantile(size: int, chance: float, tail: float) -> int:
    """The least n with Pr[Binomial(size, chance) > n] <= tail. scipy.stats is slow to import."""
    from scipy.special import betainc, ndtri

    if (variance := size * chance * (1 - chance)) > _LARGEST_VARIANCE:
        # Cornish and Fisher's expansion. What it leaves out is a small fraction of one point.
        z = -float(ndtri(tail))
        above_mean = z * math.sqrt(variance) + (1 - 2 * chance) * (z * z - 1) / 6 - 0.5
        return math.ceil(size * Fraction(chance) + Fraction(above_mean))
    return bisect_left(range(size), True, key=lambda n: betainc(n + 1, size - n, chance) <= tail)


def _forecast(
    threshold: Callable[[int], float],
    *,
    size: float,
    dimension: int,
    alpha: float,
    epsilon0: float,
    delta_prime: float,
) -> int:
    """The least, over l, of the longest stages 1 to l and the points that could outlast them."""
    best, spent = size, 0.0
    for number in count(1):
        spent += longest_stage(dimension, threshold(number))
        if spent >= best:
            break
        if (margin := 2.0 ** (1 - number)) < epsilon0:
            best = min(best, spent + _binomial_quantile(int(size), margin**alpha, delta_prime))
    return int(best)


@about_algorithm_1(
    "label-forecast",
    "likely",
    "A greedy run asks for at most g(d, eps_1) + ... + g(d, eps_l) + n labels, for the best l with "
    "2^(1-l) < eps0, where n is the 1 - delta' quantile of Binomial(T, 2^((1-l) alpha)). "
    "bounds.forecast_labels gives this number.",
    provenance="derived",
    spends=(1, 1),
    needs=(*LOW_NOISE, *GUARANTEE, greedy),
    uses=("lemma-8", "stage-greedy-2"),
    ours=True,
)
def label_forecast(run: Run) -> Measurements:
    noise = measures.noise(run)
    yield measures.labels(run, _forecast(run.threshold, dimension=run.dimension, **noise))


def forecast_labels(
    *,
    size: float,
    dimension: int,
    alpha: float,
    epsilon0: float = 1,
    delta: float = 0.05,
    delta_prime: float = DELTA_PRIME,
    width: str = "paper",
) -> int:
    """Returns a number of labels that greedy Algorithm 1 exceeds with chance <= delta + delta'.

    It assumes the linear model, and a pool of `size` points, up to 2^53, drawn from a distribution
    that meets the low-noise condition (the paper's Eq. 2) with `alpha` and `epsilon0`. A hard
    margin is alpha = inf.
    width: "paper" or "narrow". No other width guarantees the good event.

    >>> forecast_labels(size=10_000, dimension=2, alpha=1)
    6744
    """
    size, dimension = as_size(size), as_whole_number(dimension, "dimension")
    refuse_above(dimension, MAX_SIZE, of="features", instead="floats cannot count past 2^53")
    known = {"size": size, "delta": as_number(delta, "delta", "(0, 1]")}
    formula = LINEAR_WIDTH
    if as_choice(width, "width", ["paper", "narrow"]) == "narrow":
        formula, known = NARROW_WIDTH, {**known, "dimension": dimension}
    return _forecast(
        lambda number: THRESHOLD(stage=number, width=formula(stage=number, **known)),
        size=size,
        dimension=dimension,
        alpha=as_number(alpha, "alpha", "[0, inf]"),
        epsilon0=as_number(epsilon0, "epsilon0", "(0, 1]"),
        delta_prime=as_number(delta_prime, "delta_prime", "(0, 1)"),
    )

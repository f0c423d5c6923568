"""How many labels Algorithm 1 will ask for in all, known in advance."""

import math
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from itertools import count

from bounds.claims import widths
from bounds.claims.claim import Check, Checks, claim, of_algorithm_1
from bounds.claims.run import DELTA_PRIME, Run
from bounds.ours.greedy import greedy, longest_stage
from bounds.paper import observed
from bounds.paper.conditions import GUARANTEE, LOW_NOISE
from reference.base.inputs import as_choice, as_number, as_whole_number
from reference.base.limits import refuse_above
from reference.counted.problems import MAX_SIZE, as_size

_LARGEST_VARIANCE = 1e9  # past this, betainc loses digits in scipy before 1.17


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
    for l in count(1):
        spent += longest_stage(dimension, threshold(l))
        if spent >= best:
            break
        if (margin := 2.0 ** (1 - l)) < epsilon0:
            best = min(best, spent + _binomial_quantile(int(size), margin**alpha, delta_prime))
    return int(best)


@claim(
    "label-forecast",
    "likely",
    needs=[of_algorithm_1, *LOW_NOISE, *GUARANTEE, greedy],
    spends=(1, 1),
)
def label_forecast(run: Run) -> Checks:
    """A greedy run asks for at most g(d, eps_1) + ... + g(d, eps_l) + n labels, for the best l with
    2^(1-l) < eps0, where n is the 1 - delta' quantile of Binomial(T, 2^((1-l) alpha)).
    bounds.forecast_labels gives this number.

    Its proof uses lemma-8 and stage-greedy-2.
    """
    noise = observed.noise(run)
    yield Check("labels", run.N, _forecast(run.threshold, dimension=run.d, **noise), trivial=run.T)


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
    delta = as_number(delta, "delta", "(0, 1]")
    is_narrow = as_choice(width, "width", ["paper", "narrow"]) == "narrow"

    def threshold(l: int) -> float:
        if is_narrow:
            return widths.threshold(l, widths.narrow_width(l, size, dimension, delta))
        return widths.threshold(l, widths.linear_width(l, size, delta))

    return _forecast(
        threshold,
        size=size,
        dimension=dimension,
        alpha=as_number(alpha, "alpha", "[0, inf]"),
        epsilon0=as_number(epsilon0, "epsilon0", "(0, 1]"),
        delta_prime=as_number(delta_prime, "delta_prime", "(0, 1)"),
    )

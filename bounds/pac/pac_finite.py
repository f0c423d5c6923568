"""PAC claims about any finite H, each measured on hypotheses that err independently."""

import math
from fractions import Fraction
from functools import partial

from bounds.framework.claims import Measurements, define, require
from bounds.framework.formulas import Formula
from bounds.pac import formulas as pac
from bounds.pac.deviations import hoeffding_failure
from bounds.pac.independent import consistent_failure, deviation_failure, minimiser_failure
from bounds.pac.pac_rows import DELTA, EPSILON, probability, sufficient, within_delta
from bounds.pac.rationals import Number, as_printed, as_samples
from bounds.pac.sizes import sample_size
from reference.support.inputs import as_whole_number


def _log_size(hypotheses: int, *, least: int = 1) -> float:
    return math.log(as_whole_number(hypotheses, "hypotheses", least=least))


def _width(formula: Formula, log_size: float, samples: int, delta: Number) -> float:
    samples = as_samples(samples, least=1)
    return formula(log_size=log_size, samples=samples, delta=as_printed(delta, "delta"))


def _require_bad(error: Number, epsilon: Number) -> None:
    bad = as_printed(error, "error", "[0, 1]") > as_printed(epsilon, "epsilon")
    require(bad, "it needs error > epsilon, or no hypothesis is bad")


@define(
    "pac-consistent",
    "sure",
    "Some h with an error above eps is consistent with chance at most |H| (1 - eps)^m, which is at "
    "most |H| exp(-m eps). If the target is in H, |H| - 1 will do. Here H holds the target and "
    "|H| - 1 hypotheses that err independently.",
    pac.CONSISTENT,
    pac.CONSISTENT_SHARP,
)
def consistent(
    hypotheses: int = 3**10, error: Number = 0.1001, samples: int = 149, epsilon: Number = EPSILON
) -> Measurements:
    log_size = _log_size(hypotheses, least=2)
    _require_bad(error, epsilon)
    exact = consistent_failure(hypotheses - 1, error, samples)
    row = partial(probability, samples=samples, epsilon=epsilon)
    yield row("failure", exact, pac.CONSISTENT, log_size=log_size)
    yield row("failure, sharp", exact, pac.CONSISTENT_SHARP, log_size=log_size)
    yield row(
        "failure, sharp, |H| - 1", exact, pac.CONSISTENT_SHARP, log_size=_log_size(hypotheses - 1)
    )


@define(
    "pac-consistent-error",
    "sure",
    "But for a chance delta, no consistent h has a larger error than this. Here all of H but the "
    "target errs independently at just that rate, the limit of the cases that count as failing.",
    pac.CONSISTENT_ERROR,
)
def consistent_error(
    hypotheses: int = 3**10, samples: int = 149, delta: Number = DELTA
) -> Measurements:
    error = _width(pac.CONSISTENT_ERROR, _log_size(hypotheses, least=2), samples, delta)
    require(error < 1, "the bound on the error is 1 or more")
    yield within_delta("failure", consistent_failure(hypotheses - 1, error, samples), delta)


@define(
    "pac-consistent-size",
    "sure",
    "With this many examples, any consistent learner fails with chance at most delta.",
    pac.CONSISTENT_SIZE,
    pac.CONSISTENT_SIZE_SHARP,
)
def consistent_size(
    hypotheses: int = 3**10,
    error: Number = 0.1001,
    epsilon: Number = EPSILON,
    delta: Number = DELTA,
) -> Measurements:
    log_size = _log_size(hypotheses, least=2)
    _require_bad(error, epsilon)
    failure = partial(consistent_failure, hypotheses - 1, error)
    sizes = [pac.CONSISTENT_SIZE, pac.CONSISTENT_SIZE_SHARP]
    return sufficient(failure, sizes, epsilon, delta, log_size=log_size)


@define(
    "pac-hoeffding",
    "sure",
    "For one h, fixed before the sample is drawn, R_S is rarely eps or more away from R.",
    pac.HOEFFDING,
    pac.HOEFFDING_ONE_SIDED,
)
def hoeffding(error: Number = 0.5, samples: int = 100, epsilon: Number = EPSILON) -> Measurements:
    below = hoeffding_failure(error, samples, epsilon, side="below")
    above = hoeffding_failure(error, samples, epsilon, side="above")
    row = partial(probability, samples=samples, epsilon=epsilon)
    yield row("both tails", below + above, pac.HOEFFDING)
    yield row("lower tail", below, pac.HOEFFDING_ONE_SIDED)
    yield row("upper tail", above, pac.HOEFFDING_ONE_SIDED)


@define(
    "pac-hoeffding-size",
    "sure",
    "With this many examples, one fixed h has |R - R_S| >= eps with chance at most delta.",
    pac.HOEFFDING_SIZE,
)
def hoeffding_size(
    error: Number = 0.5, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    size = sample_size(pac.HOEFFDING_SIZE, epsilon, delta)
    yield within_delta(f"failure at m = {size}", hoeffding_failure(error, size, epsilon), delta)


@define(
    "pac-uniform",
    "sure",
    "The chance that some h in H has |R - R_S| > eps is at most |H| times Hoeffding's bound.",
    pac.UNIFORM,
)
def uniform(
    hypotheses: int = 3**10, error: Number = 0.5, samples: int = 780, epsilon: Number = EPSILON
) -> Measurements:
    exact = deviation_failure(hypotheses, error, samples, as_printed(epsilon, "epsilon"))
    values = {"log_size": _log_size(hypotheses), "samples": samples, "epsilon": epsilon}
    yield probability("failure", exact, pac.UNIFORM, **values)


@define(
    "pac-uniform-width",
    "sure",
    "But for a chance delta, |R - R_S| <= w for every h in H at once. For R - R_S alone, "
    "ln(1/delta) will do in place of ln(2/delta).",
    pac.UNIFORM_WIDTH,
    pac.UNIFORM_WIDTH_ONE_SIDED,
)
def uniform_width(
    hypotheses: int = 100, error: Number = 0.5, samples: int = 200, delta: Number = 0.05
) -> Measurements:
    for quantity, formula, side in [
        ("failure", pac.UNIFORM_WIDTH, "both"),
        ("failure, one side", pac.UNIFORM_WIDTH_ONE_SIDED, "below"),
    ]:
        width = _width(formula, _log_size(hypotheses), samples, delta)
        require(width < 1, "the width is 1 or more")
        exact = deviation_failure(hypotheses, error, samples, width, side=side)
        yield within_delta(quantity, exact, delta)


@define(
    "pac-uniform-size",
    "sure",
    "With this many examples, some h in H has |R - R_S| > eps with chance at most delta.",
    pac.UNIFORM_SIZE,
)
def uniform_size(
    hypotheses: int = 3**10, error: Number = 0.5, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    size = sample_size(pac.UNIFORM_SIZE, epsilon, delta, log_size=_log_size(hypotheses))
    exact = deviation_failure(hypotheses, error, size, epsilon)
    yield within_delta(f"failure at m = {size}", exact, delta)


@define(
    "pac-minimiser",
    "sure",
    "But for a chance delta, a minimiser of R_S has R <= min R + 2w. Here all of H but the best "
    "errs independently at just that rate, the limit of the cases that count as failing.",
    pac.MINIMISER,
)
def minimiser(
    hypotheses: int = 100, best_error: Number = 0.35, samples: int = 200, delta: Number = 0.05
) -> Measurements:
    excess = _width(pac.MINIMISER, _log_size(hypotheses, least=2), samples, delta)
    error = as_printed(best_error, "best_error", "[0, 1]") + Fraction(excess)
    require(error < 1, "the bound on the error is 1 or more")
    exact = minimiser_failure(hypotheses - 1, error, best_error, samples)
    yield within_delta("failure", exact, delta)

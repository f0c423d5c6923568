"""PAC claims about rectangles, conjunctions and the universal class."""

from fractions import Fraction
from functools import partial

from bounds.framework.claims import Measurement, Measurements, define, require
from bounds.pac import formulas as pac
from bounds.pac.conjunctions import conjunction_chain_failure, conjunction_failure
from bounds.pac.distributions import Weights
from bounds.pac.learners import error_on_random_target
from bounds.pac.pac_rows import DELTA, EPSILON, probability, sufficient
from bounds.pac.rationals import Number, as_printed
from bounds.pac.rectangles import rectangle_failure
from bounds.pac.sizes import least_sample_size, sample_size
from bounds.pac.universal import MAX_VARIABLES, universal_failure
from reference.pac import Conjunction, learn_subset
from reference.pac.boolean import Literals
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above


@define(
    "pac-rectangles",
    "sure",
    "The tightest rectangle fails only if the sample misses one of four strips of mass eps/4. "
    "Here D is uniform on a square, and the target has the given mass.",
    pac.RECTANGLES,
    pac.RECTANGLES_SHARP,
)
def rectangles(mass: Number = 0.25, samples: int = 212, epsilon: Number = EPSILON) -> Measurements:
    exact = rectangle_failure(mass, samples, epsilon)
    row = partial(probability, samples=samples, epsilon=epsilon)
    yield row("failure", exact, pac.RECTANGLES)
    yield row("failure, sharp", exact, pac.RECTANGLES_SHARP)


@define(
    "pac-rectangles-size",
    "sure",
    "With this many examples, the tightest rectangle fails with chance at most delta.",
    pac.RECTANGLES_SIZE,
    pac.RECTANGLES_SIZE_SHARP,
)
def rectangles_size(
    mass: Number = 0.25, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    failure = partial(rectangle_failure, mass, epsilon=epsilon)
    return sufficient(failure, [pac.RECTANGLES_SIZE, pac.RECTANGLES_SIZE_SHARP], epsilon, delta)


def _worst_conjunction(variables: int, samples: int, epsilon: Number) -> Fraction:
    lengths = range(as_whole_number(variables, "variables") + 1)
    return max(conjunction_failure(variables, length, samples, epsilon) for length in lengths)


@define(
    "pac-conjunctions",
    "sure",
    "The conjunction learner is consistent, and at most 3^n of its answers are not the target. "
    "Here D is uniform, and the target is the worst one.",
    pac.CONJUNCTIONS,
)
def conjunctions(
    variables: int = 10, samples: int = 149, epsilon: Number = EPSILON
) -> Measurements:
    exact = _worst_conjunction(variables, samples, epsilon)
    values = {"variables": variables, "samples": samples, "epsilon": epsilon}
    yield probability("failure", exact, pac.CONJUNCTIONS, **values)


@define(
    "pac-conjunctions-any",
    "sure",
    "The bound on conjunctions holds for every D. Here D is {point: weight}; by default it puts "
    "just over eps on each point with one 0, and the rest on the point with none.",
    pac.CONJUNCTIONS,
)
def conjunctions_any(
    variables: int = 3,
    literals: Literals = (),
    distribution: Weights | None = None,
    samples: int = 73,
    epsilon: Number = EPSILON,
) -> Measurements:
    target = Conjunction(variables, literals)
    if distribution is None:
        distribution = _rare_zeros(variables, as_printed(epsilon, "epsilon"))
    exact = conjunction_chain_failure(target, samples, epsilon, distribution)
    values = {"variables": variables, "samples": samples, "epsilon": epsilon}
    yield probability("failure", exact, pac.CONJUNCTIONS, **values)


def _rare_zeros(variables: int, epsilon: Fraction) -> Weights:
    """Each of these points alone deletes one literal, so to miss any of them is to fail."""
    rare = epsilon * Fraction(101, 100)
    require(variables * rare <= 1, "the default distribution needs 1.01 n eps <= 1; give another")
    ones = (1,) * variables
    weights = {(*ones[:place], 0, *ones[place + 1 :]): rare for place in range(variables)}
    return {ones: 1 - variables * rare, **weights}


@define(
    "pac-conjunctions-size",
    "sure",
    "With this many examples, the conjunction learner fails with chance at most delta. "
    "Here D is uniform, and the target is the worst one for each m.",
    pac.CONJUNCTIONS_SIZE,
)
def conjunctions_size(
    variables: int = 10, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    failure = partial(_worst_conjunction, variables, epsilon=epsilon)
    variables = as_whole_number(variables, "variables")
    return sufficient(failure, [pac.CONJUNCTIONS_SIZE], epsilon, delta, variables=variables)


def _few(variables: int) -> int:
    variables = as_whole_number(variables, "variables")
    refuse_above(variables, MAX_VARIABLES, of="variables", instead="use the formula alone")
    return variables


@define(
    "pac-universal",
    "sure",
    "Remembering the sample is consistent, with |H| = 2^(2^n). Here D is uniform, and the target "
    "is always 1.",
    pac.UNIVERSAL,
)
def universal(variables: int = 6, samples: int = 483, epsilon: Number = EPSILON) -> Measurements:
    exact = universal_failure(variables, samples, epsilon)
    values = {"variables": variables, "samples": samples, "epsilon": epsilon}
    yield probability("failure", exact, pac.UNIVERSAL, **values)


@define(
    "pac-universal-size",
    "sure",
    "With this many examples, remembering the sample fails with chance at most delta.",
    pac.UNIVERSAL_SIZE,
)
def universal_size(
    variables: int = 6, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    failure = partial(universal_failure, variables, epsilon=epsilon)
    return sufficient(failure, [pac.UNIVERSAL_SIZE], epsilon, delta, variables=_few(variables))


@define(
    "pac-universal-floor",
    "sure",
    "With D uniform and a uniformly random target, no learner has a smaller expected error. The "
    "formula is on the left; on the right is remembering the sample, which attains it.",
    pac.UNIVERSAL_FLOOR,
)
def universal_floor(variables: int = 2, samples: int = 5) -> Measurements:
    exact = error_on_random_target(learn_subset, variables, samples)
    floor = pac.UNIVERSAL_FLOOR(variables=variables, samples=samples)
    yield Measurement("floor of the expected error", floor, float(exact))


@define(
    "pac-universal-necessary",
    "sure",
    "If eps + delta < 1/2, every learner of the universal class needs this many examples. The "
    "formula is on the left; on the right is the least m for remembering the sample.",
    pac.UNIVERSAL_NECESSARY,
)
def universal_necessary(
    variables: int = 6, epsilon: Number = EPSILON, delta: Number = DELTA
) -> Measurements:
    total = as_printed(epsilon, "epsilon") + as_printed(delta, "delta")
    require(total < Fraction(1, 2), "it needs eps + delta < 1/2")
    necessary = sample_size(pac.UNIVERSAL_NECESSARY, epsilon, delta, variables=_few(variables))
    least = least_sample_size(partial(universal_failure, variables, epsilon=epsilon), delta)
    yield Measurement("necessary m", necessary, least)

"""The failure probability of remembering the sample."""

import math
from fractions import Fraction

from bounds.pac.rationals import Number, as_printed, as_samples, power_sum, refuse_long_numbers
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above

MAX_VARIABLES = 11


def universal_failure(variables: int, samples: int, epsilon: Number) -> Fraction:
    """Pr[error > epsilon] when D is uniform and the target is all of {0,1}^n, the worst one.

    The error is 1 - V/2^n, where V counts the distinct points seen.
    """
    variables = as_whole_number(variables, "variables")
    samples, allowed = as_samples(samples), as_printed(epsilon, "epsilon")
    refuse_above(variables, MAX_VARIABLES, of="variables", instead="use the bound alone")
    points = 2**variables
    too_few = math.ceil(points * (1 - allowed)) - 1
    refuse_long_numbers(too_few + 1, samples * points.bit_length())
    # Pr[V <= too_few], by inclusion-exclusion over the sets that hold every draw.
    coefficients = {
        size: (-1) ** (too_few - size)
        * math.comb(points, size)
        * math.comb(points - size - 1, too_few - size)
        for size in range(too_few + 1)
    }
    return power_sum(coefficients, points, samples)

"""Why a learner needs the uniform bound: Hoeffding's fails for a hypothesis chosen on the sample.

As in `finite`, the hypotheses err independently, all at one rate.
"""

from bounds.claims.claim import Check, Checks, claim, why_unmet
from bounds.pac.exact import Number, as_epsilon
from bounds.pac.finite import (
    hoeffding_bound,
    hoeffding_failure,
    log_of_size,
    some_of,
    uniform_bound,
)
from bounds.pac.measuring import probability


def chosen_failure(hypotheses: int, error: Number, samples: int, epsilon: Number) -> float:
    """Pr[|R_S - R| >= epsilon] for the one of M hypotheses that makes the fewest mistakes on S.

    Its R_S is too low if that of any hypothesis is, and too high only if that of every one is.
    """
    below = float(hoeffding_failure(error, samples, epsilon, side="below"))
    above = float(hoeffding_failure(error, samples, epsilon, side="above"))
    return float(some_of(hypotheses, below) + above**hypotheses)


def many_hypotheses(expected: float, bound: float) -> bool:
    """for the first row, H is so large that k/(1 + k) is above Hoeffding's bound, where k is the
    expected number of hypotheses with R_S <= R - eps

    Of independent events, at least one then occurs with a chance of k/(1 + k) or more.
    """
    return expected / (1 + expected) > bound


@claim("pac-chosen", "sure", needs=[many_hypotheses])
def chosen(
    hypotheses: int = 1000, error: Number = 0.5, samples: int = 200, epsilon: Number = 0.15
) -> Checks:
    """Hoeffding's bound fails for the h that minimises the empirical error, because that h depends
    on the sample. The chance that its empirical error is eps or more away from its error can be
    above 2 exp(-2 m eps^2), and the first row holds when it is. The uniform bound, which is |H|
    times as large, does hold for it. Here the hypotheses err independently at one rate.

    Its proof uses pac-hoeffding and pac-uniform.
    """
    exact = chosen_failure(hypotheses, error, samples, epsilon)
    eps = as_epsilon(epsilon)
    expected = float(hypotheses * hoeffding_failure(error, samples, epsilon, side="below"))
    quantity, for_one = "Hoeffding's bound, below the failure", hoeffding_bound(samples, eps)
    unmet = why_unmet(many_hypotheses, expected, for_one)
    yield Check(quantity, for_one, exact, strict=True, unmet=unmet)
    yield probability("failure", exact, uniform_bound(log_of_size(hypotheses), samples, eps))

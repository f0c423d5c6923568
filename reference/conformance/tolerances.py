"""How far a correct program may stray through rounding. Every allowance is on this page."""

from dataclasses import dataclass

from reference.support.inputs import as_choice_or_positive, as_number


@dataclass(frozen=True)
class Tolerance:
    diversity: float  # relative, on a squared diversity
    margin: float  # absolute, on a margin or a weight
    loss: float  # absolute, on a fit's squared loss, for each queried point


TOLERANCES = {
    "float64": Tolerance(diversity=1e-9, margin=1e-9, loss=1e-9),
    "float32": Tolerance(diversity=2e-2, margin=2e-3, loss=1e-4),
}

# These come from iterative solvers and from printing, whatever the arithmetic.
SVM_OBJECTIVE = 1e-3  # relative, on the final SVM's margin or soft-margin objective
SVM_MARGIN = 1e-4  # absolute, on that margin, where this is the larger allowance
SVM_RESOLUTION = 1e-6  # pseudo-labels with a narrower margin may count as not separable
BALL_FIT = 1e-7  # the least allowance on the loss and length of a fit inside the unit ball
RECORDED_THRESHOLD = 1e-5  # the least relative allowance on a stage's own record of eps_l
RECORDED_SETTING = 1e-6  # the most relative allowance on a setting repeated from the case


def as_tolerance(value: str | float) -> Tolerance:
    """A row of the table, or one number for all three."""
    chosen = as_choice_or_positive(value, "tolerance", list(TOLERANCES))
    if isinstance(chosen, str):
        return TOLERANCES[chosen]
    number = as_number(chosen, "tolerance", "(0, 1)")
    return Tolerance(number, number, number)

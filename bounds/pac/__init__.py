"""Sample sizes for finite hypothesis sets, and the exact failure probabilities that they bound.

A float is read as the decimal that it prints as: 0.1 is 1/10. Pass a `Fraction` for 1/3.
An exact probability can have more digits than Python will print: show `float()` of it.
"""

from bounds.pac.conjunctions import conjunction_chain_failure, conjunction_failure
from bounds.pac.deviations import hoeffding_failure
from bounds.pac.independent import consistent_failure, deviation_failure, minimiser_failure
from bounds.pac.learners import learner_failure
from bounds.pac.rectangles import rectangle_failure
from bounds.pac.sizes import (
    consistent_sample_size,
    least_sample_size,
    rectangle_sample_size,
    uniform_sample_size,
)
from bounds.pac.universal import universal_failure

__all__ = [
    "conjunction_chain_failure",
    "conjunction_failure",
    "consistent_failure",
    "consistent_sample_size",
    "deviation_failure",
    "hoeffding_failure",
    "learner_failure",
    "least_sample_size",
    "minimiser_failure",
    "rectangle_failure",
    "rectangle_sample_size",
    "uniform_sample_size",
    "universal_failure",
]

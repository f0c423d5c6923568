"""Sample sizes for finite hypothesis sets, and the exact failure probabilities that they bound.

The bounds are those of Mohri's "Learning with Finite Hypothesis Sets". The probabilities are public
through the claims whose ids start with "pac-". A float is read as the decimal that it prints as:
0.1 is 1/10. Pass a `Fraction` for 1/3.
"""

from bounds.pac.finite import consistent_sample_size, uniform_sample_size
from bounds.pac.rectangles import rectangle_sample_size

__all__ = ["consistent_sample_size", "rectangle_sample_size", "uniform_sample_size"]

"""K_l at l = 3, where l (l + 1) = 12, with a delta that makes the logarithms whole."""

from math import e, log

import pytest

from reference import algorithm_1, algorithm_2
from reference.running.ours import finite_width


def test_the_linear_width():
    assert algorithm_1.paper_width(3, T=5, delta=2 * 12 * 5 / e**8) == pytest.approx(4 + 1)


def test_the_finite_width():
    assert finite_width(3, functions=5, delta=12 * 5 / e**12) ** 2 == pytest.approx(1 + 2 * 12)


def test_the_covering_width():
    # 2 l (l + 1)/delta = e^18/100, the cover has (25 e/2)^2 members, and sqrt(8 * 18) = 12.
    width = algorithm_2.paper_width(3, T=5, delta=8 * 12 * 25 / e**18, V=2)
    assert width**2 == pytest.approx(8 * (20 + log(25 / 16)) + 2 * (8 + 12) + 1)

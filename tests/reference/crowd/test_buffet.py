from collections import Counter
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import beta, poisson

from reference.crowd.model import Prior, draw_state
from tests.reference.crowd.exact import (
    expected_components,
    log_buffet_prior,
    log_class_prior,
    log_prior,
)

HELD = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]], dtype=bool)


def matrices(labellers, components):
    for bits in product((False, True), repeat=labellers * components):
        yield np.reshape(bits, (labellers, components))


def class_of(memberships):
    return tuple(sorted(map(tuple, memberships.T)))


def test_the_prior_is_the_integral_over_pi():
    def column(ones):
        return quad(lambda pi: pi**ones * (1 - pi) ** (3 - ones) * beta.pdf(pi, 2 / 3, 1), 0, 1)[0]

    assert np.exp(log_prior(HELD, 2.0)) == pytest.approx(column(2) ** 2 * column(1))


def test_a_class_has_the_probability_of_its_members_and_they_sum_to_one():
    totals = Counter()
    for memberships in matrices(3, 3):
        totals[class_of(memberships)] += np.exp(log_prior(memberships, 1.5))
    assert sum(totals.values()) == pytest.approx(1)
    for columns, total in totals.items():
        assert np.exp(log_class_prior(np.array(columns).T, 1.5)) == pytest.approx(total)


def test_draws_follow_the_prior():
    rng = np.random.default_rng(0)
    draws = Counter(draw_state(Prior(2, 1.5), 2, 1, rng).memberships.tobytes() for _ in range(8000))
    for memberships in matrices(2, 2):
        expected = np.exp(log_prior(memberships, 1.5))
        assert draws[memberships.tobytes()] / 8000 == pytest.approx(expected, abs=0.015)


def test_the_finite_prior_nears_the_buffet_as_one_over_k():
    gaps = [
        log_class_prior(np.pad(HELD, ((0, 0), (0, size - 3))), 2.0) - log_buffet_prior(HELD, 2.0)
        for size in (100, 1000, 10_000)
    ]
    assert abs(gaps[2]) < 1e-3
    assert [gaps[0] / gaps[1], gaps[1] / gaps[2]] == pytest.approx([10, 10], rel=0.1)


@pytest.mark.parametrize("used", range(5))
def test_the_buffet_uses_a_poisson_number_of_components(used):
    patterns = list(product((False, True), repeat=3))[1:]
    total = sum(
        np.exp(log_buffet_prior(np.array(columns, dtype=bool).reshape(used, 3).T, 2.0))
        for columns in combinations_with_replacement(patterns, used)
    )
    assert expected_components(3, 2.0) == pytest.approx(11 / 3)
    assert total == pytest.approx(poisson.pmf(used, 11 / 3))

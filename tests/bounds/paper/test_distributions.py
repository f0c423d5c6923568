"""Lemma 29 takes both of scipy's kinds of distribution, and names what it cannot take."""

import math

import pytest
from scipy import stats

import bounds

evaluate = bounds.claim("lemma-29").evaluate


@pytest.mark.parametrize("unit", [1.0, pytest.param(1e-8, marks=pytest.mark.thorough)])
def test_a_newer_normal_has_its_exact_tail_and_its_condition_is_tested(unit):
    (row,) = evaluate(stats.Normal() if unit == 1 else stats.Normal(sigma=unit), unit, 0.05)
    assert (row.status, row.observed) == ("holds", pytest.approx(math.erfc(math.log(40) ** 0.5)))
    assert evaluate(stats.Normal(sigma=1.01 * unit), unit, 0.05).rows[0].status == "not-applicable"


@pytest.mark.thorough
@pytest.mark.parametrize(("spread", "status"), [(0.58, "holds"), (0.57, "not-applicable")])
def test_a_uniform_is_sub_gaussian_down_to_its_deviation(spread, status):  # 3^-1/2 = 0.577
    assert evaluate(stats.Uniform(a=-1, b=1), spread, 0.05).rows[0].status == status


def test_what_is_not_one_distribution_is_refused():
    arrays = [stats.norm([0, 1]), stats.Normal(mu=[0, 1]), stats.multivariate_normal([0, 0])]
    for wrong in [stats.Normal, stats.t, stats.norm(0, -1), [0.5], *arrays]:
        with pytest.raises(ValueError, match="that of one number, with valid parameters"):
            evaluate(wrong, 1, 0.05)
    with pytest.raises(ValueError, match="in its classic form"):
        evaluate(stats.Binomial(n=4, p=0.5), 1, 0.05)

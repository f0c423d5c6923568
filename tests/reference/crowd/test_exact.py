import numpy as np
import pytest
from scipy.stats import norm

from reference.crowd.model import Observations, Prior
from tests.reference.crowd import tiny
from tests.reference.crowd.exact import exact_posterior


def test_the_tiny_posterior_has_its_known_values():
    exact = tiny.exact()
    assert exact.log_evidence == pytest.approx(-6.5949, abs=5e-5)
    assert exact.memberships[0].sum() == pytest.approx(0.2860, abs=5e-5)
    means = np.array([[0.7802, 0.1650], [1.0587, -0.0379], [-0.1438, 0.3626]])
    # From 32 nodes to 48 these means move by 5e-5, so their last digit may round either way.
    assert exact.means == pytest.approx(means, abs=1e-4)


@pytest.mark.parametrize(
    "pair",
    [
        pytest.param(pair, marks=() if pair == (2, 0) else pytest.mark.thorough)
        for pair in tiny.CANDIDATES
    ],
)
def test_the_tiny_scores_have_their_known_values(pair):
    before, found = tiny.exact(), np.zeros(3)
    for label in (-1, 1):
        after = exact_posterior(tiny.DATA.with_label(*pair, label), tiny.PRIOR)
        shift = np.linalg.norm(after.means[0] - before.means[0])
        ratio = np.linalg.det(before.covariances[0]) / np.linalg.det(after.covariances[0])
        chance = np.exp(after.log_evidence - before.log_evidence)
        found += chance * np.array([shift, shift**2, np.log(ratio) / 2])
    assert found == pytest.approx([scores[pair] for scores in tiny.SCORES.values()], abs=5e-4)


def test_fewer_nodes_agree():
    coarse = exact_posterior(tiny.DATA, tiny.PRIOR, nodes=24)
    assert coarse.means == pytest.approx(tiny.exact().means, abs=5e-4)


def test_one_label_gives_a_skew_normal_beside_an_atom():
    data = Observations.from_matrix(np.array([[0.5]]), np.array([[1]]))
    exact = exact_posterior(data, Prior(components=1, alpha=3.0, variance=4.0))
    skew_mean = 2 * norm.pdf(0) * 4 * 0.5 / np.sqrt(1 + 4 * 0.5**2)
    assert exact.log_evidence == pytest.approx(np.log(0.5))
    assert exact.means[0, 0] == pytest.approx(0.75 * skew_mean)
    assert exact.covariances[0, 0, 0] == pytest.approx(0.75 * 4 - (0.75 * skew_mean) ** 2)


def test_a_larger_problem_is_refused():
    with pytest.raises(ValueError, match=r"limit is .* fit"):
        exact_posterior(tiny.DATA, Prior(components=3))

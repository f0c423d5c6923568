import pickle

import numpy as np
import pytest
from scipy import sparse

from reference import crowd
from reference.crowd.posterior import split_r_hat, warm_up
from tests.reference.crowd import tiny
from tests.reference.crowd.exact import exact_posterior


@pytest.fixture
def short_warm_up(monkeypatch):
    monkeypatch.setattr("reference.crowd.posterior._SWEEPS_PER_STEP", 1)


def fit(features=tiny.FEATURES, labels=tiny.LABELS, **changes):
    return crowd.fit(features, labels, **{"components": 2, "sweeps": 20, "seed": 0} | changes)


@pytest.mark.usefixtures("short_warm_up")
class TestFit:
    def test_the_seed_alone_decides(self):
        assert fit() == fit()
        assert fit() != fit(seed=1)

    @pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.csr_array, np.float32])
    def test_the_form_of_the_input_makes_no_difference(self, form):
        assert fit(form(tiny.FEATURES), form(tiny.LABELS)) == fit()

    @pytest.mark.parametrize(("sweeps", "kept"), [(1, 1), (21, 11), (2010, 1010)])
    def test_half_the_sweeps_but_at_most_a_thousand_are_discarded(self, sweeps, kept):
        assert fit(sweeps=sweeps).samples(0).shape == (kept, 2)

    def test_a_posterior_pickles(self):
        posterior = fit()
        assert posterior.weights.shape == (3, 2)
        assert pickle.loads(pickle.dumps(posterior)) == posterior

    def test_zero_one_labels_draw_a_warning(self):
        with pytest.warns(UserWarning, match="no -1"):
            fit(labels=tiny.LABELS > 0)

    def test_with_no_labels_the_posterior_is_the_prior(self):
        with pytest.warns(UserWarning, match="no -1"):
            posterior = fit(labels=0 * tiny.LABELS, sweeps=2000, alpha=6.0, variance=9.0)
        assert posterior.memberships.mean() == pytest.approx(3 / 4, abs=0.04)
        assert posterior.preferences.var() == pytest.approx(9, rel=0.1)

    def test_chains_that_disagree_draw_a_warning(self):
        with pytest.warns(UserWarning, match="chains disagree"):
            fit(30 * tiny.FEATURES, chains=3)

    @pytest.mark.filterwarnings("error")
    def test_chains_that_agree_do_not(self):
        posterior = fit(sweeps=800, chains=2)
        assert posterior.r_hat.max() < 1.1
        assert not np.array_equal(*np.split(posterior.preferences, 2))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": tiny.LABELS.T}, "3 rows but features has 6"),
        ({"labels": 2 * tiny.LABELS}, r"labels\[0, 0\] is 2"),
        ({"labels": np.where(tiny.LABELS, tiny.LABELS, np.nan)}, "0 for unobserved.*row 1"),
        ({"labels": tiny.LABELS[:, 0]}, "labels.*shape"),
        ({"features": np.where(tiny.FEATURES == 2, np.inf, 1)}, "features row 5"),
        ({"features": 1e200 * tiny.FEATURES}, "standardise"),
        ({"components": 0}, "components"),
        ({"components": 10**6}, "limit is 2,000"),
        ({"sweeps": 2.5}, "sweeps"),
        ({"sweeps": 10**12}, "numbers in memory"),
        ({"chains": 0}, "chains"),
        ({"seed": None}, "seed"),
        ({"alpha": 0}, "alpha"),
        ({"variance": float("nan")}, "variance"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        fit(**changes)


def test_the_warm_up_lets_in_a_growing_share_of_one_shuffle(monkeypatch):
    seen = []

    def record(state, data, prior, sweeps, rng):
        seen.append((data.tasks.tolist(), sweeps))
        return [state]

    monkeypatch.setattr("reference.crowd.posterior.chain", record)
    data = tiny.Observations.from_matrix(np.ones((1000, 1)), np.ones((1000, 1), dtype=int))
    warm_up(data, tiny.PRIOR, np.random.default_rng(0))
    assert [len(tasks) for tasks, _ in seen][::5] == [10, 42, 178, 750]
    last = seen[-1][0]
    assert last != sorted(last)
    assert all((tasks, sweeps) == (last[: len(tasks)], 50) for tasks, sweeps in seen)


@pytest.mark.slow
def test_a_prediction_is_a_ratio_of_evidences():
    after = exact_posterior(tiny.DATA.with_label(4, 1, 1), tiny.PRIOR, nodes=24)
    chance = np.exp(after.log_evidence - tiny.exact().log_evidence)
    assert tiny.sampled().predict(tiny.FEATURES, 1)[4] == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize(
    ("features", "labeller", "message"),
    [([[1, 2, 3]], 0, "3 columns"), ([[1, 2]], 3, "no labeller 3"), ([[1, 2]], -1, "labeller")],
)
def test_a_bad_prediction_is_named(features, labeller, message):
    with pytest.raises(ValueError, match=message):
        tiny.sampled().predict(features, labeller)


def test_r_hat_sees_offsets_and_drift_but_not_noise_or_constants():
    samples = np.random.default_rng(0).standard_normal((2, 4000, 4))
    samples[0, :, 1] += 2
    samples[:, 2000:, 2] += 2
    samples[:, :, 3] = 0
    # Four half-chain means of 0, 0, 2 and 2 have variance 4/3.
    assert split_r_hat(samples) == pytest.approx([1, (7 / 3) ** 0.5, (7 / 3) ** 0.5, 1], abs=0.03)

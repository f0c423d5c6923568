import pickle

import numpy as np
import pandas as pd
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

    def test_booleans_are_answers(self):
        signs = np.where(tiny.LABELS > 0, 1, -1)
        for form in (np.array, np.ndarray.tolist, pd.DataFrame):
            assert fit(labels=form(signs > 0)) == fit(labels=signs)

    @pytest.mark.parametrize(
        "form", [list, pd.DataFrame, lambda x: pd.DataFrame(x).convert_dtypes()]
    )
    @pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
    @pytest.mark.parametrize(("no", "yes"), [(-1, 1), (False, True), (np.False_, np.True_)])
    def test_none_and_nan_mark_a_label_that_was_not_given(self, form, gap, no, yes):
        rows = [[(gap, yes, no)[label] for label in row] for row in tiny.LABELS]
        assert fit(labels=form(rows)) == fit()

    @pytest.mark.parametrize(
        "labels",
        [
            abs(tiny.LABELS),
            np.where(tiny.LABELS < 0, np.nan, tiny.LABELS),
            np.ma.masked_less(tiny.LABELS, 0),
            sparse.csr_array(tiny.LABELS > 0),
            pd.DataFrame({"ann": [True, False] * 3, "bob": [1, 0] * 3}),
        ],
    )
    def test_zeros_and_ones_without_a_minus_one_are_refused(self, labels):
        with pytest.raises(ValueError, match=r"no -1.*None or NaN"):
            fit(labels=labels)

    def test_answers_that_are_all_positive_have_a_way_in(self):
        data = fit(labels=np.where(tiny.LABELS > 0, 1, None)).data
        assert data.labels.tolist() == [1] * 6

    def test_a_word_for_a_gap_is_refused(self):
        with pytest.raises(ValueError, match=r"labels\[5, 0\] is 'NA'.*missing"):
            fit(labels=[[1], [-1], [1], [-1], [1], ["NA"]])

    def test_a_pivot_that_sorted_the_tasks_is_refused(self):
        features = pd.DataFrame(tiny.FEATURES, index=list("fbdace"))
        long = [(features.index[i], j, tiny.LABELS[i, j]) for i, j in np.argwhere(tiny.LABELS)]
        labels = pd.DataFrame(long).pivot(index=0, columns=1, values=2)
        with pytest.raises(ValueError, match="another order"):
            fit(features, labels)
        assert fit(features, labels.loc[features.index]) == fit()

    def test_columns_in_another_order_are_refused_after_queries_and_a_pickle(self):
        features = pd.DataFrame(tiny.FEATURES, columns=["a", "b"])
        _, later = crowd.run_queries(fit(features), lambda *_: 1, 0, count=1, sweeps=2, seed=0)
        with pytest.raises(ValueError, match="same order"):
            pickle.loads(pickle.dumps(later)).predict(features[["b", "a"]], 0)

    @pytest.mark.parametrize("scale", [1e-200, 100])
    @pytest.mark.parametrize("method", ["one-step", "importance", "naive"])
    def test_a_strict_error_state_changes_nothing(self, method, scale):
        features = scale * tiny.FEATURES

        def results():
            first = fit(features, sweeps=8)
            ranking = crowd.rank_queries(first, 0, method=method)
            asked = crowd.run_queries(first, lambda *_: 1, 0, count=1, sweeps=2, seed=0)
            return ranking, asked, first.predict(features, 0).tolist(), first.r_hat.tolist()

        expected = results()
        with np.errstate(all="raise"):
            assert results() == expected

    def test_with_no_labels_the_posterior_is_the_prior(self):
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

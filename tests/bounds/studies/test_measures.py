import math
from dataclasses import replace

import numpy as np
import pytest

import bounds
import reference
from bounds.studies import baselines, batch, design, dimension, pac, rates, tightness
from bounds.studies.framework import Estimate, estimate_mean, estimate_median, estimate_slope
from reference.classes.linear import RidgeClass


def test_the_medians_interval_is_the_textbook_pair_of_order_statistics():
    # Of 20 values, the 6th and the 15th; so a wild one changes nothing.
    assert estimate_median([*range(1, 20), 1e9]) == Estimate(10.5, 6, 15)


def test_the_means_interval_is_students():
    assert estimate_mean([1, 2, 3]).high == pytest.approx(2 + 4.303 / math.sqrt(3), abs=1e-3)


def test_a_slope_is_least_squares_and_its_interval_has_the_normal_width():
    places = np.arange(5.0)
    samples = 0.7 * places[:, None] + np.random.default_rng(0).standard_normal((5, 400))
    found = estimate_slope(places, samples, np.mean)
    assert found.value == pytest.approx(np.polyfit(places, samples.mean(axis=1), 1)[0])
    assert found.high - found.low == pytest.approx(2 * 1.96 / math.sqrt(400 * 10), rel=0.1)


def power_law(powers):
    return [
        {"size": 4**power, "labels": min(4**power, 8 * 2**power), "stages": power}
        | {"risk": luck / 8**power}
        for power in powers
        for luck in (1, 2, 1e6 * power)
    ]


def test_exponents_are_fitted_from_where_half_the_pool_is_spared():
    sizes = rates.fitted_sizes(power_law(range(1, 8)))
    assert list(sizes) == [4**4, 4**5, 4**6, 4**7]
    found = [rates.exponent(sizes, name).value for name in ("labels", "stages", "risk")]
    assert found == pytest.approx([0.5, 0.5, -1.5])


def test_too_few_sizes_or_a_risk_of_zero_give_no_exponent():
    assert rates.exponent(rates.fitted_sizes(power_law(range(1, 6))), "labels") is None
    rows = power_law(range(4, 8))
    rows[-1]["risk"] = 0
    assert rates.exponent(rates.fitted_sizes(rows), "risk") is None


def test_uncertainty_sampling_takes_the_least_margins_and_never_peeks():
    problem = reference.problems.linear(300, 3, seed=1)
    pool, labels, first = problem.pool, problem.labels, np.arange(20)
    asked = baselines.least_certain(RidgeClass(pool), labels, first, [30, 10])
    for known, count in ((20, 30), (50, 10)):
        seen = asked[:known]
        weights = np.linalg.lstsq(np.vstack([pool[seen], np.eye(3)]), [*labels[seen], 0, 0, 0])[0]
        rest = sorted(set(range(300)) - set(seen), key=lambda point: abs(pool[point] @ weights))
        assert list(asked[known : known + count]) == rest[:count]
    hidden = np.where(np.isin(np.arange(300), asked[:50]), labels, -labels)
    assert list(baselines.least_certain(RidgeClass(pool), hidden, first, [30, 10])) == list(asked)


def test_every_rival_gets_as_many_labels_and_rounds_as_the_algorithm(monkeypatch):
    fitted = []

    class Counting(RidgeClass):
        def fit(self, queried, labels):
            fitted.append(len(set(queried)))
            return super().fit(queried, labels)

    monkeypatch.setattr(baselines, "RidgeClass", Counting)
    (row,) = baselines.measure(dimension=2, alpha=1, size=4096, seed=0)
    problem = reference.problems.linear(4096, 2, seed=0)
    stages = reference.fast.run_linear(problem.pool, problem.labels).stages
    totals = list(np.cumsum([len(stage.queried) for stage in stages]))
    assert fitted == [*totals[:-1], *[row["labels"]] * 3]
    assert row["rounds"] == len(totals) > 2


def test_billing_rounds_each_stage_up_to_whole_batches():
    (row,) = batch.measure(algorithm=1, size=4096, batch_size=500, seed=0)
    problem = reference.problems.linear(4096, 2, seed=0)
    stages = reference.fast.run_linear(problem.pool, problem.labels).stages
    assert row["billed"] == 500 * sum(math.ceil(len(one.queried) / 500) for one in stages)


def test_the_tally_counts_unlucky_runs_and_violations():
    problem = reference.problems.linear(3000, 2, seed=0)
    fair = reference.fast.run_linear(problem.pool, problem.labels)
    misled = reference.fast.run_linear(problem.pool, -problem.labels)
    first = replace(fair.stages[0], pseudo_labels=-fair.stages[0].pseudo_labels)
    wrong = replace(fair, stages=(first, *fair.stages[1:]))
    reports = [bounds.check(trace, problem) for trace in (fair, misled, wrong)]
    rows = {row["claim"]: row for row in tightness.tally(reports)}
    assert (rows["lemma-8"]["decided"], rows["lemma-8"]["failures"]) == (3, 1)
    assert rows["lemma-8"]["largest_ratio"] > 1
    assert (rows["lemma-9"]["violations"], rows["lemma-10"]["violations"]) == (1, 0)


def test_the_dimension_of_thresholds_on_distinct_points_is_their_number():
    rows = {row["quantity"]: row["value"] for row in dimension.measure("thresholds", 4)}
    assert rows["exact"] == 4
    assert rows["Lemma 23"] == pytest.approx(2**0.25 * (4 * 2 * (1 + math.log(4)) + 4**0.75))


def violations(module, *run):
    return sum(row["violations"] for row in module.measure(*run))


def test_a_bound_that_is_too_small_is_counted_as_a_violation(monkeypatch):
    monkeypatch.setattr(batch, "formula", lambda _: lambda **values: 0.5)
    monkeypatch.setattr(dimension, "lemma_23_on", lambda *_: 0.5)
    assert violations(batch, 1, 500, 10, 0) == 1
    assert violations(dimension, "thresholds", 4) == 1
    (curve, *_) = pac.curves(bounds.claim("pac-hoeffding"), [100])
    monkeypatch.setattr(pac, "curves", lambda *_: [replace(curve, bound=(0.05,))])
    assert violations(pac, "pac-hoeffding", 100, 100) == 1


@pytest.mark.parametrize("wrong", [{"value": 0.01}, {"logdet": 0.01}])
def test_a_greedy_design_outside_its_limits_is_counted_as_a_violation(monkeypatch, wrong):
    def spoiled(pool, budget):
        designs = reference.compare_designs(pool, budget)
        return designs | {"greedy": replace(designs["greedy"], **wrong)}

    monkeypatch.setattr(design, "compare_designs", spoiled)
    assert violations(design, "tiny", 3, 0) == 1

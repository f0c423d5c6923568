"""`explain` on known runs: worked values, planted mistakes, and links against brute force."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import count, permutations

import numpy as np
import pytest

import bounds
import reference
from bounds.claims.claim import UnmetError
from bounds.claims.run import view
from bounds.paper import observed
from bounds.proofs import fits, labels
from bounds.proofs.chains import CHAINS
from reference import FiniteClass, Problem, Truth, counted, fast, problems
from reference.base.arrays import sign
from reference.base.inputs import LONGEST_ROW
from reference.running import runs
from reference.running.trace import Stage
from tests.bounds.paper.drawn_cells import kernel_run
from tests.examples import admissible_selector, is_lively

LINEAR = problems.linear(10_000, 2, seed=0)
PLANE = problems.linear(20_000, 2, seed=0)


@pytest.fixture(scope="module")
def trace():
    return fast.run_linear(LINEAR.pool, LINEAR.labels)


def explained(trace, problem):
    found = {}
    for claim_id in CHAINS:
        with suppress(UnmetError):
            found[claim_id] = bounds.explain(claim_id, trace, problem)
    return found


def not_holding(found):
    return {
        link.id: link.status for one in found.values() for link in one if link.status != "holds"
    }


def test_ten_claims_have_a_chain():
    lemmas, theorems = (8, 10, 16, 18), (11, 12, 1, 19, 20, 3)
    assert set(CHAINS) == {f"lemma-{n}" for n in lemmas} | {f"theorem-{n}" for n in theorems}


def test_theorem_12_has_its_worked_values(trace):
    found = bounds.explain("theorem-12", trace, LINEAR)
    expected = {
        "pseudo-labels": (865.665, 0.99998),
        "survivors": (2678.5, 0.99991),
        "stopping": (2694, 0.03125),
        "picks": (36761.6, 0.99993),
        "logarithm": (73469.5, 0.5016),
        "trace": (121592, 0.9976),
        "inversion": (344116, 0.4991),
        "sum": (421062, 0.8173),
    }
    assert found.observed == pytest.approx(0.0646325, rel=1e-5)
    assert [link.id for link in found.links] == list(expected)
    for name, (value, closest) in expected.items():
        assert found[name].value == pytest.approx(value, rel=1e-5)
        assert found[name].closest == pytest.approx(closest, abs=5e-6 if closest > 0.999 else 5e-5)
    assert math.prod(link.factor for link in found) == pytest.approx(found.bound / found.observed)


def test_on_a_ladder_most_decades_are_lost_at_the_pseudo_labels():
    ladder = counted.ladder(1e15, 2, alpha=2)
    found = bounds.explain("theorem-12", counted.run(ladder), ladder)
    factors = found.bound / found.observed, found["pseudo-labels"].factor, found["picks"].factor
    assert [round(math.log10(one), 1) for one in factors] == [8.3, 5.6, 1.4]


def planted(problem, *, threshold=1, test=1, last=None, remember=False, select=fast.select):
    """A run with one mistake, in a trace that claims the right width and gives no thresholds.

    The numbers multiply eps_l and the confident test's 2^-l. `last` overrules the stopping rule.
    """
    options = {"delta": 0.05, "select": select}
    if problem.function_class is None:
        setup = runs.linear_setup(problem.pool, width="paper", **options)
    else:
        options |= {"width": "finite", "empty_stage": "repaired", "omega": "bound"}
        setup = runs.nonlinear_setup(problem.function_class, **options)
    is_linear = problem.function_class is None
    unit, omega = (1, problem.pool.shape[1]) if is_linear else (0.5, setup.settings.omega)
    pool, known, stages = np.arange(problem.size), np.arange(0), []
    for number in count(1):
        level = threshold * 2.0**-number / setup.width(number)
        queried = np.array(select(setup.function_class, pool, level), dtype=int)
        known = np.append(known, queried) if remember else queried
        model = setup.function_class.fit(known, problem.labels[known])
        rest = np.setdiff1d(pool, queried)
        sure = rest[unit * np.abs(model.margins[rest]) > test * 2.0**-number]
        parts = queried, problem.labels[queried], sure, sign(model.margins[sure])
        stages.append(Stage(*parts, weights=model.weights, function=model.function))
        pool = np.setdiff1d(rest, sure)
        if number == last or (last is None and len(pool) < omega * 4 ** (number - 1)):
            break
    return setup.trace(stages, *setup.output(stages))


MISTAKES = [
    ({"threshold": 1.3}, "threshold"),
    ({"threshold": 3}, "threshold"),
    ({"threshold": 0.8}, "picks"),
    ({"test": 0.8}, "pseudo-labels"),
    ({"test": 1.25}, "survivors"),
    ({"last": 3}, "stopping"),
    ({"last": 5}, "stages"),
    ({"remember": True}, "fit"),
]


@pytest.mark.parametrize(("mistake", "broken"), MISTAKES, ids=str)
def test_a_mistake_in_algorithm_1_breaks_one_link(mistake, broken):
    statuses = not_holding(explained(planted(PLANE, **mistake), PLANE))
    assert statuses.pop(broken) == "violated"
    # Three times the threshold loses the good event too, and Theorem 1's links rest on that.
    assert set(statuses.values()) == ({"undecided"} if mistake == {"threshold": 3} else set())


def close_ramps(seed):
    """Some ramps are so near the truth that earlier labels can favour one with more loss on Q_l."""
    rng = np.random.default_rng(seed)
    points, centres = rng.random(20_000), 0.5 + np.array([0, -0.1, 0.1, -0.006, 0.006, 0.012])
    values = np.clip(0.5 + 1.5 * (points - centres[:, None]), 0, 1)

    def excess_risk(classifier):
        return 1.5 * (centres[classifier.function] - 0.5) ** 2

    truth = Truth(values[0], alpha=1, epsilon0=1, excess_risk=excess_risk)
    answers = np.where(rng.random(len(points)) < values[0], 1, -1)
    return Problem(function_class=FiniteClass(values), labels=answers, truth=truth)


RAMPS = close_ramps(0)


@pytest.mark.parametrize(("mistake", "broken"), MISTAKES, ids=str)
@pytest.mark.slow
def test_a_mistake_in_algorithm_2_breaks_one_link(mistake, broken):
    found = explained(planted(RAMPS, **mistake), RAMPS)
    assert len(found) == 5
    assert not_holding(found) == {broken: "violated"}


def test_no_link_needs_greedy_picks():
    for problem in (problems.linear(1500, 2), problems.ramps(1000)):
        run = planted(problem, select=admissible_selector(np.argmin))
        assert is_lively(run)
        assert (len(found := explained(run, problem)), not_holding(found)) == (5, {})


@pytest.mark.parametrize(
    "settings", [{}, {"eta": 0.9, "classifier": "ridge"}, {"width": "narrow"}], ids=str
)
@pytest.mark.slow
def test_a_right_run_on_the_largest_pool_breaks_no_link(settings):
    ladder = counted.ladder(2**53, 3, alpha=0.5, rare=2**-6, rungs=16)
    run = counted.run(ladder, **settings)
    assert len(run.stages) > 15
    assert (len(found := explained(run, ladder)), not_holding(found)) == (5, {})
    assert (
        ("narrow-width" in found["lemma-8"])
        == ("width" in settings)
        != ("bias" in found["lemma-8"])
    )


@pytest.mark.parametrize("eta", [0.1, 0.99])
def test_rounding_in_an_ill_conditioned_stage_breaks_no_link(eta):
    ladder = counted.ladder(2**53, 2, alpha=0.1, rungs=32)
    run = counted.run(ladder, eta=eta)
    assert bounds.explain("lemma-10", run, ladder).ok
    assert bounds.explain("lemma-8", run, ladder).ok
    # The allowance is still under a millionth.
    widths = [2.0**-number / one.threshold for number, one in enumerate(run.stages, start=1)]
    for factor, link in [(1 - 1e-6, labels.picks), (1 + 1e-6, fits.threshold)]:
        moved = view(replace(run, width=tuple(factor * one for one in widths)), ladder, 0.05)
        late = [link(moved, stage) for stage in moved.stages[17:-1]]
        assert any(terms[0].failed(moved).any() for _, terms in late)


@pytest.mark.parametrize("claim_id", ["lemma-10", "theorem-11", "theorem-12"])
@pytest.mark.parametrize("factor", [0, 1.001])
def test_a_wrong_logdet_is_not_the_sum_of_what_the_picks_add(claim_id, factor, trace, monkeypatch):
    ladder, logdet = counted.ladder(1e12, 2, rungs=4), observed.logdet
    monkeypatch.setattr(observed, "logdet", lambda *where: factor * logdet(*where))
    for run, problem in [(trace, LINEAR), (counted.run(ladder, eta=0.5), ladder)]:
        found = bounds.explain(claim_id, run, problem)
        assert (found.ok, found["picks"].status) == (False, "violated")
        assert "but logdet A is" in found["picks"].reason
        assert "Every link holds" not in str(found)


@pytest.mark.parametrize("position", range(4))
def test_a_chain_that_falls_is_violated_although_its_terms_hold(position, trace, monkeypatch):
    quantity, _ = CHAINS["lemma-10"]
    links = list(labels.OF_LEMMA_10)

    def falling(run, stage):
        """A link with the right terms and the wrong value."""
        value, terms = labels.OF_LEMMA_10[position](run, stage)
        return value / 100 if stage.l == 2 else value, terms

    links[position] = falling
    monkeypatch.setitem(CHAINS, "lemma-10", (quantity, {"": links}))
    found = bounds.explain("lemma-10", trace, LINEAR)
    assert not_holding({"": found}) == {"falling": "violated"}
    assert found["falling"].reason.startswith("in stage 2, the chain falls from")


@pytest.mark.parametrize("width", [1.5, "narrow"])
@pytest.mark.parametrize("dimension", [1, 3])
def test_the_longest_rows_allowed_break_no_claim_and_no_link(dimension, width):
    pool = LONGEST_ROW * np.tile(np.eye(dimension), (500, 1))
    truth = np.full(dimension, 0.2)
    problem = Problem(pool=pool, truth=Truth((1 + pool @ truth) / 2, weights=truth))
    answers = np.resize(np.repeat([1, -1, 1, -1, 1], dimension), len(pool))
    runs = [fast.run_linear(pool, answers, width=width)]
    runs += [fast.run_nonlinear(reference.LinearClass(pool), answers, width=1.5, omega=1)]
    for run in runs:
        assert bounds.check(run, problem).ok
        assert (len(found := explained(run, problem)) >= 3, not_holding(found)) == (True, {})


def test_a_row_longer_than_1_may_be_picked_at_a_threshold_above_1():
    pool = [[LONGEST_ROW]] * 3
    run = reference.run_linear(pool, [1] * 3, width=0.499)
    assert (run.stages[0].threshold > 1, len(run.stages[0].queried)) == (True, 1)
    assert bounds.check(run, pool).ok


@pytest.mark.parametrize("digits", [7, 9])
def test_a_rounded_truth_breaks_no_link(digits, trace):
    ramps = problems.ramps(2500)
    other = fast.run_nonlinear(ramps.function_class, ramps.labels, width="finite")
    for run, problem in [(trace, LINEAR), (other, ramps)]:
        truth = replace(problem.truth, probabilities=problem.truth.probabilities.round(digits))
        found = explained(run, replace(problem, truth=truth))
        assert (len(found), not_holding(found)) == (5, {})


def test_a_fit_that_the_trace_leaves_out_is_not_passed():
    run = planted(LINEAR, remember=True)
    bare = replace(run, stages=[replace(stage, weights=None) for stage in run.stages])
    assert bounds.explain("lemma-8", bare, LINEAR)["fit"].status == "undecided"
    blamed = [link for link in bounds.explain("theorem-12", bare, LINEAR) if link.reason]
    assert blamed
    assert all("the fault may lie in the fit" in link.reason for link in blamed)


@pytest.mark.parametrize("width", [1e-300, 1e160, 1e300])
def test_an_absurd_width_is_refused(width):
    finite = FiniteClass(np.eye(3))
    runs = [(reference.run_linear(np.eye(3), [1] * 3, width=width), np.eye(3))]
    runs += [(reference.run_nonlinear(finite, [1] * 3, width=width), finite)]
    assert [explained(*run) for run in runs] == [{}, {}]


class OwnClass:
    """A finite class behind the protocol, so that nothing built in can see its table."""

    def __init__(self, inner):
        self._inner = inner
        self.size, self.pseudo_dimension_bound = inner.size, inner.pseudo_dimension_bound
        self.squared_diversity, self.dimension_bracket = (
            inner.squared_diversity,
            inner.dimension_bracket,
        )
        self.fit, self.final_model = inner.fit, inner.final_model

    def restrict(self, points):
        return OwnClass(self._inner.restrict(points))


def test_a_class_of_ones_own_gets_the_links_of_the_same_table():
    ramps = problems.ramps(2500)
    own = replace(ramps, function_class=OwnClass(ramps.function_class))
    run = fast.run_nonlinear(ramps.function_class, ramps.labels, delta=1)
    assert is_lively(run)
    mine, built_in = explained(replace(run, function_class=None), own), explained(run, ramps)
    assert (len(mine), not_holding(mine)) == (5, {})
    for claim_id, found in built_in.items():
        for ours, theirs in zip(found, mine[claim_id], strict=True):
            assert (theirs.value, theirs.closest) == pytest.approx((ours.value, ours.closest))


class Cautious(FiniteClass):
    def squared_diversity(self, queried):
        return 2 * super().squared_diversity(queried)


def test_a_subclass_is_held_to_its_own_diversity():
    ramps = problems.ramps(300)
    problem = replace(ramps, function_class=Cautious(ramps.function_class.values))
    run = reference.run_nonlinear(problem.function_class, ramps.labels, width=1.5, omega=1)
    assert is_lively(run)
    assert bounds.check(run, problem).ok
    assert not_holding(explained(run, problem)) == {}
    # By the table's own diversity, half of these picks were not needed.
    assert not_holding(explained(run, ramps)) == {"picks": "violated"}
    two = Cautious([[0.0], [1.0]])
    assert bounds.claim("remark-6").evaluate(two).rows[0].status == "not-applicable"


def test_a_kernel_class_has_the_links_of_lemma_8():
    run, bumps = kernel_run(np.linspace(0, 0.5, 1500)[:, None], 1, 0.9, "paper")
    assert is_lively(run)
    found = explained(run, bumps)
    assert (len(found), not_holding(found)) == (4, {})  # Theorem 3 needs a finite V
    assert [link.id for link in found["lemma-16"]] == ["fit", "bias", "noise", "threshold"]


def test_lemma_8_against_explicit_inverses(trace):
    first, stage = trace.stages[:2]
    picked, truth = LINEAR.pool[stage.queried], LINEAR.truth.weights
    used = np.concatenate([first.queried, first.confident, stage.queried])
    rest = np.delete(LINEAR.pool, used, axis=0)
    solved = rest @ np.linalg.inv(np.eye(2) + picked.T @ picked)
    bias, noise = -solved @ truth, solved @ picked.T @ (stage.labels - picked @ truth)
    diversity, width = np.sqrt((solved * rest).sum(axis=1)), 0.25 / stage.threshold
    found = bounds.explain("lemma-8", trace, LINEAR, stage=2)
    values = abs(bias) + abs(noise), diversity + abs(noise), width * diversity, np.array(0.25)
    assert [link.value for link in found] == pytest.approx([one.max() for one in values])
    assert found["bias"].closest == pytest.approx(max(abs(bias) / diversity))
    assert found["noise"].closest == pytest.approx(max(abs(noise) / diversity) / (width - 1))


def test_lemma_18_against_every_ordering():
    values = np.array([[0, 0, 0.2, 0.1, 0.5], [0, 1, 0.3, 0, 0.5], [0.5, 0.5, 0.9, 0.1, 0.55]])
    finite = FiniteClass(values)
    run = reference.run_nonlinear(finite, [1] * 5, width=1.5, omega=10)
    picks, floor = run.stages[0].queried.tolist(), (0.5 / 1.5) ** 2

    def total(order):
        gaps = [(f - g)[list(order)] ** 2 for f, g in permutations(values, 2)]
        return sum(max(gap[t] / (1 + gap[:t].sum()) for gap in gaps) for t in range(len(order)))

    sums = (
        total(picks),
        max(map(total, permutations(picks))),
        max(map(total, permutations(range(5)))),
    )
    assert sums[0] < sums[1] < sums[2]
    found = bounds.explain("lemma-18", run, finite)
    assert [link.value * floor for link in found] == pytest.approx(sums)
    assert found["subset"].reason == ""


def test_a_counted_run_has_the_links_of_the_run_that_it_stands_for():
    for problem in (counted.ladder(10_000, 2, rungs=4), counted.fan(2000, rungs=2)):
        finite = problem.atoms.function_class is not None
        run = counted.run(problem, eta=0.5, **({"width": "finite"} if finite else {}))
        listed = explained(*counted.expand(run, problem))
        assert len(listed) == 5
        for claim_id, found in explained(run, problem).items():
            for ours, theirs in zip(found, listed[claim_id], strict=True):
                assert (theirs.value, theirs.closest) == pytest.approx((ours.value, ours.closest))


def test_the_ends_are_those_of_the_claims_row(trace):
    ramps = problems.ramps(5000)
    other = fast.run_nonlinear(ramps.function_class, ramps.labels, width="finite")
    for run, problem in [(trace, LINEAR), (other, ramps)]:
        report = bounds.check(run, problem)
        for claim_id, found in explained(run, problem).items():
            rows = [row for row in report[claim_id] if row.quantity == found.quantity]
            row = max(rows, key=lambda row: row.ratio)
            assert (found.stage, found.observed, found.bound) == (
                row.stage,
                row.observed,
                row.bound,
            )
    assert "lower end" in bounds.explain("lemma-18", other, ramps)["subset"].reason


def test_without_a_stage_the_terms_cover_all_and_the_reason_names_the_point(trace):
    third = trace.stages[2]
    dropped = replace(third, queried=third.queried[:-40], labels=third.labels[:-40], weights=None)
    short = replace(trace, stages=(*trace.stages[:2], dropped, trace.stages[3]))
    assert bounds.explain("lemma-8", short, LINEAR, stage=2).ok
    link = bounds.explain("lemma-8", short, LINEAR)["threshold"]
    assert link.status == "violated"
    assert link.reason.startswith(
        f"in stage 3, at point {third.queried[-40]}, the diversity is still"
    )


def test_bad_luck_leaves_the_links_that_rest_on_it_undecided():
    against = fast.run_linear(LINEAR.pool, -LINEAR.labels)
    lemma, theorem = (bounds.explain(one, against, LINEAR) for one in ("lemma-8", "theorem-1"))
    assert (lemma.ok, not_holding({"": lemma})) == (True, {"noise": "unlucky"})
    resting = {name for name, status in not_holding({"": theorem}).items() if status == "undecided"}
    assert (theorem.ok, resting) == (True, {"final-model", "pseudo-labels", "survivors", "stages"})
    with pytest.raises(ValueError, match=r"theorem-12 does not apply to this run: .* good event E"):
        bounds.explain("theorem-12", against, LINEAR)


def test_too_many_small_margins_are_unlucky_for_the_stages(trace):
    boastful = replace(LINEAR, truth=replace(LINEAR.truth, alpha=10))
    assert not_holding(explained(trace, boastful)) == {"stages": "unlucky"}


def test_only_a_trace_without_an_output_is_unfinished(trace):
    cut = replace(trace, stages=trace.stages[:2])
    assert bounds.explain("theorem-12", cut, LINEAR)["stopping"].status == "violated"
    unfinished = replace(cut, final=None, weights=None, predictions=None)
    assert not_holding(explained(unfinished, LINEAR)) == {"stopping": "undecided"}
    assert "leaves the regret open" in str(bounds.explain("theorem-12", unfinished, LINEAR))
    assert "only the stages so far" in str(bounds.explain("theorem-11", unfinished, LINEAR))


def test_an_output_that_overrules_a_pseudo_label_breaks_that_link(trace):
    point, predictions = trace.stages[1].confident[5], trace.predictions.copy()
    predictions[point] *= -1
    link = bounds.explain("theorem-12", replace(trace, predictions=predictions), LINEAR)[
        "pseudo-labels"
    ]
    assert link.reason == f"in stage 2, at point {point}, the output overrules the pseudo-label"
    turned = replace(trace, weights=trace.weights[::-1] * [1, -1])
    assert bounds.explain("theorem-1", turned, LINEAR)["final-model"].status == "violated"


@pytest.mark.parametrize(
    ("claim_id", "keywords", "message"),
    [
        ("lemma-13", {}, "lemma-13 has no chain of links to explain; these have one: lemma-8"),
        ("lemma-18", {}, "does not apply to this run: it is about the other algorithm"),
        ("theorem-11", {"stage": 1}, "is about the whole run, so it takes no stage"),
        ("lemma-10", {"stage": 5}, "the run has stages 1 to 4"),
        ("lemma-10", {"stage": 0}, "stage must be"),
        ("lemma-8", {}, "only if the problem has a truth"),
    ],
)
def test_what_cannot_be_explained_is_refused_with_the_reason(claim_id, keywords, message, trace):
    with pytest.raises(ValueError, match=message):
        bounds.explain(claim_id, trace, LINEAR.pool, **keywords)


def test_a_stage_whose_threshold_is_too_large_for_lemma_10_is_left_out():
    pool = np.linspace(-1, 1, 200)[:, None]
    run = reference.run_linear(pool, pool[:, 0] > 0, width=1)
    assert bounds.explain("lemma-10", run, pool).stage > 1
    with pytest.raises(ValueError, match=r"does not apply to stage 1: .* is at most 1/3"):
        bounds.explain("lemma-10", run, pool, stage=1)


def test_a_class_with_one_function_has_no_chain_to_the_regret():
    problem = Problem(function_class=FiniteClass([[0.6] * 3]), truth=Truth([0.6] * 3))
    run = reference.run_nonlinear(problem.function_class, [1] * 3, empty_stage="repaired")
    with pytest.raises(ValueError, match="no chain for this run: at omega = 0"):
        bounds.explain("theorem-20", run, problem)


def test_the_table_shows_the_decades_and_the_broken_link():
    found = bounds.explain("theorem-12", planted(LINEAR, test=1.25), LINEAR)
    lines = {line.split()[0]: line for line in str(found).splitlines() if line}
    assert lines["pseudo-labels"].count("#") > 3 * lines["picks"].count("#") > 0
    assert [name for name, line in lines.items() if "VIOLATED" in line] == ["survivors"]
    assert lines["Violated:"].startswith("Violated: survivors (in stage 1, at point ")
    assert "<td>VIOLATED</td>" in found._repr_html_()

"""What `bounds.check` measures, and when it declines to."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

import bounds
import reference
from reference import FiniteClass, LinearClass, Problem, Trace, Truth, problems
from reference.judge.rules import RECORDED_THRESHOLD
from reference.running.trace import Stage

LINEAR = problems.linear(3000, 2)
LINEAR_TRACE = reference.run_linear(LINEAR.pool, LINEAR.labels, batch_size=100)
RAMPS = problems.ramps(3000)
RAMPS_TRACE = reference.run_nonlinear(RAMPS.function_class, RAMPS.labels, width="finite")


def with_truth(problem, **changes):
    return replace(problem, truth=replace(problem.truth, **changes))


def with_width(width):
    stages = [replace(stage, threshold=None) for stage in LINEAR_TRACE.stages]
    return replace(LINEAR_TRACE, width=width, stages=stages)


def reason(claim_id, trace, problem):
    (row,) = [row for row in bounds.check(trace, problem)[claim_id] if row.status != "holds"]
    assert row.status == "not-applicable"
    return row.reason


def test_observed_values_by_hand():
    pool = np.array([[1.0], [0.5], [-0.25], [0.125]])
    truth = Truth(
        (1 + pool[:, 0] / 2) / 2, weights=[0.5], alpha=1, epsilon0=1, excess_risk=lambda _: 0.125
    )
    stages = [Stage([0], [1], [], []), Stage([1, 2], [1, 1], [], [], weights=[0.25])]
    trace = Trace(
        algorithm="linear",
        size=4,
        delta=0.05,
        width="paper",
        batch_size=5,
        stages=stages,
        weights=[-1],
        predictions=[1, -1, 1, 1],
    )
    report = bounds.check(trace, Problem(pool=pool, truth=truth))
    observed = {
        name: [row.observed for row in report[name]]
        for name in ["lemma-8", "lemma-10", "theorem-12", "corollary-2", "theorem-1"]
    }
    assert observed == {
        "lemma-8": [0, 0.25 * 0.125],
        "lemma-10": [1, 2],
        "theorem-12": [0.25 + 0.125],
        "corollary-2": [10],
        "theorem-1": [2, 3, 0.125],
    }
    assert report["stage-logdet"][1].observed == pytest.approx(np.log(2))
    free = bounds.formula("theorem-28")(regret=0, size=4, dimension=1, delta_prime=0.05)
    assert report["theorem-28"][0].bound - free == pytest.approx(0.5 + 0.25 + 0.125 + 0.0625)


def test_algorithm_2_measures_in_f_and_not_in_the_margin():
    function_class = FiniteClass([[0.875, 0.75], [0.375, 0.375]])
    trace = Trace(
        algorithm="nonlinear",
        size=2,
        delta=0.05,
        width="paper",
        omega=4,
        pseudo_dimension=1,
        empty_stage="paper",
        stages=[Stage([0], [-1], [], [])],
        function=1,
    )
    report = bounds.check(trace, Problem(function_class=function_class, truth=Truth([0.875, 0.75])))
    observed = [report[name][0].observed for name in ("lemma-15", "lemma-16", "theorem-20")]
    assert observed == [0.25, 0.375, 0.375 + 0.25]


@pytest.mark.parametrize(("trace", "problem"), [(LINEAR_TRACE, LINEAR), (RAMPS_TRACE, RAMPS)])
def test_a_trace_with_only_the_required_keys_gives_the_same_rows(trace, problem):
    bare = [replace(stage, threshold=None, weights=None, function=None) for stage in trace.stages]
    assert len(bare) >= 3
    assert bounds.check(replace(trace, stages=bare, predictions=None), problem) == bounds.check(
        trace, problem
    )


@pytest.mark.parametrize("width", ["paper", "finite"])
def test_the_symbolic_widths_are_those_that_runs_use(width):
    bumps = problems.bumps(300)
    runs = [
        (LINEAR_TRACE, LINEAR),
        (reference.run_nonlinear(bumps.function_class, bumps.labels), bumps),
    ]
    runs.append(
        (reference.run_nonlinear(RAMPS.function_class, RAMPS.labels, width=width, delta=0.3), RAMPS)
    )
    for trace, problem in runs:
        run = bounds.claims.run.view(trace, problem, 0.05)
        assert [stage.eps for stage in run.stages] == pytest.approx(
            [s.threshold for s in trace.stages]
        )


def test_vacuous_means_no_better_than_asking_for_every_label():
    report = bounds.check(LINEAR_TRACE, LINEAR)
    assert [row.vacuous for row in report["stage-greedy"]][:2] == [False, True]
    assert [report[name][0].vacuous for name in ("theorem-11", "theorem-12", "theorem-28")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("claim_id", "trace", "problem", "cause"),
    [
        ("lemma-9", LINEAR_TRACE, LINEAR.pool, "has a truth"),
        ("lemma-18", LINEAR_TRACE, LINEAR, "other algorithm"),
        ("lemma-8", LINEAR_TRACE, with_truth(LINEAR, weights=None), "no weights"),
        ("lemma-8", LINEAR_TRACE, with_truth(LINEAR, weights=[2, 0]), "|w*| > 1"),
        ("lemma-8", LINEAR_TRACE, with_truth(LINEAR, weights=[1, 0]), "f* is in the class"),
        ("lemma-8", with_width(5), LINEAR, "at least the paper's"),
        ("lemma-13", LINEAR_TRACE, with_truth(LINEAR, alpha=None), "gives alpha"),
        ("lemma-13", LINEAR_TRACE, with_truth(LINEAR, alpha=9), "the bound of margin-count"),
        ("corollary-14", LINEAR_TRACE, with_truth(LINEAR, epsilon0=None), "and epsilon0"),
        ("theorem-1", LINEAR_TRACE, with_truth(LINEAR, excess_risk=None), "a function excess_risk"),
        ("theorem-1", replace(LINEAR_TRACE, weights=None), LINEAR, "no final classifier"),
        ("theorem-11", with_width(1.49), LINEAR, "1/3"),
        (
            "theorem-12",
            LINEAR_TRACE,
            with_truth(LINEAR, probabilities=np.ones(3000)),
            "event E holds",
        ),
        (
            "lemma-16",
            RAMPS_TRACE,
            with_truth(RAMPS, probabilities=np.ones(3000)),
            "f* is in the class",
        ),
        ("theorem-28", reference.run_linear(RAMPS.pool, RAMPS.labels), RAMPS, "its function_class"),
        ("remark-7", RAMPS_TRACE, RAMPS, "batch_size"),
    ],
)
def test_a_claim_that_does_not_apply_says_why(claim_id, trace, problem, cause):
    assert cause in reason(claim_id, trace, problem)


def test_an_unrepaired_empty_stage_sets_aside_the_claims_that_need_the_repair():
    function_class = FiniteClass([[1, 1], [0.99, 0.99]])
    problem = Problem(function_class=function_class, truth=Truth([1, 1], alpha=1, epsilon0=1))
    printed = reference.run_nonlinear(function_class, [1, 1])
    for claim_id in ("lemma-16", "corollary-22", "remark-4", "theorem-3"):
        assert "erratum-1" in reason(claim_id, printed, problem)
    repaired = reference.run_nonlinear(function_class, [1, 1], empty_stage="repaired")
    assert {row.status for row in bounds.check(repaired, problem)["lemma-16"]} == {"holds"}


def test_a_kernel_class_has_lemma_16_but_no_pseudo_dimension():
    problem = problems.bumps(2000)
    trace = reference.run_nonlinear(problem.function_class, problem.labels)
    assert {row.status for row in bounds.check(trace, problem)["lemma-16"]} == {"holds"}
    assert "kernel" in reason("lemma-15", trace, problem)
    assert "kernel" in reason("theorem-3", trace, problem)


def test_theorem_20_at_no_dimension_needs_the_truth_in_the_class():
    function_class = FiniteClass([[0.0]])
    trace = reference.run_nonlinear(function_class, [1])
    assert "f* is in the class" in reason(
        "theorem-20", trace, Problem(function_class=function_class, truth=Truth([1]))
    )


def test_theorem_20_as_printed_needs_a_stopping_rule_near_dim():
    general, printed = bounds.check(RAMPS_TRACE, RAMPS)["theorem-20"]
    stopping = 2 ** (len(RAMPS_TRACE.stages) - 1) * RAMPS_TRACE.omega
    assert printed.bound == pytest.approx(2 * (general.bound - stopping))
    assert "omega <= 16" in reason("theorem-20", replace(RAMPS_TRACE, omega=1e4), RAMPS)


def test_theorem_28_general_charges_the_final_function_in_margins():
    function_class = FiniteClass([[0.875, 0.75], [0.375, 0.375]])
    truth = Truth([0.875, 0.75], excess_risk=lambda _: 0.625)
    trace = replace(reference.run_nonlinear(function_class, [1, 1]), function=1)
    (row,) = bounds.claim("theorem-28-general").evaluate(
        trace, Problem(function_class=function_class, truth=truth), delta_prime=1 / np.e
    )
    assert row.bound == pytest.approx((4 * (0.75 + 0.5) + 22 + 11 * np.log(4 * np.e)) / 2)


def test_a_fit_that_the_trace_leaves_open_is_undecided():
    function_class = FiniteClass([[1, 0, 0.75], [0, 1, 0]])
    problem = Problem(function_class=function_class, truth=Truth([1, 0, 0.75]))
    trace = replace(
        reference.run_nonlinear(function_class, [1, 1, 1]), stages=[Stage([0, 1], [1, 1], [], [])]
    )
    report = bounds.check(trace, problem)
    assert [report[name][0].status for name in ("lemma-16", "lemma-17")] == ["undecided"] * 2
    assert report.ok


def test_a_repaired_empty_stage_may_have_used_any_function():
    function_class = FiniteClass([[0.5], [0.875]])
    trace = reference.run_nonlinear(
        function_class, [1], width=0.1, omega=0.5, empty_stage="repaired"
    )
    by_second_row = [Stage([], [], [], []), Stage([], [], [0], [1])]
    problem = Problem(function_class=function_class, truth=Truth([0.45]))
    theirs = replace(trace, stages=by_second_row, final=None, function=None)
    assert reference.conformance.validate(theirs, problem).conforms
    assert "event E holds" in reason("lemma-17", theirs, problem)


def test_dim_is_narrowed_until_it_decides():
    def status(size, picks):
        function_class = FiniteClass(np.repeat([[0], [1]], size, axis=1))
        trace = reference.run_nonlinear(function_class, np.ones(size), width=1, omega=size)
        doctored = replace(trace, stages=[Stage(range(picks), np.ones(picks), [], [])])
        return bounds.check(doctored, function_class)["lemma-18"][1].status

    # Dim is the harmonic number, and the bracket's upper end is log2(1 + T).
    assert [status(100, picks) for picks in (20, 21)] == ["holds", "violated"]
    assert [status(3000, picks) for picks in (34, 35, 47)] == ["holds", "undecided", "violated"]


def test_the_margin_count_is_checked_at_its_worst_level():
    probabilities = (1 + np.repeat([0.01, 0.1, 0.5], [5, 55, 40])) / 2
    problem = Problem(pool=np.zeros((100, 1)), truth=Truth(probabilities, alpha=1, epsilon0=0.5))
    trace = reference.run_linear(problem.pool, np.ones(100))
    (row,) = bounds.check(trace, problem, delta_prime=np.exp(-1))["margin-count"]
    assert (row.observed, row.bound, row.status) == (60, pytest.approx(33), "unlucky")


def test_a_margin_on_the_edge_survives_rounding():
    truth = Truth(np.repeat([0.4, 0.6], 150), alpha=np.inf, epsilon0=0.2)
    for problem in [
        Problem(pool=np.zeros((300, 1)), truth=truth),
        problems.linear(2000, 1, alpha=0.1),
    ]:
        trace = reference.run_linear(problem.pool, np.ones(problem.size))
        assert bounds.check(trace, problem)["margin-count"][0].status == "holds"


def test_e_as_a_premise_gets_no_allowance():
    function_class = FiniteClass([[0.7 - 0.45] * 100, [0.5] * 100])
    trace = reference.run_nonlinear(function_class, -np.ones(100), width=1)
    assert "event E holds" in reason(
        "lemma-17", trace, Problem(function_class=function_class, truth=Truth([0.5] * 100))
    )


def test_a_trace_that_is_no_whole_run_is_no_witness():
    first = (replace(LINEAR_TRACE.stages[0], threshold=None),)
    unfinished = bounds.check(replace(LINEAR_TRACE, stages=first), LINEAR)
    assert [unfinished[name][0].status for name in ("lemma-10", "lemma-13")] == [
        "holds",
        "undecided",
    ]
    repeated = bounds.check(replace(LINEAR_TRACE, stages=LINEAR_TRACE.stages + first), LINEAR)
    assert "holds" not in {row.status for row in repeated}


@pytest.mark.parametrize(("trace", "problem"), [(LINEAR_TRACE, LINEAR), (RAMPS_TRACE, RAMPS)])
def test_a_threshold_that_is_not_the_widths_is_refused_but_can_be_judged(trace, problem, tmp_path):
    def recording(factor):
        first, second, *rest = trace.stages
        moved = replace(second, threshold=factor * second.threshold)
        reference.save_trace(replace(trace, stages=[first, moved, *rest]), tmp_path / "trace.json")
        return reference.load_trace(tmp_path / "trace.json")

    near, far = recording(1 + RECORDED_THRESHOLD / 2), recording(1 + 2 * RECORDED_THRESHOLD)
    assert reference.conformance.validate(near, problem).conforms
    assert bounds.check(near, problem) == bounds.check(trace, problem)

    lemma = "lemma-10" if trace.algorithm == "linear" else "lemma-18"
    recorded, width = far.stages[1].threshold, 0.25 / trace.stages[1].threshold
    for call in (bounds.check, partial(bounds.explain, lemma), bounds.claim(lemma).evaluate):
        with pytest.raises(ValueError, match=f"stage 2 .* {recorded:.6g}, .* width {width:.6g}"):
            call(far, problem)
    verdict = reference.conformance.validate(far, problem)
    assert (verdict.conforms, verdict.rule, verdict.stage) == (False, "threshold", 2)
    assert str(bounds.certify(far, problem)) == str(bounds.certify(trace, problem))


def test_failure_rates_are_a_list_that_prints_as_a_table():
    fair, unfair = LINEAR, with_truth(LINEAR, alpha=9)
    evaluate = partial(bounds.claim("margin-count").evaluate, LINEAR_TRACE)
    rates = bounds.failure_rates(map(evaluate, [fair, unfair, unfair]))
    assert isinstance(rates, list)
    header, *_, line = str(rates).splitlines()
    assert header.split() == ["claim", "runs", "failures", "low", "high", "allowed", "status"]
    assert line.split()[:3] == ["margin-count", "3", "2"]
    assert line.endswith("TOO OFTEN")


def test_lemma_27_tries_every_labelling_of_the_plane():
    problem, claim = problems.linear(60, 2), bounds.claim("lemma-27")
    angles = np.linspace(0, 2 * np.pi, 20_000)
    (swept,) = claim.evaluate(problem)
    (sampled,) = claim.evaluate(problem, np.column_stack([np.cos(angles), np.sin(angles)]))
    assert swept.observed / swept.bound == pytest.approx(sampled.observed / sampled.bound, rel=0.01)
    assert claim.evaluate(problems.linear(60, 3)).rows[0].status == "not-applicable"


@pytest.mark.parametrize("distribution", [stats.norm(0, 1.1), stats.norm(0.1, 1), stats.cauchy()])
def test_lemma_29_checks_its_condition(distribution):
    (row,) = bounds.claim("lemma-29").evaluate(distribution, 1, 0.05)
    assert (row.status, "sub-Gaussian" in row.reason) == ("not-applicable", True)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bounds.check(LINEAR_TRACE, LINEAR.pool[:5]), "3000 points, but the problem has 5"),
        (lambda: bounds.check(LINEAR_TRACE, RAMPS.function_class), "needs the pool"),
        (lambda: bounds.check(RAMPS_TRACE, LinearClass(LINEAR.pool)), "needs the finite class"),
        (lambda: bounds.check(replace(LINEAR_TRACE, stages=[]), LINEAR), "no finished stage"),
        (lambda: bounds.check(replace(RAMPS_TRACE, function=9), RAMPS), "function 9"),
        (lambda: bounds.check(replace(LINEAR_TRACE, weights=[1]), LINEAR), "1 weights"),
        (lambda: bounds.check("trace.json", LINEAR), "load_trace"),
        (
            lambda: bounds.check(replace(LINEAR_TRACE, predictions=np.zeros(3000)), LINEAR),
            "-1 or 1",
        ),
        (lambda: bounds.claim("lemma-10").evaluate(dimension=3), "takes .trace.*bounds.formula"),
        (lambda: bounds.claim("remark-5"), "no claim but a formula"),
        (lambda: bounds.claim("lemma10"), "did you mean lemma-10"),
        (lambda: bounds.claim("lemma-25").evaluate(), r"takes \(pool\)"),
        (lambda: bounds.formula("lemma-9"), "no formula"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()

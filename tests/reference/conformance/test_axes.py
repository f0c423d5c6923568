"""The cases on the axes: how far they go, whom they reject, and whom they must not."""

import hashlib
from functools import cache

import numpy as np
import pytest

from reference import LinearClass, fast, squared_diversity
from reference.conformance import (
    check_selector,
    fixed_cases,
    validate,
)
from reference.conformance.axes import moves
from reference.conformance.axes.extremes import DEFAULT, LARGE
from reference.conformance.cases import case_named, is_large, reference_trace
from reference.conformance.programs import as_program, try_case
from reference.conformance.selectors import first_two_stages, judge_selector
from tests.reference.conformance import correct, wrong_on_a_pattern  # noqa: F401 (it registers)
from tests.reference.conformance import wrong_past_a_limit as slips
from tests.reference.conformance.harness import CASES
from tests.reference.conformance.test_kernel_cases import Gram, Updated
from tests.reference.conformance.test_programs import IN_FLOAT32, RIGHT
from tests.reference.conformance.wrong import FIT, SCORES

SLOW, THOROUGH = pytest.mark.slow, pytest.mark.thorough
EXTREMES = [pytest.param(e, id=e.id, marks=[SLOW] * (e in LARGE)) for e in DEFAULT + LARGE]


@cache
def solved(extreme):
    return extreme.case(), reference_trace(extreme.case(), fast.select)


def table_of(case):
    return case.values.T if case.pool is None else case.pool


def scores_after(case, picks):
    return squared_diversity(case.problem().function_class or LinearClass(case.pool), picks)


def gaps_to_the_threshold(case, trace):
    """The relative gaps of the last pick, and of the best point that is then left."""
    stage = next(stage for stage in trace.stages if len(stage.queried))
    last = scores_after(case, stage.queried[:-1])[stage.queried[-1]]
    left = np.delete(scores_after(case, stage.queried), stage.queried).max()
    return last / stage.threshold**2 - 1, 1 - left / stage.threshold**2


def stages_with_picks(trace):
    return [number for number, stage in enumerate(trace.stages, 1) if len(stage.queried)]


def is_near(found, wanted):
    return found == pytest.approx(wanted, rel=0.01, abs=0)


def reaches(axis, value, case, trace):
    """Whether the case, and a run on it, are what its axis says."""
    table, picks = table_of(case), np.concatenate([stage.queried for stage in trace.stages])
    match axis:
        case "features" | "functions":
            return table.shape[1] == value and len(picks) <= 5
        case "rows":
            return picks[0] + 1 == case.size == value and len(picks) <= 7
        case "picks":
            return len(trace.stages[0].queried) == value
        case "stages":
            return case.width == "paper" and stages_with_picks(trace) == [*range(1, value + 1)]
        case "delay":
            return stages_with_picks(trace) == [value] and len(trace.stages[-1].confident)
        case "threshold":
            return is_near(trace.stages[0].threshold ** 2, value) and table.max() > 0.3
        case "lengths":
            return value / 2 < (table**2).sum(axis=1).max() <= value and len(picks)
        case "bandwidth":
            return case.bandwidth == value and len(trace.stages[-1].confident)
        case "gain":
            fall = 1 - scores_after(case, picks[:1])[0] / scores_after(case, picks[:0])[0]
            return is_near(fall, value) and 0 not in trace.stages[0].queried
        case "nearness":
            return all(is_near(gap, value) for gap in gaps_to_the_threshold(case, trace))
        case "sparsity":
            return 0.9 * value < (table != 0).mean() < value and (
                case.pool is None or table.min() < 0
            )
        case "spectrum":
            variances = np.linalg.svd(table, compute_uv=False) ** 2
            slope = np.polyfit(np.log(np.arange(1, value + 1)), np.log(variances), 1)[0]
            return -1.7 < slope < -1.3 and len(trace.stages[0].confident)
        case "margin":
            signed = [s.pseudo_labels * (table[s.confident] @ trace.weights) for s in trace.stages]
            return is_near(np.concatenate(signed).min(), value)
        case "overlap":
            count = sum(len(stage.confident) for stage in trace.stages)
            return trace.final == "soft-margin" and count >= value
    return has_pattern(axis, value, case, trace)


def has_pattern(axis, value, case, trace):
    table, first = table_of(case), trace.stages[0]
    match axis:
        case "cells":
            gaps = gaps_to_the_threshold(case, trace)
            return table.shape == (5_003, value) and all(is_near(gap, 1e-8) for gap in gaps)
        case "rank":
            return 0.9 * value < np.linalg.matrix_rank(table[first.queried]) < case.size < 512
        case "redundancy":
            repeats = table.shape[1] - np.unique(table, axis=1).shape[1]
            return case.size == value and repeats and np.ptp(table[:, 0]) == 0 < table[0, 0]
        case "roundness":
            return is_near(1 - (table**2).sum(axis=1).min(), value)
        case "binary":
            count = len(first.queried) if case.pool is None else (table > 0).sum(axis=1).max()
            return len(np.unique(table)) == 2 and count == value
        case "whitening":
            moments = table.T @ table
            return np.allclose(moments / moments[0, 0], np.eye(value), rtol=0, atol=1e-12)
        case "balance":
            share = (first.labels < 0).mean()
            return (
                len(first.queried) == 301 and is_near(share, value) and np.ptp(first.pseudo_labels)
            )
        case "needle":
            (place,) = np.flatnonzero(table[:, 0] != table[:, -1])
            return table.shape == (1_031, value) and place in first.queried
        case "reversal":
            second = trace.stages[1]
            agree = first.labels.min() == second.labels[:64].min() == 1
            return len(first.queried) == value and agree and second.pseudo_labels.max() == -1


@pytest.mark.parametrize("extreme", EXTREMES)
def test_a_case_reaches_its_value_and_the_reference_conforms(extreme):
    case, trace = solved(extreme)
    assert validate(trace, case).conforms
    assert reaches(extreme.axis.name, extreme.value, case, trace)
    assert (case_named(case.id), is_large(case)) == (case, extreme in LARGE)
    for value in (case.delta, case.width, case.omega):
        assert isinstance(value, str | None) or float(f"{value:g}") == float(f"{value:f}") == value


@pytest.mark.parametrize(
    ("extremes", "checksum"),
    [
        (DEFAULT[:38], "5516e407e28a"),
        (DEFAULT[38:], "ab513f8eb61e"),
        pytest.param(LARGE[:18], "79ae02420f8d", marks=SLOW),
        pytest.param(LARGE[18:], "6c774dc593f3", marks=SLOW),
    ],
)
def test_the_cases_are_the_same_on_every_machine(extremes, checksum):
    assert checksum_of(extreme.case() for extreme in extremes) == checksum


def checksum_of(cases):
    digest = hashlib.sha256()
    for case in cases:
        digest.update(f"{case.id} {case.width} {case.omega} {case.bandwidth}".encode())
        digest.update(table_of(case).astype("<f8").tobytes() + case.labels.astype("i1").tobytes())
    return digest.hexdigest()[:12]


def test_the_default_kit_has_every_default_case_and_no_large_one():
    ids = [case.id for case in fixed_cases() + fixed_cases("kernel")]
    assert len(ids) == len(set(ids))
    assert {e.id for e in DEFAULT + LARGE} & set(ids) == {e.id for e in DEFAULT}


# Mistakes


def as_whole(run, case):
    return [try_case(as_program(run), case, "greedy", "float64").verdict]


def as_selector(select, case):
    return [judge_selector(select, c, budget=False) for c in first_two_stages(case)]


def first_broken_rule(judge, program, mistake, extremes):
    """Only the cases on the mistake's own axis are tried, to save time."""
    own = (e for e in extremes if (e.axis.name, e.family) == (mistake.axis, mistake.family))
    return next((v.rule for e in own for v in judge(program, e.case()) if not v), None)


def at_limits():
    """Every run tries the last default limit, and the slow and thorough ones try the others."""
    for mistake in slips.MISTAKES:
        for limit in mistake.default + mistake.large:
            extremes, marks = DEFAULT, [SLOW] * (mistake.default[-1:] != (limit,))
            if limit in mistake.large:
                extremes, marks = LARGE[::-1], [THOROUGH]
            yield pytest.param(
                mistake, limit, extremes, id=f"{mistake.name}-{limit:g}", marks=marks
            )


@pytest.mark.parametrize(("mistake", "limit", "extremes"), list(at_limits()))
def test_a_mistake_is_rejected_at_any_limit_within_the_reach(mistake, limit, extremes):
    rules = SCORES if mistake.in_selector else (*SCORES, *FIT, "stopped-early", "final-model")
    assert first_broken_rule(as_whole, mistake.run(limit), mistake, extremes) in rules
    if mistake.in_selector:
        assert first_broken_rule(as_selector, mistake.selector(limit), mistake, extremes) in rules


@pytest.mark.parametrize("mistake", slips.MISTAKES, ids=lambda mistake: mistake.name)
@SLOW
def test_a_mistake_is_none_where_its_limit_is_not_met(mistake):
    limits = mistake.default + mistake.large
    limit = max(limits) if max(limits) > 1 else min(limits, key=abs)
    names = {"linear": "linear-ball", "finite": "finite-ramps", "kernel": "kernel-line"}
    case = case_named(names[mistake.family])
    assert all(as_whole(mistake.run(limit), case))


# Correct programs

PROGRAMS = [*RIGHT, *IN_FLOAT32]
PROGRAMS += [(p, "kernel") for p in (Gram, Updated, correct.in_float32(Updated))]
ALWAYS = ("Plain", "ShermanMorrison32", "Gram", "Updated32")
ON_LARGE_CASES = ("Plain", "LazyHeap", "Plain32", "NormalisedUpdates32", "Gram", "Updated32")


def correct_programs():
    for program, algorithm in PROGRAMS:
        kinds = ("linear", "nonlinear") if algorithm is None else (algorithm,)
        name = program.__name__
        default = [e for e in DEFAULT if e.kind in kinds]
        yield pytest.param(program, default, id=name, marks=[SLOW] * (name not in ALWAYS))
        for extreme in LARGE if name in ON_LARGE_CASES else ():
            if extreme.kind in kinds:
                yield pytest.param(program, [extreme], id=f"{name}-{extreme.id}", marks=THOROUGH)


@pytest.mark.parametrize(("program", "extremes"), list(correct_programs()))
def test_a_correct_program_passes(program, extremes):
    for case in (extreme.case() for extreme in extremes):
        verdict = validate(as_program(program.full)(case), case, tolerance=program.dtype.__name__)
        assert verdict, (case.id, verdict)


def test_no_gain_is_too_small_for_a_selector_that_adds_the_ridge_to_its_scores():
    cases = [e.case() for e in DEFAULT if (e.axis.name, e.family) == ("gain", "linear")]
    check_selector(correct.downdated_diagonal, cases=cases)


@SLOW
@pytest.mark.parametrize(
    "select", [correct.pivoted_cholesky, correct.downdated_diagonal, correct.lazy_heap]
)
def test_a_correct_selector_passes_the_fixed_cases(select):
    check_selector(select, draws=0)


def test_spreading_keeps_every_inner_product():
    case = CASES["linear-ball"]
    wide = moves.with_features(case, 67).pool
    np.testing.assert_allclose(wide @ wide.T, case.pool @ case.pool.T, atol=1e-15)
    assert wide.any(axis=0).sum() == 67

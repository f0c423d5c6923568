"""A claim is set aside only for a condition that it prints."""

import inspect
from dataclasses import replace
from functools import partial
from types import CodeType, FunctionType, ModuleType

import numpy as np
import pytest

import bounds
import reference
from bounds.catalogue import CLAIMS, ERRATA
from bounds.claims import conditions
from bounds.claims.conditions import Condition, Skipped, require
from bounds.claims.runs import RunClaim
from bounds.commands.entry import main
from bounds.paper import algorithm_1, measures
from bounds.paper.conditions import rising_width

WAYS_OUT = (require, conditions.NotApplicableError, conditions.UndecidedError, Skipped)


def names_in(code):
    inner = (name for one in code.co_consts if isinstance(one, CodeType) for name in names_in(one))
    return {*code.co_names, *inner}


def reached_from(function):
    """All that a function's source names, and so on through our own functions and classes."""
    found, waiting = {}, [function]
    while waiting:
        if id(value := waiting.pop()) in found:
            continue
        found[id(value)] = value
        ours = getattr(value, "__module__", "").startswith(("bounds.", __name__))
        if isinstance(value, partial):
            waiting += [value.func, *value.args]
        elif not ours or value in WAYS_OUT or value is Condition:
            continue
        elif isinstance(value, type):
            waiting += [one for one in vars(value).values() if isinstance(one, FunctionType)]
        elif callable(value) and isinstance(plain := inspect.unwrap(value), FunctionType):
            names = names_in(plain.__code__)
            named = [plain.__globals__[name] for name in names & plain.__globals__.keys()]
            modules = [vars(one) for one in named if isinstance(one, ModuleType)]
            named += [module[name] for module in modules for name in names & module.keys()]
            waiting += [one for one in named if callable(one)]
    return list(found.values())


def faults(claim):
    reached = reached_from(claim.measure)
    called = {one for one in reached if isinstance(one, Condition)}
    up_front = {one for one in claim.conditions if isinstance(claim, RunClaim) and not one.late}
    testable = {one for one in claim.conditions if one.test}
    return [
        *(f"{one.__name__} outside a condition" for one in WAYS_OUT if one in reached),
        *(f"not printed: {one.says}" for one in called if one.says not in claim.needs),
        *(f"never tested: {one.says}" for one in testable - called - up_front),
    ]


@pytest.mark.parametrize("claim", (CLAIMS | ERRATA).values(), ids=lambda claim: claim.id)
def test_a_claim_prints_just_the_conditions_that_can_set_it_aside(claim):
    assert faults(claim) == []


def _through_a_helper(run):
    require(run.trace.size > 1, "it needs two points")


def bare(run):
    _through_a_helper(run)
    yield measures.labels(run, 1)


def unlisted(run):
    rising_width(run)
    yield measures.labels(run, 1)


def skipping(run):
    yield Skipped("labels", "it needs two points")


def test_each_way_of_hiding_a_condition_is_noticed():
    lemma = bounds.claim("stage-logdet")
    assert faults(replace(lemma, measure=bare)) == ["require outside a condition"]
    assert faults(replace(lemma, measure=skipping)) == ["Skipped outside a condition"]
    assert faults(replace(lemma, measure=unlisted)) == [f"not printed: {rising_width.says}"]
    (fault,) = faults(replace(lemma, conditions=(algorithm_1.small_threshold,)))
    assert fault.startswith("never tested")


@pytest.mark.parametrize("number", [11, 12, 19, 20])
def test_the_totals_say_that_the_width_must_not_fall(number, capsys, monkeypatch):
    monkeypatch.setattr("bounds.claims.vacuity.POWERS", [4])  # one small size is enough here
    assert main(["claims", f"theorem-{number}"]) == 0
    assert "the width K_l does not fall with l" in capsys.readouterr().out


def test_theorem_11_is_false_without_that_condition():
    pool = np.append(np.ones(5000), [0, 0])[:, None]
    trace = reference.fast.run_linear(pool, [1] * 5002, width=lambda n: 100 if n == 1 else 1.5)
    theorem = bounds.claim("theorem-11")
    (row,) = theorem.evaluate(trace, pool)
    assert (row.status, "does not fall" in row.reason) == ("not-applicable", True)
    others = tuple(one for one in theorem.conditions if one is not rising_width)
    (row,) = replace(theorem, conditions=others).evaluate(trace, pool)
    assert (row.status, row.observed, round(row.bound)) == ("violated", 5000, 688)

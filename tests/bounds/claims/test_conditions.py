"""A claim is set aside only for a condition that it prints, and tests each that it prints."""

import ast
import inspect
import textwrap
from dataclasses import replace
from types import FunctionType

import numpy as np
import pytest

import bounds
import reference
from bounds.catalogue import CLAIMS, ERRATA
from bounds.claims.claim import Check, Claim, UnmetError, require, sentence, set_aside, why_unmet
from bounds.commands.entry import main
from bounds.paper.conditions import rising_width
from bounds.paper.linear_labels import small_threshold


def value_of(node, function):
    """What a name, or a dotted one, means at the top of the function's module."""
    if isinstance(node, ast.Attribute):
        return getattr(value_of(node.value, function), node.attr, None)
    return function.__globals__.get(node.id) if isinstance(node, ast.Name) else None


def ways_out(function, seen):
    """Each condition that a function or its helpers test, and a sentence for any other way out."""
    seen.add(function)
    nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]))
    named = [value_of(node, function) for node in nodes]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    tests = [one for one in calls if value_of(one.func, function) in (require, why_unmet)]
    tested = [value_of(call.args[0], function) for call in tests]
    yield from tested
    keywords = {keyword.arg for call in calls for keyword in call.keywords}
    if any(one is UnmetError for one in named):
        yield "an error outside a condition"
    if ("unmet" in keywords or any(one is set_aside for one in named)) and not tested:
        yield "a check set aside without a condition"
    for value in named:
        helper = inspect.unwrap(value) if callable(value) else None
        home = isinstance(helper, FunctionType) and helper.__module__
        is_ours = home and home.startswith(("bounds.", __name__)) and home != Claim.__module__
        if is_ours and helper not in seen and value not in tested:
            yield from ways_out(helper, seen)


def faults(claim):
    printed = {one for one in claim.conditions + claim.late_conditions if callable(one)}
    # A printed condition may give a reason of its own, so its source is not searched.
    found = set(ways_out(claim.measure, seen=set(printed)))
    tested = {one for one in found if callable(one)}
    up_front = set(claim.conditions) if claim.takes_run else set()
    return [
        *(found - tested),
        *(f"not printed: {sentence(one)}" for one in tested - printed),
        *(f"never tested: {sentence(one)}" for one in printed - tested - up_front),
    ]


@pytest.mark.parametrize("claim", (CLAIMS | ERRATA).values(), ids=lambda claim: claim.id)
def test_a_claim_prints_just_the_conditions_that_can_set_it_aside(claim):
    assert faults(claim) == []
    assert all(claim.needs)


def _through_a_helper(run):
    raise UnmetError("it needs two points")


def bare(run):
    _through_a_helper(run)
    yield Check("labels", run.N, 1)


def unlisted(run):
    require(rising_width, run)
    yield Check("labels", run.N, 1)


def skipping(run):
    yield set_aside("labels", "it needs two points")


def test_each_way_of_hiding_a_condition_is_noticed():
    lemma = bounds.claim("stage-logdet")
    assert faults(replace(lemma, measure=bare)) == ["an error outside a condition"]
    assert faults(replace(lemma, measure=skipping)) == ["a check set aside without a condition"]
    assert faults(replace(lemma, measure=unlisted)) == [f"not printed: {sentence(rising_width)}"]
    (fault,) = faults(replace(lemma, late_conditions=(small_threshold,)))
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

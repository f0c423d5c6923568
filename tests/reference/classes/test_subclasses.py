"""Whatever a subclass or an instance overrides is followed everywhere, and the rest is judged."""

from dataclasses import replace
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

import bounds
import reference
from reference import FiniteClass, LinearClass, Problem, Truth, counted, fast, run_nonlinear
from reference.conformance import validate, validate_picks
from tests.examples import is_lively
from tests.released.test_second_release import STORED
from tests.subclasses import BASES, MIXINS, example

families = pytest.mark.parametrize("family", BASES)
SETTINGS = {"width": 1.5, "omega": 2}


def on_the_instance(family, member):
    """The same override, set on an object of the base class."""
    own, labels = example(family, member)
    plain = example(family, "nothing")[0]
    plain.__class__ = BASES[family]
    setattr(plain, member, getattr(own, member))
    return plain, labels


@families
@pytest.mark.parametrize("member", ["squared_diversity", "fit", "final_model"])
def test_the_judge_follows_an_override_and_says_so(family, member):
    own, labels = example(family, member)
    plain, patched = example(family, "nothing")[0], on_the_instance(family, member)[0]
    trace = run_nonlinear(own, labels, **SETTINGS)
    assert is_lively(trace)
    assert fast.run_nonlinear(patched, labels, **SETTINGS) == trace
    for function_class in (own, patched):
        assert member in " ".join(validate(trace, function_class).notes)
        assert validate(trace, function_class)
        assert not validate(run_nonlinear(plain, labels, **SETTINGS), function_class)
    assert not validate(trace, plain)


@families
@pytest.mark.parametrize("member", MIXINS)
def test_a_subclass_s_trace_from_the_release_is_judged(family, member):
    trace = reference.load_trace(STORED / f"subclasses/{family}-{member}.trace.json")
    assert validate(trace, example(family, member)[0])


def test_a_kernel_trace_conforms_whichever_of_two_tied_pivots_its_machine_took():
    # On a symmetric pool, this kernel's third pivot is one of the two points next to 0.
    x = np.linspace(-1, 1, 300)[:, None]
    labels = np.where(x[:, 0] + 0.2 * np.sin(5 * np.arange(300)) > 0.1, 1, -1)

    def favouring(side):
        def kernel(left, right):
            nudged = [1 + 1e-14 * (abs(rows - side / 299) < 1e-9) for rows in (left, right)]
            return np.exp(-((left - right.T) ** 2) / 2) * nudged[0] * nudged[1].T * (1 - 1e-13)

        return reference.KernelClass(x, kernel)

    here, there = favouring(1), favouring(-1)
    trace = run_nonlinear(there, labels, **SETTINGS)
    assert is_lively(trace)
    assert np.abs(here.features - there.features).max() > 0.1
    assert validate(trace, here)
    first = replace(trace.stages[0], weights=trace.stages[0].weights[::-1])
    assert validate(replace(trace, stages=(first, *trace.stages[1:])), here).rule == "fit"


@families
def test_picks_are_judged_by_the_class_s_own_diversity(family):
    own, plain = (example(family, member)[0] for member in ("squared_diversity", "nothing"))
    picks = reference.select(own, range(own.size), 0.1)
    assert validate_picks(own, picks, threshold=0.1)
    assert not validate_picks(plain, picks, threshold=0.1)
    with pytest.raises(ValueError, match="leave out ridge"):
        validate_picks(own, picks, ridge=2)


@families
@pytest.mark.parametrize("make", [example, on_the_instance])
def test_dim_is_that_of_the_class_s_own_diversity(family, make):
    own = make(family, "squared_diversity")[0].restrict(np.array([20, 120, 120, 170]))

    def total(order):
        return sum(own.squared_diversity(np.array(order[:n], int))[x] for n, x in enumerate(order))

    expected = max(map(total, permutations(range(4))))
    assert reference.diversity_dimension(own) == pytest.approx(expected)
    assert reference.ordering_sum(own, reference.widest_ordering(own)) == pytest.approx(expected)
    low, high = reference.diversity_dimension_bracket(own)
    assert 0 < low <= expected <= high


def test_equal_points_may_differ_in_a_diversity_of_one_s_own():
    own = LinearClass([[1.0], [1.0]])
    own.squared_diversity = lambda queried: np.array([0.1, 0.9]) / (1 + len(queried))
    assert reference.diversity_dimension(own) == pytest.approx(0.95)


def test_a_diversity_of_one_s_own_needs_its_own_bracket_or_a_number():
    class Forgetful(LinearClass):
        def squared_diversity(self, queried):
            return super().squared_diversity(queried[-300:])

    class Bracketed(Forgetful):
        def dimension_bracket(self):
            return 1, 30

    pool = reference.problems.linear(3000, 2).pool
    ordering = np.arange(3000)
    one_sum = sum(Forgetful(pool[: n + 1]).squared_diversity(ordering[:n])[n] for n in ordering)
    _, high = reference.diversity_dimension_bracket(Forgetful(pool))
    assert high >= one_sum > LinearClass(pool).dimension_bracket()[1]
    with pytest.raises(ValueError, match="write its dimension_bracket too, or give omega a number"):
        run_nonlinear(Forgetful(pool), np.ones(3000), width=1)
    assert run_nonlinear(Bracketed(pool[:50]), np.ones(50), width=1).omega == 30


@pytest.mark.parametrize("member", ["nothing", "fit", "final_model"])
def test_dim_stays_exact_if_the_diversity_is_left_alone(member):
    assert isinstance(reference.diversity_dimension(example("finite", member, 4)[0]), Fraction)


@pytest.mark.parametrize("member", MIXINS)
@pytest.mark.parametrize(("family", "width"), [("finite", "finite"), ("kernel", "narrow")])
def test_a_subclass_keeps_its_base_s_width(family, width, member):
    own, labels = example(family, member, 40)
    assert validate(run_nonlinear(own, labels, width=width, omega=2), own)


def test_what_is_not_overridden_is_still_judged_independently():
    own, labels = example("finite", "squared_diversity")
    trace = run_nonlinear(own, labels, **SETTINGS)
    wrong = replace(trace.stages[0], function=0)
    verdict = validate(replace(trace, stages=(wrong, *trace.stages[1:])), own)
    assert "squared loss" in verdict.message


@pytest.mark.parametrize("member", ["squared_diversity", "fit", "final_model"])
def test_counting_refuses_an_override_that_it_would_ignore(member):
    def drawn(member):
        own = example("finite", member, 5)[0]
        return counted.draw(100, Problem(function_class=own, truth=Truth(own.values[1])), [1] * 5)

    assert counted.run(drawn("nothing")).label_count
    with pytest.raises(ValueError, match="does not override"):
        drawn(member)


def test_a_saved_trace_predicts_by_its_weights_only_if_the_run_did(tmp_path):
    def saved(member):
        own, labels = example("linear", member)
        reference.save_trace(run_nonlinear(own, labels, **SETTINGS), tmp_path / "run.json")
        return reference.load_trace(tmp_path / "run.json").classifier

    assert saved("fit").predict([[0.5, 0]]).tolist() == [-1]
    with pytest.raises(ValueError, match="known only on its pool"):
        saved("final_model").predict([[0.5, 0]])


def test_the_eluder_bracket_is_the_table_s_alone():
    class Blind(FiniteClass):
        def squared_diversity(self, queried):
            return super().squared_diversity(queried) / 1000

    bracket = bounds.eluder_dimension_bracket(Blind(np.tri(51, 50, -1)), 0.5)
    assert (bracket.low, bracket.high) == (50, 50)

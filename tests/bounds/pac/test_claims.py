import inspect
from dataclasses import replace
from fractions import Fraction
from math import e, log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bounds.claims.claim import Claim
from bounds.claims.formula import Formula
from bounds.pac import conjunctions, finite, normal_forms, rectangles, universal
from bounds.pac.measuring import curves
from reference.pac import DNF, learn_cnf
from tests.reference.pac.formulas import literal_lists

MODULES = (finite, rectangles, conjunctions, universal, normal_forms)
CLAIMS = {
    one.id: one for module in MODULES for one in vars(module).values() if isinstance(one, Claim)
}

# What each formula is multiplied by to make it false at its claim's defaults.
TIGHTENED = {
    "pac-consistent": 0.44,
    "pac-consistent-sharp": 0.97,
    "pac-consistent-error": 0.94,
    "pac-consistent-size": 0.94,
    "pac-consistent-size-sharp": 0.995,
    "pac-hoeffding": 0.2,
    "pac-hoeffding-one-sided": 0.2,
    "pac-hoeffding-size": 0.5,
    "pac-uniform": 0.05,
    "pac-uniform-width": 0.8,
    "pac-uniform-width-one-sided": 0.8,
    "pac-uniform-size": 0.8,
    "pac-minimiser": 0.4,
    "pac-rectangles": 1e-5,
    "pac-rectangles-sharp": 1e-5,
    "pac-rectangles-size": 0.38,
    "pac-rectangles-size-sharp": 0.39,
    "pac-conjunctions": 1e-4,
    "pac-conjunctions-size": 0.41,
    "pac-universal": 1e-14,
    "pac-universal-size": 0.39,
    "pac-universal-floor": 1.000001,
    "pac-universal-necessary": 2.2,
    "pac-dnf": 1e-4,
    "pac-dnf-size": 0.3,
    "pac-cnf": 1e-8,
    "pac-cnf-size": 0.23,
    "pac-cnf-clauses": 0.14,
}


def statuses(report):
    return {row.status for row in report}


@pytest.mark.parametrize("claim_id", CLAIMS)
def test_each_claim_holds_at_its_defaults_and_says_something(claim_id):
    claim = CLAIMS[claim_id]
    report = claim.evaluate()
    assert claim_id.startswith("pac-")
    assert statuses(report) == {"holds"}
    assert all(row.observed > 0 and not row.vacuous for row in report)
    assert all(one.text and one.latex for one in claim.formulas)


@pytest.mark.parametrize(
    ("claim_id", "formula_id"),
    [(claim.id, one.id) for claim in CLAIMS.values() for one in claim.formulas],
)
def test_each_claim_fails_when_a_formula_of_it_is_tightened(monkeypatch, claim_id, formula_id):
    beside = inspect.getmodule(CLAIMS[claim_id].measure)
    [(name, formula)] = [
        (name, one)
        for name, one in vars(beside).items()
        if isinstance(one, Formula) and one.id == formula_id
    ]
    tightened = replace(formula, expression=formula.expression * TIGHTENED[formula_id])
    monkeypatch.setattr(beside, name, tightened)
    assert "violated" in statuses(CLAIMS[claim_id].evaluate())


@pytest.mark.parametrize(
    ("claim_id", "name", "wrong"),
    [
        ("pac-dnf", "learn_dnf", lambda x, y, terms: DNF(3, [[1, 2]])),
        ("pac-dnf-size", "learn_dnf", lambda x, y, terms: None),
        ("pac-cnf", "learn_cnf", lambda x, y, clause_size: learn_cnf(x[y], y[y], clause_size - 1)),
        ("pac-cnf-size", "learn_cnf", lambda x, y, clause_size: learn_cnf(x[1:], ~y[1:], 2)),
        ("pac-dnf-as-cnf-size", "learn_dnf_as_cnf", lambda x, y, terms: learn_cnf(x[y], y[y], 1)),
    ],
)
def test_a_wrong_learner_violates_its_claim(monkeypatch, claim_id, name, wrong):
    monkeypatch.setattr(normal_forms, name, wrong)
    assert statuses(CLAIMS[claim_id].evaluate()) == {"violated"}


@pytest.mark.parametrize(
    ("claim_id", "least_and_promised"),
    [
        ("pac-consistent-size", [(142, 149), (142, 142)]),
        ("pac-rectangles-size", [(83, 212), (83, 210)]),
        ("pac-conjunctions-size", [(63, 149)]),
        ("pac-universal-size", [(194, 483)]),
    ],
)
def test_the_slack_in_a_sample_size(claim_id, least_and_promised):
    rows = [row for row in CLAIMS[claim_id].evaluate() if row.quantity.startswith("least m")]
    assert [(row.observed, row.bound) for row in rows] == least_and_promised


def test_the_slack_in_hoeffding():
    row = CLAIMS["pac-hoeffding"].evaluate().rows[0]
    assert (round(row.observed, 9), round(row.bound, 9)) == (0.056887934, 0.270670566)


def test_three_terms_on_ten_variables():
    points = [[int(bit) for bit in f"{number:010b}"] for number in (1023, 800, 200, 30, 0, 341)]
    settings = {
        "variables": 10,
        "terms": [[1, 2], [3, 4], [-1, 9]],
        "distribution": dict.fromkeys(map(tuple, points), 1),
    }
    for claim_id, size in [("pac-dnf-size", 369), ("pac-dnf-as-cnf-size", 8080)]:
        row = CLAIMS[claim_id].evaluate(**settings).rows[0]
        assert (row.quantity, row.status) == (f"failure at m = {size}", "holds")


def percents(least, most):
    return st.integers(least, most).map(lambda count: Fraction(count, 100))


SETTINGS = {
    "hypotheses": st.integers(2, 10**6),
    "error": percents(41, 100),
    "best_error": percents(0, 30),
    "mass": percents(0, 100),
    "samples": st.integers(1, 300),
    "epsilon": percents(8, 40),
    "delta": percents(1, 99),
    "variables": st.just(2),
    "clause_size": st.integers(1, 5),
    "literals": literal_lists(2, 2),
    "terms": st.lists(literal_lists(2, 2), max_size=2),
    "clauses": st.lists(literal_lists(2, 2), max_size=2),
    "distribution": st.dictionaries(
        st.tuples(st.integers(0, 1), st.integers(0, 1)), st.integers(1, 9), min_size=1
    ),
}


@pytest.mark.parametrize("claim_id", CLAIMS)
@given(data=st.data())
def test_no_exact_probability_is_above_its_bound(claim_id, data):
    names = inspect.signature(CLAIMS[claim_id].measure).parameters
    settings = {name: SETTINGS[name] for name in names}
    if "variables" in names and "distribution" not in names and "floor" not in claim_id:
        settings["variables"] = st.integers(1, 6)
    report = CLAIMS[claim_id].evaluate(**data.draw(st.fixed_dictionaries(settings)))
    assert statuses(report) <= {"holds", "not-applicable"}


@pytest.mark.parametrize(
    ("claim_id", "settings"),
    [
        ("pac-consistent", {"error": 0.1}),
        ("pac-consistent-size", {"error": 0.05}),
        ("pac-consistent-error", {"samples": 5}),
        ("pac-uniform-width", {"samples": 1}),
        ("pac-minimiser", {"best_error": 0.9}),
        ("pac-conjunctions-any", {"variables": 10}),
        ("pac-universal-necessary", {"epsilon": 0.3, "delta": 0.2}),
    ],
)
def test_an_unmet_condition_is_not_a_pass(claim_id, settings):
    assert statuses(CLAIMS[claim_id].evaluate(**settings)) == {"not-applicable"}


@pytest.mark.parametrize("claim_id", CLAIMS)
@pytest.mark.parametrize("bad", [-1, "x"])
def test_bad_settings_are_refused(claim_id, bad):
    for name in inspect.signature(CLAIMS[claim_id].measure).parameters:
        with pytest.raises(ValueError, match=r"must|list|no literal"):
            CLAIMS[claim_id].evaluate(**{name: bad})


def test_a_bound_of_one_or_more_is_vacuous():
    assert all(row.vacuous for row in CLAIMS["pac-conjunctions"].evaluate(samples=100))


def test_a_bound_too_small_for_a_float_still_holds():
    report = CLAIMS["pac-hoeffding"].evaluate(samples=2000, epsilon=0.45)
    assert {(row.bound, row.status) for row in report} == {(0, "holds")}


def test_curves_follow_a_claim_over_sample_sizes():
    plain, sharp = curves(rectangles.rectangles, [50, 100], mass=0.25)
    assert (plain.quantity, sharp.quantity) == ("failure", "failure, sharp")
    assert plain.samples == (50, 100)
    assert plain.exact == sharp.exact == pytest.approx([0.189699677, 0.005325876], abs=1e-9)
    assert sharp.bound == pytest.approx([4 * 0.975**50, 4 * 0.975**100])
    assert curves(finite.consistent_error, [5, 149])[0].samples == (149,)


@pytest.mark.parametrize(
    ("formula", "values", "expected"),
    [
        (
            universal.necessary_size,
            {"variables": 3, "epsilon": 0.2, "delta": 0.05},
            7 * log(2),
        ),
        (universal.universal_bound, {"variables": 3, "samples": 10, "epsilon": 0.1}, 256 / e),
        (conjunctions.conjunctions_bound, {"variables": 3, "samples": 10, "epsilon": 0.1}, 27 / e),
        (
            normal_forms.dnf_bound,
            {"variables": 3, "terms": 2, "samples": 10, "epsilon": 0.1},
            729 / e,
        ),
        (normal_forms.cnf_bound, {"clauses": 5, "samples": 10, "epsilon": 0.1}, 32 / e),
        (rectangles.rectangles_bound, {"samples": 40, "epsilon": 0.1}, 4 / e),
        (finite.uniform_bound, {"log_size": log(5), "samples": 50, "epsilon": 0.1}, 10 / e),
        (finite.one_tail_bound, {"samples": 50, "epsilon": 0.1}, 1 / e),
        (finite.consistent_error_bound, {"log_size": 3, "samples": 8, "delta": 1 / e}, 1 / 2),
        (finite.one_sided_width_bound, {"log_size": 3, "samples": 8, "delta": 1 / e}, 1 / 2),
        (finite.minimiser_bound, {"log_size": 3, "samples": 32, "delta": 2 / e}, 1 / 2),
        (normal_forms.cnf_clauses_bound, {"variables": 10, "clause_size": 3}, 8000),
    ],
)
def test_no_formula_is_looser_than_stated(formula, values, expected):
    assert formula(**values) == pytest.approx(expected, rel=1e-14)

"""z3 proves each statement, and would not if the statement or the product's constant were wrong."""

from dataclasses import replace
from functools import cache

import pytest
import sympy
import z3
from sympy import E, Rational, log

import bounds
from bounds.claims.symbols import (
    ACCURACY,
    THRESHOLD,
    confidence,
    dimension,
    diversity_dimension,
    omega,
    regret,
    size,
    stages,
    width,
)
from bounds.ours import plausible
from bounds.paper import algebra, algorithm_1
from bounds.paper.linear_rates import most_stages
from tests.bounds.proofs import links, prover, rates
from tests.bounds.proofs.facts import FACTS, REWRITING
from tests.bounds.proofs.prover import Translation, verdict

PROOFS = [*links.PROOFS, *rates.PROOFS]
each_proof = pytest.mark.parametrize("state", PROOFS)


@cache
def stated(state):
    return state()


def example(proof):
    return {symbol: sympy.S(value, rational=True) for symbol, value in proof.at.items()}


@each_proof
def test_it_is_proved(state):
    proof = stated(state)
    assert verdict(proof, proof.shows) == "proved"


@each_proof
def test_its_false_neighbour_is_rejected(state):
    proof = stated(state)
    assert verdict(proof, proof.but_not) == "rejected"


@each_proof
def test_real_logarithms_meet_its_hypotheses_and_refute_its_neighbour(state):
    proof = stated(state)
    at = example(proof)
    assert all(value.is_positive for symbol, value in at.items() if symbol.is_positive)
    assert all(value.is_nonnegative for symbol, value in at.items() if symbol.is_nonnegative)
    for statement in [*proof.given, proof.shows]:
        assert statement.free_symbols, "sympy decided this before z3 saw it"
        assert statement.xreplace(at) is sympy.true
    assert proof.but_not.xreplace(at) is sympy.false


@each_proof
def test_the_translation_keeps_every_value(state):
    """With each variable at the value of what it stands for, z3's term has sympy's value."""
    proof, translate = stated(state), Translation()
    at = {symbol: value * Rational(102, 101) for symbol, value in example(proof).items()}
    relations = sympy.Tuple(*proof.given, proof.shows).atoms(sympy.Rel)
    terms = {side: translate(side) for relation in relations for side in relation.args}

    def value(term):
        return Rational(term.xreplace(at).evalf(30))

    values = [(variable, translate(value(term))) for term, variable in translate.variables.items()]
    for side, term in terms.items():
        found = z3.simplify(z3.substitute(term, *values)).as_fraction()
        assert float(found) == pytest.approx(float(value(side)), rel=1e-14), side


def test_the_proofs_cite_the_listed_facts_and_no_others():
    cited = {fact.name for state in PROOFS for fact in stated(state).using}
    assert cited == {fact.name for fact in FACTS if fact not in REWRITING}


def test_a_proof_is_rejected_without_its_facts():
    proof = replace(stated(links.inversion), using=[])
    assert verdict(proof, proof.shows) == "rejected"


def test_running_out_of_steps_is_no_verdict(monkeypatch):
    monkeypatch.setattr(prover, "RESOURCE_LIMIT", 100)
    proof = stated(links.inversion)
    with pytest.raises(RuntimeError, match="could not decide"):
        verdict(proof, proof.shows)


def test_what_has_no_sound_translation_is_refused():
    for term in [sympy.sin(width), sympy.Float(0.1) * width, links.bias**width]:
        with pytest.raises(TypeError):
            Translation()(term)


def times(formula, part=None):
    """A change that multiplies a formula, or one part of it, by a factor."""
    formula = bounds.formula(formula) if isinstance(formula, str) else formula

    def change(monkeypatch, factor):
        old = formula.expression if part is None else part
        new = formula.expression.xreplace({old: factor * old})
        assert new != formula.expression
        monkeypatch.setitem(vars(formula), "expression", new)

    return change


def times_result(name):
    def change(monkeypatch, factor):
        function = getattr(algebra, name)
        monkeypatch.setattr(algebra, name, lambda *given: factor * function(*given))

    return change


def times_coefficient(position):
    def change(monkeypatch, factor, parabola=plausible.parabola):
        def changed(lead, scale):
            coefficients = list(parabola(lead, scale))
            coefficients[position] *= factor
            return coefficients

        monkeypatch.setattr(plausible, "parabola", changed)

    return change


LESS, MORE = Rational(99, 100), Rational(101, 100)
# Each constant moves by 1%, the way that claims more. Theorem 28's 22 and 11 are rounded up from
# 64/3 and 32/3, so they move by 1/22.
CHANGES = {
    "accuracy": (links.threshold_of_ridge, times(ACCURACY), LESS),
    "threshold, in Lemma 8": (links.threshold_of_ridge, times(THRESHOLD), MORE),
    "threshold, in Theorem 19": (links.sum_of_theorem_19, times(THRESHOLD), LESS),
    "Lemma 15": (links.threshold_of_class, times("lemma-15"), MORE),
    "gain": (links.picks_of_algorithm_1, times(algorithm_1.gain_of_a_pick), MORE),
    "least gain, in logarithm": (links.logarithm, times(algorithm_1.least_gain), MORE),
    "least gain, in inversion": (links.inversion, times(algorithm_1.least_gain), LESS),
    "most logdet": (links.inversion, times("stage-logdet"), MORE),
    "Lemma 10": (links.inversion, times("lemma-10"), LESS),
    "Lemma 18": (links.picks_of_algorithm_2, times("lemma-18"), LESS),
    "survivor": (links.survivors, times_result("survivor"), LESS),
    "stopping rule, in stopping": (links.stopping, times_result("fewest_to_go_on"), MORE),
    "stopping rule, in Lemma 13": (rates.lemma_13, times_result("fewest_to_go_on"), LESS),
    "Theorem 11": (links.sum_of_theorem_11, times("theorem-11"), LESS),
    "Theorem 12, 64": (links.sum_of_theorem_12, times("theorem-12", log(2**stages * width)), LESS),
    "Theorem 12, 1/2": (links.sum_of_theorem_12, times("theorem-12", 2 ** (stages - 1)), LESS),
    "Theorem 19": (links.sum_of_theorem_19, times("theorem-19"), LESS),
    "Theorem 20, 8": (links.sum_of_theorem_20, times("theorem-20", diversity_dimension), LESS),
    "Theorem 20, 1/2": (links.sum_of_theorem_20, times("theorem-20", omega), LESS),
    "margin-count": (rates.lemma_13, times("margin-count"), MORE),
    "Eq. 7": (rates.lemma_13, times("equation-7"), LESS),
    "Lemma 13": (rates.lemma_13, times("lemma-13"), LESS),
    "Lemma 13, 3 T": (
        rates.closed_form_of_lemma_13,
        times(most_stages, 3 * size / dimension),
        LESS,
    ),
    "Lemma 13, 3 log": (rates.closed_form_of_lemma_13, times(most_stages, confidence), LESS),
    "Lemma 21, 3 T": (
        rates.closed_form_of_lemma_21,
        times("lemma-21", 3 * size / (4 * omega)),
        LESS,
    ),
    "Lemma 21, 3 log": (rates.closed_form_of_lemma_21, times("lemma-21", confidence), LESS),
    "Lemma 27": (rates.theorem_28, times("lemma-27"), MORE),
    "Theorem 28, 4": (rates.theorem_28, times("theorem-28", regret), LESS),
    "Theorem 28, 22": (rates.theorem_28, times("theorem-28", confidence), Rational(21, 22)),
    "Theorem 28, 11": (
        rates.theorem_28,
        times("theorem-28", log(2 * E * size / dimension)),
        Rational(21, 22),
    ),
    "parabola, height": (rates.parabola, times_coefficient(0), LESS),
    "parabola, divisor": (rates.parabola, times_coefficient(2), MORE),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_constant_that_claims_more_breaks_its_proof(name, monkeypatch):
    state, change, factor = CHANGES[name]
    change(monkeypatch, factor)
    proof = state()
    assert verdict(proof, proof.shows) == "rejected"


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_a_constant_that_claims_less_does_not(name, monkeypatch):
    """So it is the constant's size that breaks a proof, and not an expression's new shape."""
    state, change, factor = CHANGES[name]
    change(monkeypatch, 1 / factor)
    proof = state()
    assert verdict(proof, proof.shows) == "proved"


@pytest.mark.parametrize("factor", [LESS, MORE])
@pytest.mark.parametrize(
    ("state", "change"),
    [
        (links.picks_of_algorithm_1, times("stage-logdet-low")),
        (rates.parabola, times_coefficient(1)),
    ],
    ids=["least logdet", "parabola, slope"],
)
def test_some_constants_may_move_neither_way(state, change, factor, monkeypatch):
    change(monkeypatch, factor)
    proof = state()
    assert verdict(proof, proof.shows) == "rejected"


def test_lemma_21_as_printed_is_rejected_and_false(monkeypatch):
    """The paper has 2 + log2 where 3 + log2 is needed (erratum-3)."""
    formula = bounds.formula("lemma-21")
    (by_noise,) = (one for one in formula.expression.atoms(sympy.Add) if 3 in one.args)
    monkeypatch.setitem(
        vars(formula), "expression", formula.expression.subs(by_noise, by_noise - 1)
    )
    proof = rates.closed_form_of_lemma_21()
    assert verdict(proof, proof.shows) == "rejected"
    assert proof.shows.xreplace(example(proof)) is sympy.false

"""z3 proves each statement, and would not if the statement or the product's constant were wrong."""

from dataclasses import replace
from functools import cache

import pytest
import sympy
import z3
from sympy import E, Rational, log

import bounds
from bounds.claims.letters import RANGES, symbols
from bounds.claims.widths import accuracy, threshold
from bounds.ours import plausible
from bounds.paper import conditions, linear_labels
from bounds.paper.linear_rates import most_stages
from bounds.proofs import algebra, labels
from tests.bounds.proofs import links, prover, rates
from tests.bounds.proofs.facts import FACTS, REWRITING
from tests.bounds.proofs.prover import Translation, verdict
from tests.bounds.proofs.rates import confidence

T, d, Dim, omega, R, L, K = symbols("T d Dim omega R L K")
PROOFS = [*links.PROOFS, *rates.PROOFS]
each_proof = pytest.mark.parametrize("state", PROOFS)


@cache
def stated(state):
    return state()


def is_rejected(state):
    proof = state()
    return verdict(proof, proof.shows) == "rejected"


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
    for term in [sympy.sin(K), sympy.Float(0.1) * K, links.bias**K]:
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


LESS, MORE, HALF = Rational(99, 100), Rational(101, 100), Rational(1, 2)
# Each constant moves by 1%, the way that claims more. Theorem 28's 22 and 11 are rounded up from
# 64/3 and 32/3, so they move by 1/22. Chernoff's form is loose, so it is halved.
CHANGES = {
    "accuracy": (links.threshold_of_ridge, times(accuracy), LESS),
    "threshold, in Lemma 8": (links.threshold_of_ridge, times(threshold), MORE),
    "threshold, in Theorem 19": (links.sum_of_theorem_19, times(threshold), LESS),
    "noise": (links.threshold_of_ridge, times_result("most_noise"), MORE),
    "Lemma 15": (links.threshold_of_class, times("lemma-15"), MORE),
    "gain": (links.picks_of_algorithm_1, times(labels.gain_of_a_pick), MORE),
    "least gain, in logarithm": (links.logarithm, times(labels.least_gain), MORE),
    "least gain, in inversion": (links.inversion, times(labels.least_gain), LESS),
    "most logdet": (links.inversion, times("stage-logdet"), MORE),
    "Lemma 10": (links.inversion, times("lemma-10"), LESS),
    "Lemma 18": (links.picks_of_algorithm_2, times("lemma-18"), LESS),
    "survivor": (links.survivors, times_result("survivor"), LESS),
    "stopping rule, in stopping": (links.stopping, times_result("fewest_to_go_on"), MORE),
    "stopping rule, in Lemma 13": (rates.lemma_13, times_result("fewest_to_go_on"), LESS),
    "Theorem 11": (links.sum_of_theorem_11, times("theorem-11"), LESS),
    "Theorem 12, 64": (links.sum_of_theorem_12, times("theorem-12", log(2**L * K)), LESS),
    "Theorem 12, 1/2": (links.sum_of_theorem_12, times("theorem-12", 2 ** (L - 1)), LESS),
    "Theorem 19": (links.sum_of_theorem_19, times("theorem-19"), LESS),
    "Theorem 20, 8": (links.sum_of_theorem_20, times("theorem-20", Dim), LESS),
    "Theorem 20, 1/2": (links.sum_of_theorem_20, times("theorem-20", omega), LESS),
    "margin-count": (rates.lemma_13, times("margin-count"), MORE),
    "Eq. 7": (rates.lemma_13, times("equation-7"), LESS),
    "Lemma 13": (rates.lemma_13, times("lemma-13"), LESS),
    "Lemma 13, 3 T": (
        rates.closed_form_of_lemma_13,
        times(most_stages, 3 * T / d),
        LESS,
    ),
    "Lemma 13, 3 log": (rates.closed_form_of_lemma_13, times(most_stages, confidence), LESS),
    "Lemma 21, 3 T": (
        rates.closed_form_of_lemma_21,
        times("lemma-21", 3 * T / (4 * omega)),
        LESS,
    ),
    "Lemma 21, 3 log": (rates.closed_form_of_lemma_21, times("lemma-21", confidence), LESS),
    "Chernoff's form, in the first step": (rates.chernoff, times_result("risk_by_chernoff"), HALF),
    "Chernoff's form, in the second step": (
        rates.theorem_28,
        times_result("risk_by_chernoff"),
        MORE,
    ),
    "Lemma 27": (rates.theorem_28, times("lemma-27"), MORE),
    "Theorem 28, 4": (rates.theorem_28, times("theorem-28", R), LESS),
    "Theorem 28, 22": (rates.theorem_28, times("theorem-28", confidence), Rational(21, 22)),
    "Theorem 28, 11": (
        rates.theorem_28,
        times("theorem-28", log(2 * E * T / d)),
        Rational(21, 22),
    ),
    "parabola, height": (rates.parabola, times_coefficient(0), LESS),
    "parabola, divisor": (rates.parabola, times_coefficient(2), MORE),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_constant_that_claims_more_breaks_its_proof(name, monkeypatch):
    state, change, factor = CHANGES[name]
    change(monkeypatch, factor)
    assert is_rejected(state)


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
    assert is_rejected(state)


def test_a_threshold_1_percent_larger_breaks_lemma_10(monkeypatch):
    monkeypatch.setattr(linear_labels, "LARGEST_THRESHOLD", MORE * linear_labels.LARGEST_THRESHOLD)
    assert is_rejected(links.inversion)


SUMS = {
    "theorem-11": links.sum_of_theorem_11,
    "theorem-12": links.sum_of_theorem_12,
    "theorem-19": links.sum_of_theorem_19,
    "theorem-20": links.sum_of_theorem_20,
}


@pytest.mark.parametrize("state", SUMS.values())
def test_a_width_that_may_fall_by_1_percent_breaks_each_sum(state, monkeypatch):
    monkeypatch.setattr(conditions, "does_not_fall", lambda width, later: later >= LESS * width)
    assert is_rejected(state)


@pytest.mark.parametrize(
    ("claim_id", "condition", "state"),
    [
        *((claim_id, conditions.rising_width, state) for claim_id, state in SUMS.items()),
        ("lemma-10", linear_labels.small_threshold, links.inversion),
        ("theorem-11", linear_labels.small_first_threshold, links.sum_of_theorem_11),
        ("theorem-12", linear_labels.small_first_threshold, links.sum_of_theorem_12),
        ("corollary-14", conditions.enough_points, rates.closed_form_of_lemma_13),
        ("theorem-28", conditions.enough_points, rates.theorem_28),
    ],
)
def test_a_claim_that_drops_a_condition_breaks_its_proof(claim_id, condition, state, monkeypatch):
    fields = vars(bounds.claim(claim_id))
    for name in ("conditions", "late_conditions"):
        monkeypatch.setitem(fields, name, tuple(one for one in fields[name] if one != condition))
    assert is_rejected(state)


@pytest.mark.parametrize(
    ("keyword", "state"), [("epsilon0", rates.lemma_13), ("delta_prime", rates.theorem_28)]
)
def test_a_wider_range_breaks_a_proof(keyword, state, monkeypatch):
    monkeypatch.setitem(RANGES, keyword, "(0, 4]")
    assert is_rejected(state)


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

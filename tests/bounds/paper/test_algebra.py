"""The steps of the proofs, which sympy verifies, and what else explains a claim."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from sympy import Max, Min, Rational, floor, log, oo

import bounds
import reference
from bounds.catalogue import CLAIMS, FORMULAS
from bounds.claims.letters import symbols
from bounds.claims.vacuity import non_vacuous_from
from bounds.commands.entry import main
from bounds.paper import capacity, general_rates, linear_risk
from bounds.paper.general_rates import corollary_22_regret, lemma_21_bound, theorem_3_bound
from bounds.paper.linear_rates import inverse_critical_margin, most_stages
from bounds.paper.linear_risk import theorem_28_bound
from bounds.proofs import identities
from bounds.proofs.algebra import stages_to_reach

alpha, delta_prime, epsilon0, margin = symbols("alpha delta_prime eps0 eps")
dimension, omega, regret, size = symbols("d omega R T")


@pytest.mark.parametrize("claim_id", identities.IDENTITIES)
def test_every_step_is_verified(claim_id):
    assert claim_id in CLAIMS
    assert set(identities.verified(claim_id).values()) == {True}


def spoil(monkeypatch, module, name):
    formula = getattr(module, name)
    wrong = replace(formula, expression=formula.expression * Rational(101, 100))
    monkeypatch.setattr(module, name, wrong)


@pytest.mark.parametrize(
    ("claim_id", "module", "name"),
    [
        ("theorem-12", identities, "theorem_12_bound"),
        ("lemma-23", capacity, "rate_of_dimension"),
        ("lemma-13", identities, "equation_7"),
        ("remark-4", linear_risk, "rate_of_labels"),
        ("lemma-16", identities, "lemma_15_bound"),
        ("theorem-19", identities, "lemma_18_bound"),
        ("theorem-3", general_rates, "remark_5_rate"),
    ],
)
def test_a_formula_that_is_one_percent_off_fails_a_step(claim_id, module, name, monkeypatch):
    spoil(monkeypatch, module, name)
    assert not all(identities.verified(claim_id).values())


def test_so_does_a_rate_of_theorem_1(monkeypatch):
    labels, *others = linear_risk.RATES
    wrong = replace(labels, expression=labels.expression * Rational(101, 100))
    monkeypatch.setattr(linear_risk, "RATES", (wrong, *others))
    assert not all(identities.verified("theorem-1").values())


def test_the_command_runs_the_steps(monkeypatch, capsys):
    monkeypatch.setattr("bounds.claims.vacuity.POWERS", [4])  # one small size is enough here
    assert main(["claims", "theorem-11", "--json"]) == 0
    assert [step["verified"] for step in json.loads(capsys.readouterr().out)["steps"]] == [True]
    spoil(monkeypatch, identities, "theorem_11_bound")
    assert main(["claims", "theorem-11"]) == 1
    assert "FAILED: Lemma 10" in capsys.readouterr().out


def test_the_size_from_which_a_bound_bites_is_that_of_its_formula():
    def is_vacuous(size):
        known = {"size": size, "dimension": 2, "alpha": 2, "epsilon0": 1, "delta_prime": 0.05}
        width = bounds.formula("width-linear")(stage=most_stages(**known), size=size, delta=0.05)
        return bounds.formula("corollary-14")(width=width, **known) >= size

    found = non_vacuous_from(CLAIMS["corollary-14"])["labels"]
    assert found["alpha = 2"] == 10 * max(filter(is_vacuous, (10**power for power in range(1, 16))))
    assert found["alpha = 1"] is None


@pytest.mark.parametrize(
    "values",
    [(1, 10**6, 1, 1), (3, 50, 0, 1), (2, 10**9, 4, 0.01), (5, 10**4, 30, 0.9), (7, 3, 1, 1)],
)
def test_the_stage_bounds_are_where_survivors_reach_the_critical_margin(values):
    known = {
        **dict(zip((dimension, size, alpha, epsilon0), values, strict=True)),
        delta_prime: Rational(1, 20),
    }
    by_rule = 2 + log(size / dimension, 4)  # d 4^(L-2) <= T
    for formula, units, least in [(most_stages, 1, -oo), (lemma_21_bound, 2, 1)]:
        critical = 1 / inverse_critical_margin(units**2 * dimension, size, alpha, delta_prime)
        by_noise = stages_to_reach(units).subs(margin, Min(critical, epsilon0).subs(known))
        expected = floor(Min(by_noise, Max(least, by_rule.subs(known))).evalf())
        assert formula.expression.subs(omega, dimension).subs(known).evalf() == pytest.approx(
            expected
        )


def test_theorem_3_pays_for_a_mistake_what_it_adds_to_the_risk():
    # One point with f* = 0.9, labelled -1: the chance of error is 0.9 where it could be 0.1.
    problem = reference.Problem(
        function_class=reference.FiniteClass([[0.9]]), truth=reference.Truth([0.9])
    )
    trace = reference.run_nonlinear(problem.function_class, [1], empty_stage="repaired")
    mistaken = replace(trace, predictions=np.array([-1]))
    row, _ = bounds.claim("theorem-20").evaluate(mistaken, problem)
    risk_per_regret = (0.9 - 0.1) / row.observed

    known = {"size": 500, "omega": 3, "alpha": 1, "epsilon0": 1, "delta_prime": 0.1, "width": 2}

    def rise_with_dim(formula, **more):
        low, high = (formula(diversity_dimension=dim, **known, **more) for dim in (1, 2))
        return high - low

    added_risk = risk_per_regret * rise_with_dim(corollary_22_regret)
    price = theorem_28_bound.expression.diff(regret).subs(size, known["size"])
    assert rise_with_dim(theorem_3_bound, pseudo_dimension=7) == pytest.approx(
        float(price * added_risk)
    )


def test_theorem_3_by_hand():
    # T = omega allows L = 2, so R = 2^5 * 3^2 * 5 + 2 * 8 = 1456, which is 2912 in margins.
    # V = 2 gives (8 e)^2 labellings of 16 points, and log(1/delta') = 1.
    found = theorem_3_bound(
        size=8,
        omega=8,
        width=3,
        diversity_dimension=5,
        pseudo_dimension=2,
        alpha=1,
        epsilon0=1,
        delta_prime=1 / math.e,
    )
    assert found == pytest.approx((11_648 + 22 + 22 + 11 * math.log(64)) / 8, rel=1e-12)


@pytest.mark.parametrize("beta", [0, 0.5, 2, 7])
def test_the_rate_of_dim_is_that_of_lemma_23_at_the_best_eta_on_a_grid(beta):
    size, etas = 1e300, np.linspace(1, 6, 501)
    eluder = size ** np.minimum(beta / (2 * etas), 0.9)
    found = capacity.lemma_23_bound.on_arrays(size=size, eta=etas, eluder_dimension=eluder).min()
    rate = FORMULAS["rate-dimension"](beta=beta)
    assert rate <= np.log(found) / np.log(size) <= rate + 0.021  # log^2 T is T^0.02 here

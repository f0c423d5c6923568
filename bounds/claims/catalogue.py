"""Every claim and formula, by id."""

from collections.abc import Mapping
from difflib import get_close_matches
from types import ModuleType
from typing import Any, TypeVar

from bounds.claims import (
    class_claims,
    distribution_claims,
    errata,
    linear_runs,
    nonlinear_runs,
    pac_classes,
    pac_finite,
    pac_normal_forms,
    walk,
)
from bounds.claims.framework import Claim
from bounds.claims.observation import Run
from bounds.claims.report import Report
from bounds.claims.run_claims import DELTA_PRIME, RunClaim
from bounds.formulas import rates
from bounds.formulas.expressions import Formula
from reference.active.trace import Trace

Entry = TypeVar("Entry", Claim, Formula)


def _defined_in(kind: type[Entry], *modules: ModuleType) -> dict[str, Entry]:
    values = (value for module in modules for value in vars(module).values())
    return {value.id: value for value in values if isinstance(value, kind)}


_PAPER = (linear_runs, nonlinear_runs, class_claims, distribution_claims)
CLAIMS = _defined_in(Claim, *_PAPER, pac_finite, pac_classes, pac_normal_forms, walk)
ERRATA = _defined_in(Claim, errata)
FORMULAS = {one.id: one for owner in CLAIMS.values() for one in owner.formulas}
FORMULAS |= _defined_in(Formula, rates)


def check(trace: Trace, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
    """Hold a run against every claim about runs.

    problem: a `Problem`, or a bare pool or function class; without a truth only sure claims apply.
    delta_prime: the chance of failure allowed to each claim about how the pool was drawn.
    """
    run = Run(trace, problem, delta_prime)
    about_runs = [one for one in CLAIMS.values() if isinstance(one, RunClaim)]
    return Report(tuple(row for one in about_runs for row in one.rows(run)))


def claim(id: str) -> Claim:
    """The claim with this id, such as "lemma-10"; or an erratum, such as "erratum-1"."""
    if id in FORMULAS and id not in CLAIMS:
        raise ValueError(f"{id} is no claim but a formula, {FORMULAS[id]}; see bounds.formula")
    return _look_up(id, "claim", CLAIMS | ERRATA)


def formula(id: str) -> Formula:
    """A bound without a run: `formula("lemma-10")(dimension=3, threshold=0.08)`."""
    if id in CLAIMS and id not in FORMULAS:
        others = ", ".join(one.id for one in CLAIMS[id].formulas) or "none"
        raise ValueError(f"claim {id!r} has no formula of that id; its formulas: {others}")
    return _look_up(id, "formula", FORMULAS)


def _look_up(id: str, noun: str, entries: Mapping[str, Entry]) -> Entry:
    if id not in entries:
        close = get_close_matches(str(id).lower(), entries)
        hint = f"did you mean {' or '.join(close)}? " if close else ""
        raise ValueError(f"there is no {noun} {id!r}; {hint}'poolproof claims' lists them")
    return entries[id]

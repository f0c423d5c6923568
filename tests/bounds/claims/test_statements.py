"""A claim's docstring carries its statement, how it was printed, and what its proof uses."""

import inspect
from graphlib import TopologicalSorter

import pytest

from bounds.catalogue import CLAIMS, ERRATA
from bounds.claims.claim import paragraphs

PAPER = [claim for claim in CLAIMS.values() if ".paper." in claim.measure.__module__]
SCREEN = 40  # lines


def test_every_claim_of_the_paper_says_what_is_printed_and_what_it_needs():
    assert [claim.id for claim in PAPER if not (claim.printed and claim.needs)] == []


@pytest.mark.parametrize("claim", (CLAIMS | ERRATA).values(), ids=lambda claim: claim.id)
def test_no_paragraph_of_a_docstring_is_lost_to_a_misspelt_opening(claim):
    statement, *others = paragraphs(claim.measure)
    assert statement.endswith(".")
    assert len(others) == bool(claim.printed) + bool(claim.uses)


def test_every_proof_rests_on_claims_without_a_circle():
    assert CLAIMS["theorem-12"].uses == ("lemma-9", "lemma-10", "final-model")
    for claims in (PAPER, CLAIMS.values()):
        order = TopologicalSorter({claim.id: claim.uses for claim in claims}).static_order()
        assert set(order) == {claim.id for claim in claims}


@pytest.mark.parametrize(
    "claim_id", ["lemma-10", "lemma-18", "theorem-11", "theorem-12", "theorem-19", "theorem-20"]
)
def test_a_main_result_fits_on_one_screen(claim_id):
    """From its formula, through its conditions and statement, to the checks that it yields."""
    measure = CLAIMS[claim_id].measure
    source, own = inspect.getsource(inspect.getmodule(measure)), inspect.getsource(measure)
    screen = source[source.index(f'@formula("{claim_id}"') : source.index(own) + len(own)]
    assert all(part in screen for part in ("needs=[", "As printed: ", "yield "))
    assert len(screen.splitlines()) <= SCREEN

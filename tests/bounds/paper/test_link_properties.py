"""Every link of every proof on drawn runs, which must come close enough to notice a wrong one."""

from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import Phase, given, settings, target

import bounds
from bounds.catalogue import CLAIMS
from bounds.claims.claim import UnmetError
from bounds.claims.proof import name_of
from bounds.claims.run import view
from bounds.paper.conditions import guaranteed_width
from bounds.proofs.chains import CHAINS, explained
from tests.bounds.paper.drawn_cells import RUNS, tight_runs
from tests.examples import is_lively

# The sure and on-E links hold at any width, and only a small one takes a small pool past stage 1.
PROVED = [
    replace(claim, conditions=tuple(one for one in claim.conditions if one != guaranteed_width))
    for claim in CLAIMS.values()
    if claim.id in CHAINS
]
LIKELY = {"noise", "narrow-width", "sample"}
# Two links cannot come within 10%. With eps_l <= 1/3, (eps^2/2)/log(1 + eps^2) is at most 0.5273.
# And the first three links of Lemma 10 keep T_l/d under 33.7, which holds the last to 0.807;
# the longest stage that we have found, of 21 picks, reaches 0.70.
OUT_OF_REACH = {"logarithm": (0.527, 0.5273), "inversion": (0.70, 0.807)}
CLOSE = 0.9  # the ratio that every other link must reach
HALVED = ["lemma-10", "lemma-18", "theorem-11", "theorem-12", "theorem-19", "theorem-20"]


def explanations(trace, problem):
    run = view(trace, problem, 0.05)
    for claim in PROVED:
        with suppress(UnmetError):
            yield explained(claim, run)


def check_links(trace, problem, closest):
    for found in explanations(trace, problem):
        assert found.ok, f"{found}\n{problem}"
        if all(link.status == "holds" for link in found):
            values = [found.observed, *(link.value for link in found)]
            assert all(a <= b * (1 + 1e-8) + 1e-14 for a, b in pairwise(values)), str(found)
        for link in found:
            if link.status == "holds":
                key = found.claim, link.id
                closest[key] = max(closest.get(key, 0), link.closest)


def search(algorithm, **changes):
    closest, tally = {}, Counter()
    for runs in RUNS[algorithm].values():

        @settings(max_examples=2 * settings().max_examples // len(RUNS[algorithm]), **changes)
        @given(runs)
        def no_link_is_violated(run):
            here = {}
            check_links(*run, here)
            tally.update(runs=1, lively=is_lively(run[0]))
            closest.update({key: max(closest.get(key, 0), here[key]) for key in here})
            target(float(sum(here.values())))

        no_link_is_violated()
    return closest, tally


@pytest.mark.parametrize("algorithm", RUNS)
def test_no_link_is_violated_and_each_comes_close_to_equality(algorithm):
    closest, tally = search(algorithm)
    for run in tight_runs(algorithm):
        check_links(*run, closest)
    assert tally["lively"] >= tally["runs"] / 5
    for claim in PROVED:
        _, cases = CHAINS[claim.id]
        links = {name_of(link) for chain in cases.values() for link in chain}
        for link in links - LIKELY if claim.about == algorithm else ():
            least, most = OUT_OF_REACH.get(link, (CLOSE, 1))
            assert least <= closest[claim.id, link] <= most, (claim.id, link)


@contextmanager
def halved(formula):
    """With half its leading constant. The claims and links hold this very object."""
    terms = formula.expression.as_ordered_terms()
    leading = max(terms, key=lambda term: len(term.free_symbols))
    before = dict(vars(formula))
    vars(formula).pop("_precise", None)
    vars(formula)["expression"] = formula.expression - leading / 2
    try:
        yield
    finally:
        vars(formula).clear()
        vars(formula).update(before)


@pytest.mark.parametrize("claim_id", HALVED)
def test_the_property_fails_if_a_leading_constant_is_halved(claim_id):
    quickly = {"phases": [Phase.generate], "report_multiple_bugs": False}
    with halved(bounds.formula(claim_id)), pytest.raises(AssertionError, match="VIOLATED") as error:
        search(bounds.claim(claim_id).about, **quickly)
    assert str(error.value).startswith(claim_id)

"""Learning a k-term DNF by a k-term DNF. Unless RP = NP, no learner does this efficiently."""

from itertools import compress
from typing import Any

from reference.pac.boolean import DNF, Literals, every_literal, some_term_holds, truth
from reference.pac.samples import as_bits, as_labels
from reference.support.inputs import as_whole_number
from reference.support.limits import refuse_above

MAX_TRIES = 50_000
MAX_CELLS_READ = 1_000_000_000


def learn_dnf(points: Any, labels: Any, terms: int) -> DNF | None:
    """A consistent DNF of at most `terms` (k) terms, or None if there is none.

    Some term must accept the first positive example that none accepts yet. So try each term in
    turn, delete from it the literals that the example falsifies, and go on unless the term now
    accepts a negative example. This misses no solution, and can take exponential time.
    """
    bits = as_bits(points)
    positive = as_labels(labels, len(bits))
    as_whole_number(terms, "terms")
    positives, negatives = bits[positive], bits[~positive]
    always_false = every_literal(bits.shape[1])

    tries = 0
    formulas: list[tuple[Literals, ...]] = [()]
    while formulas:
        formula = formulas.pop()
        missed = positives[~some_term_holds(formula, positives)]
        if len(missed) == 0:
            return DNF(bits.shape[1], formula)
        # Unused terms are all alike, so it is enough to try one of them.
        candidates = (*formula, always_false) if len(formula) < terms else formula
        for place, term in reversed(list(enumerate(candidates))):
            tries += 1
            _refuse_a_long_search(tries, bits.size)
            widened = tuple(compress(term, truth(term, missed[:1])[0]))
            if not some_term_holds((widened,), negatives).any():
                formulas.append((*formula[:place], widened, *formula[place + 1 :]))
    return None


def _refuse_a_long_search(tries: int, cells_for_each: int) -> None:
    instead = "use a smaller problem, or learn_dnf_as_cnf if a k-CNF will do"
    refuse_above(tries, MAX_TRIES, of="tries or more", instead=instead)
    refuse_above(tries * cells_for_each, MAX_CELLS_READ, of="cells read or more", instead=instead)

"""The best witness of each claim and quantity. As a program, searches for better ones."""

import argparse
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import bounds
from bounds.catalogue import CLAIMS
from bounds.search.climb import TRIES
from bounds.search.trials import Goal

FOLDER = Path(__file__).with_name("witnesses")


def _searchable():
    for claim in CLAIMS.values():
        with suppress(ValueError):
            Goal(claim, None).subjects()
            yield claim.id


SEARCHABLE = list(_searchable())


@cache
def witnesses():
    """In the catalogue's order, and the greedy one of a quantity first."""
    found = map(bounds.load_witness, FOLDER.glob("*.json"))
    return sorted(
        found, key=lambda one: (SEARCHABLE.index(one.claim), one.quantity, one.level != "greedy")
    )


def rows_of(witness):
    """The claim's own report on the witness, as a user gets it."""
    claim, problem = bounds.claim(witness.claim), witness.problem
    if witness.trace:
        return claim.evaluate(witness.trace, problem).rows
    return claim.evaluate(problem.function_class or problem.pool, **witness.arguments).rows


def _path(witness, level):
    quantity = re.sub(r"\W+", "-", witness.quantity).strip("-").lower()
    return FOLDER / f"{witness.claim}.{quantity}.{level}.json"


def keep_if_better(witness):
    """An admissible witness is of interest only if it is well past the greedy one."""
    rivals = {"greedy": 1 if witness.level == "greedy" else 1.02, witness.level: 1}
    paths = {_path(witness, level): lead for level, lead in rivals.items()}
    if all(
        witness.ratio > lead * bounds.load_witness(path).ratio
        for path, lead in paths.items()
        if path.exists()
    ):
        witness.save(_path(witness, witness.level))
    print(witness.level, repr(witness), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=SEARCHABLE)
    parser.add_argument("--levels", nargs="+", default=["greedy", "admissible"])
    parser.add_argument("--tries", type=int, default=TRIES)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for claim_id in given.ids:
        for level in given.levels:
            options = {"level": level, "tries": given.tries, "seed": given.seed}
            keep_if_better(best := bounds.worst_case(claim_id, **options))
            for quantity in sorted({row.quantity for row in rows_of(best)} - {best.quantity}):
                keep_if_better(bounds.worst_case(claim_id, quantity=quantity, **options))

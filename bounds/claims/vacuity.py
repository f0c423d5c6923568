"""From what T a claim about runs is better than the trivial bound, measured on counted pools."""

from dataclasses import replace
from functools import cache

from bounds.claims.claim import Claim
from bounds.claims.run import Run, view
from reference import counted

POWERS = range(15, 0, -1)
NOISES = {f"alpha = {alpha}": alpha for alpha in (0.5, 1, 2)}
METHOD = (
    "A bound is vacuous if it is no better than the trivial one. This was measured on one run at "
    "each power of ten up to 1e15. Algorithm 1 ran on counted.ladder with d = 2, and Algorithm 2 "
    "on counted.fan with empty_stage='repaired'. Both had rungs=4, eta=0.5, batch_size=100, seed "
    "0 and the paper's width. A claim about each stage counts as not vacuous if that is so in one "
    "stage."
)


@cache
def _run(algorithm: str, noise: str, power: int) -> Run:
    if algorithm == "nonlinear":
        problem, empty = counted.fan(10**power, alpha=NOISES[noise], rungs=4), "repaired"
    else:
        problem, empty = counted.ladder(10**power, 2, alpha=NOISES[noise], rungs=4), "paper"
    result = counted.run(problem, eta=0.5, batch_size=100, empty_stage=empty)
    # Only the bounds are read, so those for greedy picks may be worked out too.
    return view(replace(result, selection="greedy"), problem)


def non_vacuous_from(claim: Claim) -> dict[str, dict[str, int | None]]:
    """For each quantity and noise, the least T tried from which the bound is never vacuous."""
    found: dict[str, dict[str, int | None]] = {}
    algorithm = "nonlinear" if claim.about == "nonlinear" else "linear"
    for noise in NOISES:
        biting: set[str] | None = None
        for power in POWERS:
            rows = claim.rows(_run(algorithm, noise, power))
            measured = [row for row in rows if row.bound is not None]
            for row in measured:
                found.setdefault(row.quantity, dict.fromkeys(NOISES))
            here = {row.quantity for row in measured if not row.vacuous}
            if not (biting := here if biting is None else biting & here):
                break
            for quantity in biting:
                found[quantity][noise] = 10**power
    return found

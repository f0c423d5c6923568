"""Which links lead from each claim's observed quantity to its bound."""

from collections.abc import Sequence

from bounds.claims.claim import Claim
from bounds.claims.proof import Explanation, Link, explanation
from bounds.claims.run import Run
from bounds.proofs import fits, labels, regret, risk

_NARROW = "with width='narrow'"
_KERNEL = "for a kernel class"

# For each claim: the quantity, and its links in each case that has a proof of its own.
CHAINS: dict[str, tuple[str, dict[str, Sequence[Link]]]] = {
    "lemma-8": (
        "fit error",
        {"with the paper's width": fits.OF_RIDGE, _NARROW: fits.OF_NARROW_RIDGE},
    ),
    "lemma-10": ("stage length", {"": labels.OF_LEMMA_10}),
    "theorem-11": ("labels", {"": labels.OF_THEOREM_11}),
    "theorem-12": ("regret", {"": regret.OF_THEOREM_12}),
    "theorem-1": ("excess risk", {"": risk.OF_THEOREM_1}),
    "lemma-16": (
        "fit error",
        {
            "for any class but a kernel class": fits.OF_LEAST_SQUARES,
            _KERNEL: fits.OF_RIDGE,  # it is fitted by ridge regression, as in Lemma 8
            f"{_KERNEL} {_NARROW}": fits.OF_NARROW_RIDGE,
        },
    ),
    "lemma-18": ("stage length, by Dim(F, P)", {"": labels.OF_LEMMA_18}),
    "theorem-19": ("labels", {"": labels.OF_THEOREM_19}),
    "theorem-20": ("regret", {"": regret.OF_THEOREM_20}),
    "theorem-3": ("excess risk", {"": risk.OF_THEOREM_3}),
}


def explained(claim: Claim, run: Run, stage: int | None = None) -> Explanation:
    """The claim's proof, measured on the run. Raises an `UnmetError` if it does not apply."""
    quantity, cases = CHAINS[claim.id]
    case = [_KERNEL] * (run.class_name == "kernel") + [_NARROW] * (run.trace.width == "narrow")
    links = cases.get(" ".join(case)) or next(iter(cases.values()))
    return explanation(claim, quantity, links, run, stage)

"""Algorithm 1's mistakes are cheap, under any noise: Theorem 12."""

from sympy import log

from bounds.claims.claim import Checks, claim, of_algorithm_1
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.paper import observed
from bounds.paper.conditions import GOOD_EVENT, admissible, rising_width
from bounds.paper.linear_labels import small_first_threshold


@formula("theorem-12", "R", "legible")
def theorem_12_bound(d: Real, K: Real, L: Real) -> Real:
    return 64 * d * K**2 * 2**L * log(2**L * K) + d * 2 ** (L - 1)


@claim(
    "theorem-12",
    "on-E",
    theorem_12_bound,
    needs=[of_algorithm_1, *GOOD_EVENT, admissible, small_first_threshold, rising_width],
)
def theorem_12(run: Run) -> Checks:
    """The regret is at most 64 d K^2 2^L log(2^L K) + d 2^(L-1), where K is the last stage's width.
    The regret is the sum of |w*'x| over the wrongly labelled points.

    As printed: The same bound with no condition on the width, which the paper's would meet.

    Its proof uses lemma-9, lemma-10 and final-model.
    """
    yield observed.regret_within(run, theorem_12_bound(run.d, run.K, run.L))

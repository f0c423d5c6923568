"""Algorithm 2 asks for few labels, under any noise: Lemma 18 and Theorem 19.

Dim takes the place of d. It is often known only as a range, so `at_dim` takes a check as a function
of Dim, and narrows the range until that decides it.
"""

from bounds.claims.claim import Check, Checks, claim, of_algorithm_2
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run, StageView
from bounds.paper.conditions import admissible, rising_width
from bounds.paper.dim_ranges import at_dim


@formula("lemma-18", "T_l", "reconstructed")
def lemma_18_bound(Dim: Real, eps_l: Real) -> Real:
    return Dim / eps_l**2


@claim("lemma-18", "sure", lemma_18_bound, needs=[of_algorithm_2, admissible])
def lemma_18(run: Run) -> Checks:
    """A stage asks for at most Dim/eps_l^2 labels. Each pick adds more than eps_l^2 to Dim(F, Q_l),
    which is at most Dim(F, P).

    As printed: The same.
    """

    def length(Dim: float, stage: StageView, points: str) -> Check:
        quantity, bound = f"stage length, by Dim(F, {points})", lemma_18_bound(Dim, stage.eps)
        return Check(quantity, stage.labels, bound, stage.l, trivial=stage.available)

    for stage in run.stages:
        yield at_dim(run, length, stage, "Q_l", of=stage.queried)
        yield at_dim(run, length, stage, "P")


@formula("theorem-19", "N", "legible")
def theorem_19_bound(Dim: Real, K: Real, L: Real) -> Real:
    return 4 ** (L + 1) * K**2 * Dim / 3


@claim("theorem-19", "sure", theorem_19_bound, needs=[of_algorithm_2, admissible, rising_width])
def theorem_19(run: Run) -> Checks:
    """The number of labels is at most 4^(L+1) K^2 Dim/3, where K is the last stage's width.

    As printed: The same.

    Its proof uses lemma-18.
    """

    def labels(Dim: float) -> Check:
        return Check("labels", run.N, theorem_19_bound(Dim, run.K, run.L), trivial=run.T)

    yield at_dim(run, labels)

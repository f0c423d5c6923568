"""Algorithm 1 asks for few labels, under any noise: Lemma 10 and Theorem 11."""

from fractions import Fraction

from sympy import log

from bounds.claims.claim import Check, Checks, claim, of_algorithm_1, why_unmet
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run, StageView
from bounds.claims.widths import threshold
from bounds.paper import observed
from bounds.paper.conditions import admissible, rising_width

LARGEST_THRESHOLD = Fraction(1, 3)


def small_threshold(stage: StageView) -> bool:
    """the stage's threshold eps_l is at most 1/3"""
    return stage.eps <= LARGEST_THRESHOLD


@formula("lemma-10", "T_l", "reconstructed")
def lemma_10_bound(d: Real, eps_l: Real) -> Real:
    return 8 * d * log(1 / eps_l) / eps_l**2


@claim(
    "lemma-10",
    "sure",
    lemma_10_bound,
    threshold,
    needs=[of_algorithm_1, admissible],
    some_checks_need=[small_threshold],
)
def lemma_10(run: Run) -> Checks:
    """A stage asks for at most 8 d log(1/eps_l)/eps_l^2 labels, whatever the pool. Its threshold
    eps_l is 2^-l/K_l.

    As printed: The same bound, with no condition on eps_l: the paper's own width keeps it small
    enough.

    Its proof uses stage-logdet.
    """
    for stage in run.stages:
        bound, unmet = lemma_10_bound(run.d, stage.eps), why_unmet(small_threshold, stage)
        yield Check("stage length", stage.labels, bound, stage.l, stage.available, unmet=unmet)


def small_first_threshold(run: Run) -> bool:
    """the first threshold eps_1 is at most 1/3"""
    return small_threshold(run.stages[0])


@formula("theorem-11", "N", "reconstructed")
def theorem_11_bound(d: Real, K: Real, L: Real) -> Real:
    return 32 * d * K**2 * 4**L * log(2**L * K) / 3


@claim(
    "theorem-11",
    "sure",
    theorem_11_bound,
    needs=[of_algorithm_1, admissible, small_first_threshold, rising_width],
)
def theorem_11(run: Run) -> Checks:
    """The number of labels is at most (32/3) d K^2 4^L log(2^L K), where K is the last stage's
    width.

    As printed: The same bound with no condition on the width, which the paper's would meet.

    Its proof uses lemma-10.
    """
    yield Check("labels", run.N, theorem_11_bound(run.d, run.K, run.L), trivial=run.T)


@formula("stage-logdet-low", "logdet A, from below")
def least_logdet(T_l: Real, eps_l: Real) -> Real:
    return T_l * log(1 + eps_l**2)


@formula("stage-logdet", "logdet A")
def most_logdet(T_l: Real, d: Real) -> Real:
    return d * log(1 + T_l / d)


@claim("stage-logdet", "sure", most_logdet, least_logdet, needs=[of_algorithm_1, admissible])
def stage_logdet(run: Run) -> Checks:
    """After a stage's T_l picks, logdet A is at least T_l log(1 + eps_l^2) and at most
    d log(1 + T_l/d). Each pick multiplies det A by more than 1 + eps_l^2, and the trace of A bounds
    det A from above.

    As printed: It appears only within the proof of Lemma 10, with eps_l^2/2 in place of
    log(1 + eps_l^2).
    """
    for stage in run.stages:
        logdet, trivial = observed.logdet(run, stage), None if stage.labels else 0
        least = least_logdet(stage.labels, stage.eps)
        most = most_logdet(observed.squared_lengths(run, stage), run.d)
        yield Check("least logdet A", least, logdet, stage.l, trivial)
        yield Check("logdet A", logdet, most, stage.l, trivial)

"""Algorithm 2's fits are accurate, and so its pseudo-labels are right: Lemmas 15 to 17."""

from bounds.claims.claim import Check, Checks, claim, of_algorithm_2
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.claims.widths import accuracy, covering_width, finite_width
from bounds.paper import observed
from bounds.paper.conditions import GOOD_EVENT, GUARANTEE, fits_in_class, no_kernel
from bounds.paper.observed import FIT_OPEN


@formula("lemma-15", "the fit's squared error on Q_l", "reconstructed")
def lemma_15_bound(K: Real) -> Real:
    return K**2 - 1


@claim(
    "lemma-15",
    "likely",
    lemma_15_bound,
    covering_width,
    finite_width,
    needs=[of_algorithm_2, no_kernel, *GUARANTEE],
    spends=(1, 0),
)
def lemma_15(run: Run) -> Checks:
    """In each stage, the sum over Q_l of (f_l - f*)^2 is at most K_l^2 - 1, if f_l is in F. Stage l
    may fail with probability delta/(l (l + 1)).

    As printed: The same, but with the size of a cover of F on Q_l in place of Lemma 26's bound on
    it, and with T_l in place of T.

    Its proof uses lemma-26.
    """
    for stage in run.stages:
        errors = stage.queried.total(((run.fits(stage) - observed.true_margins(run)) / 2) ** 2)
        span, bound = (errors.min(), errors.max()), lemma_15_bound(stage.K)
        yield Check("squared error on Q_l", span, bound, stage.l, stage.labels, doubt=FIT_OPEN)


@formula("lemma-16", "a stage's error off its queries", "legible")
def lemma_16_bound(l: Real) -> Real:
    return accuracy.of(l)


@claim(
    "lemma-16",
    "likely",
    lemma_16_bound,
    needs=[of_algorithm_2, *GUARANTEE, fits_in_class],
    spends=(1, 0),
    provenance="reconstructed",
)
def lemma_16(run: Run) -> Checks:
    """In every stage l, the fit's error |f_l - f*| is at most 2^-l on the points left unqueried.
    This is the good event E.

    As printed: E holds except with probability delta, even if a stage queries nothing. That is
    false (erratum-1).

    Its proof uses lemma-15.
    """
    for stage in run.stages:
        yield observed.fit_error_within(run, stage, lemma_16_bound(stage.l))


@claim("lemma-17", "on-E", needs=[of_algorithm_2, *GOOD_EVENT], provenance="legible")
def lemma_17(run: Run) -> Checks:
    """The number of pseudo-labels that differ from the Bayes label, sgn(f* - 1/2), is 0.

    As printed: The same.
    """
    yield observed.no_wrong_pseudo_labels(run)

"""Algorithm 1's fits are accurate, and so its pseudo-labels are right: Lemmas 8 and 9."""

from bounds.claims.claim import Checks, claim, of_algorithm_1
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.claims.widths import accuracy, linear_width
from bounds.paper import observed
from bounds.paper.conditions import GOOD_EVENT, GUARANTEE


@formula("lemma-8", "a stage's error off its queries", "legible")
def lemma_8_bound(l: Real) -> Real:
    return accuracy.of(l)


@claim(
    "lemma-8",
    "likely",
    lemma_8_bound,
    linear_width,
    needs=[of_algorithm_1, *GUARANTEE],
    spends=(1, 0),
    provenance="reconstructed",
)
def lemma_8(run: Run) -> Checks:
    """In every stage l, the fit's error |(w_l - w*)'x| is at most 2^-l on the points left
    unqueried. This is the good event E.

    As printed: The same.

    Its proof uses lemma-29.
    """
    for stage in run.stages:
        yield observed.fit_error_within(run, stage, lemma_8_bound(stage.l))


@claim("lemma-9", "on-E", needs=[of_algorithm_1, *GOOD_EVENT], provenance="legible")
def lemma_9(run: Run) -> Checks:
    """The number of pseudo-labels that differ from the Bayes label, sgn w*'x, is 0.

    As printed: The same.
    """
    yield observed.no_wrong_pseudo_labels(run)

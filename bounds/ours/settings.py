"""Why width="narrow" and classifier="ridge" keep Algorithm 1's guarantees."""

import numpy as np

from bounds.claims import widths
from bounds.claims.claim import SOLVER, Check, Checks, claim, of_algorithm_1
from bounds.claims.diversities import design_root
from bounds.claims.run import Points, Run
from bounds.ours.plausible import MODEL, fixed_picks, label_counts, linear_model
from bounds.paper.conditions import GOOD_EVENT, known_truth, named_model, truth_in_class
from reference.base.arrays import sign
from reference.counted.runs import ridge


@claim(
    "narrow-width",
    "likely",
    widths.narrow_width,
    widths.narrow_kernel_width,
    needs=[of_algorithm_1, linear_model, *MODEL, fixed_picks],
    spends=(1, 0),
)
def narrow_width(run: Run) -> Checks:
    """In every stage l and at every point, the fit's error |(w_l - w*)'x| is at most K_l D(x, Q_l)
    for the narrow K_l, whatever width chose the picks. So a run with width='narrow' has the good
    event E, and every claim still holds for it. For a kernel class, K_l is the first term of its
    formula alone.
    """
    margins = run.true_weights @ run.features.T
    for stage in run.stages:
        whitened = run.features @ np.linalg.inv(design_root(run.weighted_rows(stage.queried)))
        diversity = np.sqrt(np.einsum("ij,ij->i", whitened, whitened))
        seen = (run.counts > 0) & (diversity > 0)
        worst = np.max(np.abs(run.fits(stage)[0] - margins)[seen] / diversity[seen], initial=0)
        bound = widths.narrow_width(stage.l, run.T, run.d, run.trace.delta)
        yield Check("fit error over D", worst, bound, stage.l, trivial=None if stage.labels else 0)


def ridge_classifier(run: Run) -> bool:
    """the run has classifier='ridge'"""
    return run.trace.final_rule == "ridge"


@claim(
    "consistent-ridge",
    "on-E",
    needs=[
        of_algorithm_1,
        ridge_classifier,
        linear_model,
        known_truth,
        truth_in_class,
        *GOOD_EVENT,
        named_model,
    ],
)
def consistent_ridge(run: Run) -> Checks:
    """The ridge classifier's w agrees with every pseudo-label, so Theorems 12, 28 and 1 hold for
    it. Before it is scaled into the ball it is no further from w* than the plain ridge fit c to all
    labels is. Distances are in the norm given by the matrix A of all the picks.
    """
    truth, weights = run.true_weights, run.trace.weights
    assert weights is not None
    assert run.final_margins is not None
    confident, pseudo_labels = run.pseudo_labelled
    wrong = confident.count(sign(run.final_margins[confident.atoms]) != pseudo_labels)
    yield Check("pseudo-labels contradicted", wrong, 0, trivial=confident.size)

    asked, positive = label_counts(run)
    root = design_root(run.weighted_rows(Points.of_counts(asked)))
    final, target, plain = root @ weights, root @ truth, root @ ridge(run.features, asked, positive)
    if np.linalg.norm(weights) > 1 - SOLVER:  # the trace does not say by how much it was scaled
        final = final * max(1.0, float(final @ target / (final @ final)))
    bound = float(np.linalg.norm(plain - target) + SOLVER * max(1.0, float(np.linalg.norm(plain))))
    distance = float(np.linalg.norm(final - target))
    yield Check("distance to w*", distance, bound, trivial=None if asked.any() else 0)

"""The last step of both algorithms, on which the bounds on regret and on excess risk rest."""

import numpy as np

from bounds.claims.claim import SOLVER, Check, Checks, claim, require
from bounds.claims.run import Run
from reference.base.arrays import Floats, sign
from reference.classes.built_in import is_inherited
from reference.classes.svm import hard_margin
from reference.running.trace import Trace

_CONTRADICTS = "the final model contradicts the run's own pseudo-labels; validate the trace"
_OVERRULES = "the predictions contradict the run's own pseudo-labels; validate the trace"


def some_pseudo_labels(run: Run) -> bool:
    """the run gave pseudo-labels"""
    return bool(run.pseudo_labelled[0].size)


def kept_by_ridge(run: Run) -> bool:
    """with classifier='ridge', some hyperplane fits the pseudo-labels

    That classifier is ours. It labels every point, and has no soft margin.
    """
    return run.trace.final_rule != "ridge" or not _is_inseparable(run)


def built_in_model(run: Run) -> bool:
    """the trace names its final model, and poolproof's own code trains that model"""
    is_ours = is_inherited(run.function_class, "final_model", "fit")
    return is_ours and run.final_margins is not None


@claim(
    "final-model",
    "sure",
    needs=[some_pseudo_labels, kept_by_ridge],
    some_checks_need=[built_in_model],
)
def final_model(run: Run) -> Checks:
    """The final model contradicts no pseudo-label, unless it must. The best function of a finite
    class contradicts the fewest. For a soft-margin SVM, give each point the weight |w'x|. The
    pseudo-labels that it contradicts then weigh less than those that it confirms, since otherwise
    w = 0 would do better. The predictions keep every pseudo-label.

    As printed: It appears only as the last line of each algorithm, which has no soft margin.
    """
    confident, pseudo_labels = run.pseudo_labelled
    _, given = run.labelling
    # A counted run has no way to write such a fault down.
    listed = isinstance(run.trace, Trace)
    if listed and (changed := confident.count(given[confident.atoms] * pseudo_labels < 0)):
        yield Check("pseudo-labels overruled", changed, 0, failure=_OVERRULES)
    else:
        require(built_in_model, run)
        assert run.final_margins is not None
        yield _contradictions(run, run.final_margins[confident.atoms])


def _contradictions(run: Run, margins: Floats) -> Check:
    confident, pseudo_labels = run.pseudo_labelled
    sizes = np.abs(margins)
    wrong = (sign(margins) != pseudo_labels) & (sizes >= SOLVER * sizes.max())
    fewest = 0
    if run.class_name == "finite":
        signs = (sign(values[confident.atoms] - 0.5) for values in run.values)
        fewest = min(confident.count(one != pseudo_labels) for one in signs)
    elif wrong.any() and _is_inseparable(run):
        weights = sizes * confident.copies
        allowed = weights[~wrong].sum() + SOLVER * confident.size
        quantity = "weight of pseudo-labels contradicted"
        return Check(quantity, weights[wrong].sum(), allowed, failure=_CONTRADICTS)
    count, quantity = confident.count(wrong), "pseudo-labels contradicted"
    return Check(quantity, count, fewest, trivial=confident.size, failure=_CONTRADICTS)


def _is_inseparable(run: Run) -> bool:
    """By the trace's word, or else because no hyperplane separates the pseudo-labels."""
    if run.trace.final in {"pseudo-labels", "soft-margin", "consistent-ridge", "plain-ridge"}:
        return run.trace.final in {"soft-margin", "plain-ridge"}
    confident, pseudo_labels = run.pseudo_labelled
    return hard_margin(pseudo_labels[:, None] * run.features[confident.atoms]) is None

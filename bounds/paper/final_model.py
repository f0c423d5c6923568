"""The last step of both algorithms, on which the bounds on regret and on excess risk rest."""

import numpy as np

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.conditions import condition, require
from bounds.claims.runs import about_any_run
from bounds.claims.views import Run
from reference.base.arrays import Floats, sign
from reference.classes.built_in import is_inherited
from reference.classes.svm import hard_margin
from reference.running.trace import Trace

_CONTRADICTS = "the final model contradicts the run's own pseudo-labels; validate the trace"
_OVERRULES = "the predictions contradict the run's own pseudo-labels; validate the trace"
_ROUNDING = 1e-6  # the model may come from a solver, or from single precision


@condition("the run gave pseudo-labels")
def some_pseudo_labels(run: Run) -> None:
    require(run.pseudo_labelled[0].size, "the run gave no pseudo-labels")


@condition("with classifier='ridge', some hyperplane fits the pseudo-labels")
def kept_by_ridge(run: Run) -> None:
    """That classifier is ours. It labels every point, and has no soft margin."""
    dropped = run.trace.final_rule == "ridge" and _is_inseparable(run)
    require(not dropped, "no hyperplane fits the pseudo-labels, so ridge drops them")


@condition("the trace names its final model, and poolproof's own code trains that model", late=True)
def built_in_model(run: Run) -> None:
    is_ours = is_inherited(run.function_class, "final_model", "fit")
    known = run.final_margins is not None and is_ours
    require(known, "the trace has no final model in a built-in class")


@about_any_run(
    "final-model",
    "sure",
    "The final model contradicts no pseudo-label, unless it must. The best function of a finite "
    "class contradicts the fewest. For a soft-margin SVM, give each point the weight |w'x|. The "
    "pseudo-labels that it contradicts then weigh less than those that it confirms, since "
    "otherwise w = 0 would do better. The predictions keep every pseudo-label.",
    provenance="derived",
    printed="It appears only as the last line of each algorithm, which has no soft margin.",
    needs=(some_pseudo_labels, kept_by_ridge, built_in_model),
    quantities=(
        "pseudo-labels contradicted",
        "weight of pseudo-labels contradicted",
        "pseudo-labels overruled",
    ),
)
def final_model(run: Run) -> Measurements:
    confident, pseudo_labels = run.pseudo_labelled
    _, given = run.labelling
    # A counted run has no way to write such a fault down.
    listed = isinstance(run.trace, Trace)
    if listed and (changed := confident.count(given[confident.atoms] * pseudo_labels < 0)):
        yield Measurement("pseudo-labels overruled", changed, 0, failure=_OVERRULES)
    else:
        built_in_model(run)
        assert run.final_margins is not None
        yield _contradictions(run, run.final_margins[confident.atoms])


def _contradictions(run: Run, margins: Floats) -> Measurement:
    confident, pseudo_labels = run.pseudo_labelled
    sizes = np.abs(margins)
    wrong = (sign(margins) != pseudo_labels) & (sizes >= _ROUNDING * sizes.max())
    fewest = 0
    if run.class_name == "finite":
        signs = (sign(values[confident.atoms] - 0.5) for values in run.values)
        fewest = min(confident.count(one != pseudo_labels) for one in signs)
    elif wrong.any() and _is_inseparable(run):
        weights = sizes * confident.copies
        allowed = weights[~wrong].sum() + _ROUNDING * confident.size
        quantity = "weight of pseudo-labels contradicted"
        return Measurement(quantity, weights[wrong].sum(), allowed, failure=_CONTRADICTS)
    count, quantity = confident.count(wrong), "pseudo-labels contradicted"
    return Measurement(quantity, count, fewest, trivial=confident.size, failure=_CONTRADICTS)


def _is_inseparable(run: Run) -> bool:
    """By the trace's word, or else because no hyperplane separates the pseudo-labels."""
    if run.trace.final in {"pseudo-labels", "soft-margin", "consistent-ridge", "plain-ridge"}:
        return run.trace.final in {"soft-margin", "plain-ridge"}
    confident, pseudo_labels = run.pseudo_labelled
    return hard_margin(pseudo_labels[:, None] * run.features[confident.atoms]) is None

"""What `poolproof run` reports: the same facts as JSON and as text."""

from typing import Any

import numpy as np

from reference.active.trace import Trace
from reference.commands.output import print_table, say, show_number
from reference.files.labels import Labels
from reference.files.pools import Pool
from reference.files.reading import quoted
from reference.files.table import listed

_SCALINGS = {
    None: "as in the file",
    "longest": "standardised, then divided by the longest row",
    "rows": "standardised, then each row brought to length 1",
}
_FINALS = {
    "pseudo-labels": "fitted to the pseudo-labels",
    "soft-margin": "a soft-margin SVM, since the pseudo-labels are not separable",
    "queried-labels": "fitted to the queried labels, since there are no pseudo-labels",
}
_COLUMNS = {
    "stage": "stage",
    "threshold": "threshold",
    "queried": "queried",
    "confident": "pseudo-labelled",
    "wrong_pseudo_labels": "of those, wrong",
    "remaining": "remaining",
}


def summarise(trace: Trace, pool: Pool | None, labels: Labels) -> dict[str, Any]:
    """Errors are counted against the file's labels, which may themselves be noisy."""
    stages, remaining = [], trace.size
    for number, stage in enumerate(trace.stages, 1):
        remaining -= len(stage.queried) + len(stage.confident)
        wrong = int(np.sum(stage.pseudo_labels != labels.signs[stage.confident]))
        row = number, stage.threshold, len(stage.queried), len(stage.confident), wrong, remaining
        stages.append(dict(zip(_COLUMNS, row, strict=True)))
    errors = int(np.sum(trace.predictions != labels.signs))
    batch = trace.batch_size
    batches = sum(-(-len(stage.queried) // batch) for stage in trace.stages) if batch else None
    scaling = pool.scaling if pool else None
    settings = ("algorithm", "function_class", "size", "delta", "width", "omega", "empty_stage")
    return {
        **{name: getattr(trace, name) for name in settings},
        "features": list(pool.names) if pool else None,
        "scale": scaling.method if scaling else None,
        "intercept": scaling is not None and scaling.intercept,
        "positive": labels.positive,
        "negative": labels.negative,
        "stages": stages,
        "label_count": trace.label_count,
        "batch_size": batch,
        "batch_count": batches,
        "final": trace.final,
        "error_count": errors,
        "error": errors / trace.size,
    }


def print_summary(summary: dict[str, Any]) -> None:
    size, count = summary["size"], summary["label_count"]
    number = 1 if summary["algorithm"] == "linear" else 2
    settings = [name for name in ("delta", "width", "omega") if summary[name] is not None]
    shown = ", ".join(f"{name} {_setting(summary[name])}" for name in settings)
    say(f"Algorithm {number} on {size:,} points, {summary['function_class']} class, {shown}")
    if (features := summary["features"]) is not None:
        intercept = " and an intercept" if summary["intercept"] else ""
        say(f"Features: {listed(features)}{intercept}; {_SCALINGS[summary['scale']]}")
    signs = {"+1": summary["positive"], "-1": summary["negative"]}
    say("Labels: " + ", ".join(f"{quoted(v)} is {k}" for k, v in signs.items() if v is not None))
    say()
    rows = [[show_number(stage[key]) for key in _COLUMNS] for stage in summary["stages"]]
    print_table(list(_COLUMNS.values()), rows, numeric=_COLUMNS.values())
    say()
    say(f"Labels asked for: {count:,} of {size:,} ({count / size:.1%})")
    if summary["batch_size"] is not None:
        batches, batch = summary["batch_count"], summary["batch_size"]
        say(f"Batches: {batches:,} of up to {batch:,}, billed as {batches * batch:,} labels")
    say(f"Final classifier: {_FINALS[summary['final']]}")
    say(f"Error against the file's labels: {summary['error_count']:,} ({summary['error']:.2%})")
    if summary["final"] == "queried-labels" and summary["width"] == "paper":
        say(
            "The paper's width saves labels only on large pools; --width 1 is bolder, and unproved."
        )
    for kind in ("trace", "case"):
        if summary[kind] is not None:
            say(f"Wrote the {kind} to {summary[kind]}")


def _setting(value: str | float) -> str:
    return value if isinstance(value, str) else show_number(value)

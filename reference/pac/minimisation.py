"""Empirical risk minimisation over any finite set H."""

from typing import Any

from reference.pac.samples import as_answers, as_labels
from reference.support.inputs import dense


def minimise_empirical_risk(predictions: Any, labels: Any) -> int:
    """The first of the hypotheses with the least empirical error R_S.

    `predictions[h][i]` is what hypothesis h says of example i, written as a label is.
    """
    table = dense(predictions, "predictions")
    if table.ndim != 2 or len(table) == 0:
        raise ValueError(
            f"predictions has shape {table.shape}; it needs a row for each hypothesis, "
            "at least one, and a column for each example"
        )
    mistakes = as_answers(table, "predictions") != as_labels(labels, table.shape[1])
    return int(mistakes.sum(axis=1).argmin())

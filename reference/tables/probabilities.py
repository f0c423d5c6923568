"""Tables of probabilities: the values of a finite class, and a truth."""

from fractions import Fraction
from typing import Any

import numpy as np

from reference.base.arrays import Floats
from reference.base.inputs import PAST_ONE
from reference.files.disk import FilePath, naming, parse_json, quoted, read_bytes
from reference.problems.problem import Truth
from reference.tables.cells import BY_EDITING, Table, folded
from reference.tables.columns import as_floats, as_fractions, numeric_columns
from reference.tables.reader import parse_table, read_table

_TRUTH_COLUMNS = ("probability", "probabilities")


def read_values(
    path: FilePath, *, decimal: str | None = None, **options: Any
) -> list[list[Fraction]]:
    """values[f][x], exactly as written. A column of the functions' names is left out."""
    table = read_table(path, **options)
    columns = numeric_columns(table, skip_text=True)
    if not columns:
        raise ValueError(f"{path}: no column holds numbers; give one function's values to a row")
    values = as_fractions(table, columns, decimal=decimal)
    for row, function in enumerate(values):
        for column, value in zip(columns, function, strict=True):
            is_inside = 0 <= value.numerator <= value.denominator  # quicker than the next line
            if not (is_inside or -PAST_ONE <= value <= 1 + PAST_ONE):
                problem = f"values must be in [0,1], not {table.columns[column][row]}"
                raise table.complaint(row, column, problem)
    return values


def read_truth(path: FilePath) -> Truth:
    """A column of probabilities, or a JSON object with them and weights, alpha or epsilon0."""
    with naming(path):
        content = read_bytes(path)
        # Without zero bytes and a byte order mark, UTF-16 begins as UTF-8 does.
        if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
            return _truth_from_json(parse_json(content))
    # It is trusted because a row too many or too few will not match the pool.
    table = parse_table(content, path, expected=_TRUTH_COLUMNS, advice=BY_EDITING, trusted=True)
    probabilities = _probabilities(table)
    with naming(path):
        return Truth(probabilities)


def _truth_from_json(document: object) -> Truth:
    from reference.files.formats import TruthFile

    document = {"probabilities": document} if isinstance(document, list) else document
    given = TruthFile.check(document, "the truth")
    if isinstance(document, dict) and (unknown := document.keys() - TruthFile.model_fields.keys()):
        keys = ", ".join(TruthFile.model_fields)
        raise ValueError(f"a truth has no key {quoted(min(unknown))}; its keys are {keys}")
    return Truth(
        np.array(given.probabilities),
        weights=None if given.weights is None else np.array(given.weights),
        alpha=None if given.alpha is None else float(given.alpha),
        epsilon0=given.epsilon0,
    )


def _probabilities(table: Table) -> Floats:
    named = [j for j, name in enumerate(table.names or ()) if folded(name) in _TRUTH_COLUMNS]
    columns = named or numeric_columns(table, skip_text=True)
    if len(columns) == 1:
        return as_floats(table, columns)[:, 0]
    if columns and table.row_count == 1:  # as a function is written in a table of values
        return as_floats(table, columns).ravel()
    raise ValueError(
        f"{table.path}: there are {len(columns)} columns of numbers; keep one, or name one"
        " 'probability'. If the commas are decimal, make the first line sep=;"
    )

"""Columns as features. Numbers that describe no point are refused: ids, dates and totals."""

import re
from collections.abc import Sequence

import numpy as np

from reference.base.arrays import Floats
from reference.tables.cells import Table
from reference.tables.columns import as_floats

# The last three are what pandas and R call an index that they have read back as a column.
_NAME_OF_AN_ID = re.compile(
    r"(?i:index|idx|level_[0-9]+|row[ _.]?(names?|number|id)|(.*[ _.-])?id|id[ _.-].*)|.*[a-z]I[dD]"
    r"||Unnamed: [0-9.]+|\.\.\.[0-9]+"
)
_DATE = re.compile(r"[01]?[0-9]/(19|20)[0-9]{2}|(19|20)[0-9]{2}/[0-9]+|[0-3][0-9]/[0-3][0-9]")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_ROWS_EXAMINED, _ROWS_TO_SHOW_A_TOTAL = 1_000, 6


def read_features(table: Table, columns: Sequence[int], *, decimal: str | None) -> Floats:
    """`as_floats`, for the columns that describe points."""
    features = as_floats(table, columns, decimal=decimal)
    if table.trusted:
        return features
    for column, values in zip(columns, features[:_ROWS_EXAMINED].T, strict=True):
        cells = table.columns[column][:_ROWS_EXAMINED]
        counts = not np.any(values % 1) and (values.max() > 1 or len(values) <= 2)
        if table.names and _NAME_OF_AN_ID.fullmatch(table.names[column]) and counts:
            problem = "seems to hold ids; give it another name if it is a feature"
        elif table.is_text(column) and all(map(_DATE.fullmatch, cells)):
            problem = "may hold dates; write decimals if they are fractions"
        else:
            continue
        mend = f"or else use --ignore {table.argument(column)}"
        raise ValueError(f"{table.path}: column {table.name(column)} {problem}, {mend}")
    for row, others in [(len(features) - 1, features[:-1]), (0, features[1:])]:
        if len(others) > 1 and _is_total(table, row, features[row], others):
            problem = "it is the sum of the other rows; remove a total, or move a point elsewhere"
            raise table.complaint(row, None, problem)
    return features


def _is_total(table: Table, row: int, values: Floats, others: Floats) -> bool:
    """Whether the row adds up the others, and either says so or dwarfs them."""
    with np.errstate(all="ignore"):
        if not np.allclose(others.sum(axis=0), values, rtol=1e-3, atol=0):
            return False
    dwarfs = np.any(np.abs(values) / 2 > np.maximum(others.max(axis=0), -others.min(axis=0)))
    says_so = any(_TOTAL.fullmatch(str(column[row])) for column in table.columns)
    return says_so or bool(dwarfs and table.row_count >= _ROWS_TO_SHOW_A_TOTAL)
